"""Dendrograms: sequences of pairwise merges, and cuts through them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Flags, Floats
from infolevels._core.errors import InputError
from infolevels._core.options import whole_number
from infolevels.data.trees.levels import code_level, tree_from_levels
from infolevels.data.trees.tree import Tree, build

# Heights that should be equal differ by rounding when they are averages.
HEIGHT_TOLERANCE = 1e-12


def as_matrix(values: Any, n_columns: int, what: str) -> Floats:
    try:
        matrix = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be a matrix of numbers.") from error
    if matrix.ndim != 2 or matrix.shape[1] != n_columns:
        raise InputError(
            f"{what} has a row per merge and {n_columns} columns, not shape {matrix.shape}."
        )
    return matrix


def from_r_numbering(merges: Floats) -> Floats:
    """R counts elements as -1, -2, ... and merges as 1, 2, ..."""
    return np.where(merges < 0, -merges - 1, np.where(merges > 0, merges + len(merges), np.nan))


def is_merge_sequence(children: Floats) -> bool:
    """Whether row i joins two earlier clusters into cluster n + i, and each is joined once."""
    n = len(children) + 1
    return np.array_equal(np.sort(children, axis=None), np.arange(2 * n - 2)) and bool(
        (children < n + np.arange(n - 1)[:, None]).all()
    )


def as_children(merges: Floats) -> Floats | None:
    """Merges as SciPy, MATLAB or R numbers them, in SciPy's numbering. None if they are none."""
    readings = (merges, merges - 1, from_r_numbering(merges))
    return next(filter(is_merge_sequence, readings), None) if len(merges) else None


def tree_from_merges(children: Floats, heights: Any) -> Tree:
    if not is_merge_sequence(children):
        raise InputError(
            "The merges do not form one tree: every element and every cluster but the last must be "
            "merged exactly once, after it is made. Pass the whole matrix, unchanged."
        )
    n = len(children) + 1
    parent = np.full(2 * n - 1, -1)
    parent[children.astype(np.int64)] = np.arange(n, 2 * n - 1)[:, None]
    step = np.arange(2 * n - 1) - n
    if heights is None:
        return build(parent, np.arange(n), {"step": step})

    heights = np.asarray(pd.to_numeric(np.ravel(heights), errors="coerce"), np.float64)
    if heights.shape != (n - 1,) or np.isnan(heights).any():
        raise InputError(f"There must be one height, not NaN, for each of the {n - 1:,} merges.")
    height = np.append(np.full(n, np.nan), heights)
    tied = np.isclose(height, height[parent], rtol=HEIGHT_TOLERANCE, atol=0) & (parent >= 0)
    # Merges at one height become one node with many children, which takes the earliest step.
    for node in np.flatnonzero(tied).tolist():
        step[parent[node]] = min(step[parent[node]], step[node])
    tree = build(parent, np.arange(n), {"step": step, "height": height, "tied": tied})
    return tree.without_nodes(tree.marks["tied"]) if tied.any() else tree


def cut_tree(tree: Tree, heights: Any, n_clusters: Any) -> tuple[Tree, tuple[str, ...]]:
    """With a name for each level."""
    if (heights is None) == (n_clusters is None):
        raise InputError("Cut either at heights or at numbers of clusters.")
    if ("step" if heights is None else "height") not in tree.marks:
        raise InputError(
            "Only a whole dendrogram can be cut, and at heights only if it was made with them."
        )
    n = len(tree.order)
    if heights is None:
        counts = sorted({whole_number("n_clusters", k, minimum=1) for k in _listed(n_clusters)})
        if counts[-1] > n:
            raise InputError(f"{n:,} elements cannot make {counts[-1]:,} clusters. Ask for fewer.")
        split_by_cut = [tree.marks["step"] >= n - k for k in counts]
        names = tuple(f"k={k}" for k in counts)
    else:
        # Where heights are not monotone, a cluster holds together only if all its merges do.
        tallest = tree.subtree_maxima(np.where(tree.is_leaf, -np.inf, tree.marks["height"]))
        cuts = sorted(set(_listed(heights)), reverse=True)
        split_by_cut, names = [tallest > h for h in cuts], tuple(f"h={h:g}" for h in cuts)
    levels = [code_level(_clusters(tree, split)) for split in split_by_cut]
    return replace(tree_from_levels(levels, n), marks={}), names


def _listed(values: Any) -> list[Any]:
    listed = list(values) if isinstance(values, Iterable) else [values]
    if not listed or not all(_is_number(value) for value in listed):
        raise InputError(f"Cut at one or more numbers, not {values!r}.")
    return listed


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | np.number) and not pd.isna(value)


def _clusters(tree: Tree, split: Flags) -> np.ndarray:
    """Each element's topmost node that the cut does not split."""
    whole = ~split | tree.is_leaf
    return tree.node_of_element(np.flatnonzero(whole & (tree.path_sums(whole) == 1)))
