"""Ends the workers, and removes their files, when the script ends without doing so, even by SIGKILL.

This file is also the janitor's program, in a process of its own, so it imports nothing of the package.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

# Files go to memory if this much is free there, which in a container it often is not.
_MEMORY_FOLDER, _LEAST_FREE_BYTES = "/dev/shm", 2 << 30


def family(pid: int) -> list[Any]:
    """A process and its descendants."""
    import psutil

    try:
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def kill(pid: int, members: list[Any]) -> None:
    """Kills a worker's `family`, and its process group, which has the orphans of its tasks too."""
    import psutil

    for member in members:
        with contextlib.suppress(psutil.Error):
            member.kill()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


class Janitor:
    def __init__(self, within: Path | None) -> None:
        has_room = (
            os.access(_MEMORY_FOLDER, os.W_OK)
            and shutil.disk_usage(_MEMORY_FOLDER).free >= _LEAST_FREE_BYTES
        )
        place = within or (_MEMORY_FOLDER if has_room else None)
        self.folder = Path(tempfile.mkdtemp(prefix="gridsched-", dir=place))
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, self.folder, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        assert self._process.stdin is not None
        self._pipe = self._process.stdin

    def toggle(self, pid: int) -> None:
        """Names a worker that has started, and names it again once it has ended."""
        with contextlib.suppress(OSError, ValueError):
            self._pipe.write(b"%d\n" % pid)

    def disown(self) -> None:
        """In a forked child, whose copy of the pipe would hide the script's end."""
        self._pipe.close()
        self._process.returncode = 0

    def dismiss(self) -> None:
        self._pipe.close()
        self._process.wait()


def _main(folder: str, *path: str) -> None:
    sys.path[:] = path
    # A batch system sends this to every process of a job.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    workers: set[int] = set()
    for line in sys.stdin:
        workers ^= {int(line)}
    for pid in workers:
        kill(pid, family(pid))
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _main(*sys.argv[1:])
