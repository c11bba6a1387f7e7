"""The simulator beside SimGrid and a bare event loop, at scale, on a real platform, and on two cores.

Usage: simulator.py GRIDSCHED SIMGRID_MASTER_WORKER BARE_LOOP
"""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SCENARIO = Path(__file__).with_name("master_worker.toml")
CHUNKS = 100_000
# SimGrid 4.0 on 10,000 workers, as recorded on a 2-core AMD EPYC: Debian 12 has only 3.32.
RECORDED_CHUNKS_PER_S = 7_900
RECORDED_MAKESPAN_S = 12.422954


@dataclass
class Cost:
    cpu_s: float
    wall_s: float
    peak_mib: float
    output: str


def measure(command: list[str]) -> Cost:
    # GNU time, since a child of Python starts with Python's memory as its peak.
    timed = ["time", "--format=%M", *command]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(timed, stdout=out, stderr=errors).pid, 0)
        wall_s = time.perf_counter() - start
        out.seek(0)
        errors.seek(0)
        if status != 0:
            sys.exit(f"{command[0]} failed:\n{errors.read()}")
        peak_mib = int(errors.read().split()[-1]) / 1024
        return Cost(usage.ru_utime + usage.ru_stime, wall_s, peak_mib, out.read())


def median(command: list[str], repeats: int) -> Cost:
    costs = sorted((measure(command) for _ in range(repeats)), key=lambda cost: cost.cpu_s)
    return costs[repeats // 2]


def simulate(scenario: Path, changes: list[str], repeats: int) -> tuple[Cost, float]:
    """The cost of a run on one thread, and its makespan."""
    command = [GRIDSCHED, "run", str(scenario), "--json", "--threads=1"]
    cost = median(command + [f"--set={change}" for change in changes], repeats)
    return cost, json.loads(cost.output)["results"][0]["metrics"]["makespan_s"]["mean"]


def speeds(workers: int) -> list[float]:
    """The master's, and then the very speeds that the peer gives its workers."""
    return [1.0] + [0.5 + math.fmod(i * 0.6180339887498949, 1) for i in range(workers)]


def variant(clusters: list[list[float]], more: str, changes: list[str]) -> tuple[Cost, float]:
    """The scenario on clusters with these speeds, with more TOML at its end."""
    listed = ", ".join(f'{{ name = "c{i}", speed = {it} }}' for i, it in enumerate(clusters))
    text = re.sub(r"(?m)^clusters = .*$", f"clusters = [{listed}]", SCENARIO.read_text())
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "variant.toml")
        scenario.write_text(text + more)
        return simulate(scenario, changes, repeats=3)


def star(workers: int, chunks: int = CHUNKS) -> tuple[Cost, float]:
    return variant([speeds(workers)], "", [f"workload.tasks={chunks}"])


def clusters(workers: int, chunks: int) -> tuple[Cost, float]:
    """Clusters of 8, all fed through the master's saturated uplink."""
    hosts = speeds(workers)
    wan = '[platform.wan]\nlatency = "30ms"\nbandwidth = "100Mb/s"\n'
    changes = [f"workload.tasks={chunks}", "workload.bytes_per_task=100kB", "dispatch.mode=central"]
    return variant([hosts[i : i + 8] for i in range(0, len(hosts), 8)], wan, changes)


def failures(workers: int, chunks: int) -> tuple[Cost, float]:
    """Each worker is off at the same times as in the peer, and is missed only when it is back."""

    def outages(worker: int) -> str:
        off = 1 + 16 * math.fmod(worker * math.sqrt(2), 1)
        state = f"state = [[{off:f}, 0], [{off + 2:f}, 1]]"
        return f'[[platform.profiles]]\nhosts = ["c0-{worker + 1}"]\n{state}\nperiod = 20\n'

    profiles = "".join(map(outages, range(workers)))
    changes = [f"workload.tasks={chunks}", "dispatch.detect_after=3"]
    return variant([speeds(workers)], profiles, changes)


def row(name: str, cost: Cost, chunks: int, remark: str) -> None:
    print(
        f"{name:30} {cost.cpu_s:7.3f} s {chunks / cost.cpu_s:12,.0f} chunks/s "
        f"{cost.peak_mib:7.1f} MiB  {remark}",
        flush=True,
    )


