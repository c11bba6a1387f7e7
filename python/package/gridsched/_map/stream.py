"""A map that runs on a thread of its own, so that it goes on while its source or its consumer blocks."""

import contextvars
import itertools
import queue
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from typing import Any

from .chunk import Workers
from .failure import Failure
from .job import MapJob, Results, Settings

# `imap` reads this many seconds of work ahead of its consumer, within these bounds on the items.
_AHEAD_S = 2.0
_LEAST_AHEAD_PER_WORKER = 16
_MOST_AHEAD = 100_000


class Stream:
    """Takes items from any thread, and gives their results as they come."""

    def __init__(
        self, workers: Workers, settings: Settings, total: int | None, stops_at_failure: bool
    ) -> None:
        self.job = MapJob(workers, settings, total)
        self._workers, self._stops_at_failure = workers, stops_at_failure
        self._inbox: deque[Any] = deque()
        self._outbox: queue.SimpleQueue[Results | BaseException | None] = queue.SimpleQueue()
        self._is_notified = self._is_complete = self._is_closed = False
        self._thread = threading.Thread(target=self._drive, name="gridsched map", daemon=True)
        self._thread.start()

    def add(self, items: Iterable[Any]) -> int:
        """Passes on each item as soon as it is read, and counts them."""
        count = 0
        for count, item in enumerate(items, 1):
            self._inbox.append(item)
            if not self._is_notified:
                self._is_notified = True
                self._workers.wake()
            if self._is_closed:
                break
        return count

    def complete(self) -> None:
        """Says that no more items will come."""
        self._is_complete = True
        self._workers.wake()

    def results(self) -> Iterator[tuple[int, list[Any] | Failure]]:
        while (results := self._outbox.get()) is not None:
            if isinstance(results, BaseException):
                raise results
            yield from results

    def close(self) -> None:
        self._is_closed = True
        self._workers.wake()
        # A generator may be collected on any thread, and at exit the others no longer run.
        if threading.current_thread() is not self._thread and not sys.is_finalizing():
            self._thread.join()

    def _drive(self) -> None:
        ending = None
        try:
            try:
                while not self._is_closed and self._step():
                    pass
            finally:
                self.job.close()
        except BaseException as error:
            ending = error
        self._outbox.put(ending)

    def _step(self) -> bool:
        job, is_complete, self._is_notified = self.job, self._is_complete, False
        if count := len(self._inbox):
            job.add([self._inbox.popleft() for _ in range(count)])
        if is_complete and not job.unfinished:
            return False
        if results := job.step():
            job.forget(results)
            for position, values in results:
                if self._stops_at_failure and isinstance(values, Failure):
                    job.skip_after(position)
            self._outbox.put(results)
        return True


class Reader:
    """Feeds a stream from an iterator, on a thread, and keeps only so far ahead of the consumer."""

    def __init__(self, stream: Stream, items: Iterator[Any], ahead: int | None) -> None:
        self._stream, self._items, self._ahead = stream, items, ahead
        self._room = threading.Event()
        self._consumed, self._is_closed = 0, False
        self.error: BaseException | None = None
        run = contextvars.copy_context().run
        threading.Thread(
            target=run, args=[self._read], name="gridsched source", daemon=True
        ).start()

    def note_progress(self, consumed: int = 0) -> None:
        self._consumed += consumed
        if not self._room.is_set():
            self._room.set()

    def close(self) -> None:
        self._is_closed = True
        if not sys.is_finalizing():
            self._room.set()

    def _window(self) -> int:
        job = self._stream.job
        least = _LEAST_AHEAD_PER_WORKER * max(job.worker_count, 1)
        return self._ahead or max(least, min(int(job.rate * _AHEAD_S), _MOST_AHEAD))

    def _read(self) -> None:
        read = 0
        try:
            while True:
                self._room.clear()
                if self._is_closed:
                    return
                if (room := self._window() - (read - self._consumed)) <= 0:
                    self._room.wait()
                elif self._stream.add(itertools.islice(self._items, room)) < room:
                    return
                else:
                    read += room
        except BaseException as error:
            self.error = error
        finally:
            self._stream.complete()


def consume(
    stream: Stream, items: Iterator[Any], ahead: int | None, is_ordered: bool, raises: bool
) -> Generator[Any, None, None]:
    """The results for `items`. An error of their source comes after all results before it."""
    reader = Reader(stream, items, ahead)
    early: dict[int, list[Any] | Failure] = {}
    yielded = 0
    try:
        for position, arrived in stream.results():
            early[position if is_ordered else yielded] = arrived
            reader.note_progress()
            while (values := early.pop(yielded, None)) is not None:
                if isinstance(values, Failure):
                    error = values.error(yielded if is_ordered else position)
                    if raises:
                        raise error
                    values = [error]
                yield from values
                yielded += len(values)
                reader.note_progress(len(values))
        if reader.error is not None:
            raise reader.error
    finally:
        reader.close()
        stream.close()
