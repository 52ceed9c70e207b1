"""The connected information of one table: what its margins with one axis fewer cannot explain.

It is the divergence of the table from the maximum-entropy table that has those margins.
"""

import math

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel

u64 = np.uint64

# Fitting stops within this many nats, or for samples, this share of the divergence's own noise.
TOLERANCE_NATS, TOLERANCE_OF_NOISE = 1e-9, 0.002
MAX_UPDATES, MAX_SAMPLE_ITERATIONS = 20_000_000, 100
# `deviances[k]` is the mean deviance of a Poisson count whose mean is k times this.
DEVIANCE_STEP = 0.05
# A margin is thin where it expects no more than about this many rows.
THIN_MARGIN = 2.0


@helper
def fit_margins(table: Ints, shape: Ints, fitted: Floats, floor: float, is_sample: bool) -> float:
    """Fill `fitted` by iterative proportional fitting, and return the divergence from it.

    The divergence only falls, so fitting stops as soon as it is under `floor`.
    """
    total, n_cells = 0.0, len(table)
    for cell in range(n_cells):
        total += table[cell]
    for cell in range(n_cells):
        fitted[cell] = total / n_cells
    divergence, tolerance = np.inf, TOLERANCE_NATS
    n_iterations = 2 + MAX_UPDATES // (n_cells * len(shape))
    if is_sample:
        tolerance, n_iterations = TOLERANCE_OF_NOISE * n_cells**0.5 / total, MAX_SAMPLE_ITERATIONS
    for iteration in range(1, n_iterations + 1):
        stride = n_cells
        for length in shape:
            stride //= length
            for base in range(0, n_cells, length * stride):
                for start in range(base, base + stride):
                    observed, current = 0.0, 0.0
                    for state in range(length):
                        observed += table[u64(start + state * stride)]
                        current += fitted[u64(start + state * stride)]
                    ratio = observed / current if observed else 0.0
                    for state in range(length):
                        fitted[u64(start + state * stride)] *= ratio
        before, divergence = divergence, 0.0
        for cell in range(n_cells):
            if table[cell]:
                divergence += table[cell] / total * math.log(table[cell] / fitted[cell])
        # With empty cells the error falls only as 1 / iteration.
        if divergence < floor or (before - divergence) * iteration < tolerance:
            break
    return max(divergence, 0.0)


@kernel
def fitted_margins(table: Ints, shape: Ints) -> Floats:
    fitted = np.empty(len(table))
    fit_margins(table, shape, fitted, -np.inf, True)
    return fitted


@kernel
def effective_freedom(fitted: Floats, shape: Ints, deviances: Floats) -> float:
    """The effective degrees of freedom: the mean G statistic if the fit were true.

    That is Π (states - 1) when all cells are well filled.
    A cell adds the mean deviance of a Poisson count, tabulated in `deviances`, and each margin that
    was fitted takes its own away, by inclusion and exclusion. Thin margins often repeat one
    another's constraints, so they take less.
    """
    size = 1
    for length in shape:
        size *= length + 1
    means, signs = np.zeros((2, size), np.float64), np.ones((2, size), np.int8)
    n_outer, n_inner, old = np.int64(1), len(fitted), np.int64(0)
    for cell in range(n_inner):
        means[0, cell] = fitted[cell]
    for length in shape:  # Give this axis one more state, for its sum.
        n_inner //= length
        for outer in range(n_outer):
            for inner in range(n_inner):
                source, to = (
                    outer * length * n_inner + inner,
                    outer * (length + 1) * n_inner + inner,
                )
                summed = 0.0
                for at in range(0, length * n_inner, n_inner):
                    means[1 - old, to + at] = means[old, source + at]
                    signs[1 - old, to + at] = signs[old, source + at]
                    summed += means[old, source + at]
                means[1 - old, to + length * n_inner] = summed
                signs[1 - old, to + length * n_inner] = -signs[old, source]
        n_outer, old = n_outer * (length + 1), 1 - old
    freedom = 0.0
    for cell in range(size):
        mean = means[old, cell]
        place = mean / DEVIANCE_STEP
        if place >= len(deviances) - 1:
            deviance = 1 + 1 / (6 * mean)
        else:
            below = int(place)
            deviance = deviances[below] + (place - below) * (
                deviances[below + 1] - deviances[below]
            )
        if signs[old, cell] < 0:
            deviance *= 1 - math.exp(-mean / THIN_MARGIN)
        freedom += signs[old, cell] * deviance
    return max(freedom, 0.0)
