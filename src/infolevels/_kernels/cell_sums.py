"""Residuals summed in the cells of subsets, which shows what a model leaves unexplained.

`residuals[row, contrast]` holds every predicted variable's contrasts side by side. Those of
*response* r start at `first_contrast[r]`. Each row is in half 0 or 1.
"""

import numpy as np
from numpy.typing import NDArray

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.jit import bare_kernel, helper

u64, f32 = np.uint64, np.float32
Singles = NDArray[np.float32]


def search_cells(
    codes: Ints, n_states: Ints, subsets: Ints, least_active: int, halves: Ints,
    residuals: Singles, variances: Singles, first_contrast: Ints, may_predict: Flags,
    numbers: Ints, sums: Singles, predictions: Singles,
) -> Floats:  # fmt: skip
    """By [subset, response], roughly the z-score of the cells' squared sums.

    Each row's entry in `predictions`, unless that is empty, also gains the mean residual of the
    other half's rows in its cell, for the subsets whose members all `may_predict[member,
    response]`. Rows with fewer than `least_active` members outside their commonest states are
    skipped.

    `numbers` (zeros, one for each possible cell) and `sums[cell, half, power, contrast]` are work
    space. `variances` are the contrasts' mean squares.
    """
    n_rows, scores = len(halves), np.zeros((len(subsets), len(first_contrast) - 1))
    (rows, cells, keys), n_active = np.empty((3, n_rows), np.int32), np.empty(n_rows, np.uint8)
    excess, noise, is_used = np.empty((3, residuals.shape[1]), f32)
    _search_cells(
        codes, n_states, subsets, least_active, halves, residuals, variances, first_contrast,
        may_predict, numbers, sums, predictions, scores, rows, cells, keys, n_active,
        np.empty((len(sums), 2), f32), excess, noise, is_used,
    )  # fmt: skip
    return scores


@bare_kernel
def _search_cells(
    codes: Ints, n_states: Ints, subsets: Ints, least_active: int, halves: Ints,
    residuals: Singles, variances: Singles, first_contrast: Ints, may_predict: Flags,
    numbers: Ints, sums: Singles, predictions: Singles, scores: Floats, rows: Ints, cells: Ints,
    keys: Ints, n_active: Ints, sizes: Singles, excess: Singles, noise: Singles, is_used: Singles,
) -> None:  # fmt: skip
    """With no allocation and no assignment to slices, it compiles in half the time."""
    n_responses, n_contrasts = len(first_contrast) - 1, u64(residuals.shape[1])
    for at in range(len(subsets)):
        members = subsets[at]
        n_kept = _active_rows(codes, members, least_active, n_active, rows)
        n_kept, n_cells = _shared_cells(
            codes, n_states, members, rows, n_kept, cells, keys, numbers
        )
        for each in range(n_cells):
            sizes[each, 0] = sizes[each, 1] = 0
            for power in range(2):
                for c in range(n_contrasts):
                    sums[each, 0, power, c] = sums[each, 1, power, c] = 0
        for place in range(n_kept):
            row, cell = u64(rows[place]), u64(cells[place])
            half = u64(halves[row])
            sizes[cell, half] += 1
            for c in range(n_contrasts):
                sums[cell, half, 0, c] += residuals[row, c]
                sums[cell, half, 1, c] += residuals[row, c] * residuals[row, c]

        for response in range(n_responses):
            is_allowed = True
            for place in range(len(members)):
                is_allowed &= may_predict[members[place], response]
            for own in range(first_contrast[response], first_contrast[response + 1]):
                is_used[own], excess[own], noise[own] = is_allowed, 0, 0
        for each in range(n_cells):
            _score_cell(sums[each], sizes[each], variances, is_used, excess, noise)
        for response in range(n_responses):
            total, variance = 0.0, 1e-12
            for own in range(first_contrast[response], first_contrast[response + 1]):
                total, variance = total + excess[own], variance + 2 * noise[own]
            scores[at, response] = total / np.sqrt(variance)

        for place in range(n_kept if len(predictions) else 0):
            row, cell = u64(rows[place]), u64(cells[place])
            other = u64(1 - halves[row])
            for c in range(n_contrasts):
                predictions[row, c] += sums[cell, other, 0, c]


@helper
def _active_rows(codes: Ints, members: Ints, least_active: int, n_active: Ints, rows: Ints) -> int:
    n_rows, n_kept = u64(len(rows)), u64(0)
    if not least_active:
        for row in range(n_rows):
            rows[row] = row
        return len(rows)
    for row in range(n_rows):
        n_active[row] = 0
    for member in members:
        column = codes[member]
        for row in range(n_rows):
            n_active[row] += column[row] > 0
    for row in range(n_rows):
        rows[n_kept] = row
        n_kept += u64(n_active[row] >= least_active)
    return np.int64(n_kept)  # type: ignore[return-value]


@helper
def _shared_cells(
    codes: Ints, n_states: Ints, members: Ints, rows: Ints, n_kept: int, cells: Ints, keys: Ints,
    numbers: Ints,
) -> tuple[int, int]:  # fmt: skip
    """Number the cells of `n_kept` rows. Once cells are many, rows that are alone are dropped.

    Returns how many rows and cells there are.
    """
    n_cells = 1
    for place in range(u64(n_kept)):
        cells[place] = 0
    for at in range(len(members)):
        column, size = codes[members[at]], np.int32(n_states[members[at]])
        for place in range(u64(n_kept)):
            cells[place] = cells[place] * size + column[u64(rows[place])]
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

    One is added to each variance, which is what one rare event would add.
    """
    one = f32(1)
    for c in range(u64(len(variances))):
        total, squares = sums[0, 0, c] + sums[1, 0, c], sums[0, 1, c] + sums[1, 1, c]
        variance = max(squares, (sizes[0] + sizes[1]) * variances[c])
        weight = one / (variance + one)
        excess[c] += weight * (total * total - squares)
        noise[c] += weight * variance * weight * variance
        sums[0, 0, c] *= is_used[c] / (max(sums[0, 1, c], sizes[0] * variances[c]) + one)
        sums[1, 0, c] *= is_used[c] / (max(sums[1, 1, c], sizes[1] * variances[c]) + one)
