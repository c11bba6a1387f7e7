"""A parallel map with no chunk size to choose. The kernel's dispatcher makes every decision."""

import concurrent.futures
import contextlib
import itertools
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from typing import Any, TypeVar

from .chunk import Workers
from .job import MapJob, TaskFailed

Item = TypeVar("Item")
Value = TypeVar("Value")

# `imap` reads this many seconds of work ahead of its consumer, within these bounds on the items.
_AHEAD_S = 2.0
_LEAST_AHEAD_PER_WORKER = 16
_MOST_AHEAD = 100_000


def _workers(function: Callable[[Any], Any], executor: Any, count: int | None) -> Workers:
    if count is not None and count < 1:
        raise ValueError(f"workers must be at least 1, not {count}")
    if executor is None:
        from .processes import Processes

        return Processes(function, count)
    if isinstance(executor, concurrent.futures.Executor):
        from .executor import Executor

        return Executor(function, executor, count)
    if "distributed" in sys.modules and isinstance(executor, sys.modules["distributed"].Client):
        if count is not None:
            raise ValueError("a Dask client has its own workers; leave `workers` out")
        from .dask import Dask

        return Dask(function, executor)
    raise TypeError(
        f"executor must be a concurrent.futures.Executor or a Dask client: {executor!r}"
    )


def map(
    function: Callable[[Item], Value],
    items: Iterable[Item],
    *,
    executor: Any = None,
    workers: int | None = None,
    costs: Iterable[float] | None = None,
    idempotent: bool = False,
    progress: bool | None = None,
    log: str | os.PathLike[str] | None = None,
) -> list[Value]:
    """Applies `function` to each item in parallel, and gives the results in order.

    executor: a `concurrent.futures` executor or a Dask client; by default a pool of processes.
    workers: how many tasks run at once; by default the executor's size, or one for each core.
    costs: a rough cost for each item, in any unit. The longest then start first.
    idempotent: whether a slow task may be run again elsewhere. Without it, a task runs at most
        once unless its worker dies.
    progress: whether to show a bar; by default in a terminal or notebook, after a second.
    log: a CSV file to write each task's time to, for `fit` and `advise`.

    A task's exception is raised here, with the item's position and the worker's traceback.
    """
    listed = list(items)
    estimates = None if costs is None else [float(cost) for cost in costs]
    if estimates is not None and len(estimates) != len(listed):
        raise ValueError(f"there are {len(estimates)} costs for {len(listed)} items")
    results: list[Any] = [None] * len(listed)
    pool = _workers(function, executor, workers)
    with contextlib.closing(MapJob(pool, idempotent, progress, log, len(listed))) as job:
        job.add(listed, estimates)
        while job.unfinished:
            for first, values in job.step():
                if isinstance(values, TaskFailed):
                    raise values.error
                if job.order is None:
                    results[first : first + len(values)] = values
                else:
                    for position, value in enumerate(values, first):
                        results[job.order[position]] = value
    return results


def imap(
    function: Callable[[Item], Value],
    items: Iterable[Item],
    *,
    executor: Any = None,
    workers: int | None = None,
    ahead: int | None = None,
    idempotent: bool = False,
    progress: bool | None = None,
    log: str | os.PathLike[str] | None = None,
) -> Generator[Value, None, None]:
    """Like `map`, but reads the items as it goes, and yields each result when its turn comes.

    ahead: the most items read and not yet yielded; by default about two seconds of work.
    """
    if ahead is not None and ahead < 1:
        raise ValueError(f"ahead must be at least 1, not {ahead}")
    pool = _workers(function, executor, workers)
    total = len(items) if isinstance(items, Sized) else None

    def results(unread: Iterator[Item]) -> Generator[Value, None, None]:
        with contextlib.closing(MapJob(pool, idempotent, progress, log, total)) as job:
            read = yielded = 0
            finished: dict[int, list[Any] | TaskFailed] = {}
            has_more = True
            while has_more or yielded < read:
                least = _LEAST_AHEAD_PER_WORKER * max(job.workers, 1)
                window = ahead or max(least, min(int(job.rate * _AHEAD_S), _MOST_AHEAD))
                if has_more and (room := window - (read - yielded)) > 0:
                    batch = list(itertools.islice(unread, room))
                    job.add(batch)
                    read, has_more = read + len(batch), len(batch) == room
                if job.unfinished:
                    finished.update(job.step())
                while (values := finished.pop(yielded, None)) is not None:
                    if isinstance(values, TaskFailed):
                        raise values.error
                    yield from values
                    yielded += len(values)
                job.forget(yielded)

    return results(iter(items))
