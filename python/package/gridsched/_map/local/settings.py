"""The settings in the user's own modules: their public globals that hold plain data.

A worker imports a module afresh, so without this a task would miss the script's `config.SCALE = 5`.
"""

import contextlib
import io
import pickle
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec
from pathlib import PurePath
from types import FunctionType, ModuleType, NoneType
from typing import Any, NamedTuple

# Settings are compared at every call, which would be slow for a large table.
_MOST_BYTES = 64 << 10
_SCALARS = frozenset([int, float, bool, str, bytes, NoneType])
_CODE = frozenset([FunctionType, ModuleType, type])


class Settings(NamedTuple):
    pickles: dict[str, bytes]
    objects: list[str]
    """The globals that hold something else, and stay behind."""


class _SmallFile(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > _MOST_BYTES:
            raise pickle.PicklingError
        return super().write(data)


class _PlainPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Only what is no built-in scalar or collection comes here."""
        kind = value if type(value) is type else type(value)
        if issubclass(kind, PurePath) and kind.__module__.startswith("pathlib"):
            return NotImplemented
        raise pickle.PicklingError


def _pickled(value: object) -> bytes | None:
    file = _SmallFile()
    try:
        _PlainPickler(file).dump(value)
    except (pickle.PicklingError, RuntimeError):
        return None
    return file.getvalue()


def read(modules: Iterable[str]) -> dict[str, Settings]:
    """The settings of each of these modules that has any."""
    found = {}
    for module in modules:
        # Asking a lazy module for an attribute would load it.
        if type(loaded := sys.modules.get(module)) is not ModuleType:
            continue
        settings = Settings({}, [])
        for name, value in [*vars(loaded).items()]:
            if type(value) in _CODE or name.startswith("__"):
                continue
            if not name.startswith("_") and (pickled := _pickled(value)):
                settings.pickles[name] = pickled
            elif type(value) not in _SCALARS:
                settings.objects.append(name)
        if settings.pickles:
            found[module] = settings
    return found


def changes(old: dict[str, Settings], new: dict[str, Settings]) -> dict[str, Settings]:
    changed = {}
    for module, (pickles, objects) in new.items():
        before = old[module].pickles if module in old else {}
        if differing := {name: it for name, it in pickles.items() if before.get(name) != it}:
            changed[module] = Settings(differing, objects)
    return changed


class Receiver:
    """In a worker, gives each module its settings: at once, or else as it is imported."""

    def __init__(self) -> None:
        self._waiting: dict[str, Settings] = {}
        sys.meta_path.insert(0, self)

    def receive(self, changed: dict[str, Settings]) -> None:
        for module, settings in changed.items():
            if module in sys.modules:
                _apply(sys.modules[module], settings)
            else:
                earlier = self._waiting.get(module, settings).pickles
                self._waiting[module] = Settings(earlier | settings.pickles, settings.objects)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        if name not in self._waiting:
            return None
        others = (it for it in sys.meta_path if it is not self and hasattr(it, "find_spec"))
        spec = next(filter(None, (it.find_spec(name, path, target) for it in others)), None)
        loader: Any = spec and spec.loader
        # Only a file's own loader can be changed: others serve several modules.
        if getattr(loader, "name", None) == name:
            execute = loader.exec_module

            def execute_and_apply(module: ModuleType) -> None:
                execute(module)
                del loader.exec_module
                with contextlib.suppress(KeyError):
                    _apply(module, self._waiting.pop(name))

            loader.exec_module = execute_and_apply
        return spec


def _apply(module: ModuleType, settings: Settings) -> None:
    known = vars(module)
    # Beside a connection or a model that is made on first use, a flag may say that it has been.
    lacks_objects = any(known.get(name, ...) is None for name in settings.objects)
    for name, pickled in settings.pickles.items():
        old: Any = known.get(name)
        new: Any = pickle.loads(pickled)
        if lacks_objects and type(new) is bool or name in known and _pickled(old) == pickled:
            continue
        # A collection is changed in place, since other names may refer to it.
        if type(old) is list and type(new) is list:
            old[:] = new
        elif {type(old), type(new)} in ({dict}, {set}):
            old.clear()
            old.update(new)
        else:
            known[name] = new
