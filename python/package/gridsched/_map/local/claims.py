"""Memory shared with a worker, through which the parent takes tasks back without the worker's help.

That works while a task holds the GIL, and while the worker is stopped. Before each task, the worker
writes its claim and then reads its chunk's limit. The parent writes a lower limit and then reads the
claim. With a fence between the two steps on both sides, at least one sees the other's write, so no
task is both started and taken back. The worker's steps are in `src/tasks.rs`.
"""

import mmap
from pathlib import Path
from time import perf_counter_ns
from typing import NamedTuple

from ..._native import fence

# The cells: the claim, the nanoseconds from the start of the worker's loop to that of its present
# task, the start of the loop or 0 outside it, and a limit for each chunk that the worker holds.
_CLAIM, _OFFSET, _BEGAN, _LIMITS = range(4)
SLOTS = 61
# A claim or a limit is a chunk's serial number, followed by this many bits that count its tasks.
_COUNT_BITS = 32


class Running(NamedTuple):
    """The task that a worker is in: the last that it has claimed of a chunk."""

    serial: int
    claimed: int
    before_s: float
    """The time of the tasks before it."""
    current_s: float


class Claims:
    def __init__(self, folder: Path, is_new: bool = False) -> None:
        if is_new:
            (folder / "claims").write_bytes(bytes(8 * (_LIMITS + SLOTS)))
        with open(folder / "claims", "r+b") as file:
            self._cells = memoryview(mmap.mmap(file.fileno(), 0)).cast("Q")

    def allow(self, slot: int, serial: int, count: int) -> None:
        self._cells[_LIMITS + slot] = serial << _COUNT_BITS | count

    def allows_any(self, slot: int, serial: int) -> bool:
        limit = self._cells[_LIMITS + slot]
        return limit >> _COUNT_BITS == serial and limit > serial << _COUNT_BITS

    def lower(self, slot: int, serial: int, size: int, wanted: int) -> int:
        """Cuts a chunk of `size` tasks to `wanted`, or to those that have started, and says which."""
        self.allow(slot, serial, wanted)
        fence()
        kept = max(wanted, self.started(serial, size))
        self.allow(slot, serial, kept)
        return kept

    def started(self, serial: int, size: int) -> int:
        """At most how many of a chunk's tasks have started. If the worker is past it, any may have."""
        return max(min(self._cells[_CLAIM] - (serial << _COUNT_BITS), size), 0)

    def for_loop(self, slot: int, serial: int) -> tuple[memoryview, memoryview, int]:
        return self._cells[_CLAIM:_BEGAN], self._cells[_LIMITS + slot : _LIMITS + slot + 1], serial

    def begin(self) -> None:
        self._cells[_OFFSET], self._cells[_BEGAN] = 0, perf_counter_ns()

    def end(self) -> None:
        self._cells[_BEGAN] = 0

    def running(self) -> Running | None:
        cells = self._cells
        began, claim, offset = cells[_BEGAN], cells[_CLAIM], cells[_OFFSET]
        if not began or cells[_BEGAN] != began:
            return None
        serial, count = divmod(claim, 1 << _COUNT_BITS)
        return Running(serial, count, offset / 1e9, (perf_counter_ns() - began - offset) / 1e9)
