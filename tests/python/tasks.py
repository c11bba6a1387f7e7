"""Functions for workers to run."""

import ctypes
import os
import signal
import time
from pathlib import Path


def square(number):
    return number * number


def slow_square(number):
    time.sleep(0.005)
    return number * number


def note(folder, number):
    """Leaves a line for each start, and gives how many came before."""
    with open(Path(folder, str(number)), "a+") as file:
        file.write("started\n")
        file.seek(0)
        return len(file.readlines()) - 1


def starts(folder):
    files = (path for path in folder.iterdir() if path.is_file())
    return {int(path.name): len(path.read_text().splitlines()) for path in files}


def append(path, number):
    """Now and then it is slow, which makes the dispatcher take tasks back."""
    with open(path, "a") as file:
        file.write(f"{number}\n")
    if number % 397 == 0:
        time.sleep(0.003)


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < deadline, f"{path} never came"
        time.sleep(0.005)
    return True


def meet(folder, count, number):
    """Ends once `count` tasks have started."""
    Path(folder, str(number)).touch()
    assert all(wait_for(Path(folder, str(other))) for other in range(count))
    return os.getpid()


def meet_holding_the_gil(folder, count, is_slow):
    if not is_slow:
        return False
    Path(folder, str(os.getpid())).touch()
    has_met = f"[ $(ls '{folder}' | wc -l) = {count} ]"
    script = f"for _ in $(seq 3000); do {has_met} && exit; sleep 0.01; done; false"
    return ctypes.PyDLL(None).system(script.encode()) == 0


class Counted:
    """A function that notes each time that it is unpickled."""

    def __init__(self, folder):
        self.folder = folder

    def __setstate__(self, state):
        note(state["folder"], os.getpid())

    def __call__(self, number):
        return number


def die_on(fatal, number):
    if number == fatal:
        os.kill(os.getpid(), signal.SIGKILL)
    return number


def die_once(folder, number):
    return die_on(7 if note(folder, number) == 0 else None, number)


def stall_once(folder, seconds, number):
    time.sleep(seconds if note(folder, number) == 0 and number == 7 else 0.002)
    return number


def refuse(number):
    if number == 37:
        raise KeyError("no thirty-seven")
    return number
