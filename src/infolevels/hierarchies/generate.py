"""Hierarchies to experiment with: all of them, random ones, and shuffled copies."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from infolevels._core.errors import InputError
from infolevels._core.options import Seed, generator, whole_number
from infolevels.data.trees.elements import as_elements
from infolevels.data.trees.hierarchy import Hierarchy, as_hierarchy
from infolevels.data.trees.tree import build

# A hierarchy in the making: each node's parent, each element's node, and the undecided nodes.
_Draft = tuple[list[int], list[int], list[int]]


def all_hierarchies(n: int) -> Iterator[Hierarchy]:
    """Lazily, every hierarchy of the elements 0..n-1 in which no node has just one child.

    >>> [sum(1 for _ in all_hierarchies(n)) for n in (1, 2, 3, 4)]
    [1, 2, 8, 58]
    """
    return _enumerate(whole_number("n", n, minimum=1))


def _enumerate(n: int) -> Iterator[Hierarchy]:
    elements = as_elements(None, n)
    choices = [_decisions(([-1], [0] * n, [0]))]
    while choices:
        draft = next(choices[-1], None)
        if draft is None:
            choices.pop()
        elif draft[2]:
            choices.append(_decisions(draft))
        else:
            yield Hierarchy(build(np.array(draft[0]), np.array(draft[1])), elements)


def _decisions(draft: _Draft) -> Iterator[_Draft]:
    """The draft with its next undecided node made a leaf, and then split in each possible way."""
    parent, home, (*undecided, node) = draft
    members = [element for element, place in enumerate(home) if place == node]
    yield parent, home, undecided
    blocks = [0] * len(members)
    while _next_partition(blocks):
        children = range(len(parent), len(parent) + max(blocks) + 1)
        new_home = home.copy()
        for member, block in zip(members, blocks, strict=True):
            new_home[member] = children[block]
        yield parent + [node] * len(children), new_home, [*undecided, *children]


def _next_partition(blocks: list[int]) -> bool:
    """Step through the lists in which each number is at most one above all those before it."""
    for position in range(len(blocks) - 1, 0, -1):
        if blocks[position] <= max(blocks[:position]):
            blocks[position] += 1
            return True
        blocks[position] = 0
    return False


def random_hierarchy(n: int, *, rng: Seed = None) -> Hierarchy:
    """A hierarchy of 0..n-1 from the paper's sampler, which is not uniform.

    A node of m elements draws k from 0..m-1. If k is 0 it is a leaf. Otherwise its elements are
    shuffled with k separators, and the pieces that are not empty become its children.
    """
    n, random = whole_number("n", n, minimum=1), generator(rng)
    parent, home = np.array([-1]), np.zeros(n, np.int64)
    active = np.arange(n)
    while len(active):  # One depth at a time.
        nodes, node_of, sizes = np.unique(home[active], return_inverse=True, return_counts=True)
        n_separators = random.integers(sizes)
        splitting = n_separators[node_of] > 0
        active, node_of = active[splitting], node_of[splitting]
        # Node i shuffles by drawing places between i and i + 1.
        separators = np.repeat(np.arange(len(nodes)), n_separators) + random.random(
            n_separators.sum()
        )
        pieces = node_of + np.searchsorted(
            np.sort(separators), node_of + random.random(len(active))
        )
        _, first, child_of = np.unique(pieces, return_index=True, return_inverse=True)
        home[active] = len(parent) + child_of
        parent = np.append(parent, nodes[node_of[first]])
    return Hierarchy(build(parent, home), as_elements(None, n))


def shuffle_elements(hierarchy: object, k: int, *, rng: Seed = None) -> Hierarchy:
    """A copy in which `k` elements, chosen at random, are permuted among their places."""
    hierarchy, random = as_hierarchy(hierarchy), generator(rng)
    if whole_number("k", k, minimum=0) > len(hierarchy):
        raise InputError(f"There are {len(hierarchy):,} elements, so k cannot be {k:,}.")
    order = hierarchy.tree.order.copy()
    places = random.choice(len(order), k, replace=False)
    order[places] = random.permutation(order[places])
    return replace(hierarchy, tree=replace(hierarchy.tree, order=order))
