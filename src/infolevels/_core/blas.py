"""Keeping the linear algebra library's (BLAS) threads out of the way of ours.

After a matrix product they spin for a tenth of a second, on cores that our chunks need. With one
thread, its sums are also the same on any number of cores.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  It brings a library of its own, which must be found too.
from threadpoolctl import ThreadpoolController

_lock, _limit, _holders = threading.Lock(), ExitStack(), list[None]()
_libraries = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so of calls that overlap, the last to end lifts it."""
    with _lock:
        if not _holders:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _holders.append(None)
    try:
        yield
    finally:
        with _lock:
            _holders.pop()
            if not _holders:
                _limit.close()
