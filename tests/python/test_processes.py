"""The map's own worker processes."""

import csv
import itertools
import os
import random
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import gridsched
import loky
import numpy
import psutil
import pytest
import tasks
from gridsched._map.local.process import script


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def soon(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return True


def workers_of(run, folder, count):
    """Each task waits for all the others, so each has a worker of its own."""
    folder.mkdir()
    return set(run(partial(tasks.meet, folder, count), range(count)))


def test_workers_are_kept_between_calls_and_share_the_cores(tmp_path, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = loky.cpu_count()
    run = partial(gridsched.map, workers=-1)
    first = workers_of(run, tmp_path / "a", cores)
    assert len(first) == cores and workers_of(run, tmp_path / "b", cores) == first
    assert run(os.getenv, ["OMP_NUM_THREADS"]) == ["1"]
    assert gridsched.map(os.getenv, ["OMP_NUM_THREADS"], workers=1) == [str(cores)]


def test_a_function_is_sent_to_each_worker_once(tmp_path):
    assert gridsched.map(tasks.Counted(tmp_path), range(3000), workers=2) == [*range(3000)]
    assert set(tasks.starts(tmp_path).values()) == {1}


def test_a_shared_array_is_mapped_and_a_tasks_writes_stay_its_own():
    def change(array, row):
        array[row] = 1
        return type(array.base).__name__

    table, folder = numpy.zeros((40, 10_000)), script().janitor.folder
    bases = gridsched.map(change, itertools.repeat(table), range(40), workers=2)
    assert bases.count("mmap") >= 30 and not table.any()
    assert list(folder.rglob("array-*")) == []


def test_an_array_that_changes_between_items_is_sent_anew():
    def source():
        array = numpy.zeros(200_000)
        for _ in range(6):
            array += 1
            yield array

    assert list(gridsched.imap(numpy.mean, source(), ahead=1, workers=2)) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("at", [0, 700, 2000])
def test_tasks_are_taken_back_from_a_worker_that_holds_the_gil(tmp_path, at):
    """The three slow tasks end only if they run at once, with no Python running meanwhile."""
    items = [False] * at + [True] * 3 + [False] * (2000 - at)
    task = partial(tasks.meet_holding_the_gil, tmp_path, 3)
    assert sum(gridsched.map(task, items, workers=3)) == 3


def test_no_task_runs_twice_however_often_tasks_are_taken_back(tmp_path):
    for call in range(10):
        path = tmp_path / str(call)
        gridsched.map(partial(tasks.append, path), range(3000), workers=3)
        assert sorted(map(int, path.read_text().split())) == [*range(3000)]


def test_a_result_does_not_wait_for_the_rest_of_its_chunk(tmp_path):
    task = lambda number: number < 500 or tasks.wait_for(tmp_path / "go")
    results = gridsched.imap(task, range(600), workers=1, ahead=600)
    assert len(list(itertools.islice(results, 500))) == 500
    (tmp_path / "go").touch()
    assert len(list(results)) == 100


def test_an_idempotent_straggler_is_copied_and_then_killed(tmp_path):
    stalls = partial(tasks.stall_once, tmp_path, 3600)
    assert gridsched.map(stalls, range(60), workers=3, idempotent=True) == [*range(60)]
    assert tasks.starts(tmp_path)[7] >= 2


def test_a_stopped_worker_holds_up_no_other(tmp_path):
    items = [bytes([number]) * 2_000_000 for number in range(12)]
    with gridsched.Pool(2) as pool:
        stopped = min(workers_of(pool.map, tmp_path / "a", 2))
        os.kill(stopped, signal.SIGSTOP)
        assert pool.map(bytes, items, idempotent=True) == items
        os.kill(stopped, signal.SIGKILL) if is_running(stopped) else None
        assert len(workers_of(pool.map, tmp_path / "b", 2) - {stopped}) == 2


def test_a_dead_worker_is_replaced(tmp_path):
    assert gridsched.map(partial(tasks.die_once, tmp_path), range(200), workers=1) == [*range(200)]
    assert tasks.starts(tmp_path)[7] == 2


def test_a_task_that_kills_every_worker_is_named():
    with pytest.raises(gridsched.WorkerDied, match="position 31415") as raised:
        gridsched.map(partial(tasks.die_on, 31_415), range(100_000), workers=2)
    assert raised.value.positions == [31_415]
    results = gridsched.map(partial(tasks.die_on, 1), range(3), workers=2, errors="return")
    assert results[::2] == [0, 2] and results[1].positions == [1]


def test_workers_that_die_as_they_start(tmp_path):
    die_once = lambda: tasks.die_once(tmp_path, 7)
    assert gridsched.map(abs, [-1], workers=1, initializer=die_once) == [1]
    with pytest.raises(gridsched.WorkerDied, match="as they start"):
        gridsched.map(abs, [-1], workers=1, initializer=os._exit, initargs=[1])
    with pytest.raises(KeyError, match="thirty-seven") as raised:
        gridsched.map(abs, [-1], workers=1, initializer=tasks.refuse, initargs=[37])
    assert "initializer" in raised.value.__notes__[-1]


def test_a_timeout_ends_the_task_and_its_children_and_no_other_task(tmp_path):
    def task(number):
        tasks.note(tmp_path, number)
        if number == 40:
            Path(tmp_path, f"child-{subprocess.Popen(['sleep', '3600']).pid}").mkdir()
            re.match("(a+)+b", "a" * 99)  # It holds the GIL.
        return number

    results = gridsched.map(task, range(80), workers=2, timeout=1, retries=1, errors="return")
    assert isinstance(results.pop(40), TimeoutError) and results == [*range(40), *range(41, 80)]
    assert tasks.starts(tmp_path) == dict.fromkeys(range(80), 1) | {40: 2}
    children = [int(path.name[6:]) for path in tmp_path.glob("child-*")]
    assert len(children) == 2 and soon(lambda: not any(map(is_running, children)))


def test_a_timeout_counts_neither_the_start_nor_the_wait():
    with gridsched.Pool(1, time.sleep, [1.2]) as pool:
        assert pool.map(time.sleep, [0.2] * 6, timeout=1) == [None] * 6
        with pytest.raises(TimeoutError) as raised:
            pool.map(time.sleep, [0, 3600], timeout=0.3)
    assert raised.value.item_position == 1


def test_a_worker_is_replaced_after_so_many_items():
    with gridsched.Pool(1, max_tasks_per_child=40) as pool:
        pids = [pid for _ in range(2) for pid in pool.map(lambda _: os.getpid(), range(50))]
    assert sorted(map(pids.count, set(pids))) == [20, 40, 40]
    assert soon(lambda: not any(map(is_running, pids)))


def test_calls_that_overlap_share_a_pools_workers():
    with gridsched.Pool(2) as pool, ThreadPoolExecutor(3) as threads:
        task = lambda number: (time.sleep(0.002), os.getpid())[1]
        pids = threads.map(lambda _: pool.map(task, range(50)), range(3))
        assert len({pid for call in pids for pid in call}) <= 2
        chained = pool.imap(abs, pool.imap(tasks.square, itertools.count(), ahead=100))
        assert list(itertools.islice(chained, 500)) == [number**2 for number in range(500)]
    with pytest.raises(ValueError, match="closed"):
        pool.map(abs, [1])


def test_closing_a_pool_ends_its_calls():
    pool = gridsched.Pool(1)
    threading.Timer(0.3, pool.close).start()
    with pytest.raises(ValueError, match="closed"):
        pool.map(time.sleep, [3600])


def test_a_task_can_map_too():
    inner = lambda count: sum(gridsched.map(abs, range(count), workers=1))
    assert gridsched.map(inner, [3, 4], workers=1) == [3, 6]


def test_what_cannot_be_pickled_is_an_error_with_a_position():
    lock, run = threading.Lock(), partial(gridsched.map, workers=1)
    with pytest.raises(TypeError, match="cannot send the result back") as raised:
        run(lambda number: threading.Lock() if number == 5 else 0, range(9))
    assert raised.value.item_position == 5
    results = run(bool, [*range(50), lock, 1], errors="return")
    assert "cannot send the item" in str(results[50]) and results[51]
    with pytest.raises(TypeError, match="lock") as raised:
        run(lambda _: lock, [1])
    assert "initializer" in raised.value.__notes__[-1]

    def throw(_):
        raise KeyError(threading.Lock(), 3)

    with pytest.raises(KeyError, match="lock object.*3"):
        run(throw, [1])


def test_only_the_item_or_result_that_cannot_travel_fails(tmp_path):
    class Unreadable:
        def __reduce__(self):
            return int, ("no number",)

    def task(number):
        tasks.note(tmp_path, number)
        return threading.Lock() if number == 300 else number

    items = [Unreadable() if number == 200 else number for number in range(400)]
    results = gridsched.map(task, items, workers=2, errors="return")
    assert (type(results.pop(300)), type(results.pop(200))) == (TypeError, ValueError)
    assert results == [number for number in range(400) if number not in (200, 300)]
    assert set(tasks.starts(tmp_path).values()) == {1}


def test_workers_that_died_while_idle_are_not_held_against_a_task(tmp_path):
    with gridsched.Pool(4) as pool:
        pids = workers_of(pool.map, tmp_path / "a", 4)
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        assert soon(lambda: not any(map(is_running, pids))) and pool.map(abs, [-1]) == [1]


ENDINGS = """
import os, signal, subprocess, sys, time, gridsched

def task(number):
    if number >= 20:
        orphan = subprocess.check_output("sleep 3600 >&- & echo $!", shell=True)
        apart = subprocess.Popen(["sleep", "3600"], start_new_session=True)
        os.write(1, b"%d %d %s" % (os.getpid(), apart.pid, orphan))
        sum(range(10**15))  # It holds the GIL.

signal.signal(signal.SIGINT, signal.default_int_handler)
results = gridsched.imap(task, range(22), workers=2, log="log.csv", timeout=3600)
if sys.argv[1] == "exit":
    next(results)
    input()
elif sys.argv[1] == "imap":
    list(results)
else:
    gridsched.map(task, range(22), workers=2, log="log.csv", timeout=3600)
"""


@pytest.mark.parametrize(
    ("call", "ending"),
    [("map", signal.SIGINT), ("imap", signal.SIGINT), ("map", signal.SIGKILL), ("exit", None)],
)
def test_nothing_outlives_the_script_but_the_log_so_far(tmp_path, call, ending):
    (tmp_path / "script.py").write_text(ENDINGS)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "script.py", call], cwd=tmp_path, **pipes) as parent:
        pids = [int(pid) for _ in range(2) for pid in parent.stdout.readline().split()]
        helpers = psutil.Process(parent.pid).children()
        [folder] = [word for it in helpers for word in it.cmdline() if "/gridsched-" in word][:1]
        rows = lambda: list(csv.DictReader((tmp_path / "log.csv").read_text().splitlines()))
        assert len(pids) == 6 and soon(lambda: len(rows()) == 20)
        if ending:
            parent.send_signal(ending)
        _, errors = parent.communicate(b"\n", timeout=60)
    assert errors.count(b"Traceback") == (ending == signal.SIGINT), errors
    assert soon(lambda: not any(map(is_running, pids + [it.pid for it in helpers])))
    assert not os.path.exists(folder)


