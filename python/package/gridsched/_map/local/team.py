"""The processes that one call has borrowed, and the chunks that each of them holds."""

import contextlib
import selectors
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import Any

from ..chunk import Broken, Event, Joined, Kept, Left, Outcome, Terms
from ..failure import Failure
from ..pickling import Definitions
from .arrays import Arrays, File
from .claims import SLOTS
from .process import Process, Surroundings, end, script
from .stock import Stock

# How often to look for dead workers, whose sockets a task's child may keep open, and at the stock.
_ROUND_S = 0.05
# A map that is abandoned waits this long for tasks to end, which saves starting their workers anew.
_GRACE_S = 0.05
# Workers cannot start at all if this many in a row have died on the way, for each that is wanted.
_MOST_FALSE_STARTS = 3
# Chunks are cut to about this size, so that large items are not all copied at once.
_CHUNK_BYTES = 32 << 20
_SLOTS = frozenset(range(SLOTS))


@dataclass(slots=True)
class _Chunk:
    lease: int
    slot: int
    sent: int
    size: int
    """How many of the tasks that were sent it still has."""
    files: set[File]
    sent_at: float
    is_queued: bool
    """Whether it was sent to a busy worker, so that its time in transit cannot be told."""
    done: int = 0


@dataclass(eq=False)
class _Member:
    process: Process
    chunks: dict[int, _Chunk] = field(default_factory=dict)
    """By serial number, in the order in which they run."""
    definitions: int = 0
    has_joined: bool = False
    is_blocked: bool = False


