"""Times HEFT beside SAGA's on copies of a Montage workflow, then the whole `plan` command."""

import json
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from plan_peer import REFERENCE, SAMPLES, generated, inspect, plan, plan_command, saga_problem
from saga.schedulers import HeftScheduler

PLATFORM = REFERENCE["platforms"]["B"]
NAMING_KEYS = {"id", "parents", "children", "inputFiles", "outputFiles"}

# A child's peak memory is at least its parent's, so a small process starts it.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def renamed(entry: dict[str, Any], copy: int) -> dict[str, Any]:
    def rename(value: str | list[str]) -> str | list[str]:
        return f"{value}-{copy}" if isinstance(value, str) else [f"{name}-{copy}" for name in value]

    return {key: rename(value) if key in NAMING_KEYS else value for key, value in entry.items()}


def write_copies(sample: Path, count: int, folder: Path) -> Path:
    """Independent copies side by side, with every field of the original."""
    document = json.loads(sample.read_text())
    for part, key in [
        ("specification", "tasks"),
        ("specification", "files"),
        ("execution", "tasks"),
    ]:
        entries = document["workflow"][part][key]
        document["workflow"][part][key] = [
            renamed(entry, copy) for copy in range(count) for entry in entries
        ]
    path = folder / f"copies-{count}.json"
    path.write_text(json.dumps(document))
    return path


def beside_saga(path: Path) -> None:
    ours = inspect(path)
    problem = saga_problem(ours, PLATFORM)
    start = time.process_time()
    makespan = HeftScheduler().schedule(*problem).makespan
    seconds = time.process_time() - start
    print(
        f"{len(ours['work']):7} tasks: {1e3 * ours['heft_s']:.2f} ms, SAGA {seconds:.2f} s,"
        f" {seconds / ours['heft_s']:.0f}x; makespans {ours['heft']:.2f} and {makespan:.2f}"
    )


def whole_command(path: Path, heuristic: str) -> float:
    runs = [plan(path, PLATFORM, heuristic) for _ in range(3 if heuristic == "heft" else 1)]
    seconds, size = min(run.cpu_s for run in runs), path.stat().st_size
    peak = int(
        subprocess.check_output(
            [sys.executable, "-c", PEAK_MEMORY, *plan_command(path, PLATFORM, heuristic)]
        )
    )
    print(
        f"{len(runs[0].plan['tasks']):7} tasks, {heuristic}: {seconds:.3f} CPU s,"
        f" {(peak - size) / 1e6:.0f} MB beyond the file's {size / 1e6:.0f} MB"
    )
    return seconds


def main(folder: Path) -> None:
    sample = (
        SAMPLES / "montage-chameleon-2mass-01d-001.json"
        if SAMPLES
        else generated("Montage", 103, folder)
    )
    copies = {count: write_copies(sample, count, folder) for count in (10, 100, 1000)}
    print(f"HEFT on copies of {sample.name}, planning alone, beside SAGA {version('anrg-saga')}")
    beside_saga(copies[10])
    beside_saga(copies[100])
    print("gridsched plan --json, from loading to printing")
    for heuristic in ("heft", "best"):
        small, large = whole_command(copies[100], heuristic), whole_command(copies[1000], heuristic)
        print(f"        ten times the tasks take {large / small:.1f} times as long")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
