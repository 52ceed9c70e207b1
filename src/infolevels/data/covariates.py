"""The covariates of `given=`: which were passed, of what kind they are, and their strata."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Flags, Ints
from infolevels._core.errors import InputError
from infolevels._core.phrases import listing
from infolevels.data.binning import MAX_BINS, MIN_BINS, ROWS_PER_CELL, quantile_bins
from infolevels.data.columns import GAP, Column, encode, joint_codes
from infolevels.data.dataset import Dataset
from infolevels.data.table import Table

MIN_STRATUM_ROWS, MAX_RARE_SHARE = 10, 0.05
# Each stratum is counted by itself, so continuous covariates make no more than two of them could.
MAX_CELLS = MAX_BINS**2


def listed_covariates(given: Any, table: Table) -> list[Any]:
    """`given` as a list of names, vectors and frames.

    A list is one vector of labels if it has a value for each row, or repeats a value.
    """
    if given is None:
        return []
    is_array_of_names = (
        isinstance(given, np.ndarray) and given.ndim == 1 and given.dtype.kind in "OU"
    )
    is_list = is_array_of_names or isinstance(given, list | tuple | pd.Index)
    if not is_list or table.names_a_column(given):
        return [given]
    if len(given) == table.n_rows:
        if len(given) <= len(table.names) and _are_distinct_names(given, table):
            raise InputError(
                "given= could be the names of columns or one value per row. Pass data[names] for "
                "the first (and drop them from the data), or a pandas Series for the second."
            )
        return [given]
    names = [item for item in given if table.names_a_column(item)]
    if len(names) > len(table.names) or len(set(names)) < len(names):
        raise InputError(
            f"The covariate has {len(given):,} values but the table has {table.n_rows:,} rows. "
            "Give one value per row, or a list that names each covariate once."
        )
    return given.tolist() if isinstance(given, np.ndarray) else list(given)


def _are_distinct_names(items: Any, table: Table) -> bool:
    are_names = all(table.names_a_column(item) and item in table.names for item in items)
    return are_names and len(set(items)) == len(items)


def encoded_covariates(tables: Sequence[Table]) -> tuple[Column, ...]:
    """One with no name of its own is "covariate" or, among several, "covariate 2" by its place."""
    places = [(table, i) for table in tables for i in range(len(table.names))]
    columns = []
    for number, (table, i) in enumerate(places, start=1):
        name: Hashable = table.names[i] if table.named else "covariate"
        if name == "covariate" and len(places) > 1:
            name = f"covariate {number}"
        columns.append(encode(name, table.column(i)))
    names = [column.name for column in columns]
    if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise InputError(
            f"More than one covariate is named {listing(repeated)}. Give each once, or rename them."
        )
    return tuple(columns)


def with_kinds_settled(dataset: Dataset, *, exact: bool) -> Dataset:
    """Afterwards a covariate is continuous just if it `is_measurement`, and `given` joins the rest.

    Many whole numbers may be subjects or times in a trial, which a smooth curve would not allow
    for. So they stay labels, unless they leave rare strata and are also spread like measurements
    or hardly repeat.
    """
    covariates = dataset.covariates
    whole = [column for column in covariates if exact or not column.looks_continuous]
    is_sparse = not exact and bool(whole) and _has_many_rare_rows(_joint(whole), dataset.counts)

    def is_continuous(column: Column) -> bool:
        if exact or not column.is_numeric:
            return False
        hardly_repeats = 2 * column.n_states > dataset.total
        is_spread = column.is_measurement and (column.holds_counts or hardly_repeats)
        return column.looks_continuous or (is_sparse and is_spread)

    discrete = [column for column in covariates if not is_continuous(column)]
    for column in () if exact else covariates:
        _refuse_if_unusable(column, is_continuous(column))
    return replace(
        dataset,
        given=_joint(discrete) if discrete else None,
        covariates=tuple(
            c.as_labels() if c.is_measurement and not is_continuous(c) else c for c in covariates
        ),
    )


def _refuse_if_unusable(column: Column, is_continuous: bool) -> None:
    if is_continuous and np.isinf(column.states.astype(np.float64)).any():
        raise InputError(f"The covariate {column.name!r} has infinite values. Make them gaps.")
    if not is_continuous and (column.looks_continuous or column.looks_like_identifier):
        raise InputError(
            f"The covariate {column.name!r} must hold real measurements, or labels that repeat. "
            "Name it as continuous= (--continuous) or discrete= (--discrete), or leave it out."
        )


def rare_rows(strata: Ints, counts: Ints) -> Flags:
    return np.bincount(strata, counts)[strata] < MIN_STRATUM_ROWS


def _has_many_rare_rows(strata: Column, counts: Ints) -> bool:
    rare = rare_rows(strata.codes.astype(np.intp) - GAP, counts)
    return bool(counts[rare].sum() > MAX_RARE_SHARE * counts.sum())


def _joint(columns: Sequence[Column]) -> Column:
    if len(columns) == 1:
        return columns[0]
    codes = [column.codes for column in columns]
    return _as_strata(pd.arrays.IntegerArray(joint_codes(codes), np.min(codes, axis=0) == GAP))


def _as_strata(numbers: Any) -> Column:
    return encode("covariates", numbers).as_labels()


def discrete_strata(dataset: Dataset) -> Column | None:
    """The joint of the discrete covariates alone."""
    if not dataset.continuous_covariates:
        return dataset.given
    discrete = [column for column in dataset.covariates if not column.is_measurement]
    return _joint(discrete) if discrete else None


def with_quantile_cells(dataset: Dataset) -> Dataset:
    """Divide the strata at the quantiles of each continuous covariate in turn.

    Each is cut within the strata so far, which keeps the cells equally full however the covariates
    are related. A stratum gets as many cells as its own rows support.
    """
    continuous = dataset.continuous_covariates
    if not continuous:
        return dataset
    strata, cell_rows = dataset.strata, _rows_per_cell(dataset)
    # Beyond this, what a covariate explains within a part is less than the noise.
    most = max(MAX_BINS, int(dataset.total**0.4))
    cuts = []
    for place, column in enumerate(continuous):
        n_cells = np.maximum(np.bincount(strata, dataset.counts) / cell_rows + 1e-9, 1)
        share = np.floor(n_cells ** (1 / (len(continuous) - place))).clip(2, most)
        n_bins = np.minimum(share, np.floor(n_cells)).astype(np.int64)
        finer = joint_codes([strata, quantile_bins(column, strata, dataset.counts, n_bins)])
        cuts.append(finer.max() > strata.max())
        strata = finer
    uncut = tuple(column.name for column, cut in zip(continuous, cuts, strict=True) if not cut)
    return replace(dataset, given=_as_strata(strata), uncut_covariates=uncut)


def _rows_per_cell(dataset: Dataset) -> float:
    """Enough for a table of three columns or, if some covariate would then stay uncut, of two."""
    sizes = sorted(MIN_BINS if c.is_ordered else c.n_states for c in dataset.columns_and_target)
    for_pairs, for_triples = (ROWS_PER_CELL * math.prod(sizes[-order:]) for order in (2, 3))
    n_strata = int(dataset.strata.max()) + 1
    halved = dataset.total / (n_strata * 2 ** len(dataset.continuous_covariates))
    return max(for_pairs, min(for_triples, halved), dataset.total / (n_strata * MAX_CELLS))
