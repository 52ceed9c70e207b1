"""Columns of a contrast that are no variables, though the subjects' joined rows hide that."""

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.phrases import listing
from infolevels.data.cleaning import keep_columns
from infolevels.data.columns import GAP, Column
from infolevels.data.dataset import MIN_GROUPS, Dataset
from infolevels.data.scores import reals

# A clock's steps are this even, whatever it was rounded to.
UNEVENNESS = 0.5


def with_usable_columns(pooled: Dataset, members: list[Ints]) -> Dataset:
    """`members` are each table's rows, and `pooled.groups` tell both tables and trials apart."""
    assert pooled.groups is not None
    in_order = np.argsort(pooled.groups, kind="stable")
    is_within = np.diff(pooled.groups[in_order]) == 0

    def is_missed(column: Column) -> bool:
        return bool(column.n_gaps) and any((column.codes[rows] == GAP).all() for rows in members)

    def describes_tables(column: Column) -> bool:
        return column.n_states > 1 and all(np.ptp(column.codes[rows]) == 0 for rows in members)

    def names_stretches(column: Column) -> bool:
        n_runs = sum(1 + np.count_nonzero(np.diff(column.codes[rows])) for rows in members)
        return bool(MIN_GROUPS <= n_runs == column.n_states <= len(column.codes) / MIN_GROUPS)

    def is_clock(column: Column) -> bool:
        if not column.is_numeric or column.n_states < MIN_GROUPS or not is_within.any():
            return False
        steps = np.diff(reals(column)[in_order])[is_within]
        return bool(steps.min() > 0 and np.median(steps) < (1 + UNEVENNESS) * steps.min())

    if fixed := [column.name for column in pooled.covariates if describes_tables(column)]:
        raise InputError(
            f"Each table has one value of {listing(fixed)}, so conditioning on that within it "
            "would allow for nothing. Leave it out, and regress the values of by_subject() "
            "(--output-subjects) on it."
        )
    dataset, fewest = pooled, min(len(pooled.columns), 1 + (pooled.target is None))
    for is_unusable, reason in (
        (is_missed, "that some table lacks"),
        (describes_tables, "with one value in each table"),
        (names_stretches, "with one stretch of rows for each value, as subjects have"),
        (is_clock, "of steadily rising values, as times are"),
    ):
        kept = [not is_unusable(column) for column in dataset.columns]
        dataset = keep_columns(dataset, kept, "column", reason)
    if len(dataset.columns) < fewest:
        raise InputError(f"{dataset.notes[-1]} Too few remain: {listing(dataset.names) or 'none'}.")
    return dataset
