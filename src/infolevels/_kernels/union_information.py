"""BROJA's union information: the least I(y; a, b) that keeps the joints of (a, y) and of (b, y).

A *coupling* is a distribution q[a, b, y] with those two *margins*. The union information is H(y)
less the largest H(y | a, b) of any coupling, which is a concave program with linear constraints.
Its dual has a multiplier u[a, y] or v[b, y] for each cell of the margins:

    H(y | a, b) <= -Σ p(a, y) u - Σ p(b, y) v,  whenever  Σ_y exp(u + v) <= 1 for every (a, b).

So a coupling and a set of multipliers bracket the answer, however they were found. See Makkeh,
Theis and Vicente, "Bivariate Partial Information Decomposition: The Optimization Perspective".
"""

import math

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import bare_kernel, helper

u64 = np.uint64

MAX_STEPS = 200
# A step goes at most this share of the way to where a probability or its slack would be 0.
TO_BOUNDARY = 0.99
# A pivot that is this small beside its diagonal entry is rounding error.
LEAST_PIVOT = 1e-14
N_CELL_ROWS, N_MARGIN_ROWS = 7, 5
# A row of the matrix is updated in whole vectors of this many. What falls outside is never read.
LANES = u64(4)


def scratch(n_a: int, n_b: int, n_y: int) -> tuple[Ints, Floats, Floats, Floats]:
    """The working space of `bracket_by_newton`."""
    n_cells, size = n_a * n_b * n_y, (n_a + n_b) * n_y
    by_cell, by_margin = np.empty((N_CELL_ROWS, n_cells)), np.empty((N_MARGIN_ROWS, size))
    matrix = np.zeros((size, size + -size % int(LANES)))
    return np.empty((3, n_cells + 1), np.uint64), by_cell, by_margin, matrix


@bare_kernel
def bracket_by_newton(
    first: Floats, second: Floats, tolerance: float, places: Ints, by_cell: Floats,
    by_margin: Floats, matrix: Floats, brackets: Floats,
) -> None:  # fmt: skip
    """Fill `brackets[problem]` with limits on the largest H(y | a, b), `tolerance` apart if it can.

    The margins are probabilities by [problem, state, y]. This is a primal-dual interior-point
    method. It is quickest with the larger alphabet first.
    """
    n_a, n_b, n_y = first.shape[1], second.shape[1], first.shape[2]
    size = (n_a + n_b) * n_y
    at_a, at_b, starts = places[0], places[1], places[2]
    q, slack, logs, change, rise = by_cell[0], by_cell[1], by_cell[2], by_cell[3], by_cell[4]
    margins, dual, step, scale = by_margin[0], by_margin[1], by_margin[2], by_cell[6]
    for problem in range(len(first)):
        # Start from sources that are independent given y. Only the cells that this fills can ever
        # be filled, and they are listed in *blocks* of one (a, b). Each cell's barrier is scaled by
        # its start, which keeps the multipliers of very rare states moderate.
        for y in range(n_y):
            step[y] = 0.0
            for a in range(n_a):
                margins[a * n_y + y] = first[problem, a, y]
                step[y] += first[problem, a, y]
            for b in range(n_b):
                margins[(n_a + b) * n_y + y] = second[problem, b, y]
        n_cells, n_blocks, starts[0] = 0, 0, 0
        for a in range(n_a):
            for b in range(n_b):
                for y in range(n_y):
                    q[n_cells] = first[problem, a, y] * second[problem, b, y] / step[y]
                    if q[n_cells] > 0:
                        at_a[n_cells], at_b[n_cells] = a * n_y + y, (n_a + b) * n_y + y
                        slack[n_cells], scale[n_cells] = 1.0, q[n_cells]
                        n_cells += 1
                if n_cells > starts[n_blocks]:
                    n_blocks += 1
                    starts[n_blocks] = n_cells
        for at in range(size):
            dual[at] = 0.0

        low, high, length = 0.0, math.inf, 0.0
        for _ in range(MAX_STEPS):
            _log_conditionals(q, starts, n_blocks, logs)
            duality = 0.0
            for cell in range(n_cells):
                duality += q[cell] * slack[cell]
            if duality <= tolerance:
                low = max(low, _primal_bound(places, n_blocks, by_cell, by_margin, n_a, n_y))
                high = min(high, _dual_bound(places, n_blocks, by_margin, n_a, n_y))
                if high - low <= tolerance:
                    break
            # After a short step, aim nearer to the central path.
            barrier = max(0.02, (1 - length) ** 2) * max(duality, 0.1 * tolerance)
            _newton_step(places, n_blocks, by_cell, by_margin, matrix, n_y, barrier)
            length = 1.0
            for cell in range(n_cells):
                wanted = barrier * scale[cell] - slack[cell] * change[cell]
                rise[cell] = wanted / q[cell] - slack[cell]
                fall = max(-change[cell] / q[cell], -rise[cell] / slack[cell])
                if fall * length > TO_BOUNDARY:
                    length = TO_BOUNDARY / fall
            for cell in range(n_cells):
                q[cell] += length * change[cell]
                slack[cell] += length * rise[cell]
            for at in range(size):
                dual[at] += length * step[at]
        brackets[problem, 0], brackets[problem, 1] = low, high


