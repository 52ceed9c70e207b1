"""The hierarchical mutual information (HMI) of two trees over the same elements.

Both trees' splits are applied, level by level, to one partition of the elements into cells. A
*move* is a row (level, start, size): at that level, the elements in that range of the tree's
`order` leave their parent for a child. A node's largest child never moves, so the work is O(n log
n).

At each level one tree *leads*: its splits come first. The entropy that a split adds when its tree
leads, less what it adds when it follows, is the information that it shares with the other tree's
splits at that level. So two walks, one led by each tree, give the HMI.
"""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import kernel
from infolevels._core.plain import plain_while_tiny

u64 = np.uint64
SIZE, MOVING, SUCCESSOR = 0, 1, 2


@plain_while_tiny(
    lambda order, moves, _, others, logs: len(order) + moves[:, 2].sum() + others[:, 2].sum()
)
@kernel
def walk(
    order: Ints, moves: Ints, other_order: Ints, other_moves: Ints, logs: Floats
) -> tuple[Floats, Floats, Floats]:
    """Refine by both trees, the first of them leading at each level. `logs[k]` is ln k.

    Returns n times the entropy that each move of each tree adds, and for each element its
    surprisal at the leader's moves less that at the follower's.
    """
    n = len(order)
    cell_of = np.zeros(n, np.int32)
    cells = np.zeros((n, 3), np.int32)
    surprisal = np.zeros(n, np.float64)
    touched = np.empty(n + 1, np.int32)
    cells[0, SIZE], n_cells = n, 1
    added, other_added = np.zeros(len(moves)), np.zeros(len(other_moves))
    done, other_done = 0, 0
    while done < len(moves) or other_done < len(other_moves):
        leading = other_done == len(other_moves) or (
            done < len(moves) and moves[done, 0] <= other_moves[other_done, 0]
        )
        if leading:
            start, size, sign = moves[done, 1], moves[done, 2], 1.0
        else:
            start, size, sign = other_moves[other_done, 1], other_moves[other_done, 2], -1.0

        n_touched = u64(0)
        for place in range(u64(start), u64(start + size)):
            cell = u64(cell_of[u64(order[place] if leading else other_order[place])])
            touched[n_touched] = cell
            n_touched += u64(cells[cell, MOVING] == 0)
            cells[cell, MOVING] += 1

        entropy, n_before = 0.0, n_cells
        for at in range(n_touched):
            cell = u64(touched[at])
            whole, part = cells[cell, SIZE], cells[cell, MOVING]
            cells[cell, MOVING], cells[cell, SUCCESSOR] = 0, cell
            if part < whole:
                leaving = logs[u64(whole)] - logs[u64(part)]
                staying = logs[u64(whole)] - logs[u64(whole - part)]
                entropy += part * leaving + (whole - part) * staying
                cells[cell, SIZE], cells[cell, SUCCESSOR] = whole - part, n_cells
                cells[u64(n_cells), SIZE] = part
                # The elements of a cell have the same history, so one number serves them all.
                surprisal[u64(n_cells)] = surprisal[cell] + sign * leaving
                surprisal[cell] += sign * staying
                n_cells += 1

        if n_cells > n_before:
            for place in range(u64(start), u64(start + size)):
                element = u64(order[place] if leading else other_order[place])
                cell_of[element] = cells[u64(cell_of[element]), SUCCESSOR]
        if leading:
            added[done] = entropy
            done += 1
        else:
            other_added[other_done] = entropy
            other_done += 1

    by_element = np.empty(n, np.float64)
    for position in range(n):
        by_element[position] = surprisal[u64(cell_of[position])]
    return added, other_added, by_element


@kernel
def shared_information(
    orders: Ints, moves: Ints, bounds: Ints, pairs: Ints, logs: Floats
) -> Floats:
    """The HMI of each pair of rows of `orders`, averaged over their assignments.

    An *assignment* gives each of a tree's splits a level. Assignment v of tree t has
    the moves `bounds[t, v]` to `bounds[t, v + 1]`.
    """
    n_assignments = bounds.shape[1] - 1
    shared = np.zeros(len(pairs), np.float64)
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        for assignment in range(n_assignments):
            a_moves = moves[bounds[a, assignment] : bounds[a, assignment + 1]]
            b_moves = moves[bounds[b, assignment] : bounds[b, assignment + 1]]
            leading = walk(orders[a], a_moves, orders[b], b_moves, logs)[0]
            following = walk(orders[b], b_moves, orders[a], a_moves, logs)[1]
            for move in range(len(leading)):
                shared[pair] += (leading[move] - following[move]) / (
                    n_assignments * orders.shape[1]
                )
    return shared
