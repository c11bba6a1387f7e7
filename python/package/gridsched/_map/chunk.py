"""What a worker does with a chunk, and what every kind of worker offers the map."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from time import perf_counter
from typing import Any, NamedTuple, Protocol

from .._native import run_tasks
from .failure import Failure


class Terms(NamedTuple):
    """How to run a chunk."""

    lease: int
    is_starred: bool
    """Whether each item is a tuple of arguments."""
    budget_s: float
    """No task starts after this long, other than the first."""
    is_timed: bool
    """Whether the log wants each task's time."""


@dataclass(slots=True)
class Outcome:
    """The next results of a chunk. A failure is that of the task after those, and ends the chunk."""

    lease: int
    values: list[Any]
    busy_s: float = 0.0
    """Since the chunk began."""
    spans_s: list[float] | None = None
    failure: Failure | None = None
    is_last: bool = True
    held_s: float | None = None
    """The part of the time since the chunk was sent that was not spent in transit."""
    has_failed_values: bool = False
    """Whether some values could not be pickled, and have a `Failure` in their place."""
    is_unreadable: bool = False
    """Whether the worker could not unpickle the items, and it is not known which is at fault."""


@dataclass
class Scoped:
    """A function whose calls need a context that is too slow to enter for each of them.

    Our own workers enter it once for each chunk.
    """

    function: Callable[..., Any]
    scope: Callable[[], AbstractContextManager[object]]


def run_chunk(function: Callable[..., Any], items: list[Any], terms: Terms) -> Outcome:
    outcome = Outcome(terms.lease, [], spans_s=[] if terms.is_timed else None)
    values, spans_s, start = outcome.values, outcome.spans_s, perf_counter()
    try:
        run_tasks(
            function, items, terms.is_starred, values, len(items), terms.budget_s, spans_s, None
        )
    except BaseException as error:
        outcome.failure = Failure.caught(error)
    outcome.busy_s = perf_counter() - start
    return outcome


class Joined(NamedTuple):
    trip_s: float = 0.0
    """The time to the worker and back, if an earlier call has measured it."""


class Left(NamedTuple):
    """A worker is gone, and what it has not reported must run elsewhere."""

    lease: int | None = None
    """The chunk that it died in, if any."""
    started: int | None = None
    """How many of that chunk's tasks it had started, if that is known."""


class Kept(NamedTuple):
    """A worker will run no more than the first `size` tasks of a chunk."""

    lease: int
    size: int
    held_s: float | None


class Broken(Exception):
    """The workers can run nothing more."""


Event = tuple[Hashable, Joined | Left | Outcome]


class Workers(Protocol):
    """The workers of one map. Only `wake` may be called from another thread."""

    can_recall: bool
    are_equal: bool

    def wait(self, seconds: float | None, tasks: int, task_s: float | None) -> list[Event]:
        """What has happened, after waiting at most that long for something to.

        There are `tasks` unfinished, and those so far took `task_s` each.
        """

    def wake(self) -> None:
        """Ends the present or the next `wait`."""

    def send(self, worker: Any, items: list[Any], terms: Terms) -> int:
        """Starts a chunk, or as many of its first tasks as this returns."""

    def recall(self, worker: Any, within_s: float) -> list[Kept]:
        """Takes back the tasks that a worker would not start within that time."""

    def cancel(self, worker: Any, lease: int) -> None:
        """Has a chunk start no more tasks, if that can be done. It still gets a last outcome."""

    def close(self, is_orderly: bool) -> None:
        """Abandons what still runs. If not `is_orderly`, a call above may have been interrupted."""
