"""`gridsched.map` beside the best fixed chunk size and other maps at their defaults, on sleeping tasks.

Usage: map_rivals.py [CASE...]
"""

import fcntl
import math
import multiprocessing
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import gridsched
import joblib
from distributed import Client, LocalCluster

WORKERS = 8
# These send each task on its own. They get a part of a longer list, and their time is scaled up.
MOST_SINGLE_TASKS = 20_000

Task = Callable[[float], float]
_slowdown: dict[str, float] = {}


def sleep(seconds: float) -> float:
    time.sleep(seconds)
    return seconds


def sleep_unequally(counter: str, seconds: float) -> float:
    """Of every four processes, one is four times as slow and one twice."""
    if counter not in _slowdown:
        with open(counter, "a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            _slowdown[counter] = (4, 1, 2, 1)[os.fstat(file.fileno()).st_size % 4]
            file.write(".")
            file.flush()
    time.sleep(seconds * _slowdown[counter])
    return seconds


def cases() -> dict[str, list[float]]:
    draw = random.Random(1)
    return {
        "tiny": [1e-5] * 1_000_000,
        "heavy-tail": [min(0.004 * draw.paretovariate(1.2), 2.0) for _ in range(2000)],
        "slow-together": [0.0] * 30_000 + [0.25] * 96 + [0.0] * 10_000,
        "unequal": [0.005] * 4000,
    }


def pool_map(task: Task, items: list[float], size: int | None = None) -> list[float]:
    with multiprocessing.Pool(WORKERS) as pool:
        return pool.map(task, items, size)


def executor_map(task: Task, items: list[float]) -> list[float]:
    with ProcessPoolExecutor(WORKERS) as executor:
        return list(executor.map(task, items))


def joblib_map(task: Task, items: list[float]) -> list[float]:
    return joblib.Parallel(WORKERS)(joblib.delayed(task)(item) for item in items)


def measure(name: str, items: list[float], run: Callable[..., list[float]], most: int = 0) -> float:
    part = items[:most] if most and name == "tiny" else items
    with tempfile.NamedTemporaryFile() as counter:
        task = partial(sleep_unequally, counter.name) if name == "unequal" else sleep
        start = time.perf_counter()
        results = run(task, part)
        seconds = time.perf_counter() - start
    assert results == part
    return seconds * len(items) / len(part)


def best_fixed(name: str, items: list[float]) -> tuple[float, int]:
    """Tries powers of four, and then the powers of two on either side of the best."""
    least = max(len(items) // MOST_SINGLE_TASKS, 1)
    times: dict[int, float] = {}

    def try_size(size: int) -> None:
        if least <= size <= len(items) // WORKERS and size not in times:
            times[size] = measure(name, items, partial(pool_map, size=size))

    for power in range(10):
        # Past twice the best time, larger chunks only get worse.
        if not times or times[max(times)] < 2 * min(times.values()):
            try_size(4**power)
    best = min(times, key=times.__getitem__)
    try_size(best // 2)
    try_size(best * 2)
    return min((seconds, size) for size, seconds in times.items())


def main() -> None:
    chosen = {name: items for name, items in cases().items() if name in (sys.argv[1:] or [name])}
    table: dict[str, dict[str, float]] = {}
    for name, items in chosen.items():
        ours = partial(gridsched.map, workers=WORKERS)
        fixed_s, size = best_fixed(name, items)
        table[name] = {
            "gridsched": statistics.median(measure(name, items, ours) for _ in range(3)),
            "best fixed": fixed_s,
            "Pool.map": measure(name, items, pool_map),
            "Executor.map": measure(name, items, executor_map, MOST_SINGLE_TASKS),
        }
        print(f"{name}: the best fixed size is {size}", flush=True)
    # These keep their workers between calls, so their start is not counted.
    joblib_map(sleep, [0.1] * WORKERS)
    for name, items in chosen.items():
        table[name]["joblib"] = measure(name, items, joblib_map)
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=WORKERS, **settings) as cluster, Client(cluster) as client:

        def dask_map(task: Task, items: list[float]) -> list[float]:
            # Otherwise Dask runs equal items once.
            return client.gather(client.map(task, items, pure=False))

        for name, items in chosen.items():
            table[name]["Dask map"] = measure(name, items, dask_map, MOST_SINGLE_TASKS // 4)
            table[name]["gridsched on Dask"] = measure(
                name, items, partial(gridsched.map, executor=client)
            )

    print(f"\n{'seconds':18}", *(f"{name:>14}" for name in table), "  gridsched over it")
    for rival in next(iter(table.values())):
        ratio = math.prod(row["gridsched"] / row[rival] for row in table.values()) ** (
            1 / len(table)
        )
        print(f"{rival:18}", *(f"{row[rival]:14.2f}" for row in table.values()), f"{ratio:19.2f}")


if __name__ == "__main__":
    main()
