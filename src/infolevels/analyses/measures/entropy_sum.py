"""Weighted sums of mean entropies, which is what all the plain measures are.

With a target, the entropies are the target's given a subset. There must be no gaps.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.errors import InputError
from infolevels._core.options import new_seed
from infolevels._core.parallel import Workers
from infolevels._core.runner import INLINE, Runner
from infolevels._core.workload import SECONDS_PER_CHARGED_ROW
from infolevels.data.rows import Rows
from infolevels.estimators import budgets
from infolevels.estimators.base import Estimator
from infolevels.estimators.budgets import Charges
from infolevels.estimators.gains import (
    compute_gains,
    plan_chains,
    plan_seconds,
    replicate_gains,
    standard_error,
)
from infolevels.estimators.identities import mean_entropies
from infolevels.estimators.plan import (
    Plan,
    TooManySubsetsError,
    counting_budget,
    plan_estimate,
    plan_resample,
)
from infolevels.inference.halves import Evaluate
from infolevels.inference.statistic import Statistic


@dataclass(frozen=True)
class EntropySum:
    value: float
    sampling_error: float | None = None  # if subsets were sampled
    used_device: bool = False


def entropy_sum(
    estimator: Estimator,
    coefficients: Mapping[int, float],
    *,
    exhaustive: bool | None,
    workers: Workers,
    rng: np.random.Generator,
) -> EntropySum:
    """Σ coefficient · (the mean entropy of the subsets of that size)."""
    terms, plan, seconds = _planned(estimator, coefficients, exhaustive)
    with workers.running(seconds) as runner:
        value = terms.direct_sum(estimator, runner)
        if not terms.top:
            return EntropySum(value)
        gains = compute_gains(estimator, plan, runner, new_seed(rng))
    value += float(terms.sum_from(gains.mean, estimator.base_entropy()))
    error = float(standard_error(terms.sum_from(gains.deviations, 0.0)))
    return EntropySum(value, error if plan.n_rounds else None, "tensors" in gains.kernels)


def entropy_sum_seconds(
    estimator: Estimator, coefficients: Mapping[int, float], exhaustive: bool | None
) -> float:
    """Predicted on one core."""
    return _planned(estimator, coefficients, exhaustive)[2]


def _planned(
    estimator: Estimator, coefficients: Mapping[int, float], exhaustive: bool | None
) -> tuple["_Terms", Plan, float]:
    terms = _Terms(estimator.charges, coefficients, counting_budget(exhaustive))
    try:
        plan = plan_estimate(estimator.charges, terms.top, exhaustive)
    except TooManySubsetsError:
        raise InputError(
            f"{estimator.n_variables:,} variables have too many subsets to count for this measure. "
            "Leave out exhaustive to sample them, or use fewer variables."
        ) from None
    seconds = plan_seconds(estimator, plan) + SECONDS_PER_CHARGED_ROW * terms.direct_charge
    return terms, plan, seconds


class ResampledSum(Statistic):
    """The same sum, as a statistic of one quantity. `estimator` is on a typical surrogate."""

    plan: Plan

    def __init__(
        self,
        estimator: Estimator,
        coefficients: Mapping[int, float],
        whole: EntropySum,
        *,
        is_dependence: bool,
        is_signed: bool,
    ) -> None:
        self._estimator, self._error = estimator, whole.sampling_error or 0.0
        self._weights = coefficients
        self._terms = _Terms(estimator.charges, coefficients, budgets.RESAMPLE)
        self.values, self.n_columns = np.array([whole.value]), np.array([len(estimator.n_states)])
        self.is_dependence, self.is_signed = is_dependence, is_signed
        self.plan = plan_resample(estimator.charges, self._terms.top)
        self.charge = self.plan.charge(estimator.charges) + self._terms.direct_charge

    def evaluator(self, rng: np.random.Generator) -> Evaluate:
        chains, terms = plan_chains(self._estimator, self.plan, rng), self._terms

        def evaluate(rows: Rows) -> Floats:
            estimator = self._estimator.for_resample(rows)
            replicates = np.full(2, terms.direct_sum(estimator, INLINE))
            if terms.top:
                gains = replicate_gains(estimator, self.plan, chains).mean(axis=1)
                replicates += terms.sum_from(gains, estimator.base_entropy())
            return replicates[:, None, None]

        return evaluate

    def of_mean_entropies(self, entropies: Floats) -> Floats:
        return np.array([sum(weight * entropies[size] for size, weight in self._weights.items())])

    def subset_error(self, missed: Floats) -> Floats:
        return np.array([self._error])


class _Terms:
    """The sum in two parts: sizes that are computed directly, and the rest up to `top` from gains.

    The largest sizes have few subsets, and need not be reached through all the smaller ones.
    """

    def __init__(self, charges: Charges, coefficients: Mapping[int, float], budget: float) -> None:
        sizes = sorted(size for size, coefficient in coefficients.items() if coefficient)
        self._has_target, self._direct = charges.has_target, dict[int, float]()
        self.direct_charge = 0.0
        while sizes:
            size, charge = sizes[-1], charges.one_size(sizes[-1])
            if self.direct_charge + charge > budget and not charges.is_extreme(size):
                break
            self._direct[size] = coefficients[sizes.pop()]
            self.direct_charge += charge
        self.top = sizes[-1] if sizes else 0
        self._weights = np.array([coefficients.get(size, 0.0) for size in range(self.top + 1)])

    def direct_sum(self, estimator: Estimator, runner: Runner) -> float:
        terms = self._direct.items()
        return float(sum(weight * estimator.mean_entropy(size, runner) for size, weight in terms))

    def sum_from(self, gains: Floats, base_entropy: float) -> Floats:
        return mean_entropies(gains, base_entropy, self._has_target) @ self._weights
