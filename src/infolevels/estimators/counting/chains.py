"""Gains along random chains of columns, by dense tables or by refinement, whichever is quicker."""

from collections.abc import Sequence
from copy import copy
from functools import partial

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.stages import Part
from infolevels._core.workload import Workload
from infolevels._kernels import chains as tables
from infolevels.estimators.counting.alphabets import largest_product, mean_product
from infolevels.estimators.counting.refinement import Refiner

# Predicted on one core. They choose kernels and size chunks, and change no result.
SECONDS_PER_ROW, SECONDS_PER_VALUE = 0.7e-9, 0.08e-9
SECONDS_PER_CELL, SECONDS_PER_STEP = 8e-9, 100e-9
MAX_CELLS = 2**18


class ChainCounter:
    """Every chain holds the refiner's columns past the variables, and `length` counts them."""

    def __init__(self, refiner: Refiner, has_gaps: bool) -> None:
        self._refiner, self._n_rows = refiner, len(refiner.rows.counts)
        self._can_tabulate = not has_gaps and refiner.terms.method is None
        self._table_seconds: dict[int, float] = {}

    def with_refiner(self, refiner: Refiner) -> "ChainCounter":
        """For a resample, which is taken to cost what the table does."""
        other = copy(self)
        other._refiner = refiner
        return other

    def seconds(self, length: int) -> float:
        """For one chain."""
        return min(self._tabulating(length), self._refiner.chain_seconds(length))

    def gains(self, chains: Ints, runner: Runner, label: str) -> tuple[Floats, Floats]:
        """The gains by [chain, step], and how rare the patterns are by [measure, step].

        The measures are means over the chains: the complete rows, and the shares of them whose
        pattern so far occurs once, twice and three times.
        """
        refiner, (n_chains, length) = self._refiner, chains.shape
        seconds = n_chains * refiner.chain_seconds(length)
        if n_chains * self._tabulating(length) < seconds + refiner.set_up_seconds:
            seconds, rows = n_chains * self._tabulating(length), refiner.rows
            walk = partial(
                tables.chain_gains,
                rows.values,
                refiner.n_states,
                rows.counts,
                refiner.terms,
                largest_product(refiner.n_states, length),
            )
        else:
            walk = refiner.chain_walk()
        work = Workload(n_chains, seconds)
        gains, rare = runner.fold(label, lambda i, j: walk(chains[i:j]), work, _merged, length - 1)
        return gains, rare / n_chains

    def _tabulating(self, length: int) -> float:
        """For one chain."""
        if length not in self._table_seconds:
            n_states, seconds = self._refiner.n_states, np.inf
            variables, held = np.split(n_states, [self._refiner.n_variables])
            fits = self._can_tabulate and largest_product(n_states, length) <= MAX_CELLS
            if fits:
                n_cells = held.prod() * mean_product(variables, max(length - len(held), 0))
                seconds = self._n_rows * (SECONDS_PER_ROW + SECONDS_PER_VALUE * length)
                seconds += SECONDS_PER_CELL * n_cells + SECONDS_PER_STEP * length
            self._table_seconds[length] = seconds
        return self._table_seconds[length]


def _merged(parts: Sequence[Part]) -> Part:
    gains, rare = zip(*parts, strict=True)
    return np.concatenate(gains), np.asarray(sum(rare))
