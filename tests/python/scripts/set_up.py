"""Workers that an initializer has set up. Each way of mapping prints what its tasks see."""

import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import gridsched
import loky

SCALE = 1
OFFSET = 0
CACHE = {}


class Model:
    name = None

    def describe(self):
        return self.name, SCALE


def load(scale):
    global SCALE
    SCALE, CACHE["model"], Model.name = scale, Model(), "loaded"


def task(number):
    model = CACHE.get("model")
    return number * SCALE + OFFSET, isinstance(model, Model), Model().describe()


def same(value):
    return value


def load_once(_):
    is_first = "lazy" not in CACHE
    CACHE["lazy"] = True
    return os.getpid() if is_first else None


def loads(run):
    """How many times any worker loaded what it needs only once."""
    workers = [pid for pid in run(load_once, range(400)) if pid]
    return len(workers) - len(set(workers))


def share(counter):
    global COUNTER
    COUNTER = counter


def count(_):
    with COUNTER.get_lock():
        COUNTER.value += 1


if __name__ == "__main__":
    seen, setup = {}, {"initializer": load, "initargs": (100,)}
    executors = {
        method: lambda method=method: ProcessPoolExecutor(
            2, multiprocessing.get_context(method), **setup
        )
        for method in ("fork", "spawn")
    }
    executors["loky"] = lambda: loky.ProcessPoolExecutor(2, **setup)
    for name, make in executors.items():
        with make() as executor:
            seen[f"{name} itself"] = list(executor.map(task, range(4)))
            seen[name] = gridsched.map(task, range(4), executor=executor)
            if name != "loky":
                ours = lambda *call, executor=executor: gridsched.map(*call, executor=executor)
                seen[f"{name} reloads"] = loads(ours)

                def newer(_):
                    return Model()

                results = ours(newer, range(9)) + ours(lambda _: Model(), range(9))
                seen[f"{name} classes"] = {type(it) for it in results + ours(same, results)} == {
                    Model
                }
                del newer

    seen["map"] = gridsched.map(task, range(4), workers=2, **setup)
    seen["afterwards"] = gridsched.map(task, range(4), workers=2)
    seen["builtin"] = list(map(task, range(4)))
    seen["map reloads"] = loads(lambda *call: gridsched.map(*call, workers=2))
    with gridsched.Pool(2, **setup) as pool:
        seen["pool"] = pool.map(task, range(4))
        OFFSET = 5
        seen["pool again"] = pool.map(lambda call: call(1), [task])
        OFFSET = 0
    counter = multiprocessing.get_context("spawn").Value("i")
    gridsched.map(count, range(50), workers=2, initializer=share, initargs=[counter])
    seen["counted"] = counter.value
    with ThreadPoolExecutor(2, **setup) as executor:
        seen["threads"] = gridsched.map(task, range(4), executor=executor)
    print(json.dumps(seen))
