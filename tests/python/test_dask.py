"""Against Dask's own scheduler and worker processes, on loopback."""

import asyncio
import os
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import dask.config
import gridsched
import pytest
import tasks
from distributed import Client, LocalCluster
from distributed.core import Status
from gridsched._map import dask as adapter


class Cluster:
    def __init__(self, client):
        self.client, self.processes = client, []

    def add(self, count=1, **variables):
        """Starts workers, which nothing restarts, and waits until they have joined."""
        before = set(self.client.nthreads())
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            self.client.scheduler.address,
        ]
        command += ["--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1"]
        variables = os.environ | variables | {"PYTHONPATH": str(Path(__file__).parent)}
        for _ in range(count):
            self.processes.append(
                subprocess.Popen(command, env=variables, stderr=subprocess.DEVNULL)
            )
        while len(set(self.client.nthreads()) - before) < count:
            assert all(process.poll() is None for process in self.processes[-count:])
            time.sleep(0.05)


@pytest.fixture
def cluster():
    settings = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, **settings) as scheduler, Client(scheduler) as client:
        cluster = Cluster(client)
        yield cluster
        for process in cluster.processes:
            process.kill()
            process.wait()


def square_and_worker(number):
    time.sleep(float(os.environ.get("PAUSE", "0.002")))
    return number * number, os.getpid()


def test_one_worker_is_killed_and_one_joins(cluster):
    cluster.add(2)
    results = []
    for result in gridsched.imap(
        square_and_worker, range(3000), executor=cluster.client, ahead=600
    ):
        results.append(result)
        if len(results) == 200:
            cluster.processes[0].kill()
            cluster.add()
    assert [square for square, _ in results] == [number * number for number in range(3000)]
    assert {pid for _, pid in results} == {process.pid for process in cluster.processes}


def test_a_slow_worker_gets_less_and_errors_come_back(cluster):
    cluster.add(PAUSE="0.002")
    cluster.add(PAUSE="0.05")
    results = gridsched.map(square_and_worker, range(1000), executor=cluster.client)
    shares = Counter(pid for _, pid in results)
    assert shares[cluster.processes[0].pid] > 3 * shares[cluster.processes[1].pid] > 0
    with pytest.raises(KeyError) as raised:
        gridsched.map(tasks.refuse, range(100), executor=cluster.client)
    assert raised.value.item_position == 37


def test_a_task_that_kills_the_whole_cluster_ends_in_an_error(cluster, monkeypatch):
    monkeypatch.setattr(adapter, "_REPLACEMENT_S", 0.5)
    cluster.add(2)
    with pytest.raises(gridsched.WorkerDied) as raised:
        gridsched.map(partial(tasks.die_on, 40), range(100), executor=cluster.client)
    assert 40 in raised.value.positions


IN_PROCESS = {
    "processes": False,
    "protocol": "tcp",
    "scheduler_port": 0,
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
}


def test_futures_are_resolved_and_an_executor_gets_every_thread(tmp_path):
    with (
        LocalCluster(n_workers=2, threads_per_worker=8, **IN_PROCESS) as cluster,
        Client(cluster) as client,
    ):
        futures = [*client.scatter([1, 2]), client.submit(abs, -3), 4]
        assert gridsched.map(str, futures, executor=client) == client.gather(
            client.map(str, futures)
        )
        assert gridsched.map(pow, futures, futures, executor=client) == [1, 4, 27, 256]
        meet = partial(tasks.meet, tmp_path, 16)
        assert len(gridsched.map(meet, range(16), executor=client.get_executor())) == 16


def test_a_paused_worker_is_passed_over():
    def pause(dask_worker):
        dask_worker.status = Status.paused

    with (
        dask.config.set({"distributed.worker.memory.pause": False}),
        LocalCluster(n_workers=2, threads_per_worker=1, **IN_PROCESS) as cluster,
        Client(cluster) as client,
    ):
        client.run(pause, workers=[min(client.nthreads())])
        while len(cluster.scheduler.running) > 1:
            time.sleep(0.01)
        assert gridsched.map(tasks.slow_square, range(20), executor=client)[-1] == 361


@pytest.mark.parametrize("least", [0, 1])
def test_an_adaptive_cluster_grows(tmp_path, least):
    with (
        LocalCluster(n_workers=0, threads_per_worker=1, **IN_PROCESS) as cluster,
        Client(cluster) as client,
    ):
        cluster.adapt(minimum=least, maximum=3, interval="100ms")
        # The first three end only if they run at once.
        meet = partial(tasks.meet, tmp_path, 3)
        assert len(gridsched.map(meet, range(100), executor=client)) == 100
        while cluster.scheduler.unrunnable:
            time.sleep(0.01)


def test_an_asynchronous_client_is_refused():
    async def attempt():
        async with (
            LocalCluster(n_workers=0, asynchronous=True, **IN_PROCESS) as cluster,
            Client(cluster, asynchronous=True) as client,
        ):
            gridsched.map(abs, [1], executor=client)

    with pytest.raises(TypeError, match="asynchronous"):
        asyncio.run(attempt())
