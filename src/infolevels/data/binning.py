"""Measurements and ordered counts cut at their quantiles, so that they can be counted."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy import special

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError, unknown_name
from infolevels._core.options import whole_number
from infolevels.data.columns import GAP, Column, from_numbers, state_counts
from infolevels.data.dataset import Dataset
from infolevels.data.scores import ranks

Bins: TypeAlias = int | Mapping[Hashable, int] | None

# Two bins cannot see y = x².
MIN_BINS, MAX_BINS = 3, 12
ROWS_PER_CELL = 8
# Counts leave the edges of their table thin. With only 8 rows a cell, pairs of Poisson counts that
# had just enough rows to keep their values were often unresolved.
ROWS_PER_UNEVEN_CELL = 16


def default_bins(n_rows: float, order: int) -> int:
    return int(np.clip((n_rows / ROWS_PER_CELL) ** (1 / order) + 1e-9, MIN_BINS, MAX_BINS))


def bin_counts(dataset: Dataset, bins: Bins, *, order: int, auto: bool) -> list[int]:
    """For each column and the target, how many bins it gets, or 0 to stay as it is.

    Unasked, there are as many as leave subsets of `order` columns well filled. Whole numbers are
    labels, unless `auto` finds that they are ordered, with too many values for the rows.
    """
    columns = dataset.columns_and_target
    n_rows = dataset.total / (1 if dataset.given is None else dataset.given.n_states)
    default = default_bins(n_rows, order)
    is_asked = bins is not None and not isinstance(bins, Mapping)
    if is_asked:
        default, auto = whole_number("bins", bins, minimum=2), True
    counts = [
        default * (column.looks_continuous or (auto and _is_rounded_measurement(column, n_rows)))
        for column in columns
    ]
    ordered = [
        at for at, c in enumerate(columns) if auto and not c.looks_continuous and c.holds_counts
    ]
    if ordered:
        wanted = [default] * len(columns) if is_asked else _supported_bins(dataset, n_rows, order)
        for at in ordered:
            counts[at] = wanted[at] if wanted[at] < columns[at].n_states else 0
    names = [column.name for column in columns]
    for name, n_bins in bins.items() if isinstance(bins, Mapping) else ():
        if name not in names:
            raise unknown_name("column to bin", name, names)
        if not columns[names.index(name)].is_numeric:
            raise InputError(f"Column {name!r} holds labels, and only numbers can be binned.")
        counts[names.index(name)] = whole_number("bins", n_bins, minimum=2)
    return counts


def _supported_bins(dataset: Dataset, n_rows: float, order: int) -> list[int]:
    """For each column, were it counts: its own number of values if the rows support that.

    They must fill the table of any pair, and the likely part of the table of any `order` columns.
    That part has e^H values a column, so sparse counts keep their rare high values.
    """
    columns, n_cells = dataset.columns_and_target, n_rows / ROWS_PER_CELL
    masses = (state_counts(column.codes, dataset.counts) for column in columns)
    likely = [math.exp(special.entr(mass / mass.sum()).sum()) for mass in masses]
    most_likely = _widest(likely, order, n_cells)
    n_pair_cells = n_rows / ROWS_PER_UNEVEN_CELL
    most = _widest([column.n_states for column in columns], min(2, order), n_pair_cells)
    n_bins = int(np.clip(min(most, most_likely) + 1e-9, MIN_BINS, MAX_BINS))
    return [
        column.n_states if column.n_states <= most and size <= most_likely else n_bins
        for column, size in zip(columns, likely, strict=True)
    ]


def _widest(sizes: Sequence[float], order: int, n_cells: float) -> float:
    """The limit on the sizes under which the `order` largest make a table of `n_cells`."""
    for n_left, size in zip(range(order, 0, -1), sorted(sizes)[-order:], strict=True):
        if (limit := n_cells ** (1 / n_left)) < size:
            return float(limit)
        n_cells /= size
    return math.inf


def runs_from_start(column: Column) -> bool:
    """Whether its numbers run up from 0 or 1 and skip few values, as codes for categories do."""
    return bool(0 <= column.states.min() <= 1 and column.states.max() <= 1.1 * column.n_states)


def _is_rounded_measurement(column: Column, n_rows: float) -> bool:
    """Codes for categories fill their range evenly, or run from the start."""
    if not column.is_measurement or 2 * column.n_states**2 <= n_rows:
        return False
    if runs_from_start(column):
        return False
    values = column.states[column.codes[column.codes != GAP]].astype(np.float64)
    eighths = np.histogram(values[np.isfinite(values)], 8)[0]
    return bool(eighths.max() > 1.5 * eighths.mean() + 3 * np.sqrt(eighths.mean()))


def binned(dataset: Dataset, counts: list[int]) -> Dataset:
    columns = [
        _cut(column, dataset, n_bins) if n_bins else column
        for column, n_bins in zip(dataset.columns_and_target, counts, strict=True)
    ]
    target = None if dataset.target is None else columns.pop()
    return replace(dataset, columns=tuple(columns), target=target)


def _cut(column: Column, dataset: Dataset, n_bins: int) -> Column:
    """Each stratum has its own quantiles, or a shift between them would fill one bin."""
    by_stratum = np.full(int(dataset.strata.max()) + 1, n_bins)
    bins = quantile_bins(column, dataset.strata, dataset.counts, by_stratum)
    return from_numbers(column.name, np.where(column.codes == GAP, GAP, bins))


def quantile_bins(column: Column, strata: Ints, counts: Ints, n_bins: Ints) -> Ints:
    """Each row's bin, out of the `n_bins` of its stratum, or 0 for a gap.

    Equal values share a bin, that of their middle quantile. So bins nest when they divide.
    """
    present = column.codes != GAP
    strata = strata[present].astype(np.int64)
    keys, cells = np.unique(strata * column.n_states + ranks(column)[present], return_inverse=True)
    masses, owners = np.bincount(cells, counts[present]), keys // column.n_states
    totals = np.bincount(owners, masses)
    doubled_middles = 2 * (np.cumsum(masses) - (np.cumsum(totals) - totals)[owners]) - masses
    bins = np.zeros(len(present), np.int64)
    bins[present] = (doubled_middles * n_bins[owners] // (2 * totals[owners]))[cells]
    return bins
