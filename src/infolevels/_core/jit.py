"""The one way kernels are compiled.

A *kernel* is a compiled function that Python calls. A *helper* is compiled into its callers.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
from numba.extending import is_jitted, register_jitable

from infolevels._core.compile_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

# NumPy passes over so many in a fraction of a millisecond, so a kernel is not worth compiling.
MAX_UNCOMPILED_VALUES = 10**5


def kernel(function: F, **more_options: bool) -> F:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **more_options}
    compiled = numba.njit(**options)(function)
    if is_kernel(compiled):  # Under NUMBA_DISABLE_JIT it is still the plain function.
        # Where no folder is writable, each process compiles for itself.
        with suppress(RuntimeError, OSError):
            compiled._cache = KernelCache(function, options)
    return compiled


def bare_kernel(function: F) -> F:
    """A kernel that allocates no arrays. With no reference counts, it compiles sooner."""
    return kernel(function, _nrt=False)


def helper(function: F) -> F:
    """A function that only kernels call, and that allocates no arrays.

    With no wrapper, no reference counts and no copy for each literal argument, it compiles sooner.
    """
    return register_jitable(error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)


def is_kernel(thing: object) -> bool:
    return is_jitted(thing)
