import gridsched
import pytest


def test_a_dispatcher_takes_back_an_expired_lease():
    dispatcher = gridsched.Dispatcher("css", params={"chunk": 8}, lease_timeout=5)
    assert dispatcher.add_tasks(8) == range(8)
    for worker in (0, 1):
        dispatcher.join(1, worker)
        dispatcher.request(1, worker)
    [run] = dispatcher.poll(1)
    assert dispatcher.renew(run["lease"], 9) and dispatcher.poll(6) == []
    cancel, again = dispatcher.poll(9)
    assert (cancel["type"], again["worker"], again["size"]) == ("cancel", 1, 8)
    assert not dispatcher.report(10, run["lease"], 8) and not dispatcher.fail(10, run["lease"])
    assert dispatcher.report(11, again["lease"], 8) == range(8)
    assert dispatcher.unfinished == 0
    with pytest.raises(gridsched.InputError, match="minchunk"):
        gridsched.Dispatcher(minchunk=2)


def test_a_coordinator_moves_data_and_outlives_a_host():
    workflow = {
        "tasks": [{"work": 2, "resources": {"gpu": 1}}, {"work": 12}],
        "edges": [{"from": 0, "to": 1, "bytes": "1MB"}],
        "hosts": [{"resources": {"gpu": 1}}, {"speed": 4}],
        "bandwidth": "1MB/s",
    }
    coordinator = gridsched.Coordinator(workflow)

    def only(kind, now):
        [action] = [action for action in coordinator.poll(now) if action["type"] == kind]
        return action

    first = only("start", 0)
    coordinator.handle(2, "finished", attempt=first["attempt"])
    coordinator.handle(3, "arrived", transfer=only("send", 2)["transfer"])
    assert (first["host"], only("start", 3)["host"]) == (0, 1)
    coordinator.handle(4, "host-down", host=1)
    again = only("start", 4)
    assert (again["host"], again["estimate_s"], coordinator.is_over) == (0, 12, False)
    coordinator.handle(16, "finished", attempt=again["attempt"])
    assert coordinator.is_over and coordinator.failure is None
