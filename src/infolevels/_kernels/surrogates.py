"""Loops that make *surrogates*: tables rearranged or redrawn to satisfy a null hypothesis.

An *item* is a column in one of its states other than the commonest. Column c has the items from
`first_item[c]` up to `first_item[c + 1]`. The *free* columns are those that are redrawn.
"""

import math

import numpy as np
from numpy.typing import NDArray

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.jit import helper, kernel

u64 = np.uint64

# Single-precision uniforms are multiples of this. Half is added, since a uniform of exactly 0 would
# accept a state however improbable.
UNIFORM_STEP = 2.0**-24


@kernel
def copy_segments(
    column: np.ndarray, out: np.ndarray, rows: Ints, bounds: Ints, donors: Ints, phases: Floats
) -> None:
    """Fill each stretch of `rows` from another stretch, its donor, shifted circularly.

    Stretch s is `rows[bounds[s] : bounds[s + 1]]`. Copying starts `phases[s]` of the way into the
    donor, and wraps around at its end.
    """
    for stretch in range(len(donors)):
        first, end = bounds[donors[stretch]], bounds[donors[stretch] + 1]
        source = first + int(phases[stretch] * (end - first))
        for at in range(u64(bounds[stretch]), u64(bounds[stretch + 1])):
            out[u64(rows[at])] = column[u64(rows[u64(source)])]
            source = source + 1 if source + 1 < end else first


@kernel
def gibbs_sweep(
    codes: Ints, first_item: Ints, first_free: int, is_redrawn: Flags,
    couplings: NDArray[np.float32], fields: NDArray[np.float32], stiffness: float,
    uniforms: NDArray[np.float32],
) -> None:  # fmt: skip
    """Gibbs sampling: redraw each value of `codes[row, column]` in the free columns in turn.

    A table's log-weight is a sum of `fields[free item]` and `couplings[item, free item]` over its
    rows, less `stiffness` / 2 times the squared drift in how many rows hold each item and each pair
    of items. That drift is kept in the fields and couplings themselves. Unless `is_redrawn` is
    empty, only the values that it flags are redrawn.
    """
    n_columns, offset = codes.shape[1], first_item[first_free]
    n_free_items = u64(len(fields))
    active, log_odds = np.empty(n_columns, np.int64), np.empty(len(fields), np.float32)
    weights = np.empty(len(fields) + 1, np.float64)
    for row in range(len(codes)):
        n_active = 0
        for column in range(n_columns):
            active[n_active] = first_item[column] + codes[row, column] - 1
            n_active += codes[row, column] > 0
        for item in range(n_free_items):
            log_odds[item] = fields[item]
        for at in range(n_active):
            for item in range(n_free_items):
                log_odds[item] += couplings[u64(active[at]), item]

        for column in range(first_free, n_columns):
            if len(is_redrawn) and not is_redrawn[row, column]:
                continue
            old, before = codes[row, column], first_item[column] - 1
            n_states = first_item[column + 1] - before
            # A change of state drifts the item's count, and its count with each other item here.
            penalty = stiffness * (n_active + (old == 0)) / 2
            uniform = uniforms[row, column - first_free] + UNIFORM_STEP / 2
            if n_states == 2:
                for_item = log_odds[u64(before + 1 - offset)]
                new = old ^ _flips(penalty + (for_item if old else -for_item), uniform)
            else:
                for state in range(1, n_states):
                    weights[state] = log_odds[u64(before + state - offset)]
                    weights[state] += penalty if state == old else -penalty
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
                    log_odds[other] -= couplings[u64(item), other]
                _drift(couplings, fields, active, n_active, item, offset, stiffness)
            if new:
                item = before + new
                _drift(couplings, fields, active, n_active, item, offset, -stiffness)
                for other in range(n_free_items):
                    log_odds[other] += couplings[u64(item), other]
                active[n_active] = item
                n_active += 1


@helper
def _flips(log_odds_against: float, uniform: float) -> int:
    """1 with probability 1 / (1 + exp(log_odds_against)).

    A few terms of the series bound the exponential from below, which settles most draws without it.
    """
    series = 2 + log_odds_against * (1 + log_odds_against * (0.5 + log_odds_against / 6))
    if uniform * series >= 1:
        return 0
    return int(1 / (1 + math.exp(log_odds_against)) > uniform)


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
    """Add `change` to the item's field, and to its couplings with the row's other items."""
    step = np.float32(change)
    fields[item - offset] += step
    for at in range(u64(n_active)):
        other = active[at]
        couplings[u64(other), u64(item - offset)] += step
        if other >= offset:
            couplings[u64(item), u64(other - offset)] += step
