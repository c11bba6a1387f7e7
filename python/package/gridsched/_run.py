"""Simulating one scenario."""

import copy
import functools
import json
import os
import tomllib
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _native, _text
from ._coordinator import ReadyPolicy
from ._errors import InputWarning
from ._own import ChunkPolicy, Heuristic
from ._results import Result, policy_rows

Scenario = str | os.PathLike[str] | Mapping[str, Any]
Own = ChunkPolicy | Heuristic | ReadyPolicy
Policy = str | Mapping[str, Any] | Own | type[Own]


def presets() -> dict[str, dict[str, Any]]:
    """The built-in scenarios by name, as dicts to change and run."""
    return {name: tomllib.loads(text) for name, text in _native.presets()}


def run(
    scenario: Scenario,
    *,
    set: Mapping[str, object] | None = None,
    policies: Iterable[Policy] | None = None,
    values: bool = False,
    threads: int | None = None,
) -> Result:
    """Simulates a preset, a TOML file or a dict, and compares its policies.

    `set` changes keys, as in `{"workload.tasks": 1000}`. `policies` replaces the scenario's own,
    and may hold a `ChunkPolicy`, `Heuristic` or `ReadyPolicy` of yours. `values` keeps each run's
    metrics.
    """
    changes, own = dict(set or {}), dict[str, Callable[[], object]]()
    if policies is None and isinstance(scenario, Mapping):
        policies = scenario.get("policies")
    if policies is not None:
        listed = [policies] if isinstance(policies, str) else policies
        named = [_register(policy, own) for policy in listed]
        if isinstance(scenario, Mapping):
            scenario = {**scenario, "policies": named}
        else:
            changes["policies"] = named
    name, text = (
        ("dict", _text.toml(scenario)) if isinstance(scenario, Mapping) else (scenario, None)
    )
    # Policies in Python take turns at the GIL, so more threads would only wait for it.
    threads = 1 if own else threads or 0
    loaded = _native.Scenario(name, text, _text.overrides(changes), list(own.items()), threads)
    report = json.loads(loaded.run(values))
    for warning in report["warnings"]:
        warnings.warn(warning, InputWarning, stacklevel=2)
    return Result(report, policy_rows(report), draw=loaded.gantt)


def _register(policy: Policy, own: dict[str, Callable[[], object]]) -> object:
    """The entry for the scenario's list. A policy in Python goes into `own` under a new name."""
    if isinstance(policy, str | Mapping):
        return policy
    instance = policy() if isinstance(policy, type) else policy
    if not isinstance(instance, Own):
        raise TypeError(f"{policy!r} is neither a gridsched.ChunkPolicy, Heuristic nor ReadyPolicy")
    name = str(getattr(instance, "name", type(instance).__name__)).lower()
    if name in own:
        name += f"-{len(own) + 1}"
    own[name] = functools.partial(copy.deepcopy, instance)
    return name
