"""Ward's linkage of variables, in which a purely higher-order subset merges all at once."""

from collections.abc import Sequence

import numpy as np

from infolevels._core.arrays import Floats, Ints


def link(pairs: Floats, subsets: Sequence[Ints], strengths: Sequence[float]) -> tuple[Ints, Floats]:
    """The merges and their heights, from pairs' information and subsets' connected information.

    A subset's information is shared among the merges that it takes, and added to each of its pairs.
    Affinities are the roots of these sums, which for weak dependence go as correlations do. Only
    clusters with some affinity merge, and the rest meet at the root, at height 1.
    """
    n = len(pairs)
    higher = np.zeros((n, n))
    by_strength = sorted(zip(strengths, subsets, strict=True), key=lambda item: -item[0])
    for strength, subset in by_strength:
        block = np.ix_(subset, subset)
        higher[block] = np.maximum(higher[block], strength / (len(subset) - 1))
    affinities = np.sqrt(pairs + higher)
    # Half the squared distances, less a constant that Ward's updates carry along unchanged.
    costs, linked = -affinities, (affinities > 0) & ~np.eye(n, dtype=bool)
    sizes, limit = np.ones(n), 1 + n * affinities.max()
    homes, nodes = np.arange(n), np.arange(n)  # Each variable's row, and each row's node.
    merges: list[tuple[int, int]] = []
    heights: list[float] = []
    while len(merges) < n - 1:
        one, other = divmod(int(np.where(linked, costs, np.inf).argmin()), n)
        height, joining = float(1 + costs[one, other] / limit) / 2, [other]
        if not linked[one, other]:
            one, *joining = np.flatnonzero(sizes).tolist()
            height, other = 1.0, joining[0]
        between = np.ix_(homes == one, homes == other)
        if higher[between].sum() > pairs[between].sum():
            spans = (set(homes[subset].tolist()) for _, subset in by_strength)
            joining = sorted(next(span for span in spans if {one, other} <= span) - {one})
        for row in joining:
            summed = (sizes[one] + sizes) * costs[one] + (sizes[row] + sizes) * costs[row]
            total = sizes[one] + sizes[row]
            costs[one] = costs[:, one] = (summed - sizes * costs[one, row]) / (total + sizes)
            linked[one] = linked[:, one] = linked[one] | linked[row]
            linked[one, one] = linked[row] = linked[:, row] = False
            sizes[one], sizes[row] = total, 0
            homes[homes == row] = one
            merges.append((nodes[one], nodes[row]))
            heights.append(height)
            nodes[one] = n + len(merges) - 1
    return np.array(merges), np.array(heights)
