"""Short names for array types."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Words: TypeAlias = NDArray[np.uint64]


def aligned(shape: tuple[int, ...], dtype: type[np.generic]) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    return _aligned(np.empty, shape, dtype)


def aligned_zeros(shape: tuple[int, ...], dtype: type[np.generic]) -> np.ndarray:
    return _aligned(np.zeros, shape, dtype)


def _aligned(
    new: Callable[..., np.ndarray], shape: tuple[int, ...], dtype: type[np.generic]
) -> np.ndarray:
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = new(n_bytes + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    return buffer[start : start + n_bytes].view(dtype).reshape(shape)
