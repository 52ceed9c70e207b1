"""Residuals summed in the cells of subsets, which shows what a model leaves unexplained.

`residuals[row, contrast]` holds every predicted variable's contrasts side by side. Those of
*response* r start at `first_contrast[r]`, and columns of zeros may follow the last. Each row is in
half 0 or 1.
"""

import math

import numpy as np
from numpy.typing import NDArray

from infolevels._core.arrays import Flags, Floats, Ints, aligned
from infolevels._core.jit import bare_kernel, helper
from infolevels._kernels.float_stretches import add_powers, add_scaled, clear
from infolevels._kernels.masks import list_nonzero

u64, f32 = np.uint64, np.float32
Singles = NDArray[np.float32]


def search_cells(
    codes: Ints, n_states: Ints, subsets: Ints, least_active: int, halves: Ints,
    residuals: Singles, variances: Singles, first_contrast: Ints, may_predict: Flags,
    predictions: Singles,
) -> Floats:  # fmt: skip
    """Return rough z-scores by [subset, response], and add each subset's `predictions`.

    A score sums the products of residuals in different rows of a cell, so it needs only rows that
    share one. Rows with under `least_active` members outside state 0 are skipped. A prediction is
    the shrunken mean residual of the other half's rows in the cell. It is made for a response only
    if `may_predict[member, response]` for every member, and for none if `predictions` has no rows.

    `variances` are the contrasts' mean squares.
    """
    (n_rows, width), n_contrasts = residuals.shape, first_contrast[-1]
    excess, noise, is_used = np.zeros((3, len(subsets), width), f32)
    if len(predictions):
        by_contrast = may_predict.repeat(np.diff(first_contrast), axis=1)
        is_used[:, :n_contrasts] = np.logical_and.reduce(by_contrast[subsets.T])
    lengths = n_states[subsets].max(axis=0, initial=1).tolist()
    n_cells = min(math.prod(lengths), n_rows // 2 + 1)
    numbers = np.zeros(max(lengths[0], n_cells * max(lengths[1:], default=0)), np.int32)
    rows, cells, keys = np.empty((3, n_rows + 1), np.int32)
    n_active = np.empty(n_rows, np.uint8) if least_active else None
    sums, sizes = aligned((n_cells, 2, 2, width), f32), np.empty((n_cells, 2), f32)
    variances = np.append(variances, np.zeros(width - n_contrasts, f32))
    _search_cells(
        codes, n_states, subsets, least_active, halves, residuals, variances, is_used, predictions,
        excess, noise, numbers, rows, cells, keys, n_active, sums, sizes,
    )  # fmt: skip
    by_response = [each[:, :n_contrasts].astype(np.float64) for each in (excess, noise)]
    if n_contrasts >= len(first_contrast):
        by_response = [np.add.reduceat(each, first_contrast[:-1], 1) for each in by_response]
    return by_response[0] / np.sqrt(2 * by_response[1] + 1e-12)


@bare_kernel
def _search_cells(
    codes: Ints, n_states: Ints, subsets: Ints, least_active: int, halves: Ints,
    residuals: Singles, variances: Singles, is_used: Singles, predictions: Singles,
    excess: Singles, noise: Singles, numbers: Ints, rows: Ints, cells: Ints, keys: Ints,
    n_active: Ints | None, sums: Singles, sizes: Singles,
) -> None:  # fmt: skip
    """`numbers` has a 0 for each possible cell, and `sums` are by [cell, half, power, contrast].

    With no allocation and no assignment to slices, it compiles in half the time.
    """
    width = residuals.shape[1]
    for at in range(len(subsets)):
        members, n_kept = subsets[at], len(halves)
        if n_active is None:
            for row in range(u64(n_kept)):
                rows[row] = row
        else:
            n_kept = _active_rows(codes, members, least_active, n_active, rows)
        n_kept, n_cells = _shared_cells(
            codes, n_states, members, rows, n_kept, cells, keys, numbers
        )
        clear(sizes, 2 * n_cells)
        clear(sums, 4 * n_cells * width)
        for place in range(u64(n_kept)):
            row, cell = rows[place], cells[place]
            half = halves[u64(row)]
            sizes[u64(cell), u64(half)] += f32(1)
            add_powers(sums, (2 * cell + half) * 2 * width, residuals, row * width, width)
        for each in range(u64(n_cells)):
            _score_cell(sums[each], sizes[each], variances, is_used[at], excess[at], noise[at])
        for place in range(u64(n_kept if len(predictions) else 0)):
            row = rows[place]
            other = 2 * cells[place] + 1 - halves[u64(row)]
            add_scaled(predictions, row * width, sums, other * 2 * width, 1, width)


@helper
def _active_rows(codes: Ints, members: Ints, least_active: int, n_active: Ints, rows: Ints) -> int:
    n_rows, least = u64(len(n_active)), np.uint8(least_active)
    clear(n_active, len(n_active))
    for member in members:
        column = codes[member]
        for row in range(n_rows):
            n_active[row] += column[row] > 0
    for row in range(n_rows):
        n_active[row] = n_active[row] >= least
    return list_nonzero(n_active, rows)


@helper
def _shared_cells(
    codes: Ints, n_states: Ints, members: Ints, rows: Ints, n_kept: int, cells: Ints, keys: Ints,
    numbers: Ints,
) -> tuple[int, int]:  # fmt: skip
    """Number the cells of `n_kept` rows. Once cells are many, rows that are alone are dropped.

    Returns how many rows and cells there are.
    """
    n_cells = 1
    clear(cells, n_kept)
    for at in range(len(members)):
        column, size = codes[members[at]], np.int32(n_states[members[at]])
        is_whole = n_kept == len(column)  # Then the loop can be vectorised.
        for place in range(u64(n_kept)):
            cells[place] = cells[place] * size + column[place if is_whole else u64(rows[place])]
        n_cells *= n_states[members[at]]
        if 2 * n_cells <= n_kept:
            continue
        for place in range(u64(n_kept)):
            keys[place] = cells[place]
            numbers[u64(cells[place])] += 1
        n_before, n_kept, n_cells = n_kept, 0, 0
        for place in range(u64(n_before)):
            key = u64(keys[place])
            if numbers[key] > 1:  # From here on it holds the cell's new number, made negative.
                n_cells += 1
                numbers[key] = -n_cells
            rows[n_kept], cells[n_kept] = rows[place], -1 - numbers[key]
            n_kept += numbers[key] < 0
        for place in range(u64(n_before)):
            numbers[u64(keys[place])] = 0
    return n_kept, n_cells


@helper
def _score_cell(
    sums: Singles, sizes: Singles, variances: Singles, is_used: Singles, excess: Singles,
    noise: Singles,
) -> None:  # fmt: skip
    """Add the cell to the scores, and turn each half's sum into its prediction for the other.

    One is added to each variance, which is what one rare event would add. With the loop over cells
    in here, this one would not be vectorised.
    """
    one, n_first, n_second = f32(1), sizes[0], sizes[1]
    for c in range(u64(len(variances))):
        first, second, each = sums[0, 0, c], sums[1, 0, c], variances[c]
        first_squares, second_squares = sums[0, 1, c], sums[1, 1, c]
        total, squares = first + second, first_squares + second_squares
        variance = max(squares, (n_first + n_second) * each)
        weight = one / (variance + one)
        excess[c] += weight * (total * total - squares)
        noise[c] += weight * variance * weight * variance
        sums[0, 0, c] = first * is_used[c] / (max(first_squares, n_first * each) + one)
        sums[1, 0, c] = second * is_used[c] / (max(second_squares, n_second * each) + one)
