"""New trees from old: fewer elements, or another root."""

import numpy as np

from infolevels._core.arrays import Flags
from infolevels._core.errors import InputError
from infolevels.data.trees.tree import Tree, build


def _label_marks(tree: Tree) -> dict[str, np.ndarray]:
    """Merge steps and heights describe the whole dendrogram, and do not survive an edit."""
    return {name: values for name, values in tree.marks.items() if name == "label"}


def without_single_children(tree: Tree) -> Tree:
    single = tree.n_children == 1
    return tree.without_nodes(single) if single.any() else tree


def restricted(tree: Tree, kept: Flags) -> Tree:
    return build(tree.parent, tree.leaf_of_element()[kept], _label_marks(tree))


def rerooted(tree: Tree, outgroup: Flags) -> Tree:
    """Put the root on the branch between the outgroup and everything else.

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
    marks = {
        name: np.append(values, np.array([None])) for name, values in _label_marks(tree).items()
    }
    for values in marks.values():
        values[ancestors] = None  # They now hold other elements than those they were named for.
    return without_single_children(build(parent, tree.leaf_of_element(), marks))
