"""A parallel map with no chunk size to choose. The kernel's dispatcher decides who runs what.

job        drives the dispatcher; `stream` does so on a thread, for `imap` and joblib
local      our own worker processes; `executor` and `dask` are the other kinds of worker
pickling   how functions, items and results travel
"""

import concurrent.futures
import contextlib
import operator
import os
import sys
import weakref
from collections.abc import Callable, Generator, Iterable, Sized
from typing import Any, Literal, Self, TypedDict, TypeVar, Unpack, overload

from .chunk import Workers
from .failure import Failure
from .job import MapJob, Settings
from .stream import Stream, consume

Value = TypeVar("Value")
Errors = Literal["raise", "return"]
_Open = Callable[[bool], Workers]
"""Gets the workers for a call, given whether all its items are known from the start."""

_MISSING = object()


class _CallOptions(TypedDict, total=False):
    timeout: float | None
    retries: int
    idempotent: bool
    progress: bool | None
    log: str | os.PathLike[str] | None


class _Options(_CallOptions, total=False):
    executor: Any
    workers: int | None
    initializer: Callable[..., object] | None
    initargs: Iterable[Any]
    max_tasks_per_child: int | None


@overload
def map(
    function: Callable[..., Value],
    items: Iterable[Any],
    *more: Iterable[Any],
    errors: Literal["raise"] = "raise",
    costs: Iterable[float] | None = None,
    **options: Unpack[_Options],
) -> list[Value]: ...
@overload
def map(
    function: Callable[..., Value],
    items: Iterable[Any],
    *more: Iterable[Any],
    errors: Errors,
    costs: Iterable[float] | None = None,
    **options: Unpack[_Options],
) -> list[Value | BaseException]: ...
def map(
    function: Callable[..., Any],
    items: Iterable[Any],
    *more: Iterable[Any],
    executor: Any = None,
    workers: int | None = None,
    initializer: Callable[..., object] | None = None,
    initargs: Iterable[Any] = (),
    max_tasks_per_child: int | None = None,
    timeout: float | None = None,
    retries: int = 0,
    errors: Errors = "raise",
    costs: Iterable[float] | None = None,
    idempotent: bool = False,
    progress: bool | None = None,
    log: str | os.PathLike[str] | None = None,
) -> list[Any]:
    """Gives `list(map(function, items, *more))`, computed in parallel.

    executor: a `concurrent.futures` executor, a Dask client or a `Pool`. By default, processes
        that are kept for the next call.
    workers: how many tasks run at once; by default the executor's size, or one for each usable
        core. -1 is all cores, and -2 all but one.
    initializer, initargs: a call for each process to make before its first task.
    max_tasks_per_child: how many items a process runs before a new one takes its place.
    timeout: the seconds after which a task is ended, and fails with `TimeoutError`.
    retries: how many more times to run a task that has raised or timed out.
    errors: "raise" raises the exception of the first item that fails, with its position and the
        worker's traceback. "return" puts each exception in its result's place.
    costs: a rough cost for each item, in any unit. The longest then start first.
    idempotent: whether a slow task may be run again elsewhere. Without it, a task runs once
        unless it fails or its worker dies.
    progress: whether to show a bar; by default in a terminal or notebook, after a second.
    log: a CSV file to write each task's time to, for `fit` and `advise`.
    """
    setup = initializer, tuple(initargs), max_tasks_per_child
    open_workers = _choose(function, executor, workers, timeout, *setup)
    settings = _settings(bool(more), idempotent, retries, errors, progress, log)
    listed = list(zip(items, *more) if more else items)
    estimates = None if costs is None else [float(cost) for cost in costs]
    if estimates is not None and len(estimates) != len(listed):
        raise ValueError(f"there are {len(estimates)} costs for {len(listed)} items")
    with contextlib.closing(MapJob(open_workers(True), settings, len(listed))) as job:
        job.add(listed, estimates)
        results, error = _gather(job, len(listed), errors == "raise")
    if error is not None:
        raise error
    return results


