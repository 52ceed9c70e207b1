"""Scoring any list of groups, by counting or by covariances."""

import math
from abc import ABC, abstractmethod
from copy import copy
from functools import cache
from typing import Self

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.lazy import lazy
from infolevels._kernels import scores as kernels
from infolevels._kernels.maxent import DEVIANCE_STEP
from infolevels.data.copies import ROUNDING
from infolevels.data.rows import Rows
from infolevels.estimators.counting.activity import Activity, measure_activity
from infolevels.estimators.counting.alphabets import largest_product, mean_product
from infolevels.estimators.counting.bias import residual_bias
from infolevels.estimators.counting.formulas import PLUGIN, Estimator, can_tabulate
from infolevels.estimators.counting.moments import SubsetCounter
from infolevels.estimators.counting.packed import PackedCounter
from infolevels.estimators.scores import Score

# Seconds on one core. They steer choices only, and are fixed so that results can be repeated.
SECONDS_PER_VALUE = 0.25e-9
SECONDS_PER_ROW = 1e-9
SECONDS_PER_CELL = 2e-9
SECONDS_PER_FITTED_CELL, CELLS_PAST_BOUNDS = 100e-9, 250
SECONDS_PER_GROUP = 0.5e-6
SECONDS_PER_MATRIX_ENTRY = 0.15e-6
MAX_CELLS_WITH_MARGINS = 2**23
GAPPY_VALUES_AT_ONCE = 2_000_000


class Scorer(ABC):
    """Groups are rows of variables' numbers. The target, if any, joins each of them."""

    def __init__(self, rows: Rows, has_target: bool, score: Score) -> None:
        self.rows, self.has_target, self.score = rows, has_target, score
        self.n_variables = len(rows.values) - has_target

    @abstractmethod
    def evaluate(self, groups: Ints, floor: float = -math.inf) -> Floats:
        """Their scores, NaN if unresolved, and their complete rows. Under `floor` will do."""

    @abstractmethod
    def group_seconds(self, order: int) -> float: ...

    def weighted(self, groups: Ints, floor: float = -math.inf) -> Floats:
        """Scores times their share of complete rows, so that gaps do not make for lucky groups."""
        scores, n_rows = self.evaluate(groups, floor if floor > 0 else -math.inf)
        return scores * (n_rows / self.rows.total)

    def fit_seconds(self, order: int) -> float:
        """What a group costs on average, if its bound does not rule it out."""
        return 0.0

    def can_count(self, order: int) -> bool:
        return True

    def with_rows(self, rows: Rows) -> Self:
        other = copy(self)
        other.rows = rows
        return other

    def with_score(self, score: Score) -> Self:
        other = copy(self)
        other.score = score
        return other

    def with_target(self, groups: Ints) -> Ints:
        return np.insert(groups, [groups.shape[1]] * self.has_target, self.n_variables, axis=1)


class CountScorer(Scorer):
    def __init__(
        self, rows: Rows, has_target: bool, score: Score, *, n_states: Ints, estimator: Estimator,
        has_gaps: bool, device: str | None = None,
    ) -> None:  # fmt: skip
        super().__init__(rows, has_target, score)
        self.n_states, self.estimator, self.has_gaps = n_states, estimator, has_gaps
        self._sampled, self._device = estimator.corrected, device

    def with_estimator(self, estimator: Estimator) -> "CountScorer":
        other = copy(self)
        other.estimator = estimator
        return other

    def with_variables(self, variables: Ints) -> "CountScorer":
        columns = self.with_target(variables[None])[0]
        other = self.with_rows(self.rows.with_values(self.rows.values[columns]))
        other.n_states, other.n_variables = self.n_states[columns], len(variables)
        return other

    def can_count(self, order: int) -> bool:
        largest = largest_product(self.n_states[: self.n_variables] + 1, order)
        return largest * (int(self.n_states[-1]) + 1) ** self.has_target <= MAX_CELLS_WITH_MARGINS

    def fit_seconds(self, order: int) -> float:
        """The bound is uncorrected, so with many degrees of freedom it rules out few groups."""
        if self.score.kind != kernels.CONNECTED:
            return 0.0
        n_classes = int(self.n_states[-1]) if self.has_target else 1
        n_cells = n_classes * mean_product(self.n_states[: self.n_variables], order)
        share = min(1.0, (n_cells / CELLS_PAST_BOUNDS) ** 4)
        return share * SECONDS_PER_FITTED_CELL * n_cells * (order + self.has_target)

    @property
    def entropy_estimator(self) -> Estimator:
        """Connected information has its own correction, and plug-in entropies bound it."""
        return PLUGIN if self.score.kind == kernels.CONNECTED else self.estimator

    def packed(self) -> SubsetCounter | None:
        """A counter whose entropies can screen the groups, if one applies."""
        return PackedCounter(*self._countable()) if self._can_screen else None

    def on_device(self, order: int) -> SubsetCounter | None:
        """The same on the device that the user named, if any."""
        if self._device is None or not self._can_screen:
            return None
        from infolevels.estimators.counting.tensors import TensorCounter

        counter = TensorCounter(*self._countable(), self._device)
        return None if counter.workload(order) is None else counter

    @property
    def _can_screen(self) -> bool:
        is_sum = self.score.kind in (kernels.SUM, kernels.SIZE_OF_SUM)
        return can_tabulate(self.rows) and not (self.has_gaps or (self.has_target and is_sum))

    def _countable(self) -> tuple[Rows, Ints, bool, Estimator, Activity]:
        census = measure_activity(self.rows, self.n_variables)
        return self.rows, self.n_states, self.has_target, self.entropy_estimator, census

    def evaluate(self, groups: Ints, floor: float = -math.inf) -> Floats:
        columns, corrected = self.with_target(groups), self.estimator.corrected
        max_cells = int(self.n_states[columns].prod(axis=1).max(initial=1))
        return kernels.score_groups(
            self.rows.values, self.n_states, self.rows.counts, columns, self.has_target,
            self.score.kind, self.score.weights(columns.shape[1]),
            self.entropy_estimator.count_terms(self.rows.total),
            _mean_deviances()[: None if corrected else 0],
            self._sampled, max_cells, floor,
        )  # fmt: skip

    def group_seconds(self, order: int) -> float:
        sizes = self.n_states[: self.n_variables]
        n_classes, n_columns = (
            int(self.n_states[-1]) if self.has_target else 1,
            order + self.has_target,
        )
        if not self.can_count(order):
            raise InputError(
                f"A group of {order} of these columns can have too many patterns to count. Lower "
                "the order (--order), or bin or leave out the columns with most states."
            )
        per_row = SECONDS_PER_ROW + SECONDS_PER_VALUE * n_columns
        per_cell = SECONDS_PER_CELL * n_columns**2
        n_cells = n_classes * mean_product(sizes, order)
        return SECONDS_PER_GROUP + per_row * len(self.rows.counts) + per_cell * n_cells


