"""A profile's local differences as a statistic to resample."""

import math

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.parallel import Runner
from infolevels.data.rows import Rows
from infolevels.estimators.base import Engine
from infolevels.estimators.gains import Gains, compute_gains, twin_gains
from infolevels.estimators.identities import local_differences
from infolevels.estimators.plan import Plan, repeat_plan, resample_plan
from infolevels.inference.statistic import Sketch, Statistic


class ProfileSketch:
    """`engine` is on a scrambled table, and `plan` is how the table's own `gains` were found."""

    def __init__(self, engine: Engine, plan: Plan, gains: Gains) -> None:
        self._engine, self._gains = engine, gains
        self._plan = resample_plan(engine, plan.top)
        self._full_plan = repeat_plan(engine, plan) if self._plan.n_rounds else None

    def statistic(self) -> Statistic:
        in_full = None if self._full_plan is None else self._in_full
        values = self._differences(self._gains.mean)
        return Statistic(
            values, np.arange(2, len(values) + 2), self._sketch, self._plan.seconds, in_full
        )

    def smoothed(self, by_variable: Floats) -> Floats:
        """A sketch's few subsets cannot tell the variables apart at the orders that it samples."""
        orders = np.arange(self._engine.first_order, self._plan.top + 1)
        return np.where(orders <= self._plan.exhaustive, by_variable, by_variable.mean(axis=0))

    def missed_error(self, missed: Floats, n_rows: int) -> Floats:
        """The row noise in dependence that the sketch `missed`, which its splits cannot show.

        An interaction of I nats has a variance of about 2 I / rows, and counts towards an order
        with a weight that is largest for the smallest interaction that a sketch can miss.
        """
        n, first = self._engine.n_variables, self._engine.first_order
        size, orders = max(self._plan.exhaustive + 1, first), range(first, self._plan.top + 1)
        if not self._plan.n_rounds:
            return np.zeros(len(orders))
        # The share of an order's gains that complete the interaction.
        gains = [math.comb(k - first, size - first) / math.comb(n, size) for k in orders]
        weights = self._differences(np.array(gains))
        return np.sqrt(2 * weights * np.nan_to_num(missed).clip(0) / n_rows)

    def _sketch(self, rng: np.random.Generator) -> Sketch:
        engine, plan = self._engine, self._plan
        chains = engine.chains(plan.n_rounds * engine.n_variables, plan.top, rng)
        return lambda rows: self._differences(twin_gains(engine.with_rows(rows), plan, chains))

    def _in_full(self, rows: Rows, runner: Runner) -> Floats:
        assert self._full_plan is not None
        engine, same_chains = self._engine.with_rows(rows), self._gains.seed
        return self._differences(compute_gains(engine, self._full_plan, runner, same_chains).mean)

    def _differences(self, gains: Floats) -> Floats:
        return local_differences(gains, self._engine.n_variables, self._engine.has_target)
