"""What a worker does with a chunk, and what every kind of pool offers the map."""

import pickle
import traceback
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, Protocol

import cloudpickle


@dataclass
class Chunk:
    items: list[Any]
    budget_s: float
    """No task starts after this long, other than the first."""
    is_timed: bool
    """Whether the log wants each task's time."""


@dataclass
class Outcome:
    """The results of a chunk's first tasks. An error is that of the task after those."""

    values: list[Any]
    busy_s: float
    ends_s: list[float] = field(default_factory=list)
    error: BaseException | None = None
    traceback: str = ""


def run_chunk(function: Callable[[Any], Any], chunk: Chunk) -> Outcome:
    outcome, start = Outcome([], 0.0), perf_counter()
    add, deadline, ends_s = outcome.values.append, start + chunk.budget_s, outcome.ends_s
    try:
        if chunk.is_timed:
            for item in chunk.items:
                add(function(item))
                ends_s.append(perf_counter() - start)
                if ends_s[-1] > chunk.budget_s:
                    break
        else:
            for item in chunk.items:
                add(function(item))
                if perf_counter() > deadline:
                    break
    except (Exception, SystemExit) as error:
        outcome.error, outcome.traceback = error, traceback.format_exc()
    outcome.busy_s = perf_counter() - start
    return outcome


def run_pickled(function: Callable[[Any], Any] | bytes, chunk: bytes) -> bytes:
    """`run_chunk` in another process. A value that cannot travel becomes its task's error."""
    loaded = pickle.loads(function) if isinstance(function, bytes) else function
    outcome = run_chunk(loaded, pickle.loads(chunk))
    if outcome.error is not None and not _travels(outcome.error):
        outcome.error = RuntimeError(f"{type(outcome.error).__name__}: {outcome.error}")
    try:
        return dumps(outcome)
    except Exception as error:
        stuck = next(at for at, value in enumerate(outcome.values) if not _travels(value))
        del outcome.values[stuck:], outcome.ends_s[stuck:]
        outcome.error, outcome.traceback = TypeError(f"cannot send the result back: {error}"), ""
        return dumps(outcome)


def dumps(value: object) -> bytes:
    """Pickles lambdas too, and what a notebook defines."""
    pickled: bytes = cloudpickle.dumps(value)
    return pickled


def _travels(value: object) -> bool:
    try:
        pickle.loads(dumps(value))
    except Exception:
        return False
    return True


@dataclass
class Joined:
    pass


@dataclass
class Died:
    is_fatal: bool = False
    """Whether the pool can run nothing more."""


Event = tuple[Hashable, Joined | Died | Outcome]


class Workers(Protocol):
    """Workers that each run one chunk at a time. Each has a name, which is never used again."""

    def wait(self, seconds: float | None) -> list[Event]:
        """What has happened, after waiting at most that long for something to."""

    def send(self, worker: Any, chunk: Chunk) -> None: ...

    def close(self) -> None:
        """Abandons what still runs, and ends any process that it started."""