def _gather(job: MapJob, count: int, raises: bool) -> tuple[list[Any], BaseException | None]:
    """All results, or else the exception of the earliest item that fails, as a loop would raise."""
    results: list[Any] = [_MISSING] * count
    first_failed, checked = count, 0
    while job.unfinished:
        for first, values in job.step():
            if isinstance(values, Failure):
                index = job.index(first)
                results[index] = values.error(index)
                if raises and index < first_failed:
                    first_failed = index
                    job.skip_after(index)
            elif job.order is None:
                results[first : first + len(values)] = values
            else:
                for position, value in enumerate(values, first):
                    results[job.order[position]] = value
        if first_failed < count:
            while checked < first_failed and results[checked] is not _MISSING:
                checked += 1
            if checked == first_failed:
                return [], results[first_failed]
    return results, None


@overload
def imap(
    function: Callable[..., Value],
    items: Iterable[Any],
    *more: Iterable[Any],
    errors: Literal["raise"] = "raise",
    ordered: bool = True,
    ahead: int | None = None,
    **options: Unpack[_Options],
) -> Generator[Value, None, None]: ...
@overload
def imap(
    function: Callable[..., Value],
    items: Iterable[Any],
    *more: Iterable[Any],
    errors: Errors,
    ordered: bool = True,
    ahead: int | None = None,
    **options: Unpack[_Options],
) -> Generator[Value | BaseException, None, None]: ...
def imap(
    function: Callable[..., Any],
    items: Iterable[Any],
    *more: Iterable[Any],
    executor: Any = None,
    workers: int | None = None,
    initializer: Callable[..., object] | None = None,
    initargs: Iterable[Any] = (),
    max_tasks_per_child: int | None = None,
    timeout: float | None = None,
    retries: int = 0,
    errors: Errors = "raise",
    ordered: bool = True,
    ahead: int | None = None,
    idempotent: bool = False,
    progress: bool | None = None,
    log: str | os.PathLike[str] | None = None,
) -> Generator[Any, None, None]:
    """Like `map`, but reads the items as it goes, on another thread, and yields the results.

    ordered: whether a result waits for those before it, or comes as soon as it is ready.
    ahead: the most items read and not yet yielded; by default about two seconds of work.
    """
    _check_least("ahead", ahead, 1)
    setup = initializer, tuple(initargs), max_tasks_per_child
    open_workers = _choose(function, executor, workers, timeout, *setup)
    settings = _settings(bool(more), idempotent, retries, errors, progress, log)
    lengths = [len(it) for it in (items, *more) if isinstance(it, Sized)]
    total = min(lengths) if len(lengths) > len(more) else None
    unread, raises = zip(items, *more) if more else iter(items), errors == "raise"

    def results() -> Generator[Any, None, None]:
        stream = Stream(open_workers(False), settings, total, raises)
        yield from consume(stream, unread, ahead, ordered, raises)

    return results()


