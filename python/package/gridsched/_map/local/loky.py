"""What we take from loky, imported without disturbing joblib.

joblib has a copy of loky inside it, and both register the start method "loky". If ours replaced
joblib's, joblib's workers would lose track of its temporary files.
"""

from multiprocessing import context

_methods = vars(context)["_concrete_contexts"]
_registered = dict(_methods)

from loky import cpu_count
from loky.backend.process import LokyProcess

_methods.update(_registered)

__all__ = ["LokyProcess", "cpu_count"]
