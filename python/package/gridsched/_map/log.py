"""What a map shows as it runs: its log, and its progress bar."""

import os
import sys
from typing import Any


class Log:
    """A CSV file with a row for each attempt at a task, written as the results come in."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._file = open(path, "w", encoding="utf-8", newline="")  # noqa: SIM115
        self._write(["task,start,seconds,worker,outcome,scheduler\n"])
        self._ends: dict[int, float] = {}

    def free_at(self, worker: int, start: float) -> float:
        """An estimated start, moved so that the worker's rows do not overlap."""
        return max(start, self._ends.get(worker, 0.0))

    def add(self, worker: int, attempts: list[tuple[int, float, float, bool]]) -> None:
        """Each attempt is a task, its start, its seconds and whether it succeeded."""
        if attempts:
            self._ends[worker] = attempts[-1][1] + attempts[-1][2]
        self._write(
            [
                f"{task},{start:.7f},{seconds:.7f},worker-{worker},"
                f"{'succeeded' if has_succeeded else 'failed'},gridsched.map\n"
                for task, start, seconds, has_succeeded in attempts
            ]
        )

    def _write(self, rows: list[str]) -> None:
        self._file.write("".join(rows))
        self._file.flush()

    def close(self) -> None:
        self._file.close()


def progress_bar(progress: bool | None, total: int | None) -> Any:
    is_watched = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
    if not (is_watched if progress is None else progress):
        return None
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # A thread would make an executor's forking unsafe.

    return Bar(total=total, unit="task", delay=0 if progress else 1, miniters=1)
