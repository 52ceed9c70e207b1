"""The test of whether pairs explain a profile, on surrogates from the pairwise model.

Its statistic is how far each order's local difference exceeds the first. That one depends on the
pair counts alone, so subtracting it cancels what drift the sampler allows in them.

The p-value is not exact. The surrogates' values are adjusted in four ways, the last three towards
caution, by amounts that the calibration benchmark set:

1. for their sample of subsets, where that is smaller than the estimate's;
2. for the pairwise dependence that an unfinished fit loses (`LOSS_GROWTH`);
3. for the higher orders that binning itself creates (`BINNING_MARGIN`);
4. for the bias and spread of dependent rows, which the model's rows lack.
"""

from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.options import spawn
from infolevels._core.workload import Workload
from infolevels.data.rows import Rows
from infolevels.estimators import budgets
from infolevels.inference.draws import Draws, extended, mean_of
from infolevels.inference.pairwise_model import PairwiseModel
from infolevels.inference.significance import NullTest
from infolevels.inference.uncertainty import RATIO_ERROR, Uncertainty

# Narrower bins would go on raising the expected value: by this many times what halving them did.
BINNING_MARGIN = 3
# If a fit loses some share of the first order, it loses about this many times that of the rest.
LOSS_GROWTH = 3


@dataclass(frozen=True)
class BeyondPairs:
    """For the orders after the first."""

    test: NullTest
    expected: Floats  # how far the model puts each above the first, without the test's margins


def beyond_pairs(
    draws: Draws, model: PairwiseModel, uncertainty: Uncertainty, n_watched: int
) -> BeyondPairs | None:
    """None if the model is too large. The first `n_watched` orders decide on stopping early."""
    charge = model.fit_charge + budgets.MIN_SURROGATES * model.sweep_charge
    is_over_budget = charge > budgets.PAIRWISE_TEST and not draws.n_resamples
    if is_over_budget or model.n_parameters > budgets.MAX_PAIRWISE_PARAMETERS:
        return None
    samplers = _Samplers(draws, model)
    first_draws = samplers.rises(draws.fewest_surrogates)
    offset = draws.subset_sampling_offset(samplers.table, draws.runner.within("Pairwise model"))
    offset = -_rises(offset)
    expected = np.nan_to_num(first_draws).mean(axis=0) + offset
    if (coarse := model.on_the_tables_bins()) is not None:
        coarse_draws = _Samplers(draws, coarse).rises(budgets.MIN_SURROGATES)
        from_halving = np.nan_to_num(first_draws.mean(axis=0) - coarse_draws.mean(axis=0))
        offset += BINNING_MARGIN * from_halving.clip(0)
    bias, spread = _from_dependent_rows(draws, uncertainty)

    def noise(n_draws: int) -> Floats:
        return spread * draws.resampler.rng.standard_t(uncertainty.freedom, (n_draws, 1))

    test = extended(
        NullTest(
            _rises(draws.statistic.values), first_draws + offset + bias + noise(len(first_draws))
        ),
        lambda n_draws: samplers.rises(n_draws) + offset + bias + noise(n_draws),
        draws.most_surrogates(samplers.charge),
        n_watched,
    )
    return BeyondPairs(test, expected)


class _Samplers:
    """Gibbs samplers of one model. All start from the table, so it lies among their draws."""

    def __init__(self, draws: Draws, model: PairwiseModel) -> None:
        # Between draws, they do about as much work as the statistic then takes.
        n_sweeps = budgets.how_many(
            draws.charge, model.sweep_charge, 1, budgets.MAX_SWEEPS_BETWEEN_DRAWS
        )
        rng, fit = draws.resampler.rng, Workload.charged(1, model.fit_charge)
        (start,) = draws.runner.map("Fitting pairs", lambda *_: model.fit(n_sweeps, rng), fit)
        self._draws, self.charge = draws, draws.charge + n_sweeps * model.sweep_charge
        self._samplers = [(start(), own) for own in spawn(rng, budgets.N_SAMPLERS)]

    def table(self, _: np.random.Generator) -> Rows:
        draw, rng = self._samplers[-1]
        return draw(rng)

    def rises(self, n_draws: int) -> Floats:
        """By [draw, order after the first]."""
        samplers, evaluate = self._samplers, self._draws.evaluate
        shares = np.diff(np.linspace(0, n_draws, len(samplers) + 1).astype(int)).tolist()

        def task(start: int, stop: int) -> list[Floats]:
            return [
                mean_of(evaluate, draw(rng))
                for (draw, rng), share in zip(samplers[start:stop], shares[start:stop], strict=True)
                for _ in range(share)
            ]

        work = Workload.charged(len(samplers), n_draws / len(samplers) * self.charge)
        parts = self._draws.runner.map("Testing pairs", task, work)
        drawn = np.array([values for part in parts for values in part])
        # A fit cut short loses some of the pairs' dependence, and more of what follows from it.
        first, rises = self._draws.whole[..., 0].mean(), _rises(drawn)
        lost = np.nan_to_num((first - drawn[:, 0].mean()) / max(first, 1e-9)).clip(0, 1)
        return rises + LOSS_GROWTH * lost * rises.mean(axis=0).clip(0)


def _from_dependent_rows(draws: Draws, uncertainty: Uncertainty) -> Floats:
    """The model's rows are independent. If the table's are not, the bias and spread that adds.

    They show in how splits that keep blocks whole differ from splits that do not.
    """
    if draws.resampler.design.units is None:
        return np.zeros((2, 1))
    blocks, rows = uncertainty.splits, draws.splits(None)
    by_block, by_row = blocks.mapped(_rises), rows.mapped(_rises)
    ratio = uncertainty.largest_ratio().clip(1)
    excess = (blocks.mean_excess() - rows.mean_excess()).mean(axis=0)
    bias = np.nan_to_num(_rises(ratio * excess))
    added = np.nan_to_num(ratio[1:] * by_block.variance() - by_row.variance()).clip(0)
    noise = np.nan_to_num(by_block.quadratic_variance()) * 4 / len(by_block.excesses)
    # Neighbouring blocks are alike, which hides a little of the bias.
    doubt = RATIO_ERROR * np.abs(bias)
    return np.array([bias + doubt, np.sqrt(added + noise + doubt**2)])


def _rises(values: Floats) -> Floats:
    """How far each order after the first exceeds that one."""
    return values[..., 1:] - values[..., :1]
