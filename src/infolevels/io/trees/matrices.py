"""Linkage and merge matrices, recognised by what their numbers must satisfy."""

import numpy as np

from infolevels._core.arrays import Floats
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.merges import from_r_numbering, is_merge_sequence


def as_dendrogram(matrix: Floats) -> Hierarchy | None:
    """Two columns of merges, perhaps after row numbers, and perhaps before heights and sizes."""
    rows = np.arange(len(matrix))
    numbered = any(np.array_equal(matrix[:, 0], rows + base) for base in (0, 1))
    for columns in [matrix, matrix[:, 1:]] if numbered else [matrix]:
        if 2 <= columns.shape[1] <= 4:
            merges = columns[:, :2]
            children = from_r_numbering(merges) if (merges < 0).any() else merges
            if is_merge_sequence(children):
                heights = columns[:, 2] if columns.shape[1] > 2 else None
                return Hierarchy.from_children(children, heights=heights)
    return None
