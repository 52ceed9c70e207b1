"""Conditioning any estimator on a discrete covariate, whose values divide the rows into strata.

Every quantity is the mean over the strata, weighted by their rows.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels._core.parallel import Workers
from infolevels._core.runner import Runner
from infolevels.data.dataset import Dataset
from infolevels.data.rows import Rows
from infolevels.estimators.base import Estimator, EverySubset
from infolevels.estimators.budgets import Charges
from infolevels.estimators.encoding import Encoding, Settings
from infolevels.estimators.resolution import JointResolution, Resolution
from infolevels.estimators.scores import LEAST_GAIN, O_INFORMATION, REDUNDANCY, Score


class Stratified(Estimator):
    def __init__(self, encoding: Encoding, settings: Settings, pooled: Estimator) -> None:
        """`pooled` is the estimator on all the rows, which ignores their strata."""
        super().__init__(encoding, settings)
        self.name, self.sees_only_pairs = pooled.name, pooled.sees_only_pairs
        self.is_corrected, self.leaves_bias = pooled.is_corrected, pooled.leaves_bias
        self.last_first_order, self.model_note = pooled.last_first_order, pooled.model_note
        self.pooled, self.row_bias = pooled, pooled.row_bias
        self._parts = {s: pooled.with_rows(part) for s, part in split_by_stratum(self.rows).items()}

    def with_rows(self, rows: Rows) -> Self:
        other = super().with_rows(rows)
        other.pooled = self.pooled.with_rows(rows)
        other._parts = {
            s: self.pooled.with_rows(part) for s, part in split_by_stratum(rows).items()
        }
        return other

    def for_resample(self, rows: Rows) -> Self:
        other = super().with_rows(rows)
        other._parts = {
            s: self._parts[s].for_resample(p) for s, p in split_by_stratum(rows).items()
        }
        return other

    @lazy
    def charges(self) -> Charges:
        return replace(self.pooled.charges, n_strata=len(self._parts))

    def rows_needed(self, order: int) -> float:
        return self.pooled.rows_needed(order)

    def resolution(self, dataset: Dataset, top: int, workers: Workers) -> Resolution:
        return self.pooled.resolution(dataset, top, workers)

    def joint_resolution(self, dataset: Dataset) -> JointResolution:
        return self.pooled.joint_resolution(dataset)

    def entropies(self, subsets: Ints) -> Floats:
        return self._mean([part.entropies(subsets) for part in self._parts.values()])

    def base_entropy(self) -> float:
        return float(self._mean([part.base_entropy() for part in self._parts.values()]))

    def mean_entropy(self, size: int, runner: Runner) -> float:
        return float(self._mean(self._each(lambda part, own: part.mean_entropy(size, own), runner)))

    def every_subset(self, top: int, runner: Runner) -> EverySubset:
        """Each stratum chooses its own kernels. Those of the first are reported."""
        counted = self._each(lambda part, own: part.every_subset(top, own), runner)
        return EverySubset(self._mean([part.gains for part in counted]), counted[0].kernels)

    def chain_gains(self, chains: Ints, runner: Runner) -> Floats:
        return self._mean(self._each(lambda part, own: part.chain_gains(chains, own), runner))

    def default_score(self, n_columns: int) -> Score:
        return self.pooled.default_score(n_columns)

    def score_refusal(self, score: Score, order: int) -> str | None:
        return self.pooled.score_refusal(score, order)

    def scores(self, score: Score, subsets: Ints, floor: float = -math.inf) -> Floats:
        """A subset is unresolved unless the strata that resolve it hold most of its rows."""
        if score is LEAST_GAIN:  # The least of the means, which is not the mean of the least.
            return super().scores(score, subsets)
        linear = REDUNDANCY if score is O_INFORMATION else score
        by_stratum = np.array([part.scores(linear, subsets) for part in self._parts.values()])
        scores, n_rows = mean_over_strata(by_stratum)
        is_resolved = 2 * n_rows > by_stratum[:, 1].sum(axis=0)
        scores = np.abs(scores) if score is O_INFORMATION else scores
        return np.array([np.where(is_resolved, scores, np.nan), n_rows])

    def score_seconds(self, score: Score, order: int) -> float:
        return sum(part.score_seconds(score, order) for part in self._parts.values())

    def every_subset_seconds(self, top: int) -> float:
        return sum(part.every_subset_seconds(top) for part in self._parts.values())

    def chain_seconds(self, length: int) -> float:
        return sum(part.chain_seconds(length) for part in self._parts.values())

    def _each(self, work: Callable[[Estimator, Runner], Any], runner: Runner) -> list[Any]:
        return [
            work(part, runner.within(f"Stratum {place}") if place else runner)
            for place, part in enumerate(self._parts.values())
        ]

    def _mean(self, by_stratum: Sequence[Floats | float]) -> Floats:
        """A stratum whose gaps leave a quantity too few rows has no say in it."""
        values = np.array(by_stratum)
        totals = np.array([float(part.rows.total) for part in self._parts.values()])
        weights = totals.reshape(-1, *[1] * (values.ndim - 1)) * ~np.isnan(values)
        weight = weights.sum(axis=0)
        return (weights * np.nan_to_num(values)).sum(axis=0) / np.where(weight > 0, weight, np.nan)


def mean_over_strata(scores: Floats) -> Floats:
    """From each one's `scores`: their mean, and the rows of the strata that have a score."""
    n_rows = scores[:, 1] * ~np.isnan(scores[:, 0])
    with np.errstate(invalid="ignore"):
        means = np.nansum(scores[:, 0] * n_rows, axis=0) / n_rows.sum(axis=0)
    return np.array([means, n_rows.sum(axis=0)])


def split_by_stratum(rows: Rows) -> dict[int, Rows]:
    return {s: rows.take(members, rows.counts[members]) for s, members in rows.by_stratum().items()}
