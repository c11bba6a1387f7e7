"""Drives the kernel's dispatcher over the workers of one map."""

import itertools
import os
import sys
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from .._errors import WorkerDied
from .._native import MapDispatcher
from .chunk import Broken, Joined, Kept, Left, Outcome, Terms, Workers
from .failure import Failure
from .log import Log, progress_bar

Results = list[tuple[int, list[Any] | Failure]]
"""Runs of values, and single failures, each with its first position."""


@dataclass(frozen=True)
class Settings:
    is_starred: bool = False
    idempotent: bool = False
    retries: int = 0
    progress: bool | None = False
    log: str | os.PathLike[str] | None = None


@dataclass(slots=True)
class _Chunk:
    worker: int
    first: int
    size: int
    done: int = 0
    busy_s: float = 0.0
    logged_until: float | None = None


class MapJob:
    """Tasks are known by position: their order of dispatch, which `index` maps to the items."""

    def __init__(self, workers: Workers, settings: Settings, total: int | None) -> None:
        self._workers, self._settings = workers, settings
        self._dispatcher = MapDispatcher(settings.idempotent, workers.are_equal, workers.can_recall)
        self.unfinished = 0
        self.order: list[int] | None = None
        self._items = _Items()
        self._names: dict[int, Hashable] = {}
        self._numbers: dict[Hashable, int] = {}
        self._chunks: dict[int, _Chunk] = {}
        self._load: dict[int, int] = {}
        self._failed_attempts: dict[int, int] = {}
        self._most_tasks = self._last_wanted = sys.maxsize
        self._results: Results = []
        self._done, self._busy_s = 0, 0.0
        self._is_orderly = True
        self._log = None if settings.log is None else Log(settings.log)
        self._bar = progress_bar(settings.progress, total)
        self._start = perf_counter()
        self._first_sent_at: float | None = None

    @property
    def worker_count(self) -> int:
        return len(self._numbers)

    @property
    def rate(self) -> float:
        """Tasks per second so far."""
        return self._done / (self._now() - (self._first_sent_at or 0.0)) if self._done else 0.0

    @property
    def task_s(self) -> float | None:
        """The mean time of a task so far."""
        return self._busy_s / self._done if self._done else None

    def _now(self) -> float:
        return perf_counter() - self._start

    def index(self, position: int) -> int:
        return position if self.order is None else self.order[position]

    def add(self, items: list[Any], costs: list[float] | None = None) -> None:
        """Only the first items can have costs."""
        if costs is None:
            self._dispatcher.add_tasks(len(items))
        else:
            self.order = self._dispatcher.add_estimated(costs)
            items = [items[index] for index in self.order]
        self._items.add(items)
        self.unfinished += len(items)

    def forget(self, results: Results) -> None:
        """Lets go of the items that gave these results."""
        for first, values in results:
            self._items.forget(first, 1 if isinstance(values, Failure) else len(values))

    def skip_after(self, index: int) -> None:
        """Starts no more of the items that follow one. They finish with no result."""
        self._last_wanted = min(self._last_wanted, index)
        for lease, chunk in self._chunks.items():
            if self.index(chunk.first) > index:
                self._workers.cancel(self._names[chunk.worker], lease)

    def step(self) -> Results:
        """Hands out work, waits for something to happen, and gives any new results."""
        self._is_orderly = False
        seconds = None
        if self._names or self._first_sent_at is not None:
            unfinished = self.unfinished
            self._dispatch()
            if self.unfinished < unfinished:
                seconds = 0.0
            elif (wake_at := self._dispatcher.wake_at()) is not None:
                seconds = max(wake_at - self._now(), 0.0)
        try:
            events = self._workers.wait(seconds, self.unfinished, self.task_s)
        except Broken as cause:
            spans = (range(it.first + it.done, it.first + it.size) for it in self._chunks.values())
            raise self._death(str(cause), itertools.chain(*spans)) from cause.__cause__
        now, joined = self._now(), []
        for name, event in events:
            if isinstance(event, Outcome):
                self._on_outcome(now, event)
            elif isinstance(event, Joined):
                # The dispatcher takes the time from joining to asking for the delay one way.
                self._join(now - event.trip_s / 2, name)
                joined.append(name)
            else:
                self._on_left(now, name, event)
        for name in joined:
            if name in self._numbers:
                self._dispatcher.request(now, self._numbers[name])
        results, self._results, self._is_orderly = self._results, [], True
        return results

    def _dispatch(self) -> None:
        # The time stands still meanwhile, or recalls could fall due as fast as they are answered.
        now = self._now()
        while message := self._dispatcher.poll(now):
            kind, worker, lease, first, size, seconds = message
            if kind == "run":
                self._send(now, lease, _Chunk(worker, first, size), seconds)
            elif kind == "recall":
                for kept in self._workers.recall(self._names[worker], seconds):
                    self._keep(now, kept)
            elif kind == "cancel":
                self._workers.cancel(self._names[worker], lease)
            else:
                error = self._death("every worker that ran this item died", [first])
                self._results.append((first, Failure(error)))
                self._count(1)

    def _send(self, now: float, lease: int, chunk: _Chunk, budget_s: float) -> None:
        self._chunks[lease], first, size = chunk, chunk.first, chunk.size
        self._load[chunk.worker] += 1
        count = min(size, self._most_tasks)
        if self._last_wanted < sys.maxsize:
            wanted = (self.index(at) <= self._last_wanted for at in range(first, first + size))
            is_wanted, run = next(itertools.groupby(wanted))
            count = sum(1 for _ in run)
            if not is_wanted:
                start, stop = self._dispatcher.report(now, lease, count, count)
                self.unfinished -= stop - start
                return self._end(now, lease)
        if self._first_sent_at is None:
            self._first_sent_at = now
        terms = Terms(lease, self._settings.is_starred, budget_s, self._log is not None)
        sent = self._workers.send(self._names[chunk.worker], self._items.get(first, count), terms)
        if sent < size:
            self._keep(now, Kept(lease, sent, None))

    def _keep(self, now: float, kept: Kept) -> None:
        if (chunk := self._chunks.get(kept.lease)) is None:
            return
        chunk.size, busy_s = kept.size, chunk.busy_s if chunk.done else None
        self._dispatcher.report(now, kept.lease, chunk.done, kept.size, busy_s, kept.held_s)
        if kept.size == chunk.done:
            self._end(now, kept.lease)

    def _end(self, now: float, lease: int) -> None:
        worker = self._chunks.pop(lease).worker
        self._load[worker] -= 1
        if not self._load[worker]:
            self._dispatcher.request(now, worker)

    def _join(self, now: float, name: Hashable) -> None:
        worker = len(self._names)
        if worker in self._names:
            worker = min({*range(worker)} - self._names.keys())
        self._names[worker], self._numbers[name], self._load[worker] = name, worker, 0
        self._dispatcher.join(now, worker)

    def _on_left(self, now: float, name: Hashable, event: Left) -> None:
        worker = self._numbers.pop(name)
        for lease, chunk in [*self._chunks.items()]:
            if chunk.worker == worker:
                # Only what it still holds when it leaves is blamed for its death.
                started = chunk.size if event.started is None else min(event.started, chunk.size)
                keep = max(started, chunk.done + 1) if lease == event.lease else chunk.done
                self._dispatcher.report(now, lease, chunk.done, keep)
                del self._chunks[lease]
        del self._names[worker], self._load[worker]
        self._dispatcher.leave(now, worker)

    def _death(self, cause: str, positions: Iterable[int]) -> WorkerDied:
        indices = sorted({self.index(position) for position in positions})
        shown = ", ".join(map(str, indices[:10])) + (", …" if len(indices) > 10 else "")
        under_way = f"; the items under way were at position {shown}" if indices else ""
        return WorkerDied(cause + under_way, indices)

    def _on_outcome(self, now: float, outcome: Outcome) -> None:
        if (chunk := self._chunks.get(outcome.lease)) is None:
            return
        first, values = chunk.first + chunk.done, outcome.values
        end = first + len(values)
        failure = outcome.failure if end < chunk.first + chunk.size else None
        # A task that has failed for good is done too. One with retries left just goes back.
        is_given_up = failure is not None and self._count_failure(end) > self._settings.retries
        self._busy_s += outcome.busy_s - chunk.busy_s
        chunk.done, chunk.busy_s = end - chunk.first + is_given_up, outcome.busy_s
        is_over = outcome.is_last or chunk.done == chunk.size
        keep = chunk.done if is_over else chunk.size
        report = now, outcome.lease, chunk.done, keep, outcome.busy_s, outcome.held_s
        counted = range(*self._dispatcher.report(*report))
        if is_over:
            self._end(now, outcome.lease)
            self._adapt_most_tasks(chunk, outcome)
        if counted:
            self._count(len(counted))
            if kept := values[counted.start - first : counted.stop - first]:
                if outcome.has_failed_values:
                    singles = (it if isinstance(it, Failure) else [it] for it in kept)
                    self._results += enumerate(singles, counted.start)
                else:
                    self._results.append((counted.start, kept))
            if failure is not None and end in counted:
                self._results.append((end, failure))
        if self._log is not None and outcome.spans_s:
            # Clocks differ between machines, so a chunk's start counts back from its first report.
            start = now - outcome.busy_s if chunk.logged_until is None else chunk.logged_until
            starts = [
                *itertools.accumulate(
                    outcome.spans_s, initial=self._log.free_at(chunk.worker, start)
                )
            ]
            chunk.logged_until = starts[-1]
            attempts = [
                (self.index(position), start, seconds, position < end)
                for position, start, seconds in zip(itertools.count(first), starts, outcome.spans_s)
                if position in counted or (position == end and failure is not None)
            ]
            self._log.add(chunk.worker, attempts)

    def _count_failure(self, position: int) -> int:
        count = self._failed_attempts.pop(position, 0) + 1
        if count <= self._settings.retries:
            self._failed_attempts[position] = count
        return count

    def _adapt_most_tasks(self, chunk: _Chunk, outcome: Outcome) -> None:
        """A failure ends its chunk, so where many tasks fail, long chunks would be sent in vain."""
        if outcome.is_unreadable:
            self._most_tasks = max(chunk.size // 2, 1)
        elif outcome.failure is not None:
            self._most_tasks = 2 * chunk.done + 1
        else:
            self._most_tasks = max(self._most_tasks, 2 * chunk.done)

    def _count(self, tasks: int) -> None:
        self._done, self.unfinished = self._done + tasks, self.unfinished - tasks
        if self._bar is not None:
            self._bar.update(tasks)

    def close(self) -> None:
        try:
            self._workers.close(self._is_orderly)
        finally:
            for resource in (self._log, self._bar):
                if resource is not None:
                    resource.close()


class _Items:
    """The items by position, in memory that follows the number not yet forgotten."""

    def __init__(self) -> None:
        self._items: list[Any] = []
        self._first = 0
        self._gaps: dict[int, int] = {}

    def add(self, items: list[Any]) -> None:
        self._items += items

    def get(self, first: int, count: int) -> list[Any]:
        return self._items[first - self._first : first - self._first + count]

    def forget(self, first: int, count: int) -> None:
        self._items[first - self._first : first - self._first + count] = [None] * count
        self._gaps[first] = count
        while count := self._gaps.pop(self._first, 0):
            del self._items[:count]
            self._first += count
