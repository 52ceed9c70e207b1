"""A tree on some of its elements, rooted where it was or at its centroid.

The *centroid* is the node, or the middle of the branch, that leaves no side with more than half of
the elements. It depends on the topology alone.
"""

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.jit import kernel
from infolevels._core.plain import plain_while_tiny
from infolevels._kernels.trees import place_by_label


@plain_while_tiny()
@kernel
def rooted(parent: Ints, leaf_of: Ints, at_centroid: bool) -> tuple[Ints, Ints, Ints]:
    """Each node's parent and size, and the nodes that hold elements, parents first.

    `parent` is in preorder, and `leaf_of` gives each element's leaf. The results have one more
    node, which is the root if that lies on a branch.
    """
    m, n = len(parent), len(leaf_of)
    above, size = np.full(m + 1, -1, np.int32), np.zeros(m + 1, np.int32)
    for leaf in leaf_of:
        size[leaf] += 1
    root, is_on_a_branch = 0, False
    for node in range(m - 1, 0, -1):
        above[node] = parent[node]
        if at_centroid and not root and 2 * size[node] >= n:
            # An unsplit leaf cannot be a root, so a large one hangs from the branch above it.
            is_leaf = node == m - 1 or parent[node + 1] != node
            root, is_on_a_branch = node, 2 * size[node] == n or is_leaf
        size[parent[node]] += size[node]

    order, is_listed = np.empty(m + 1, np.int32), np.zeros(m + 1, np.bool_)
    below, node, n_inside = root, parent[root], size[root]
    if is_on_a_branch and n_inside < n:
        above[root], below = m, m
    above[below], size[below] = -1, n
    order[0], is_listed[below], end = below, True, 1
    while node >= 0:  # The path to the old root is reversed.
        above[node], size[node], n_inside = below, n - n_inside, size[node]
        order[end], is_listed[node] = node, True
        end += size[node] > 0
        below, node = node, parent[node]
    for node in range(m):
        if size[node] and not is_listed[node]:
            order[end] = node
            end += 1
    return above, size, order[:end]


@kernel
def node_ranges(leaf_of: Ints, parent: Ints, size: Ints, order: Ints) -> tuple[Ints, Ints]:
    """Where each node starts in a list of the elements that keeps each node's together."""
    start, free = np.zeros(len(parent), np.int32), np.zeros(len(parent), np.int32)
    for node in order[1:]:
        start[node] = free[node] = free[parent[node]]
        free[parent[node]] += size[node]
    members = np.empty(len(leaf_of), np.int32)
    place_by_label(leaf_of, free, members)
    return start, members
