"""Python values, written as the scenarios and workflows that the library reads."""

import json
import numbers
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ._errors import InputError

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


def toml_value(value: object) -> str:
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        value = value.tolist()
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, numbers.Real):
        return str(value) if isinstance(value, int) else repr(float(value))
    if isinstance(value, Mapping):
        return "{ " + ", ".join(_assignments(value)) + " }"
    if isinstance(value, Iterable):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    raise InputError(f"a scenario cannot hold {value!r}", help="give text, numbers, lists or dicts")


def _assignments(table: Mapping[Any, object]) -> list[str]:
    given = ((str(key), value) for key, value in table.items() if value is not None)
    return [
        f"{key if _BARE_KEY.fullmatch(key) else toml_value(key)} = {toml_value(value)}"
        for key, value in given
    ]


def toml(scenario: Mapping[str, object]) -> str:
    """A line for each key. A dict in a program need not state its format's version."""
    return "".join(line + "\n" for line in _assignments({"version": 1, **scenario}))


def overrides(changes: Mapping[str, object] | None) -> list[str]:
    """The values of `--set`, where None removes a key."""
    items = (changes or {}).items()
    return [f"{key}={'' if value is None else toml_value(value)}" for key, value in items]


# The DOT reader's name for each attribute that a NetworkX graph may have.
_NODE_KEYS = {"weight": "size", "work": "size"} | {
    key: key for key in ("size", "cores", "memory", "label")
}
_EDGE_KEYS = {"weight": "size", "bytes": "size", "size": "size"}


def dot(graph: Any) -> str:
    """A NetworkX graph. Other attributes go along, for the reader to say if it leaves one out."""
    if not graph.is_directed():
        raise InputError("a workflow is a directed graph", help="give a networkx.DiGraph")
    if len({str(node) for node in graph}) < len(graph):
        raise InputError("two nodes of the graph have the same name as text", help="rename one")

    def quoted(value: object) -> str:
        return '"' + str(value).replace("\\", "\\\\").replace('"', '\\"') + '"'

    def listed(data: Mapping[str, object], names: Mapping[str, str]) -> str:
        if data.get("resources"):
            raise InputError("`plan` reads no named resources from a graph", help="use `run`")
        pairs = (f"{quoted(names.get(key, key))}={quoted(value)}" for key, value in data.items())
        return f"[{', '.join(pairs)}]"

    nodes = (f"{quoted(node)} {listed(data, _NODE_KEYS)}" for node, data in graph.nodes(data=True))
    edges = (
        f"{quoted(parent)} -> {quoted(child)} {listed(data, _EDGE_KEYS)}"
        for parent, child, data in graph.edges(data=True)
    )
    return "\n".join(["digraph {", *nodes, *edges, "}"])
