"""How groups of elements overlap the nodes of a tree.

A *group* is a row (start, size): a range of `members`, which lists elements. The tree is each
node's `parent` and `size`, and each element's leaf.
"""

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._core.plain import plain_while_tiny
from infolevels._kernels.rooting import node_ranges


@helper
def _count(elements: Ints, leaf_of: Ints, parent: Ints, counts: Ints, touched: Ints) -> int:
    """How many of `elements` each node holds. Those with any are listed, parents first.

    Returns their number. `counts` must start at 0, and the caller clears it.
    """
    n_touched = 0
    for element in elements:
        node, first = leaf_of[element], n_touched
        while node >= 0 and counts[node] == 0:
            counts[node], touched[n_touched] = 1, node  # This 1 marks it, and is taken off below.
            node, n_touched = parent[node], n_touched + 1
        for at in range((n_touched - first) // 2):
            low, high = first + at, n_touched - 1 - at
            touched[low], touched[high] = touched[high], touched[low]
        counts[leaf_of[element]] += 1
    for at in range(n_touched - 1, -1, -1):
        node = touched[at]
        counts[node] -= 1
        if parent[node] >= 0:
            counts[parent[node]] += counts[node]
    return n_touched


@plain_while_tiny(
    lambda groups, _, __, parent, *rest: groups[:, 1].sum() + len(groups) * len(parent) / 16
)
@kernel
def best_counterparts(
    groups: Ints,
    members: Ints,
    leaf_of: Ints,
    parent: Ints,
    size: Ints,
    is_candidate: Flags,
    is_piece: Flags,
) -> Ints:
    """For each group: the candidate with the greatest Jaccard index, and how many they share.

    Then how many of its elements are in pieces that lie mostly within it. The root counts only for
    a group of all the elements, and of equal nodes the one nearest the root is taken.
    """
    found = np.zeros((len(groups), 3), np.int64)
    counts, touched = np.zeros(len(parent), np.int32), np.empty(len(parent), np.int32)
    for group in range(len(groups)):
        start, own = groups[group, 0], groups[group, 1]
        best = -1.0
        for node in touched[
            : _count(members[start : start + own], leaf_of, parent, counts, touched)
        ]:
            shared, counts[node] = counts[node], 0
            overlap = shared / (own + size[node] - shared)
            if size[node] == size[0] and own < size[0]:
                overlap = 0.0
            is_better = overlap > best or (overlap == best and node < found[group, 0])
            if is_better and is_candidate[node]:
                best, found[group, 0], found[group, 1] = overlap, node, shared
            if is_piece[node] and 2 * shared > size[node]:
                found[group, 2] += shared
    return found


@kernel
def transfers(
    groups: Ints, leaf_of: Ints, parent: Ints, size: Ints, order: Ints
) -> tuple[Ints, Floats]:
    """For each group: the fewest elements to move to make it one side of a branch.

    Then whether it is a node. Here `members` is 0, 1, 2 and so on, and `order` lists the nodes,
    parents first. Also returns each element's votes: a group that is no side has one, which it
    divides among the elements that the nearest branches would move.
    """
    n, m = len(leaf_of), len(parent)
    start, members = node_ranges(leaf_of, parent, size, order)
    large = order[size[order] > n - 2 * groups[:, 1].max()] if len(groups) else order
    found, votes = np.zeros((len(groups), 2), np.int64), np.zeros(n)
    counts, touched = np.zeros(m, np.int32), np.empty(m, np.int32)
    nearest, elements = np.empty(m, np.int32), np.arange(n)
    for group in range(len(groups)):
        first, own = groups[group, 0], groups[group, 1]
        n_near = n_touched = _count(elements[first : first + own], leaf_of, parent, counts, touched)
        for node in large:  # A node that it does not touch is near only by its other side.
            if counts[node] == 0 and size[node] > n - 2 * own:
                touched[n_near] = node
                n_near += 1
        most = least = min(own, n - own) - 1  # as for the branch to any one of its elements
        n_nearest = 0
        for node in touched[:n_near]:
            if parent[node] < 0 or size[node] == size[parent[node]]:
                continue
            different = own + size[node] - 2 * counts[node]
            found[group, 1] |= different == 0
            if min(different, n - different) < least:
                least, n_nearest = min(different, n - different), 0
            if min(different, n - different) == least:
                nearest[n_nearest] = node
                n_nearest += 1
        found[group, 0] = least
        if 0 < least == most:
            _vote(votes, members[:0], first, own, 1 / (most + 1), 2 * own > n)
        for node in nearest[: n_nearest * (0 < least < most)]:
            inside = members[start[node] : start[node] + size[node]]
            is_other_side = own + size[node] - 2 * counts[node] != least
            _vote(votes, inside, first, own, 1 / (least * n_nearest), is_other_side)
        for node in touched[:n_touched]:
            counts[node] = 0
    return found, votes


@helper
def _vote(votes: Floats, inside: Ints, first: int, size: int, vote: float, inverted: bool) -> None:
    """For the elements in just one of `inside` and the range or, if `inverted`, for the others."""
    if inverted:
        for element in range(len(votes)):
            votes[element] += vote
        vote = -vote
    for element in range(first, first + size):
        votes[element] += vote
    for element in inside:
        votes[element] += -vote if first <= element < first + size else vote


@kernel
def compatible_groups(groups: Ints, orders: Ints) -> tuple[Ints, Ints, Ints]:
    """The tree of those groups that conflict with no earlier one.

    Here a group is (tree, start, size), a range of `orders[tree]` that may wrap around its end.
    Returns each node's parent and group (-1 for the root), and each element's node.
    """
    n = orders.shape[1]
    parent, source = np.full(2 * n, -1, np.int32), np.full(2 * n, -1, np.int32)
    size, node_of = np.zeros(2 * n, np.int32), np.zeros(n, np.int32)
    counts, touched = np.zeros(2 * n, np.int32), np.empty(2 * n, np.int32)
    elements = np.empty(n, np.int32)
    size[0], n_nodes = n, 1
    for group in range(len(groups)):
        tree, start, own = groups[group, 0], groups[group, 1], groups[group, 2]
        for at in range(own):
            elements[at] = orders[tree, (start + at) % n]
        n_touched = _count(elements[:own], node_of, parent, counts, touched)
        host, fits = 0, True
        for node in touched[:n_touched]:
            if counts[node] == own:
                host = node
            fits &= counts[node] == own or counts[node] == size[node]
        if fits and size[host] > own:
            for node in touched[:n_touched]:
                if parent[node] == host:
                    parent[node] = n_nodes
            for element in elements[:own]:
                if node_of[element] == host:
                    node_of[element] = n_nodes
            parent[n_nodes], size[n_nodes], source[n_nodes] = host, own, group
            n_nodes += 1
        for node in touched[:n_touched]:
            counts[node] = 0
    return parent[:n_nodes], source[:n_nodes], node_of
