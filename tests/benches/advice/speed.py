"""The CPU time and memory of `gridsched advise`, on logs of growing size.

python3 speed.py PATH/TO/gridsched
"""

import csv
import heapq
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

EPOCH = 1_772_445_600


def slots(tasks: int, count: int, mean_s: float) -> Iterator[tuple[int, int, float, float]]:
    """Each task with its slot, start and time. A slot loses 50 ms on each."""
    draw, free = random.Random(tasks), [(0.0, slot) for slot in range(count)]
    for task in range(tasks):
        free_s, slot = heapq.heappop(free)
        seconds = mean_s * draw.uniform(0.5, 1.5)
        heapq.heappush(free, (free_s + 0.05 + seconds, slot))
        yield task, slot, EPOCH + free_s + 0.05, seconds


def table(tasks: int) -> Iterator[str]:
    yield "task,start,seconds,worker"
    for task, slot, start_s, seconds in slots(tasks, 16, 0.5):
        yield f"{task},{start_s:.4f},{seconds:.4f},w{slot}"


def job_log(tasks: int) -> Iterator[str]:
    yield "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand"
    for task, _, start_s, seconds in slots(tasks, 16, 0.5):
        yield f"{task + 1}\t:\t{start_s:.3f}\t{seconds:10.3f}\t0\t0\t0\t0\t./score in/{task}.dat"


def sacct(tasks: int) -> Iterator[str]:
    def date(seconds: float) -> str:
        return datetime.fromtimestamp(round(seconds), UTC).replace(tzinfo=None).isoformat()

    yield "JobID|Submit|Start|ElapsedRaw|State|NodeList|AllocCPUS|TotalCPU"
    for task, slot, start_s, seconds in slots(tasks, 64, 300):
        elapsed = round(start_s + seconds) - round(start_s)
        yield f"7_{task}|{date(EPOCH)}|{date(start_s)}|{elapsed}|COMPLETED|n{slot // 8}|4|02:00"


def trace(tasks: int) -> Iterator[str]:
    """Four processes, each of which has a task for every sample."""
    yield "name\thostname\tcpus\tsubmit\tstart\trealtime\t%cpu"
    for task, slot, start_s, seconds in slots(tasks, 64, 300):
        process, sample = divmod(task, tasks // 4)
        start = round(1000 * start_s)
        yield f"P{process} (s{sample})\tn{slot // 8}\t4\t{start}\t{start}\t{1000 * seconds:.0f}\t95"


def report(tests: int) -> Iterator[str]:
    yield '<testsuite name="pytest">'
    for test, _, _, seconds in slots(tests, 1, 0.5):
        yield f'<testcase classname="t.test_{test // 50}" name="test_{test}" time="{seconds:.3f}"/>'
    yield "</testsuite>"


def benchmarks(folder: Path, jobs: int) -> list[str | Path]:
    """A folder of Snakemake's, in which `call` follows `align` for each sample."""
    nodes = []
    for rule in ("align", "call"):
        (folder / rule).mkdir(parents=True)
    for job, _, _, seconds in slots(jobs, 1, 60):
        rule = ("align", "call")[job % 2]
        (folder / rule / f"s{job // 2}.tsv").write_text(f"s\th:m:s\n{seconds:.2f}\t0:01:00\n")
        label = f"{rule}\\nsample: s{job // 2}" if job % 2 == 0 else rule
        nodes.append(f'{job}[label = "{label}"];' + f" {job - 1} -> {job};" * (job % 2))
    dag = folder.with_suffix(".dot")
    dag.write_text("digraph {\n" + "\n".join(nodes) + "\n}\n")
    return [folder, "--dag", dag, "--workers", "16"]


def measure(name: str, count: int, arguments: list[str | Path]) -> None:
    command = [sys.argv[1], "advise", *arguments, "--json"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    cpu_s, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"| {name} | {count:,} | {cpu_s:.2f} | {megabytes:.0f} |", flush=True)


def main(folder: Path) -> None:
    writers: dict[str, Callable[[int], Iterator[str]]] = {
        "Job log": job_log,
        "sacct": sacct,
        "Nextflow trace": trace,
        "JUnit report": report,
        "Own table": table,
    }
    print("| Log | Tasks | CPU time (s) | Memory (MB) |\n|---|---|---|---|")
    log = folder / "log"
    for name, write in writers.items():
        for tasks in (10**4, 10**6):
            with log.open("w") as out:
                out.writelines(line + "\n" for line in write(tasks))
            measure(name, tasks, [log])
    before = time.process_time()
    with log.open() as rows:
        total = sum(float(row["start"]) + float(row["seconds"]) > 0 for row in csv.DictReader(rows))
    print(
        f"| The same, only read by Python's `csv` | {total:,} | {time.process_time() - before:.2f} | |"
    )
    for jobs in (10_000, 30_000):
        measure("Snakemake folder", jobs, benchmarks(folder / str(jobs), jobs))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
