"""Against Snakemake itself."""

import subprocess
import sys

from gridsched import _native
from snakemake_interface_scheduler_plugins import tests as interface
from snakemake_scheduler_plugin_gridsched import Scheduler


class TestTheInterfacesOwnContract(interface.TestSchedulerBase):
    __test__ = True

    def get_scheduler_cls(self):
        return Scheduler

    def get_scheduler_settings(self):
        return None


def snakemake(folder, text, *flags, scheduler="gridsched"):
    folder.mkdir(exist_ok=True)
    (folder / "Snakefile").write_text(text)
    command = [sys.executable, "-m", "snakemake", "--scheduler", scheduler, *flags]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=300, check=False
    )


def succeed(*arguments, **keywords):
    done = snakemake(*arguments, **keywords)
    assert done.returncode == 0, done.stderr
    return done.stderr


# The checkpoint settles how many parts there are. Each part notes when it takes and frees resources.
PIPELINE = """
rule all:
    input: "out/sum", "out/shout"

checkpoint split:
    output: directory("parts")
    shell: "mkdir parts; for n in 1 2 3 4 5 6 7; do echo $n > parts/$n; done"

rule square:
    input: "parts/{n}"
    output: "out/square-{n}"
    threads: lambda wildcards: 1 + int(wildcards.n) % 3
    resources: mem_mb=lambda wildcards: 100 * int(wildcards.n), gpu=lambda wildcards: int(wildcards.n) % 2
    shell:
        "echo {threads} {resources.mem_mb} {resources.gpu} >> held; sleep 0.2;"
        "echo $(($(cat {input}) ** 2)) > {output};"
        "echo -{threads} -{resources.mem_mb} -{resources.gpu} >> held"

def squares(_):
    found = glob_wildcards(checkpoints.split.get().output[0] + "/{n,[0-9]+}")
    return expand("out/square-{n}", n=sorted(found.n))

rule add:
    input: squares
    output: "out/sum"
    shell: "echo $(($(cat {input} | paste -sd+))) > {output}"

# A pipe makes a group of these two.
rule say:
    output: pipe("said")
    shell: "echo hello > {output}"

rule shout:
    input: "said"
    output: "out/shout"
    shell: "tr a-z A-Z < {input} > {output}"
"""


def test_the_outputs_are_snakemakes_own_and_no_resource_is_exceeded(tmp_path):
    outputs, limits = {}, [4, 900, 1]
    for name in ("greedy", "gridsched"):
        flags = ["--cores", "4", "--resources", "mem_mb=900", "gpu=1"]
        succeed(tmp_path / name, PIPELINE, *flags, scheduler=name)
        outputs[name] = {
            path.name: path.read_text() for path in (tmp_path / name / "out").iterdir()
        }
    assert outputs["gridsched"] == outputs["greedy"]
    assert (outputs["gridsched"]["sum"], outputs["gridsched"]["shout"]) == ("140\n", "HELLO\n")
    held, lines = [0, 0, 0], (tmp_path / "gridsched/held").read_text().splitlines()
    assert len(lines) == 14
    for line in lines:
        held = [amount + int(change) for amount, change in zip(held, line.split(), strict=True)]
        assert all(amount <= limit for amount, limit in zip(held, limits, strict=True))


# z2 follows z1. The others stand alone.
FIVE = """
rule all:
    input: "a", "m", "z2"

rule alone:
    output: "{name,a|m|z1}"
    benchmark: "times/{name}.tsv"
    shell: "echo {output} >> order; touch {output}"

rule after:
    input: "z1"
    output: "z2"
    benchmark: "times/z2.jsonl"
    shell: "echo {output} >> order; touch {output}"
"""


def order(folder, *flags):
    log = succeed(folder, FIVE, "--cores", "1", "--forceall", *flags)
    started = (folder / "order").read_text().split()
    (folder / "order").unlink()
    return started, log


def test_it_goes_by_shape_then_by_benchmarks_and_by_priority_above_all(tmp_path):
    started, log = order(tmp_path)
    assert started[0] == "z1" and "shape of the graph" in log

    def record():
        for name, seconds in {"a": 25, "m": 100, "z1": 10}.items():
            header = (tmp_path / f"times/{name}.tsv").read_text().splitlines()[0]
            cells = [str(seconds), "0:00:00", *["NA"] * (header.count("\t") - 1)]
            (tmp_path / f"times/{name}.tsv").write_text(f"{header}\n" + "\t".join(cells) + "\n")
        (tmp_path / "times/z2.jsonl").write_text('{"s": 20, "h:m:s": "0:00:20"}\n')

    record()
    started, log = order(tmp_path)
    assert started == ["m", "z1", "a", "z2"] and "4 of 5 jobs have an earlier benchmark" in log
    record()
    assert order(tmp_path, "--prioritize", "a")[0] == ["a", "m", "z1", "z2"]


FAILING = """
rule all:
    input: "broken", "flaky", "wide"

rule broken:
    output: "broken"
    priority: 9
    shell: "false"

rule flaky:
    output: "flaky"
    priority: 8
    retries: 1
    shell: "test -e tried || (touch tried; false); touch flaky"

rule wide:
    output: "wide"
    threads: 2
    shell: "touch wide"
"""


def test_a_failed_job_frees_its_cores(tmp_path):
    assert snakemake(tmp_path, FAILING, "--cores", "2", "--keep-going").returncode == 1
    assert (tmp_path / "flaky").exists() and (tmp_path / "wide").exists()


# Each sample makes a temporary file, which its next step uses up.
SAMPLES = """
rule all:
    input: expand("w/{s}.done", s=range(12))

rule fetch:
    output: temp("w/{s}.big")
    shell: "touch {output}; ls w/*.big | wc -l >> on-disk"

rule reduce:
    input: "w/{s}.big"
    output: "w/{s}.small"
    shell: "touch {output}"

rule report:
    input: "w/{s}.small"
    output: "w/{s}.done"
    shell: "touch {output}"
"""


def test_temporary_files_do_not_pile_up(tmp_path):
    succeed(tmp_path, SAMPLES, "--cores", "2")
    # Snakemake's own schedulers keep 5 to 8, and the longest path first would keep all 12.
    assert max(map(int, (tmp_path / "on-disk").read_text().split())) <= 5


def test_a_critical_job_goes_before_one_that_frees_disk():
    def first(path_s):
        ready = [(([1.0], 10.0), 0, path_s, 0), (([1.0], 10.0), 0, 20, 1e9)]
        return _native.start_now([1.0], [([1.0], 5.0)], ready, 400, 10)

    # Two cores need 200 s for the rest, so a path of 100 s can wait for 10 s, and one of 195 s cannot.
    assert (first(100), first(195)) == ([1], [0])
