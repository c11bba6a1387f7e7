"""Random runs, each with one planted cause, and a way to follow advice on them."""

import math
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import logs
from cluster import GB, Job, Request, Task, execute, on_another_day, wall_s

Advice = dict[str, Any]
TYPES = ["TRIM", "ALIGN", "SORT", "DEDUP", "CALL", "COUNT", "ANNOTATE", "FILTER"]
HEALTHY = frozenset({"work", "limit"})


@dataclass
class Case:
    family: str
    log: str
    follow: Callable[[Advice], float]
    """The true gain of the advice, on other days."""
    wall_s: float
    kinds: frozenset[str] = frozenset()
    """Any of these is the right first cause. None, if the log cannot show it."""
    subject: str = ""
    possible: float = 0
    """The gain of the obvious remedy, if the log shows enough to find it."""
    flags: list[str] = field(default_factory=list)


def gain(before: Job, change: Callable[[Job], Job]) -> float:
    days = [on_another_day(before, day) for day in range(3)]
    return 1 - sum(wall_s(change(day)) for day in days) / sum(map(wall_s, days))


def follow_requests(job: Job) -> Callable[[Advice], float]:
    """Nextflow and a job array have no priorities to set, so only requests change anything."""

    def follow(advice: Advice) -> float:
        requests = dict(job.requests)
        for row in advice["best"].get("requests", []):
            name = row["type"].rpartition(":")[2]
            requests[name] = Request(
                row.get("cores") or requests[name].cores,
                row.get("memory_bytes") or requests[name].memory,
            )
        return gain(job, lambda day: replace(day, requests=requests))

    return follow


def fitting(tasks: list[Task]) -> dict[str, Request]:
    def request(name: str) -> Request:
        own = [task for task in tasks if task.type == name]
        return Request(
            math.ceil(max(t.cores for t in own)),
            math.ceil(1.25 * max(t.memory for t in own) / GB) * GB,
        )

    return {name: request(name) for name in dict.fromkeys(task.type for task in tasks)}


def stage(
    r: random.Random, name: str, tags: list[str], parents: Callable[[int], tuple[int, ...]]
) -> list[Task]:
    seconds, cores, memory = 60 * 40 ** r.random(), r.choice([1, 1, 1, 2, 4]), r.uniform(1, 8) * GB
    return [
        Task(
            name,
            tag,
            seconds * r.lognormvariate(0, 0.25),
            cores * r.uniform(0.85, 1),
            memory * r.uniform(0.8, 1),
            parents(i),
        )
        for i, tag in enumerate(tags)
    ]


def pipeline(r: random.Random) -> list[Task]:
    """Perhaps an index, then a chain of stages for each sample, then a report on all."""
    tags = [f"S{i + 1:02}" for i in range(r.randint(8, 40))]
    tasks = [Task("INDEX", "genome.fa", r.uniform(30, 300), 0.95, 2 * GB)] * r.randint(0, 1)
    last: list[tuple[int, ...]] = [(0,) if tasks else ()] * len(tags)
    for name in r.sample(TYPES, r.randint(2, 5)):
        first = len(tasks)
        tasks += stage(r, name, tags, last.__getitem__)
        last = [(first + i,) for i in range(len(tags))]
    return [*tasks, Task("REPORT", "", r.uniform(20, 120), 0.9, GB, tuple(p for (p,) in last))]


def plant(r: random.Random, job: Job, cause: str) -> tuple[Job, str]:
    """The job with that cause in its heaviest type of task, and whom to blame."""
    name = max(
        job.requests, key=lambda name: sum(t.seconds * t.cores for t in job.tasks if t.type == name)
    )
    request, host, tasks = job.requests[name], job.hosts[0], list(job.tasks)
    if cause == "straggler":
        at = r.choice([i for i, task in enumerate(tasks) if task.type == name])
        tasks[at] = replace(tasks[at], seconds=r.uniform(3, 10) * wall_s(job))
        return replace(job, tasks=tasks), tasks[at].tag or f"880_{at}"
    if cause == "queue":
        wait_s = r.uniform(1, 5) * max(task.seconds for task in tasks)
        tasks = [replace(task, queue_s=r.uniform(1, 3) * wait_s) for task in tasks]
        return replace(job, tasks=tasks, hosts=[host] * 40, limit=10**6), ""
    if cause == "cores":
        request = Request(max(request.cores, r.choice([6, 8, 12, 16])), request.memory)
    elif cause == "memory":
        request = Request(request.cores, round(host.memory / GB * r.uniform(0.2, 0.6)) * GB)
    elif cause == "retries":
        request = Request(request.cores, math.ceil(request.memory / GB * 0.5) * GB)
    else:
        return job, ""
    return replace(job, requests={**job.requests, name: request}), name


