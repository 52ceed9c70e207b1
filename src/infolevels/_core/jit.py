"""The one way kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.extending import is_jitted, register_jitable

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F, **more_options: bool) -> F:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **more_options}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return numba.njit(**options)(function)


def bare_kernel(function: F) -> F:
    """For one that makes no arrays. With no reference counts, it compiles sooner."""
    return kernel(function, _nrt=False)


def helper(function: F) -> F:
    """For what only kernels call, and allocates nothing.

    With no wrapper, no reference counts and no copy for each literal argument, it compiles sooner.
    """
    return register_jitable(error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)


def is_kernel(thing: object) -> bool:
    return is_jitted(thing)
