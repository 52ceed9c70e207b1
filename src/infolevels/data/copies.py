"""Continuous columns that fix one another, and so share infinite information."""

import numpy as np
import pandas as pd
from scipy import linalg

from infolevels._core.arrays import Floats
from infolevels.data.columns import GAP, Column
from infolevels.data.dataset import MIN_ROWS, Dataset
from infolevels.data.scores import ranks

SCREENED_ROW_PAIRS = 512
# Unexplained variance below this share is the rounding of a stored copy.
ROUNDING = 1e-8


def monotone_copies(dataset: Dataset) -> list[Column]:
    """Two that rank the rows alike or in reverse, if any do. With a target, one must be it."""
    columns = [column for column in dataset.columns_and_target if column.looks_continuous]
    if len(columns) < 2:
        return []
    first, second = np.random.default_rng(0).integers(
        len(dataset.counts), size=(2, SCREENED_ROW_PAIRS)
    )
    signs = np.nan_to_num([np.sign(r[first] - r[second]) for r in map(_real_ranks, columns)])
    compared = np.abs(signs) @ np.abs(signs).T
    for i, j in np.argwhere(np.triu((np.abs(signs @ signs.T) == compared) & (compared > 0), 1)):
        if dataset.target is None or columns[j] is dataset.target:
            pair = pd.DataFrame({k: _real_ranks(columns[k]) for k in (i, j)})
            if abs(pair.corr("spearman", min_periods=MIN_ROWS).iloc[0, 1]) > 1 - ROUNDING:
                return [columns[i], columns[j]]
    return []


def _real_ranks(column: Column) -> Floats:
    return np.where(column.codes == GAP, np.nan, ranks(column))


def collinear_columns(values: Floats) -> list[int]:
    """A small set of `values[column, row]` of which one is a linear function of the rest."""
    complete = values[:, ~np.isnan(values).any(axis=0)]
    with np.errstate(invalid="ignore", divide="ignore"):
        whole = complete.shape == values.shape
        pairs = np.corrcoef(values) if whole else pd.DataFrame(values.T).corr(min_periods=MIN_ROWS)
    if len(found := np.argwhere(np.triu(np.abs(pairs) > 1 - ROUNDING, 1))):
        return found[0].tolist()
    if complete.shape[1] <= len(values) + 1:  # So few rows make any columns collinear.
        return []
    centred = (complete - complete.mean(axis=1, keepdims=True)) / np.sqrt(complete.shape[1])
    triangle, order = linalg.qr(centred.T, mode="raw", pivoting=True)[1:]
    rank = np.count_nonzero(np.diag(triangle) ** 2 > ROUNDING)
    if rank in (0, len(values)):
        return []
    slopes = linalg.solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:])
    used = slopes**2 > ROUNDING
    fewest = used.sum(axis=0).argmin()
    return sorted([*order[:rank][used[:, fewest]].tolist(), int(order[rank + fewest])])
