"""Our backend, against what joblib's own gives."""

import itertools
import multiprocessing
import os
import threading
import time
from functools import partial

import gridsched
import pytest
import tasks
from joblib import Parallel, delayed, parallel_config
from joblib.parallel import get_active_backend


@pytest.fixture(autouse=True)
def backend():
    gridsched.register_joblib()
    with parallel_config(backend="gridsched"):
        yield


def calls(function, items):
    return (delayed(function)(item) for item in items)


@pytest.mark.parametrize(
    "options",
    [{}, {"batch_size": 7}, {"pre_dispatch": "all"}, {"return_as": "generator"}, {"timeout": 60}],
)
@pytest.mark.parametrize("count", [0, 1, 3000])
def test_results_come_in_order(options, count):
    results = Parallel(2, **options)(delayed(pow)(it, exp=2) for it in range(count))
    assert list(results) == [number * number for number in range(count)]


def test_tasks_run_in_our_workers_unless_joblib_is_told_otherwise():
    name = lambda _: multiprocessing.current_process().name
    assert set(Parallel(2)(calls(name, range(9)))) == {"gridsched-worker"}
    for options in ({"n_jobs": 1}, {"prefer": "threads"}, {"require": "sharedmem"}):
        assert set(Parallel(**{"n_jobs": 2} | options)(calls(name, range(9)))) == {"MainProcess"}
    with parallel_config(backend="gridsched", inner_max_num_threads=3):
        assert Parallel(2)(calls(os.getenv, ["OMP_NUM_THREADS"])) == ["3"]


def test_a_nested_call_gets_threads():
    inner = lambda _: (type(get_active_backend()[0]).__name__, Parallel(2)(calls(abs, [-1, -2])))
    assert Parallel(2)(calls(inner, range(2))) == [("ThreadingBackend", [1, 2])] * 2


@pytest.mark.filterwarnings("ignore:.*input task iterator")
def test_endless_inputs_are_read_lazily_and_calls_may_overlap():
    lazy = lambda function: Parallel(2, return_as="generator")(calls(function, itertools.count()))
    squares, texts = lazy(tasks.square), lazy(str)
    assert list(itertools.islice(zip(squares, texts, strict=True), 50))[-1] == (49 * 49, "49")
    squares.close()
    assert next(texts) == "50"
    texts.close()


def test_unordered_results_come_as_they_finish(tmp_path):
    task = lambda number: number if number else tasks.wait_for(tmp_path / "go") and 0
    results = Parallel(2, return_as="generator_unordered")(calls(task, range(4)))
    assert sorted(itertools.islice(results, 3)) == [1, 2, 3]
    (tmp_path / "go").touch()
    assert list(results) == [0]


def test_slow_calls_in_one_batch_are_spread(tmp_path):
    items = [False] * 1000 + [True] * 2 + [False] * 100
    task = partial(tasks.meet_holding_the_gil, tmp_path, 2)
    assert sum(Parallel(2, batch_size=300)(calls(task, items))) == 2


def test_errors_and_timeouts_leave_a_parallel_fit_for_use():
    def broken_source():
        yield from calls(abs, range(50))
        raise OSError("bad line")

    with Parallel(2) as parallel:
        with pytest.raises(KeyError, match="thirty-seven"):
            parallel(calls(tasks.refuse, range(5000)))
        with pytest.raises(OSError, match="bad line"):
            parallel(broken_source())
        with pytest.raises(TypeError, match="lock"):
            parallel(calls(bool, [threading.Lock()]))
        assert parallel(calls(abs, [-1, -2])) == [1, 2]
    with pytest.raises(multiprocessing.TimeoutError):
        Parallel(2, timeout=0.3)(calls(time.sleep, [0, 3600]))


def test_a_scikit_learn_search_gives_the_same_scores():
    pytest.importorskip("sklearn")
    from sklearn import datasets, model_selection, tree

    def scores(n_jobs):
        model, grid = tree.DecisionTreeClassifier(random_state=0), {"max_depth": [1, 2, 4]}
        search = model_selection.GridSearchCV(model, grid, n_jobs=n_jobs)
        return list(search.fit(*datasets.load_iris(return_X_y=True)).cv_results_["mean_test_score"])

    assert scores(2) == scores(1)
