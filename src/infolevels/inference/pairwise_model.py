"""The pairwise model of a whole table: one for each stratum, with copies merged and bins halved."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.lazy import lazy
from infolevels.data import binning
from infolevels.data.columns import GAP
from infolevels.data.rows import Rows
from infolevels.estimators import budgets
from infolevels.estimators.encoding import Encoding
from infolevels.inference.gibbs import GibbsSampler
from infolevels.inference.rearranging import Draw
from infolevels.inference.resampler import Resampler


def pairwise_model(encoding: Encoding, resampler: Resampler) -> "PairwiseModel | None":
    """None unless the columns are counted, and their rows can be written out."""
    if not (encoding.rows.is_discrete and encoding.rows.can_expand):
        return None
    rows = resampler.expanded_rows
    if not encoding.has_bins:
        return PairwiseModel(rows, rows.values, resampler.has_target)
    halved = binning.binned(encoding.dataset, [2 * n_bins for n_bins in encoding.bins]).codes()
    return PairwiseModel(rows, resampler.expanded(halved), resampler.has_target)


@dataclass(frozen=True)
class PairwiseModel:
    """`codes` are what the model is fitted to: the values of `rows`, with each bin halved.

    Binning a pairwise model leaves higher-order terms, which shrink quickly as the bins narrow. So
    draws are made on narrow bins, and then merged.
    """

    rows: Rows
    codes: Ints
    has_target: bool

    @property
    def n_parameters(self) -> int:
        n_items = self._n_items.sum()
        return int(len(self._strata) * n_items * self._n_items[self._fitted_columns].sum())

    @lazy
    def sweep_charge(self) -> float:
        return self._sweep_charge(slice(-1, None) if self.has_target else slice(None))

    @property
    def fit_charge(self) -> float:
        """At most."""
        return self._most_fit_sweeps * self._fit_sweep_charge

    def fit(self, n_sweeps: int, rng: np.random.Generator) -> Callable[[], Draw]:
        """Returns a function that starts a sampler, whose draws are `n_sweeps` apart."""
        # Copies could not move one at a time. Codes follow frequency, so copies have equal codes.
        keys = [column.tobytes() for column in self.codes]
        if self.has_target:
            keys[-1] += b"target"
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        sources = np.array([numbers[key] for key in keys])
        distinct = self.codes[np.unique(sources, return_index=True)[1]]
        n_states, strata = distinct.max(axis=1).astype(np.int64) + 1, self._strata
        parts = [distinct] if len(strata) == 1 else (distinct[:, part] for part in strata)
        fitted = [GibbsSampler(part, n_states, self.has_target) for part in parts]
        for sampler in fitted:
            sampler.fit(self._most_fit_sweeps, rng)
        merges, places = self._merges(), np.argsort(np.concatenate(strata))

        def start() -> Draw:
            samplers = [sampler.fork() for sampler in fitted]

            def draw(rng: np.random.Generator) -> Rows:
                drawn = [own.draw(n_sweeps, rng) for own in samplers]
                values = drawn[0] if len(drawn) == 1 else np.hstack(drawn).take(places, axis=1)
                values = values if len(values) == len(sources) else values[sources]
                for column, merged in merges.items():
                    values[column] = merged[values[column]]
                return self.rows.with_values(values.astype(self.rows.values.dtype, copy=False))

            return draw

        return start

    @lazy
    def _strata(self) -> list[Ints]:
        return list(self.rows.by_stratum().values())

    @lazy
    def _n_items(self) -> Ints:
        """By column, its states other than the commonest."""
        return self.codes.max(axis=1).astype(np.int64)

    @lazy
    def _fitted_columns(self) -> slice:
        """With a target only it is modelled, unless gaps must be filled, which takes them all."""
        return slice(-1, None) if self.has_target and self.codes.min() > GAP else slice(None)

    @lazy
    def _fit_sweep_charge(self) -> float:
        updating = budgets.fitting_charge(self.n_parameters, len(self._strata))
        return self._sweep_charge(self._fitted_columns) + updating

    @property
    def _most_fit_sweeps(self) -> int:
        fewest, most = budgets.MIN_FIT_SWEEPS, budgets.MAX_FIT_SWEEPS
        return budgets.how_many(budgets.PAIRWISE_FIT, self._fit_sweep_charge, fewest, most)

    def _sweep_charge(self, redrawn: slice) -> float:
        n_items, n_rows = self._n_items[redrawn], self.codes.shape[1]
        n_active = np.count_nonzero(self.codes) / n_rows
        charge = budgets.sweep_charge(n_rows, len(n_items), int(n_items.sum()), n_active)
        return charge + budgets.SWEEP_STRATUM_CHARGE * len(self._strata)

    def _merges(self) -> dict[int, Ints]:
        """By binned column, the table's code behind each of the model's and, last, a gap's."""
        merges = {}
        for column, (narrow, wide) in enumerate(zip(self.codes, self.rows.values, strict=True)):
            if not np.array_equal(narrow, wide):
                merges[column] = np.full(int(narrow.max()) + 2, GAP)
                merges[column][narrow] = wide
        return merges
