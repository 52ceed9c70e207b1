"""The profile that pairs alone would give, from surrogates drawn from the pairwise model.

It is found as how far each order's local difference exceeds the first. That one depends on the pair
counts alone, so subtracting it cancels what drift the sampler allows in them.
"""

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.options import spawn
from infolevels._core.workload import Workload
from infolevels.estimators import budgets
from infolevels.inference.draws import Draws, mean_of
from infolevels.inference.pairwise_model import PairwiseModel


def expected_rises(draws: Draws, model: PairwiseModel) -> Floats | None:
    """For the orders after the first, or None if the model is too large to draw from."""
    n_samplers, n_each = budgets.N_SAMPLERS, budgets.DRAWS_PER_SAMPLER
    charge = model.fit_charge + n_samplers * n_each * model.sweep_charge
    is_over_budget = charge > budgets.PAIRWISE_DRAWS and not draws.n_resamples
    if is_over_budget or model.n_parameters > budgets.MAX_PAIRWISE_PARAMETERS:
        return None
    # Between draws, the samplers do about as much work as the statistic then takes.
    most_sweeps = budgets.MAX_SWEEPS_BETWEEN_DRAWS
    n_sweeps = budgets.how_many(draws.charge, model.sweep_charge, 1, most_sweeps)
    rng, fit = draws.resampler.rng, Workload.charged(1, model.fit_charge)
    (start,) = draws.runner.map("Fitting pairs", lambda *_: model.fit(n_sweeps, rng), fit)
    samplers = [(start(), own) for own in spawn(rng, n_samplers)]

    def task(first: int, stop: int) -> list[Floats]:
        return [
            # Each has its own subsets, so that their sampling error averages out.
            mean_of(draws.statistic.evaluator(own), draw(own))
            for draw, own in samplers[first:stop]
            for _ in range(n_each)
        ]

    work = Workload.charged(n_samplers, n_each * (draws.charge + n_sweeps * model.sweep_charge))
    drawn = np.vstack([*draws.runner.map("Drawing from pairs", task, work)])
    return np.nan_to_num(drawn[:, 1:] - drawn[:, :1]).mean(axis=0)
