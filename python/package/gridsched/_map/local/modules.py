"""The user's own modules, as against those that are installed."""

import os
import sys
import sysconfig
from typing import Any

_INSTALLED = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep,
)

# With the size of `sys.modules` when they were found.
_names: tuple[int, list[str]] = 0, []


def own_names() -> list[str]:
    global _names
    if _names[0] != len(sys.modules):
        _names = len(sys.modules), [name for name in [*sys.modules] if _is_own(name)]
    return _names[1]


def _is_own(name: str) -> bool:
    spec = _spec(name)
    is_file = getattr(spec, "has_location", False) and name not in ("__main__", "__mp_main__")
    return is_file and not (
        spec.origin.startswith(_INSTALLED) or f"-packages{os.sep}" in spec.origin
    )


class OwnModules:
    """Notices when one is reloaded, after which kept workers have old code."""

    def __init__(self) -> None:
        self._versions: dict[str, tuple[Any, float]] = {}

    def have_changed(self) -> bool:
        before, self._versions = self._versions, {name: _version(name) for name in own_names()}
        return any(
            (now := self._versions.get(name, (None, 0.0)))[0] is not spec or now[1] != time
            for name, (spec, time) in before.items()
        )


def _spec(name: str) -> Any:
    # Asking a lazy module for an attribute would load it.
    try:
        return object.__getattribute__(sys.modules[name], "__spec__")
    except (KeyError, AttributeError):
        return None


def _version(name: str) -> tuple[Any, float]:
    """A reload makes a new spec. IPython's autoreload may patch a module in place instead."""
    spec = _spec(name)
    if "IPython.extensions.autoreload" in sys.modules and spec and os.path.exists(spec.origin):
        return spec, os.path.getmtime(spec.origin)
    return spec, 0.0
