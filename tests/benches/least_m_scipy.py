"""Times `least_m` and scipy's `nbdtrik` on the same problems. Run it with `make bench-scipy`."""

import json
import math
import subprocess
import timeit
from pathlib import Path
from statistics import median
from typing import Any

import numpy
import scipy
from scipy.special import nbdtrik

BENCH = ["cargo", "bench", "-q", "-p", "gridsched-tests", "--bench", "least_m", "--", "--each"]
CALLS = 100


def with_scipy(problem: dict[str, Any]) -> dict[str, Any]:
    """Adds scipy's answer and its times: for single calls, and per element of one array call."""
    arguments = (problem["confidence"], float(problem["n"]), problem["p"])
    arrays = [numpy.full(CALLS, argument) for argument in arguments]
    single = min(timeit.repeat(lambda: nbdtrik(*arguments), number=CALLS, repeat=15))
    array = min(timeit.repeat(lambda: nbdtrik(*arrays), number=1, repeat=15))
    failures = nbdtrik(*arguments)
    agrees = math.isfinite(failures) and problem["n"] + math.ceil(failures) == problem["m"]
    return problem | {
        "single": single * 1e9 / CALLS,
        "array": array * 1e9 / CALLS,
        "agrees": agrees,
    }


def main() -> None:
    lines = subprocess.check_output(BENCH, cwd=Path(__file__).parent, text=True).splitlines()
    results = [with_scipy(json.loads(line)) for line in lines]
    print(f"Median nanoseconds a call, against scipy {scipy.__version__}")
    for name in dict.fromkeys(result["set"] for result in results):
        rows = [result for result in results if result["set"] == name]
        ours, single, array = (
            median(row[key] for row in rows) for key in ("ns", "single", "array")
        )
        print(
            f"{name}: least_m {ours:.0f} (slowest {max(row['ns'] for row in rows):.0f}),"
            f" nbdtrik {single:.0f} ({single / ours:.1f}x), in an array {array:.0f} ({array / ours:.1f}x);"
            f" same answer in {sum(row['agrees'] for row in rows)} of {len(rows)}"
        )


if __name__ == "__main__":
    main()
