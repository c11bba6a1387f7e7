"""A task's exception, on its way from a worker to the caller."""

import traceback
from types import FunctionType
from typing import Any

import cloudpickle


class RemoteTraceback(Exception):
    """Shows the worker's traceback as the cause of a task's exception."""


class Failure:
    def __init__(self, error: BaseException, trace: str = "") -> None:
        self._error, self._trace = error, trace

    @classmethod
    def caught(cls, error: BaseException) -> "Failure":
        return cls(error, "".join(traceback.format_exception(error)))

    def error(self, position: int | None = None) -> BaseException:
        """The exception for the caller, marked with its item's position."""
        error = self._error
        # Written directly, since an exception may be a frozen dataclass.
        if position is not None:
            note = f"gridsched: raised for the item at position {position}"
            notes = [*getattr(error, "__notes__", ()), note]
            vars(error).update(item_position=position, __notes__=notes)
        if error.__traceback__ is None and self._trace:
            cause = RemoteTraceback("\n" + self._trace.rstrip())
            BaseException.__setattr__(error, "__cause__", cause)
        return error

    def __reduce__(self) -> tuple[Any, ...]:
        return Failure, (_Portable(self._error), self._trace)


class _Portable:
    """Unpickles as the exception, with text in place of whatever part cannot be pickled.

    Pickle alone calls the class with `args`, which fails, or garbles the message, whenever
    `__init__` takes other arguments than it passes on.
    """

    def __init__(self, error: BaseException) -> None:
        self._error = error

    def __reduce__(self) -> tuple[Any, ...]:
        error, kind = self._error, type(self._error)
        has_own_way = any(
            isinstance(it, FunctionType) for it in (kind.__reduce__, kind.__reduce_ex__)
        )
        if has_own_way and _can_pickle(error):
            return _same, (error,)
        if not _can_pickle(kind):
            return RuntimeError, (f"{kind.__name__}: {error}",)
        _, arguments, *states = _native_base(kind).__reduce__(error)
        state = dict(*filter(None, states))
        if isinstance(error, AttributeError):
            # It holds the whole object that lacked the attribute.
            state.pop("obj", None)
        for name in getattr(kind, "__slots__", ()):
            if not name.startswith("__") and hasattr(error, name):
                state[name] = getattr(error, name)
        state = {name: _portable(value) for name, value in state.items()}
        return _rebuild, (kind, [_portable(argument) for argument in arguments], state)


def _portable(value: object) -> object:
    if isinstance(value, BaseException):
        return _Portable(value)
    return value if _can_pickle(value) else repr(value)


def _can_pickle(value: object) -> bool:
    try:
        cloudpickle.dumps(value)
    except Exception:
        return False
    return True


def _native_base(kind: type[BaseException]) -> Any:
    """The nearest ancestor that is not made or pickled by code in Python."""
    return next(
        base
        for base in kind.__mro__
        if issubclass(base, BaseException)
        and not any(
            isinstance(getattr(base, name), FunctionType)
            for name in ("__new__", "__init__", "__reduce__")
        )
    )


def _same(error: BaseException) -> BaseException:
    return error


def _rebuild(kind: type[BaseException], arguments: list[Any], state: dict[str, Any]) -> Any:
    base = _native_base(kind)
    error = base.__new__(kind, *arguments)
    base.__init__(error, *arguments)
    for name, value in state.items():
        BaseException.__setattr__(error, name, value)
    return error