@pytest.mark.parametrize("seed", range(20))
def test_random_jobs_give_what_a_loop_gives(seed):
    def task(number, kind):
        if kind == "slow":
            time.sleep(0.004)
        if kind == "bad":
            raise KeyError(number)
        return number

    def seen(run):
        results = []
        try:
            results.extend(it.args if isinstance(it, KeyError) else it for it in run())
        except KeyError as error:
            return error.args
        return results

    draw = random.Random(seed)
    count = draw.choice([1, 7, 100, 3000])
    weights = [1000, draw.choice([0, 5, 30]), draw.choice([0, 1, 100])]
    kinds = draw.choices(["quick", "slow", "bad"], weights, k=count)
    options = {
        "workers": draw.choice([2, 3, 5]),
        "idempotent": draw.random() < 0.3,
        "retries": draw.choice([0, 0, 1]),
        "timeout": draw.choice([None, None, 60]),
        "errors": draw.choice(["raise", "return"]),
    }
    want = [(number,) if kind == "bad" else number for number, kind in enumerate(kinds)]
    if options["errors"] == "raise" and "bad" in kinds:
        want = (kinds.index("bad"),)
    costs, ahead = draw.choice([None, [draw.random() for _ in kinds]]), draw.choice([None, 3, 500])
    assert seen(lambda: gridsched.map(task, range(count), kinds, costs=costs, **options)) == want
    assert seen(lambda: gridsched.imap(task, range(count), kinds, ahead=ahead, **options)) == want
