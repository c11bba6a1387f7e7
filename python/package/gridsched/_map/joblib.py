"""A joblib backend. The calls in joblib's batches join one map, whose dispatcher deals them afresh.

So a batch is only how far joblib reads ahead, and never binds slow calls to one worker.
"""

import bisect
import contextlib
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from joblib import parallel_config
from joblib._parallel_backends import FallbackToBackend
from joblib.parallel import LokyBackend, ParallelBackendBase, SequentialBackend, ThreadingBackend

from .chunk import Scoped
from .failure import Failure
from .job import Settings
from .local.stock import kept_stock
from .local.team import Team
from .stream import Stream

# A batch holds about this much work, which is the least that joblib's own backend aims for.
_BATCH_S = 0.2
_MOST_BATCH = 4096


class Backend(ParallelBackendBase):  # type: ignore[misc]
    """What `parallel_config` holds. Calls may overlap, so each `Parallel` gets a `_Run` of its own."""

    supports_retrieve_callback = True
    supports_inner_max_num_threads = True

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        return int(LokyBackend(nesting_level=self.nesting_level).effective_n_jobs(n_jobs))

    def configure(self, n_jobs: int = 1, parallel: Any = None, **options: Any) -> int:
        level = self.nesting_level
        if self.effective_n_jobs(n_jobs) == 1:
            raise FallbackToBackend(SequentialBackend(nesting_level=level))
        # joblib follows this hint only where no backend is named, and a forest relies on it.
        if options.get("prefer") == "threads":
            raise FallbackToBackend(ThreadingBackend(nesting_level=level))
        raise FallbackToBackend(_Run(level, self.inner_max_num_threads))


@dataclass
class _Batch:
    first: int
    values: list[Any]
    missing: int
    callback: Callable[[Any], None]


class _Run(Backend):
    _stream: Stream | None = None

    def configure(self, n_jobs: int = 1, parallel: Any = None, **options: Any) -> int:
        self.parallel, self._size = parallel, self.effective_n_jobs(n_jobs)
        return self._size

    def start_call(self) -> None:
        stock = kept_stock(self._size, self.inner_max_num_threads)
        # A `Parallel` inside a task gets threads, as under joblib's own backend.
        backend, n_jobs = self.get_nested_backend()
        function = Scoped(_call, partial(parallel_config, backend=backend, n_jobs=n_jobs))
        team = Team(function, stock, self._size, None, False)
        self._stream = Stream(team, Settings(is_starred=True), None, stops_at_failure=False)
        self._batches = _Batches(self._stream)

    def compute_batch_size(self) -> int:
        task_s = self._stream and self._stream.job.task_s
        # joblib's timeout is for a batch, and its users mean it for a call.
        if not task_s or self.parallel.timeout is not None:
            return 1
        return max(min(int(_BATCH_S / task_s), self._batches.finished, _MOST_BATCH), 1)

    def submit(self, func: Any, callback: Callable[[Any], None]) -> None:
        self._batches.add(func.items, callback)

    def retrieve_result_callback(self, out: list[Any] | BaseException) -> list[Any]:
        if isinstance(out, BaseException):
            raise out
        return out

    @contextlib.contextmanager
    def retrieval_context(self) -> Iterator[None]:
        # joblib would look for results only every 10 ms, which is long for a small call.
        if not self.parallel.return_generator and self.parallel.timeout is None:
            self._batches.wait()
        yield

    def stop_call(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            stream.close()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        self.stop_call()


class _Batches:
    """Tells joblib of each batch that is done, on a thread, since it then reads its input."""

    def __init__(self, stream: Stream) -> None:
        self._stream, self._changed = stream, threading.Condition()
        self._open: list[_Batch] = []
        self._added = self.finished = 0
        self._error: BaseException | None = None
        threading.Thread(target=self._deliver, name="gridsched joblib", daemon=True).start()

    def add(self, calls: list[Any], callback: Callable[[Any], None]) -> None:
        with self._changed:
            self._open.append(_Batch(self._added, [None] * len(calls), len(calls), callback))
            self._added += len(calls)
            self._stream.add(calls)
            error = self._error
        if error is not None:
            callback(error)

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._open or self._error is not None)

    def _deliver(self) -> None:
        try:
            for position, values in self._stream.results():
                if isinstance(values, Failure):
                    raise values.error()
                self._place(position, values)
        except BaseException as error:
            with self._changed:
                self._error, failed = error, self._open[:1]
                self._changed.notify_all()
            for batch in failed:
                batch.callback(error)

    def _place(self, position: int, values: list[Any]) -> None:
        self.finished += len(values)
        while values:
            with self._changed:
                at = bisect.bisect(self._open, position, key=lambda batch: batch.first) - 1
            batch = self._open[at]
            offset = position - batch.first
            count = min(len(values), len(batch.values) - offset)
            batch.values[offset : offset + count] = values[:count]
            batch.missing -= count
            position, values = position + count, values[count:]
            if not batch.missing:
                batch.callback(batch.values)
                with self._changed:
                    del self._open[at]
                    if not self._open:
                        self._changed.notify_all()


def _call(function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    return function(*args, **kwargs)
