"""A process that a call has borrowed, and the chunks that it holds."""

from dataclasses import dataclass
from time import perf_counter

from ..chunk import Kept, Left, Outcome, Terms
from ..failure import Failure
from ..pickling import Definitions
from .arrays import File
from .claims import SLOTS, Running
from .process import Process
from .worker import Report

_SLOTS = frozenset(range(SLOTS))
# A worker keeps at least this much work. A shorter delay may be only the system's sharing of the
# cores, and moving tasks for it costs more than it saves.
_TIME_SLICE_S = 0.003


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


class Member:
    def __init__(self, process: Process, table: Definitions, spent: list[set[File]]) -> None:
        """`spent` gets the files of each chunk that ends."""
        self.process, self._table, self._spent = process, table, spent
        self.has_joined = self.is_blocked = False
        self._definitions = 0
        self._chunks: dict[int, _Chunk] = {}
        """By serial number, in the order in which they run."""

    @property
    def is_busy(self) -> bool:
        return bool(self._chunks)

    def put(
        self, body: bytes, size: int, files: set[File], terms: Terms, is_stepwise: bool
    ) -> None:
        """Queues a chunk's message, after the definitions that the worker lacks."""
        process, chunks, pickles = self.process, self._chunks, self._table.pickles
        slot = min(_SLOTS - {chunk.slot for chunk in chunks.values()}) if chunks else 0
        serial = next(process.serials)
        chunks[serial] = _Chunk(terms.lease, slot, size, size, files, perf_counter(), bool(chunks))
        process.claims.allow(slot, serial, size)
        while self._definitions < len(pickles):
            process.channel.put(("define",), pickles[self._definitions])
            self._definitions += 1
        process.channel.put(("run", slot, serial, is_stepwise, tuple(terms)), body)

    def put_forget(self) -> None:
        if self._definitions:
            self.process.channel.put(("forget",))

    def recall(self, within_s: float) -> list[Kept]:
        claims, now, kept = self.process.claims, perf_counter(), []
        # A task that has already run for long says more about the next than the mean does.
        if running := claims.running():
            task_s = max(running.before_s / max(running.claimed - 1, 1), running.current_s)
        else:
            task_s = now - min((chunk.sent_at for chunk in self._chunks.values()), default=now)
        spare = int(min(max(within_s, _TIME_SLICE_S) / max(task_s, 1e-9), 1e18))
        for serial, chunk in [*self._chunks.items()]:
            started = claims.started(serial, chunk.size)
            extra = min(spare, chunk.size - started)
            spare -= extra
            self._cut(serial, started + extra)
            kept.append(Kept(chunk.lease, chunk.size, self._held_s(chunk, now)))
        return kept

    def stop(self, lease: int | None = None) -> list[int]:
        """Lets one chunk, or all, start no more tasks. Gives the leases that had started none."""
        chosen = [it for it in self._chunks.items() if lease in (None, it[1].lease)]
        return [chunk.lease for serial, chunk in chosen if not self._cut(serial, 0)]

    def _cut(self, serial: int, wanted: int) -> int:
        """A chunk that is cut to nothing is dropped, and no outcome will come."""
        chunk = self._chunks[serial]
        if wanted < chunk.size:
            chunk.size = self.process.claims.lower(chunk.slot, serial, chunk.size, wanted)
        if not chunk.size:
            self._spent.append(self._chunks.pop(serial).files)
        return chunk.size

    def _held_s(self, chunk: _Chunk, now: float) -> float:
        return max(now - chunk.sent_at - self.process.trip_s, 0.0)

    def read(self, report: Report, body: bytearray) -> Outcome | None:
        if (chunk := self._chunks.get(report.serial)) is None:
            return None
        now = perf_counter()
        if not chunk.is_queued:
            self.process.trip_s = max(now - chunk.sent_at - report.busy_s - report.loading_s, 0.0)
        held_s = self._held_s(chunk, now)
        outcome = Outcome(
            chunk.lease, [], report.busy_s, report.spans_s, None, report.is_last, held_s
        )
        chunk.done += len(self._table.load_results(body, outcome).values)
        if report.is_unreadable and chunk.sent > 1:
            outcome.failure, outcome.is_unreadable = None, True
        if report.is_last:
            self._spent.append(self._chunks.pop(report.serial).files)
        return outcome

    def death(self) -> Left:
        """What it was running, once it is dead and all its reports have been read."""
        for serial, chunk in self._chunks.items():
            return Left(chunk.lease, self.process.claims.started(serial, chunk.size))
        return Left()

    def timeout(self, task: Running, limit_s: float) -> Outcome | None:
        """The failure of the task that it was killed for, unless the result came just before."""
        if (chunk := self._chunks.get(task.serial)) is None or chunk.done != task.claimed - 1:
            return None
        failure = Failure(TimeoutError(f"the task was ended after {limit_s:g} s"))
        return Outcome(chunk.lease, [], perf_counter() - chunk.sent_at, [task.current_s], failure)
