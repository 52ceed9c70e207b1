"""How strongly two columns depend on each other."""

from itertools import combinations

import numpy as np
from scipy import special

from infolevels._core.arrays import Ints
from infolevels.data.columns import GAP

# For two common SNPs these are near r² = 0.2, the usual limit for calling them linked, and 0.1.
LINKED_SHARE, NEIGHBOUR_SHARE = 0.1, 0.05


def are_linked(codes: Ints) -> bool:
    """Whether two of these variables, by [variable, row], are."""
    return any(shared_entropy(*pair) > LINKED_SHARE for pair in combinations(codes, 2))


def shared_entropy(one: Ints, other: Ints) -> float:
    """Their mutual information, corrected for bias, as a share of the smaller entropy."""
    both, shape = (one != GAP) & (other != GAP), (int(one.max()) + 1, int(other.max()) + 1)
    if not (n_rows := int(both.sum())):
        return 0.0
    cells = (one * np.intp(shape[1]) + other)[both]
    joint = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    together, *alone = (
        special.entr(counts / n_rows).sum() + (np.count_nonzero(counts) - 1) / (2 * n_rows)
        for counts in (joint, joint.sum(axis=0), joint.sum(axis=1))
    )
    return float((sum(alone) - together) / max(min(alone), 10 / n_rows))
