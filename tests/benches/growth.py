"""How time and memory grow along every dimension of every kind of scenario.

Usage: growth.py GRIDSCHED [WORD]

Each case runs at one size and at ten times that size, on one thread. Then the largest inputs run
under a cap on memory, where each must finish or be refused at once. WORD selects cases by name.
"""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CAP_BYTES = 4 * 10**9
UNEQUAL = "speed = { min = 0.5, max = 1.5 }"
FAILURES = "platform.failures = [{ mtbf = 600, mttr = 60 }]"


def scenario(kind: str, policy: str, *lines: str) -> str:
    return "\n".join(["version = 1", f'kind = "{kind}"', f"policies = [{policy}]", *lines])


def cluster(nodes: int, copies: int = 1) -> str:
    return f"platform.clusters = [{', '.join([f'{{ nodes = {nodes}, {UNEQUAL} }}'] * copies)}]"


def chunks(policy: str, tasks: int, *lines: str) -> str:
    workload = [f"workload.tasks = {tasks}", 'workload.pattern = "random"']
    return scenario("load-sharing", f'"{policy}"', *workload, "workload.mean_work = 10", *lines)


def two_levels(clusters: int) -> str:
    """Each link is as slow as it takes to be as saturated at every size."""
    return chunks(
        "ss",
        400 * clusters,
        cluster(8, clusters),
        f'workload.bytes_per_task = "{100_000 / clusters}kB"',
        'platform.wan = { latency = "30ms", bandwidth = "100Mb/s" }',
        'dispatch.mode = "central"',
    )


def workflow(policy: str, tasks: int, hosts: int, *lines: str, more: str = "") -> str:
    graph = f'workflow.generate = {{ shape = "layered", tasks = {tasks}{more} }}'
    return scenario("workflow", f'"{policy}"', cluster(hosts), graph, *lines)


def on_topology(name: str, n: int) -> str:
    """25 or 256 hosts, whose links the transfers saturate."""
    side = round(5 * n**0.5)
    graph = f'shape = "layered", tasks = {500 * n}, width = {100 * n}, mean_bytes = "500MB"'
    platform = f'platform.file = "{name}-{side}.xml"'
    return scenario("workflow", '"heft"', platform, f"workflow.generate = {{ {graph} }}")


def topology(kind: str, hosts: int, parameters: str) -> str:
    return (
        f'<platform version="4.1"><cluster id="c" prefix="h" suffix="" radical="1-{hosts}" '
        f'speed="1Gf" bw="125MBps" lat="50us" topology="{kind}" topo_parameters="{parameters}"/>'
        "</platform>"
    )


PLATFORMS = {
    "torus-5.xml": topology("TORUS", 25, "5,5"),
    "torus-16.xml": topology("TORUS", 256, "16,16"),
    "fat-tree-5.xml": topology("FAT_TREE", 25, "2;5,5;1,2;1,1"),
    "fat-tree-16.xml": topology("FAT_TREE", 256, "2;16,16;1,6;1,1"),
}


def faulty(policy: str, tasks: int, *lines: str) -> str:
    return workflow(policy, tasks, 16, "workflow.noise = 0.2", "faults.probability = 0.05", *lines)


def replicas(runs: int, hosts: int, subtasks: int = 1, copies: int = 3) -> str:
    policy = f'{{ name = "replicas", copies = {copies} }}'
    workload = f"workload = {{ mean_work = 100, subtasks = {subtasks} }}"
    return scenario("replication", policy, f"runs = {runs}", cluster(hosts), FAILURES, workload)


def deadlines(jobs: int, domains: int = 4, nodes: int = 6, tasks: int = 1) -> str:
    """The servers are about half busy."""
    gap = 2700 * tasks / (domains * nodes)
    return scenario(
        "deadline",
        '"deadline"',
        f"[grid]\ndomains = {domains}\nnodes = {nodes}\nspeed = {{ min = 100, max = 500 }}",
        'lan = "100Mb/s"\nwan = "1Gb/s"',
        f"[jobs]\ncount = {jobs}\nmean_gap = {gap}\ntasks = {tasks}",
        'work = { mean = 200000 }\ninput = "100MB"',
    )


def datagrid(policy: str, days: int, files: int, sites: int = 4, gap: int = 7200) -> str:
    """A regional site has room for a hundredth of the files."""
    return scenario(
        "datagrid",
        f'"{policy}"',
        '[[grid.sites]]\nname = "centre"\nspeed = 100\nnodes = 1000',
        f'[[grid.sites]]\nname = "region"\ncount = {sites}\nspeed = 50\nnodes = 200',
        f'disk = "{max(files // 100, 2) * 50}GB"',
        f'[[data]]\nname = "events"\nsize = "50GB"\nfiles = {files}',
        f'[jobs]\nduration = "{days}d"',
        f'classes = [{{ name = "a", work = {gap * 90}, mean_gap = {gap}, input = "events" }}]',
    )


