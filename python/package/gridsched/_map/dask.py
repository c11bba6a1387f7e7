"""A Dask cluster. Each thread of each worker is a worker here, and its chunks are pinned to it."""

import contextlib
import itertools
import pickle
import queue
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter
from typing import Any, NamedTuple

from distributed import KilledWorker

from .chunk import Chunk, Died, Event, Joined, dumps, run_pickled

# How often to ask the scheduler which workers there are.
_CENSUS_S = 0.25
# Results are fetched on several threads, since a fetch from a dead worker blocks until cancelled.
_FETCHERS = 16


class Thread(NamedTuple):
    address: str
    serial: int


class Dask:
    def __init__(self, function: Callable[[Any], Any], client: Any) -> None:
        self._client, self._function = client, dumps(function)
        self._threads: dict[str, list[Thread]] = {}
        self._serials = itertools.count()
        self._running: dict[Thread, Any] = {}
        self._fetched: queue.SimpleQueue[tuple[Thread, bytes | BaseException]] = queue.SimpleQueue()
        self._fetchers = ThreadPoolExecutor(_FETCHERS)
        self._census_at = 0.0

    def wait(self, seconds: float | None) -> list[Event]:
        if perf_counter() >= self._census_at and (changes := self._census()):
            return changes
        limit_s = max(self._census_at - perf_counter(), 0.0)
        try:
            fetched = [
                self._fetched.get(timeout=limit_s if seconds is None else min(seconds, limit_s))
            ]
        except queue.Empty:
            return []
        fetched += [self._fetched.get() for _ in range(self._fetched.qsize())]
        return [event for thread, result in fetched for event in self._events(thread, result)]

    def _census(self) -> list[Event]:
        present: dict[str, int] = self._client.nthreads()
        self._census_at = perf_counter() + _CENSUS_S
        events = [
            event for address in self._threads.keys() - present for event in self._drop(address)
        ]
        for address in present.keys() - self._threads:
            self._threads[address] = [
                Thread(address, next(self._serials)) for _ in range(present[address])
            ]
            events += [(thread, Joined()) for thread in self._threads[address]]
        return events

    def _drop(self, address: str) -> list[Event]:
        threads = self._threads.pop(address)
        self._client.cancel([self._running.pop(it) for it in threads if it in self._running])
        return [(thread, Died()) for thread in threads]

    def _events(self, thread: Thread, result: bytes | BaseException) -> list[Event]:
        if self._running.pop(thread, None) is None:
            return []
        if isinstance(result, KilledWorker):
            return self._drop(thread.address)
        if isinstance(result, BaseException):
            raise result
        return [(thread, pickle.loads(result))]

    def send(self, worker: Thread, chunk: Chunk) -> None:
        future = self._running[worker] = self._client.submit(
            run_pickled,
            self._function,
            dumps(chunk),
            key=f"gridsched-{uuid.uuid4().hex}",
            workers=[worker.address],
            allow_other_workers=False,
            retries=0,
        )
        future.add_done_callback(lambda done: self._on_done(worker, done))

    def _on_done(self, thread: Thread, future: Any) -> None:
        # After `close` there are no fetchers, and no one wants the result.
        with contextlib.suppress(RuntimeError):
            self._fetchers.submit(self._fetch, thread, future)

    def _fetch(self, thread: Thread, future: Any) -> None:
        try:
            self._fetched.put((thread, future.result()))
        except BaseException as error:
            self._fetched.put((thread, error))

    def close(self) -> None:
        running, self._running = list(self._running.values()), {}
        if running and self._client.status == "running":
            self._client.cancel(running)
        self._fetchers.shutdown(wait=False, cancel_futures=True)
