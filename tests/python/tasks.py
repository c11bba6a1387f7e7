"""Functions for workers to run."""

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
