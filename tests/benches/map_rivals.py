"""`gridsched.map` beside Pool.map, joblib and mpire, and our joblib backend beside joblib's own.

All rivals are warm, and take turns. Each time is the median of the rounds.
"""

import argparse
import contextlib
import fcntl
import multiprocessing
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import gridsched
import joblib
import mpire
import numpy

SLEEPERS = 8
CORES = joblib.cpu_count()


@dataclass
class Shape:
    function: Callable[..., Any]
    items: list[Any]
    """Tuples are several arguments."""
    workers: int = SLEEPERS
    calls: int = 1
    ballast: object = None


def sleep(seconds: float) -> float:
    if seconds:
        time.sleep(seconds)
    return seconds


def sleep_unequally(counter: str, seconds: float) -> float:
    """Of every four processes, one is four times as slow and one twice."""
    name = "SLOWDOWN_" + os.path.basename(counter)
    if name not in os.environ:
        with open(counter, "a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            os.environ[name] = "4121"[os.fstat(file.fileno()).st_size % 4]
            file.write(".")
            file.flush()
    time.sleep(seconds * int(os.environ[name]))
    return seconds


def read_row(table: numpy.ndarray, row: int) -> float:
    time.sleep(0.02)
    return float(table[row].sum())


def double(array: numpy.ndarray) -> numpy.ndarray:
    return 2 * array


def largest_singular_value(seed: int) -> int:
    return round(numpy.linalg.svd(numpy.random.default_rng(seed).random((250, 250)))[1][0])


def spin(steps: int) -> int:
    return sum(step * step % 7 for step in range(steps))


def slow_block(at: int) -> Shape:
    return Shape(sleep, [0.0] * at + [0.25] * SLEEPERS + [0.0] * (2000 - at))


def shapes(counter: str, seed: int) -> dict[str, Callable[[], Shape]]:
    draw = random.Random(seed)

    def shared_array() -> Shape:
        table = numpy.ones((2500, 1000))
        return Shape(read_row, [(table, row) for row in range(64)])

    def small_calls() -> Shape:
        ballast = [bytearray(1000) for _ in range(1_000_000)]
        return Shape(sleep, [0.001] * 32, calls=50, ballast=ballast)

    return {
        "tiny": lambda: Shape(sleep, [1e-5] * 50_000),
        "heavy-tail": lambda: Shape(
            sleep, [min(0.002 * draw.paretovariate(1.2), 0.5) for _ in range(600)]
        ),
        "slow-together": lambda: Shape(sleep, [0.0] * 7500 + [0.1] * 48 + [0.0] * 2500),
        "unequal": lambda: Shape(partial(sleep_unequally, counter), [0.004] * 800),
        "grid-search": lambda: Shape(sleep, [0.02] * 20 + [0.06] * 20 + [0.2] * 20),
        "long-then-short": lambda: Shape(sleep, [0.6] * 7 + [0.03] * 38),
        "block-at-start": lambda: slow_block(0),
        "block-in-middle": lambda: slow_block(1000),
        "block-at-end": lambda: slow_block(2000),
        "shared-array": shared_array,
        "own-arrays": lambda: Shape(double, [numpy.full(1_000_000, it) for it in range(16)], CORES),
        "numpy-work": lambda: Shape(largest_singular_value, [*range(48)], CORES),
        "python-work": lambda: Shape(spin, [draw.randrange(100_000) for _ in range(300)], CORES),
        "small-calls": small_calls,
    }


def searches() -> dict[str, Callable[[], Any]]:
    """Real work for the backends, with nothing set but `n_jobs`."""
    from sklearn import datasets, ensemble, linear_model, model_selection, svm, tree

    x, y = datasets.load_digits(return_X_y=True)

    def search(model: Any, grid: dict[str, list[Any]]) -> Any:
        search = model_selection.GridSearchCV(model, grid, cv=3, n_jobs=CORES, refit=False)
        return search.fit(x, y).cv_results_["mean_test_score"].tolist()

    forest = partial(ensemble.RandomForestClassifier, random_state=0)
    return {
        "search-svc": lambda: search(svm.SVC(), {"C": [1, 10], "gamma": [1e-3, 1e-2]}),
        "search-forest": lambda: search(forest(), {"n_estimators": [2, 5, 10, 60]}),
        "search-tree": lambda: search(
            tree.DecisionTreeClassifier(random_state=0), {"max_depth": [*range(1, 21)]}
        ),
        "search-ridge": lambda: search(linear_model.RidgeClassifier(), {"alpha": [*range(1, 31)]}),
        "fit-forest": lambda: forest(n_jobs=CORES).fit(x, y).predict(x).tolist(),
        "instant": lambda: joblib.Parallel(CORES)(joblib.delayed(abs)(it) for it in range(20_000)),
    }


def run_ours(shape: Shape) -> list[Any]:
    columns = zip(*shape.items, strict=True) if is_starred(shape) else [shape.items]
    return gridsched.map(shape.function, *columns, workers=shape.workers)


def run_pool(pool: Any, size: int | None, shape: Shape) -> list[Any]:
    return (pool.starmap if is_starred(shape) else pool.map)(shape.function, shape.items, size)


def run_joblib(shape: Shape) -> list[Any]:
    call, is_star = joblib.delayed(shape.function), is_starred(shape)
    return joblib.Parallel(shape.workers)(call(*it) if is_star else call(it) for it in shape.items)


def run_mpire(pool: Any, shape: Shape) -> list[Any]:
    items = shape.items if is_starred(shape) else [(item,) for item in shape.items]
    return pool.map(shape.function, items, concatenate_numpy_output=False)


def on_our_backend(work: Callable[[], Any]) -> Any:
    with joblib.parallel_config(backend="gridsched"):
        return work()


def is_starred(shape: Shape) -> bool:
    return isinstance(shape.items[0], tuple)


def seconds(work: Callable[[], Any], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return time.perf_counter() - start


def race(rivals: dict[str, Callable[[], Any]], rounds: int, calls: int = 1) -> dict[str, float]:
    """A first round warms each rival, and checks that all give the same results."""
    first, *others = (work() for work in rivals.values())
    assert all(numpy.array_equal(first, other) for other in others)
    del first, others
    times = [{name: seconds(work, calls) for name, work in rivals.items()} for _ in range(rounds)]
    return {name: statistics.median(row[name] for row in times) for name in rivals}


def best_size(pool: Any, shape: Shape) -> int:
    """Tries powers of two, until the time has risen well above the best."""
    times: dict[int, float] = {}
    size = max(len(shape.items) // 2000, 1)
    while size <= len(shape.items) / shape.workers:
        times[size] = seconds(partial(run_pool, pool, size, shape), shape.calls)
        if times[size] > 1.3 * min(times.values()):
            break
        size *= 2
    return min(times, key=times.__getitem__)


@contextlib.contextmanager
def pools(workers: int) -> Iterator[tuple[Any, Any]]:
    with multiprocessing.Pool(workers) as pool, mpire.WorkerPool(workers, keep_alive=True) as kept:
        yield pool, kept


def race_maps(shape: Shape, rounds: int) -> tuple[dict[str, float], int]:
    with pools(shape.workers) as (pool, kept):
        size = best_size(pool, shape)
        rivals = {
            "gridsched": partial(run_ours, shape),
            "best size": partial(run_pool, pool, size, shape),
            "Pool.map": partial(run_pool, pool, None, shape),
            "mpire": partial(run_mpire, kept, shape),
            "joblib": partial(run_joblib, shape),
            "backend": partial(on_our_backend, partial(run_joblib, shape)),
        }
        # Short work would end before all the workers of those that start them lazily are up.
        for run in (run_ours, run_joblib):
            run(Shape(largest_singular_value, [0] * shape.workers, shape.workers))
            run(Shape(sleep, [0.3] * shape.workers, shape.workers))
        return race(rivals, rounds, shape.calls), size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("names", nargs="*", help="shapes and searches; by default all")
    arguments = parser.parse_args()
    gridsched.register_joblib()
    table: dict[str, dict[str, float]] = {}
    columns = ["gridsched", "best size", "Pool.map", "mpire", "joblib", "backend"]
    print(f"{'seconds':16}", *(f"{it:>9}" for it in columns), " size  ours/best  backend/joblib")

    def show(name: str, times: dict[str, float], size: int | None = None) -> None:
        table[name] = times
        cells = (f"{times[it]:9.3f}" if it in times else " " * 9 for it in columns)
        best = min(times.get(it, times["joblib"]) for it in columns[1:5])
        ours = f"{size:5} {times['gridsched'] / best:10.2f}" if size else " " * 16
        print(f"{name:16}", *cells, ours, f"{times['backend'] / times['joblib']:15.2f}", flush=True)

    with tempfile.NamedTemporaryFile() as counter:
        for name, make in shapes(counter.name, arguments.seed).items():
            if name in (arguments.names or [name]):
                show(name, *race_maps(make(), arguments.rounds))
    for name, work in searches().items():
        if name in (arguments.names or [name]):
            rivals = {"joblib": work, "backend": partial(on_our_backend, work)}
            show(name, race(rivals, arguments.rounds))
    pairs = [("gridsched", rival) for rival in columns[1:5]] + [("backend", "joblib")]
    for ours, rival in pairs:
        if ratios := [row[ours] / row[rival] for row in table.values() if ours in row]:
            mean = statistics.geometric_mean(ratios)
            print(f"{ours} over {rival}: geometric mean {mean:.2f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