@helper
def _log_conditionals(q: Floats, starts: Ints, n_blocks: int, logs: Floats) -> float:
    """Fill `logs` with ln q(y | a, b), and return H(y | a, b)."""
    entropy = 0.0
    for block in range(n_blocks):
        total = 0.0
        for cell in range(starts[block], starts[block + 1]):
            total += q[cell]
        for cell in range(starts[block], starts[block + 1]):
            logs[cell] = math.log(q[cell] / total)
            entropy -= q[cell] * logs[cell]
    return entropy


@helper
def _newton_step(
    places: Ints, n_blocks: int, by_cell: Floats, by_margin: Floats, matrix: Floats, n_y: int,
    barrier: float,
) -> None:  # fmt: skip
    """Towards ln q(y | a, b) = u + v + slack and q · slack = barrier · scale, on the margins.

    A block's Hessian is a diagonal less a matrix of rank one, so its inverse is the diagonal
    `weights` plus another such. That leaves one linear system, in the multipliers.
    """
    at_a, at_b, starts = places[0], places[1], places[2]
    q, slack, logs, change, weights = by_cell[0], by_cell[1], by_cell[2], by_cell[3], by_cell[4]
    margins, dual, step, spare = by_margin[0], by_margin[1], by_margin[2], by_cell[5]
    scale = by_cell[6]
    for row in range(len(step)):
        step[row] = margins[row]
        for column in range(u64(row) // LANES * LANES, u64(len(step))):
            matrix[row, column] = 0.0
    for block in range(n_blocks):
        start, stop, spare[block], pull = starts[block], starts[block + 1], 0.0, 0.0
        for cell in range(start, stop):
            weights[cell] = q[cell] / (1 + slack[cell])
            change[cell] = dual[at_a[cell]] + dual[at_b[cell]] - logs[cell]
            change[cell] += barrier * scale[cell] / q[cell]
            spare[block] += weights[cell] * slack[cell]
            pull += weights[cell] * change[cell]
        for cell in range(start, stop):
            a, b, weight = at_a[cell], at_b[cell], weights[cell]
            change[cell] = weight * (change[cell] + pull / spare[block])
            step[a] -= q[cell] + change[cell]
            step[b] -= q[cell] + change[cell]
            matrix[a, a] += weight
            matrix[a, b] += weight
            matrix[b, b] += weight
            weight /= spare[block]
            for other in range(start, stop):  # Only the upper triangle is read.
                product = weight * weights[other]
                matrix[a, at_a[other]] += product
                matrix[a, at_b[other]] += product
                matrix[b, at_b[other]] += product
    # Adding a constant to u[:, y] and taking it from v[:, y] changes nothing. More weight on one
    # diagonal entry for each y holds that multiplier still, where rounding would set it adrift.
    for y in range(n_y):
        largest = y
        for at in range(y, len(step), n_y):
            largest = at if margins[at] > margins[largest] else largest
        matrix[largest, largest] *= 2
    _solve(matrix, step, by_margin[3])
    for block in range(n_blocks):
        pull = 0.0
        for cell in range(starts[block], starts[block + 1]):
            pull += weights[cell] * (step[at_a[cell]] + step[at_b[cell]])
        for cell in range(starts[block], starts[block + 1]):
            own = step[at_a[cell]] + step[at_b[cell]]
            change[cell] += weights[cell] * (own + pull / spare[block])


@helper
def _solve(matrix: Floats, vector: Floats, inverses: Floats) -> None:
    """In place, from the upper triangle of a semidefinite matrix. Redundant unknowns get 0.

    Four rows are eliminated among themselves, and then from each later row in one pass over it.
    """
    size, width = u64(len(vector)), u64(matrix.shape[1])
    for row in range(size):
        inverses[row] = matrix[row, row]  # until the pivot is known
    for top in range(u64(0), size, u64(4)):
        end = min(top + u64(4), size)
        for row in range(top, end):
            pivots = matrix[row]
            inverses[row] = 1 / pivots[row] if pivots[row] > LEAST_PIVOT * inverses[row] else 0.0
            for below in range(row + u64(1), end):
                factor, entries = pivots[below] * inverses[row], matrix[below]
                vector[below] -= factor * vector[row]
                for column in range(below // LANES * LANES, width):
                    entries[column] -= factor * pivots[column]
        if end == size:
            break
        i, j, k, m = top, top + u64(1), top + u64(2), top + u64(3)
        p, q, r, s = matrix[i], matrix[j], matrix[k], matrix[m]
        for below in range(end, size):
            a, b = p[below] * inverses[i], q[below] * inverses[j]
            c, d = r[below] * inverses[k], s[below] * inverses[m]
            if a != 0 or b != 0 or c != 0 or d != 0:
                entries = matrix[below]
                vector[below] -= a * vector[i] + b * vector[j] + c * vector[k] + d * vector[m]
                for at in range(below // LANES * LANES, width):
                    entries[at] -= (a * p[at] + b * q[at]) + (c * r[at] + d * s[at])
    for done in range(size):
        last = size - done - u64(1)
        total = vector[last]
        for column in range(last + u64(1), size):
            total -= matrix[last, column] * vector[column]
        vector[last] = total * inverses[last]


@helper
def _primal_bound(
    places: Ints, n_blocks: int, by_cell: Floats, by_margin: Floats, n_a: int, n_y: int
) -> float:
    """Rounding error moves q off its margins, so it is scaled down to fit and then topped up."""
    at_a, at_b, q, coupling = places[0], places[1], by_cell[0], by_cell[3]
    margins, sums, missing = by_margin[0], by_margin[3], by_margin[4]
    n_cells = places[2, n_blocks]
    for at in range(len(margins)):
        sums[at], missing[at] = 0.0, margins[at]
    for cell in range(n_cells):
        sums[at_a[cell]] += q[cell]
        sums[at_b[cell]] += q[cell]
    for cell in range(n_cells):
        a, b = at_a[cell], at_b[cell]
        coupling[cell] = q[cell] * min(margins[a] / sums[a], margins[b] / sums[b])
        missing[a] -= coupling[cell]
        missing[b] -= coupling[cell]
    for y in range(n_y):
        sums[y] = 0.0
        for a in range(n_a):
            sums[y] += abs(missing[a * n_y + y])
    for cell in range(n_cells):
        product = missing[at_a[cell]] * missing[at_b[cell]]
        if product > 0:
            coupling[cell] += product / sums[at_a[cell] % u64(n_y)]
    return _log_conditionals(coupling, places[2], n_blocks, by_cell[4])


@helper
def _dual_bound(places: Ints, n_blocks: int, by_margin: Floats, n_a: int, n_y: int) -> float:
    """Each state of a has its multipliers shifted until the tightest constraint just holds."""
    at_a, at_b, starts = places[0], places[1], places[2]
    margins, dual, largest = by_margin[0], by_margin[1], by_margin[3]
    for a in range(n_a):
        largest[a] = 0.0
    for block in range(n_blocks):
        total = 0.0
        for cell in range(starts[block], starts[block + 1]):
            total += math.exp(dual[at_a[cell]] + dual[at_b[cell]])
        state = at_a[starts[block]] // u64(n_y)
        largest[state] = max(largest[state], total)
    bound = 0.0
    for at in range(len(margins)):
        if margins[at] > 0:
            shift = math.log(largest[at // n_y]) if at < n_a * n_y else 0.0
            bound -= margins[at] * (dual[at] - shift)
    return bound
