"""What a call takes in place of a `Hierarchy`. An array is never taken for nested lists."""

from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.errors import InputError, warn
from infolevels.data.containers import unwrapped
from infolevels.data.trees import merges
from infolevels.data.trees.elements import RepeatedElementsError
from infolevels.data.trees.hierarchy import Hierarchy

# A random list of k pairs is a valid sequence of merges with a chance of one in the k-th Catalan
# number, which from here is under 1 in 1,000.
MIN_SUSPECT_MERGES = 8


def as_hierarchy(value: Any) -> Hierarchy:
    if isinstance(value, Hierarchy):
        return value
    return _from_array(value) if hasattr(value, "__array__") else _from_lists(value)


def _from_array(array: Any) -> Hierarchy:
    values = np.asarray(array := unwrapped(array, "hierarchy"))
    if values.ndim == 1:
        if values.dtype.kind == "f" and (values > np.floor(values)).any():
            raise InputError(
                "The vector holds fractions, so it is measurements or distances, not labels. "
                "Cluster it first or, if they are labels, use Hierarchy.from_labels."
            )
        return Hierarchy.from_labels(array)
    if (dendrogram := dendrogram_of(values)) is None:
        raise InputError(
            f"An array of shape {values.shape} that is no whole linkage or merge matrix could mean "
            "several things. Use Hierarchy.from_labels if it has a row of labels for each element, "
            "or Hierarchy.from_nested if each row lists the elements of a group."
        )
    return dendrogram


def _from_lists(lists: Any) -> Hierarchy:
    if (matrix := _as_matrix(lists)) is not None and (dendrogram := dendrogram_of(matrix)):
        # Elements are not floats or R's negative numbers, and do not repeat as sizes do.
        if matrix.dtype.kind == "f" or matrix.min() < 0 or len(np.unique(matrix)) < matrix.size:
            return dendrogram
        if len(matrix) >= MIN_SUSPECT_MERGES and (np.diff(matrix.ravel()) != 1).any():
            warn(
                "Took each list as a group of elements. If they are merges, such as "
                "scikit-learn's children_, use Hierarchy.from_children."
            )
    try:
        return Hierarchy.from_nested(lists)
    except RepeatedElementsError as error:
        raise InputError(
            f"{error} If these are labels, and not nested lists of elements, use "
            "Hierarchy.from_labels, or for graph-tool's blocks, Hierarchy.from_blocks."
        ) from None


def _as_matrix(lists: Any) -> np.ndarray | None:
    """Two or more rows of a few numbers each."""
    is_matrix = isinstance(lists, list | tuple) and all(
        isinstance(row, list | tuple | np.ndarray)
        and len(row) == len(lists[0]) <= 4
        and all(map(pd.api.types.is_number, row))
        for row in lists
    )
    return np.array(lists) if is_matrix and len(lists) > 1 else None


def dendrogram_of(matrix: np.ndarray) -> Hierarchy | None:
    """Two columns of merges, perhaps before their heights and sizes."""
    if matrix.ndim != 2 or not 2 <= matrix.shape[1] <= 4 or matrix.dtype.kind not in "iuf":
        return None
    if (children := merges.as_children(matrix[:, :2].astype(np.float64))) is None:
        return None
    return Hierarchy.from_children(children, heights=matrix[:, 2] if matrix.shape[1] > 2 else None)
