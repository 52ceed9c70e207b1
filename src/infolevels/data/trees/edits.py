"""New trees from old: fewer elements, or another root."""

from dataclasses import replace

import numpy as np

from infolevels._core.arrays import Flags
from infolevels._core.errors import InputError
from infolevels.data.trees.names import is_name
from infolevels.data.trees.tree import Tree, build


def _lasting_marks(tree: Tree) -> dict[str, np.ndarray]:
    """Merge steps and heights describe the whole dendrogram, and do not survive an edit."""
    return {
        name: values
        for name, values in tree.marks.items()
        if name in ("label", "length", "support")
    }


def without_single_children(tree: Tree) -> Tree:
    """The branches above and below a node with one child become one."""
    single = tree.n_children == 1
    if not single.any():
        return tree
    if "length" in tree.marks:
        # In preorder an only child follows its parent, so each run of them ends in a kept node.
        run_starts = np.flatnonzero(np.append(True, ~single[:-1]))
        lengths = tree.marks["length"].copy()
        lengths[~single] = np.add.reduceat(lengths, run_starts)
        tree = replace(tree, marks={**tree.marks, "length": lengths})
    return tree.without_nodes(single)


def restricted(tree: Tree, kept: Flags) -> Tree:
    return build(tree.parent, tree.leaf_of_element()[kept], _lasting_marks(tree))


def rerooted(tree: Tree, outgroup: Flags) -> Tree:
    """Put the root midway along the branch between the outgroup and everything else.

    The branches from the old root down to that one are reversed.
    """
    inside = tree.node_sums(outgroup)
    n_inside, n = outgroup.sum(), len(outgroup)
    is_outgroup = (inside == n_inside) & (tree.size == n_inside)
    is_the_rest = (inside == 0) & (tree.size == n - n_inside)
    candidates = np.flatnonzero((is_outgroup | is_the_rest) & (tree.size < n))
    if not len(candidates):
        raise InputError(
            "No branch separates the outgroup from the other elements. Name one element, or all "
            "those of one clade."
        )
    node, root = int(candidates[0]), len(tree.parent)
    holds_node = (tree.start <= tree.start[node]) & (tree.start + tree.size > tree.start[node])
    ancestors = np.flatnonzero(holds_node[:node])
    parent = np.append(tree.parent, -1)
    parent[ancestors] = np.append(ancestors[1:], root)
    parent[node] = root
    below, marks = np.append(ancestors[1:], node), {}
    if "label" in tree.marks:
        labels = marks["label"] = np.append(tree.marks["label"], np.array([None]))
        # A support stays with its branch, but a name was for other elements than they now hold.
        labels[ancestors] = [None if is_name(label) else label for label in labels[below]]
    if "support" in tree.marks:
        supports = marks["support"] = np.append(tree.marks["support"], 1)
        supports[ancestors] = supports[below]
    if "length" in tree.marks:
        lengths = marks["length"] = np.append(tree.marks["length"], np.nan)
        lengths[node] /= 2
        lengths[ancestors] = lengths[below]
    return without_single_children(build(parent, tree.leaf_of_element(), marks))
