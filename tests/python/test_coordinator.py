"""A coordinator that changes while it runs, and policies that decide as tasks become ready."""

import gridsched
import pytest


class ShortestFirst(gridsched.ReadyPolicy):
    def assign(self, now, ready, hosts):
        offers = [(run, task.id, host) for task in ready for host, (_, run) in task.offers.items()]
        return [(task, host) for _, task, host in sorted(offers)]


def starts(coordinator, now):
    return [action for action in coordinator.poll(now) if action["type"] == "start"]


def test_a_coordinator_grows_and_goes_on_from_a_state():
    coordinator = gridsched.Coordinator({"hosts": [{}]}, keep_going=True, max_attempts=2)
    old = coordinator.add_task(5)
    busy = coordinator.add_task(5, after=[old], id="busy")
    coordinator.restore(9, old, "finished")
    attempt = coordinator.restore(9, busy, "running", host=0, failures=1)
    host = coordinator.add_host(cores=4, memory="8GB")
    wide, last = coordinator.add_task(5, cores=4), coordinator.add_task(1)
    coordinator.add_edge(busy, last)
    with pytest.raises(gridsched.InputError, match="depends on itself"):
        coordinator.add_edge(last, last)
    [start] = starts(coordinator, 9)
    assert (start["attempt"]["task"], start["host"]) == (wide, host)

    coordinator.retire_host(host)
    coordinator.handle(10, "failed", attempt=attempt)
    assert [action["task"] for action in coordinator.poll(10)] == [busy, last]
    coordinator.handle(14, "finished", attempt=start["attempt"])
    assert coordinator.is_over and not coordinator.needs_host(host)
    assert coordinator.task(last)["state"] == "given-up"
    assert "`busy` used up its 2 attempts" in coordinator.failure


def test_one_policy_runs_live_and_in_the_simulator():
    tasks = [{"id": name, "work": work} for name, work in zip("abc", (9, 2, 4), strict=True)]
    coordinator = gridsched.Coordinator({"tasks": tasks, "hosts": [{"cores": 2}]}, ShortestFirst())
    assert [start["attempt"]["task"] for start in starts(coordinator, 0)] == [1, 2]

    scenario = {
        "version": 1,
        "kind": "workflow",
        "platform": {"clusters": [{"nodes": 1, "cores": 2}]},
        "workflow": {"tasks": tasks},
    }
    result = gridsched.run(scenario, policies=[ShortestFirst, "fcfs"])
    assert [it["metrics"]["makespan_s"]["mean"] for it in result["results"]] == [11, 9]


def test_what_a_policy_raises_reaches_the_caller():
    class Broken(gridsched.ReadyPolicy):
        def assign(self, now, ready, hosts):
            raise KeyError(hosts[0].free_cores)

    coordinator = gridsched.Coordinator({"tasks": [{"work": 1}], "hosts": [{"cores": 3}]}, Broken())
    with pytest.raises(KeyError, match="3"):
        coordinator.poll(0)


def test_options_have_the_names_of_a_scenario():
    workflow = {"tasks": [{"work": 1}], "hosts": [{}, {}, {}]}
    coordinator = gridsched.Coordinator(workflow, copies=3, vote=True, retry_delay="1min")
    for start in starts(coordinator, 0)[:2]:
        assert not coordinator.is_over
        coordinator.handle(1, "finished", attempt=start["attempt"])
    assert coordinator.is_over
    plan = [{"processor": 2, "start_s": 0, "end_s": 1}]
    assert starts(gridsched.Coordinator(workflow, plan=plan), 0)[0]["host"] == 2
    with pytest.raises(gridsched.InputError, match="keep_going"):
        gridsched.Coordinator(workflow, keep_goin=True)
