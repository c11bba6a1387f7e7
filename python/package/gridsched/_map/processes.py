"""The default pool. Unlike the standard one, it knows which process runs what, and outlives a death."""

import multiprocessing
import os
import pickle
import signal
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from .._errors import WorkerDied
from .chunk import Chunk, Died, Event, Joined, dumps, run_pickled

# A process that died may have left its pipe open in a child of its own.
_LIVENESS_S = 1.0


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _serve(function: Callable[[Any], Any] | bytes, pipe: Connection) -> None:
    # The parent ends its workers on Ctrl-C. Unlike ignoring it, a handler lets it reach the
    # programs that a task has started.
    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    loaded = pickle.loads(function) if isinstance(function, bytes) else function
    pipe.send_bytes(b"")
    try:
        while chunk := pipe.recv_bytes():
            pipe.send_bytes(run_pickled(loaded, chunk))
    except EOFError:
        pass
    except BaseException:
        traceback.print_exc()


class Processes:
    def __init__(self, function: Callable[[Any], Any], count: int | None) -> None:
        self._context = multiprocessing.get_context()
        # A forked process inherits the function, whatever it holds.
        self._function = function if self._context.get_start_method() == "fork" else dumps(function)
        self._count = count or _cores()
        self._processes: dict[Connection, BaseProcess] = {}
        self._joined: set[Connection] = set()
        self._busy: set[Connection] = set()

    def _start(self) -> None:
        ours, theirs = self._context.Pipe()
        process = self._context.Process(target=_serve, args=(self._function, theirs))
        self._processes[ours] = process
        process.start()
        theirs.close()

    def wait(self, seconds: float | None) -> list[Event]:
        # One at a time, so that the first are at work while the rest start.
        if len(self._processes) < self._count:
            self._start()
            seconds = 0.0
        seconds = _LIVENESS_S if seconds is None else min(seconds, _LIVENESS_S)
        if ready := wait(self._processes, seconds):
            return [self._receive(pipe) for pipe in ready if isinstance(pipe, Connection)]
        dead = [pipe for pipe, process in self._processes.items() if not process.is_alive()]
        return [self._remove(pipe) for pipe in dead]

    def _receive(self, pipe: Connection) -> Event:
        try:
            message = pipe.recv_bytes()
        except (EOFError, OSError):
            return self._remove(pipe)
        self._joined.add(pipe)
        self._busy.discard(pipe)
        return pipe, pickle.loads(message) if message else Joined()

    def _remove(self, pipe: Connection) -> Event:
        self._busy.add(pipe)
        self._end([pipe])
        if pipe not in self._joined:
            raise WorkerDied(
                "a worker process died as it started; in a script, call gridsched.map under "
                '`if __name__ == "__main__":`'
            )
        return pipe, Died()

    def send(self, worker: Connection, chunk: Chunk) -> None:
        self._busy.add(worker)
        message = dumps(chunk)
        try:
            worker.send_bytes(message)
        except OSError:
            pass  # The next wait finds it dead.

    def _end(self, pipes: list[Connection]) -> None:
        """An idle process is asked to end, so that it flushes what its tasks printed."""
        started = [pipe for pipe in pipes if self._processes[pipe].pid is not None]
        for pipe in started:
            try:
                if pipe in self._busy or pipe not in self._joined:
                    self._processes[pipe].kill()
                else:
                    pipe.send_bytes(b"")
            except OSError:
                pass
        for pipe in started:
            process = self._processes.pop(pipe)
            process.join(_LIVENESS_S)
            process.kill()
            process.join()
            pipe.close()

    def close(self) -> None:
        self._end(list(self._processes))
