"""The workflow coordinator, for an engine of your own."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from . import _native
from ._native import Host, ReadyTask


class ReadyPolicy(ABC):
    """Chooses hosts for tasks as they become ready, in a `Coordinator` or under `run`.

    Results list it under its `name` if it has one, and else under that of its class.
    """

    @abstractmethod
    def assign(
        self, now: float, ready: Sequence[ReadyTask], hosts: Sequence[Host]
    ) -> Iterable[tuple[int, int]]:
        """Pairs of a task's `id` and a host's. `ready` is in the order of becoming ready.

        The pairs are carried out in order. One is passed over if the host is full by then, or the
        task has a host already. It is called again whenever tasks or hosts have changed.
        """


class Coordinator:
    """Runs a workflow: starts its tasks, moves their data, and recovers from errors.

    `workflow` has `tasks`, `edges` and `hosts`. Carry out the actions that `poll` gives, `handle`
    each event, and poll again, at `wake_at` at the latest. Times are seconds from the start.
    """

    def __init__(
        self, workflow: Mapping[str, Any], policy: str | ReadyPolicy = "heft", **settings: Any
    ) -> None:
        own = policy if isinstance(policy, ReadyPolicy) else None
        if own is None:
            settings["policy"] = policy
        self._inner = _native.Coordinator(json.dumps(workflow), json.dumps(settings), own)

    def add_task(self, work: float, *, after: Iterable[int] = (), **fields: Any) -> int:
        """Adds a task that follows those in `after`, and gives its number.

        It may also have an `id`, `cores`, `memory`, `resources`, a `release` time and a `user`.
        """
        return self._inner.add_task(json.dumps({"work": work, "after": list(after), **fields}))

    def add_edge(self, parent: int, child: int, bytes: float | str = 0) -> int:
        """Makes a task that has not started wait for another, and gives the edge's number."""
        return self._inner.add_edge(json.dumps({"from": parent, "to": child, "bytes": bytes}))

    def add_host(self, **fields: Any) -> int:
        """Adds a host with any of `speed`, `cores`, `memory` and `resources`. Gives its number."""
        return self._inner.add_host(json.dumps(fields))

    def retire_host(self, host: int) -> None:
        """Starts nothing more there. Once it is not needed, stop it and report `host-down`."""
        self._inner.retire_host(host)

    def needs_host(self, host: int) -> bool:
        """Whether it runs an attempt, or has data that a task may yet need."""
        return self._inner.needs_host(host)

    def restore(
        self,
        now: float,
        task: int,
        state: Literal["waiting", "running", "finished", "given-up"],
        **fields: Any,
    ) -> dict[str, int] | None:
        """Tells what became of a task before a restart. Call it before the next poll.

        The fields are `attempts`, `failures`, `saved`, `host` and `since`. For a task that is
        running, it gives the attempt to report on.
        """
        history = json.dumps({"state": state, **fields})
        attempt: dict[str, int] | None = json.loads(self._inner.restore(now, task, history))
        return attempt

    def task(self, task: int) -> dict[str, Any]:
        """Its `state`, its `attempts` and `failures` so far, and the fraction that is `saved`."""
        info: dict[str, Any] = json.loads(self._inner.task(task))
        return info

    def handle(self, now: float, type: str, **fields: Any) -> None:
        """Takes in an event, as in `handle(now, "finished", attempt=action["attempt"])`."""
        self._inner.handle(now, json.dumps({"type": type, **fields}))

    def poll(self, now: float) -> list[dict[str, Any]]:
        """The actions that are due, each with a `type`."""
        actions: list[dict[str, Any]] = json.loads(self._inner.poll(now))
        return actions

    def stop(self) -> None:
        """Ends the workflow. The next poll cancels whatever is still under way."""
        self._inner.stop()

    @property
    def wake_at(self) -> float | None:
        """When to poll if nothing happens before."""
        return self._inner.wake_at()

    @property
    def is_over(self) -> bool:
        """Whether nothing is left to run, unless tasks are added."""
        return self._inner.is_over()

    @property
    def failure(self) -> str | None:
        """Why it is not complete, supposing that no more events come."""
        return self._inner.failure()
