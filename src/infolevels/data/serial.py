"""Whether rows are in time order, as opposed to shuffled or merely sorted."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, special

from infolevels._core.arrays import Floats, Ints
from infolevels.data.columns import GAP, Column
from infolevels.data.samples import Samples
from infolevels.data.scores import ranks

FALSE_ALARM_RATE = 1e-3


@dataclass(frozen=True)
class SerialOrder:
    strata: Ints  # Numbers the runs of rows that agree on every column that the table is sorted by.
    memory: float  # The longest integrated autocorrelation time within them, in rows.


def serial_order(samples: Samples) -> SerialOrder | None:
    """None if neighbouring rows are no more alike than sorting the table would make them."""
    columns = samples.columns_and_target
    strata = _sorted_runs(columns)
    if strata[-1] + 1 > len(strata) / 2:  # Runs this short have no neighbours to speak of.
        return None
    threshold = -special.ndtri(FALSE_ALARM_RATE / len(columns))
    series = (_within_strata(column, strata) for column in columns)
    memories = [_memory(values) for values in series if _lag_one_score(values) > threshold]
    return SerialOrder(strata, max(memories)) if memories else None


def _sorted_runs(columns: list[Column]) -> Ints:
    """Find the sort keys one at a time: each is in order within the runs of those before it."""
    starts = np.zeros(len(columns[0].codes) - 1, bool)
    while True:
        changes = (column.codes[1:] != column.codes[:-1] for column in columns)
        keys = (
            changed
            for column, changed in zip(columns, changes, strict=True)
            if (changed & ~starts).any() and _is_sorted(column, changed, starts)
        )
        if (changed := next(keys, None)) is None:
            return np.append(0, np.cumsum(starts))
        starts |= changed


def _is_sorted(column: Column, changed: np.ndarray, starts: np.ndarray) -> bool:
    if column.is_measurement:
        steps = np.diff(column.states[column.codes].astype(float))
        steps = steps[~starts & (column.codes[1:] != GAP) & (column.codes[:-1] != GAP)]
        is_clock = steps.std() <= 0.1 * abs(steps.mean()) if steps.size else True
        return bool(not is_clock and ((steps >= 0).all() or (steps <= 0).all()))
    # Labels are sorted if none comes back.
    firsts = np.append(True, changed | starts)
    if firsts.sum() > (starts.sum() + 1) * (column.n_states + 1):
        return False
    runs = np.append(0, np.cumsum(starts))[firsts] * (column.n_states + 1) + column.codes[firsts]
    return len(np.unique(runs)) == len(runs)


def _within_strata(column: Column, strata: Ints) -> Floats:
    """The column as numbers about their stratum's mean, with 0 for a gap."""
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
    return float(2 * covariances[: np.argmax(covariances < 0)].sum() / covariances[0] - 1)
