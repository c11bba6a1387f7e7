"""Scores `gridsched advise` on Nextflow pipelines of other shapes than a chain for each sample.

python3 shapes.py PATH/TO/gridsched [COUNT]
"""

import random
import sys
from dataclasses import replace

import cases
import score
from cluster import GB, Task


def samples(r: random.Random) -> list[str]:
    return [f"S{i + 1:02}" for i in range(r.randint(8, 30))]


def report(r: random.Random, tasks: list[Task]) -> list[Task]:
    return [*tasks, Task("REPORT", "", r.uniform(20, 120), 0.9, GB, tuple(range(len(tasks))))]


def branches(r: random.Random) -> list[Task]:
    """Each stage follows one or two earlier stages of its sample."""
    tags, tasks = samples(r), []
    for level, name in enumerate(r.sample(cases.TYPES, r.randint(3, 6))):
        earlier = r.sample(range(level), min(level, r.randint(1, 2)))
        tasks += cases.stage(
            r, name, tags, lambda i, earlier=earlier: tuple(it * len(tags) + i for it in earlier)
        )
    return report(r, tasks)


def scatter(r: random.Random) -> list[Task]:
    """Each sample is split into parts, which are merged again."""
    tags, parts, (first, middle, last) = samples(r)[:12], r.randint(2, 6), r.sample(cases.TYPES, 3)
    pieces = [f"{tag}_{part}" if parts % 2 else tag for tag in tags for part in range(parts)]
    tasks = cases.stage(r, first, tags, lambda _: ())
    tasks += cases.stage(r, middle, pieces, lambda i: (i // parts,))
    tasks += cases.stage(
        r, last, tags, lambda i: tuple(len(tags) + i * parts + it for it in range(parts))
    )
    return report(r, tasks)


def barrier(r: random.Random) -> list[Task]:
    """A joint step in the middle waits for all samples."""
    tags, (first, joint, last) = samples(r), r.sample(cases.TYPES, 3)
    tasks = cases.stage(r, first, tags, lambda _: ())
    tasks += cases.stage(r, joint, [""], lambda _: tuple(range(len(tags))))
    return report(r, tasks + cases.stage(r, last, tags, lambda i: (i, len(tags))))


def untagged(r: random.Random) -> list[Task]:
    """Tasks are only counted within their process."""
    tasks, counts = r.choice([cases.pipeline, branches, scatter])(r), {}
    for at, task in enumerate(tasks):
        counts[task.type] = counts.get(task.type, 0) + 1
        tasks[at] = replace(task, tag=str(counts[task.type]))
    return tasks


def draw(seed: int) -> cases.Case:
    r = random.Random(seed)
    shape = r.choice([branches, scatter, barrier, untagged])
    attempt = cases.nextflow(r, shape)
    while not (case := attempt()):
        pass
    return replace(case, family=shape.__name__)


if __name__ == "__main__":
    score.table(score.run(sys.argv[1], draw, range(int(sys.argv[2]) if sys.argv[2:] else 200)))
