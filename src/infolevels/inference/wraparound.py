"""How long the series remember, and how much chance dependence is lost where surrogates cut them.

Independent series seem to interact in proportion to the sum, over all pairs of rows, of the product
of their autocorrelations. A rotation joins a trial's end to its start, and shuffling trials parts
each from its neighbours. Both shorten the memory, so uncorrected, the table would always stand out.

For k columns with the mean autocorrelation r(lag), that sum is Σ |r(lag)|^k over the lags. It is
taken for the table, and for what a rotated group keeps. The *loss* is their difference divided by
the second, and a null uses it to scale its surrogates back up.

If a series remembers for more than a tenth of its length, no correction is enough, and nothing is
inferred. `SeriesMemory` reports that too.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels.data.columns import joint_codes
from infolevels.data.dataset import MIN_GROUPS, Dataset, places_in_groups
from infolevels.inference.design import RowDesign
from infolevels.inference.time_order import about_means, integrated_memory, lagged_sums

MAX_COLUMNS, MAX_ROWS = 32, 50_000
MAX_INTERACTING = 32
# Lags count up to this many times the first with no correlation, which takes in a rhythm's echoes.
LAGS_PER_DECAY = 3
# With less than this beyond independent rows, a ratio to it would be noise.
LEAST_MEMORY = 0.5
# Series shorter than this many memories, such as random walks, defeat both blocks and shifts.
MIN_MEMORIES = 10
# Shifts also understate the chance agreement of drifts under noise, so it is at least doubled.
# The calibration's case "Noise on drifts, Gaussian" needs that.
DRIFT_DEVIATIONS, LOST_TO_DRIFT = 3, 1.0


@dataclass(frozen=True)
class WraparoundLoss:
    """Chance dependence that shifting destroys, over that which it keeps, by number of columns."""

    _in_all: Floats = field(default_factory=lambda: np.zeros(1))
    _between_groups: Floats = field(default_factory=lambda: np.zeros(1))

    def in_all(self, n_columns: Ints) -> Floats:
        return self._in_all.take(n_columns, mode="clip")

    def between_groups(self, n_columns: Ints) -> Floats:
        return self._between_groups.take(n_columns, mode="clip")


@dataclass(frozen=True)
class SeriesMemory:
    """The defaults are those of independent rows."""

    loss: WraparoundLoss = field(default_factory=WraparoundLoss)
    is_too_long: bool = False  # for the rows, in most series. Then nothing can be inferred.
    target_is_slow: bool = False  # Shifts then leave much of any real dependence in place.


def series_memory(dataset: Dataset, design: RowDesign, *, is_in_order: bool) -> SeriesMemory:
    loss = _wraparound_loss(dataset, design.groups) if is_in_order else WraparoundLoss()
    if design.has_enough_groups:
        return SeriesMemory(loss)
    one_group = np.zeros(len(dataset.counts), np.intp)
    is_too_long, drifts = _slowness(_residual_series(dataset, one_group))
    target_is_slow = dataset.target is not None and bool(
        _slowness([about_means(dataset.target, one_group)])[1, 0]
    )
    if drifts.sum() + target_is_slow >= 2:
        loss = replace(loss, _in_all=loss._in_all.clip(LOST_TO_DRIFT))
    return SeriesMemory(loss, bool(is_too_long.mean() > 0.5), target_is_slow)


def _slowness(series: list[Floats]) -> Floats:
    """Whether each series is too short for its memory, and whether a slow part of it is."""
    memories = np.array([integrated_memory(values) for values in series])
    lag_one = np.array([v[1:] @ v[:-1] / (v @ v + 1e-9) for v in series])
    longest = len(series[0]) / MIN_MEMORIES
    drifts = (lag_one > DRIFT_DEVIATIONS / len(series[0]) ** 0.5) & (memories > longest * lag_one)
    return np.array([memories > longest, drifts], np.float64)


def _wraparound_loss(dataset: Dataset, groups: Ints | None) -> WraparoundLoss:
    labels = np.zeros(len(dataset.counts), np.intp) if groups is None else groups
    by_group = np.argsort(labels, kind="stable")[:MAX_ROWS]
    series = [values[by_group] for values in _residual_series(dataset, labels)]
    series = [values / np.linalg.norm(values) for values in series if values @ values > 1e-9]
    if not series:
        return WraparoundLoss()
    overall = np.mean([lagged_sums(values) for values in series], axis=0)
    decay = int(np.argmax(overall <= 0)) or len(by_group)
    n_lags = min(LAGS_PER_DECAY * decay, len(by_group))
    sizes = np.bincount(labels[by_group])
    length = round(int(sizes @ sizes) / len(by_group))

    # Zeros between the groups leave only the pairs of rows within them.
    n_within = min(n_lags, length, 4 * len(by_group) // len(sizes))
    places = np.arange(len(by_group)) + n_within * labels[by_group]

    def within_groups(values: Floats) -> Floats:
        sums = lagged_sums(np.bincount(places, values).astype(np.float64))[:n_within]
        return np.pad(sums, (0, n_lags - n_within))

    inner, n_inner = (
        np.mean([*map(within_groups, series)], axis=0),
        within_groups(np.ones(len(by_group))),
    )
    n_outer = len(by_group) - np.arange(n_lags) - n_inner
    kept = np.pad(inner, (0, length))[:length]
    rotated = kept[1:] + kept[:0:-1]

    powers = np.arange(MAX_INTERACTING + 1).clip(2)[:, None]

    def both_ways(sums: Floats, n_pairs: Floats) -> Floats:
        shares = (n_pairs / len(by_group)).clip(1 / len(by_group))
        return 2 * np.sum(shares * np.abs(sums / shares).clip(max=1) ** powers, axis=1)

    between = both_ways(overall[1:n_lags] - inner[1:], n_outer[1:])
    shifted = np.sum(np.abs(rotated).clip(max=1) ** powers, axis=1)
    lost = (both_ways(inner[1:], n_inner[1:]) + between - shifted).clip(0)
    lost, between = np.maximum.accumulate([lost, between] / shifted.clip(LEAST_MEMORY), axis=1)
    return WraparoundLoss(lost, np.minimum(between, lost))


def _residual_series(dataset: Dataset, groups: Ints) -> list[Floats]:
    """Some of the variables, less what the target, covariate or time in the trial explains."""
    classes, target = _expected_alike(dataset, groups), dataset.target
    if target is not None and not target.is_measurement:
        classes = joint_codes([classes, target.codes])
    step = -(-len(dataset.columns) // MAX_COLUMNS)
    return [about_means(column, classes) for column in dataset.columns[::step]]


def _expected_alike(dataset: Dataset, groups: Ints) -> Ints:
    """Rows with one covariate or one time in the trial. What they share is no chance agreement."""
    if dataset.given is not None:
        return dataset.given.codes
    sizes = np.bincount(groups)
    if len(sizes) < MIN_GROUPS or sizes.min() < sizes.max():
        return np.zeros_like(groups)
    return places_in_groups(groups)
