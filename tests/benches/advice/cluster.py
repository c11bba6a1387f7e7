"""A plain cluster that runs a job. It stands in for the real one, and shares no code with the product."""

import heapq
import math
import random
from dataclasses import dataclass, field, replace

GB = 2**30
MAX_ATTEMPTS = 3


@dataclass(frozen=True)
class Request:
    cores: int
    memory: float


@dataclass(frozen=True)
class Task:
    type: str
    tag: str
    seconds: float
    cores: float = 1
    """What it keeps busy. With fewer, it is slower in proportion."""
    memory: float = 0
    """Its peak. With less it is killed, and tried again with twice and then three times as much."""
    parents: tuple[int, ...] = ()
    queue_s: float = 0
    """How long other people's jobs keep it waiting."""


@dataclass(frozen=True)
class Job:
    tasks: list[Task]
    requests: dict[str, Request]
    hosts: list[Request]
    limit: float = math.inf
    """The most tasks at once. If there is one, the cluster is shared and tasks land on any host."""
    delay_s: float = 1
    dispatch_s: float = 0
    """Starts are made one at a time, and each takes this long."""


@dataclass
class Attempt:
    task: Task
    position: int
    number: int
    ready_s: float
    request: Request
    serial: int
    start_s: float = 0
    end_s: float = 0
    host: int = 0
    succeeded: bool = field(default=False)


def execute(job: Job) -> list[Attempt]:
    """Starts waiting tasks in order, passing over those that do not fit. Gives attempts as they end."""
    places = random.Random(0)
    free = [[host.cores, host.memory] for host in job.hosts]
    unmet = [len(task.parents) for task in job.tasks]
    children: list[list[int]] = [[] for _ in job.tasks]
    events: list[tuple[float, int, bool, Attempt]] = []
    waiting: list[Attempt] = []
    ended: list[Attempt] = []
    serials = iter(range(1, 10**9))
    running, dispatcher_s = 0, 0.0

    def submit(now: float, position: int, number: int) -> None:
        task = job.tasks[position]
        first = job.requests[task.type]
        attempt = Attempt(
            task, position, number, now, Request(first.cores, first.memory * number), next(serials)
        )
        heapq.heappush(events, (now + task.queue_s, attempt.serial, False, attempt))

    for position, task in enumerate(job.tasks):
        for parent in task.parents:
            children[parent].append(position)
        if not task.parents:
            submit(0, position, 1)

    while events:
        now, _, is_end, attempt = heapq.heappop(events)
        if not is_end:
            waiting.append(attempt)
        else:
            running -= 1
            ended.append(attempt)
            free[attempt.host][0] += attempt.request.cores
            free[attempt.host][1] += attempt.request.memory
            if not attempt.succeeded and attempt.number < MAX_ATTEMPTS:
                submit(now, attempt.position, attempt.number + 1)
            for child in children[attempt.position] if attempt.succeeded else ():
                unmet[child] -= 1
                if not unmet[child]:
                    submit(now, child, 1)
        at = 0
        while at < len(waiting) and running < job.limit and any(cores for cores, _ in free):
            attempt = waiting[at]
            task, request = attempt.task, attempt.request
            fits = [
                h
                for h, (cores, memory) in enumerate(free)
                if cores >= request.cores and memory + 1 >= request.memory
            ]
            if not fits:
                at += 1
                continue
            del waiting[at]
            running += 1
            attempt.host = fits[0] if job.limit == math.inf else places.choice(fits)
            free[attempt.host][0] -= request.cores
            free[attempt.host][1] -= request.memory
            dispatcher_s = max(dispatcher_s, now) + job.dispatch_s
            attempt.succeeded = request.memory >= task.memory
            seconds = (
                task.seconds
                * max(1, task.cores / request.cores)
                * (1 if attempt.succeeded else 0.8)
            )
            attempt.start_s = dispatcher_s + job.delay_s
            attempt.end_s = attempt.start_s + seconds
            heapq.heappush(events, (attempt.end_s, attempt.serial, True, attempt))
    return ended


def wall_s(job: Job) -> float:
    """Infinite if a task never succeeds."""
    attempts = execute(job)
    is_done = sum(attempt.succeeded for attempt in attempts) == len(job.tasks)
    return attempts[-1].end_s if is_done else math.inf


def on_another_day(job: Job, day: int) -> Job:
    """The same job, with times and peaks of memory that are a few percent off."""
    r = random.Random(day)
    vary = [
        replace(
            t,
            seconds=t.seconds * r.lognormvariate(0, 0.05),
            memory=t.memory * r.lognormvariate(0, 0.04),
        )
        for t in job.tasks
    ]
    return replace(job, tasks=vary)
