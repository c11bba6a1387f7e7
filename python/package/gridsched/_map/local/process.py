"""The parent's end of one worker process."""

import contextlib
import itertools
import os
import shutil
import socket
import sys
import threading
from collections.abc import Iterable
from multiprocessing import util
from time import perf_counter
from typing import Any, NamedTuple

from . import janitor, settings, worker
from .channel import Channel
from .claims import Claims
from .loky import LokyProcess
from .modules import own_names

# How long a worker that is asked to end may take over it.
_EXIT_S = 2.0


class Surroundings(NamedTuple):
    """What a script may change between calls, and a task in a kept worker must see."""

    folder: str
    path: list[str]
    variables: dict[str, str]
    modules: dict[str, settings.Settings]

    @classmethod
    def now(cls) -> "Surroundings":
        return cls(os.getcwd(), [*sys.path], os.environ.copy(), settings.read(own_names()))


class Process:
    def __init__(
        self, variables: dict[str, str], setup: bytes, allowance: int, inherited: dict[int, Any]
    ) -> None:
        self._script = script()
        self._folder = self._script.janitor.folder / f"worker-{next(self._script.serials)}"
        self._folder.mkdir()
        self.claims = Claims(self._folder, is_new=True)
        self.serials = itertools.count(1)
        self.is_ready, self.trip_s = False, 0.0
        self._surroundings, self._variables = Surroundings.now(), variables
        ours, theirs = socket.socketpair()
        ours.setblocking(False)
        self.channel = Channel(ours)
        arguments = theirs, self._folder, allowance, inherited
        self._process = LokyProcess(
            target=worker.serve, args=arguments, env=variables, name="gridsched-worker"
        )
        with theirs:
            self._script.start(self)
        # loky has put the script's first folder in place of "" on the path.
        self.channel.put(
            ("surroundings", None, self._surroundings.path, {}, self._surroundings.modules)
        )
        self.channel.put(("start",), setup)
        self.channel.flush()

    def is_alive(self) -> bool:
        return bool(self._process.is_alive())

    def move_to(self, new: Surroundings) -> None:
        """Passes on only what has changed, so that an initializer's own changes stay."""
        old, self._surroundings = self._surroundings, new
        if new != old:
            names = (old.variables.keys() | new.variables.keys()) - self._variables.keys()
            changes = {
                name: new.variables.get(name)
                for name in names
                if new.variables.get(name) != old.variables.get(name)
            }
            folder = new.folder if new.folder != old.folder else None
            path = new.path if new.path != old.path else None
            modules = settings.changes(old.modules, new.modules)
            self.channel.put(("surroundings", folder, path, changes, modules))

    def kill(self) -> None:
        """Kills it with all that it has started. What it had sent can still be read."""
        pid = self._process.pid
        janitor.kill(pid, janitor.family(pid) if self.is_alive() else [])
        self._process.join()

    def dispose(self) -> None:
        """Frees what it held, once it is dead."""
        self._script.forget(self)
        self.channel.socket.close()
        shutil.rmtree(self._folder, ignore_errors=True)


def end(processes: Iterable[Process]) -> None:
    """Lets idle workers exit as a program does, and then kills whatever is left of them."""
    families = {it: janitor.family(it._process.pid) if it.is_alive() else [] for it in processes}
    for process in families:
        process.channel.put(("exit",))
        process.channel.flush()
    deadline = perf_counter() + _EXIT_S
    for process, family in families.items():
        # One that is still starting has nothing to save.
        while process.is_ready and process.is_alive() and perf_counter() < deadline:
            process._process.join(0.02)
        janitor.kill(process._process.pid, family)
        process._process.join()
        process.dispose()


class Script:
    """All the workers of this process, which end when it does."""

    def __init__(self) -> None:
        self.janitor = janitor.Janitor(worker.own_folder)
        self.serials = itertools.count()
        self.stocks: set[Any] = set()
        self._processes: set[Process] = set()
        self._lock = threading.RLock()
        # This runs before multiprocessing waits for its children, also in a child of its own.
        util.Finalize(None, self._exit, exitpriority=20)

    def start(self, process: Process) -> None:
        with self._lock:
            process._process.start()
            self._processes.add(process)
            self.janitor.toggle(process._process.pid)

    def forget(self, process: Process) -> None:
        with self._lock, contextlib.suppress(KeyError):
            self._processes.remove(process)
            self.janitor.toggle(process._process.pid)

    def _exit(self) -> None:
        end([process for stock in [*self.stocks] for process in stock.shut()])
        for process in [*self._processes]:
            process.kill()
            self.forget(process)
        self.janitor.dismiss()


_script: Script | None = None
_script_lock = threading.Lock()


def script() -> Script:
    global _script
    with _script_lock:
        _script = _script or Script()
        return _script


def _disown() -> None:
    global _script, _script_lock
    if _script is not None:
        _script.janitor.disown()
    _script, _script_lock = None, threading.Lock()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown)