class Team:
    can_recall = True
    are_equal = True

    def __init__(
        self,
        function: Callable[..., Any],
        stock: Stock,
        size: int,
        timeout_s: float | None,
        are_items_fixed: bool,
        owns_stock: bool = False,
    ) -> None:
        stock.check_open()
        stock.check_owner()
        self._stock, self._owns_stock, self._size, self._timeout_s = (
            stock,
            owns_stock,
            size,
            timeout_s,
        )
        self._function, self._surroundings = function, Surroundings.now()
        self._table = Definitions(stock.definitions)
        self._arrays = Arrays(script().janitor.folder, are_items_fixed)
        self._members: set[_Member] = set()
        self._events: list[Event] = []
        self._spent_files: list[set[File]] = []
        self._item_bytes = 1.0
        self._false_starts = 0
        self._round_at = perf_counter() + _ROUND_S
        self._selector = getattr(selectors, "PollSelector", selectors.SelectSelector)()
        self._bell: tuple[socket.socket, ...] = ()
        if not are_items_fixed:
            self._bell = socket.socketpair()
            self._bell[1].setblocking(False)
            self._selector.register(self._bell[0], selectors.EVENT_READ)

    def wake(self) -> None:
        with contextlib.suppress(OSError):
            self._bell[1].send(b".")

    def wait(self, seconds: float | None, tasks: int, task_s: float | None) -> list[Event]:
        # Only now, so that the chunks just sent have found the files of the arrays that they share.
        self._spent_files.clear()
        if (now := perf_counter()) >= self._round_at:
            self._round_at = now + _ROUND_S
            self._make_round()
        self._recruit(min(self._size, tasks))
        limit_s = min(self._round_at - now, self._end_overdue_tasks())
        self._listen(0.0 if self._events else limit_s if seconds is None else min(seconds, limit_s))
        if not any(member.chunks for member in self._members):
            self._spent_files.clear()
        events, self._events = self._events, []
        return events

    def _listen(self, seconds: float) -> None:
        for key, ready in self._selector.select(seconds):
            if key.data is None:
                self._bell[0].recv(4096)
                continue
            if ready & selectors.EVENT_WRITE:
                self._flush(key.data)
            if ready & selectors.EVENT_READ and not self._receive(key.data):
                self._bury(key.data)

    def _recruit(self, wanted: int) -> None:
        if len(self._members) >= wanted:
            self._stock.stop_waiting(self)
        elif not self._table.pickles:
            self._define_function()
        while len(self._members) < wanted and (process := self._stock.take(self)):
            member = _Member(process)
            self._members.add(member)
            self._selector.register(process.channel.socket, selectors.EVENT_READ, member)
            process.move_to(self._surroundings)
            if not process.is_ready:
                self._flush(member)
                # One start at a time, so that the others are at work meanwhile.
                self._round_at = 0.0
                return
            self._join(member)

    def _define_function(self) -> None:
        try:
            self._table.define(self._function, self._arrays.reduce_lasting)
        except Exception as error:
            error.add_note(
                "gridsched: the function, with the globals that it uses, must be pickled for the "
                "workers. Make what cannot be in an `initializer`, or use a ThreadPoolExecutor."
            )
            raise

    def _join(self, member: _Member) -> None:
        member.has_joined = True
        self._events.append((member, Joined(member.process.trip_s)))

    def _make_round(self) -> None:
        self._stock.check_open()
        for member in [*self._members]:
            if not member.process.is_alive():
                self._bury(member)
            elif self._stock.is_wanted(self) and not member.chunks and not self._events_of(member):
                self._release(member)

    def _events_of(self, member: _Member) -> bool:
        return any(name is member for name, _ in self._events)

    def send(self, member: _Member, items: list[Any], terms: Terms) -> int:
        items = items[: max(int(_CHUNK_BYTES / self._item_bytes), 1)]
        files: set[File] = set()
        arrays, written = self._arrays, self._arrays.bytes_written
        reducer = partial(arrays.reduce, files)
        dump = partial(self._table.dump_items, reducer=reducer, lasting=arrays.reduce_lasting)
        try:
            body = dump(items)
        except Exception as error:
            if not (items := items[: _count_picklable(items, dump)]):
                failure = Failure(TypeError(f"cannot send the item to a worker: {error}"))
                self._events.append((member, Outcome(terms.lease, [], failure=failure)))
                return 1
            body = dump(items)
        self._item_bytes = (len(body) + arrays.bytes_written - written) / len(items)
        process, taken = member.process, {chunk.slot for chunk in member.chunks.values()}
        serial, slot = next(process.serials), min(_SLOTS - taken) if taken else 0
        chunk = _Chunk(
            terms.lease, slot, len(items), len(items), files, perf_counter(), bool(taken)
        )
        member.chunks[serial] = chunk
        process.claims.allow(slot, serial, len(items))
        for pickled in self._table.pickles[member.definitions :]:
            process.channel.put(("define",), pickled)
        member.definitions = len(self._table.pickles)
        process.channel.put(("run", slot, serial, self._timeout_s is not None, tuple(terms)), body)
        self._flush(member)
        return len(items)

    def _flush(self, member: _Member) -> None:
        channel = member.process.channel
        if (is_blocked := not channel.flush()) != member.is_blocked:
            member.is_blocked = is_blocked
            events = selectors.EVENT_READ | (selectors.EVENT_WRITE if is_blocked else 0)
            self._selector.modify(channel.socket, events, member)

    def recall(self, member: _Member, within_s: float) -> list[Kept]:
        claims, now, spare, kept = member.process.claims, perf_counter(), 0, []
        if running := claims.running():
            _, count, before_s, current_s = running
            # A task that has already run for long says more about the next than the mean does.
            if count > 1:
                spare = int(min(within_s / max(before_s / (count - 1), current_s, 1e-9), 1e18))
        for serial, chunk in [*member.chunks.items()]:
            started = claims.started(serial, chunk.size)
            extra = min(spare, chunk.size - started)
            spare -= extra
            self._cut(member, serial, started + extra)
            kept.append(
                Kept(chunk.lease, chunk.size, max(now - chunk.sent_at - member.process.trip_s, 0.0))
            )
        return kept

    def cancel(self, member: _Member, lease: int) -> None:
        for serial, chunk in [*member.chunks.items()]:
            if chunk.lease == lease and not self._cut(member, serial, 0):
                self._events.append((member, Outcome(lease, [])))

    def _cut(self, member: _Member, serial: int, wanted: int) -> int:
        """A chunk that is cut to nothing is dropped, and no outcome will come."""
        chunk = member.chunks[serial]
        if wanted < chunk.size:
            chunk.size = member.process.claims.lower(chunk.slot, serial, chunk.size, wanted)
        if not chunk.size:
            self._spent_files.append(member.chunks.pop(serial).files)
        return chunk.size

    def _receive(self, member: _Member) -> bool:
        """False if the worker is gone."""
        if (messages := member.process.channel.receive()) is None:
            return False
        for (kind, *fields), body in messages:
            if kind == "ready":
                self._on_ready(member, body)
            elif member in self._members:
                self._on_results(member, body, *fields)
        return True

    def _on_ready(self, member: _Member, body: bytearray) -> None:
        failure = (
            (self._stock.definitions or self._table).load_results(body, Outcome(0, [])).failure
        )
        if failure is not None:
            error = failure.error()
            error.add_note("gridsched: raised by the initializer")
            raise error
        member.process.is_ready, self._false_starts = True, 0
        self._join(member)

    def _on_results(
        self,
        member: _Member,
        body: bytearray,
        serial: int,
        is_last: bool,
        is_leaving: bool,
        is_unreadable: bool,
        busy_s: float,
        loading_s: float,
        spans_s: list[float] | None,
    ) -> None:
        if (chunk := member.chunks.get(serial)) is not None:
            age_s = perf_counter() - chunk.sent_at
            if not chunk.is_queued:
                member.process.trip_s = max(age_s - busy_s - loading_s, 0.0)
            held_s = max(age_s - member.process.trip_s, 0.0)
            outcome = Outcome(chunk.lease, [], busy_s, spans_s, None, is_last, held_s)
            chunk.done += len(self._table.load_results(body, outcome).values)
            if is_unreadable and chunk.sent > 1:
                outcome.failure, outcome.is_unreadable = None, True
            self._events.append((member, outcome))
            if is_last:
                self._spent_files.append(member.chunks.pop(serial).files)
        if is_leaving:
            self._remove(member, Left())
            self._stock.write_off(member.process)
            threading.Thread(target=end, args=[[member.process]], daemon=True).start()

    def _end_overdue_tasks(self) -> float:
        """Gives the seconds until another task can be overdue."""
        if (limit_s := self._timeout_s) is None:
            return _ROUND_S
        soonest_s = limit_s
        for member in [it for it in self._members if it.chunks]:
            if running := member.process.claims.running():
                serial, count, _, current_s = running
                if current_s >= limit_s:
                    self._bury(member, overdue=(serial, count, current_s))
                else:
                    soonest_s = min(soonest_s, limit_s - current_s)
        return soonest_s

    def _bury(self, member: _Member, overdue: tuple[int, int, float] | None = None) -> None:
        """Kills a worker that is dead or overdue, with its children, and reads its last results."""
        if member not in self._members:
            return
        process = member.process
        for serial in [*member.chunks] if overdue else []:
            self._cut(member, serial, 0)
        process.kill()
        self._stock.check_open()
        with selectors.DefaultSelector() as last_words:
            last_words.register(process.channel.socket, selectors.EVENT_READ)
            while member in self._members and last_words.select(0) and self._receive(member):
                pass
        if member not in self._members:
            return
        left = Left()
        if overdue:
            self._time_out(member, *overdue)
        elif member.chunks:
            serial, chunk = next(iter(member.chunks.items()))
            left = Left(chunk.lease, process.claims.started(serial, chunk.size))
        self._remove(member, left)
        self._stock.write_off(process)
        process.dispose()
        self._false_starts += not process.is_ready
        if self._false_starts >= _MOST_FALSE_STARTS * self._size:
            raise Broken("worker processes die as they start")

    def _time_out(self, member: _Member, serial: int, count: int, seconds: float) -> None:
        """Fails the overdue task, unless its result came just before the kill."""
        if (chunk := member.chunks.get(serial)) and chunk.done == count - 1:
            failure = Failure(TimeoutError(f"the task was ended after {self._timeout_s:g} s"))
            busy_s = perf_counter() - chunk.sent_at
            self._events.append((member, Outcome(chunk.lease, [], busy_s, [seconds], failure)))

    def _remove(self, member: _Member, event: Left) -> None:
        self._members.remove(member)
        self._selector.unregister(member.process.channel.socket)
        if member.has_joined:
            self._events.append((member, event))

    def _release(self, member: _Member) -> None:
        self._remove(member, Left())
        if member.definitions:
            member.process.channel.put(("forget",))
            # Otherwise the message goes with the next call's, and the worker is not woken for it.
            if self._arrays.lasting or len(self._table.pickles[0]) > _CHUNK_BYTES / 32:
                member.process.channel.flush()
        self._stock.give_back(member.process)

    def close(self, is_orderly: bool) -> None:
        self._stock.stop_waiting(self)
        try:
            if is_orderly:
                self._release_in_time()
        finally:
            for member in self._members:
                member.process.kill()
                self._stock.write_off(member.process)
                member.process.dispose()
            self._members.clear()
            self._spent_files.clear()
            self._arrays.lasting.clear()
            for end_of_bell in self._bell:
                end_of_bell.close()
            if self._owns_stock:
                self._stock.close()

    def _release_in_time(self) -> None:
        for member in self._members:
            for serial in [*member.chunks]:
                self._cut(member, serial, 0)
        deadline = perf_counter() + _GRACE_S
        while not self._stock.is_closed:
            for member in [it for it in self._members if not it.chunks]:
                self._release(member)
            if not self._members or perf_counter() > deadline:
                return
            # No one wants these results, nor to hear that one cannot be loaded.
            try:
                self._listen(deadline - perf_counter())
            except Exception:
                return


def _count_picklable(items: list[Any], dump: Callable[[list[Any]], object]) -> int:
    """The position of the first item that `dump` refuses, given that it refused them together."""
    for position, item in enumerate(items):
        try:
            dump([item])
        except Exception:
            return position
    return 0
