"""Worker processes between calls: those of a `Pool`, and those that `map` keeps by itself."""

import operator
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.reduction import ForkingPickler
from typing import Any

from ..pickling import Definitions
from .arrays import Arrays
from .loky import cpu_count
from .modules import OwnModules
from .process import Process, end, script

# Kept processes end after this long with no call, as joblib's do.
_IDLE_S = 300.0
# The count of cores is read from several files, which is too slow to do for every small call.
_CORES_FRESH_S = 1.0
_THREAD_VARIABLES = [
    f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
] + ["VECLIB_MAXIMUM_THREADS"]

_cores = (0, -_CORES_FRESH_S)


def _usable_cores() -> int:
    global _cores
    if time.monotonic() >= _cores[1] + _CORES_FRESH_S:
        _cores = cpu_count(), time.monotonic()
    return _cores[0]


def count_workers(workers: int | None) -> int:
    count = -1 if workers is None else operator.index(workers)
    if count == 0:
        raise ValueError("workers must be at least 1, or -1 for all cores, not 0")
    return count if count > 0 else max(_usable_cores() + 1 + count, 1)


def _thread_limits(workers: int, threads: int | None = None) -> dict[str, str]:
    """Shares the cores among the workers' thread pools, unless the user has set a limit."""
    if threads is not None:
        return dict.fromkeys(_THREAD_VARIABLES, str(threads))
    share = str(max(_usable_cores() // workers, 1))
    return {name: os.environ.get(name, share) for name in _THREAD_VARIABLES}


class _Inherited:
    """A lock, queue or shared value, which only multiprocessing can pickle, as a process starts."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (bytes(ForkingPickler.dumps(self._value)),)


class Stock:
    """Lends processes that were all set up alike, and starts them as they are needed."""

    def __init__(self, variables: dict[str, str], size: int = sys.maxsize) -> None:
        self.variables, self._size = variables, size
        self.definitions: Definitions | None = None
        self.is_closed = False
        self.used_at = time.monotonic()
        self._allowance = sys.maxsize
        self._inherited: dict[int, Any] = {}
        self._lock = threading.RLock()
        self._idle: list[Process] = []
        self._lent: set[Process] = set()
        self._waiting: dict[object, None] = {}
        self._script = script()
        self._script.stocks.add(self)

    @classmethod
    def of_size(
        cls,
        size: int,
        initializer: Callable[..., object] | None,
        initargs: tuple[Any, ...],
        max_tasks: int | None,
    ) -> "Stock":
        stock = cls(_thread_limits(size), size)
        stock._allowance = max_tasks or sys.maxsize
        if initializer is not None:
            stock._define(initializer, initargs)
        return stock

    def _define(self, initializer: Callable[..., object], initargs: tuple[Any, ...]) -> None:
        for at, argument in enumerate(initargs):
            if type(argument).__module__.startswith(("multiprocessing.", "loky.")):
                self._inherited[at] = _Inherited(argument)
        arguments = [None if at in self._inherited else it for at, it in enumerate(initargs)]
        self._arrays, self.definitions = Arrays(self._script.janitor.folder, True), Definitions()
        self.definitions.define((initializer, arguments), self._arrays.reduce_lasting)

    def _start(self) -> Process:
        setup = self.definitions.pickles[0] if self.definitions else b""
        return Process(self.variables, setup, self._allowance, self._inherited)

    def fill(self) -> None:
        with self._lock:
            while len(self._idle) + len(self._lent) < self._size:
                self._idle.append(self._start())

    def take(self, borrower: object) -> Process | None:
        """A process, or else None and a place in the queue, until `stop_waiting`."""
        with self._lock:
            self.check_open()
            self._waiting[borrower] = None
            is_first = next(iter(self._waiting)) is borrower
            if not is_first or len(self._lent) >= self._size:
                return None
            del self._waiting[borrower]
            while self._idle and not self._idle[-1].is_alive():
                end([self._idle.pop()])
            process = self._idle.pop() if self._idle else self._start()
            self._lent.add(process)
            return process

    def check_open(self) -> None:
        if self.is_closed:
            raise ValueError("the pool is closed")

    def check_owner(self) -> None:
        if self._script is not script():
            raise ValueError("a pool works only in the process that made it")

    def stop_waiting(self, borrower: object) -> None:
        with self._lock:
            self._waiting.pop(borrower, None)

    def is_wanted(self, borrower: object) -> bool:
        """Whether another borrower waits."""
        return len(self._waiting) > (borrower in self._waiting)

    def give_back(self, process: Process) -> None:
        with self._lock:
            self._lent.discard(process)
            self.used_at = time.monotonic()
            if not self.is_closed:
                self._idle.append(process)
                return
        end([process])

    def write_off(self, process: Process) -> None:
        with self._lock:
            self._lent.discard(process)

    def end_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        end(idle)

    def shut(self) -> list[Process]:
        """Lends no more, kills the processes that are lent, and gives the idle ones to `end`."""
        with self._lock:
            self.is_closed, idle, self._idle, lent = True, self._idle, [], [*self._lent]
        self._script.stocks.discard(self)
        for process in lent:
            process.kill()
        return idle

    def close(self) -> None:
        if self._script is script():
            end(self.shut())


class _Kept:
    """The stocks that `map` keeps, by their limits on threads."""

    def __init__(self) -> None:
        self.script, self._lock = script(), threading.Lock()
        self._stocks: dict[tuple[str, ...], Stock] = {}
        self._outdated: list[Stock] = []
        self._modules = OwnModules()
        threading.Thread(target=self._end_unused, name="gridsched idle", daemon=True).start()

    def get(self, variables: dict[str, str]) -> Stock:
        with self._lock:
            if self._modules.have_changed():
                for stock in self._stocks.values():
                    stock.end_idle()
                self._outdated += self._stocks.values()
                self._stocks = {}
            if (key := tuple(variables.values())) not in self._stocks:
                self._stocks[key] = Stock(variables)
            return self._stocks[key]

    def _end_unused(self) -> None:
        while True:
            time.sleep(_IDLE_S / 10)
            for stock in [*self._stocks.values(), *self._outdated]:
                if time.monotonic() > stock.used_at + _IDLE_S:
                    stock.end_idle()


_kept: _Kept | None = None


def kept_stock(workers: int, threads: int | None = None) -> Stock:
    global _kept
    if _kept is None or _kept.script is not script():
        _kept = _Kept()
    return _kept.get(_thread_limits(workers, threads))
