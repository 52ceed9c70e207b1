"""Linkage and merge matrices, recognised by what their numbers must satisfy."""

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels._core.errors import InputError
from infolevels.data.trees.arguments import dendrogram_of
from infolevels.data.trees.hierarchy import Hierarchy


def dendrogram_in(table: pd.DataFrame) -> Hierarchy | None:
    rows = table.itertuples(index=False)
    try:
        matrix = np.array([[float(str(cell).replace(",", ".")) for cell in row] for row in rows])
    except ValueError:
        return None
    return _as_dendrogram(matrix) if matrix.size else None


def from_array(array: np.ndarray) -> Hierarchy:
    """A merge matrix, or else labels by level."""
    if array.ndim == 2 and array.size and array.dtype.kind in "iuf":
        if dendrogram := _as_dendrogram(array.astype(float)):
            return dendrogram
        if (array % 1 > 0).any():
            raise InputError(
                "It holds fractions, but is not a whole linkage matrix. Save it again."
            )
    return Hierarchy.from_labels(array)


def _as_dendrogram(matrix: Floats) -> Hierarchy | None:
    """Two columns of merges, perhaps after row numbers, and perhaps before heights and sizes."""
    readings = [matrix]
    if any(np.array_equal(matrix[:, 0], np.arange(len(matrix)) + base) for base in (0, 1)):
        readings.append(matrix[:, 1:])
    if len(matrix) > 1 and np.array_equal(matrix[0], np.arange(matrix.shape[1])):
        readings.append(matrix[1:])  # Skip the header 0, 1, 2, 3 that pandas writes.
    readings = [columns for columns in readings if 2 <= columns.shape[1] <= 4]
    for columns in readings:
        if (found := dendrogram_of(columns)) is not None:
            return found
    # A table of labels repeats its numbers, whereas a merge matrix names each cluster once.
    if len(matrix) > 2 and any(len(np.unique(c[:, :2])) == 2 * len(c) for c in readings):
        raise InputError(
            "It looks like a linkage or merge matrix, but one that is incomplete or damaged: its "
            "merges do not form one tree. Save it again, whole."
        )
    return None
