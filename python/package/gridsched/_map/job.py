"""Drives the kernel's dispatcher over a pool of workers."""

import csv
import math
import os
import sys
from collections.abc import Hashable
from dataclasses import dataclass
from time import perf_counter
from typing import Any, TextIO

from .._controllers import Dispatcher
from .._errors import WorkerDied
from .._native import Quarantine
from .chunk import Chunk, Died, Joined, Outcome, Workers

# How long to wait for a new worker, after the last one has died with a chunk.
_REPLACEMENT_S = 60.0


@dataclass
class TaskFailed:
    error: BaseException


class RemoteTraceback(Exception):
    """Shows the worker's traceback as the cause of a task's exception."""


@dataclass
class _Held:
    lease: str
    first: int
    size: int


class MapJob:
    """Tasks are known by position: their order of dispatch, which `order` maps to the items."""

    def __init__(
        self,
        pool: Workers,
        idempotent: bool,
        progress: bool | None,
        log: str | os.PathLike[str] | None,
        total: int | None,
    ) -> None:
        self.order: list[int] | None = None
        self._pool, self._quarantine = pool, Quarantine()
        self._dispatcher = Dispatcher(at_most_once=not idempotent)
        self._items: list[Any] = []
        self._forgotten = self._done = 0
        self._names: list[Hashable] = []
        self._numbers: dict[Hashable, int] = {}
        self._held: dict[int, _Held] = {}
        self._last_loss: tuple[float, _Held] | None = None
        self._log: TextIO | None = None
        if log is not None:
            self._log = open(log, "w", encoding="utf-8", newline="")  # noqa: SIM115
            self._log.write("task,start,seconds,worker,outcome\n")
        self._bar = _progress_bar(progress, total)
        self._start = perf_counter()

    @property
    def unfinished(self) -> int:
        return self._dispatcher.unfinished

    @property
    def workers(self) -> int:
        return len(self._numbers)

    @property
    def rate(self) -> float:
        """Tasks per second so far."""
        return self._done / self._now() if self._done else 0.0

    def _now(self) -> float:
        return perf_counter() - self._start

    def add(self, items: list[Any], costs: list[float] | None = None) -> None:
        """Only the first items can have costs."""
        if costs is None:
            self._dispatcher.add_tasks(len(items))
            self._items += items
        else:
            self.order = self._dispatcher.add_estimated(costs)
            self._items = [items[index] for index in self.order]

    def forget(self, position: int) -> None:
        """Lets go of the items before a position, all of which are done."""
        del self._items[: position - self._forgotten]
        self._forgotten = position

    def step(self) -> list[tuple[int, list[Any] | TaskFailed]]:
        """Waits for something to happen, and gives any new results by their first position."""
        self._dispatch()
        wake_at = self._dispatcher.wake_at
        if self._last_loss and not self._numbers:
            since, held = self._last_loss
            wake_at = since + _REPLACEMENT_S
            if self._now() > wake_at:
                raise self._death("the last worker died, and no other has joined", [held])
        results: list[tuple[int, list[Any] | TaskFailed]] = []
        for name, event in self._pool.wait(wake_at and max(wake_at - self._now(), 0.0)):
            if isinstance(event, Joined):
                self._on_joined(name)
            elif isinstance(event, Died):
                self._on_died(name, event)
            elif name in self._numbers:
                results += self._on_outcome(self._numbers[name], event)
        # Workers get their next chunks before the caller turns to the results.
        if not any(isinstance(values, TaskFailed) for _, values in results):
            self._dispatch()
        return results

    def _dispatch(self) -> None:
        # A running chunk cannot be stopped, so a cancelled one ends and its report is refused.
        for message in self._dispatcher.poll(self._now()):
            if message["type"] != "run":
                continue
            first, worker = message["first"], message["worker"]
            size = self._quarantine.allowed(first, message["size"])
            self._held[worker] = _Held(message["lease"], first, size)
            items = self._items[first - self._forgotten : first - self._forgotten + size]
            budget_s = math.inf if message["budget"] is None else message["budget"]
            self._pool.send(self._names[worker], Chunk(items, budget_s, self._log is not None))

    def _on_joined(self, name: Hashable) -> None:
        worker = self._numbers[name] = len(self._names)
        self._names.append(name)
        self._dispatcher.join(self._now(), worker, ability="clock")
        self._dispatcher.request(self._now(), worker)

    def _on_died(self, name: Hashable, event: Died) -> None:
        if event.is_fatal:
            raise self._death("a worker died, and that broke the executor", [*self._held.values()])
        worker = self._numbers.pop(name)
        self._dispatcher.leave(self._now(), worker)
        if held := self._held.pop(worker, None):
            self._last_loss = self._now(), held
            if self._quarantine.died(held.first, held.size):
                raise self._death("every worker that ran this item died", [held])

    def _death(self, cause: str, chunks: list[_Held]) -> WorkerDied:
        spans = (range(held.first, held.first + held.size) for held in chunks)
        positions = sorted(self._index(position) for span in spans for position in span)
        shown = ", ".join(map(str, positions[:10])) + (", …" if len(positions) > 10 else "")
        return WorkerDied(f"{cause}; the items under way were at position {shown}", positions)

    def _index(self, position: int) -> int:
        return position if self.order is None else self.order[position]

    def _on_outcome(
        self, worker: int, outcome: Outcome
    ) -> list[tuple[int, list[Any] | TaskFailed]]:
        now, held, done = self._now(), self._held.pop(worker), len(outcome.values)
        # A task that raised is done too: it must not go out again.
        ended = done + (outcome.error is not None)
        counted = self._dispatcher.report(now, held.lease, ended, busy=outcome.busy_s)
        self._dispatcher.request(now, worker)
        if not counted:
            return []
        self._done += len(counted)
        if self._bar is not None:
            self._bar.update(len(counted))
        self._write_log(now, worker, held, counted, outcome)
        values = outcome.values[counted.start - held.first : counted.stop - held.first]
        results: list[tuple[int, list[Any] | TaskFailed]] = (
            [(counted.start, values)] if values else []
        )
        if outcome.error is not None and held.first + done in counted:
            results.append(
                (held.first + done, self._failure(held.first + done, outcome.error, outcome))
            )
        return results

    def _failure(self, position: int, error: BaseException, outcome: Outcome) -> TaskFailed:
        error.add_note(f"gridsched: raised for the item at position {self._index(position)}")
        error.__dict__["item_position"] = self._index(position)
        if error.__traceback__ is None and outcome.traceback:
            error.__cause__ = RemoteTraceback("\n" + outcome.traceback.rstrip())
        return TaskFailed(error)

    def _write_log(
        self, now: float, worker: int, held: _Held, counted: range, outcome: Outcome
    ) -> None:
        if self._log is None:
            return
        # Clocks differ between machines, so times count back from the report's arrival.
        began, times = now - outcome.busy_s, [0.0, *outcome.ends_s, outcome.busy_s]
        rows = csv.writer(self._log, lineterminator="\n")
        for position in counted:
            at = position - held.first
            start, seconds = began + times[at], times[at + 1] - times[at]
            state = "succeeded" if at < len(outcome.values) else "failed"
            rows.writerow(
                [self._index(position), f"{start:.7f}", f"{seconds:.7f}", f"worker-{worker}", state]
            )

    def close(self) -> None:
        self._pool.close()
        for resource in (self._log, self._bar):
            if resource is not None:
                resource.close()


def _progress_bar(progress: bool | None, total: int | None) -> Any:
    is_watched = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
    if not (is_watched if progress is None else progress):
        return None
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # A thread would make forking unsafe.

    return Bar(total=total, unit="task", delay=0 if progress else 1, miniters=1)
