"""Each column as contrasts across the trials at one time, less what the covariates explain.

If some columns are independent, a product of one contrast from each has mean 0. Centring at each
time is what keeps a shared mean course from reading as dependence.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels.data.columns import GAP, Column
from infolevels.data.covariates import discrete_strata
from infolevels.data.dataset import Dataset
from infolevels.data.scores import ranks, reals
from infolevels.estimators.base import ROWS_PER_CELL
from infolevels.estimators.smooth_terms import ROWS_PER_COLUMN, smooth_terms

# A column has a contrast for each of so many states. Any further states share them, in turn.
MAX_SOURCE_STATES, MAX_TARGET_STATES = 12, 64
# A smaller variance is the rounding error of a contrast that does not vary.
NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Trials:
    """Where each row of a dataset lies. The rows are sorted by time, and then by trial."""

    trials: Ints  # numbered from 0, in the order of recording
    times: Ints  # likewise
    offsets: Floats  # how far the row's own time is from the one that it was put at
    n_times: int

    @property
    def n_trials(self) -> int:
        return int(self.trials.max()) + 1

    def rows_at(self, time: int) -> Ints:
        return np.arange(*np.searchsorted(self.times, [time, time + 1]))


@dataclass(frozen=True)
class Slice:
    """The trials at one time."""

    time: int
    trials: Ints
    strata: Ints  # of the discrete covariates
    values: Floats  # [contrast, row], and 0 in a gap
    present: Flags | None  # [column, row], or None if there is no gap
    nuisance: Floats  # [term, row]: an orthonormal basis of what was regressed out


class Contrasts:
    """Labels have an indicator for each state. Ordered columns have a line and a parabola."""

    def __init__(self, dataset: Dataset, trials: Trials, tested_times: Ints) -> None:
        self.trials, self._tested_times = trials, tested_times
        self.has_target, self.n_variables = dataset.target is not None, len(dataset.columns)
        given = discrete_strata(dataset)
        self.strata = np.zeros_like(trials.times) if given is None else given.codes.astype(np.intp)
        self._covariates = [reals(column) for column in dataset.continuous_covariates]
        cells = trials.times * (int(self.strata.max()) + 1) + self.strata
        parts = [_functions(column, cells, MAX_SOURCE_STATES) for column in dataset.columns]
        if dataset.target is not None:
            parts.append(_target_functions(dataset, cells, trials.n_trials))
        self._functions = np.vstack(parts)
        self._present = np.array([c.codes != GAP for c in dataset.columns_and_target])
        self.widths = np.array([len(part) for part in parts])
        self.starts = np.cumsum(self.widths) - self.widths
        self.target_width = int(self.widths[-1]) if self.has_target else 1
        self.is_ordered = np.array([column.is_ordered for column in dataset.columns])

    def slices(self, blocks: Ints | None = None) -> list[Slice]:
        """With each trial's block, the contrasts are also centred within the blocks."""
        return [self._at(time, blocks) for time in self._tested_times.tolist()]

    def _at(self, time: int, blocks: Ints | None) -> Slice:
        rows = self.trials.rows_at(time)
        trials, present = self.trials.trials[rows], self._present[:, rows]
        design = self._design(rows, None if blocks is None else blocks[trials])
        nuisance, values = orthonormal(design), self._functions[:, rows].astype(np.float64)
        owners = np.repeat(np.arange(len(self.widths)), self.widths)
        is_whole = np.asarray(present.all(axis=1))
        values[is_whole[owners]] = less(values[is_whole[owners]], nuisance)
        for column in np.flatnonzero(~is_whole):
            own, mask = owners == column, present[column]
            values[own] = less(values[own] * mask, orthonormal(design * mask)) * mask
        # Gram and Schmidt's process, on all the columns at once.
        for step in range(1, self.widths.max()):
            later = self.starts[self.widths > step] + step
            for back in range(step, 0, -1):
                earlier = values[later - back]
                overlaps = np.sum(values[later] * earlier, axis=1, keepdims=True)
                squares = np.sum(earlier**2, axis=1, keepdims=True)
                values[later] -= overlaps / np.maximum(squares, NEGLIGIBLE) * earlier
        values = standardised(values, present.sum(axis=1)[owners])
        gaps = None if is_whole.all() else present
        return Slice(time, trials, self.strata[rows], values, gaps, nuisance)

    def _design(self, rows: Ints, blocks: Ints | None) -> Floats:
        """By [term, row]."""
        parts = [strata := indicators(self.strata[rows])]
        if blocks is not None:
            parts.append(indicators(blocks))
        if self._covariates:
            curves = smooth_terms([values[rows] for values in self._covariates], len(rows))
            has_room = ROWS_PER_COLUMN * len(strata) * len(curves) <= len(rows)
            parts.append((strata[:, None] * curves).reshape(-1, len(rows)) if has_room else curves)
        if (offsets := self.trials.offsets[rows]).any():
            parts.append(offsets[None] / np.abs(offsets).max())
        return np.vstack(parts)


def indicators(labels: Ints) -> Floats:
    return (np.unique(labels)[:, None] == labels).astype(np.float64)


def orthonormal(terms: Floats) -> Floats:
    """A basis of the span of `terms[term, row]`."""
    squares, axes = np.linalg.eigh(terms @ terms.T)
    kept = squares > NEGLIGIBLE * squares.max(initial=1)
    return (axes[:, kept] / np.sqrt(squares[kept])).T @ terms


def less(values: Floats, basis: Floats) -> Floats:
    return values - values @ basis.T @ basis


def standardised(values: Floats, n_present: Ints | int) -> Floats:
    """To a mean square of 1, or less if one row would then hold over a fifth of the squares.

    So a state that is too rare for Cochran's rule counts for less, and cannot swamp the others.
    """
    squares = values * values
    totals = np.maximum(squares.sum(axis=1), ROWS_PER_CELL * squares.max(axis=1))
    scales = np.sqrt(n_present / np.where(totals > NEGLIGIBLE, totals, np.inf))
    return values * scales[:, None].astype(values.dtype)


def _target_functions(dataset: Dataset, cells: Ints, n_trials: int) -> np.ndarray:
    """Whole numbers that recur, other than counts, may well number stimuli in no order."""
    if dataset.target_parts:
        parts = [_functions(part, cells, MAX_TARGET_STATES) for part in dataset.target_parts]
        return np.vstack([*parts, *(one[0] * other[0] for one, other in combinations(parts, 2))])
    target = dataset.columns_and_target[-1]
    recurs = n_trials >= ROWS_PER_COLUMN * target.n_states
    if recurs and not (target.looks_continuous or target.holds_counts):
        target = target.as_labels()
    return _functions(target, cells, MAX_TARGET_STATES)


def _functions(column: Column, cells: Ints, max_states: int) -> np.ndarray:
    """By [function, row]. Ranks are taken within the `cells`, so no warp or outlier matters."""
    if not column.is_ordered:
        states = np.arange(1, min(max(column.n_states, 2), max_states))
        return (states[:, None] == np.fmod(column.codes, max_states)).astype(np.float32)
    by_cell = pd.Series(ranks(column)).mask(column.codes == GAP).groupby(cells)
    line = ((2 * by_cell.rank() - 1) / by_cell.transform("count") - 1).fillna(0).to_numpy()
    return np.array([line, line**2])
