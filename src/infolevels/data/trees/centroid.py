"""An unrooted tree in one form, wherever its Newick started."""

from dataclasses import replace

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels._kernels.rooting import rooted
from infolevels.data.trees.edits import without_single_children
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.names import is_name
from infolevels.data.trees.tree import Tree, build


def at_centroid(hierarchy: Hierarchy) -> Hierarchy:
    """Rooted at its centroid, with its elements and each node's children sorted by name."""
    tree, by_name = hierarchy.tree, name_order(hierarchy.elements)
    leaf_of = tree.leaf_of_element()[by_name]
    parent, _, order = rooted(tree.parent, leaf_of, True)
    root, extra = order[0], len(tree.parent)
    parent[extra] = -1 if root == extra else root  # With no elements, it is pruned.
    tree = without_single_children(build(parent, leaf_of, _marks_by_branch(tree, parent)))
    if "length" in tree.marks:
        tree.marks["length"][0] = np.nan
        if tree.n_children[0] == 2:  # Its two branches are one.
            halves = tree.parent == 0
            tree.marks["length"][halves] = tree.marks["length"][halves].mean()
    is_moved = root != 0 or len(tree.parent) != extra
    return replace(
        hierarchy,
        tree=sorted_by_first_element(tree),
        elements=hierarchy.elements[by_name],
        alignment="size",
        unrooted=True,
        level_names=() if is_moved else hierarchy.level_names,
    )


def name_order(elements: pd.Index) -> Ints:
    return (elements.map(str) if elements.dtype == object else elements).argsort()


def sorted_by_first_element(tree: Tree) -> Tree:
    first = np.full(len(tree.parent), len(tree.order))
    np.minimum.at(first, leaf_of := tree.leaf_of_element(), np.arange(len(tree.order)))
    old = np.argsort(-tree.subtree_maxima(-first), kind="stable")
    new = np.append(np.argsort(old), -1)
    marks = {name: values[old] for name, values in tree.marks.items()}
    return build(new[tree.parent[old]], new[leaf_of], marks)


def _marks_by_branch(tree: Tree, parent: Ints) -> dict[str, np.ndarray]:
    """A length or a label is of the branch above a node, so on a reversed branch it moves."""
    extra = len(tree.parent)
    source = np.arange(extra + 1)
    is_reversed = np.append(np.append(tree.parent, -1)[parent[:extra]] == source[:extra], False)
    is_reversed[np.flatnonzero(parent < 0)] = False
    source[is_reversed] = parent[is_reversed]
    if halves := np.flatnonzero(parent == extra).tolist():
        source[halves[0]], is_reversed[halves[0]] = halves[1], True
    source[parent < 0] = extra
    marks = {}
    if "length" in tree.marks:
        marks["length"] = np.append(tree.marks["length"], np.nan)[source]
        marks["length"][halves] /= 2
    if "label" in tree.marks:
        labels = marks["label"] = np.append(tree.marks["label"], np.array([None]))[source]
        for node in np.flatnonzero(is_reversed).tolist():
            labels[node] = f"all but {labels[node]}" if is_name(labels[node]) else labels[node]
    return marks
