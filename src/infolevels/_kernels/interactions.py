"""A group's interaction in a regression's residuals, from the rows of each of its cells.

A function of the cells is of *lower order* if it is a sum of functions that each ignore one member.
The interaction is what no such function explains. A row's cell is -1 if it has a gap in the group.
"""

import math

import numpy as np
from numpy.typing import NDArray

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._kernels.contingency import next_cell

u64, f32 = np.uint64, np.float32

# One row of a fair bit, added to each cell's variance so that a lone event cannot lead a search.
PRIOR_VARIANCE = 0.25
# In units of chi-squared.
PROJECTED, CONVERGED = 1e-8, 1e-3
MAX_SWEEPS = 100
N_SUMS = 8  # for each cell, so that neighbouring rows need not wait for one another


@helper
def deviance_scale(total: float, variance: float, skew: float) -> float:
    """What a cell's squared sum of residuals is divided by, to come close to its deviance.

    The term in the skew is Bernstein's. Without it, rare events would score far too high.
    """
    bent = variance + skew * total * f32(1 / 3)
    return max(bent, variance * f32(0.5)) + f32(PRIOR_VARIANCE)  # type: ignore[return-value]


@kernel
def rough_scores(
    codes: Ints, n_states: Ints, groups: Ints, moments: NDArray[np.float32], skews: Floats,
    max_cells: int,
) -> Floats:  # fmt: skip
    """√statistic - √freedom for each group, or NaN if it has over `max_cells`.

    `moments[row]` has a residual and its variance for each of the statistics that have `skews`.
    """
    scores, n_rows = np.full(len(groups), np.nan), u64(codes.shape[1])
    cells, shape = np.empty(n_rows, np.int32), np.empty(groups.shape[1], np.int64)
    sums, work = np.empty((max_cells + 1, N_SUMS, 2)), np.empty((6, max_cells))
    for at in range(len(groups)):
        size = 1.0
        for axis in range(len(shape)):
            shape[axis] = n_states[groups[at, axis]]
            size *= shape[axis]
        if size > max_cells:
            continue
        for row in range(n_rows):
            cells[row] = 0
        for axis in range(len(shape)):
            column, radix = codes[groups[at, axis]], np.int32(shape[axis])
            for row in range(n_rows):
                cells[row] = next_cell(cells[row], np.int32(column[row]), radix)
        n_cells, statistic, freedom = int(size), 0.0, 0
        means, weights = work[4, :n_cells], work[5, :n_cells]
        for tested in range(u64(len(skews))):
            for cell in range(n_cells + 1):
                for part in range(N_SUMS):
                    sums[cell, part, 0] = sums[cell, part, 1] = 0
            for row in range(n_rows):
                place, own = u64(cells[row] + 1), row % u64(N_SUMS)
                total = sums[place, own, 0] + moments[row, u64(2) * tested]
                variance = sums[place, own, 1] + moments[row, u64(2) * tested + u64(1)]
                sums[place, own, 0], sums[place, own, 1] = total, variance
            for cell in range(n_cells):
                total = variance = 0.0
                for part in range(N_SUMS):
                    total += sums[cell + 1, part, 0]
                    variance += sums[cell + 1, part, 1]
                scale = deviance_scale(total, variance, skews[tested])
                means[cell], weights[cell] = total / scale, scale * (variance > 0)
            _project(means, weights, shape, work)
            for cell in range(n_cells):
                statistic += weights[cell] * (means[cell] - work[0, cell]) ** 2
            freedom += _freedom(weights, shape)
        scores[at] = math.sqrt(statistic) - math.sqrt(freedom)
    return scores


@kernel
def likelihood_ratio(
    cells: Ints, shape: Ints, states: Ints, probabilities: Floats
) -> tuple[float, int, Floats]:
    """G for a term in each cell against lower orders, both added to `probabilities[state, row]`.

    Also returns the degrees of freedom for each state but one, and by [table, state, cell] the
    observed counts, and their means and variances under the lower orders.
    """
    n_states, n_cells = len(probabilities), 1
    for length in shape:
        n_cells *= length
    # The first cell gathers the rows with gaps, and is never fitted.
    tables, factors = np.zeros((4, n_states, n_cells + 1)), np.ones((n_states, n_cells + 1))
    totals, work = np.empty(len(cells)), np.empty((6, n_cells))
    for row in range(len(cells)):
        tables[0, states[row], cells[row] + 1] += 1
    statistic = -2 * _fit(cells, shape, probabilities, False, factors, tables, totals, work)
    for state in range(n_states):
        _add_up(cells, probabilities, factors, totals, state, tables[1, state], tables[2, state])
    found = tables[:3, :, 1:].copy()
    statistic += 2 * _fit(cells, shape, probabilities, True, factors, tables, totals, work)
    for cell in range(n_cells):
        work[5, cell] = found[1, 0, cell]
    return max(statistic, 0.0), _freedom(work[5], shape), found


@kernel
def lower_order_fit(means: Floats, weights: Floats, shape: Ints) -> Floats:
    """The function of lower order that is nearest to the cells' means."""
    work = np.empty((4, len(means)))
    _project(means, weights, shape, work)
    return work[0]


