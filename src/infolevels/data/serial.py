"""Whether rows are in time order, as opposed to shuffled or merely sorted."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, special

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels.data.columns import GAP, Column
from infolevels.data.samples import Samples
from infolevels.data.scores import ranks

FALSE_ALARM_RATE = 1e-3
# Sorting by a measurement leaves a smooth trend in the columns that depend on it, and no more.
TREND_DEGREE = 5


@dataclass(frozen=True)
class SerialOrder:
    strata: Ints  # Numbers the runs of rows that agree on every label that the table is sorted by.
    memory: float  # The longest integrated autocorrelation time within them, in rows.


def serial_order(samples: Samples) -> SerialOrder | None:
    """None if neighbouring rows are no more alike than sorting the table would make them."""
    columns, n_rows = samples.columns_and_target, len(samples.counts)
    strata = _sorted_runs([column for column in columns if not column.is_measurement], n_rows)
    if strata[-1] + 1 > n_rows / 2:  # Runs this short have no neighbours to speak of.
        return None
    legendre = np.polynomial.legendre.legvander(2 * places(strata) - 1, TREND_DEGREE)
    trends = np.linalg.qr(legendre)[0]
    threshold, memories = -special.ndtri(FALSE_ALARM_RATE / len(columns)), []
    for column in columns:
        if column.is_measurement and _is_monotone(column, strata):  # A sort key, or the clock.
            continue
        values = _about_stratum_means(column, strata)
        residuals = (values - trends @ (values @ trends)) * (column.codes != GAP)
        if min(_lag_one_score(values), _lag_one_score(residuals)) > threshold:
            memories.append(_memory(residuals))
    return SerialOrder(strata, max(memories)) if memories else None


def places(strata: Ints) -> Floats:
    """How far through its stratum each row is, from 0 to 1."""
    positions = np.arange(len(strata)) - np.searchsorted(strata, strata)
    return (positions + 0.5) / np.bincount(strata)[strata]


def _sorted_runs(labels: list[Column], n_rows: int) -> Ints:
    """Find the sort keys one at a time: each is in order within the runs of those before it."""
    starts = np.arange(n_rows) == 0
    while key := next((column for column in labels if _splits_runs(column, starts)), None):
        starts[1:] |= key.codes[1:] != key.codes[:-1]
    return np.cumsum(starts) - 1


def _splits_runs(column: Column, starts: Flags) -> bool:
    """Whether the label changes within the runs that begin at `starts`, and never changes back."""
    firsts = starts | np.append(True, column.codes[1:] != column.codes[:-1])
    if not starts.sum() < firsts.sum() <= starts.sum() * (column.n_states + 1):
        return False
    runs = np.cumsum(starts)[firsts] * (column.n_states + 1) + column.codes[firsts]
    return len(np.unique(runs)) == len(runs)


def _is_monotone(column: Column, strata: Ints) -> bool:
    present = column.codes != GAP
    steps = np.diff(ranks(column)[present])[np.diff(strata[present]) == 0]
    return bool((steps >= 0).all() or (steps <= 0).all())


def _about_stratum_means(column: Column, strata: Ints) -> Floats:
    """The column as numbers, with 0 for a gap."""
    present = column.codes != GAP
    values = (ranks(column) if column.is_measurement else column.codes) * present.astype(float)
    means = np.bincount(strata, values) / np.bincount(strata, present).clip(1)
    return (values - means[strata]) * present


def _lag_one_score(values: Floats) -> float:
    """The sum of neighbours' products over its spread, which stays honest for rare events."""
    products = values[1:] * values[:-1]
    spread = max(np.sqrt(products @ products), values @ values / np.sqrt(len(values)))
    return float(products.sum() / spread) if spread > 1e-9 else 0.0


def _memory(values: Floats) -> float:
    """1 + 2 Σ autocorrelation, up to the first lag at which that is negative."""
    covariances = fft.irfft(np.abs(fft.rfft(values, 2 * len(values))) ** 2)[: len(values)]
    return max(1.0, 2 * covariances[: np.argmax(covariances < 0)].sum() / covariances[0] - 1)
