"""A profile's local differences, as the `Statistic` that `infer` resamples.

The table's own estimate may take seconds, and is repeated hundreds of times. So a resample has a
smaller plan, which may sample the subsets that the estimate counted, and this module also gives
the errors which that adds.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.runner import Runner
from infolevels.data.rows import Rows
from infolevels.estimators import budgets
from infolevels.estimators.base import Estimator
from infolevels.estimators.gains import (
    Gains,
    compute_gains,
    plan_chains,
    replicate_gains,
    standard_error,
)
from infolevels.estimators.identities import (
    gains_of_differences,
    gains_of_entropies,
    local_differences,
    o_informations,
)
from infolevels.estimators.plan import Plan, plan_resample
from infolevels.inference.halves import Evaluate
from infolevels.inference.statistic import Statistic


class LocalDifferences(Statistic):
    """A resample gives a local difference for each order, split among the variables."""

    plan: Plan

    def __init__(self, estimator: Estimator, full_plan: Plan, gains: Gains) -> None:
        """`estimator` is on a typical surrogate, and `full_plan` gave the table's `gains`."""
        self._estimator, self._full_plan, self._gains = estimator, full_plan, gains
        self.plan = plan_resample(estimator.charges, full_plan.top)
        self.charge = self.plan.charge(estimator.charges)
        self.values = self._differences(gains.mean)
        self.n_columns = np.arange(2, len(self.values) + 2)

    def evaluator(self, rng: np.random.Generator) -> Evaluate:
        estimator, plan = self._estimator, self.plan
        chains = plan_chains(estimator, plan, rng)
        differences = partial(
            local_differences, n_variables=estimator.n_variables, has_target=estimator.has_target
        )
        return lambda rows: differences(replicate_gains(estimator.for_resample(rows), plan, chains))

    def in_full(self) -> Callable[[Rows, Runner], Floats] | None:
        """With the estimate's own plan, unless resamples count every subset or it is too large."""
        charge = self._full_plan.charge(self._estimator.charges)
        if not self.plan.n_rounds or charge > budgets.SURROGATE_IN_FULL:
            return None

        def compute(rows: Rows, runner: Runner) -> Floats:
            estimator, same_chains = self._estimator.for_resample(rows), self._gains.seed
            gains = compute_gains(estimator, self._full_plan, runner, same_chains)
            return self._differences(gains.mean)

        return compute

    def of_mean_entropies(self, entropies: Floats) -> Floats:
        gains = gains_of_entropies(entropies, self._estimator.has_target)
        return self._differences(gains[: len(self.values)])

    def subset_error(self, missed: Floats) -> Floats:
        own = standard_error(self._differences(self._gains.deviations))
        return np.hypot(own, self._row_error_of(missed))

    def o_informations(self, differences: Floats) -> Floats:
        """Those that these local differences imply."""
        n, has_target = self._estimator.n_variables, self._estimator.has_target
        return o_informations(gains_of_differences(differences, n, has_target), has_target)

    def o_information_error(self) -> Floats:
        """From sampling subsets."""
        return standard_error(o_informations(self._gains.deviations, self._estimator.has_target))

    def as_gains(self, by_variable: Floats) -> Floats:
        """From local differences that resamples gave.

        Their few subsets cannot tell the variables apart at sampled orders, so there all are equal.
        """
        estimator = self._estimator
        is_counted = np.arange(estimator.first_order, self.plan.top + 1) <= self.plan.counted
        smoothed = np.where(is_counted, by_variable, by_variable.mean(axis=0))
        return gains_of_differences(smoothed, estimator.n_variables, estimator.has_target)

    def _row_error_of(self, missed: Floats) -> Floats:
        """The noise from the rows in dependence that resamples miss, and so cannot show.

        An interaction of I nats has a variance of about 2 I / rows, and counts towards an order
        with a weight that is largest for the smallest interaction that they can miss.
        """
        n, first = self._estimator.n_variables, self._estimator.first_order
        size, orders = max(self.plan.counted + 1, first), range(first, self.plan.top + 1)
        if not self.plan.n_rounds:
            return np.zeros(len(orders))
        # The share of an order's gains that complete the interaction.
        shares = [math.comb(k - first, size - first) / math.comb(n, size) for k in orders]
        weights = self._differences(np.array(shares))
        return np.sqrt(2 * weights * np.nan_to_num(missed).clip(0) / self._estimator.rows.total)

    def _differences(self, gains: Floats) -> Floats:
        return local_differences(gains, self._estimator.n_variables, self._estimator.has_target)