class GaussianScorer(Scorer):
    def __init__(
        self, rows: Rows, has_target: bool, score: Score, *, corrected: bool, has_gaps: bool
    ) -> None:
        super().__init__(rows, has_target, score)
        self._corrected, self._has_gaps = corrected, has_gaps

    def with_rows(self, rows: Rows) -> Self:
        other = super().with_rows(rows)
        vars(other).pop("_covariance", None)
        return other

    @lazy
    def _covariance(self) -> Floats:
        return np.cov(self.rows.values, aweights=self.rows.counts, ddof=0)

    def evaluate(self, groups: Ints, floor: float = -math.inf) -> Floats:
        columns = self.with_target(groups)
        matrices, n_rows = self._matrices(columns)
        size = columns.shape[1]
        signs, log_dets = np.linalg.slogdet(matrices)
        usable = (signs > 0) & (n_rows > 2 * size)
        matrices[~usable] = np.eye(size)
        precisions = np.linalg.inv(matrices)
        variances, inverses = (np.diagonal(m, axis1=1, axis2=2) for m in (matrices, precisions))
        usable &= ((inverses > 0) & (variances * inverses < 1 / ROUNDING)).all(axis=1)

        biases = self._corrected * np.nan_to_num(residual_bias(n_rows[:, None], np.arange(size)))
        joint = np.where(usable, log_dets / 2 - biases.sum(axis=1), np.nan)[:, None]
        without = joint + np.log(np.abs(inverses)) / 2 + biases[:, -1:]
        alone = np.log(np.abs(variances)) / 2 - biases[:, :1]
        with_the_rest = alone + without - joint
        if self.score.kind == kernels.INFORMATION:
            scores = with_the_rest[:, -1]
        elif self.score.kind == kernels.GAIN and self.has_target:
            partial = precisions[:, -1, :-1] ** 2 / (inverses[:, :-1] * inverses[:, -1:])
            gains = -np.log1p(-np.where(usable[:, None], partial, np.nan)) / 2
            scores = gains.min(axis=1) - biases[:, -2] + biases[:, -1]
        elif self.score.kind == kernels.GAIN:
            scores = with_the_rest.min(axis=1)
        else:
            sums = np.array([joint[:, 0], without.sum(axis=1), alone.sum(axis=1)])
            scores = self.score.weights(size) @ sums
        return np.array(
            [np.abs(scores) if self.score.kind == kernels.SIZE_OF_SUM else scores, n_rows]
        )

    def group_seconds(self, order: int) -> float:
        size = order + self.has_target
        per_row = 10 * SECONDS_PER_ROW * size * self._has_gaps
        return SECONDS_PER_MATRIX_ENTRY * size**2 + per_row * len(self.rows.counts)

    def _matrices(self, columns: Ints) -> tuple[Floats, Floats]:
        """Each group's covariance over its own complete rows, and how many those are."""
        if not self._has_gaps:
            matrices = self._covariance[columns[:, :, None], columns[:, None, :]]
            return matrices, np.full(len(columns), float(self.rows.total))
        parts, totals = [], []
        n_parts = 1 + columns.size * len(self.rows.counts) // GAPPY_VALUES_AT_ONCE
        for part in np.array_split(columns, n_parts):
            values = self.rows.values[part]
            counts = np.where(np.isnan(values).any(axis=1), 0.0, self.rows.counts)
            shares = (counts / counts.sum(axis=1, keepdims=True).clip(1))[:, None]
            values = np.nan_to_num(values)
            values -= np.sum(shares * values, axis=2, keepdims=True)
            parts.append(shares * values @ values.mT)
            totals.append(counts.sum(axis=1))
        return np.concatenate(parts), np.concatenate(totals)


@cache
def _mean_deviances() -> Floats:
    """Of a Poisson count, by its mean. Past these, 1 + 1 / (6 mean) is as good."""
    means, counts = np.arange(0, 40, DEVIANCE_STEP)[:, None], np.arange(120)
    chances = np.exp(special.xlogy(counts, means) - means - special.gammaln(counts + 1))
    return 2 * (chances @ special.xlogy(counts, counts) - special.xlogy(means, means)[:, 0])