class Pool:
    """Worker processes to keep, with what their initializer has loaded, until `close`.

    The arguments are those of `map`. Calls that overlap share the processes.
    """

    def __init__(
        self,
        workers: int | None = None,
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[Any] = (),
        *,
        max_tasks_per_child: int | None = None,
    ) -> None:
        from .local.stock import Stock, count_workers

        _check_least("max_tasks_per_child", max_tasks_per_child, 1)
        self.workers = count_workers(workers)
        self._stock = Stock.of_size(self.workers, initializer, tuple(initargs), max_tasks_per_child)
        weakref.finalize(self, self._stock.close).atexit = False
        self._stock.fill()

    def map(
        self,
        function: Callable[..., Any],
        items: Iterable[Any],
        *more: Iterable[Any],
        **options: Any,
    ) -> list[Any]:
        """`gridsched.map` on these processes."""
        results: list[Any] = map(function, items, *more, executor=self, **options)
        return results

    def imap(
        self,
        function: Callable[..., Any],
        items: Iterable[Any],
        *more: Iterable[Any],
        **options: Any,
    ) -> Generator[Any, None, None]:
        """`gridsched.imap` on these processes."""
        results: Generator[Any, None, None] = imap(function, items, *more, executor=self, **options)
        return results

    def close(self) -> None:
        """Ends the processes, and any call that still runs on them."""
        self._stock.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _check_least(name: str, value: int | None, least: int) -> None:
    if value is not None and operator.index(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")


def _settings(
    is_starred: bool,
    idempotent: bool,
    retries: int,
    errors: Errors,
    progress: bool | None,
    log: str | os.PathLike[str] | None,
) -> Settings:
    _check_least("retries", retries, 0)
    if errors not in ("raise", "return"):
        raise ValueError(f'errors must be "raise" or "return", not {errors!r}')
    return Settings(is_starred, idempotent, retries, progress, log)


def _choose(
    function: Callable[..., Any],
    executor: Any,
    count: int | None,
    timeout: float | None,
    initializer: Callable[..., object] | None,
    initargs: tuple[Any, ...],
    max_tasks: int | None,
) -> _Open:
    """Checks the arguments that say where tasks run, and starts nothing yet."""
    if not callable(function):
        raise TypeError(f"the first argument must be a function, not {function!r}")
    if timeout is not None and not timeout > 0:
        raise ValueError(f"timeout must be above 0 seconds, not {timeout}")
    _check_least("max_tasks_per_child", max_tasks, 1)
    has_setup = initializer is not None or max_tasks is not None
    if executor is not None and has_setup:
        raise ValueError("give `initializer` and `max_tasks_per_child` to the executor itself")
    if executor is not None and not isinstance(executor, Pool):
        if timeout is not None:
            raise ValueError("`timeout` needs gridsched's processes: an executor cannot end a task")
        return _on_executor(function, executor, count)

    from .local.stock import Stock, count_workers, kept_stock
    from .local.team import Team

    size = executor.workers if executor and count is None else count_workers(count)

    def open_team(is_fixed: bool) -> Workers:
        if has_setup:
            # What an initializer leaves behind must not reach other calls.
            stock = Stock.of_size(size, initializer, initargs, max_tasks)
        else:
            stock = executor._stock if executor else kept_stock(size)
        return Team(function, stock, size, timeout, is_fixed, owns_stock=has_setup)

    return open_team


def _on_executor(function: Callable[..., Any], executor: Any, count: int | None) -> _Open:
    from .executor import Executor, ProcessExecutor
    from .local.stock import count_workers

    # -1 asks for all that there is, which here is the executor's size.
    count = None if count in (None, -1) else count_workers(count)
    if "distributed" in sys.modules:
        from distributed import Client
        from distributed.cfexecutor import ClientExecutor

        from .dask import Dask

        if isinstance(executor, Client):
            return lambda _: Dask(function, executor, count, {})
        if isinstance(executor, ClientExecutor):
            return lambda _: Dask(function, executor._client, count, executor._kwargs)
    if not isinstance(executor, concurrent.futures.Executor):
        raise TypeError(
            f"executor must be a concurrent.futures.Executor, a Dask client or a gridsched.Pool: {executor!r}"
        )
    # The interface does not tell an executor's size, but the standard ones and loky keep it here.
    size = count or getattr(executor, "_max_workers", None) or count_workers(None)
    is_standard = isinstance(executor, concurrent.futures.ProcessPoolExecutor)
    return lambda _: (ProcessExecutor if is_standard else Executor)(function, executor, size)


def register_joblib() -> None:
    """Makes the map a backend of joblib, for `joblib.parallel_config(backend="gridsched")`."""
    import joblib

    from .joblib import Backend

    joblib.register_parallel_backend("gridsched", Backend)
