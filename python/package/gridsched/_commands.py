"""The commands as functions. Each keyword is a flag: `reference_speed=2` is `--reference-speed 2`."""

import csv
import json
import os
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from . import _native, _text
from ._errors import InputWarning
from ._results import Result, Row
from ._run import Scenario

File = str | os.PathLike[str]


def _word(value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    return ",".join(map(_word, value)) if isinstance(value, Iterable) else str(value)


def _flags(options: Mapping[str, Any]) -> list[str]:
    flags = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is None or value is False or name == "threads":
            continue
        if value is True:
            flags.append(flag)
        elif name == "set":
            flags += [f"{flag}={change}" for change in _text.overrides(value)]
        elif isinstance(value, Mapping):
            flags += [f"{flag}={key}={_word(values)}" for key, values in value.items()]
        elif name == "check":
            flags += [f"{flag}={_word(file)}" for file in _files(value)]
        else:
            flags.append(f"{flag}={_word(value)}")
    return flags


def _files(files: File | Iterable[File]) -> list[File]:
    return [files] if isinstance(files, str | os.PathLike) else list(files)


def _call(command: list[str], files: Iterable[File], options: Mapping[str, Any]) -> Any:
    paths = [os.fspath(file) for file in files]
    arguments = ["gridsched", *command, "--json", *_flags(options), "--", *paths]
    output, notes = _native.call(arguments, options.get("threads") or 0)
    for note in notes:
        if note.startswith("warning: "):
            warnings.warn(note.removeprefix("warning: "), InputWarning, stacklevel=3)
    return json.loads(output)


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
        picture = Path(options.get("svg") or Path(scratch, "plan.svg"))
        data = _call(["plan"], [workflow], options | {"svg": picture})
        svg = picture.read_text(encoding="utf-8")
    summary = f"{data['heuristic']}: {data['makespan_s']:.6g} s; no plan beats {data['lower_bound_s']:.6g} s"
    return Result(data, data["tasks"], sentences=[summary], draw=lambda: svg)


def solve(question: Literal["replicas", "m", "hedge"], **options: Any) -> Result:
    """Counts copies or spare subtasks: `solve("replicas", p=0.5, confidence="99%")`."""
    data = _call(["solve", question], [], options)
    answer = f"{question}: {data['count']}" if "count" in data else None
    sentences = [answer, *data["notes"]] if answer else data["notes"]
    return Result(data, data.get("choices") or [_scalars(data)], sentences=sentences)


def _scalars(data: Mapping[str, Any]) -> Row:
    return {key: value for key, value in data.items() if not isinstance(value, list | dict)}


def fit(logs: File | Iterable[File], **options: Any) -> Result:
    """Works out a scenario from logs: `fit(["a.log"], check=["b.log"], out="fitted.toml")`."""
    data = _call(["fit"], _files(logs), options)
    sentences = data["findings"] + data["undetermined"]
    return Result(data, [_scalars(run) for run in data["runs"]], sentences=sentences)


def advise(subject: Scenario, **options: Any) -> Result:
    """Says what to change, given a log or a scenario.

    With `vary={"platform.clusters.0.nodes": "1..32"}` and a `deadline`, it also finds the least
    value that is on time.
    """
    with tempfile.TemporaryDirectory() as scratch:
        data = _call(["advise"], [_as_file(subject, scratch)], options)
    rows = [_scalars(row) for row in data["alternatives"] + data["what_if"]]
    return Result(data, rows or data["tried"], sentences=data["sentences"])


def sweep(
    scenario: Scenario, vary: Mapping[str, object], *, out: File | None = None, **options: Any
) -> Result:
    """Runs every combination of values: `sweep("deadline", {"seed": range(5)})`.

    The table is the folder's `results.csv`. With `out`, the folder stays, and a call resumes it.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(out or Path(scratch, "sweep"))
        data = _call(
            ["sweep"], [_as_file(scenario, scratch)], options | {"vary": vary, "out": folder}
        )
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
