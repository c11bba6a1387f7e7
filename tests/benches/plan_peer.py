"""What the two comparisons with SAGA share. Needs `pip install anrg-saga`."""

import json
import os
import random
import subprocess
import tempfile
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy
import wfcommons
from saga import Network, TaskGraph, TaskGraphEdge, TaskGraphNode

ROOT = Path(__file__).parents[2]
REFERENCE = json.loads((ROOT / "tests/vectors/dag-reference.json").read_text())
SAMPLES = (
    Path(os.environ["GRIDSCHED_DATA"], "workflows") if "GRIDSCHED_DATA" in os.environ else None
)


class Run(NamedTuple):
    plan: dict[str, Any]
    cpu_s: float


@cache
def built(*target: str) -> str:
    """Builds a program for speed, and gives its path."""
    command = ["cargo", "build", "-q", "--release", "--locked", "--message-format=json", *target]
    messages = map(json.loads, subprocess.check_output(command, cwd=ROOT).splitlines())
    return next(
        m["executable"]
        for m in messages
        if m.get("executable") and m["target"]["name"] == target[-1]
    )


def inspect(path: Path) -> dict[str, Any]:
    """The work and edges of a workflow file, with HEFT's time and makespan on platform B."""
    program = built("-p", "gridsched-tests", "--bench", "plan")
    return json.loads(subprocess.check_output([program, "--file", path]))


def plan_command(path: Path, platform: dict[str, Any], heuristic: str) -> list[str]:
    return [
        *(built("-p", "gridsched", "--bin", "gridsched"), "plan", str(path), "--json"),
        *("--speeds", ",".join(map(str, platform["speeds"]))),
        *("--bandwidth", str(platform["bandwidth"]), "--heuristic", heuristic),
    ]


def plan(path: Path, platform: dict[str, Any], heuristic: str) -> Run:
    """Runs `gridsched plan`, from loading to printing."""
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(plan_command(path, platform, heuristic), stdout=output)
        usage = os.wait4(child.pid, 0)[2]
        output.seek(0)
        return Run(json.load(output), usage.ru_utime + usage.ru_stime)


def saga_problem(workflow: dict[str, Any], platform: dict[str, Any]) -> tuple[Network, TaskGraph]:
    """SAGA wants one entry and one exit. It would add them itself, but in quadratic time."""
    nodes = [(f"p{number}", speed) for number, speed in enumerate(platform["speeds"])]
    links = [(a[0], b[0], platform["bandwidth"]) for a, b in combinations(nodes, 2)]
    work = dict(enumerate(workflow["work"]))
    parents, children = ({edge[end] for edge in workflow["edges"]} for end in (0, 1))
    edges = [
        *workflow["edges"],
        *(("entry", task, 0) for task in work if task not in children),
        *((task, "exit", 0) for task in work if task not in parents),
    ]
    costs = work | {"entry": 0, "exit": 0}
    graph = TaskGraph(
        tasks=frozenset(TaskGraphNode(name=str(task), cost=cost) for task, cost in costs.items()),
        dependencies=frozenset(
            TaskGraphEdge(source=str(a), target=str(b), size=size) for a, b, size in edges
        ),
    )
    return Network.create(nodes, links), graph


def generated(application: str, tasks: int, folder: Path) -> Path:
    """A workflow that WfCommons draws from its models of real executions."""
    random.seed(1)
    numpy.random.seed(1)
    recipe = getattr(wfcommons, f"{application}Recipe").from_num_tasks(tasks)
    path = folder / f"{application.lower()}-{tasks}.json"
    wfcommons.WorkflowGenerator(recipe).build_workflow().write_json(path)
    return path
