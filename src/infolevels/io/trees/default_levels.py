"""Which columns are levels, if the user names none. A measurement never is."""

from itertools import pairwise

import numpy as np
import pandas as pd

from infolevels._core.errors import InputError, warn
from infolevels._core.phrases import listing
from infolevels.io.layout.headers import HEADING_WORD
from infolevels.io.numerals import is_number, marks_fitting, to_number
from infolevels.io.trees.clusterings import clusterings_in
from infolevels.io.trees.measurements import are_nested, measurements_among
from infolevels.io.trees.table_columns import is_numeric


def default_levels(table: pd.DataFrame, *, is_metadata: bool) -> list[str]:
    """`table` holds text, or categoricals, which are labels whatever they spell."""
    table = table.loc[:, table.notna().any()]
    numbers = {
        name: _numbers(column)
        for name, column in table.items()
        if not isinstance(column.dtype, pd.CategoricalDtype) and is_numeric(_bare(column))
    }
    _refuse_distances(numbers, len(table))
    codes = {name: pd.factorize(column)[0] for name, column in table.items()}
    measured = measurements_among(numbers, codes)
    is_metadata = is_metadata or bool(measured)
    labels = table.drop(columns=[name for name in measured if (numbers[name] % 1 > 0).any()])
    if names := clusterings_in(labels, is_metadata=is_metadata):
        if others := [name for name in table if name not in names]:
            warn(f"Took the clusterings as levels, and left out {listing(others)}. See --levels.")
        return names

    names = [name for name in table if name not in measured]
    # What is left of a table of numbers, or of one with no header, could be anything.
    are_numbers = all(name in numbers and not HEADING_WORD.search(name) for name in names)
    if measured and (are_numbers or measured[0].isdecimal()):
        raise _measurements(measured)
    pairs = pairwise(names if is_metadata else ())
    if unrelated := [pair for pair in pairs if not are_nested(*map(codes.__getitem__, pair))]:
        raise InputError(
            f"{listing(unrelated[0])} do not nest, so the table seems to describe its elements in "
            f"several ways. Choose the levels with --levels, from {listing(names, 12)}."
        )
    if measured:
        warn(f"Left out {listing(measured)} as measurements. To choose the levels, use --levels.")
    return names


def _bare(column: pd.Series) -> pd.Series:
    return column.astype(object).str.rstrip("% ")


def _numbers(column: pd.Series) -> np.ndarray:
    codes, cells = pd.factorize(_bare(column))
    values = [to_number(c, max(marks_fitting(c))) if is_number(c) else np.nan for c in cells]
    return np.append(values, np.nan)[codes]


def _refuse_distances(numbers: dict[str, np.ndarray], n_rows: int) -> None:
    if len(numbers) == n_rows > 3:
        matrix = np.array(list(numbers.values()))
        if np.array_equal(matrix, matrix.T, equal_nan=True) or np.isnan(matrix).sum() > n_rows:
            raise InputError(
                "This is a square matrix, as of distances, and not a hierarchy. Cluster it first, "
                "for example with scipy.cluster.hierarchy.linkage, and give the result."
            )


def _measurements(names: list[str]) -> InputError:
    return InputError(
        f"Columns {listing(names)} hold measurements, not labels. Choose the levels with "
        "--levels. If this is a linkage matrix, it is incomplete or damaged."
    )
