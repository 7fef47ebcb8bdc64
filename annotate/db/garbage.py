"""Keeping imported code out of the garbage collector's way.

Django, pandas and SciPy are many objects that never die. Walking them takes up to a third of a command's time, and
stops every thread of a server for 50 ms.
"""

import gc
import sys

_modules_seen = 0


def freeze_imports() -> None:
    """From now on, what is alive after an import is not searched for cycles. Reference counts still free it."""
    if _before_collection not in gc.callbacks:
        gc.callbacks.append(_before_collection)


def _before_collection(phase: str, _: object) -> None:
    global _modules_seen
    if phase == "start" and len(sys.modules) > _modules_seen:
        _modules_seen = len(sys.modules)
        gc.freeze()
