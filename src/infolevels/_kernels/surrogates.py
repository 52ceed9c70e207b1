"""Loops that rearrange or redraw a table.

An *item* is a column in one of its states other than the commonest, as in `packed`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.jit import helper, kernel

u64 = np.uint64

# Single-precision uniforms are multiples of this, 0 included, and 0 must not allow the forbidden.
UNIFORM_STEP = 2.0**-24


@kernel
def copy_segments(
    column: np.ndarray, out: np.ndarray, rows: Ints, bounds: Ints, donors: Ints, phases: Floats
) -> None:
    """Fill each segment of `rows` from its donor, starting `phase` of the way in and wrapping."""
    for segment in range(len(donors)):
        first, end = bounds[donors[segment]], bounds[donors[segment] + 1]
        source = first + int(phases[segment] * (end - first))
        for at in range(u64(bounds[segment]), u64(bounds[segment + 1])):
            out[u64(rows[at])] = column[u64(rows[u64(source)])]
            source = source + 1 if source + 1 < end else first


@kernel
def gibbs_sweep(
    codes: Ints, first_item: Ints, first_free: int, free_cells: Flags,
    couplings: NDArray[np.float32], fields: NDArray[np.float32], stiffness: float,
    uniforms: NDArray[np.float32],
) -> None:  # fmt: skip
    """Redraw each cell of `codes[row, column]` from `first_free` on, given all the others.

    A table's log-weight is a sum of `fields[free item]` and `couplings[item, free item]` over its
    rows, less `stiffness` / 2 times the squared drift in how many rows hold each item and each pair
    of items. That drift is kept in the fields and couplings themselves. If `free_cells` has rows,
    only those cells are redrawn.
    """
    n_columns, offset = codes.shape[1], first_item[first_free]
    n_free_items = u64(len(fields))
    active, pull = np.empty(n_columns, np.int64), np.empty(len(fields), np.float32)
    weights = np.empty(len(fields) + 1, np.float64)
    for row in range(len(codes)):
        n_active = 0
        for column in range(n_columns):
            active[n_active] = first_item[column] + codes[row, column] - 1
            n_active += codes[row, column] > 0
        for item in range(n_free_items):
            pull[item] = fields[item]
        for at in range(n_active):
            for item in range(n_free_items):
                pull[item] += couplings[u64(active[at]), item]

        for column in range(first_free, n_columns):
            if len(free_cells) and not free_cells[row, column]:
                continue
            old, before = codes[row, column], first_item[column] - 1
            n_states = first_item[column + 1] - before
            # Leaving or entering a state moves its count, and one pair's for each other item.
            inertia = stiffness * (n_active + (old == 0)) / 2
            uniform = uniforms[row, column - first_free] + UNIFORM_STEP / 2
            if n_states == 2:
                lean = pull[u64(before + 1 - offset)]
                new = old ^ _flips(inertia + (lean if old else -lean), uniform)
            else:
                for state in range(1, n_states):
                    weights[state] = pull[u64(before + state - offset)]
                    weights[state] += inertia if state == old else -inertia
                new = _draw(weights, n_states, uniform)
            if new == old:
                continue

            codes[row, column] = new
            if old:
                item = before + old
                for at in range(n_active):
                    if active[at] == item:
                        active[at] = active[n_active - 1]
                n_active -= 1
                for other in range(n_free_items):
                    pull[other] -= couplings[u64(item), other]
                _drift(couplings, fields, active, n_active, item, offset, stiffness)
            if new:
                item = before + new
                _drift(couplings, fields, active, n_active, item, offset, -stiffness)
                for other in range(n_free_items):
                    pull[other] += couplings[u64(item), other]
                active[n_active] = item
                n_active += 1


@helper
def _flips(reluctance: float, uniform: float) -> int:
    """1 with probability 1 / (1 + exp(reluctance)). A few terms of its series settle most draws."""
    series = 2 + reluctance * (1 + reluctance * (0.5 + reluctance / 6))
    if uniform * series >= 1:
        return 0
    return int(1 / (1 + math.exp(reluctance)) > uniform)


@helper
def _draw(weights: Floats, n_states: int, uniform: float) -> int:
    """A state, by log-weights relative to state 0's. They are overwritten."""
    peak = 0.0
    for state in range(1, n_states):
        peak = max(peak, weights[state])
    total = weights[0] = math.exp(-peak)
    for state in range(1, n_states):
        total += math.exp(weights[state] - peak)
        weights[state] = total
    drawn = 0
    for state in range(n_states - 1):
        drawn += int(weights[state] <= uniform * total)
    return drawn


@helper
def _drift(
    couplings: NDArray[np.float32], fields: NDArray[np.float32], active: Ints, n_active: int,
    item: int, offset: int, change: float,
) -> None:  # fmt: skip
    step = np.float32(change)
    fields[item - offset] += step
    for at in range(u64(n_active)):
        other = active[at]
        couplings[u64(other), u64(item - offset)] += step
        if other >= offset:
            couplings[u64(item), u64(other - offset)] += step
