"""Hierarchies to experiment with: all of them, random ones, and shuffled copies."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from infolevels._core.errors import InputError
from infolevels._core.options import Seed, generator, whole_number
from infolevels.data.trees.arguments import as_hierarchy
from infolevels.data.trees.elements import as_elements
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.tree import build


class _Draft(NamedTuple):
    """A hierarchy in which some nodes are yet to be split or left as leaves."""

    parent: list[int]
    node_of_element: list[int]
    undecided: list[int]


def all_hierarchies(n: int) -> Iterator[Hierarchy]:
    """Every hierarchy of n elements in which no node has just one child.

    Parameters
    ----------
    n
        The number of elements, which are numbered from 0.

    Returns
    -------
    iterator of Hierarchy
        Each is made when it is asked for, since their number grows faster than n!.

    Examples
    --------
    >>> import infolevels as il
    >>> [hierarchy.to_nested() for hierarchy in il.all_hierarchies(2)]
    [[0, 1], [[0], [1]]]
    >>> [sum(1 for _ in il.all_hierarchies(n)) for n in (1, 2, 3, 4)]
    [1, 2, 8, 58]

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for
    hierarchical partitions", Fig. 2 and Appendix C.
    """
    return _enumerate(whole_number("n", n, minimum=1))


def _enumerate(n: int) -> Iterator[Hierarchy]:
    """A depth-first search, with a stack that holds the choices left at each node decided."""
    elements = as_elements(None, n)
    stack = [_decide_next_node(_Draft(parent=[-1], node_of_element=[0] * n, undecided=[0]))]
    while stack:
        draft = next(stack[-1], None)
        if draft is None:
            stack.pop()
        elif draft.undecided:
            stack.append(_decide_next_node(draft))
        else:
            tree = build(np.array(draft.parent), np.array(draft.node_of_element))
            yield Hierarchy(tree, elements)


def _decide_next_node(draft: _Draft) -> Iterator[_Draft]:
    """The draft with its next undecided node made a leaf, and then split in each possible way."""
    *undecided, node = draft.undecided
    yield draft._replace(undecided=undecided)
    members = [element for element, held_by in enumerate(draft.node_of_element) if held_by == node]
    blocks, n_nodes = [0] * len(members), len(draft.parent)
    while _next_partition(blocks):
        children = range(n_nodes, n_nodes + max(blocks) + 1)
        node_of_element = draft.node_of_element.copy()
        for member, block in zip(members, blocks, strict=True):
            node_of_element[member] = children[block]
        parent = draft.parent + [node] * len(children)
        yield _Draft(parent, node_of_element, [*undecided, *children])


def _next_partition(blocks: list[int]) -> bool:
    """Change `blocks`, the block of each member, to the next partition. False after the last.

    Each partition is one restricted growth string: a list in which each number is at most one above
    the largest before it.
    """
    for position in range(len(blocks) - 1, 0, -1):
        if blocks[position] <= max(blocks[:position]):
            blocks[position] += 1
            return True
        blocks[position] = 0
    return False


def random_hierarchy(n: int, *, rng: Seed = None) -> Hierarchy:
    """A random hierarchy from the paper's sampler, which is not uniform.

    A node of m elements draws k from 0 to m - 1. If k is 0 it is a leaf. Otherwise its elements are
    shuffled with k separators, and the pieces that are not empty become its children.

    Parameters
    ----------
    n
        The number of elements, which are numbered from 0.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    Hierarchy
        Some of its nodes may have just one child.

    Examples
    --------
    >>> import infolevels as il
    >>> hierarchy = il.random_hierarchy(20, rng=0)
    >>> len(hierarchy), hierarchy == il.random_hierarchy(20, rng=0)
    (20, True)

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for
    hierarchical partitions", Fig. 4 and Appendix E.
    """
    n, random = whole_number("n", n, minimum=1), generator(rng)
    parent, node_of_element = np.array([-1]), np.zeros(n, np.int64)
    active = np.arange(n)  # The elements that have not reached a leaf.
    while len(active):  # All the nodes of one depth at a time.
        nodes, node_index, sizes = np.unique(
            node_of_element[active], return_inverse=True, return_counts=True
        )
        n_separators = random.integers(sizes)
        splitting = n_separators[node_index] > 0
        active, node_index = active[splitting], node_index[splitting]
        # To shuffle the i-th node, put its separators and elements at random points of [i, i + 1).
        separators = np.repeat(np.arange(len(nodes)), n_separators)
        separator_points = np.sort(separators + random.random(len(separators)))
        element_points = node_index + random.random(len(active))
        pieces = node_index + np.searchsorted(separator_points, element_points)
        _, first_in_piece, child_index = np.unique(pieces, return_index=True, return_inverse=True)
        node_of_element[active] = len(parent) + child_index
        parent = np.append(parent, nodes[node_index[first_in_piece]])
    return Hierarchy(build(parent, node_of_element), as_elements(None, n))


def shuffle_elements(hierarchy: object, k: int, *, rng: Seed = None) -> Hierarchy:
    """A copy of a hierarchy in which k elements, chosen at random, are permuted.

    Parameters
    ----------
    hierarchy
        A `Hierarchy`, or anything else that `compare` takes.
    k
        How many elements to permute, from 0 to all. Some may land where they were.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    Hierarchy
        Of the same shape and elements.

    Examples
    --------
    >>> import infolevels as il
    >>> hierarchy = il.random_hierarchy(200, rng=0)
    >>> few, many = (il.shuffle_elements(hierarchy, k, rng=0) for k in (10, 100))
    >>> il.ahmi(hierarchy, few) > il.ahmi(hierarchy, many)
    True

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for
    hierarchical partitions", Fig. 5.
    """
    hierarchy, random = as_hierarchy(hierarchy), generator(rng)
    if whole_number("k", k, minimum=0) > len(hierarchy):
        raise InputError(f"There are {len(hierarchy):,} elements, so k cannot be {k:,}.")
    order = hierarchy.tree.order.copy()
    places = random.choice(len(order), k, replace=False)
    order[places] = random.permutation(order[places])
    return replace(hierarchy, tree=replace(hierarchy.tree, order=order))
