"""Simulates traces of a million jobs, and prints the time and the memory that each takes.

Usage: batch_queue.py GRIDSCHED [POLICY...]
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JOBS = 1_000_000
# The cores, the offered load, and the most jobs at once for a user.
CASES = [(1024, 0.9, None), (1024, 1.2, None), (65536, 0.9, None), (1024, 0.9, 1)]


def write_trace(path, cores, load):
    draw, jobs = random.Random(1), []
    for _ in range(JOBS):
        size = 2 ** draw.randint(0, 8) if draw.random() < 0.8 else draw.randint(1, 256)
        jobs.append((max(1, round(draw.lognormvariate(6, 1.5))), size))
    gap, now = sum(run * size for run, size in jobs) / JOBS / cores / load, 0
    with path.open("w") as file:
        for number, (run, size) in enumerate(jobs, 1):
            now += draw.expovariate(1 / gap)
            limit, user = run * draw.choice([1, 2, 3, 10]), draw.randint(1, 100)
            print(
                f"{number} {now:.0f} -1 {run} {size} -1 -1 {size} {limit} -1 1 {user}",
                "-1 " * 6,
                file=file,
            )


def main():
    print(
        "| Cores | Load | Cap | Policy | Mean wait (s) | Seconds | MB |\n|---|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "queue.toml")
        for cores, load, cap in CASES:
            write_trace(Path(folder, "jobs.swf"), cores, load)
            for policy in sys.argv[2:] or ["easy"]:
                scenario.write_text(
                    f'version = 1\nkind = "workflow"\npolicies = ["{policy}"]\n'
                    f'platform.clusters = [{{ nodes = 1, cores = {cores} }}]\nworkflow.file = "jobs.swf"\n'
                    + (f"engine.max_jobs_per_user = {cap}\n" if cap else "")
                )
                start = time.perf_counter()
                run = subprocess.Popen(
                    [sys.argv[1], "run", scenario, "--json"], stdout=subprocess.PIPE
                )
                wait = json.load(run.stdout)["results"][0]["metrics"]["mean_wait_s"]["mean"]
                megabytes = os.wait4(run.pid, 0)[2].ru_maxrss / 1000
                seconds = time.perf_counter() - start
                cells = [
                    cores,
                    load,
                    cap or "None",
                    f"`{policy}`",
                    f"{wait:.0f}",
                    f"{seconds:.1f}",
                    f"{megabytes:.0f}",
                ]
                print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
