"""How the CPU time of a simulated workflow grows with its faults and its size.

Usage: workflow_growth.py GRIDSCHED
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

SCENARIO = """
version = 1
kind = "workflow"
policies = ["heft"]
platform.clusters = [{ nodes = 16, speed = { repeat = [1, 2] } }]
workflow = { generate = { shape = "layered" }, noise = 0.2 }
faults.probability = 0.05
"""

CASES = {
    "No faults": ["faults.probability=0"],
    "`retry`": ["recovery.action='retry'"],
    "`reschedule`, with `limit_replanning`": ["recovery.limit_replanning=true"],
    "`critical-path`": ["policies=['critical-path']"],
}

SIZES = (3_000, 30_000)


def cpu_seconds(command: list[str]) -> float:
    """The least of three runs."""
    times = []
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "scenario.toml"
        path.write_text(SCENARIO)
        print(f"| | {SIZES[0]:,} tasks | {SIZES[1]:,} tasks | Ratio |\n|---|---|---|---|")
        for name, changes in CASES.items():
            command = [sys.argv[1], "run", str(path), "--threads", "1"]
            command += [word for change in changes for word in ("--set", change)]
            small, large = (
                cpu_seconds([*command, "--set", f"workflow.generate.tasks={size}"])
                for size in SIZES
            )
            print(f"| {name} | {small:.3f} s | {large:.2f} s | {large / small:.1f} |")


if __name__ == "__main__":
    main()
