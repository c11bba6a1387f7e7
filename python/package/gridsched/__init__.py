"""Decide how to split, place and replicate work on unequal, unreliable machines.

`map` runs your function over many items, with no chunk size to choose. `run`, `sweep`, `plan`,
`solve`, `fit` and `advise` are the commands of those names, and give the same numbers.
`Dispatcher` and `Coordinator` schedule real work inside a program of your own.
"""

from ._commands import advise, fit, plan, solve, sweep
from ._controllers import Dispatcher
from ._coordinator import Coordinator, ReadyPolicy
from ._errors import InputError, InputWarning, Place, WorkerDied
from ._map import Pool, imap, map, register_joblib
from ._native import VERSION as __version__
from ._native import Host, Job, Problem, ReadyTask, Worker
from ._own import ChunkPolicy, Heuristic
from ._results import Picture, Result
from ._run import presets, run

__all__ = [
    "ChunkPolicy",
    "Coordinator",
    "Dispatcher",
    "Heuristic",
    "Host",
    "InputError",
    "InputWarning",
    "Job",
    "Picture",
    "Place",
    "Pool",
    "Problem",
    "ReadyPolicy",
    "ReadyTask",
    "Result",
    "Worker",
    "WorkerDied",
    "__version__",
    "advise",
    "fit",
    "imap",
    "map",
    "plan",
    "presets",
    "register_joblib",
    "run",
    "solve",
    "sweep",
]
