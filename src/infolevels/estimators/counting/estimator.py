"""The estimators that count, behind the interface that every estimator has."""

import math
from typing import Self

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels._core.parallel import Workers
from infolevels._core.runner import Runner
from infolevels.data.columns import state_counts
from infolevels.data.dataset import Dataset
from infolevels.data.rows import Rows
from infolevels.estimators import budgets
from infolevels.estimators.base import Estimator, EverySubset
from infolevels.estimators.counting import probe, scoring
from infolevels.estimators.counting.coded_table import CodedTable
from infolevels.estimators.counting.counters import Counters
from infolevels.estimators.counting.device_screen import device_screen
from infolevels.estimators.counting.formulas import FORMULAS, choose_formula
from infolevels.estimators.counting.screen import can_screen, counting_screen
from infolevels.estimators.encoding import Encoding, Settings
from infolevels.estimators.identities import gains_from_sums
from infolevels.estimators.registry import register
from infolevels.estimators.resolution import JointResolution, Resolution
from infolevels.estimators.scores import CONNECTED, Score
from infolevels.estimators.screen import Screen


@register("auto", *FORMULAS)
class Counting(Estimator):
    """Its names differ only in the `Formula` that turns a table of counts into an entropy."""

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        super().__init__(encoding, settings)
        formula = choose_formula(settings.name, exact=settings.exact)
        self.name, self.is_corrected = formula.name, formula.is_corrected
        self.leaves_bias = formula.leaves_bias
        table = CodedTable(
            self.rows, self.n_states, self.n_variables, self.has_target, self.has_gaps
        )
        self.counters = Counters(table, formula, settings.device)
        if not self.rows.is_weighted:  # Then coding the columns has counted them.
            columns = encoding.binned.columns_and_target
            self._marginals = [columns[column].frequencies for column in self._base_columns]

    def with_rows(self, rows: Rows) -> Self:
        other, counters = super().with_rows(rows), self.counters
        other.counters = Counters(counters.table.with_rows(rows), counters.formula, counters.device)
        return other

    def for_resample(self, rows: Rows) -> Self:
        other = super().with_rows(rows)
        other.counters = self.counters.for_resample(rows)
        return other

    @lazy
    def charges(self) -> budgets.CountCharges:
        table, activity = self.counters.table, self.counters.table.activity
        active_rows = float(activity.active_rows[: self.n_variables].mean())
        return budgets.CountCharges(
            **self._shape(),
            n_states=float(table.variable_states.mean()),
            n_classes=table.n_classes,
            active_rows=active_rows * activity.distinct_share,
            active_weight=active_rows * self.rows.total / len(self.rows.counts),
            is_dense=self.counters.is_dense,
            base=budgets.BASE_CHARGES.get(self.name, budgets.CountCharges.base),
        )

    def resolution(self, dataset: Dataset, top: int, workers: Workers) -> Resolution:
        n_chains = budgets.n_probe_chains(self.charges)
        return probe.probe_orders(dataset, self.counters, top, n_chains, workers)

    def joint_resolution(self, dataset: Dataset) -> JointResolution:
        return probe.probe_all_columns(dataset, self.counters)

    def entropies(self, subsets: Ints) -> Floats:
        """With gaps, on each subset's complete rows."""
        return np.array([self.counters.refiner.joint(subset)[0] for subset in subsets.tolist()])

    def base_entropy(self) -> float:
        formula = self.counters.formula
        if formula.method is not None:
            return float(self.entropies(np.array(self._base_columns)[:, None]).mean())
        return float(np.mean([formula.entropy(counts) for counts in self._marginals]))

    def entropy_sums(self, size: int, runner: Runner) -> Floats:
        return self.counters.one_order(size, runner)

    def every_subset(self, top: int, runner: Runner) -> EverySubset:
        kernels, runner = self.counters.remembered(top, runner)
        if self.has_gaps and "tensors" in kernels:
            return EverySubset(self.counters.tensors.mean_gains(top, runner), kernels)
        if self.has_gaps:
            return EverySubset(self.counters.gains_among_gaps(kernels, runner), kernels)
        sums = self.counters.entropy_sums(kernels, runner)
        gains = gains_from_sums(sums, self.mean_entropy(0, runner), self.has_target)
        return EverySubset(gains, kernels)

    def chain_gains(self, chains: Ints, runner: Runner) -> Floats:
        return self.counters.chains.gains(chains, runner, "Sampling subsets")

    def default_score(self, n_columns: int) -> Score:
        return CONNECTED

    def score_refusal(self, score: Score, order: int) -> str | None:
        return scoring.refusal(self.counters.table, self.counters.formula, order)

    def scores(self, score: Score, subsets: Ints, floor: float = -math.inf) -> Floats:
        table, formula = self.counters.table, self.counters.formula
        return scoring.scores(table, formula, score, self.with_target(subsets), floor=floor)

    def unresolved_bounds(self, score: Score, subsets: Ints) -> Floats:
        """Where a screen could be used, bounds within its own, so that its use changes nothing."""
        if not can_screen(self.counters, score):
            return super().unresolved_bounds(score, subsets)
        table, formula = self.counters.table, self.counters.formula
        return scoring.bounds(table, formula, score, self.with_target(subsets))

    def screen(self, score: Score, order: int) -> Screen | None:
        counters = self.counters
        return device_screen(counters, score, order) or counting_screen(counters, score, order)

    def every_subset_seconds(self, top: int) -> float:
        return self.counters.choose(top)[1]

    def chain_seconds(self, length: int) -> float:
        return self.counters.chains.seconds(length)

    def score_seconds(self, score: Score, order: int) -> float:
        table = self.counters.table
        return scoring.table_seconds(table, order) + scoring.fit_seconds(table, score, order)

    @lazy
    def _marginals(self) -> list[np.ndarray]:
        """The counts of the states of each column that `base_entropy` is about."""
        return [state_counts(self.rows.values[c], self.rows.counts) for c in self._base_columns]
