"""Pastes the advice into the real tool, checks that the outputs are the same, and measures the gain.

Usage: remedies.py GRIDSCHED parallel|pytest|snakemake|slurm...

Tasks sleep, so it needs little CPU time. `slurm` must run under
`scripts/with-slurm --accounting`. The exit code is 1 if any advice changed the outputs.
"""

import json
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

GRIDSCHED = str(Path(sys.argv[1]).resolve())
SACCT_FIELDS = (
    "JobID,JobName,User,Submit,Eligible,Start,End,Elapsed,State,NodeList,AllocCPUS,ReqMem,MaxRSS,"
    "TotalCPU,Timelimit,ExitCode"
)


@dataclass
class Run:
    seconds: float
    outputs: dict[str, Any]


@dataclass
class Trial:
    job: str
    advice: dict[str, Any]
    before: Run
    after: Run


def advise(folder: Path, *arguments: str | Path) -> dict[str, Any]:
    command = [GRIDSCHED, "advise", *map(str, arguments), "--json"]
    return json.loads(
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    )


def shell(folder: Path, script: str) -> str:
    done = subprocess.run(
        ["bash", "-c", script], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(f"{script}\nfailed:\n{done.stdout}{done.stderr}")
    return done.stdout


def measure(folder: Path, script: str) -> Run:
    """Runs a script that writes its outputs to `out`, which starts empty."""
    out = folder / "out"
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    start = time.monotonic()
    shell(folder, script)
    seconds = time.monotonic() - start
    return Run(seconds, {file.name: file.read_bytes() for file in out.iterdir()})


def parallel(folder: Path) -> Iterator[Trial]:
    draw = random.Random(1)
    names = ["a b", "it's", "$HOME", "x;y", '"q"', "{}", "é", "*", "back\\slash", "-n"]
    uneven = [draw.lognormvariate(-1.5, 0.8) for _ in range(118)] + [3.0, 6.0]
    jobs = {
        "120 uneven commands with awkward arguments": uneven,
        "2,000 commands of 1 to 3 ms": [draw.uniform(0.001, 0.003) for _ in range(2000)],
        "40 equal commands": [0.5] * 40,
    }
    for job, sleeps in jobs.items():
        rows = (f"{seconds:.3f}\t{names[n % len(names)]}\n" for n, seconds in enumerate(sleeps))
        (folder / "arguments").write_text("".join(rows))
        # Appending shows a command that ran twice.
        command = shlex.quote('sleep {1}; printf "%s\\n" {2} >> out/{#}')
        options = "--will-cite -j4 --colsep '\\t' --joblog job.log"
        before = measure(folder, f"parallel {options} {command} :::: arguments")
        advice = advise(folder, "job.log")
        paste = advice["best"]["paste"]
        yield Trial(job, advice, before, measure(folder, paste) if paste else before)


TESTS = """
import time
import pytest

@pytest.fixture(scope="class")
def database():
    time.sleep(4)

@pytest.mark.usefixtures("database")
class TestQueries:
    @pytest.mark.parametrize("table", ["users", "order items", "a.b", "x::y", "é", "a/b", "[1]"])
    def test_select(self, table):
        time.sleep(0.3)

@pytest.mark.usefixtures("database")
class TestWrites:
    @pytest.mark.parametrize("rows", range(12))
    def test_insert(self, rows):
        time.sleep(0.2)

@pytest.mark.parametrize("seconds", [0.1, 0.2, 0.4, 0.8, 1.6, 3.2])
@pytest.mark.parametrize("mode", ["fast", "safe"])
def test_wait(seconds, mode):
    time.sleep(seconds)
"""


def run_shards(folder: Path, shards: list[list[str]]) -> Run:
    """The outputs are how often each test passed."""
    commands = (
        shlex.join(["pytest", "-p", "no:cacheprovider", f"--junitxml=out/{n}.xml", *shard])
        for n, shard in enumerate(shards)
    )
    run = measure(folder, " & ".join([*commands, "wait"]))
    passes: dict[str, int] = {}
    for report in run.outputs.values():
        for case in ElementTree.fromstring(report).iter("testcase"):
            name = f"{case.get('classname')} {case.get('name')}"
            passes[name] = passes.get(name, 0) + (len(case) == 0)
    return Run(run.seconds, passes)


def pytest(folder: Path) -> Iterator[Trial]:
    (folder / "tests" / "unit").mkdir(parents=True)
    (folder / "tests" / "unit" / "test_store.py").write_text(TESTS)
    before = run_shards(folder, [["tests"]])
    shutil.copy(folder / "out" / "0.xml", folder / "junit.xml")
    advice = advise(folder, "junit.xml", "--workers", "4")
    after = run_shards(folder, advice["order"])
    yield Trial("31 tests with two fixtures of 4 s, in 4 shards", advice, before, after)


IDLE_THREADS = """
rule all:
    input: expand("out/{sample}.called", sample=range(12))

rule align:
    output: "out/{sample}.aligned"
    benchmark: "benchmarks/align/{sample}.tsv"
    threads: 4
    resources: mem_mb=6000
    shell: "sleep 8; echo {wildcards.sample} >> {output}"

rule call:
    input: "out/{sample}.aligned"
    output: "out/{sample}.called"
    benchmark: "benchmarks/call/{sample}.tsv"
    shell: "sleep 2; cat {input} >> {output}"
"""

LONG_CHAIN = """
rule all:
    input: expand("out/{sample}.counted", sample=range(24)), "out/report"

rule count:
    output: "out/{sample}.counted"
    benchmark: "benchmarks/count/{sample}.tsv"
    shell: "sleep 4; echo {wildcards.sample} >> {output}"

rule assemble:
    output: "out/assembly"
    benchmark: "benchmarks/assemble.tsv"
    shell: "sleep 4; echo assembly >> {output}"

rule report:
    input: "out/assembly"
    output: "out/report"
    benchmark: "benchmarks/report.tsv"
    shell: "sleep 24; cat {input} >> {output}"
"""


def snakemake(folder: Path) -> Iterator[Trial]:
    for job, rules, options in [
        ("12 jobs that hold 4 threads and use none", IDLE_THREADS, "--cores 8"),
        ("A long chain beside 24 short jobs", LONG_CHAIN, "--cores 4"),
    ]:
        run = Path(tempfile.mkdtemp(dir=folder))
        (run / "Snakefile").write_text(rules)
        before = measure(run, f"snakemake {options}")
        [log] = run.glob(".snakemake/log/*.log")
        advice = advise(run, log.relative_to(run), "benchmarks")
        after = before
        if paste := advice["best"]["paste"]:
            (run / "profile").mkdir()
            (run / "profile" / "config.yaml").write_text(paste)
            after = measure(run, f"snakemake {options} --profile profile")
        yield Trial(job, advice, before, after)


def submit(folder: Path, header: str, body: str) -> Run:
    (folder / "job.sh").write_text(f"#!/bin/bash\n#SBATCH --output=/dev/null\n{header}\n{body}\n")
    wait = 'while [ -n "$(squeue --noheader)" ]; do sleep 0.25; done'
    return measure(folder, f"sbatch --parsable job.sh > id && {wait}")


def slurm(folder: Path) -> Iterator[Trial]:
    note = "echo $SLURM_ARRAY_TASK_ID >> out/$SLURM_ARRAY_TASK_ID"
    uneven = f"sleep $((8 + SLURM_ARRAY_TASK_ID % 3)); {note}"
    for job, options, body in [
        ("12 jobs that hold 4 cores and use none", "--array=0-11 -c4 --mem=6G", uneven),
        ("12 jobs under `%2`", "--array=0-11%2 --mem=200M", uneven),
        ("160 jobs of 0.3 s", "--array=0-159 --mem=200M", f"sleep 0.3; {note}"),
    ]:
        header = f"#SBATCH --job-name=work --time=1:00:00 {options}"
        before = submit(folder, header, body)
        # The accounting daemon hears of the last jobs a few seconds later.
        shell(folder, f"sleep 6; sacct -P -j $(cat id) -o {SACCT_FIELDS} > sacct.txt")
        advice = advise(folder, "sacct.txt")
        paste = advice["best"]["paste"]
        yield Trial(
            job, advice, before, submit(folder, f"{header}\n{paste}", body) if paste else before
        )


TOOLS: dict[str, Callable[[Path], Iterator[Trial]]] = {
    tool.__name__: tool for tool in (parallel, pytest, snakemake, slurm)
}


def row(tool: str, trial: Trial) -> str:
    best, before, after = trial.advice["best"], trial.before, trial.after
    promised = "None" if best["gain"] is None else f"{best['gain']:.0%}"
    if best["gain_range"]:
        promised += " ({:.0%} to {:.0%})".format(*best["gain_range"])
    measured = f"{1 - after.seconds / before.seconds:.0%}"
    outputs = "Same" if after.outputs == before.outputs else "DIFFERENT"
    followed = [best["setting"], promised, measured, outputs]
    unchanged = ["No change", "", "", ""]
    cells = [
        tool,
        trial.job,
        f"{before.seconds:.1f}",
        *(unchanged if after is before else followed),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    print("| Tool | Job | Took (s) | Advice | Promised gain | Measured | Outputs |")
    print("|---|---|---|---|---|---|---|")
    are_same = True
    for tool in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as folder:
            for trial in TOOLS[tool](Path(folder)):
                assert trial.before.outputs, f"{trial.job} made nothing"
                are_same &= trial.after.outputs == trial.before.outputs
                print(row(tool, trial), flush=True)
    return 0 if are_same else 1


if __name__ == "__main__":
    sys.exit(main())
