"""Pairwise surrogates of a whole table: its strata, its copies and its binned columns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Ints
from infolevels.data.columns import GAP
from infolevels.data.rows import Rows
from infolevels.inference.nulls import Surrogate
from infolevels.inference.pairwise_chain import UPDATES_PER_SWEEP, PairwiseChain

# Seconds on one core. They steer choices only, and are fixed so that results can be repeated.
SECONDS_PER_STATE = 6e-9
SECONDS_PER_COUPLING = 0.15e-9
SECONDS_PER_CALL = 30e-6
MAX_PARAMETERS = 10_000_000

# The chains all leave from the table, so it lies among them however slowly they move.
N_CHAINS = 4
MIN_SWEEPS, MAX_SWEEPS = 1, 5
BURN_IN_DRAWS = 3
FIT_BUDGET = 4.0
MIN_FIT_SWEEPS, MAX_FIT_SWEEPS = 10, 200


@dataclass(frozen=True)
class Reference:
    """`fine` is the table with each bin halved.

    Binning a pairwise model leaves higher-order terms, which shrink quickly as the bins narrow. So
    draws are made on narrow bins, and then merged.
    """

    rows: Rows
    fine: Ints
    has_target: bool

    @property
    def n_parameters(self) -> int:
        n_items, n_free_items = self._n_items()
        return len(self.rows.by_stratum()) * n_items * n_free_items

    def sweep_seconds(self, *, of_fit: bool = False) -> float:
        n_items, n_free_items = self._n_items()
        n_rows, n_active = self.rows.total, np.count_nonzero(self.fine) / self.fine.shape[1]
        n_free = 1 if self.has_target and not of_fit else len(self.fine)
        if self.has_target and not of_fit:
            n_free_items = int(self.fine[-1].max())
        per_row = SECONDS_PER_STATE * (n_free + n_free_items + n_active / 4)
        per_row += SECONDS_PER_COUPLING * 3 * n_active * n_free_items
        per_call = SECONDS_PER_CALL + of_fit * 10 * SECONDS_PER_COUPLING * n_items * n_free_items
        n_calls = len(self.rows.by_stratum()) * (UPDATES_PER_SWEEP if of_fit else 1)
        return n_rows * per_row + n_calls * per_call

    def fit_seconds(self) -> float:
        """At most."""
        return self._most_fit_sweeps() * self.sweep_seconds(of_fit=True)

    def _most_fit_sweeps(self) -> int:
        affordable = FIT_BUDGET / self.sweep_seconds(of_fit=True)
        return int(np.clip(affordable, MIN_FIT_SWEEPS, MAX_FIT_SWEEPS))

    def fit(self, n_sweeps: int, rng: np.random.Generator) -> Callable[[], Surrogate]:
        """Returns a maker of chains. Each chain's draws are `n_sweeps` apart."""
        # Copies could not move one at a time. Codes follow frequency, so copies have equal codes.
        keys = [column.tobytes() for column in self.fine]
        keys[-1] += b"target" * self.has_target
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        sources = np.array([numbers[key] for key in keys])
        distinct = self.fine[np.unique(sources, return_index=True)[1]]
        n_states = distinct.max(axis=1).astype(np.int64) + 1
        strata = list(self.rows.by_stratum().values())
        fitted = [PairwiseChain(distinct[:, part], n_states, self.has_target) for part in strata]
        most_sweeps = self._most_fit_sweeps()
        for chain in fitted:
            chain.fit(most_sweeps, rng)
        merges = self._merges()

        def start() -> Surrogate:
            chains, steps = [chain.fork() for chain in fitted], [BURN_IN_DRAWS * n_sweeps]

            def draw(rng: np.random.Generator) -> Rows:
                n_steps = n_sweeps + (steps.pop() if steps else 0)
                drawn = np.empty_like(distinct)
                for part, chain in zip(strata, chains, strict=True):
                    drawn[:, part if len(strata) > 1 else slice(None)] = chain.draw(n_steps, rng)
                values = drawn[sources]
                for column, merged in merges.items():
                    values[column] = merged[values[column]]
                return self.rows.with_values(values.astype(self.rows.values.dtype, copy=False))

            return draw

        return start

    def _n_items(self) -> tuple[int, int]:
        """In all, and those that the fit redraws. Filling gaps takes a model of every column."""
        items = self.fine.max(axis=1).astype(np.int64)
        only_target = self.has_target and self.fine.min() > GAP
        return int(items.sum()), int(items[-1] if only_target else items.sum())

    def _merges(self) -> dict[int, Ints]:
        """For each split column, the code behind each of its fine codes and, last, a gap's."""
        merges = {}
        for column, (fine, coarse) in enumerate(zip(self.fine, self.rows.values, strict=True)):
            if not np.array_equal(fine, coarse):
                merges[column] = np.full(int(fine.max()) + 2, GAP)
                merges[column][fine] = coarse
        return merges
