"""Run a statistic on splits and surrogates of a table, within a budget."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import Runner
from infolevels.data.rows import Rows
from infolevels.inference.halves import Splits, split
from infolevels.inference.resampler import Resampler
from infolevels.inference.significance import NullTest
from infolevels.inference.statistic import Sketch, Statistic
from infolevels.inference.uncertainty import Uncertainty

# Predicted seconds on one core. They steer choices only, so that results can be repeated.
TEST_BUDGET = 10.0
SECONDS_PER_CELL = 10e-9
SECONDS_PER_STRATUM = 0.3e-3

MIN_SURROGATES, MAX_SURROGATES = 39, 199
MIN_SPLITS, MAX_SPLITS = 20, 250
DEAR_SECONDS, MIN_DEAR_SPLITS = 0.5, 12
# If every p-value is above this after the first few surrogates, more would not change the verdict.
CLEARLY_NULL = 0.15


@contextmanager
def running(resampler: Resampler, statistic: Statistic) -> Iterator["Run"]:
    n_cells, n_strata = resampler.expanded_rows.values.size, len(resampler.rows.by_stratum())
    seconds = statistic.seconds + SECONDS_PER_STRATUM * n_strata + SECONDS_PER_CELL * n_cells
    n_surrogates = affordable_surrogates(resampler.n_resamples, seconds)
    with resampler.workers.running((3 * n_surrogates + 3 * MIN_SPLITS) * seconds) as runner:
        yield Run(resampler, statistic, seconds, runner)


class Run:
    def __init__(
        self, resampler: Resampler, statistic: Statistic, seconds: float, runner: Runner
    ) -> None:
        self.resampler, self.statistic = resampler, statistic
        self.seconds, self.runner, self.rng = seconds, runner, resampler.rng
        self._n_surrogates = affordable_surrogates(resampler.n_resamples, seconds)
        fewest = MIN_DEAR_SPLITS if seconds > DEAR_SECONDS else MIN_SPLITS
        self._n_splits = int(np.clip(self._n_surrogates // 4, fewest, MAX_SPLITS))
        self._lost, self._lost_between = resampler.design.seams.at(statistic.sizes)
        self._lost_by_swaps = np.zeros(len(statistic.values))
        self.sketch = statistic.sketch(self.rng)
        self._whole = self.sketch(resampler.rows)
        self.sketched = self._whole.mean(axis=(0, 1))

    def splits(self, units: Ints | None) -> Splits:
        draw = partial(split, self.sketch, self.resampler.rows, self._whole, units, twice=True)
        drawn = self._each_split("Intervals", draw)
        return Splits(*drawn.swapaxes(0, 1))

    def uncertainty(self, *, zero_if_scrambled: bool = True) -> Uncertainty:
        rows, units, sketch = self.resampler.rows, self.resampler.design.units, self.sketch
        splits, n_splits = self.splits(units), self._n_splits
        if units is None:
            return Uncertainty(splits, n_splits)
        freedom = 1 / (1 / n_splits + 1 / int(units.max()))
        uncertainty = Uncertainty(splits, freedom, rows_are_independent=False, ratio=1.0)
        if not (zero_if_scrambled and rows.can_expand) or self.resampler.design.slow_target:
            return uncertainty

        scramble, units = self.resampler.scramble, self.resampler.expanded(units)

        def scrambled_split(rng: np.random.Generator) -> Floats:
            table = scramble(rng)
            whole = sketch(table)
            return np.mean([whole, split(sketch, table, whole, units, rng)[1]], axis=(1, 2))

        drawn = self._each_split("Chance level", scrambled_split)
        chance, excess = drawn.swapaxes(0, 1)
        self._lost_by_swaps = self._lost_between * chance.mean(axis=0).clip(0)
        # A split misses what lies between groups just as a surrogate does.
        excess = excess * (1 + self._lost - self._lost_between)
        return uncertainty.calibrated(chance * (1 + self._lost), excess)

    def test(self, n_watched: int, *, two_sided: bool = False) -> NullTest:
        """Against the null. Drawing may stop early, on the first `n_watched` quantities' word."""
        surrogate, independent = self.resampler.surrogate, self.resampler.null_is_independence
        # Under independence any subsets will do, and fresh ones leave no lasting luck.
        luck = 0.0 if independent else self.luck(lambda: surrogate(self.rng))

        def draw(rng: np.random.Generator) -> Floats:
            sketch = self.statistic.sketch(rng) if independent else self.sketch
            return values_of(sketch, surrogate(rng)) - luck

        def as_test(drawn: Floats) -> NullTest:
            if independent:
                drawn = drawn * (1 + self._lost)
            elif self.resampler.null == "trials":
                drawn = drawn + self._lost_by_swaps
            test = NullTest(self.statistic.values, drawn)
            return test.folded() if two_sided else test

        runner = self.resampler.for_surrogates(self.runner)
        return self.in_stages(
            lambda n: runner.repeat("Testing dependence", draw, n, self.seconds, self.rng),
            as_test,
            self._n_surrogates,
            n_watched,
        )

    def luck(self, draw: Callable[[], Rows]) -> Floats:
        """How far the sketch's subsets stray from all of them, on tables like those drawn.

        One surrogate tells that. The table itself is the last resort, since then the test cannot
        see what the sketch misses. Either way the error is part of the sketches' own spread.
        """
        if self.statistic.in_full is None:
            return self.sketched - self.statistic.values
        table = draw()
        return values_of(self.sketch, table) - self.statistic.in_full(table, self.runner)

    def in_stages(
        self, draws: Callable[[int], Floats], as_test: Callable[[Floats], NullTest],
        n_surrogates: int, n_watched: int,
    ) -> NullTest:  # fmt: skip
        drawn = draws(self.resampler.n_resamples or MIN_SURROGATES)
        undecided = (as_test(drawn).p_values()[:n_watched] <= CLEARLY_NULL).any()
        if undecided and n_surrogates > len(drawn):
            drawn = np.vstack([drawn, draws(n_surrogates - len(drawn))])
        return as_test(drawn)

    def _each_split(self, label: str, draw: Callable[[np.random.Generator], Floats]) -> Floats:
        return self.runner.repeat(label, draw, self._n_splits, self.seconds, self.rng)


def affordable_surrogates(asked: int | None, seconds: float, budget: float = TEST_BUDGET) -> int:
    return asked or int(np.clip(budget / seconds, MIN_SURROGATES, MAX_SURROGATES))


def values_of(sketch: Sketch, rows: Rows) -> Floats:
    return sketch(rows).mean(axis=(0, 1))
