"""The test of whether pairs explain a profile.

It compares how far each order's local difference exceeds the first. That one depends on the pair
counts alone, so taking it off cancels what drift the sampler allows in them.
"""

from dataclasses import replace

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.options import spawn
from infolevels._core.workload import Workload
from infolevels.data.rows import Rows
from infolevels.inference import pairwise_model as reference
from infolevels.inference.infer import MIN_SURROGATES, Run, affordable_surrogates, values_of
from infolevels.inference.pairwise_model import Reference
from infolevels.inference.significance import NullTest
from infolevels.inference.uncertainty import RATIO_ERROR, Uncertainty

# Predicted seconds on one core for the fewest draws. Unasked, a slower test is left out.
MAX_SECONDS = 150.0
# Narrower bins would go on raising the expected value: by this many times what halving them did.
BINNING_MARGIN = 3
# The excess moves about this many times faster than the first order, in proportion.
LOSS_GROWTH = 3


def beyond_pairs(
    run: Run, fine: Ints, uncertainty: Uncertainty, n_watched: int
) -> tuple[NullTest, Floats] | None:
    """For the orders after the first: the test, and the model's own excess without its margins.

    None if the model is too large to draw from.
    """
    pairs = run.resampler.reference(fine)
    slow = pairs.fit_seconds() + MIN_SURROGATES * pairs.sweep_seconds() > MAX_SECONDS
    if pairs.n_parameters > reference.MAX_PARAMETERS or (slow and not run.resampler.n_resamples):
        return None
    chains = _Chains(run, pairs)
    pilot = chains.draws(run.resampler.n_resamples or MIN_SURROGATES)
    offset = -_above_first(run.luck(chains.table))
    expected = np.nan_to_num(pilot).mean(axis=0) + offset
    if not np.array_equal(pairs.fine, pairs.rows.values):
        coarse = _Chains(run, replace(pairs, fine=pairs.rows.values)).draws(MIN_SURROGATES)
        gained = np.nan_to_num(pilot.mean(axis=0) - coarse.mean(axis=0)).clip(0)
        offset += BINNING_MARGIN * gained
    bias, spread = _from_dependent_rows(run, uncertainty)
    unused = [pilot]

    def draws(n_draws: int) -> Floats:
        noise = spread * run.rng.standard_t(uncertainty.freedom, (n_draws, 1))
        return (unused.pop() if unused else chains.draws(n_draws)) + offset + bias + noise

    observed = _above_first(run.statistic.values)
    n_surrogates = affordable_surrogates(run.resampler.n_resamples, chains.seconds)
    test = run.in_stages(draws, lambda drawn: NullTest(observed, drawn), n_surrogates, n_watched)
    return test, expected


class _Chains:
    def __init__(self, run: Run, pairs: Reference) -> None:
        sweep = pairs.sweep_seconds()
        n_sweeps = int(np.clip(run.seconds / sweep, reference.MIN_SWEEPS, reference.MAX_SWEEPS))
        fit = Workload(1, pairs.fit_seconds())
        (start,) = run.runner.map("Fitting pairs", lambda *_: pairs.fit(n_sweeps, run.rng), fit)
        self._run, self.seconds = run, run.seconds + n_sweeps * sweep
        self._chains = [(start(), rng) for rng in spawn(run.rng, reference.N_CHAINS)]

    def table(self) -> Rows:
        draw, rng = self._chains[-1]
        return draw(rng)

    def draws(self, n_draws: int) -> Floats:
        chains, sketch = self._chains, self._run.sketch
        shares = np.diff(np.linspace(0, n_draws, len(chains) + 1).astype(int)).tolist()

        def task(start: int, stop: int) -> list[Floats]:
            return [
                values_of(sketch, draw(rng))
                for (draw, rng), share in zip(chains[start:stop], shares[start:stop], strict=True)
                for _ in range(share)
            ]

        work = Workload(len(chains), n_draws * self.seconds)
        parts = self._run.runner.map("Testing pairs", task, work)
        drawn = np.array([values for part in parts for values in part])
        # A fit cut short loses some of the pairs' dependence, and more of what follows from it.
        first, excess = self._run.sketched[0], _above_first(drawn)
        lost = np.nan_to_num((first - drawn[:, 0].mean()) / max(first, 1e-9)).clip(0, 1)
        return excess + LOSS_GROWTH * lost * excess.mean(axis=0).clip(0)


def _from_dependent_rows(run: Run, uncertainty: Uncertainty) -> Floats:
    """The model's rows are independent. If the table's are not, the bias and spread that adds.

    They show in how splits that keep blocks whole differ from splits that do not.
    """
    if run.resampler.design.units is None:
        return np.zeros((2, 1))
    blocks, rows = uncertainty.splits, run.splits(None)
    by_block, by_row = blocks.mapped(_above_first), rows.mapped(_above_first)
    ratio = uncertainty.largest_ratio().clip(1)
    excess = (blocks.mean_excess() - rows.mean_excess()).mean(axis=0)
    bias = np.nan_to_num(_above_first(ratio * excess))
    added = np.nan_to_num(ratio[1:] * by_block.variance() - by_row.variance()).clip(0)
    noise = np.nan_to_num(by_block.quadratic_variance()) * 4 / len(by_block.excesses)
    # Neighbouring blocks are alike, which hides a little of the bias.
    doubt = RATIO_ERROR * np.abs(bias)
    return np.array([bias + doubt, np.sqrt(added + noise + doubt**2)])


def _above_first(values: Floats) -> Floats:
    return values[..., 1:] - values[..., :1]
