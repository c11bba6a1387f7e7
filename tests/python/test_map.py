"""What the map does on every kind of worker."""

import contextlib
import csv
import itertools
import multiprocessing
import queue
import traceback
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import gridsched
import pytest
import tasks

SPAWN = multiprocessing.get_context("spawn")


@pytest.fixture(scope="module", params=["own", "threads", "processes"])
def pool(request):
    """The keywords that choose three workers of each kind."""
    if request.param == "own":
        yield {"workers": 3}
        return
    is_threads = request.param == "threads"
    with ThreadPoolExecutor(3) if is_threads else ProcessPoolExecutor(3, SPAWN) as executor:
        yield {"executor": executor}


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


def test_several_iterables_end_with_the_shortest(pool):
    want = list(map(pow, range(50), itertools.count(2)))
    assert gridsched.map(pow, range(50), itertools.count(2), **pool) == want
    assert list(gridsched.imap(pow, range(50), itertools.count(2), **pool)) == want
    assert gridsched.map(len, [(1, 2), ()], **pool) == [2, 0]


@pytest.mark.parametrize("costs", [None, range(3000)])
def test_the_earliest_failure_is_raised(pool, costs):
    with pytest.raises(ZeroDivisionError) as raised:
        gridsched.map(lambda number: 1 / (number % 400), range(1, 3001), costs=costs, **pool)
    assert raised.value.item_position == 399


def test_failures_can_stand_in_their_results_places(pool):
    task = lambda number: 6 // (number % 3)
    for run in (gridsched.map, gridsched.imap):
        results = list(run(task, range(300), errors="return", **pool))
        assert [error.item_position for error in results[::3]] == [*range(0, 300, 3)]
        assert {type(error) for error in results[::3]} == {ZeroDivisionError}
        assert (results[1::3], results[2::3]) == ([6] * 100, [3] * 100)


def test_only_a_task_that_fails_is_retried(pool, tmp_path):
    def task(number):
        if tasks.note(tmp_path, number) < number % 4:
            raise OSError(number)
        return number

    log = tmp_path / "logs" / "map.csv"
    log.parent.mkdir()
    results = gridsched.map(task, range(40), retries=2, errors="return", log=log, **pool)
    assert [isinstance(it, OSError) for it in results] == [False, False, False, True] * 10
    assert tasks.starts(tmp_path) == {number: min(number % 4 + 1, 3) for number in range(40)}
    outcomes = [row["outcome"] for row in csv.DictReader(log.read_text().splitlines())]
    assert (outcomes.count("succeeded"), outcomes.count("failed")) == (30, 60)


def test_unordered_results_come_as_they_finish(pool, tmp_path):
    task = lambda number: number if number else tasks.wait_for(tmp_path / "go") and 0
    results = gridsched.imap(task, range(30), ordered=False, **pool)
    assert sorted(itertools.islice(results, 29)) == [*range(1, 30)]
    (tmp_path / "go").touch()
    assert list(results) == [0]


def test_results_come_while_the_source_blocks(pool):
    requests, seen = queue.SimpleQueue(), []
    requests.put(2)
    for result in gridsched.imap(
        tasks.square, iter(partial(requests.get, timeout=60), 65536), **pool
    ):
        seen.append(result)
        requests.put(result)
    assert seen == [4, 16, 256, 65536]


def test_tasks_run_while_the_consumer_blocks(pool, tmp_path):
    results = gridsched.imap(partial(tasks.note, tmp_path), range(200), ahead=200, **pool)
    next(results)
    assert all(tasks.wait_for(tmp_path / str(number)) for number in range(200))
    results.close()


def test_all_results_come_before_an_error_of_the_source(pool):
    def source():
        yield from range(5000)
        raise ValueError("bad last line")

    seen = []
    with pytest.raises(ValueError, match="bad last line"):
        seen.extend(gridsched.imap(abs, source(), **pool))
    assert seen == [*range(5000)]


def test_a_slow_task_runs_once(pool, tmp_path):
    assert gridsched.map(partial(tasks.stall_once, tmp_path, 0.7), range(60), **pool) == [
        *range(60)
    ]
    assert set(tasks.starts(tmp_path).values()) == {1}


def test_a_broken_executor_is_an_error():
    with ProcessPoolExecutor(2, SPAWN) as executor, pytest.raises(gridsched.WorkerDied) as raised:
        gridsched.map(partial(tasks.die_on, 50), range(100), executor=executor)
    assert 50 in raised.value.positions


def test_the_log_has_every_task_and_fit_reads_it(tmp_path, capsys):
    log = tmp_path / "map.csv"
    with ThreadPoolExecutor(2) as executor:
        gridsched.map(tasks.slow_square, range(80), executor=executor, log=log, progress=True)
    assert "80/80" in capsys.readouterr().err
    rows = list(csv.DictReader(log.read_text().splitlines()))
    assert sorted(int(row["task"]) for row in rows) == [*range(80)]
    assert min(float(row["seconds"]) for row in rows) >= 0.005
    assert {row["scheduler"] for row in rows} == {"gridsched.map"}
    assert gridsched.fit(log)["parameters"]["workers"] == 2


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="2 costs for 3 items"):
        gridsched.map(abs, [1, 2, 3], costs=[1, 2])
    with pytest.raises(gridsched.InputError, match="cost"):
        gridsched.map(abs, [1], costs=[float("nan")])
    with pytest.raises(TypeError, match="executor must be"):
        gridsched.imap(abs, [1], executor=4)
    for options in ({"workers": 0}, {"retries": -1}, {"timeout": 0}, {"errors": "ignore"}):
        with pytest.raises(ValueError, match=next(iter(options))):
            gridsched.imap(abs, [1], **options)
    for options in ({"timeout": 1}, {"initializer": print}, {"max_tasks_per_child": 1}):
        with (
            ThreadPoolExecutor(1) as executor,
            pytest.raises(ValueError, match=next(iter(options))),
        ):
            gridsched.map(abs, [1], executor=executor, **options)
