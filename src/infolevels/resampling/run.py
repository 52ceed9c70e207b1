"""Run a statistic on splits and surrogates of a table, within a budget."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import Runner, Workload
from infolevels.data.rows import Rows
from infolevels.resampling import reference
from infolevels.resampling.halves import Splits, split
from infolevels.resampling.resampler import Resampler
from infolevels.resampling.scrambles import Surrogate
from infolevels.resampling.significance import NullTest
from infolevels.resampling.statistic import Sketch, Statistic
from infolevels.resampling.uncertainty import RATIO_ERROR, Uncertainty

# Predicted seconds on one core. They steer choices only, so that results can be repeated.
TEST_BUDGET = 10.0
MAX_PAIRWISE_SECONDS = 150.0
SECONDS_PER_CELL = 10e-9
SECONDS_PER_RESAMPLE = 0.3e-3

MIN_SURROGATES, MAX_SURROGATES = 39, 199
MIN_SPLITS, MAX_SPLITS = 20, 250
# If every p-value is above this after the first few surrogates, more would not change the verdict.
CLEARLY_NULL = 0.15


@contextmanager
def running(resampler: Resampler, statistic: Statistic) -> Iterator["Run"]:
    n_cells = resampler.expanded_rows.values.size
    seconds = statistic.seconds + SECONDS_PER_RESAMPLE + SECONDS_PER_CELL * n_cells
    n_surrogates = _n_surrogates(resampler, seconds)
    with resampler.workers.running((3 * n_surrogates + MIN_SPLITS) * seconds) as runner:
        yield Run(resampler, statistic, seconds, runner)


class Run:
    def __init__(
        self, resampler: Resampler, statistic: Statistic, seconds: float, runner: Runner
    ) -> None:
        self._resampler, self._statistic = resampler, statistic
        self._seconds, self._runner, self._rng = seconds, runner, resampler.rng
        self._n_surrogates = _n_surrogates(resampler, seconds)
        self._sketch = statistic.sketch(self._rng)
        self._whole = self._sketch(resampler.rows)
        self.sketched = self._whole.mean(axis=(0, 1))

    def uncertainty(self, *, zero_if_scrambled: bool = True) -> Uncertainty:
        rows, units, sketch = self._resampler.rows, self._resampler.design.units, self._sketch
        n_splits = int(np.clip(self._n_surrogates // 4, MIN_SPLITS, MAX_SPLITS))
        drawn = self._repeat(
            "Intervals", n_splits, lambda rng: split(sketch, rows, self._whole, units, rng)
        )
        splits = Splits(drawn[:, 0], drawn[:, 1])
        if units is None:
            return Uncertainty(splits, n_splits)
        uncertainty = Uncertainty(splits, 1 / (1 / n_splits + 1 / int(units.max())), ratio=1.0)
        if not (zero_if_scrambled and rows.can_expand):
            return uncertainty

        scramble, units = self._resampler.scramble, self._resampler.expanded(units)

        def scrambled_split(rng: np.random.Generator) -> Floats:
            table = scramble(rng)
            whole = sketch(table)
            return np.mean([whole, split(sketch, table, whole, units, rng)[1]], axis=(1, 2))

        drawn = self._repeat("Chance level", n_splits, scrambled_split)
        return uncertainty.calibrated(self._mended(drawn[:, 0]), drawn[:, 1])

    def test(self, n_watched: int, *, two_sided: bool = False) -> NullTest:
        """Against the null. Drawing may stop early, on the first `n_watched` quantities' word."""
        surrogate, independent = self._resampler.surrogate, self._resampler.null_is_independence
        # Under independence any subsets will do, and fresh ones leave no lasting luck.
        luck = 0.0 if independent else self._luck(lambda: surrogate(self._rng))

        def draw(rng: np.random.Generator) -> Floats:
            sketch = self._statistic.sketch(rng) if independent else self._sketch
            return _values(sketch, surrogate(rng)) - luck

        def as_test(drawn: Floats) -> NullTest:
            test = NullTest(self._statistic.values, self._mended(drawn) if independent else drawn)
            return test.folded() if two_sided else test

        # A user's function need not be safe to call from two threads.
        n_jobs = self._runner.n_jobs if self._resampler.custom is None else 1
        return self._in_stages(
            lambda n_draws: self._repeat("Testing dependence", n_draws, draw, n_jobs),
            as_test,
            self._n_surrogates,
            n_watched,
        )

    def pairwise_test(
        self, fine: Ints, uncertainty: Uncertainty, n_watched: int
    ) -> NullTest | None:
        """Whether each quantity after the first exceeds the first by more than pairs explain.

        The first depends on the pair counts alone, so taking it off cancels what drift the sampler
        allows in them. None if the model is too large to draw from.
        """
        pairs = self._resampler.reference(fine)
        sweep = pairs.sweep_seconds()
        n_sweeps = int(np.clip(self._seconds / sweep, reference.MIN_SWEEPS, reference.MAX_SWEEPS))
        fit_seconds = reference.FIT_DRAWS * n_sweeps * pairs.sweep_seconds(of_fit=True)
        slow = fit_seconds + MIN_SURROGATES * sweep > MAX_PAIRWISE_SECONDS
        if pairs.n_parameters > reference.MAX_PARAMETERS or (
            slow and not self._resampler.n_resamples
        ):
            return None
        (start,) = self._runner.map(
            "Fitting pairs", lambda *_: pairs.fit(n_sweeps, self._rng), Workload(1, fit_seconds)
        )
        chains = [(start(), rng) for rng in self._generators(reference.N_CHAINS)]
        seconds = self._seconds + n_sweeps * sweep
        luck: Floats | None = None

        def draws(n_draws: int) -> Floats:
            nonlocal luck
            drawn = self._along_chains(chains, n_draws, seconds)
            if luck is None:
                luck = self._luck(lambda: chains[-1][0](self._rng))
            return _beyond_first(drawn - luck) + self._serial_noise(uncertainty, n_draws)

        observed = _beyond_first(self._statistic.values - uncertainty.correction().mean(axis=0))
        return self._in_stages(
            draws,
            lambda drawn: NullTest(observed, drawn),
            _n_surrogates(self._resampler, seconds),
            n_watched,
        )

    def _luck(self, draw: Callable[[], Rows]) -> Floats:
        """How far the sketch's subsets stray from all of them, on tables like those drawn.

        One surrogate tells that. The table itself is the last resort, since then the test cannot
        see what the sketch misses. Either way the error is part of the sketches' own spread.
        """
        if self._statistic.in_full is None:
            return self.sketched - self._statistic.values
        table = draw()
        return _values(self._sketch, table) - self._statistic.in_full(table, self._runner)

    def _along_chains(
        self, chains: list[tuple[Surrogate, np.random.Generator]], n_draws: int, seconds: float
    ) -> Floats:
        shares = np.diff(np.linspace(0, n_draws, len(chains) + 1).astype(int)).tolist()

        def task(start: int, stop: int) -> list[Floats]:
            return [
                _values(self._sketch, draw(rng))
                for (draw, rng), share in zip(chains[start:stop], shares[start:stop], strict=True)
                for _ in range(share)
            ]

        work = Workload(len(chains), n_draws * seconds)
        return np.array([v for part in self._runner.map("Testing pairs", task, work) for v in part])

    def _serial_noise(self, uncertainty: Uncertainty, n_draws: int) -> Floats | float:
        """The model's rows are independent. If the table's are not, it varies this much more."""
        if self._resampler.design.units is None:
            return 0.0
        variance = uncertainty.splits.mapped(_beyond_first).variance()
        variance *= np.maximum(np.broadcast_to(uncertainty.ratio, self.sketched.shape)[1:], 1)
        variance += (RATIO_ERROR * uncertainty.correction().mean(axis=0)[1:]) ** 2
        return np.sqrt(variance) * self._rng.standard_t(uncertainty.freedom, (n_draws, 1))

    def _in_stages(
        self, draws: Callable[[int], Floats], as_test: Callable[[Floats], NullTest],
        n_surrogates: int, n_watched: int,
    ) -> NullTest:  # fmt: skip
        drawn = draws(self._resampler.n_resamples or MIN_SURROGATES)
        undecided = (as_test(drawn).p_values()[:n_watched] <= CLEARLY_NULL).any()
        if undecided and n_surrogates > len(drawn):
            drawn = np.vstack([drawn, draws(n_surrogates - len(drawn))])
        return as_test(drawn)

    def _mended(self, scrambled: Floats) -> Floats:
        return scrambled + self._resampler.design.seam * np.nan_to_num(scrambled).mean(axis=0)

    def _generators(self, n_generators: int) -> list[np.random.Generator]:
        return np.random.default_rng(self._rng.integers(2**63, size=2)).spawn(n_generators)

    def _repeat(
        self, label: str, n_times: int, draw: Callable[[np.random.Generator], Floats],
        n_jobs: int | None = None,
    ) -> Floats:  # fmt: skip
        generators = self._generators(n_times)
        chunks = replace(self._runner, n_jobs=n_jobs or self._runner.n_jobs).map(
            label,
            lambda start, stop: [draw(rng) for rng in generators[start:stop]],
            Workload(n_times, n_times * self._seconds),
        )
        return np.array([value for chunk in chunks for value in chunk])


def _n_surrogates(resampler: Resampler, seconds: float) -> int:
    affordable = int(np.clip(TEST_BUDGET / seconds, MIN_SURROGATES, MAX_SURROGATES))
    return resampler.n_resamples or affordable


def _values(sketch: Sketch, rows: Rows) -> Floats:
    return sketch(rows).mean(axis=(0, 1))


def _beyond_first(values: Floats) -> Floats:
    return values[..., 1:] - values[..., :1]
