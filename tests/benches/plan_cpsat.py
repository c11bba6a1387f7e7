"""Compares `best` with OR-Tools CP-SAT, given ten times our CPU time, on real workflows whose tasks
get needs at random. Usage: plan_cpsat.py GRIDSCHED FOLDER, where FOLDER holds WfFormat 1.5 files."""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from ortools.sat.python import cp_model

LEAST_TASKS = 200
TIME_FACTOR = 10
# CP-SAT takes whole numbers, so both plan with run times rounded up to this.
TICKS_PER_SECOND = 10


class Task(NamedTuple):
    ticks: int
    cores: int
    gigabytes: int
    parents: list[int]


class Hosts(NamedTuple):
    count: int
    cores: int
    gigabytes: int


PLATFORMS = [Hosts(1, 48, 128), Hosts(4, 16, 48)]


def workflows(folder: Path) -> Iterator[tuple[str, list[Task]]]:
    for path in sorted(folder.rglob("*.json")):
        document = json.loads(path.read_text())
        listed = document.get("workflow", {}).get("specification", {}).get("tasks", [])
        if len(listed) < LEAST_TASKS:
            continue
        runs = document["workflow"]["execution"]["tasks"]
        seconds = {run["id"]: run["runtimeInSeconds"] for run in runs}
        numbers = {task["id"]: number for number, task in enumerate(listed)}
        draw = random.Random(path.name)
        yield (
            path.stem,
            [
                Task(
                    max(1, math.ceil(seconds[task["id"]] * TICKS_PER_SECOND)),
                    draw.choice([1, 1, 2, 3, 4, 6, 8]),
                    draw.randint(1, 20),
                    [numbers[parent] for parent in task["parents"]],
                )
                for task in listed
            ],
        )


def ours(program: str, tasks: list[Task], hosts: Hosts, folder: Path) -> tuple[float, float, float]:
    """The makespan, the lower bound, and the CPU time of the whole command."""
    nodes = (
        f'{number} [size={task.ticks / TICKS_PER_SECOND} cores={task.cores} memory="{task.gigabytes}GB"]'
        f" {{{' '.join(map(str, task.parents))}}} -> {number}"
        for number, task in enumerate(tasks)
    )
    (folder / "w.dot").write_text("digraph {\n" + "\n".join(nodes) + "\n}")
    (folder / "p.toml").write_text(
        "[platform]\ncontention = false\nlan = { latency = 0, bandwidth = 1 }\nclusters = "
        f'[{{ nodes = {hosts.count}, cores = {hosts.cores}, memory = "{hosts.gigabytes}GB" }}]'
    )
    command = [program, "plan", folder / "w.dot", "--platform", folder / "p.toml", "--json"]
    with tempfile.TemporaryFile() as output:
        usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)[2]
        output.seek(0)
        plan = json.load(output)
    return plan["makespan_s"], plan["lower_bound_s"], usage.ru_utime + usage.ru_stime


def model_of(tasks: list[Task], hosts: Hosts) -> cp_model.CpModel:
    model, horizon = cp_model.CpModel(), sum(task.ticks for task in tasks)
    starts = [model.new_int_var(0, horizon - task.ticks, "") for task in tasks]
    makespan = model.new_int_var(0, horizon, "")
    for start, task in zip(starts, tasks, strict=True):
        model.add(start + task.ticks <= makespan)
        for parent in task.parents:
            model.add(starts[parent] + tasks[parent].ticks <= start)

    def limit(intervals: list[cp_model.IntervalVar], count: int) -> None:
        model.add_cumulative(intervals, [task.cores for task in tasks], count * hosts.cores)
        model.add_cumulative(intervals, [task.gigabytes for task in tasks], count * hosts.gigabytes)

    # With several hosts, the limit on their sum is redundant but speeds up the search.
    timed = list(zip(starts, (task.ticks for task in tasks), strict=True))
    limit([model.new_fixed_size_interval_var(*pair, "") for pair in timed], hosts.count)
    if hosts.count > 1:
        choices = [[model.new_bool_var("") for _ in range(hosts.count)] for _ in tasks]
        for choice in choices:
            model.add_exactly_one(choice)
        for host in range(hosts.count):
            optional = (
                model.new_optional_fixed_size_interval_var(*pair, choice[host], "")
                for pair, choice in zip(timed, choices, strict=True)
            )
            limit(list(optional), 1)
    model.minimize(makespan)
    return model


def theirs(tasks: list[Task], hosts: Hosts, cpu_s: float) -> float | None:
    """The shortest makespan found in `cpu_s` of CPU time, which leaves out building the model."""
    model, solver, done = model_of(tasks, hosts), cp_model.CpSolver(), threading.Event()
    solver.parameters.num_workers = 8
    deadline = time.process_time() + cpu_s

    def watch() -> None:
        while not done.wait(0.02):
            if time.process_time() > deadline:
                solver.stop_search()

    threading.Thread(target=watch).start()
    status = solver.solve(model)
    done.set()
    found = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return solver.objective_value / TICKS_PER_SECOND if found else None


def main(program: str, data: Path, folder: Path) -> None:
    print(
        f"{'workflow':44}{'tasks':>6}{'hosts':>6}{'bound':>9}{'best':>9}{'CPU s':>7}{'CP-SAT':>9}"
    )
    ratios, unsolved = [], 0
    for name, tasks in workflows(data):
        for hosts in PLATFORMS:
            makespan, bound, cpu_s = ours(program, tasks, hosts, folder)
            rival = theirs(tasks, hosts, TIME_FACTOR * cpu_s)
            shown = "none" if rival is None else f"{rival:.1f}"
            print(
                f"{name:44}{len(tasks):6}{hosts.count:6}{bound:9.1f}{makespan:9.1f}{cpu_s:7.2f}{shown:>9}",
                flush=True,
            )
            if rival is None:
                unsolved += 1
            else:
                ratios.append(makespan / rival)
    print(
        f"best over CP-SAT in {len(ratios)} cases: geometric mean {geometric_mean(ratios):.4f},"
        f" worst {max(ratios):.4f}; CP-SAT found no plan in {unsolved} more"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(sys.argv[2]), Path(scratch))
