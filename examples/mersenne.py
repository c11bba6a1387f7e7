"""The job of the guide: which numbers of the form 2^p - 1 are prime?

Run as a script, it uses `multiprocessing.Pool` and prints a log that gridsched reads.
"""

import os
import time
from multiprocessing import Pool

EXPONENTS = [p for p in range(3, 3500) if all(p % divisor for divisor in range(2, p))]


def is_prime(exponent: int) -> bool:
    """The Lucas-Lehmer test, whose time grows with about the cube of the exponent."""
    number, residue = 2**exponent - 1, 4
    for _ in range(exponent - 2):
        residue = (residue * residue - 2) % number
    return residue == 0


def log_row(exponent: int) -> str:
    start = time.time()
    is_prime(exponent)
    return f"{exponent},{start:.5f},{time.time() - start:.5f},{os.getpid()}"


if __name__ == "__main__":
    with Pool(2) as pool:
        print("task,start,seconds,worker", *pool.map(log_row, EXPONENTS), sep="\n")
