"""The processes that one call has borrowed: getting them, hearing from them, and losing them."""

import contextlib
import selectors
import socket
import threading
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

from ..chunk import Broken, Event, Joined, Kept, Left, Outcome, Scoped, Terms
from ..failure import Failure
from ..pickling import Definitions
from .arrays import Arrays, File
from .claims import Running
from .member import Member
from .process import Surroundings, end, script
from .stock import Stock
from .worker import Report

# How often to look for dead workers, whose sockets a task's child may keep open, and at the stock.
_ROUND_S = 0.05
# A map that is abandoned waits this long for tasks to end, which saves starting their workers anew.
_GRACE_S = 0.05
# Workers cannot start at all if this many in a row have died on the way, for each that is wanted.
_MOST_FALSE_STARTS = 3
# Chunks are cut to about this size, so that large items are not all copied at once.
_CHUNK_BYTES = 32 << 20
# Definitions above this size are dropped by the workers as soon as a call ends.
_FORGOTTEN_BYTES = 1 << 20


class Team:
    can_recall = True
    are_equal = True

    def __init__(
        self,
        function: Callable[..., Any] | Scoped,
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
        self._members: set[Member] = set()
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
        if not any(member.is_busy for member in self._members):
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
            member = Member(process, self._table, self._spent_files)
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

    def _join(self, member: Member) -> None:
        member.has_joined = True
        self._events.append((member, Joined(member.process.trip_s)))

    def _make_round(self) -> None:
        self._stock.check_open()
        for member in [*self._members]:
            if not member.process.is_alive():
                self._bury(member)
            elif self._stock.is_wanted(self) and not member.is_busy and not self._events_of(member):
                self._release(member)

    def _events_of(self, member: Member) -> bool:
        return any(name is member for name, _ in self._events)

    def send(self, member: Member, items: list[Any], terms: Terms) -> int:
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
        member.put(body, len(items), files, terms, is_stepwise=self._timeout_s is not None)
        self._flush(member)
        return len(items)

    def _flush(self, member: Member) -> None:
        channel = member.process.channel
        if (is_blocked := not channel.flush()) != member.is_blocked:
            member.is_blocked = is_blocked
            events = selectors.EVENT_READ | (selectors.EVENT_WRITE if is_blocked else 0)
            self._selector.modify(channel.socket, events, member)

    def recall(self, member: Member, within_s: float) -> list[Kept]:
        return member.recall(within_s)

    def cancel(self, member: Member, lease: int) -> None:
        self._events += [(member, Outcome(dropped, [])) for dropped in member.stop(lease)]

    def _receive(self, member: Member) -> bool:
        """False if the worker is gone."""
        if (messages := member.process.channel.receive()) is None:
            return False
        for (kind, *fields), body in messages:
            if kind == "ready":
                self._on_ready(member, body)
            elif member in self._members:
                self._on_results(member, Report(*fields), body)
        return True

    def _on_ready(self, member: Member, body: bytearray) -> None:
        failure = (
            (self._stock.definitions or self._table).load_results(body, Outcome(0, [])).failure
        )
        if failure is not None:
            error = failure.error()
            error.add_note("gridsched: raised by the initializer")
            raise error
        member.process.is_ready, self._false_starts = True, 0
        self._join(member)

    def _on_results(self, member: Member, report: Report, body: bytearray) -> None:
        if outcome := member.read(report, body):
            self._events.append((member, outcome))
        if report.is_leaving:
            self._remove(member, Left())
            self._stock.write_off(member.process)
            threading.Thread(target=end, args=[[member.process]], daemon=True).start()

    def _end_overdue_tasks(self) -> float:
        """Gives the seconds until another task can be overdue."""
        if (limit_s := self._timeout_s) is None:
            return _ROUND_S
        soonest_s = limit_s
        for member in [it for it in self._members if it.is_busy]:
            if (task := member.process.claims.running()) and task.current_s >= limit_s:
                self._bury(member, overdue=task)
            elif task:
                soonest_s = min(soonest_s, limit_s - task.current_s)
        return soonest_s

    def _bury(self, member: Member, overdue: Running | None = None) -> None:
        """Kills a worker that is dead or overdue, with its children, and reads its last results."""
        if member not in self._members:
            return
        process = member.process
        if overdue:
            member.stop()
        process.kill()
        self._stock.check_open()
        with selectors.DefaultSelector() as last_words:
            last_words.register(process.channel.socket, selectors.EVENT_READ)
            while member in self._members and last_words.select(0) and self._receive(member):
                pass
        if member not in self._members:
            return
        if overdue and (outcome := member.timeout(overdue, self._timeout_s or 0.0)):
            self._events.append((member, outcome))
        self._remove(member, Left() if overdue else member.death())
        self._stock.write_off(process)
        process.dispose()
        self._false_starts += not process.is_ready
        if self._false_starts >= _MOST_FALSE_STARTS * self._size:
            raise Broken("worker processes die as they start")

    def _remove(self, member: Member, event: Left) -> None:
        self._members.remove(member)
        self._selector.unregister(member.process.channel.socket)
        if member.has_joined:
            self._events.append((member, event))

    def _release(self, member: Member) -> None:
        self._remove(member, Left())
        member.put_forget()
        # Otherwise the message goes with the next call's, and the worker is not woken for it.
        if self._arrays.lasting or sum(map(len, self._table.pickles)) > _FORGOTTEN_BYTES:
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
            member.stop()
        deadline = perf_counter() + _GRACE_S
        while not self._stock.is_closed:
            for member in [it for it in self._members if not it.is_busy]:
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
