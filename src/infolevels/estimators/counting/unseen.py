"""How much entropy is hidden in patterns too rare to be seen.

Rows whose pattern has expected count z hide E1(2z) nats each. A share exp(-z) of them is seen once,
z·exp(-z) twice and z²/2·exp(-z) three times. So the rows seen once tell how much is hidden, given
an idea of z.
"""

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats
from infolevels.data.columns import Column, state_counts
from infolevels.data.dataset import Dataset

# The grid on which surprisals are added up, in nats. It runs on to expected counts of exp(-MARGIN).
GRID_STEP = 0.125
GRID_MARGIN = 12
N_QUANTILES = 64


def hidden_per_singleton(seen_once: Floats, seen_twice: Floats, seen_thrice: Floats) -> Floats:
    """Nats hidden per row seen once, if those rows' expected counts have a gamma distribution.

    The ratios of the three shares give its mean and variance.
    """
    mean = np.clip(seen_twice / np.maximum(seen_once, 1e-300), 1e-100, 100)
    scale = np.clip(2 * seen_thrice / np.maximum(seen_twice, 1e-300) - mean, mean / 1e3, 2 * mean)
    quantiles = (np.arange(N_QUANTILES) + 0.5) / N_QUANTILES
    expected = scale[..., None] * special.gammaincinv((mean / scale)[..., None], quantiles)
    expected = expected.clip(max=100)
    return np.mean(np.exp(expected) * special.exp1(2 * expected), axis=-1)


def hidden_per_singleton_if_independent(dataset: Dataset, top: int) -> Floats:
    """The same for subsets of 1 to `top` columns, with any target and covariate, from marginals.

    In sparse data, rare patterns differ so much in rarity that those seen twice say little about
    the rest. Under independence a pattern's surprisal is a sum, so its distribution over all
    subsets at once follows by convolution.
    """
    total, log_total = dataset.total, np.log(dataset.total)

    def shares(column: Column) -> Floats:
        if dataset.is_weighted:
            return state_counts(column.codes, dataset.counts) / total
        return column.frequencies / total

    grid = np.arange(0, log_total + GRID_MARGIN, GRID_STEP)
    by_size = np.zeros((top + 1, len(grid)))
    by_size[0, 0] = 1
    for column in filter(None, [dataset.target, dataset.given]):
        by_size = _with_column(by_size, shares(column))
    sizes = np.arange(1, top + 1)[:, None]
    for n_seen, column in enumerate(dataset.columns, 1):
        holding_it = np.minimum(sizes / n_seen, 1)  # The share of the subsets so far.
        extended = _with_column(by_size[:-1], shares(column))
        by_size[1:] += holding_it * (extended - by_size[1:])
    expected_counts = np.exp(log_total - grid)
    hidden = by_size[1:] @ special.exp1(2 * expected_counts)
    return hidden / np.maximum(by_size[1:] @ np.exp(-expected_counts), 1e-300)


def _with_column(surprisals: Floats, masses: Floats) -> Floats:
    """Add one column's surprisal to each distribution. Gaps make all its states rarer."""
    width = surprisals.shape[1]
    steps, fractions = np.divmod(-np.log(masses) / GRID_STEP, 1)
    steps, shares = np.maximum(steps, 0).astype(np.intp), masses / masses.sum()
    kernel = np.bincount(
        np.append(steps, steps + 1), np.append(shares * (1 - fractions), shares * fractions)
    )
    summed = np.zeros((len(surprisals), width + len(kernel)))
    for step in np.flatnonzero(kernel):
        summed[:, step : step + width] += kernel[step] * surprisals
    summed[:, width - 1] += summed[:, width:].sum(axis=1)
    return summed[:, :width]
