"""How well Gaussian classes predict each row's own class. `estimators.class_model` has the method.

The rows go a block at a time, and every loop over a block is one that vectorises.
"""

import math

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._kernels.logs import half_logs

u64 = np.uint64

ROWS_AT_ONCE = 256
LEAST_KEPT, LARGEST_EXPONENT = 1e-300, 600.0
# Adding this rounds to a whole number, which is left in the low bits.
_ROUNDER = 1.5 * 2.0**52
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10


@kernel
def class_losses(
    values: Floats, classes: Ints, counts: Floats, sizes: Floats, powers: Floats, chains: Ints,
    whitening: Floats, centres: Floats, log_weights: Floats,
) -> Floats:  # fmt: skip
    """By [chain, scored step]: Σ -log p(class | row), as a mean with each row fitted and left out.

    `whitening[chain, class]` is the inverse of the scatter's lower root, with one class if they
    share it, and `centres[chain, class, step]` are the means after it. `log_weights` is by
    [chain, fitted or left out, class, scored step], and the scored steps are the last.
    """
    n_classes, length, n_scored = len(sizes), chains.shape[1], log_weights.shape[3]
    is_shared, n_rows, total = whitening.shape[1] == 1, len(classes), 0.0
    for size in sizes:
        total += size
    losses = np.zeros((len(chains), n_scored))
    by_class, by_row = np.empty((4, n_classes, ROWS_AT_ONCE)), np.empty((9, ROWS_AT_ONCE))
    offsets, distances, overlaps, scores = by_class[0], by_class[1], by_class[2], by_class[3]
    whitened, own, kept, odds, spare = by_row[0], by_row[1], by_row[2], by_row[3], by_row[4]
    stretch, own_power, floor, pull = by_row[5], by_row[6], by_row[7], by_row[8]
    for first in range(0, n_rows, ROWS_AT_ONCE):
        stop = min(first + ROWS_AT_ONCE, n_rows)
        n, labels, weights = u64(stop - first), classes[first:stop], counts[first:stop]
        for row in range(n):
            size = sizes[labels[row]]
            stretch[row], floor[row] = size / (size - 1), size / total**2
            own_power[row] = powers[labels[row]] - (0.5 if is_shared else 1.0)
        for chain in range(len(chains)):
            for c in range(n_classes):
                for row in range(n):
                    distances[c, row] = overlaps[c, row] = 0.0
            for step in range(length):
                for c in range(n_classes):
                    if c == 0 or not is_shared:
                        factors = whitening[chain, c, step, : step + 1]
                        _combine(values, chains[chain], factors, first, stop, whitened)
                    centre = centres[chain, c, step]
                    for row in range(n):
                        offsets[c, row] = whitened[row] - centre
                        distances[c, row] += offsets[c, row] * offsets[c, row]
                if is_shared:
                    _take_own(offsets, labels, own)
                    for c in range(n_classes):
                        for row in range(n):
                            overlaps[c, row] += offsets[c, row] * own[row]
                scored = step - length + n_scored
                if scored < 0:
                    continue

                # The share of the scatter's determinant that is left without the row.
                _take_own(distances, labels, own)
                for row in range(n):
                    kept[row] = max(1 - stretch[row] * own[row], LEAST_KEPT)
                    pull[row] = 0.0
                fitted, left_out = (
                    log_weights[chain, 0, :, scored],
                    log_weights[chain, 1, :, scored],
                )
                _score(distances, overlaps, pull, sizes, powers, 0.0, fitted, spare[:n], scores)
                _take_own(scores, labels, own)
                _posteriors(scores, labels, own, floor, 1 / total, spare, odds)

                if is_shared:  # Then the row leaves the other classes' covariance too.
                    for row in range(n):
                        pull[row] = stretch[row] / kept[row]
                    _score(distances, overlaps, pull, sizes, powers, 0.5, fitted, spare[:n], scores)
                half_logs(kept[:n], 0.0)
                for row in range(n):
                    own[row] = left_out[u64(labels[row])] + 2 * own_power[row] * kept[row]
                _posteriors(scores, labels, own, floor, 1 / total, spare, whitened)
                for row in range(n):
                    odds[row] *= whitened[row]
                half_logs(odds[:n], 0.0)
                loss = 0.0
                for row in range(n):
                    loss -= weights[row] * odds[row]
                losses[chain, scored] += loss
    return losses


@helper
def _combine(
    values: Floats, columns: Ints, factors: Floats, first: int, stop: int, sums: Floats
) -> None:
    for row in range(u64(stop - first)):
        sums[row] = 0.0
    for at in range(len(factors)):
        factor, column = factors[at], values[columns[at], first:stop]
        for row in range(u64(stop - first)):
            sums[row] += factor * column[row]


@helper
def _take_own(by_class: Floats, labels: Ints, own: Floats) -> None:
    for row in range(u64(len(labels))):
        own[row] = by_class[u64(labels[row]), row]


@helper
def _score(
    distances: Floats, overlaps: Floats, pull: Floats, sizes: Floats, powers: Floats, lost: float,
    log_weights: Floats, logs: Floats, scores: Floats,
) -> None:  # fmt: skip
    """By [class, row], the log of the prior times Student's density."""
    n = u64(len(logs))
    for c in range(len(sizes)):
        scale, power, weight = sizes[c] / (sizes[c] + 1), powers[c] - lost, log_weights[c]
        for row in range(n):
            x = scale * (distances[c, row] + overlaps[c, row] * overlaps[c, row] * pull[row])
            logs[row] = 1 + x
            # With many rows x is small and the power large, so what 1 + x rounds off matters.
            scores[c, row] = x - (logs[row] - 1) if x < 1 else 0.0
        half_logs(logs, 0.0)
        for row in range(n):
            scores[c, row] = weight - power * (2 * logs[row] + scores[c, row])


@helper
def _posteriors(
    scores: Floats, labels: Ints, own: Floats, floor: Floats, doubt: float, odds: Floats,
    posteriors: Floats,
) -> None:  # fmt: skip
    """N rows cannot show a chance under 1 / N, so one outlier costs about log N at most."""
    n = u64(len(labels))
    for row in range(n):
        posteriors[row] = 1.0
    for c in range(len(scores)):
        for row in range(n):
            odds[row] = scores[c, row] - own[row]
        _exponentiate(odds[:n])
        for row in range(n):
            posteriors[row] += odds[row] * (labels[row] != c)
    for row in range(n):
        posteriors[row] = (1 - doubt) / posteriors[row] + floor[row]


@helper
def _exponentiate(values: Floats) -> None:
    """In place, within limits. The C library's exponential would not vectorise."""
    for at in range(u64(len(values))):
        x = min(max(values[at], -LARGEST_EXPONENT), LARGEST_EXPONENT)
        rounded = x * (1 / math.log(2)) + _ROUNDER
        doublings = rounded - _ROUNDER
        r = (x - doublings * _LN2_HIGH) - doublings * _LN2_LOW  # |r| < 0.347
        r2 = r * r
        r4 = r2 * r2
        low = (1 + r) + r2 * (1 / 2 + r * (1 / 6))
        middle = (1 / 24 + r * (1 / 120)) + r2 * (1 / 720 + r * (1 / 5040))
        high = (1 / 40320 + r * (1 / 362880)) + r2 * (1 / 3628800 + r * (1 / 39916800))
        bits = (np.float64(rounded).view(np.int64) + 1023) << 52
        values[at] = (low + r4 * (middle + r4 * high)) * np.int64(bits).view(np.float64)
