"""How much a sum over the rows varies, judged from the rows themselves.

Rows are pooled into *units*: random lots, whole groups or stretches of time. The units' sums are
projected on cosines, each of which gives a replicate of the total's error. Where neighbouring
units are alike only the slowest cosines are used, as in Lazarus, Lewis, Stock and Watson, "HAR
Inference: Recommendations for Practice". With all of them, it is the usual clustered variance.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, special

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels.data.columns import joint_codes
from infolevels.data.dataset import Dataset
from infolevels.inference.design import RowDesign
from infolevels.inference.significance import LEVEL
from infolevels.inference.time_order import about_means, lagged_sums

# With this many, Student's t is within 3% of the normal even at p = 1e-7.
MAX_UNITS = 256
# Cosines are used while they understate the variance by no more than this share.
TOLERATED_BIAS = 0.025
MIN_FREEDOM = 3
MAX_COLUMNS, MAX_ROWS = 128, 100_000
# Past its first zero, an autocorrelation counts only if it is this many times the usual one. For
# Gaussian noise that is five standard deviations.
STANDS_OUT = 7.5


@dataclass(frozen=True)
class Units:
    labels: Ints  # by row. Neighbouring units have neighbouring numbers.
    n_units: int
    freedom: int  # how many cosines are used
    design_effect: float = 1.0  # how many rows tell as much about a dependence as one independent
    are_rows_independent: bool = False

    @property
    def halves(self) -> Ints:
        return (self.labels >= self.n_units // 2).astype(np.int8)

    @property
    def between_halves(self) -> Flags:
        """The rows that are near enough to the other half to be like it."""
        reach = 0 if self.freedom == self.n_units - 1 else self.n_units / self.freedom / 2
        return np.abs(self.labels + 0.5 - self.n_units // 2) < reach

    def take(self, rows: Ints) -> "Units":
        return replace(self, labels=self.labels[rows])

    def replicates(self, sums: Floats) -> Floats:
        """From the sums of all the units, or of one half, by [unit, ...]."""
        n_cosines = max(1, self.freedom * len(sums) // self.n_units)
        return len(sums) ** 0.5 * fft.dct(sums, axis=0, norm="ortho")[1 : n_cosines + 1]


def independent_units(n_rows: int, rng: np.random.Generator) -> Units:
    n_units = min(n_rows, MAX_UNITS)
    return Units(rng.permutation(n_rows) % n_units, n_units, n_units - 1, are_rows_independent=True)


def dependent_units(dataset: Dataset, design: RowDesign, rng: np.random.Generator) -> Units:
    """For the dataset's rows as they are listed, whatever their weights."""
    n_rows = len(dataset.counts)
    groups = np.zeros(n_rows, np.intp)
    if design.groups is not None:  # Numbered in the order in which they were recorded.
        first_rows = np.unique(design.groups, return_index=True)[1]
        groups = np.argsort(np.argsort(first_rows))[design.groups]
    series = _series(dataset)
    if design.has_enough_groups:
        return _whole_groups(groups, series, dataset.target is not None, rng)
    in_order, n_units = np.argsort(groups, kind="stable"), min(n_rows, MAX_UNITS)
    correlations = [_autocorrelation(values[in_order[:MAX_ROWS]]) for values in series]
    product = _slowest_product(correlations, dataset.target is not None)
    return Units(
        np.argsort(in_order) * n_units // n_rows,
        n_units,
        _n_cosines(product, n_rows, n_units),
        design_effect=max(1, 2 * product.sum() - 1),
    )


def _whole_groups(
    groups: Ints, series: list[Floats], has_target: bool, rng: np.random.Generator
) -> Units:
    n_groups = int(groups.max()) + 1
    n_units = min(n_groups, MAX_UNITS)
    labels = groups * n_units // n_groups
    sizes = np.bincount(labels)
    sums = [np.bincount(labels, values).astype(np.float64) for values in series]
    # Each column's correlation between two rows of a unit.
    n_pairs = max(1.0, float(sizes @ (sizes - 1)) / len(labels))
    alike = [
        np.array([max(0, (total @ total / (values @ values + 1e-9) - 1) / n_pairs)])
        for total, values in zip(sums, series, strict=True)
    ]
    effect = 1 + n_pairs * min(1, _slowest_product(alike, has_target).item())

    # Trials that are cut from one recording are like their neighbours.
    lag_one = np.array([total[1:] @ total[:-1] / (total @ total + 1e-9) for total in sums])
    z_scores = lag_one[: len(sums) - has_target] * n_units**0.5
    pooled = z_scores.sum() / len(z_scores) ** 0.5
    if min(special.ndtr(-pooled), len(z_scores) * special.ndtr(-z_scores.max())) > LEVEL / 2:
        return Units(rng.permutation(n_units)[labels], n_units, n_units - 1, effect)
    product = _slowest_product([*map(_autocorrelation, sums)], has_target)
    product[1:] *= 1 - 1 / effect  # The rest of a product's variance lies within the groups.
    effect *= max(1, 2 * product.sum() - 1)
    return Units(labels, n_units, _n_cosines(product, n_units, n_units), effect)


def _series(dataset: Dataset) -> list[Floats]:
    """Some variables, less what the covariates and a target's labels explain; and any target."""
    classes, target = dataset.strata, dataset.target
    last = [] if target is None else [about_means(target, classes)]
    if target is not None and not target.is_measurement:
        classes = joint_codes([classes, target.codes])
    step = -(-len(dataset.columns) // MAX_COLUMNS)
    return [about_means(column, classes) for column in dataset.columns[::step]] + last


def _autocorrelation(values: Floats) -> Floats:
    """Its size by lag, with 0 where it is noise."""
    sums = lagged_sums(values)
    sizes = np.abs(sums) / max(sums[0], 1e-9)
    is_real = sizes > STANDS_OUT * np.median(sizes[: len(sizes) // 2 + 1])
    is_real[: max(1, np.argmax(sums <= 0))] = True
    return sizes * is_real


def _slowest_product(correlations: list[Floats], has_target: bool) -> Floats:
    """Bartlett's formula: the autocorrelation of a product of independent series is their product.

    One slow column does no harm by itself, so it is the slowest two, or the target and one more.
    """
    *others, last = correlations if has_target else sorted(correlations, key=lambda c: c @ c)
    return last * max(others, key=lambda other: other @ last)


def _n_cosines(correlation: Floats, length: int, n_units: int) -> int:
    """The most for which a series of this length and autocorrelation keeps `TOLERATED_BIAS`."""
    lags = np.flatnonzero(correlation)[1:]
    spectrum = 1 + 2 * np.array(
        [correlation[lags] @ np.cos(np.pi * cosine * lags / length) for cosine in range(n_units)]
    )
    means = np.cumsum(spectrum[1:]) / np.arange(1, n_units)
    is_flat = np.logical_and.accumulate(means >= (1 - TOLERATED_BIAS) * spectrum[0])
    return min(n_units - 1, max(MIN_FREEDOM, int(is_flat.sum())))
