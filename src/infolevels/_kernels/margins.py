"""Every margin of a small joint table at once, by matrix products, with nothing to compile.

Each axis gets one more place, for its sum. Subsets are numbered as in `lattice`: the bits say which
columns are left out, the first column by the highest bit.
"""

import math
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from scipy import linalg

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import MAX_UNCOMPILED_VALUES
from infolevels._kernels.lattice import joint_table

# A longer axis would make the matrices far larger than the table.
MAX_STATES = 16


def has_few_margins(n_states: Ints, most_cells: int) -> bool:
    states = n_states[: most_cells.bit_length()].tolist()  # Each at least doubles the cells.
    return max(states) <= MAX_STATES and math.prod(size + 1 for size in states) <= most_cells


def every_margin(codes: Ints, n_states: Ints, counts: Ints) -> Ints:
    """Of the table of all the columns. There must be no gaps."""
    first, second = _halves(_with_sum, states := tuple(n_states.tolist()))
    if codes.size <= MAX_UNCOMPILED_VALUES:
        cells = (_strides(states) @ codes.astype(np.float32)).astype(np.intp)
        joint: np.ndarray = np.bincount(cells, counts, math.prod(states))
    else:
        joint = joint_table(codes, n_states, counts).reshape(states[::-1]).T
    return (first @ joint.reshape(first.shape[1], -1) @ second.T).astype(np.intp)


def by_subset(by_cell: np.ndarray, n_states: Ints) -> Floats:
    """Sums of some function of `every_margin`, over each subset's cells."""
    first, second = _halves(_states_or_sum, tuple(n_states.tolist()))
    return (first @ by_cell @ second.T).ravel()


def chain_gains(entropies: Floats, rare: Floats, chains: Ints) -> tuple[Floats, Floats]:
    """As `walks.chain_gains`, from values by subset and by [measure, subset]."""
    bits = len(entropies) >> (chains.astype(np.intp) + 1)
    prefixes = len(entropies) - 1 - bits.cumsum(axis=1)
    uncertainty = entropies[prefixes] - entropies[prefixes + bits[:, :1]]
    return -np.diff(uncertainty), rare[:, prefixes[:, 1:]].sum(axis=1)


def sum_subsets(
    entropies: Floats, n_variables: int, max_order: int, start: int, stop: int
) -> Floats:
    """As `lattice.sum_lattice`, from the entropies by subset."""
    if len(entropies) > 2**n_variables:
        entropies = entropies[::2] - entropies[1::2]
    has_size, holds = _members(n_variables)
    return (has_size[: max_order + 1, start:stop] * entropies[start:stop]) @ holds[start:stop]


@lru_cache(maxsize=8)
def _halves(of_axis: Callable[[int], Floats], states: tuple[int, ...]) -> list[Floats]:
    """What acts on the first few axes together, and on the rest, with about as many cells."""
    logs = np.cumsum(np.log(np.add([0, *states], 1)))
    middle = int(np.abs(logs - logs[-1] / 2).argmin())
    kron: Callable[..., Any] = np.kron
    parts = states[:middle], states[middle:]
    return [reduce(kron, map(of_axis, part), np.ones((1, 1))) for part in parts]


@lru_cache(maxsize=4)
def _strides(states: tuple[int, ...]) -> np.ndarray:
    """Single precision is exact for tables this small, and the quickest to multiply."""
    return np.array([math.prod(states[at + 1 :]) for at in range(len(states))], np.float32)


def _with_sum(size: int) -> Floats:
    return np.vstack([np.eye(size), np.ones(size)])


def _states_or_sum(size: int) -> Floats:
    return linalg.block_diag(np.ones(size), 1)


@lru_cache(maxsize=2)
def _members(n_variables: int) -> tuple[Floats, Floats]:
    """By [size, subset] and by [subset, variable]."""
    holds = 1.0 - (np.arange(2**n_variables)[:, None] >> np.arange(n_variables)[::-1] & 1)
    return np.eye(n_variables + 1)[:, holds.sum(axis=1).astype(int)], holds
