"""Policies of your own, for `run` to compare with the built-in ones."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from ._native import Job, Problem, Worker


class ChunkPolicy(ABC):
    """A rule for chunk sizes. Each coordinator of each run gets a fresh copy.

    Results list it under its `name` if it has one, and else under that of its class.
    """

    @abstractmethod
    def decide(self, job: Job, worker: Worker) -> int | None:
        """The size of the worker's next chunk, or None to make it wait.

        The scheduler keeps the size from 1 to the tasks that remain.
        """

    def completed(self, worker: Worker, size: int, seconds: float) -> None:
        """The worker has done `size` tasks in that time."""


class Heuristic:
    """A list heuristic for workflows. Unless you override a method, it is HEFT.

    Results list it under its `name` if it has one, and else under that of its class.
    """

    def rank(self, problem: Problem) -> Sequence[float]:
        """A rank for each task. Of those whose parents are placed, the highest goes next."""
        return problem.bottom_levels

    def choose(self, task: int, offers: Mapping[int, tuple[float, float]]) -> int | None:
        """The task's processor, given its start and end on each. None takes the earliest end."""
        return None
