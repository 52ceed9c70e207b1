"""Running a kernel's body as plain Python, while that is quicker than waiting for it to compile."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from infolevels._core.compile_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

# For each kernel, in all of a process's calls. A step takes Python about a microsecond, and a
# compile takes 0.1 to 1 s. It is kept well under that, since a compile is paid for only once.
MAX_STEPS = 20_000
STEPS_PER_CALL = 50


def n_entries(*arguments: object) -> int:
    """The steps of a kernel that makes a few passes over its arrays."""
    return sum(each.size for each in arguments if isinstance(each, np.ndarray))


def plain_while_tiny(n_steps: Callable[..., float] = n_entries) -> Callable[[F], F]:
    """Above `@kernel`: do not compile until the calls add up to `MAX_STEPS`, or code is on disk.

    `n_steps` takes the kernel's arguments. The body must give the same bits either way, though
    NumPy's small integers overflow where Numba's are widened, and `math` raises on bad input.
    """

    def decorate(compiled: Any) -> Any:
        if not hasattr(compiled, "_compile_for_args"):  # As under NUMBA_DISABLE_JIT.
            return compiled
        compile_for, cache, spent = compiled._compile_for_args, compiled._cache, 0.0

        def choose(*arguments: Any) -> Any:
            nonlocal spent
            if spent == 0 and isinstance(cache, KernelCache) and cache.has_files():
                spent = np.inf
            if spent < MAX_STEPS:
                spent += STEPS_PER_CALL + n_steps(*arguments)
            return compiled.py_func if spent < MAX_STEPS else compile_for(*arguments)

        # Numba asks this for something to call only if it has no code for the arguments' types,
        # so a compiled kernel pays nothing.
        compiled._compile_for_args = choose
        return compiled

    return decorate
