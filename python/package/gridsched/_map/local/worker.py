"""What runs in a worker process."""

import contextlib
import importlib
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from types import FunctionType, ModuleType, NoneType
from typing import Any, NamedTuple

from ..._native import run_tasks
from ..chunk import Outcome, Scoped, Terms
from ..failure import Failure
from ..pickling import Definitions
from .arrays import reduce_result
from .channel import Channel
from .claims import Claims
from .settings import Receiver, Settings

# A result waits no longer than this for the rest of its chunk, unless a task holds the GIL.
_DELIVERY_S = 0.05
# An initializer can change a global of these types only by assigning it.
_UNCHANGING = (int, float, str, bytes, NoneType, os.PathLike, FunctionType, ModuleType, type)

own_folder: Path | None = None
"""In a worker, the folder that its parent will remove."""


class Report(NamedTuple):
    """What comes with a chunk's next results."""

    serial: int
    is_last: bool
    is_leaving: bool
    """Whether the worker has run all the tasks that it may."""
    is_unreadable: bool
    busy_s: float
    loading_s: float
    """The time that it took to load definitions, before the chunk began."""
    spans_s: list[float] | None


def serve(
    connection: socket.socket, folder: Path, allowance: int, inherited: dict[int, Any]
) -> None:
    """Runs at most `allowance` tasks. `inherited` has those `initargs` that only a start can pass."""
    global own_folder
    own_folder = folder
    if sys.platform != "win32":
        # In a group of its own, all that its tasks start can be killed, and Ctrl-C is left to the
        # parent. The terminal would stop such a group for using it.
        os.setpgid(0, 0)
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    else:
        signal.signal(signal.SIGINT, lambda *_: None)
    connection.setblocking(True)
    _Worker(Channel(connection), folder, allowance, inherited).serve()


class _Worker:
    def __init__(
        self, channel: Channel, folder: Path, allowance: int, inherited: dict[int, Any]
    ) -> None:
        self._channel, self._claims = channel, Claims(folder)
        self._allowance, self._inherited = allowance, inherited
        self._courier = _Courier(channel, partial(reduce_result, folder))
        self._base: Definitions | None = None
        self._initialized: set[str] = set()
        self._lasting: set[str] = set()
        self._settings = Receiver()
        self._on_forget()

    def serve(self) -> None:
        while (messages := self._channel.receive()) is not None:
            for (kind, *fields), body in messages:
                if kind == "exit" or not self._allowance:
                    return
                getattr(self, f"_on_{kind}")(*fields, *([body] if body else []))

    def _on_start(self, pickled: bytes | None = None) -> None:
        table, failure = Definitions(), None
        try:
            if pickled is not None:
                initializer, arguments = table.learn(pickled, ())
                before = dict(table.script_globals)
                initializer(*(self._inherited.get(at, it) for at, it in enumerate(arguments)))
                self._base, self._initialized = table, _changed(before, table.script_globals)
                self._lasting = {*table.script_globals}
                self._on_forget()
        except BaseException as error:
            failure = Failure.caught(error)
        _flush_output()
        self._channel.put(("ready",), table.dump_results([], failure))
        self._channel.flush()

    def _on_surroundings(
        self,
        folder: str | None,
        path: list[str] | None,
        variables: dict[str, str | None],
        modules: dict[str, Settings],
    ) -> None:
        if folder is not None:
            with contextlib.suppress(OSError):
                os.chdir(folder)
        if path is not None:
            sys.path[:] = path
        importlib.invalidate_caches()
        self._settings.receive(modules)
        for name, value in variables.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    def _on_forget(self) -> None:
        self._table = Definitions(self._base)
        for name in self._table.script_globals.keys() - self._lasting:
            del self._table.script_globals[name]
        self._function: Callable[..., Any] | None = None
        self._scope: Callable[[], contextlib.AbstractContextManager[object]] = (
            contextlib.nullcontext
        )
        self._fault: Failure | None = None
        self._loading_s = 0.0

    def _on_define(self, pickled: bytes) -> None:
        """A map's first definition is its function."""
        start, table = perf_counter(), self._table
        try:
            if self._function is None:
                self._function = function = table.learn(pickled, self._initialized)
                if isinstance(function, Scoped):
                    self._function, self._scope = function.function, function.scope
            else:
                table.learn(pickled, table.script_globals)
        except BaseException as error:
            self._fault = self._fault or Failure.caught(error)
        self._loading_s += perf_counter() - start

    def _on_run(
        self, slot: int, serial: int, is_stepwise: bool, fields: Any, pickled: bytes
    ) -> None:
        terms, loading_s, self._loading_s = Terms(*fields), self._loading_s, 0.0
        outcome = self._courier.begin(self._table, serial, terms, loading_s)
        outcome.failure = self._fault
        try:
            # Even a chunk that was taken back is answered: the parent may think that it has started.
            if self._fault is None and self._claims.allows_any(slot, serial):
                outcome.is_unreadable = True
                items, outcome.is_unreadable = self._table.load(pickled), False
                with self._scope():
                    self._run(outcome, items, terms, (slot, serial), is_stepwise)
        except BaseException as error:
            outcome.failure = Failure.caught(error)
        self._allowance -= len(outcome.values) + (outcome.failure is not None)
        _flush_output()
        self._courier.end(is_leaving=not self._allowance)

    def _run(
        self,
        outcome: Outcome,
        items: list[Any],
        terms: Terms,
        chunk: tuple[int, int],
        is_stepwise: bool,
    ) -> None:
        """If `is_stepwise`, each result is sent before the next task starts, so a kill loses none."""
        assert self._function is not None
        size, claims, values = min(len(items), self._allowance), self._claims, outcome.values
        deadline = perf_counter() + terms.budget_s
        if size > 1 and not is_stepwise:
            self._courier.watch()
        while True:
            stop = len(values) + 1 if is_stepwise else size
            claims.begin()
            try:
                run_tasks(
                    self._function,
                    items,
                    terms.is_starred,
                    values,
                    stop,
                    terms.budget_s,
                    outcome.spans_s,
                    claims.for_loop(*chunk),
                )
            finally:
                claims.end()
            if not stop == len(values) < size or perf_counter() > deadline:
                return
            _flush_output()
            self._courier.deliver()


