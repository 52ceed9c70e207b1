"""Arrays that pass for a table of samples, and are something else."""

from collections.abc import Sequence

import numpy as np

from infolevels._core.errors import InputError
from infolevels.data.columns import Column

# How far from 1 probabilities may sum: as computed in single precision, and as typed, like 0.33.
COMPUTED, TYPED = 1e-5, 0.02
AS_WEIGHTED_ROWS = (
    "For an array p of joint probabilities, with an axis for each variable, pass "
    "np.argwhere(p > 0), weights=p[p > 0], exact=True."
)


def refuse_probabilities(columns: Sequence[Column], target: Column | None, *, exact: bool) -> None:
    """For a table with no weights. Its probabilities would be taken for the names of states.

    Samples can be shares of a whole, so among them only a grand total of 1 counts.
    """
    tolerance = TYPED if exact else COMPUTED
    values = "If they are values, name the columns as discrete= or continuous=."
    tables = [columns] if target is None else [columns, [*columns, target]]
    if any(_sum_to_one(each, tolerance) or (exact and _are_conditional(each)) for each in tables):
        raise InputError(
            "The table looks like probabilities, since it or each of its rows or columns sums to "
            f"1. Give a row for each outcome, and its probability as its weight. "
            f"{AS_WEIGHTED_ROWS} {values}"
        )
    for column in columns if exact else ():
        if _sum_to_one([column], tolerance):
            raise InputError(
                f"Column {column.name!r} sums to 1. If it holds the rows' probabilities, pass "
                f"weights={column.name!r} (--weights). {values}"
            )


def refuse_covariances(columns: Sequence[Column]) -> None:
    if columns[0].n_rows != len(columns) or not all(map(_is_all_numbers, columns)):
        return
    matrix = np.array([column.states[column.codes] for column in columns], np.float64)
    if (matrix != matrix.round()).any() and np.allclose(matrix, matrix.T, atol=0):
        raise InputError(
            "The table is square and symmetric, like a covariance matrix. If it is one, pass "
            "infolevels.Covariance(matrix, n_rows) (--covariance --n-rows N)."
        )


def _is_all_numbers(column: Column) -> bool:
    return column.is_numeric and not column.n_gaps


def _holds_shares(column: Column) -> bool:
    return _is_all_numbers(column) and 0 <= column.states.min() <= column.states.max() <= 1


def _has_fractions(columns: Sequence[Column]) -> bool:
    return any((column.states % 1).any() for column in columns)


def _sum_to_one(columns: Sequence[Column], tolerance: float) -> bool:
    total = 0.0
    for column in columns:
        if not _holds_shares(column) or total > 1 + tolerance:
            return False
        total += float(column.states @ column.frequencies)
    return abs(total - 1) <= tolerance and _has_fractions(columns)


def _are_conditional(columns: Sequence[Column]) -> bool:
    """As in a channel or a transition matrix."""
    if not all(map(_holds_shares, columns)) or not _has_fractions(columns):
        return False
    matrix = np.array([column.states[column.codes] for column in columns], np.float64)
    return any(np.allclose(matrix.sum(axis), 1, atol=TYPED) for axis in (0, 1))
