"""The kernel's controllers, for a scheduler of your own. Events and time go in, and actions come out."""

import json
from collections.abc import Iterable
from typing import Any, Literal

from . import _native


class Dispatcher:
    """Gets independent tasks done by workers that may be slow, stall, die or join late.

    Tell it what happens, send the messages that `poll` gives, and poll again at `wake_at`. Times
    are seconds on any clock. The settings are `params`, `min_chunk`, `max_chunk`, `lease_timeout`,
    `at_most_once`, `epoch`, `prefetch`, `equal_workers` and `max_attempts`.
    """

    def __init__(self, policy: str = "finish-time", **settings: Any) -> None:
        self._inner = _native.Dispatcher(json.dumps({"policy": policy, **settings}))

    def add_tasks(self, count: int) -> range:
        """Adds tasks, at any time, and gives their numbers."""
        first = self._inner.add_tasks(count)
        return range(first, first + count)

    def add_estimated(self, costs: Iterable[float]) -> list[int]:
        """Adds a task for each cost. Leases name positions, longest first; this gives their tasks."""
        return self._inner.add_estimated(list(costs))

    def join(
        self,
        now: float,
        worker: int,
        *,
        ability: Literal["finish", "clock", "messages", "interrupt"] = "finish",
        speed: float | None = None,
        leaves_at: float | None = None,
    ) -> None:
        """Admits a worker under a small number of your choice."""
        description = {"ability": ability, "speed": speed, "leaves_at": leaves_at}
        self._inner.join(now, worker, json.dumps(description))

    def leave(self, now: float, worker: int) -> None:
        """Removes a worker that has left or died. Its tasks go out again."""
        self._inner.leave(now, worker)

    def retire(self, now: float, worker: int) -> None:
        """Like `leave`, when no task is to blame: the worker was stopped, or its host is down."""
        self._inner.retire(now, worker)

    def request(self, now: float, worker: int) -> None:
        """Notes that a worker has nothing left to run."""
        self._inner.request(now, worker)

    def report(
        self,
        now: float,
        lease: str,
        done: int,
        *,
        keep: int | None = None,
        busy: float | None = None,
        held: float | None = None,
    ) -> range:
        """Notes that a lease's first `done` tasks are done, in `busy` seconds of computing.

        The lease ends, unless the worker goes on until `keep` are done. Keep the results of the
        tasks that this gives, and no others: a late report gives none.
        """
        report = json.dumps({"done": done, "keep": keep, "busy": busy, "held": held})
        return range(*self._inner.report(now, lease, report) or (0, 0))

    def fail(self, now: float, lease: str) -> bool:
        """Ends a lease that went wrong. False if it had ended already."""
        return self._inner.fail(now, lease)

    def renew(self, lease: str, until: float) -> bool:
        """Moves a lease's expiry. False if it had ended already."""
        return self._inner.renew(lease, until)

    def poll(self, now: float) -> list[dict[str, Any]]:
        """The messages to send, each with a `type` and a `worker`, which is None for `gave-up`."""
        messages: list[dict[str, Any]] = json.loads(self._inner.poll(now))
        return messages

    @property
    def wake_at(self) -> float | None:
        """When to poll if nothing happens before."""
        return self._inner.wake_at()

    @property
    def unfinished(self) -> int:
        """How many tasks are waiting or running."""
        return self._inner.unfinished()
