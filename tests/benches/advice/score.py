"""Scores `gridsched advise` by following its advice.

python3 score.py PATH/TO/gridsched [COUNT [FIRST_SEED]]    the table
python3 score.py --log SEED                                one case's log
"""

import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cases


@dataclass
class Verdict:
    seed: int
    family: str
    is_false: bool = False
    """The true gain is over 5 points below the promised range, or the advice costs over 5%."""
    is_wall_right: bool = False
    is_cause_right: bool | None = None
    captured: float | None = None
    """The true gain over that of the obvious remedy."""
    error: float | None = None
    """Between the promised gain and the true one."""


def judge(program: str, draw: Callable[[int], cases.Case], seed: int) -> Verdict:
    case = draw(seed)
    verdict = Verdict(
        seed,
        case.family,
        is_cause_right=False if case.kinds else None,
        captured=0 if case.possible > 0.1 else None,
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.log")
        path.write_text(case.log)
        done = subprocess.run(
            [program, "advise", path, "--json", "--threads", "1", *case.flags],
            capture_output=True,
            text=True,
            check=False,
        )
    if done.returncode:
        return verdict
    advice = json.loads(done.stdout)
    true, promised = case.follow(advice), advice["best"].get("gain") or 0
    least = (advice["best"].get("gain_range") or [promised])[0]
    verdict.is_false = true < max(least, 0) - 0.05
    verdict.is_wall_right = math.isclose(advice.get("wall_s") or 0, case.wall_s, rel_tol=0.02)
    if case.kinds and advice.get("causes"):
        first = advice["causes"][0]
        verdict.is_cause_right = first["kind"] in case.kinds and case.subject in (
            first.get("subject") or ""
        )
    if verdict.captured is not None:
        verdict.captured, verdict.error = (
            max(0, min(1, true / case.possible)),
            min(1, abs(promised - true)),
        )
    return verdict


def run(program: str, draw: Callable[[int], cases.Case], seeds: Iterable[int]) -> list[Verdict]:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(partial(judge, program, draw), seeds))


def summary(verdicts: list[Verdict]) -> list[float]:
    """False promises, wall time right, cause right, gain captured, and the median error of a promise."""

    def over(name: str, reduce: Callable[[list[float]], float]) -> float:
        values = [value for verdict in verdicts if (value := getattr(verdict, name)) is not None]
        return reduce(values) if values else math.nan

    means = [
        over(name, statistics.fmean)
        for name in ("is_false", "is_wall_right", "is_cause_right", "captured")
    ]
    return [*means, over("error", statistics.median)]


def main(program: str, count: str = "300", first: str = "0") -> None:
    table(run(program, cases.draw, range(int(first), int(first) + int(count))))


def table(verdicts: list[Verdict]) -> None:
    print(
        f"{'family':28}{'cases':>6}{'false':>7}{'wall':>7}{'cause':>7}{'gain':>7}{'error':>7}  seeds of false promises"
    )
    for family in [*sorted({verdict.family for verdict in verdicts}), "all"]:
        own = [verdict for verdict in verdicts if family in (verdict.family, "all")]
        cells = "".join(" " * 7 if math.isnan(value) else f"{value:7.0%}" for value in summary(own))
        print(
            f"{family:28}{len(own):6}{cells} ",
            *[verdict.seed for verdict in own if verdict.is_false][:5],
        )


if __name__ == "__main__":
    if sys.argv[1] == "--log":
        print(cases.draw(int(sys.argv[2])).log, end="")
    else:
        main(*sys.argv[1:])