class _Courier:
    """Sends a chunk's results: the last at its end, and the others from a thread as it runs."""

    def __init__(self, channel: Channel, reducer: Callable[[Any], Any]) -> None:
        self._channel, self._reducer = channel, reducer
        self._lock, self._is_watching = threading.Lock(), threading.Event()
        self._outcome: Outcome | None = None
        threading.Thread(target=self._deliver_often, name="gridsched results", daemon=True).start()

    def begin(self, table: Definitions, serial: int, terms: Terms, loading_s: float) -> Outcome:
        self._table, self._serial, self._loading_s = table, serial, loading_s
        self._start, self._sent = perf_counter(), 0
        self._outcome = Outcome(terms.lease, [], spans_s=[] if terms.is_timed else None)
        return self._outcome

    def watch(self) -> None:
        if not self._is_watching.is_set():
            self._is_watching.set()

    def _deliver_often(self) -> None:
        while self._is_watching.wait():
            time.sleep(_DELIVERY_S)
            self._is_watching.clear()
            self.deliver()
            if self._outcome is not None:
                self._is_watching.set()

    def deliver(self) -> None:
        """Sends the results so far."""
        with self._lock:
            if self._outcome is not None and len(self._outcome.values) > self._sent:
                self._send(self._outcome, None, (False, False, False))

    def end(self, is_leaving: bool) -> None:
        with self._lock:
            outcome, self._outcome = self._outcome, None
            assert outcome is not None
            self._send(outcome, outcome.failure, (True, is_leaving, outcome.is_unreadable))
            del self._table

    def _send(self, outcome: Outcome, failure: Failure | None, flags: tuple[bool, ...]) -> None:
        """The flags are those of a `Report`, which goes as a plain tuple since that is quicker."""
        first, values = self._sent, outcome.values[self._sent :]
        end, body = first + len(values), self._table.dump_results(values, failure, self._reducer)
        spans_s = outcome.spans_s and outcome.spans_s[first : end + (failure is not None)]
        times = perf_counter() - self._start, self._loading_s, spans_s
        self._channel.put(("results", self._serial, *flags, *times), body)
        self._channel.flush()
        outcome.values[first:end], self._sent = [None] * len(values), end


def _changed(before: dict[str, Any], after: dict[str, Any]) -> set[str]:
    """The globals that an initializer has assigned, or may have changed in place."""
    return {
        name
        for name, value in after.items()
        if name not in before or before[name] is not value or not isinstance(value, _UNCHANGING)
    }


def _flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (AttributeError, OSError, ValueError):
            pass
