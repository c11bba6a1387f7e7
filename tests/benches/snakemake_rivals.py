"""Real workflows as Snakefiles of scaled sleeps on 8 cores, under each of Snakemake's schedulers.

Usage: snakemake_rivals.py [--seconds S] WFFORMAT.json...
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gridsched

CORES = 8

SNAKEFILE = """
import json
TASKS = json.load(open("tasks.json"))

rule all:
    input: [f"done/{number}" for number in range(len(TASKS))]

rule task:
    input: lambda wildcards: [f"done/{parent}" for parent in TASKS[int(wildcards.n)]["parents"]]
    output: "done/{n}"
    params: seconds=lambda wildcards: TASKS[int(wildcards.n)]["seconds"]
    benchmark: "times/{n}.tsv"
    shell: "sleep {params.seconds:.3f}; touch {output}"
"""


def read_tasks(path: Path, bound_s: float) -> list[dict]:
    """Scales the times so that no schedule can take less than `bound_s`."""
    plan = gridsched.plan(path, speeds=[1] * CORES, heuristic="heft")
    numbers = {task["id"]: number for number, task in enumerate(plan["tasks"])}
    workflow = json.loads(path.read_text())["workflow"]
    listed = workflow.get("specification", workflow)["tasks"]
    parents = {task.get("id", task["name"]): task["parents"] for task in listed}
    scale = bound_s / plan["lower_bound_s"]
    return [
        {
            "parents": [numbers[parent] for parent in parents[task["id"]]],
            "seconds": (task["end_s"] - task["start_s"]) * scale,
        }
        for task in plan["tasks"]
    ]


def run(tasks: list[dict], scheduler: str, knows_times: bool) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tasks.json").write_text(json.dumps(tasks))
        (folder / "Snakefile").write_text(SNAKEFILE)
        (folder / "times").mkdir()
        for number, task in enumerate(tasks if knows_times else []):
            text = f"s\th:m:s\n{task['seconds']:.4f}\t0:00:00\n"
            (folder / f"times/{number}.tsv").write_text(text)
        command = [
            sys.executable,
            "-m",
            "snakemake",
            f"--cores={CORES}",
            f"--scheduler={scheduler}",
        ]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="each workflow's lower bound")
    parser.add_argument("workflows", nargs="+", type=Path)
    arguments = parser.parse_args()
    print(f"{'workflow':14} tasks  greedy     ilp  gridsched  by shape  over the better  by shape")
    known, shaped = [], []
    for path in arguments.workflows:
        tasks = read_tasks(path, arguments.seconds)
        greedy, ilp, ours = (run(tasks, name, True) for name in ("greedy", "ilp", "gridsched"))
        by_shape = run(tasks, "gridsched", False)
        known.append(ours / min(greedy, ilp))
        shaped.append(by_shape / min(greedy, ilp))
        print(
            f"{path.name.split('-')[0]:14} {len(tasks):5} {greedy:7.1f} {ilp:7.1f} {ours:10.1f} "
            f"{by_shape:9.1f} {known[-1]:16.3f} {shaped[-1]:9.3f}",
            flush=True,
        )
    for name, ratios in (("known times", known), ("by shape", shaped)):
        print(
            f"{name}: geometric mean {statistics.geometric_mean(ratios):.3f}, worst {max(ratios):.3f}"
        )


if __name__ == "__main__":
    main()
