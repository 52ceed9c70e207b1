"""Which rows a pass of `search_cells` over one subset visits, and what it is charged."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from infolevels._core.arrays import Ints
from infolevels.estimators import budgets

# Rows in which at most one member is outside its commonest state tell only of main effects, and
# those with none only of the mean. What the model holds is skipped in a table that has fewer than
# this share of its cells outside those states.
SPARSE_SHARE = 0.15

Singles: TypeAlias = NDArray[np.float32]


class CellPasses:
    """Over subsets of the variables in `codes[variable, row]`, whose commonest states are 0."""

    def __init__(self, codes: Ints, n_states: Ints, *, has_main_effects: bool) -> None:
        self._n_variables, self._n_states = len(codes), n_states
        n_active = np.count_nonzero(codes, axis=0)
        self._activity = np.bincount(n_active)
        is_sparse = n_active.mean() < SPARSE_SHARE * len(codes)
        self.least_active = 1 + has_main_effects if is_sparse else 0

    def charge(self, size: int, n_contrasts: int, share_of_rows: float = 1) -> float:
        n_rows = n_kept = share_of_rows * float(self._activity.sum())
        if self.least_active:  # Each row's chance to have so many active variables in a subset.
            shares = np.arange(len(self._activity)) / self._n_variables
            chances = 1 - (1 - shares) ** (size - 1) * (
                1 + (size * (self.least_active - 1) - 1) * shares
            )
            n_kept = share_of_rows * float(self._activity @ chances)
        n_cells = min(float(self._n_states.mean()) ** min(size, 40), n_kept / 2)
        return budgets.search_charge(n_rows, n_kept, n_cells, size, n_contrasts)


def coinciding_pairs(codes: Ints, n_rows: int, size: int) -> float:
    """How many pairs of so many rows would agree on `size` independent variables, at most."""
    chances = sorted(np.sum((np.bincount(column) / len(column)) ** 2) for column in codes)
    return n_rows**2 / 2 * float(np.prod(chances[-size:]))