def beside_simgrid() -> None:
    version = subprocess.check_output(["pkg-config", "--modversion", "simgrid"], text=True).strip()
    for case, workers, chunks in [
        (star, 64, CHUNKS),
        (star, 1_000, CHUNKS),
        (clusters, 799, 20_000),
        (failures, 1_000, CHUNKS),
    ]:
        # In pairs, so that both meet the same load from other programs.
        command = [SIMGRID, case.__name__, str(workers), str(chunks)]
        pairs = [(measure(command), *case(workers, chunks)) for _ in range(5)]
        peer, cost, makespan_s = sorted(pairs, key=lambda pair: pair[0].cpu_s / pair[1].cpu_s)[2]
        peer_makespan_s = float(dict(pair.split("=") for pair in peer.output.split())["makespan_s"])
        row(f"SimGrid {version}", peer, chunks, f"makespan {peer_makespan_s:.3f} s")
        remark = (
            f"{peer.cpu_s / cost.cpu_s:.0f} times SimGrid {version}; "
            f"makespan {makespan_s / peer_makespan_s - 1:+.4%}"
        )
        row(f"{case.__name__}, {workers:,} workers", cost, chunks, remark)


def beside_bare_loop() -> None:
    """With so many chunks, the start of neither program counts."""
    chunks = 1_000_000
    for workers in [64, 1_000]:
        command = [BARE_LOOP, str(workers), str(chunks)]
        pairs = [(median(command, repeats=3), *star(workers, chunks)) for _ in range(5)]
        floor, cost, makespan_s = sorted(pairs, key=lambda pair: pair[1].cpu_s / pair[0].cpu_s)[2]
        floor_makespan_s = float(floor.output.removeprefix("makespan_s="))
        row("A bare loop", floor, chunks, f"makespan {floor_makespan_s:.3f} s")
        remark = (
            f"{cost.cpu_s / floor.cpu_s:.2f} times its CPU time; "
            f"makespan {makespan_s / floor_makespan_s - 1:+.4%}"
        )
        row(f"star, {workers:,} workers", cost, chunks, remark)


def at_scale() -> None:
    cost, makespan_s = star(10_000)
    remark = (
        f"{CHUNKS / cost.cpu_s / RECORDED_CHUNKS_PER_S:.0f} times SimGrid 4.0's recorded rate "
        f"(not from this run); makespan {makespan_s / RECORDED_MAKESPAN_S - 1:+.4%}"
    )
    row("10,000 workers", cost, CHUNKS, remark)
    row("20,000 workers", star(20_000)[0], CHUNKS, "the master's link saturates")
    changes = ["platform.clusters.0.nodes=1000001", "workload.tasks=10000000"]
    row("1,000,000 workers", simulate(SCENARIO, changes, repeats=1)[0], 10_000_000, "")


def on_many_clusters() -> None:
    """A chunk is the same five events here as in the star."""
    if "GRIDSCHED_DATA" not in os.environ:
        print("g5k.xml: skipped, since GRIDSCHED_DATA is not set")
        return
    chunks = 1_000_000
    tasks = f"workload.tasks={chunks}"
    plain, _ = simulate(SCENARIO, [tasks], repeats=3)
    row("1,000 workers", plain, chunks, "")
    platform = Path(os.environ["GRIDSCHED_DATA"], "platforms", "g5k.xml").resolve()
    for name, changes in [
        ("central", ["dispatch.mode=central"]),
        ("central, random work", ["dispatch.mode=central", "workload.pattern=random"]),
        ("hierarchical", ["policies=fss", "dispatch.local_policy=ss", "workload.pattern=random"]),
    ]:
        cost, _ = simulate(SCENARIO, [tasks, f"platform.file={platform}", *changes], repeats=3)
        row(f"g5k.xml, {name}", cost, chunks, f"{cost.cpu_s / plain.cpu_s:.2f} times the cost")


def on_two_cores() -> None:
    def wall_s(threads: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            sweep = [GRIDSCHED, "sweep", str(SCENARIO), "--vary=seed=1..100", f"--out={folder}"]
            return measure([*sweep, f"--threads={threads}"]).wall_s

    # In pairs, so that both meet the same load from other programs.
    gains = sorted(wall_s(1) / wall_s(2) for _ in range(9))
    print(
        f"A sweep of 100 points on two cores: {gains[4]:.2f} times as fast ({gains[0]:.2f} to {gains[-1]:.2f})"
    )


if __name__ == "__main__":
    GRIDSCHED, SIMGRID, BARE_LOOP = sys.argv[1:]
    beside_simgrid()
    beside_bare_loop()
    at_scale()
    on_many_clusters()
    on_two_cores()
