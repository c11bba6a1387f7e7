"""Measures `gridsched fit`.

Usage: logs.py GRIDSCHED runs|speed

runs      predicts recorded workflows in $GRIDSCHED_DATA/runs from a third of them
speed     times it, and loading a log, beside Python's csv module
"""

import csv
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

GRIDSCHED = sys.argv[1]


def ask(*arguments: str | Path) -> dict[str, Any]:
    command = [GRIDSCHED, *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def runs(_: Path) -> None:
    def row(name: str, errors: list[float]) -> str:
        within = sum(error <= 0.3 for error in errors)
        median = statistics.median(errors)
        return f"| {name} | {median:.0%} | {max(errors):.0%} | {within} of {len(errors)} |"

    folders = sorted(Path(os.environ["GRIDSCHED_DATA"], "runs").glob("*/"))
    print("| Application | Median error | Worst | Within 30% |\n|---|---|---|---|")
    for first in range(3):
        everything = []
        for folder in folders:
            files = sorted(folder.glob("*.json"))
            fitted = files[first::3]
            fit = ask("fit", *fitted, "--check", *(it for it in files if it not in fitted))
            errors = [abs(run["error"]) for run in fit["runs"] if not run["fitted"]]
            everything += errors
            if first == 0:
                print(row(folder.name, errors))
        print(row(f"All, from file {first + 1}", everything))


def write_log(path: Path, tasks: int) -> Path:
    """Tasks in turn on 16 workers, which lose 50 ms on each."""
    draw, free = random.Random(tasks), [1.7e9] * 16
    with path.open("w") as log:
        log.write("task,start,time,worker,outcome\n")
        for task in range(tasks):
            worker, seconds = free.index(min(free)), draw.expovariate(2)
            log.write(f"{task},{free[worker] + 0.05:.4f},{seconds:.4f},w{worker},ok\n")
            free[worker] += 0.05 + seconds
    return path


def write_workflow(path: Path, seed: int) -> Path:
    """1,000 tasks in ten layers, with three parents each."""
    draw = random.Random(seed)
    tasks = []
    for task in range(1000):
        layer = task // 100 * 100
        parents = draw.sample(range(layer - 100, layer), 3) if layer else []
        tasks.append(
            {
                "id": f"t{task}",
                "parents": [f"t{it}" for it in parents],
                "inputFiles": [f"f{it}" for it in parents],
                "outputFiles": [f"f{task}"],
            }
        )
    files = [{"id": f"f{task}", "sizeInBytes": draw.randrange(10**8)} for task in range(1000)]
    execution = {
        "makespanInSeconds": draw.uniform(2000, 3000),
        "machines": [{"nodeName": f"m{it}", "cpu": {"coreCount": 48}} for it in range(4)],
        "tasks": [{"id": it["id"], "runtimeInSeconds": draw.uniform(5, 60)} for it in tasks],
    }
    workflow = {"specification": {"tasks": tasks, "files": files}, "execution": execution}
    path.write_text(json.dumps({"workflow": workflow}, indent=4))
    return path


def speed(folder: Path) -> None:
    million = write_log(folder / "big.csv", 10**6)
    workflows = [write_workflow(folder / f"{seed}.json", seed) for seed in range(10)]
    load = ["run", "classic-chunks", "--set", "policies=['static']", "--set"]
    commands = {
        "Load a log of a million rows": [*load, f"workload={{file='{million}'}}"],
        "`fit` that log": ["fit", million],
        "`fit` ten workflows of 1,000 tasks": ["fit", *workflows],
    }
    print("| Work | CPU time (s) |\n|---|---|")
    for name, arguments in commands.items():
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        ask(*arguments)
        print(f"| {name} | {sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before:.2f} |")
    before = time.process_time()
    with million.open() as log:
        _ = [(float(row["start"]), float(row["time"])) for row in csv.DictReader(log)]
    print(f"| Python's `csv.DictReader` on the million rows | {time.process_time() - before:.2f} |")


with tempfile.TemporaryDirectory() as scratch:
    {"runs": runs, "speed": speed}[sys.argv[2]](Path(scratch))
