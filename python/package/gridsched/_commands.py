"""The commands as functions. Each keyword is a flag: `reference_speed=2` is `--reference-speed 2`."""

import csv
import json
import math
import os
import sys
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from . import _native, _text
from ._errors import InputError, InputWarning
from ._results import Result, Row
from ._run import Scenario

File = str | os.PathLike[str]

PROGRAM = [sys.executable, "-P", "-m", "gridsched"]
"""How a script starts the command. With -P, a folder of that name beside it is not imported."""


def _plain(value: Any) -> Any:
    """A value as JSON can hold it."""
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        value = value.tolist()
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if isinstance(value, Iterable):
        return [_plain(item) for item in value]
    is_plain = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else str(value)


def _axes(vary: Mapping[str, object] | str) -> list[str]:
    """Each key with its values, which are a list, or text such as "1..64:x2"."""

    def text(values: Any) -> str:
        return ",".join(map(text, values)) if isinstance(values, list) else str(values)

    if isinstance(vary, str):
        return [vary]
    return [f"{key}={text(_plain(values))}" for key, values in vary.items()]


def _request(options: Mapping[str, Any], **given: object) -> tuple[str, int]:
    """The keywords as JSON, and the number of threads. None and False leave an option out."""
    keywords = {**options, **given}
    keywords = {name: it for name, it in keywords.items() if it is not None and it is not False}
    threads = keywords.pop("threads", 0)
    if "set" in keywords:
        keywords["set"] = _text.overrides(keywords["set"])
    return json.dumps({name: _plain(value) for name, value in keywords.items()}), threads


def _read(answer: tuple[str, list[str]]) -> Any:
    document, cautions = answer
    for caution in cautions:
        warnings.warn(caution, InputWarning, stacklevel=3)
    return json.loads(document)


def _files(files: File | Iterable[File]) -> list[File]:
    return [files] if isinstance(files, str | os.PathLike) else list(files)


def _as_file(scenario: Scenario, scratch: str) -> File:
    """A dict goes into a file, with the paths in it made absolute."""

    def anchored(key: object, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {inner: anchored(inner, item) for inner, item in value.items()}
        if isinstance(value, list | tuple):
            return [anchored(None, item) for item in value]
        names_file = isinstance(value, str) and key in _PATH_KEYS
        return os.path.abspath(value) if names_file or isinstance(value, os.PathLike) else value

    if not isinstance(scenario, Mapping):
        return scenario
    path = Path(scratch, "dict.toml")
    path.write_text(_text.toml(anchored(None, scenario)), encoding="utf-8")
    return path


_PATH_KEYS = {"file", "estimates"}


def plan(workflow: Any, **options: Any) -> Result:
    """Gives each task a processor and a start time: `plan(graph, speeds=[1, 2], bandwidth=1e8)`.

    `workflow` is a file or a NetworkX `DiGraph`. A node's `work` or `weight` is its seconds at
    speed 1, and it may have `cores` and `memory`. An edge has `bytes` or a `weight`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        if not isinstance(workflow, str | os.PathLike):
            text, workflow = _text.dot(workflow), Path(scratch, "graph.dot")
            workflow.write_text(text, encoding="utf-8")
        if "platform" in options:
            options["platform"] = _as_file(options["platform"], scratch)
        answer, svg = _native.plan(*_request(options, workflow=workflow))
    data = _read(answer)
    summary = f"{data['heuristic']}: {data['makespan_s']:.6g} s; no plan beats {data['lower_bound_s']:.6g} s"
    return Result(data, data["tasks"], sentences=[summary], draw=lambda: svg)


def solve(question: Literal["replicas", "m", "hedge"], **options: Any) -> Result:
    """Counts copies or spare subtasks: `solve("replicas", p=0.5, confidence="99%")`."""
    solvers = {
        "replicas": _native.solve_replicas,
        "m": _native.solve_m,
        "hedge": _native.solve_hedge,
    }
    if question not in solvers:
        raise InputError(f"unknown question {question!r}", help=f"ask one of {', '.join(solvers)}")
    data = _read(solvers[question](*_request(options)))
    answer = f"{question}: {data['count']}" if "count" in data else None
    sentences = [answer, *data["notes"]] if answer else data["notes"]
    return Result(data, data.get("choices") or [_scalars(data)], sentences=sentences)


def _scalars(data: Mapping[str, Any]) -> Row:
    return {key: value for key, value in data.items() if not isinstance(value, list | dict)}


def fit(logs: File | Iterable[File], **options: Any) -> Result:
    """Works out a scenario from logs: `fit(["a.log"], check=["b.log"], out="fitted.toml")`."""
    check = _files(options.get("check") or [])
    data = _read(_native.fit(*_request(options, logs=_files(logs), check=check)))
    sentences = data["findings"] + data["undetermined"]
    return Result(data, [_scalars(run) for run in data["runs"]], sentences=sentences)


def advise(subject: Scenario, *more_logs: File, **options: Any) -> Result:
    """Says what to change, given a scenario, or the logs of one or more runs of a job.

    With `vary={"platform.clusters.0.nodes": "1..32"}` and a `deadline`, it also finds the least
    value that is on time; with several keys, the cheapest mix.
    """
    vary = _axes(options.get("vary") or {})
    with tempfile.TemporaryDirectory() as scratch:
        given = {"input": _as_file(subject, scratch), "more_logs": more_logs, "vary": vary}
        data = _read(_native.advise(*_request(options, **given)))
    rows = [_scalars(row) for row in data["alternatives"] + data["what_if"]]
    return Result(data, rows or data["tried"], sentences=data["sentences"])


def sweep(
    scenario: Scenario, vary: Mapping[str, object], *, out: File | None = None, **options: Any
) -> Result:
    """Runs every combination of values: `sweep("deadline", {"seed": range(5)})`.

    The table is the folder's `results.csv`. With `out`, the folder stays, and a call resumes it.
    """
    if options.get("slurm") and (out is None or isinstance(scenario, Mapping)):
        raise InputError(
            "Slurm's jobs need files that last", help="give `out`, and a file or preset"
        )
    with tempfile.TemporaryDirectory() as scratch:
        folder, path = Path(out or Path(scratch, "sweep")), _as_file(scenario, scratch)
        request = _request(options, scenario=path, vary=_axes(vary), out=folder)
        data = _read(_native.sweep(*request, PROGRAM))
        if data["done"] < data["points"]:
            return Result(data, [])
        with open(folder / "results.csv", encoding="utf-8", newline="") as file:
            rows = [
                {key: _number(text) for key, text in row.items()} for row in csv.DictReader(file)
            ]
    return Result(data | {"rows": rows}, rows)


def _number(text: str) -> object:
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            pass
    return text or None