@helper
def _fit(
    cells: Ints, shape: Ints, probabilities: Floats, is_saturated: bool, factors: Floats,
    tables: Floats, totals: Floats, work: Floats,
) -> float:  # fmt: skip
    """Raise the likelihood by Newton's steps in one state's `factors` at a time, and return it.

    A step of at most 1 in log-odds always raises it, so no line search is needed.
    """
    n_states, n_cells = len(probabilities), work.shape[1]
    means, variances, steps, weights = tables[1, 0], tables[2, 0], work[4], work[5]
    ratios = tables[3, 0]
    for sweep in range(MAX_SWEEPS + 1):
        for row in range(u64(len(cells))):
            totals[row] = 0
        for state in range(n_states):
            for row in range(u64(len(cells))):
                totals[row] += probabilities[state, row] * factors[state, u64(cells[row] + 1)]
        gain = 0.0
        for state in range(int(n_states == 2), n_states * (sweep < MAX_SWEEPS)):
            _add_up(cells, probabilities, factors, totals, state, means, variances)
            for cell in range(n_cells):
                weights[cell] = variances[cell + 1] + 1e-12 * (means[cell + 1] > 0)
                steps[cell] = (tables[0, state, cell + 1] - means[cell + 1]) / (
                    variances[cell + 1] + 1e-12
                )
            largest, fitted = 1.0, steps
            if not is_saturated:
                _project(steps, weights, shape, work)
                fitted = work[0]
                for cell in range(n_cells):
                    largest = max(largest, abs(fitted[cell]) * (weights[cell] > 0))
            for cell in range(n_cells):
                gain += weights[cell] * fitted[cell] ** 2
                change = math.expm1(min(max(fitted[cell] / largest, -1.0), 1.0))
                ratios[cell + 1] = change * factors[state, cell + 1]
                factors[state, cell + 1] += ratios[cell + 1]
            if n_states > 2 or gain < CONVERGED:
                for row in range(u64(len(cells))):
                    totals[row] += probabilities[state, row] * ratios[u64(cells[row] + 1)]
        if gain < CONVERGED:
            break
    likelihood = 0.0
    for row in range(u64(len(cells))):
        likelihood -= math.log(totals[row])
    for state in range(n_states):
        for cell in range(1, n_cells + 1):
            likelihood += tables[0, state, cell] * math.log(factors[state, cell])
    return likelihood


@helper
def _add_up(
    cells: Ints, probabilities: Floats, factors: Floats, totals: Floats, state: int,
    means: Floats, variances: Floats,
) -> None:  # fmt: skip
    for cell in range(len(means)):
        means[cell] = variances[cell] = 0
    for row in range(u64(len(cells))):
        own = u64(cells[row] + 1)
        chance = min(probabilities[state, row] * factors[state, own] / totals[row], 1.0)
        means[own] += chance
        variances[own] += chance * (1 - chance)


@helper
def _project(values: Floats, weights: Floats, shape: Ints, work: Floats) -> None:
    """Set `work[0]` to the weighted least-squares fit of lower order, by conjugate gradients."""
    fit, residual, direction, image = work[0], work[1], work[2], work[3]
    _summed_margins(values, weights, shape, residual)
    norm = 0.0
    for cell in range(len(weights)):
        fit[cell], direction[cell] = 0, residual[cell]
        norm += weights[cell] * residual[cell] ** 2
    for _ in range(len(weights)):
        _summed_margins(direction, weights, shape, image)
        curvature, last, norm = 0.0, norm, 0.0
        for cell in range(len(weights)):
            curvature += weights[cell] * direction[cell] * image[cell]
        if curvature <= 0:
            return
        for cell in range(len(weights)):
            fit[cell] += last / curvature * direction[cell]
            residual[cell] -= last / curvature * image[cell]
            norm += weights[cell] * residual[cell] ** 2
        if norm < PROJECTED:
            return
        for cell in range(len(weights)):
            direction[cell] = residual[cell] + norm / last * direction[cell]


@helper
def _summed_margins(values: Floats, weights: Floats, shape: Ints, out: Floats) -> None:
    """For each cell, the sum over the members of the weighted mean that ignores that member."""
    stride = n_cells = len(weights)
    for cell in range(n_cells):
        out[cell] = 0
    for length in shape:
        stride //= length
        for base in range(0, n_cells, length * stride):
            for start in range(base, base + stride):
                total, weight = 0.0, 1e-300
                for cell in range(start, start + length * stride, stride):
                    total += weights[u64(cell)] * values[u64(cell)]
                    weight += weights[u64(cell)]
                for cell in range(start, start + length * stride, stride):
                    out[u64(cell)] += total / weight


@helper
def _freedom(weights: Floats, shape: Ints) -> int:
    """Π (states - 1), or if that is less, the occupied cells less those of the largest margin."""
    stride, freedom, least = len(weights), 1, len(weights)
    for length in shape:
        stride, freedom, beyond_margin = stride // length, freedom * (length - 1), 0
        for base in range(0, len(weights), length * stride):
            for start in range(base, base + stride):
                n_occupied = 0
                for cell in range(start, start + length * stride, stride):
                    n_occupied += weights[u64(cell)] > 0
                beyond_margin += max(0, n_occupied - 1)
        least = min(least, beyond_margin)
    return min(freedom, least)
