"""Pickles for other processes, in which the script's own classes and functions keep their identity.

A worker never runs the script, so cloudpickle sends what the script defines by value. Here that is
done once for each map. From then on both sides refer to a definition by a token, so a result's
class is the script's very class, and all the script's functions share one set of globals.
"""

import functools
import io
import pickle
import sys
import threading
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

import cloudpickle

from .chunk import Outcome
from .failure import Failure

Reducer = Callable[[Any], Any]
"""Another way to pickle some objects. It gives `NotImplemented` for the rest."""

_CachedFunction = type(functools.cache(abs))
_PLAIN_TYPES = frozenset([int, float, bool, str, bytes, type(None)])
_loading = threading.local()


class Definitions:
    """One side's table of the definitions that both sides have."""

    def __init__(self, inherited: "Definitions | None" = None) -> None:
        self.script_globals: dict[str, Any] = inherited.script_globals if inherited else {}
        self.pickles: list[bytes] = []
        """What the other side must `learn`, in order, before it loads anything else."""
        self.objects: dict[int, Any] = {}
        self.tokens: dict[int, int] = {}
        # Functions are sent anew, and so bring the present values of their globals.
        known = inherited.objects.items() if inherited else ()
        self._add((token, it) for token, it in known if isinstance(it, type))

    def _add(self, definitions: Iterable[tuple[int, Any]]) -> None:
        for token, definition in definitions:
            self.objects[token], self.tokens[id(definition)] = definition, token

    def define(self, value: object, reducer: Reducer | None = None) -> None:
        """Adds a pickle of `value`, with the definitions that it needs."""
        met: list[tuple[int, Any]] = []
        script = vars(sys.modules["__main__"])
        names = {name: script[name] for name in ("__name__", "__package__") if name in script}
        self.pickles.append(_Sender(self, reducer, met=met).pickled((value, met, names)))
        self._add(met)

    def learn(self, pickled: bytes, kept: Iterable[str]) -> Any:
        """Loads one of the other side's `pickles`. The globals named in `kept` keep their values."""
        value, met, names = self._load(pickled, kept)
        self.script_globals.update(names)
        self._add(met)
        return value

    def dump_items(
        self, items: list[Any], reducer: Reducer | None = None, lasting: Reducer | None = None
    ) -> bytes:
        """`lasting` is the reducer for any definitions that the items are the first to need."""
        if are_plain(items):
            return pickle.dumps(items)
        return _Sender(self, reducer, lasting=lasting).pickled(items)

    def dump_results(
        self, values: list[Any], failure: Failure | None, reducer: Reducer | None = None
    ) -> bytes:
        """Pickles what `load_results` reads. A `Failure` takes the place of a value that cannot be."""

        def checked(value: object) -> object:
            try:
                _Pickler(self, None).pickled(value)
            except Exception as error:
                return Failure(TypeError(f"cannot send the result back: {error}"))
            return value

        if failure is None and are_plain(values):
            return pickle.dumps((values, None, False))
        try:
            return _Pickler(self, reducer).pickled((values, failure, False))
        except Exception:
            return _Pickler(self, reducer).pickled(([*map(checked, values)], failure, True))

    def load_results(self, pickled: bytes | bytearray, into: Outcome) -> Outcome:
        into.values, into.failure, into.has_failed_values = self.load(pickled)
        return into

    def load(self, pickled: bytes | bytearray | memoryview) -> Any:
        return self._load(pickled, self.script_globals)

    def _load(self, pickled: bytes | bytearray | memoryview, kept: Iterable[str]) -> Any:
        # A function that is unpickled writes the sender's values into its globals.
        known = self.script_globals
        before = {name: known[name] for name in kept if name in known}
        outer, _loading.table = getattr(_loading, "table", None), self
        try:
            return pickle.loads(pickled)
        finally:
            _loading.table = outer
            known.update(before)


def are_plain(values: list[Any]) -> bool:
    """Whether they are all numbers, text or None, which refer to nothing else."""
    return _PLAIN_TYPES.issuperset(map(type, values))


def _defined(token: int) -> Any:
    return _loading.table.objects[token]


def _script_globals() -> Any:
    return _loading.table.script_globals


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class _ScriptGlobals:
    def __reduce__(self) -> tuple[Any, ...]:
        return _script_globals, ()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, table: Definitions, reducer: Reducer | None) -> None:
        self._file, self._table, self._reducer = io.BytesIO(), table, reducer
        super().__init__(self._file)

    def pickled(self, value: object) -> bytes:
        self.dump(value)
        return self._file.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if (token := self._table.tokens.get(id(value))) is not None:
            return _defined, (token,)
        if isinstance(value, (type, FunctionType)):
            return self._reduce_definition(value)
        if type(value) is _CachedFunction and value.__module__ == "__main__":
            return _cached, (value.__wrapped__, value.cache_parameters())
        return self._reducer(value) if self._reducer else NotImplemented

    def _reduce_definition(self, value: Any) -> Any:
        return super().reducer_override(value)


class _Sender(_Pickler):
    """The parent's pickler. It notes new definitions in `met`, or else has them sent ahead."""

    def __init__(
        self,
        table: Definitions,
        reducer: Reducer | None,
        met: list[tuple[int, Any]] | None = None,
        lasting: Reducer | None = None,
    ) -> None:
        super().__init__(table, reducer)
        self._met, self._lasting = met, lasting
        self.globals_ref[id(vars(sys.modules["__main__"]))] = _ScriptGlobals()

    def _reduce_definition(self, value: Any) -> Any:
        reduced = super()._reduce_definition(value)
        if reduced is NotImplemented:
            return reduced
        if self._met is not None:
            self._met.append((id(value), value))
        # Each item may bring a closure of its own, and those must not pile up.
        elif isinstance(value, type) or "<" not in value.__qualname__:
            self._table.define(value, self._lasting)
            return _defined, (id(value),)
        return reduced
