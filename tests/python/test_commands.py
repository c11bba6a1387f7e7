import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import gridsched
import networkx
import pytest

TWO_WORKERS = {
    "kind": "load-sharing",
    "policies": ["static", "ss"],
    "platform": {"clusters": [{"name": "<lab>", "speed": [1, 3]}]},
    "workload": {"tasks": 120},
}


def command(*arguments):
    program = Path(sys.executable).with_name("gridsched")
    return subprocess.run(
        [program, *map(str, arguments)], capture_output=True, text=True, check=False
    )


def printed(*arguments):
    done = command(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def makespans(report):
    return [result["metrics"]["makespan_s"]["mean"] for result in report["results"]]


def test_run_gives_the_commands_numbers_for_a_preset_a_path_and_a_dict(tmp_path):
    want = printed("run", "deadline", "--set", "runs=2")
    path = tmp_path / "mine.toml"
    path.write_text(command("presets", "deadline").stdout)
    for scenario in ("deadline", path, gridsched.presets()["deadline"]):
        assert gridsched.run(scenario, set={"runs": 2}).to_dict() == want


def test_a_result_is_a_frame_a_table_and_a_chart():
    policies = ["static", {"name": "ss", "label": "<b>one</b>"}]
    report = gridsched.run(TWO_WORKERS, policies=policies)
    assert list(report.to_pandas()["makespan_s"]) == pytest.approx(
        [60, 30], rel=0.01
    )  # Messages take a little time.
    assert "makespan_s" in repr(report)
    page = report._repr_html_()
    assert "<td>&lt;b&gt;one&lt;/b&gt;</td>" in page and "data:image/svg+xml" in page
    assert "&lt;lab&gt;" in report.gantt()._repr_svg_()


def test_an_error_has_its_place_and_remedy(tmp_path):
    path = tmp_path / "bad.toml"
    path.write_text('version = 1\nkind = "workflw"\n')
    with pytest.raises(gridsched.InputError, match="unknown kind") as raised:
        gridsched.run(path)
    assert raised.value.place == (str(path), 2, 8) and "workflow" in raised.value.help
    with pytest.raises(gridsched.InputError, match="confidense") as raised:
        gridsched.solve("replicas", p=0.5, confidense=0.9)
    assert "`confidence`" in raised.value.help
    assert command("run", path).returncode == 2


def test_what_the_command_warns_of_is_a_warning():
    failing = {"platform.failures": [{"mtbf": "1s"}]}
    with pytest.warns(gridsched.InputWarning, match="unfinished"):
        gridsched.run(TWO_WORKERS, set=failing)


def test_plan_takes_a_graph_or_a_file(tmp_path):
    graph = networkx.DiGraph()
    graph.add_nodes_from([(0, {"work": 2}), ('b "1"', {"weight": 8}), ("c", {"work": 3})])
    graph.add_edges_from([(0, 'b "1"'), (0, "c")], bytes=100)
    plan = gridsched.plan(graph, speeds=[1, 2], bandwidth=100, heuristic="heft")
    # The fast processor runs the first two by 5 s. The slow one gets c's input at 2 s.
    assert plan["makespan_s"] == 5
    assert list(plan.to_pandas()["id"]) == ["0", 'b "1"', "c"]
    assert plan.gantt().svg.startswith("<svg")
    path = tmp_path / "graph.dot"
    path.write_text("digraph { a [size=3]; b [size=2]; a -> b [size=1] }")
    assert gridsched.plan(path, speeds=[1, 2]).to_dict() == printed("plan", path, "--speeds=1,2")
    with pytest.raises(gridsched.InputError, match="cycle"):
        gridsched.plan(networkx.DiGraph([(1, 2), (2, 1)]), speeds=[1])


def test_solve_fit_and_advise_give_the_commands_numbers(tmp_path):
    answer = gridsched.solve("replicas", p=0.5, confidence="99%")
    assert answer["replicas"] == 7
    assert answer.to_dict() == printed("solve", "replicas", "--p=0.5", "--confidence=99%")
    log = tmp_path / "log.csv"
    rows = (f"{task},{task // 2 * 1.1},1,w{task % 2}\n" for task in range(40))
    log.write_text("task,start,seconds,worker\n" + "".join(rows))
    hedge = gridsched.solve("hedge", samples=log, extra_requests="5%")
    assert hedge.to_dict() == printed("solve", "hedge", "--samples", log, "--extra-requests=5%")
    fitted, advice = gridsched.fit([log], check=[log]), gridsched.advise(log)
    assert fitted.to_dict() == printed("fit", log, "--check", log)
    assert advice.to_dict() == printed("advise", log)
    for result in (answer, hedge, fitted, advice):
        assert len(result.to_pandas()) > 0 and "<table>" in result._repr_html_()


def test_advise_finds_the_least_size():
    scenario = TWO_WORKERS | {"platform": {"clusters": [{"name": "lab", "nodes": 1}]}}
    advice = gridsched.advise(
        scenario, vary={"platform.clusters.0.nodes": range(1, 9)}, deadline="31s"
    )
    assert advice["least"]["value"] == 4


def test_a_sweep_is_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("times.csv").write_text("seconds\n" + "6\n" * 12)
    scenario = TWO_WORKERS | {"policies": ["ss"], "workload": {"file": "times.csv"}}
    frame = gridsched.sweep(scenario, {"platform.clusters.0.speed": ["[1]", "[2]"]}).to_pandas()
    assert list(frame[frame.metric == "makespan_s"]["mean"]) == pytest.approx([72, 36], rel=0.01)


def test_keywords_are_read_as_flags_are(tmp_path):
    path = tmp_path / "graph.dot"
    path.write_text("digraph { a [size=6]; b [size=2]; a -> b }")
    for speeds in ([1, 2], "1,2", 2, ("1", 2.0)):
        assert gridsched.plan(path, speeds=speeds, seed="3", latency=None)["makespan_s"] == 4
    assert gridsched.solve("replicas", p="0.5,0.5,0.5", confidence=0.75)["replicas"] == 2
    for options, words in [
        ({}, "needs processors"),
        ({"speeds": [1], "platform": "workflow"}, "cannot be used with"),
        ({"speeds": [1], "bandwidth": "3 parsecs"}, "`bandwidth`.*parsecs"),
        ({"speeds": [float("nan")]}, "`speeds`"),
        ({"speeds": [1], "svg": path}, "graph.dot"),
    ]:
        with pytest.raises(gridsched.InputError, match=words):
            gridsched.plan(path, **options)
    assert path.read_text().startswith("digraph")


@pytest.mark.parametrize("caller", ["command", "function"])
def test_the_script_for_slurm_runs_this_package(tmp_path, monkeypatch, caller):
    monkeypatch.chdir(tmp_path)
    Path("gridsched.py").write_text("raise SystemExit('not this one')")
    if caller == "command":
        printed("sweep", "deadline", "--set=runs=1", "--vary=seed=1,2", "--out=big", "--slurm=2")
    else:
        with pytest.warns(gridsched.InputWarning, match="the array has 2 tasks"):
            gridsched.sweep("deadline", {"seed": [1, 2]}, set={"runs": 1}, out="big", slurm=3)
    for task in "01":
        variables = os.environ | {"SLURM_ARRAY_TASK_ID": task}
        subprocess.run(["sh", "big/job.sbatch"], env=variables, check=True)
    assert Path("big/results.csv").exists()


class Guided(gridsched.ChunkPolicy):
    def decide(self, job, worker):
        return -(-job.remaining // job.workers)


class Learning(gridsched.ChunkPolicy):
    """One task to learn a worker's pace, and then 5 s of them at a time."""

    def __init__(self):
        self.rates = {}

    def decide(self, job, worker):
        return round(5 * self.rates[worker.id]) if worker.id in self.rates else 1

    def completed(self, worker, size, seconds):
        self.rates[worker.id] = size / seconds


def test_a_chunk_policy_in_python_is_compared_with_ours():
    ours, mine = gridsched.run("classic-chunks", policies=["gss", Guided])["results"]
    assert (mine["label"], mine["metrics"]) == ("guided", ours["metrics"])
    one = TWO_WORKERS | {"runs": 2, "platform": {"clusters": [{"name": "a", "speed": [2]}]}}
    # In each run 1 task, then eleven chunks of 10, then 9.
    assert (
        gridsched.run(one, policies=[Learning()])["results"][0]["metrics"]["assignments"]["mean"]
        == 13
    )


def test_a_heuristic_in_python_is_compared_with_ours():
    class Slowest(gridsched.Heuristic):
        def choose(self, task, offers):
            return 0

    scenario = {
        "kind": "workflow",
        "platform": {"clusters": [{"name": "a", "speed": [1, 2]}]},
        "workflow": {"tasks": [{"id": "x", "work": 8}, {"id": "y", "work": 3}]},
        "policies": ["heft", gridsched.Heuristic, Slowest],
    }
    assert makespans(gridsched.run(scenario)) == [4, 4, 11]


def test_a_policys_exception_comes_back():
    class Broken(gridsched.ChunkPolicy):
        def decide(self, job, worker):
            return 1 // 0

    with pytest.raises(ZeroDivisionError):
        gridsched.run(TWO_WORKERS, policies=[Broken])


def test_a_long_run_releases_the_gil_and_stops_on_ctrl_c():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threads = len(os.listdir("/proc/self/task")) if sys.platform == "linux" else None
    # The timer's thread could not run if the call held the GIL.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        gridsched.run(TWO_WORKERS | {"runs": 100_000, "workload": {"tasks": 1_000_000}})
    signal.signal(signal.SIGINT, previous)
    # Hours of simulation are left, so the threads end only if they are stopped.
    for _ in range(600):
        if threads is None or len(os.listdir("/proc/self/task")) <= threads:
            return
        time.sleep(0.1)
    pytest.fail("the simulation goes on")
