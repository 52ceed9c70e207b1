"""Which columns are levels, if the user names none. A measurement never is."""

from itertools import pairwise

import numpy as np
import pandas as pd

from infolevels._core.errors import InputError, warn
from infolevels._core.phrases import listing
from infolevels.data.trees.levels import strays
from infolevels.io.numerals import is_number, marks_fitting, to_number
from infolevels.io.trees.clusterings import clusterings_in
from infolevels.io.trees.table_columns import is_numeric

# With fewer rows, a true level can have nearly as many labels as rows, as a measurement does.
MIN_ROWS_TO_TELL_COUNTS = 50
# Of the elements that one label for all would put under the wrong parent, a true level puts most
# under the right one (Goodman and Kruskal's lambda).
MIN_ERROR_REDUCTION = 0.5


def default_levels(table: pd.DataFrame, *, is_metadata: bool) -> list[str]:
    """`table` holds text, or categoricals, which are labels whatever they spell."""
    table = table.loc[:, table.notna().any()]
    numbers = {
        name: _numbers(column)
        for name, column in table.items()
        if not isinstance(column.dtype, pd.CategoricalDtype) and is_numeric(column)
    }
    _refuse_distances(numbers, len(table))
    codes = {name: pd.factorize(column)[0] for name, column in table.items()}
    measured = [name for name in numbers if _is_measurement(name, table, numbers[name], codes)]
    is_metadata = is_metadata or bool(measured)
    labels = table.drop(columns=[name for name in measured if (numbers[name] % 1 > 0).any()])
    if names := clusterings_in(labels, is_metadata=is_metadata):
        if others := [name for name in table if name not in names]:
            warn(f"Took the clusterings as levels, and left out {listing(others)}. See --levels.")
        return names

    names = [name for name in table if name not in measured]
    # What is left of a table of numbers, or of one with no header, could be anything.
    if measured and (all(name in numbers for name in names) or measured[0].isdecimal()):
        raise _measurements(measured)
    unrelated = [
        pair for pair in pairwise(names) if not _are_nested(*(codes[name] for name in pair))
    ]
    if unrelated and is_metadata:
        raise InputError(
            f"{listing(unrelated[0])} do not nest, so the table seems to describe its elements in "
            f"several ways. Choose the levels with --levels, from {listing(names, 12)}."
        )
    counts = [pair[1] for pair in unrelated if all(name in numbers for name in pair)]
    if len(counts) > 1 and not _are_numbered_within_parents([numbers.get(n) for n in names]):
        raise _measurements(names)
    if len(table) >= MIN_ROWS_TO_TELL_COUNTS:
        # Levels nest. So numbers that hardly repeat, beside a column that they cut across, count.
        varied = [name for name in numbers if table[name].nunique() > len(table) / 2]
        if counts := [name for name in varied if any(name in pair for pair in unrelated)]:
            raise _measurements(counts)
    if measured:
        warn(f"Left out {listing(measured)} as measurements. To choose the levels, use --levels.")
    return names


def _numbers(column: pd.Series) -> np.ndarray:
    codes, cells = pd.factorize(column)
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


def _is_measurement(
    name: str, table: pd.DataFrame, values: np.ndarray, codes: dict[str, np.ndarray]
) -> bool:
    distinct = np.unique(values[np.isfinite(values)])
    others = [other for key, other in codes.items() if key != name and other.max() > 0]
    if (distinct % 1).any():
        return not _numbers_subclusters(table[name].dropna(), values, others)
    # Clusters are numbered from about 0, with few numbers unused.
    if len(distinct) < 2 or (distinct[0] >= -1 and distinct[-1] <= 2 * len(distinct)):
        return False
    # Other numbers, such as a database's ids of taxa, repeat and fit the other levels.
    if len(distinct) > 0.9 * np.isfinite(values).sum():
        return True
    return bool(others) and not any(_are_nested(codes[name], other) for other in others)


def _numbers_subclusters(cells: pd.Series, values: np.ndarray, others: list[np.ndarray]) -> bool:
    """As 2.1 is the first part of cluster 2."""
    parts = cells.drop_duplicates().str.extract(r"^(\d+)(?:[.,](0|[1-9]\d?))?$").astype(float)
    if parts[0].isna().any() or (parts.groupby(0)[1].min() > 1).any():
        return False
    parents = pd.factorize(np.floor(values))[0]
    if not others:
        return bool(np.nanmax(values) > 1)
    return parents.max() > 0 and any(_are_nested(parents, other) for other in others)


def _are_nested(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether the finer of two columns mostly determines the coarser, beyond chance."""
    fine, coarse = (one, other) if one.max() > other.max() else (other, one)
    is_named = (fine >= 0) & (coarse >= 0)
    n_named, n_labels = is_named.sum(), len(np.unique(fine[is_named]))
    errors, baseline = strays(fine, coarse).sum(), strays(np.minimum(fine, 0), coarse).sum()
    # Each label's guess is right for one of its elements, which proves nothing.
    return bool(errors * n_named <= (1 - MIN_ERROR_REDUCTION) * baseline * (n_named - n_labels))


def _are_numbered_within_parents(levels: list[np.ndarray | None]) -> bool:
    """As in a path, where each node's children count from 0 or 1."""
    frame = pd.DataFrame([level for level in levels if level is not None]).T
    for depth in range(1, frame.shape[1]):
        children = frame.groupby(list(range(depth)))[depth].agg(["min", "max", "nunique"]).dropna()
        if (children["max"] > children["nunique"]).any():
            return False
    return True


def _measurements(names: list[str]) -> InputError:
    return InputError(
        f"Columns {listing(names)} hold measurements, not labels. Choose the levels with "
        "--levels. If this is a linkage matrix, it is incomplete or damaged."
    )
