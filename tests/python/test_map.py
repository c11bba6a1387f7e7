import contextlib
import csv
import itertools
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import gridsched
import pytest
import tasks


@pytest.fixture(params=[None, ThreadPoolExecutor, ProcessPoolExecutor])
def pool(request):
    """The keywords that choose three workers of each kind."""
    with request.param(3) if request.param else contextlib.nullcontext() as executor:
        yield {"executor": executor} if executor else {"workers": 3}
    assert multiprocessing.active_children() == []


def starts(folder):
    return {int(path.name): len(path.read_text().splitlines()) for path in folder.iterdir()}


@pytest.mark.parametrize("count", [0, 1, 2, 20_000])
def test_results_come_in_order(pool, count):
    want = [number * number for number in range(count)]
    assert gridsched.map(tasks.square, range(count), **pool) == want
    assert list(gridsched.imap(lambda number: number * number, iter(range(count)), **pool)) == want


def test_the_costliest_start_first_and_results_keep_their_places():
    seen = []
    with ThreadPoolExecutor(1) as executor:
        results = gridsched.map(
            lambda word: seen.append(word) or word.upper(),
            "abcd",
            costs=[1, 9, 0, 5],
            executor=executor,
        )
    assert (seen, results) == (list("bdac"), list("ABCD"))


def test_an_endless_input_is_read_only_so_far_ahead():
    numbers = itertools.count()
    with contextlib.closing(gridsched.imap(tasks.square, numbers, workers=2, ahead=50)) as results:
        assert list(itertools.islice(results, 300))[-1] == 299 * 299
    assert 300 <= next(numbers) <= 350
    assert multiprocessing.active_children() == []


def test_an_exception_comes_with_its_traceback_and_position(pool):
    with pytest.raises(KeyError, match="no thirty-seven") as raised:
        gridsched.map(tasks.refuse, range(30, 90), costs=range(60), **pool)
    text = "".join(traceback.format_exception(raised.value))
    assert "in refuse" in text and "item at position 7" in text
    assert raised.value.item_position == 7


def test_the_lazy_form_yields_all_before_the_exception(pool):
    seen = []
    with pytest.raises(KeyError):
        seen.extend(gridsched.imap(tasks.refuse, range(100), **pool))
    assert seen == list(range(37))


def test_what_cannot_be_pickled_is_an_error_with_a_position():
    class Picky(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    def throw(_):
        raise Picky(1, 2)

    with pytest.raises(RuntimeError, match="Picky: 1 and 2"):
        gridsched.map(throw, [0], workers=1)
    with pytest.raises(TypeError, match="cannot send the result back") as raised:
        gridsched.map(lambda number: threading.Lock() if number == 5 else 0, range(9), workers=1)
    assert raised.value.item_position == 5


def test_a_slow_task_runs_once(pool, tmp_path):
    assert gridsched.map(partial(tasks.stall_once, tmp_path, 0.7), range(60), **pool) == [
        *range(60)
    ]
    assert set(starts(tmp_path).values()) == {1}


def test_an_idempotent_straggler_is_copied(tmp_path):
    stalls = partial(tasks.stall_once, tmp_path, 3600)
    assert gridsched.map(stalls, range(60), workers=3, idempotent=True) == [*range(60)]
    assert starts(tmp_path)[7] >= 2
    assert multiprocessing.active_children() == []


def test_a_dead_worker_is_replaced(tmp_path):
    assert gridsched.map(partial(tasks.die_once, tmp_path), range(200), workers=1) == [*range(200)]
    assert starts(tmp_path)[7] == 2


def test_a_task_that_kills_every_worker_is_named():
    with pytest.raises(gridsched.WorkerDied, match="position 31415") as raised:
        gridsched.map(partial(tasks.die_on, 31_415), range(100_000), workers=2)
    assert raised.value.positions == [31_415]


def test_a_broken_executor_is_an_error():
    with ProcessPoolExecutor(2) as executor, pytest.raises(gridsched.WorkerDied) as raised:
        gridsched.map(partial(tasks.die_on, 50), range(100), executor=executor)
    assert 50 in raised.value.positions


SLEEPER = """
import multiprocessing, os, signal, sys, time, gridsched

def sleep(_):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(3600)

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    multiprocessing.set_start_method(sys.argv[1])
    gridsched.map(sleep, range(9), workers=2)
"""


def is_running(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True, check=False
    )
    return state.stdout.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_is_left_behind(tmp_path, method, ending):
    (tmp_path / "sleeper.py").write_text(SLEEPER)
    with subprocess.Popen(
        [sys.executable, tmp_path / "sleeper.py", method],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as parent:
        workers = [int(parent.stdout.readline()) for _ in range(2)]
        os.kill(parent.pid, ending)
        # The workers hold these pipes too, so this returns only once they have ended.
        _, errors = parent.communicate(timeout=60)
    assert errors.count(b"KeyboardInterrupt") == (ending == signal.SIGINT)
    time.sleep(0.2)
    assert not any(map(is_running, workers))


def test_the_log_has_every_task_and_fit_reads_it(tmp_path, capsys):
    log = tmp_path / "map.csv"
    gridsched.map(tasks.slow_square, range(80), workers=2, log=log, progress=True)
    assert "80/80" in capsys.readouterr().err
    rows = list(csv.DictReader(log.read_text().splitlines()))
    assert sorted(int(row["task"]) for row in rows) == [*range(80)]
    assert min(float(row["seconds"]) for row in rows) >= 0.005
    assert gridsched.fit(log)["parameters"]["workers"] == 2


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="2 costs for 3 items"):
        gridsched.map(abs, [1, 2, 3], costs=[1, 2])
    with pytest.raises(gridsched.InputError, match="cost"):
        gridsched.map(abs, [1], costs=[float("nan")])
    with pytest.raises(TypeError, match="executor must be"):
        gridsched.imap(abs, [1], executor=4)
