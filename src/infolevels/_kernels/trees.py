"""Passes over a tree that is held as an array of each node's parent. The root's parent is -1.

The *elements* are the things that the tree arranges. Each lies in one leaf.
"""

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._core.plain import plain_while_tiny


@plain_while_tiny()
@kernel
def breadth_first(parent: Ints, root: int) -> Ints:
    """The nodes that hang from `root`, parents before children and siblings in order."""
    first_child = np.full(len(parent), -1, np.int32)
    next_sibling = np.full(len(parent), -1, np.int32)
    for node in range(len(parent) - 1, -1, -1):
        if node != root:
            next_sibling[node], first_child[parent[node]] = first_child[parent[node]], node
    queue = np.empty(len(parent), np.int32)
    queue[0], done, end = root, 0, 1
    while done < end:
        child = first_child[queue[done]]
        done += 1
        while child >= 0:
            queue[end], child = child, next_sibling[child]
            end += 1
    return queue[:end]


@plain_while_tiny()
@kernel
def preorder(parent: Ints, leaf_of: Ints, queue: Ints) -> tuple[Ints, Ints]:
    """Renumber the nodes that hold elements in preorder.

    `leaf_of` gives each element's leaf, and `queue` is from `breadth_first`.
    Returns the rows (old number, parent, depth, start, size) per node, and the elements arranged
    so that each node's are the range from its start.
    """
    size, n_nodes_under = np.zeros(len(parent), np.int32), np.zeros(len(parent), np.int32)
    for leaf in leaf_of:
        size[leaf] += 1
    for node in queue[::-1]:
        n_nodes_under[node] += size[node] > 0
        if node != queue[0]:
            size[parent[node]] += size[node]
            n_nodes_under[parent[node]] += n_nodes_under[node]

    nodes = np.zeros((5, n_nodes_under[queue[0]]), np.int32)
    number, next_number, next_place = np.zeros_like(size), np.ones_like(size), np.zeros_like(size)
    nodes[0, 0], nodes[1, 0], nodes[4, 0] = queue[0], -1, len(leaf_of)
    for node in queue[1:]:
        if size[node]:
            above = parent[node]
            new = number[node] = next_number[above]
            next_number[node], next_place[node] = new + 1, next_place[above]
            nodes[0, new], nodes[1, new] = node, number[above]
            nodes[2, new] = nodes[2, number[above]] + 1
            nodes[3, new], nodes[4, new] = next_place[above], size[node]
            next_number[above] += n_nodes_under[node]
            next_place[above] += size[node]

    order = np.empty(len(leaf_of), np.int32)
    place_by_label(leaf_of, next_place, order)
    return nodes, order


@helper
def place_by_label(labels: Ints, next_place: Ints, listed: Ints) -> None:
    """The last pass of a counting sort. Each label's `next_place` is left at its end."""
    for element in range(len(labels)):
        listed[next_place[labels[element]]] = element
        next_place[labels[element]] += 1


# The passes below need parents numbered before their children.


@plain_while_tiny()
@kernel
def sum_up(parent: Ints, values: Floats) -> Floats:
    """Each node's value plus its descendants'."""
    sums = values.copy()
    for node in range(len(parent) - 1, 0, -1):
        sums[parent[node]] += sums[node]
    return sums


@plain_while_tiny()
@kernel
def max_up(parent: Ints, values: Floats) -> Floats:
    """The largest of each node's value and its descendants'."""
    largest = values.copy()
    for node in range(len(parent) - 1, 0, -1):
        largest[parent[node]] = max(largest[parent[node]], largest[node])
    return largest


@plain_while_tiny()
@kernel
def sum_down(parent: Ints, values: Floats) -> Floats:
    """Each node's value plus its ancestors'."""
    sums = values.copy()
    for node in range(1, len(parent)):
        sums[node] += sums[parent[node]]
    return sums


@plain_while_tiny()
@kernel
def nearest_kept(parent: Ints, kept: Flags) -> Ints:
    """Each node if it is kept, or else its nearest kept ancestor, or else -1."""
    nearest = np.full(len(parent), -1, np.int32)
    for node in range(len(parent)):
        if kept[node]:
            nearest[node] = node
        elif node:
            nearest[node] = nearest[parent[node]]
    return nearest


@plain_while_tiny()
@kernel
def smaller_children(parent: Ints, size: Ints) -> Ints:
    """All children but each node's largest. An element is in at most log2(n) of them."""
    largest = np.zeros(len(parent), np.int32)
    for node in range(1, len(parent)):
        if largest[parent[node]] == 0 or size[node] > size[largest[parent[node]]]:
            largest[parent[node]] = node
    smaller, end = np.empty(len(parent), np.int32), 0
    for node in range(1, len(parent)):
        smaller[end] = node
        end += largest[parent[node]] != node
    return smaller[:end]
