"""Gibbs sampling of tables from a pairwise model, with a spring on their pair counts.

An *item* is a column in one of its states other than the commonest. Column c has the items from
`first_item[c]` up to `first_item[c + 1]`. The *free* columns are those that are redrawn.

In a sparse table nearly every draw leaves a 0 as it is. So each row's uniforms are made first, with
the least log-odds at which each could bring in an item, and only the columns that pass are drawn.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from infolevels._core.arrays import Flags, Ints, Words
from infolevels._core.jit import bare_kernel, helper
from infolevels._kernels.float_stretches import add_scaled, clear
from infolevels._kernels.masks import FLOATS_AT_ONCE, exceeding_mask, list_nonzero, lowest_bit

u64, f32 = np.uint64, np.float32
Singles: TypeAlias = NDArray[np.float32]

# The golden ratio's step, and the multipliers of a two-round integer hash from Wellons,
# "Prospecting for Hash Functions".
COLUMN_STEP, FIRST_FACTOR, SECOND_FACTOR = 0x9E3779B9, 0x7FEB352D, 0x846CA68B
LOW_HALF = 2**32 - 1
BITS_OF_ONE, LOG_OF_BIT = 127 << 23, math.log(2) / 2**23
ROUNDING = 1e-4  # of a log-odds in single precision, at most


class Work(NamedTuple):
    """By free item, except for the first."""

    active: Ints  # the row's items
    owners: Ints
    slack: Singles  # One of a column's several items needs only its share of the odds.
    log_odds: Singles
    uniforms: Singles
    limits: Singles
    weights: Singles


def gibbs_sweep(
    codes: Ints, first_item: Ints, first_free: int, is_redrawn: Flags | None,
    couplings: Singles, fields: Singles, stiffness: float, seeds: Words,
) -> None:  # fmt: skip
    """Redraw each value of `codes[row, column]` in the free columns in turn, from the row's seed.

    A table's log-weight is a sum of `fields[free item]` and `couplings[item, free item]` over its
    rows, less `stiffness` / 2 times the squared drift in how many rows hold each item and each pair
    of items. That drift is kept in the fields and couplings themselves. Given `is_redrawn`, only
    the values that it flags are redrawn.
    """
    sizes = np.diff(first_item[first_free:])
    owners = np.arange(first_free, codes.shape[1], dtype=np.int32).repeat(sizes)
    slack = (np.log(sizes.repeat(sizes)) + ROUNDING).astype(f32)
    by_item = np.zeros((4, len(fields) + FLOATS_AT_ONCE), f32)
    by_item[2] = np.inf
    work = Work(np.empty(codes.shape[1] + 1, np.int64), owners, slack, *by_item)
    only = np.zeros((0, 0), np.bool_) if is_redrawn is None else is_redrawn
    _sweep(codes, first_item, first_free, only, couplings, fields, stiffness, seeds, work)


@bare_kernel
def _sweep(
    codes: Ints, first_item: Ints, first_free: int, is_redrawn: Flags, couplings: Singles,
    fields: Singles, stiffness: float, seeds: Words, work: Work,
) -> None:  # fmt: skip
    active, owners, _, log_odds, uniforms, limits, weights = work
    offset, n_items = first_item[first_free], len(fields)
    for row in range(len(codes)):
        _set_limits(seeds[row], work)
        n_active = list_nonzero(codes[row], active)
        clear(log_odds, n_items)
        add_scaled(log_odds, 0, fields, 0, 1, n_items)
        for at in range(u64(n_active)):
            active[at] = first_item[u64(active[at])] + codes[row, u64(active[at])] - 1
            add_scaled(log_odds, 0, couplings, active[at] * n_items, 1, n_items)
            if active[at] >= offset:
                limits[u64(active[at] - offset)] = -np.inf

        start = 0
        while start < n_items:
            # A change of state drifts the item's count, and its count with each other item here.
            penalty = f32(stiffness * (n_active + 1) / 2)
            mask = exceeding_mask(log_odds, limits, penalty, start)
            if mask == 0:
                start += FLOATS_AT_ONCE
                continue
            column = u64(owners[u64(start + lowest_bit(mask))])
            first, start = first_item[column] - offset, first_item[column + u64(1)] - offset
            if len(is_redrawn) and not is_redrawn[row, column]:
                continue
            old, uniform = codes[row, column], uniforms[u64(first)]
            penalty = f32(stiffness * (n_active + (old == 0)) / 2)
            if start - first == 1:
                for_item = log_odds[u64(first)]
                new = old ^ _flips(penalty + (for_item if old else -for_item), uniform)
            else:
                for at in range(start - first):
                    weights[u64(at)] = log_odds[u64(first + at)]
                    weights[u64(at)] += penalty if at + 1 == old else -penalty
                new = _draw(weights, start - first, uniform)
            if new == old:
                continue

            codes[row, column] = new
            if old:
                item, place = offset + first + old - 1, 0
                for at in range(n_active):
                    place = at if active[u64(at)] == item else place
                n_active -= 1
                active[u64(place)] = active[u64(n_active)]
                add_scaled(log_odds, 0, couplings, item * n_items, -1, n_items)
                _drift(couplings, fields, active, n_active, item, offset, stiffness)
            if new:
                item = offset + first + new - 1
                _drift(couplings, fields, active, n_active, item, offset, -stiffness)
                add_scaled(log_odds, 0, couplings, item * n_items, 1, n_items)
                active[u64(n_active)] = item
                n_active += 1


@bare_kernel
def transpose_nonzero(codes: Ints, places: Ints, out: Ints) -> None:
    """Into zeros. `places` is room for one more than a row of `codes`."""
    for row in range(u64(len(codes))):
        for at in range(u64(list_nonzero(codes[row], places))):
            out[u64(places[at]), row] = codes[row, u64(places[at])]


@helper
def _set_limits(seed: np.uint64, work: Work) -> None:
    """Each column's uniform is a hash of its number, which unlike a generator's stream vectorises.

    A float's bits rise as its logarithm does at powers of two, and less between them.
    """
    low, high = seed & u64(LOW_HALF), seed >> u64(32)
    for item in range(u64(len(work.owners))):
        mixed = (u64(work.owners[item]) * u64(COLUMN_STEP) + low) & u64(LOW_HALF)
        mixed = ((mixed ^ mixed >> u64(16)) * u64(FIRST_FACTOR) ^ high) & u64(LOW_HALF)
        mixed = ((mixed ^ mixed >> u64(15)) * u64(SECOND_FACTOR)) & u64(LOW_HALF)
        # Never 0, which would accept a state however improbable.
        uniform = f32(np.int32(mixed >> u64(1) | u64(1))) * f32(2.0**-31)
        least_log = f32(np.int32(f32(uniform).view(np.int32) - BITS_OF_ONE)) * f32(LOG_OF_BIT)
        work.uniforms[item], work.limits[item] = uniform, least_log - work.slack[item]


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
def _draw(weights: Singles, n_items: int, uniform: np.float32) -> int:
    """A state, from its items' log-odds, which are overwritten. A small uniform gives an item."""
    peak, total, n_below = f32(0), f32(0), 0
    for at in range(u64(n_items)):
        peak = max(peak, weights[at])
    for at in range(u64(n_items)):
        total += np.exp(weights[at] - peak)
        weights[at] = total
    reached = uniform * (total + np.exp(-peak))
    for at in range(u64(n_items)):
        n_below += int(weights[at] < reached)
    return n_below + 1 if n_below < n_items else 0


@helper
def _drift(
    couplings: Singles, fields: Singles, active: Ints, n_active: int,
    item: int, offset: int, change: float,
) -> None:  # fmt: skip
    """Add `change` to the item's field, and to its couplings with the row's other items."""
    step = f32(change)
    fields[item - offset] += step
    for at in range(u64(n_active)):
        other = active[at]
        couplings[u64(other), u64(item - offset)] += step
        if other >= offset:
            couplings[u64(item), u64(other - offset)] += step
