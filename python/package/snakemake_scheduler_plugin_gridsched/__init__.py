"""`snakemake --scheduler gridsched`: the critical path first, within the resources at hand."""

import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gridsched import InputError, _native
from snakemake_interface_scheduler_plugins.base import SchedulerBase
from snakemake_interface_scheduler_plugins.interfaces.jobs import GroupJobSchedulerInterface

Job = Any


def _members(job: Job) -> list[Job]:
    if not isinstance(job, GroupJobSchedulerInterface):
        return [job]
    # The interface declares a method, where Snakemake has a property.
    return list(job.jobs() if callable(job.jobs) else job.jobs)


def _rule(job: Job) -> object:
    return getattr(job, "name", None)


class Scheduler(SchedulerBase):
    def __post_init__(self) -> None:
        self._recorded_s: dict[Job, float | None] = {}
        self._estimate_s: dict[Job, float] = {}
        self._path_s: dict[Job, float] = {}
        self._temp_inputs: dict[Job, set[Any]] = {}
        self._has_times = False
        self._started: dict[Job, float] = {}
        self._checkpoints: set[Job] = set()

    def dag_updated(self) -> None:
        self._path_s = {}

    def select_jobs(
        self,
        selectable_jobs: Sequence[Job],
        remaining_jobs: Sequence[Job],
        available_resources: Mapping[str, int | str],
        input_sizes: Mapping[Any, int],
    ) -> Sequence[Job]:
        # Snakemake does not always call `dag_updated`, so look for what a checkpoint has changed.
        is_new = any(job not in self._path_s for job in remaining_jobs)
        if is_new or any(map(self.dag.finished, self._checkpoints)):
            self._rank()
        free = {
            name: left for name, left in available_resources.items() if not isinstance(left, str)
        }
        now, ready = time.monotonic(), sorted(selectable_jobs, key=_stable_order)
        self._forget_ended({*remaining_jobs, *(job for it in ready for job in _members(it))})

        def demand(job: Job, elapsed_s: float = 0.0) -> tuple[list[float], float | None]:
            needs = (job.scheduler_resources.get(name, 0) for name in free)
            amounts = [0.0 if isinstance(need, str) else float(need) for need in needs]
            return amounts, self._seconds(job) - elapsed_s if self._has_times else None

        running = [demand(job, now - start) for job, start in self._started.items()]
        freed = self._freed_bytes(ready, remaining_jobs, input_sizes)
        offers = [(demand(job), job.priority, self._path(job), freed[job]) for job in ready]
        remaining_s = sum(self._estimate_s.get(job, 0.0) for job in remaining_jobs)
        freeing_s = max((self._seconds(job) for job in ready if freed[job]), default=0.0)
        left = [max(float(amount), 0.0) for amount in free.values()]
        positions = _native.start_now(left, running, offers, remaining_s, freeing_s)
        selected = [ready[position] for position in positions]
        self._started.update(dict.fromkeys(selected, now))
        return selected

    def _freed_bytes(
        self, ready: Sequence[Job], remaining: Sequence[Job], sizes: Mapping[Any, int]
    ) -> dict[Job, float]:
        """Each job's share of the temporary files that it reads. An empty file counts as a byte."""
        reads = {job: {path for it in _members(job) for path in self._temp(it)} for job in ready}
        readers: Counter[Any] = Counter()
        if any(reads.values()):
            readers.update(path for job in remaining for path in self._temp(job))
        return {
            job: sum((sizes[path] or 1) / max(readers[path], 1) for path in paths if path in sizes)
            for job, paths in reads.items()
        }

    def _temp(self, job: Job) -> set[Any]:
        if job not in self._temp_inputs:
            # Only the output that makes a file says that it is temporary.
            made = (path for parent in self.dag.job_dependencies(job) for path in parent.output)
            self._temp_inputs[job] = {path for path in made if path.is_flagged("temp")} & {
                *job.input
            }
        return self._temp_inputs[job]

    def _forget_ended(self, waiting: set[Job]) -> None:
        """The interface tells of no failure. A job that waits again has failed, and will be retried."""
        failed = getattr(
            getattr(getattr(self.dag, "workflow", None), "scheduler", None), "failed", ()
        )
        for job in list(self._started):
            members = _members(job)
            if job in failed or all(self.dag.finished(it) or it in waiting for it in members):
                del self._started[job]

    def _path(self, job: Job) -> float:
        return max(self._path_s.get(member, 0.0) for member in _members(job))

    def _seconds(self, job: Job) -> float:
        """A group takes as long as the longest chain of its members."""
        members = _members(job)
        seconds = [self._estimate_s.get(member, 0.0) for member in members]
        return max(self._path_lengths(members, seconds)) if len(members) > 1 else seconds[0]

    def _path_lengths(self, jobs: Sequence[Job], seconds: Sequence[float]) -> list[float]:
        numbers = {job: number for number, job in enumerate(jobs)}
        edges = [
            (numbers[parent], child)
            for child, job in enumerate(jobs)
            for parent in self.dag.job_dependencies(job)
            if parent in numbers
        ]
        return _native.path_lengths(seconds, edges) if jobs else []

    def _rank(self) -> None:
        jobs, self._temp_inputs = list(self.dag.needrun_jobs()), {}
        # Snakemake deletes a job's benchmark when it starts the job, so each is read early, and once.
        for job in [*jobs, *self._finished_relatives(jobs)]:
            if job not in self._recorded_s:
                self._recorded_s[job] = self._read_benchmark(job)
        by_rule = defaultdict(list)
        for job, seconds in self._recorded_s.items():
            if seconds is not None:
                by_rule[_rule(job)].append(seconds)
        rule_s = {rule: statistics.fmean(times) for rule, times in by_rule.items()}
        # With no times at all, a path's length is its number of jobs.
        usual_s = statistics.median(rule_s.values()) if rule_s else 1.0
        for job in jobs:
            recorded_s = self._recorded_s[job]
            self._estimate_s[job] = (
                rule_s.get(_rule(job), usual_s) if recorded_s is None else recorded_s
            )
        lengths = self._path_lengths(jobs, [self._estimate_s[job] for job in jobs])
        self._path_s = dict(zip(jobs, lengths, strict=True))
        self._has_times = bool(rule_s)
        self._checkpoints = {job for job in jobs if getattr(job, "is_checkpoint", False)}
        timed = sum(self._recorded_s[job] is not None for job in jobs)
        self.logger.info(
            f"gridsched: {timed} of {len(jobs)} jobs have an earlier benchmark; "
            + ("the rest go by their rule's" if rule_s else "going by the shape of the graph")
        )

    def _finished_relatives(self, jobs: Sequence[Job]) -> Iterable[Job]:
        """The up-to-date jobs that feed these, whose benchmarks tell how long their rules take."""
        seen, unvisited = set(jobs), list(jobs)
        while unvisited:
            for parent in self.dag.job_dependencies(unvisited.pop()):
                if parent not in seen:
                    seen.add(parent)
                    unvisited.append(parent)
                    yield parent

    def _read_benchmark(self, job: Job) -> float | None:
        """The seconds that the job took in all, over the repeats that its benchmark asks for."""
        if not job.benchmark or not Path(job.benchmark).is_file():
            return None
        try:
            text = Path(job.benchmark).read_text(encoding="utf-8")
            return sum(_native.benchmark_seconds(str(job.benchmark), text))
        except (OSError, UnicodeError, InputError) as error:
            self.logger.warning(f"gridsched: not using {job.benchmark}: {error}")
            return None


def _stable_order(job: Job) -> list[str]:
    """Snakemake offers a set, and ties should fall the same way in every run."""
    return sorted(str(path) for member in _members(job) for path in member.output)
