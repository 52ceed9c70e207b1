"""Gains along random chains of columns: by dense tables, refinement or a sliding window."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import forget_lazy_values, lazy
from infolevels._core.runner import Runner
from infolevels._core.stages import Part
from infolevels._core.workload import Workload
from infolevels._kernels import chains as tables
from infolevels._kernels import margins
from infolevels.estimators.counting.alphabets import largest_product, mean_product
from infolevels.estimators.counting.refinement import Refiner
from infolevels.estimators.counting.windows import window_gains, window_seconds

# Predicted on one core. They choose kernels and size chunks, and change no result.
SECONDS_PER_ROW, SECONDS_PER_VALUE = 0.7e-9, 0.08e-9
SECONDS_PER_CELL, SECONDS_PER_STEP = 8e-9, 100e-9
MAX_CELLS = 2**18
# So many cells in all the margins take about as long as a probe's chains would.
MARGIN_CELLS_PER_ROW, MAX_MARGIN_CELLS = 128, 2**20
# Under this for a round, a sliding window cannot save the wait for its kernel to compile.
MIN_SLID_SECONDS = 2e-3

Walk = Callable[[Ints], tuple[Floats, Floats]]


class ChainCounter:
    """Every chain holds the refiner's columns past the variables, and `length` counts them."""

    def __init__(self, refiner: Refiner, has_gaps: bool) -> None:
        self._refiner, self._n_rows, self._has_gaps = refiner, len(refiner.rows.counts), has_gaps
        self._priced = refiner  # A resample is taken to cost what this table does.
        self._is_sum, self._lengths = refiner.terms.method is None, refiner.n_states + has_gaps
        # By length, for one chain. Resamples share them.
        self._table_seconds: dict[int, float] = {}
        self._window_seconds: dict[int, float] = {}

    def with_refiner(self, refiner: Refiner) -> "ChainCounter":
        other = copy(self)
        other._refiner = refiner
        forget_lazy_values(other)
        return other

    def seconds(self, length: int) -> float:
        """For one chain in `gains`."""
        return min(self.seconds_alone(length), self._sliding(length))

    def seconds_alone(self, length: int) -> float:
        """For one that shares no work with its neighbours, as in `gains_and_rare_shares`."""
        return min(self._tabulating(length), self._refiner.chain_seconds(length))

    def gains(self, chains: Ints, runner: Runner, label: str) -> Floats:
        """By [chain, step]."""
        refiner, (n_chains, length) = self._refiner, chains.shape
        each = self._sliding(length)
        if n_chains * each + refiner.set_up_seconds >= n_chains * self.seconds_alone(length):
            return _folded(*self._walk(chains, False), chains, runner, label)[0]
        _ = refiner.lists  # Or each thread would make them.

        def task(start: int, stop: int) -> Part:
            # With as many parts as the other kernels give, since a checkpoint may be theirs.
            return window_gains(refiner, chains[start:stop]), np.zeros((4, length - 1))

        work = Workload(n_chains, n_chains * each, chunk_set_up_seconds=length * each)
        return runner.fold(label, task, work, _merged, length - 1)[0]

    def gains_and_rare_shares(
        self, chains: Ints, runner: Runner, label: str
    ) -> tuple[Floats, Floats]:
        """The second is by [measure, step].

        The measures are means over the chains: the complete rows, and the shares of them whose
        pattern so far occurs once, twice and three times.
        """
        if self._by_subset is None:
            return _folded(*self._walk(chains, True), chains, runner, label)
        return _folded(partial(margins.chain_gains, *self._by_subset), 0, chains, runner, label)

    @lazy
    def _by_subset(self) -> tuple[Floats, Floats] | None:
        """The entropies and those measures, if the table is small enough to have them all."""
        rows, terms, n_states = self._refiner.rows, self._refiner.terms, self._refiner.n_states
        can_look_up = (
            self._is_sum and not self._has_gaps and (total := rows.total) < len(terms.cell)
        )
        most_cells = min(MARGIN_CELLS_PER_ROW * len(rows.counts), MAX_MARGIN_CELLS)
        if not (can_look_up and margins.has_few_margins(n_states, most_cells)):
            return None
        counts = margins.every_margin(rows.values, n_states, rows.counts)
        by_count = np.arange(total + 1) * (terms.whole[total] / total) - terms.cell[: total + 1]
        by_count[total] = 0
        entropies = margins.by_subset(by_count[counts], n_states) / total
        rare = [margins.by_subset(counts == n, n_states) * n / total for n in (1, 2, 3)]
        return entropies, np.array([np.full(len(entropies), total), *rare])

    def _walk(self, chains: Ints, has_support: bool) -> tuple[Walk, float]:
        """The quicker way along each chain by itself, and its seconds for them all."""
        refiner, rows, (n_chains, length) = self._refiner, self._refiner.rows, chains.shape
        seconds = n_chains * refiner.chain_seconds(length)
        if n_chains * self._tabulating(length) >= seconds + refiner.set_up_seconds:
            return refiner.chain_walk(), seconds
        table = rows.values, self._lengths, self._has_gaps, rows.counts, refiner.terms
        walk = partial(
            tables.chain_gains, *table, largest_product(self._lengths, length), has_support
        )
        return walk, n_chains * self._tabulating(length)

    def _tabulating(self, length: int) -> float:
        if length not in self._table_seconds:
            variables, held = np.split(self._lengths, [self._refiner.n_variables])
            seconds = math.inf
            if self._is_sum and largest_product(self._lengths, length) <= MAX_CELLS:
                n_cells = held.prod() * mean_product(variables, max(length - len(held), 0))
                seconds = self._n_rows * (SECONDS_PER_ROW + SECONDS_PER_VALUE * length)
                seconds += SECONDS_PER_CELL * n_cells + SECONDS_PER_STEP * length
            self._table_seconds[length] = seconds
        return self._table_seconds[length]

    def _sliding(self, length: int) -> float:
        if length not in self._window_seconds:
            refiner = self._priced
            is_long = refiner.n_variables * self.seconds_alone(length) > MIN_SLID_SECONDS
            can_slide = is_long and self._is_sum and not self._has_gaps
            self._window_seconds[length] = (
                window_seconds(refiner, length) if can_slide else math.inf
            )
        return self._window_seconds[length]


def _folded(
    walk: Walk, seconds: float, chains: Ints, runner: Runner, label: str
) -> tuple[Floats, Floats]:
    work, n_steps = Workload(len(chains), seconds), chains.shape[1] - 1
    gains, rare = runner.fold(label, lambda i, j: walk(chains[i:j]), work, _merged, n_steps)
    return gains, rare / len(chains)


def _merged(parts: Sequence[Part]) -> Part:
    gains, rare = zip(*parts, strict=True)
    return np.concatenate(gains), np.asarray(sum(rare))