# Each takes 1 or 10.
CASES: dict[str, Callable[[int], str]] = {
    "Load sharing: tasks": lambda n: chunks("ss", 100_000 * n, cluster(64)),
    "Load sharing: workers, with 50 tasks each": lambda n: chunks(
        "finish-time", 150_000 * n, cluster(3000 * n)
    ),
    "Load sharing: workers that fail": lambda n: chunks(
        "finish-time", 50_000 * n, cluster(1000 * n), FAILURES
    ),
    "Load sharing: clusters in a hierarchy": lambda n: chunks(
        "finish-time", 40_000 * n, cluster(8, 100 * n)
    ),
    "Load sharing: clusters behind a saturated link": lambda n: two_levels(100 * n),
    "Load sharing: levels of groups": lambda n: chunks(
        "finish-time", 20_000, cluster(256), f"dispatch.groups = {[4] * 3 * n}"
    ),
    "Load sharing: neighbours": lambda n: chunks("lm", 50_000 * n, cluster(1000 * n)),
    "Workflow: tasks": lambda n: workflow("heft", 10_000 * n, 16),
    "Workflow: edges": lambda n: workflow("heft", 20_000, 16, more=f", max_parents = {2 * n}"),
    "Workflow: hosts": lambda n: workflow("heft", 10_000, 100 * n),
    "Workflow: tasks and hosts, saturated": lambda n: workflow(
        "heft", 500 * n, round(25.6 * n), more=f', width = {100 * n}, mean_bytes = "50MB"'
    ),
    "Workflow: the same on a torus": lambda n: on_topology("torus", n),
    "Workflow: the same on a fat tree": lambda n: on_topology("fat-tree", n),
    "Workflow: tasks that are retried": lambda n: faulty(
        "heft", 3000 * n, 'recovery.action = "retry"'
    ),
    "Workflow: tasks, with `limit_replanning`": lambda n: faulty(
        "heft", 3000 * n, "recovery.limit_replanning = true"
    ),
    "Workflow: tasks under `critical-path`": lambda n: faulty("critical-path", 3000 * n),
    "Workflow: copies": lambda n: workflow("heft", 3000, 64, f"recovery.copies = {n}"),
    "Replication: runs": lambda n: replicas(10_000 * n, 40),
    "Replication: idle hosts": lambda n: replicas(10_000, 10_000 * n),
    "Replication: subtasks and hosts": lambda n: replicas(3, 30_000 * n, subtasks=10_000 * n),
    "Replication: copies and hosts": lambda n: replicas(300, 200 * n, copies=100 * n),
    "Deadline: jobs": lambda n: deadlines(30_000 * n),
    "Deadline: tasks in a job": lambda n: deadlines(10, tasks=5000 * n),
    "Deadline: nodes": lambda n: deadlines(3000, nodes=200 * n),
    "Deadline: domains": lambda n: deadlines(3000, domains=50 * n),
    "Data grid: jobs": lambda n: datagrid("greedy", 365, 1000, gap=1000 // n),
    "Data grid: years and files": lambda n: datagrid("loadbound-replication", 1000 * n, 10_000 * n),
    "Data grid: sites": lambda n: datagrid("loadbound-replication", 1000, 1000, sites=50 * n),
}

LARGEST = {
    "Largest: groups": chunks("finish-time", 10, cluster(4_000_000), "dispatch.groups = [2]"),
    "Largest: levels": chunks("finish-time", 10, cluster(200_000), f"dispatch.groups = {[1] * 32}"),
    "Largest: workers": chunks("ss", 10, cluster(4_000_000), FAILURES),
    "Largest: estimated tasks": chunks(
        "gss", 50_000_000, cluster(8), "workload.estimate_error = 0.1"
    ),
    "Largest: workflow": workflow("heft", 1_000_000, 16, more=", max_parents = 20"),
    "Largest: copies": replicas(1, 4_000_000, subtasks=1_000_000, copies=4),
    "Largest: runs": replicas(5_000_000, 4, copies=1),
    "Largest: tasks in a job": deadlines(1, tasks=10_000_000),
}


@dataclass
class Cost:
    code: int
    seconds: float
    megabytes: float
    errors: str


def run(program: str, text: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        path, errors, peak = (Path(folder, name) for name in ["scenario.toml", "errors", "peak"])
        path.write_text(text)
        for name, platform in PLATFORMS.items():
            Path(folder, name).write_text(platform)
        with errors.open("w") as stderr:
            # GNU time, since a child of Python starts with Python's memory as its peak.
            timer = ["time", "--quiet", "--format=%M", f"--output={peak}"]
            command = [*timer, program, "run", str(path), "--threads", "1"]
            child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=stderr)
            _, status, usage = os.wait4(child.pid, 0)
        seconds, code = usage.ru_utime + usage.ru_stime, os.waitstatus_to_exitcode(status)
        return Cost(code, seconds, int(peak.read_text()) / 1000, errors.read_text())


def quickest(program: str, text: str) -> Cost:
    best = min((run(program, text) for _ in range(3)), key=lambda cost: cost.seconds)
    if best.code != 0:
        sys.exit(best.errors)
    return best


def main(program: str, word: str = "") -> None:
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    print("| Ten times the | Time | Times as long | Memory | Times as much |\n" + "|---" * 5 + "|")
    for name, make in CASES.items():
        if word in name:
            small, large = quickest(program, make(1)), quickest(program, make(10))
            time = f"{large.seconds:.2f} s | {large.seconds / small.seconds:.1f}"
            memory = f"{large.megabytes:.0f} MB | {large.megabytes / small.megabytes:.1f}"
            print(f"| {name} | {time} | {memory} |", flush=True)

    print(f"\n| Under {CAP_BYTES / 1e9:.0f} GB | Outcome | Time | Memory |\n" + "|---" * 4 + "|")
    for name, text in LARGEST.items():
        if word in name:
            cost = run(program, text)
            outcome = {0: "runs", 2: cost.errors.partition("\n")[0]}.get(cost.code, "ABORTS")
            print(f"| {name} | {outcome} | {cost.seconds:.1f} s | {cost.megabytes:.0f} MB |")


if __name__ == "__main__":
    main(*sys.argv[1:])
