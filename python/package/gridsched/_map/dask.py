"""A Dask cluster, with one chunk under way for each of its threads.

Dask places the chunks, as it does the tasks of `client.map`: near their data, and away from workers
that are paused or retiring. It also runs a chunk again when its worker dies.
"""

import contextlib
import itertools
import math
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter
from typing import Any

from distributed import KilledWorker

from .chunk import Broken, Event, Joined, Left, Terms, run_chunk
from .executor import Executor
from .pickling import are_plain

# How often to ask the scheduler how many threads there are.
_CENSUS_S = 0.25
# How long to wait for a new worker, once the last one is gone.
_REPLACEMENT_S = 60.0
# Results are fetched on several threads, since a fetch from a dead worker blocks until it is redone.
_FETCHERS = 16
# What Dask's scheduler takes a task to last, until one of its kind has run.
_UNKNOWN_TASK_S = 0.5
# Ten markers ask an adaptive cluster for one thread, so this lets it grow fourfold at a time.
_MARKERS_PER_THREAD = 40


class Dask(Executor):
    def __init__(
        self, function: Callable[..., Any], client: Any, count: int | None, options: dict[str, Any]
    ) -> None:
        if client.asynchronous:
            raise TypeError(
                "gridsched.map blocks, so it needs a Dask client that is not asynchronous"
            )
        super().__init__(function, client, 0)
        self._client, self._most = client, count or math.inf
        self._options = options | {"pure": False}
        self._slots: set[int] = set()
        self._serials = itertools.count()
        self._leases: dict[Any, int] = {}
        self._markers: list[Any] = []
        self._fetchers = ThreadPoolExecutor(_FETCHERS)
        self._threads, self._census_at, self._last_seen_at = 0, 0.0, math.inf

    def wait(self, seconds: float | None, tasks: int, task_s: float | None) -> list[Event]:
        if perf_counter() >= self._census_at:
            self._census(tasks)
            self._show_backlog(tasks, task_s)
        if joining := [*itertools.islice(self._serials, max(self._size() - len(self._slots), 0))]:
            self._slots.update(joining)
            return [(slot, Joined()) for slot in joining]
        limit_s = max(self._census_at - perf_counter(), 0.0)
        return super().wait(limit_s if seconds is None else min(seconds, limit_s), tasks, task_s)

    def _size(self) -> int:
        """An empty cluster gets a chunk too, which makes an adaptive one start a worker."""
        return int(min(max(self._threads, 1), self._most))

    def _census(self, tasks: int) -> None:
        self._threads, now = sum(self._client.nthreads().values()), perf_counter()
        self._census_at = now + _CENSUS_S
        if self._threads or not tasks:
            self._last_seen_at = now if self._threads else math.inf
        elif now > self._last_seen_at + _REPLACEMENT_S:
            raise Broken("the last worker died, and no other has joined")

    def _show_backlog(self, tasks: int, task_s: float | None) -> None:
        """An adaptive cluster grows with the work that its scheduler sees waiting.

        Ours waits here, so it is shown by markers: tasks that no worker has the resource to run.
        """
        waiting = max(tasks - len(self._running), 0)
        work = waiting if task_s is None else int(waiting * task_s / _UNKNOWN_TASK_S)
        count = min(work, _MARKERS_PER_THREAD * self._size())
        del self._markers[count:]
        if missing := count - len(self._markers):
            keys = [f"gridsched-waiting-{uuid.uuid4().hex}" for _ in range(missing)]
            self._markers += self._client.map(
                abs, range(missing), key=keys, resources={"gridsched-waiting": 1}
            )

    def send(self, worker: int, items: list[Any], terms: Terms) -> int:
        # Dask looks through a list for futures, which is slow, and plain values hold none.
        is_plain = are_plain(items)
        future = self._client.submit(
            _Call(self._function, terms, items if is_plain else []),
            [] if is_plain else items,
            **self._options | {"key": f"gridsched-{uuid.uuid4().hex}"},
        )
        self._running[future], self._leases[future] = worker, terms.lease
        future.add_done_callback(self._on_done)
        return len(items)

    def _on_done(self, future: Any) -> None:
        # After `close` there are no fetchers, and no one wants the result.
        with contextlib.suppress(RuntimeError):
            self._fetchers.submit(self._fetch, future)

    def _fetch(self, future: Any) -> None:
        try:
            self._ended.put((future, future.result()))
        except BaseException as error:
            self._ended.put((future, error))

    def _events(self, fetched: Any) -> list[Event]:
        future, result = fetched
        slot, lease = self._running.pop(future), self._leases.pop(future)
        if isinstance(result, KilledWorker):
            self._slots.remove(slot)
            return [(slot, Left(lease))]
        if isinstance(result, BaseException):
            raise result
        if len(self._slots) > self._size():
            self._slots.remove(slot)
            return [(slot, result), (slot, Left())]
        return [(slot, result)]

    def close(self, is_orderly: bool) -> None:
        abandoned, self._markers = [*self._running, *self._markers], []
        if abandoned and self._client.status == "running":
            self._client.cancel(abandoned)
        self._fetchers.shutdown(wait=False, cancel_futures=True)


class _Call:
    """A chunk's task. Dask searches the argument for futures, and not what is held here."""

    def __init__(self, function: Callable[..., Any], terms: Terms, items: list[Any]) -> None:
        self._function, self._terms, self._items = function, terms, items

    def __call__(self, resolved: list[Any]) -> Any:
        return run_chunk(self._function, self._items or resolved, self._terms)
