"""Any `concurrent.futures` executor, with one future under way for each of its workers.

Functions, items and results travel as under the executor's own `map`, so a task sees what the
executor's initializer has set.
"""

import pickle
import queue
import uuid
from collections.abc import Callable
from concurrent import futures
from multiprocessing.reduction import ForkingPickler
from typing import Any

from .chunk import Broken, Event, Joined, Kept, Outcome, Terms, run_chunk
from .pickling import Definitions


class Executor:
    can_recall = False

    def __init__(self, function: Callable[..., Any], executor: Any, count: int) -> None:
        self.are_equal = isinstance(
            executor, futures.ThreadPoolExecutor | futures.ProcessPoolExecutor
        )
        self._executor, self._function = executor, function
        self._count, self._joined = count, 0
        self._running: dict[Any, int] = {}
        self._ended: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def wait(self, seconds: float | None, tasks: int, task_s: float | None) -> list[Event]:
        if self._joined < self._count:
            joining, self._joined = range(self._joined, self._count), self._count
            return [(slot, Joined()) for slot in joining]
        try:
            ended = [self._ended.get(timeout=seconds)]
        except queue.Empty:
            return []
        ended += [self._ended.get() for _ in range(self._ended.qsize())]
        try:
            return [event for it in ended if it is not None for event in self._events(it)]
        except futures.BrokenExecutor as cause:
            raise Broken("a worker died, and that broke the executor") from cause

    def _events(self, future: Any) -> list[Event]:
        return [(self._running.pop(future), future.result())]

    def wake(self) -> None:
        self._ended.put(None)

    def send(self, worker: int, items: list[Any], terms: Terms) -> int:
        self._submit(worker, run_chunk, self._function, items, terms)
        return len(items)

    def _submit(self, worker: int, *call: Any) -> Any:
        try:
            future = self._executor.submit(*call)
        except futures.BrokenExecutor as error:
            future = futures.Future()
            future.set_exception(error)
        self._running[future] = worker
        future.add_done_callback(self._ended.put)
        return future

    def recall(self, worker: int, within_s: float) -> list[Kept]:
        return []

    def cancel(self, worker: int, lease: int) -> None:
        pass

    def close(self, is_orderly: bool) -> None:
        for future in self._running:
            future.cancel()


class ProcessExecutor(Executor):
    """The standard pool of processes, whose pickles only name a function.

    What it could not send, such as a lambda or a function newer than its workers, goes by value.
    """

    def __init__(self, function: Callable[..., Any], executor: Any, count: int) -> None:
        super().__init__(function, executor, count)
        self._name, self._definitions = uuid.uuid4(), Definitions()
        self._named: dict[Any, tuple[list[Any], Terms]] = {}

    def send(self, worker: int, items: list[Any], terms: Terms) -> int:
        table = self._definitions
        if not table.pickles:
            try:
                call = bytes(ForkingPickler.dumps((self._function, items)))
            except Exception:
                table.define(self._function)
            else:
                self._named[self._submit(worker, _run_named, call, terms)] = items, terms
                return len(items)
        pickled = table.dump_items(items)
        self._submit(worker, _run_by_value, self._name, [*table.pickles], pickled, terms)
        return len(items)

    def _events(self, future: Any) -> list[Event]:
        worker, reply = self._running.pop(future), future.result()
        chunk = self._named.pop(future, None)
        if reply is None and chunk is not None:
            if not self._definitions.pickles:
                self._definitions.define(self._function)
            self.send(worker, *chunk)
            return []
        outcome, pickled = reply
        return [(worker, self._definitions.load_results(pickled, outcome))]


def _run_named(call: bytes, terms: Terms) -> tuple[Outcome, bytes] | None:
    try:
        function, items = pickle.loads(call)
    except (AttributeError, ImportError):
        return None
    outcome = run_chunk(function, items, terms)
    try:
        return _apart(
            outcome, bytes(ForkingPickler.dumps((outcome.values, outcome.failure, False)))
        )
    except Exception:
        return _apart(outcome, Definitions().dump_results(outcome.values, outcome.failure))


# In a worker: the latest map's definitions, and the values that its pickles gave.
_learnt: dict[uuid.UUID, tuple[Definitions, list[Any]]] = {}


def _run_by_value(
    name: uuid.UUID, pickles: list[bytes], items: bytes, terms: Terms
) -> tuple[Outcome, bytes]:
    if name not in _learnt:
        _learnt.clear()
    table, values = _learnt.setdefault(name, (Definitions(), []))
    values += [table.learn(it, [*table.script_globals]) for it in pickles[len(values) :]]
    outcome = run_chunk(values[0], table.load(items), terms)
    return _apart(outcome, table.dump_results(outcome.values, outcome.failure))


def _apart(outcome: Outcome, pickled: bytes) -> tuple[Outcome, bytes]:
    outcome.values, outcome.failure = [], None
    return outcome, pickled