def cluster_case(
    r: random.Random, family: str, healthy: Job, cause: str, write: Callable[[Job], str]
) -> Case | None:
    """None if the draw does not show its cause plainly."""
    job, subject = plant(r, healthy, cause)
    wall = wall_s(job)
    if wall == math.inf:
        return None
    possible = gain(job, lambda day: replace(day, requests=healthy.requests))
    if cause in ("cores", "memory", "retries") and not possible >= 0.25:
        return None
    if cause != "straggler" and max(task.seconds for task in job.tasks) > 0.4 * wall:
        return None
    kinds = {"cores": {"requests"}, "memory": {"requests"}, "none": HEALTHY}.get(cause, {cause})
    return Case(
        f"{family}, {cause}",
        write(job),
        follow_requests(job),
        wall,
        frozenset(kinds),
        subject,
        possible,
    )


def machine(r: random.Random) -> Request:
    cores = r.choice([16, 24, 32, 48])
    return Request(cores, cores * r.choice([4, 8]) * GB)


def nextflow(
    r: random.Random, draw: Callable[[random.Random], list[Task]] = pipeline
) -> Callable[[], Case | None]:
    is_local, is_full = r.random() < 0.6, r.random() < 0.7
    cause = r.choice(
        ["cores", "memory", "retries", "straggler", "none"]
        + (["resumed"] if is_local else ["queue"])
    )

    def write(job: Job) -> str:
        attempts, cached = execute(job), []
        if cause == "resumed":
            before = execute(
                replace(
                    job,
                    tasks=[Task("FETCH", t.tag, 3 * t.seconds) for t in job.tasks[:8]],
                    requests={"FETCH": Request(1, GB)},
                )
            )
            cached = [len(job.tasks) + i for i in range(8)]
            attempts = [
                replace(a, position=at, serial=10**4 + at)
                for a, at in zip(before, cached, strict=True)
            ] + attempts
        fields = logs.ALL_FIELDS if is_full else logs.DEFAULT_FIELDS
        return logs.nextflow(
            job, attempts, fields, is_raw=r.random() < 0.5, is_local=is_local, cached=cached
        )

    def attempt() -> Case | None:
        tasks = draw(r)
        job = Job(
            tasks,
            fitting(tasks),
            [machine(r)] * (1 if is_local else r.randint(2, 3)),
            delay_s=r.uniform(0.3, 3),
        )
        case = cluster_case(r, "nextflow", job, cause, write)
        if case and cause == "resumed":
            case.kinds = HEALTHY
        if case and not is_full and cause != "straggler":
            # The default fields hold no requests, and no start apart from the submission.
            case.family, case.kinds, case.possible = "nextflow, default fields", frozenset(), 0
        return case

    return attempt


