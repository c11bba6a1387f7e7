"""Any `concurrent.futures` executor, with one future under way for each of its workers."""

import os
import pickle
from collections.abc import Callable
from concurrent import futures
from typing import Any

from .chunk import Chunk, Died, Event, Joined, dumps, run_chunk, run_pickled


class Executor:
    def __init__(
        self, function: Callable[[Any], Any], executor: futures.Executor, count: int | None
    ) -> None:
        self._executor, self._function = executor, function
        shares_memory = isinstance(executor, futures.ThreadPoolExecutor)
        self._pickled = None if shares_memory else dumps(function)
        # The interface does not tell an executor's size, but the standard ones and loky keep it here.
        self._unannounced = count or getattr(executor, "_max_workers", None) or os.cpu_count() or 1
        self._running: dict[futures.Future[Any], int] = {}

    def wait(self, seconds: float | None) -> list[Event]:
        if count := self._unannounced:
            self._unannounced = 0
            return [(worker, Joined()) for worker in range(count)]
        done, _ = futures.wait(self._running, seconds, futures.FIRST_COMPLETED)
        return [self._event(future) for future in done]

    def _event(self, future: futures.Future[Any]) -> Event:
        worker = self._running.pop(future)
        try:
            outcome = future.result()
        except futures.BrokenExecutor:
            return worker, Died(is_fatal=True)
        return worker, outcome if self._pickled is None else pickle.loads(outcome)

    def send(self, worker: int, chunk: Chunk) -> None:
        future: futures.Future[Any]
        try:
            if self._pickled is None:
                future = self._executor.submit(run_chunk, self._function, chunk)
            else:
                future = self._executor.submit(run_pickled, self._pickled, dumps(chunk))
        except futures.BrokenExecutor as error:
            future = futures.Future()
            future.set_exception(error)
        self._running[future] = worker

    def close(self) -> None:
        for future in self._running:
            future.cancel()
