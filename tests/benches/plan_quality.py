"""Compares `best` with the shortest plan of SAGA's schedulers, first on the reference vectors and
then on other workflows. SAGA takes several minutes."""

import logging
import signal
import tempfile
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import saga.schedulers
from plan_peer import REFERENCE, SAMPLES, generated, inspect, plan, saga_problem
from saga import Network, Schedule, TaskGraph
from saga.schedulers.parametric.components import schedulers as parametric

APPLICATIONS = [
    "Blast",
    "Bwa",
    "Cycles",
    "Epigenomics",
    "Genome",
    "Montage",
    "Seismology",
    "Soykb",
    "Srasearch",
]
NOT_POLYNOMIAL = {"BruteForceScheduler", "SMTScheduler", "HybridScheduler"}
SCHEDULERS = [
    *(
        getattr(saga.schedulers, name)()
        for name in saga.schedulers.__all__
        if name not in NOT_POLYNOMIAL
    ),
    # The other rules for choosing a processor, and appending, seldom win and triple the time.
    *(one for name, one in parametric.items() if "Quickest" not in name and "Insert" in name),
]
CPU_LIMIT_S = 2

Case = tuple[Path, str, float]


def is_feasible(schedule: Schedule, network: Network, graph: TaskGraph) -> bool:
    placed = {task.name: task for _, tasks in schedule.items() for task in tasks}
    slack = 1e-9 * schedule.makespan
    if len(placed) < len(graph.tasks):
        return False
    for task in graph.tasks:
        at = placed[task.name]
        if at.end - at.start < task.cost / network.get_node(at.node).speed - slack:
            return False
    for edge in graph.dependencies:
        parent, child = placed[edge.source], placed[edge.target]
        if (
            child.start
            < parent.end + edge.size / network.get_edge(parent.node, child.node).speed - slack
        ):
            return False
    busy = sorted((at.node, at.start, at.end) for at in placed.values() if at.end > at.start)
    return all(a[0] != b[0] or a[2] <= b[1] + slack for a, b in pairwise(busy))


def give_up(*_: object) -> None:
    raise TimeoutError


def best_of_saga(path: Path, platform: dict[str, Any]) -> float:
    problem = saga_problem(inspect(path), platform)
    makespans = []
    signal.signal(signal.SIGVTALRM, give_up)
    for scheduler in SCHEDULERS:
        signal.setitimer(signal.ITIMER_VIRTUAL, CPU_LIMIT_S)
        try:
            schedule = scheduler.schedule(*problem)
        except Exception:  # noqa: BLE001, S112
            # Some run out of time, and some cannot take tasks of no length.
            continue
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if is_feasible(schedule, *problem):
            makespans.append(schedule.makespan)
    return min(makespans)


def compare(title: str, cases: Iterable[Case]) -> None:
    print(f"{title}: makespan of best over SAGA's, gap to the lower bound, CPU time")
    ratios, times = [], []
    for path, platform, theirs in cases:
        ours, seconds = plan(path, REFERENCE["platforms"][platform], "best")
        ratios.append(ours["makespan_s"] / theirs)
        times.append(seconds)
        print(
            f"  {path.name:52}{platform}{ratios[-1]:8.4f}{ours['gap']:8.1%}{seconds:6.2f} s",
            flush=True,
        )
    print(
        f"  {len(ratios)} cases: geometric mean {geometric_mean(ratios):.4f}, worst {max(ratios):.4f}, slowest {max(times):.2f} s"
    )


def main(folder: Path) -> None:
    logging.disable()
    others = [generated(application, 150, folder) for application in APPLICATIONS]
    if SAMPLES:
        cases = [
            (SAMPLES / case["file"], case["platform"], case["best"]) for case in REFERENCE["cases"]
        ]
        compare("Reference vectors", cases)
        samples = {
            path for path in SAMPLES.iterdir() if path.suffix in {".json", ".xml", ".dot", ".stg"}
        }
        others += sorted(samples - {case[0] for case in cases})
    platforms = REFERENCE["platforms"].items()
    runs = (
        (path, name, best_of_saga(path, platform))
        for path in others
        for name, platform in platforms
    )
    compare(f"Other workflows, against {len(SCHEDULERS)} schedulers", runs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
