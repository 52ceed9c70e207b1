"""A statistic computed on random halves of a table, and on its surrogates."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels.data.rows import Rows
from infolevels.estimators import budgets
from infolevels.inference.halves import Evaluate, Splits, split
from infolevels.inference.resampler import Resampler
from infolevels.inference.significance import NullTest
from infolevels.inference.statistic import Statistic


class Draws:
    """They all use one sample of subsets, unless a method says otherwise."""

    def __init__(
        self,
        statistic: Statistic,
        resampler: Resampler,
        n_resamples: int | None,
        runner: Runner,
        n_splits: int | None = None,
    ) -> None:
        self.statistic, self.resampler, self.runner = statistic, resampler, runner
        self.n_resamples, self.charge = n_resamples, charge_of_a_draw(statistic, resampler)
        self.n_splits = n_splits or budgets.n_splits(self.most_surrogates(self.charge), self.charge)
        self.evaluate = statistic.evaluator(resampler.rng)
        self._independent: Floats | None = None

    @lazy
    def whole(self) -> Floats:
        """The table itself, as a resample would be computed."""
        return self.evaluate(self.resampler.rows)

    def most_surrogates(self, charge: float) -> int:
        return self.n_resamples or budgets.n_surrogates(charge)

    def splits(self, units: Ints | None, *, twice: bool = True) -> Splits:
        """Into halves that keep these units whole, and if `twice`, a half into quarters."""
        draw = partial(split, self.evaluate, self.resampler.rows, self.whole, units, twice=twice)
        return Splits(*self._repeat("Intervals", draw, self.n_splits, self.runner).swapaxes(0, 1))

    def independent_tables(self, *, with_splits: bool) -> Floats:
        """By [table, kind, quantity] for independent columns: the value and a split's excess."""
        null, evaluate = self.resampler.independence, self.evaluate
        units = self.resampler.expanded(self.resampler.design.units)

        def draw(rng: np.random.Generator) -> Floats:
            found = [whole := evaluate(table := null.draw(rng))]
            if with_splits:
                found.append(split(evaluate, table, whole, units, rng)[1])
            return np.mean(found, axis=(1, 2))

        self._independent = self._repeat("Chance level", draw, self.n_splits, self.runner)
        return self._independent

    def chance_level(self) -> Floats:
        """The mean over tables of independent columns. An interval may have drawn them already."""
        if (drawn := self._independent) is None:
            drawn = self.independent_tables(with_splits=False)
        return drawn[:, 0].mean(axis=0)

    def test(self, n_watched: int | None) -> NullTest:
        """Against the resampler's null. Its first `n_watched` p-values can stop it early.

        With None, only its band is wanted. Tables drawn for the chance level then serve again.
        """
        null, statistic, shared = self.resampler.null, self.statistic, self.evaluate
        runner = self.runner if null.is_repeatable else self.runner.one_at_a_time()
        offset = np.zeros(1)
        if not null.is_independence:
            offset = self._subset_sampling_offset(null.draw, runner.within(f"Null {null.name}"))

        def draw(rng: np.random.Generator) -> Floats:
            # Under independence any subsets will do. Draw new ones for each surrogate, so that
            # their sampling error averages out.
            evaluate = statistic.evaluator(rng) if null.is_independence else shared
            return mean_of(evaluate, null.draw(rng)) - offset

        def corrected(values: Floats) -> Floats:
            return null.corrected(values, statistic.n_columns, self.chance_level)

        def surrogates(n_draws: int) -> Floats:
            return corrected(self._repeat("Testing dependence", draw, n_draws, runner))

        n_wanted, drawn = self.fewest_surrogates, []
        if n_watched is None and not self.n_resamples:
            if self.charge > budgets.LARGE_RESAMPLE:
                n_wanted = budgets.LARGE_BAND_SURROGATES
            if null.is_independence and self._independent is not None:
                drawn = [*corrected(self._independent[:n_wanted, 0])]
        if len(drawn) < n_wanted:
            drawn += [*surrogates(n_wanted - len(drawn))]
        test = NullTest(
            statistic.values,
            np.array(drawn),
            is_two_sided=statistic.is_signed,
            may_repeat=self.resampler.design.groups is not None or not null.is_repeatable,
        )
        return extended(test, surrogates, self.most_surrogates(self.charge), n_watched or 0)

    @property
    def fewest_surrogates(self) -> int:
        return self.n_resamples or budgets.MIN_SURROGATES

    def _subset_sampling_offset(
        self, draw: Callable[[np.random.Generator], Rows], runner: Runner
    ) -> Floats:
        """The statistic on the sample of subsets less that on the estimate's own, under a null.

        It is measured on one surrogate. If that is too much work it is measured on the table, which
        costs the test its power against whatever the sample misses.
        """
        if self.statistic.plan is None:
            return np.zeros(1)
        if (in_full := self.statistic.in_full()) is None:
            return self.whole.mean(axis=(0, 1)) - self.statistic.values
        table = draw(self.resampler.rng)
        return mean_of(self.evaluate, table) - in_full(table, runner)

    def _repeat(
        self,
        label: str,
        draw: Callable[[np.random.Generator], Floats],
        n_draws: int,
        runner: Runner,
    ) -> Floats:
        plan, key = self.statistic.plan, str(len(self.statistic.n_columns))
        if plan is not None and plan.n_rounds:
            key += f" {plan}"
        work = Workload.charged(n_draws, self.charge)
        return runner.repeat(label, draw, work, self.resampler.rng, key)


def charge_of_a_draw(statistic: Statistic, resampler: Resampler) -> float:
    return statistic.charge + budgets.resample_charge(resampler.rows)


def mean_of(evaluate: Evaluate, rows: Rows) -> Floats:
    return evaluate(rows).mean(axis=(0, 1))


def extended(test: NullTest, more: Callable[[int], Floats], most: int, n_watched: int) -> NullTest:
    """With `most` surrogates in all, unless the first `n_watched` quantities are clearly null."""
    n_more = most - len(test.surrogates)
    if n_more <= 0 or not (test.p_values()[:n_watched] <= budgets.CLEARLY_NULL).any():
        return test
    return replace(test, surrogates=np.vstack([test.surrogates, more(n_more)]))
