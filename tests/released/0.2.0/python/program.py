"""The programs of docs/python.md, but for Dask and Snakemake. Run it in a copy of `inputs`."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import gridsched
import networkx


class Tithe(gridsched.ChunkPolicy):
    def decide(self, job, worker):
        return job.remaining // 10


class ShortestFirst(gridsched.Heuristic):
    def rank(self, problem):
        return [-min(seconds) for seconds in problem.seconds]


def maps():
    items, squares = range(50), [n * n for n in range(50)]
    options = {"workers": 2, "costs": items, "idempotent": True, "progress": False}
    assert gridsched.map(lambda n: n * n, items, log="after.csv", **options) == squares
    with ThreadPoolExecutor(2) as executor:
        assert gridsched.map(lambda n: n * n, items, executor=executor) == squares
    endless = gridsched.imap(lambda n: n * n, itertools.count(), ahead=64)
    assert list(itertools.islice(endless, 50)) == squares
    try:
        gridsched.map(lambda n: 1 / (n - 7), items)
    except ZeroDivisionError as error:
        assert error.item_position == 7
    else:
        raise AssertionError("a task's exception is raised")
    assert issubclass(gridsched.WorkerDied, Exception)


def commands():
    report = gridsched.run("deadline", set={"runs": 2})
    assert report.to_dict()["kind"] == "deadline" and len(report.to_pandas())
    report.gantt().save("gantt.svg")

    graph = networkx.DiGraph()
    graph.add_node("a", work=8)
    graph.add_node("b", weight=4, cores=1)
    graph.add_edge("a", "b", bytes=1000)
    assert gridsched.plan(graph, speeds=[1, 1, 4], bandwidth="125MB/s")["makespan_s"] == 3
    assert gridsched.solve("replicas", p=0.5, confidence="99%")["replicas"] == 7

    assert len(gridsched.fit(["job.log"], check=["after.csv"], out="fitted.toml")["runs"]) == 2
    vary = {"platform.clusters.0.nodes": range(1, 3)}
    assert gridsched.advise("fitted.toml", vary=vary, deadline="1h")["least"]["value"] == 1
    sweep = gridsched.sweep("load-sharing", {"workload.tasks": "64..128:x2"}, set={"runs": 1})
    assert len(sweep.to_pandas())
    assert gridsched.presets()["workflow"]["kind"] == "workflow"

    try:
        gridsched.run({"kind": "none"})
    except gridsched.InputError as error:
        assert error.message and hasattr(error, "help") and hasattr(error, "place")
    else:
        raise AssertionError("bad input is refused")
    assert issubclass(gridsched.InputWarning, Warning)


def own_policies():
    for kind, policies in [
        ("load-sharing", ["finish-time", Tithe]),
        ("workflow", ["heft", ShortestFirst]),
    ]:
        assert len(gridsched.run(kind, policies=policies, set={"runs": 1})["results"]) == 2


def controllers():
    dispatcher = gridsched.Dispatcher("finish-time", at_most_once=True)
    dispatcher.add_tasks(1000)
    dispatcher.join(0, 0, ability="clock")
    dispatcher.request(0, 0)
    [message] = dispatcher.poll(0)
    assert (message["type"], message["first"]) == ("run", 0)
    dispatcher.report(1, message["lease"], done=1)
    assert dispatcher.unfinished == 999

    workflow = {"tasks": [{"id": "align", "work": 600}], "edges": [], "hosts": [{"cores": 16}]}
    coordinator = gridsched.Coordinator(workflow, policy="critical-path", max_attempts=3)
    [start] = [action for action in coordinator.poll(0) if action["type"] == "start"]
    coordinator.handle(0, "started", attempt=start["attempt"])
    coordinator.handle(600, "finished", attempt=start["attempt"])
    assert coordinator.is_over and coordinator.failure is None


if __name__ == "__main__":
    maps()
    commands()
    own_policies()
    controllers()
    print("done")