def sacct(r: random.Random) -> Callable[[], Case | None]:
    cause = r.choice(["cores", "memory", "straggler", "queue", "limit", "failures", "none"])

    def attempt() -> Case | None:
        tasks = stage(r, "fold", [""] * r.randint(40, 200), lambda _: ())
        job, limit_s = (
            Job(tasks, fitting(tasks), [machine(r)] * r.randint(1, 2), delay_s=2),
            7 * 86_400.0,
        )
        if cause == "limit":
            # Its requests are too large too, but under a throttle smaller ones save no time.
            requests = {"fold": Request(8, job.requests["fold"].memory)}
            job = replace(job, requests=requests, hosts=[machine(r)] * 30, limit=r.randint(2, 8))
        if cause == "failures":
            limit_s = 60 * math.ceil(sorted(task.seconds for task in tasks)[len(tasks) // 4] / 60)
            job = replace(
                job, tasks=[replace(task, seconds=min(task.seconds, limit_s)) for task in tasks]
            )
            if sum(task.seconds >= limit_s for task in tasks) < len(tasks) / 2:
                return None
        return cluster_case(r, "sacct", job, cause, lambda job: logs.sacct(execute(job), limit_s))

    return attempt


def follow_parallel(job: Job) -> Callable[[Advice], float]:
    def follow(advice: Advice) -> float:
        best, order = advice["best"], list(range(len(job.tasks)))
        if advice.get("order"):
            first = [int(re.findall(r"in/(\d+)\.dat", name)[0]) for name in advice["order"][0]]
            order = list(dict.fromkeys(first + order))
        elif "shuf" in best["setting"]:
            random.Random(1).shuffle(order)
        size = best["params"].get("chunk", 1)

        def change(day: Job) -> Job:
            chunks = (order[at : at + size] for at in range(0, len(order), size))
            return replace(
                day,
                tasks=[
                    Task("job", "", sum(day.tasks[i].seconds for i in chunk)) for chunk in chunks
                ],
            )

        return gain(job, change)

    return follow


def parallel(r: random.Random) -> Callable[[], Case | None]:
    cause = r.choice(["dispatch", "order", "failures", "resumed", "killed", "none"])

    def attempt() -> Case | None:
        slots, dispatch_s = r.choice([4, 8, 16]), r.uniform(0.004, 0.012)
        count, mean_s = (
            (r.randint(600, 1500), 0.4 * slots * dispatch_s)
            if cause == "dispatch"
            else (slots * r.randint(8, 30), 300 ** r.random() + 2)
        )
        times = [mean_s * r.lognormvariate(0, 0.3) for _ in range(count)]
        if cause == "order":
            times[-r.randint(1, slots)] = r.uniform(0.5, 0.9) * sum(times) / slots
        job = Job(
            [Task("job", "", s) for s in times],
            {"job": Request(1, 0)},
            [Request(slots, 0)],
            delay_s=0,
            dispatch_s=dispatch_s,
        )
        attempts, wall = execute(job), wall_s(job)
        if cause == "resumed":
            cut = r.randint(count // 4, 3 * count // 4)
            first, second = (
                execute(replace(job, tasks=part)) for part in (job.tasks[:cut], job.tasks[cut:])
            )
            wall, shift_s = first[-1].end_s + second[-1].end_s, first[-1].end_s * r.uniform(1.3, 20)
            attempts = first + [
                replace(
                    a,
                    position=a.position + cut,
                    start_s=a.start_s + shift_s,
                    end_s=a.end_s + shift_s,
                )
                for a in second
            ]
        if cause == "killed":
            # Jobs that were killed with their host held a slot, and have no row.
            gone = set(r.sample(range(slots, count - 2 * slots), count // 6))
            attempts = [a for a in attempts if a.position not in gone]
        failed = (
            r.sample(range(count), round(count * r.uniform(0.6, 1))) if cause == "failures" else []
        )
        remedy = {"dispatch": {"best": {"setting": "", "params": {"chunk": 8}}}}.get(cause) or {
            "best": {"setting": "", "params": {}},
            "order": [[logs.command(i) for i in sorted(range(count), key=lambda i: -times[i])]],
        }
        follow = follow_parallel(job)
        possible = follow(remedy) if cause in ("dispatch", "order") else 0
        kinds = {
            "resumed": HEALTHY | {"order"},
            "none": HEALTHY | {"order"},
            "killed": frozenset(),
        }.get(cause, frozenset({cause}))
        return Case(
            f"parallel, {cause}", logs.joblog(attempts, failed), follow, wall, kinds, "", possible
        )

    return attempt


def junit(r: random.Random) -> Callable[[], Case | None]:
    """pytest counts a module's fixture in its first test, and each shard that has one of its tests pays it."""

    def attempt() -> Case:
        has_fixtures, shards = r.random() < 0.7, r.choice([2, 4, 8])
        modules = [
            [r.lognormvariate(-1, 0.7) for _ in range(r.randint(5, 60))]
            for _ in range(r.randint(4, 30))
        ]
        fixtures = [r.uniform(5, 40) * (has_fixtures and r.random() < 0.5) for _ in modules]
        total_s = sum(fixtures) + sum(map(sum, modules))
        rows = "".join(
            f'<testcase classname="tests.test_m{m}" name="test_t{t}" time="{s + fixtures[m] * (t == 0):.3f}" />'
            for m, times in enumerate(modules)
            for t, s in enumerate(times)
        )
        suite = f'<testsuite name="pytest" tests="{sum(map(len, modules))}" time="{total_s:.3f}">{rows}</testsuite>'

        def tests(name: str) -> list[tuple[int, int]]:
            m, *t = map(int, re.findall(r"test_[mt](\d+)", name))
            return [(m, each) for each in t or range(len(modules[m]))]

        def follow(advice: Advice) -> float:
            parts = [
                [test for name in shard for test in tests(name)]
                for shard in advice.get("order") or []
            ]
            if not parts:
                return 0
            if len(parts) > shards or sorted(test for part in parts for test in part) != [
                test for m in range(len(modules)) for test in tests(f"test_m{m}")
            ]:
                return -math.inf
            return (
                1
                - max(
                    sum(modules[m][t] for m, t in part)
                    + sum(fixtures[m] for m in {m for m, _ in part})
                    for part in parts
                )
                / total_s
            )

        loads = [0.0] * shards
        for seconds in sorted(
            (sum(times) + fixture for times, fixture in zip(modules, fixtures, strict=True)),
            reverse=True,
        ):
            loads[loads.index(min(loads))] += seconds
        log = f'<?xml version="1.0" encoding="utf-8"?><testsuites>{suite}</testsuites>'
        return Case(
            "junit",
            log,
            follow,
            total_s,
            possible=1 - max(loads) / total_s,
            flags=["--workers", str(shards)],
        )

    return attempt


def draw(seed: int) -> Case:
    r = random.Random(seed)
    attempt = r.choice(
        [nextflow, nextflow, nextflow, nextflow, sacct, sacct, parallel, parallel, junit]
    )(r)
    while not (case := attempt()):
        pass
    return case
