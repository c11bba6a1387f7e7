"""What ordinary scripts do with a map. `observe` gives what each sees, for one map to be compared
with another. It is run as a script, and as a notebook's cell."""

import asyncio
import collections
import dataclasses
import enum
import functools
import json
import multiprocessing
import os
import pickle
import subprocess
import sys
import tempfile
import time

import gridsched
import joblib
import numpy


def pool_map(function, items):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        return pool.map(function, items)


def joblib_map(function, items):
    return joblib.Parallel(2)(joblib.delayed(function)(item) for item in items)


def backend_map(function, items):
    gridsched.register_joblib()
    with joblib.parallel_config(backend="gridsched"):
        return joblib_map(function, items)


MAPS = {
    "builtin": lambda function, items: list(map(function, items)),
    "map": lambda function, items: gridsched.map(function, items, workers=2),
    "imap": lambda function, items: list(gridsched.imap(function, iter(items), workers=2)),
    "backend": backend_map,
    "pool": pool_map,
    "joblib": joblib_map,
}

SCALE = 1
Point = collections.namedtuple("Point", "x y")


class Status(enum.Enum):
    OK = 1
    BAD = 2


@dataclasses.dataclass(frozen=True)
class Row:
    x: int

    def scaled(self):
        return self.x * SCALE


class BadRecord(Exception):
    pass


class TwoParts(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")
        self.first = first


class Worded(OSError):
    def __init__(self, name):
        super().__init__(2, f"no {name}")


def build(number):
    return Status.OK, Row(number % 2), Point(number, 0)


def identity(value):
    return value


def scale(number):
    return number * SCALE


@functools.cache
def fibonacci(number):
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


def fail(kind):
    match kind:
        case "own":
            raise BadRecord(3)
        case "parts":
            raise TwoParts(1, 2)
        case "worded":
            raise Worded("name")
        case "cancelled":
            raise asyncio.CancelledError("why")
        case "exit":
            sys.exit(3)
        case "json":
            json.loads("[1,")
        case "process":
            subprocess.run(["false"], check=True)
        case "file":
            os.stat("/no/such/file")
        case "group":
            raise ExceptionGroup("both", [BadRecord(1), KeyError(2)])


def fail_in_reverse(number):
    time.sleep(0.2 if number == 0 else 0)
    raise BadRecord(number)


def look_around(_):
    return os.getcwd(), os.environ.get("EVERYDAY")


def draw(_):
    time.sleep(0.001)
    return numpy.random.rand()


def describe(array):
    return array.dtype.str, array.shape, array.tobytes()[::4099].hex(), array.flags.writeable


def fill(pair):
    out, row = pair
    out[row] = row + 1


def own_classes(run):
    results = run(build, range(300))
    is_same = results == [build(number) for number in range(300)]
    return is_same, len({row for _, row, _ in results}), pickle.loads(pickle.dumps(results[0]))


def own_classes_as_items(run):
    items = [Status.BAD, Row(1), Point(1, 2), Row, scale] * 20
    return run(identity, items) == items


def changed_globals(run):
    global SCALE
    seen = []
    for SCALE in (2, 3):
        seen += [run(scale, range(3)), run(Row.scaled, [Row(1)]), run(build, [1])[0][1].scaled()]
    SCALE = 1
    return seen, Row(5).scaled()


def cached_function(run):
    return run(fibonacci, [30, 60])


def closures(run):
    return run(lambda add: add(1), [lambda number, it=it: number + it for it in range(20)])


def caught(run, function, items):
    try:
        run(function, items)
    except BaseException as error:  # noqa: BLE001
        details = {name: it for name, it in vars(error).items() if name in ("first", "pos", "cmd")}
        is_own = isinstance(error, BadRecord | TwoParts | Worded)
        return type(error).__name__, is_own, str(error), error.args, details


def plain_exceptions(run):
    return [caught(run, fail, [kind]) for kind in ("own", "json", "file")]


def awkward_exceptions(run):
    kinds = "parts", "worded", "cancelled", "exit", "process", "group"
    return [caught(run, fail, [kind]) for kind in kinds]


def earliest_exception(run):
    return caught(run, fail_in_reverse, range(4))


def surroundings(run):
    home, seen = os.getcwd(), run(look_around, range(2))
    os.chdir("..")
    os.environ["EVERYDAY"] = "set"
    seen += run(look_around, range(2))
    os.chdir(home)
    del os.environ["EVERYDAY"]
    return seen + run(look_around, range(2))


def random_draws(run):
    numpy.random.rand()
    return len({*run(draw, range(50)), *run(draw, range(50))})


def large_arrays(run):
    base = numpy.arange(600_000.0).reshape(1000, 600)
    arrays = [base, base.T, base[::2, 1:], base.astype(">i4"), base.astype("M8[s]")]
    arrays += [numpy.zeros(200_000, "i4,f8"), base, base]
    return run(describe, arrays), [describe(it) for it in run(identity, arrays)]


def writes_to_a_mapped_file(run):
    with tempfile.NamedTemporaryFile() as file:
        out = numpy.memmap(file.name, "i8", "w+", offset=16, shape=(6, 2))
        run(fill, [(out[1:, 1], row) for row in range(5)])
        return out.tolist()


# Each case, with the peers that are right on it too.
CASES = {
    own_classes: ["pool", "joblib"],
    own_classes_as_items: ["pool"],
    changed_globals: ["pool"],
    cached_function: ["pool"],
    closures: ["joblib"],
    plain_exceptions: ["pool", "joblib"],
    awkward_exceptions: [],
    earliest_exception: [],
    surroundings: ["pool"],
    random_draws: ["joblib"],
    large_arrays: [],
    writes_to_a_mapped_file: ["joblib"],
}


def observe(names):
    seen = {}
    for case, peers in CASES.items():
        runs = [name for name in names if name in ("builtin", "map", "imap", "backend", *peers)]
        # joblib raises whichever exception comes first.
        runs = [name for name in runs if (name, case) != ("backend", earliest_exception)]
        seen[case.__name__] = {name: repr(case(MAPS[name])) for name in runs}
    return seen


if __name__ == "__main__":
    print(json.dumps(observe(os.environ["MAPS"].split())))
