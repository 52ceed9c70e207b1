"""The profile that pairs alone would give, from surrogates drawn from the pairwise model.

It is found as how far each order's local difference exceeds the first. That one depends on the pair
counts alone, so subtracting it cancels what drift the sampler allows in them.
"""

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.options import spawn
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels.estimators import budgets
from infolevels.inference.draws import mean_of
from infolevels.inference.pairwise_model import PairwiseModel
from infolevels.inference.statistic import Statistic


def can_draw(model: PairwiseModel, n_resamples: int | None) -> bool:
    charge = model.fit_charge + budgets.N_SAMPLERS * budgets.DRAWS_PER_SAMPLER * model.sweep_charge
    is_affordable = charge <= budgets.PAIRWISE_DRAWS or bool(n_resamples)
    return is_affordable and model.n_parameters <= budgets.MAX_PAIRWISE_PARAMETERS


def expected_rises(
    model: PairwiseModel,
    statistic: Statistic,
    charge: float,
    rng: np.random.Generator,
    runner: Runner,
) -> Floats:
    """By [draw, order after the first]. The `charge` is that of one resample."""
    n_samplers, n_each = budgets.N_SAMPLERS, budgets.DRAWS_PER_SAMPLER
    # Between draws, the samplers do about as much work as the statistic then takes.
    n_sweeps = budgets.how_many(charge, model.sweep_charge, 1, budgets.MAX_SWEEPS_BETWEEN_DRAWS)
    work = Workload.charged(n_samplers, n_each * (charge + n_sweeps * model.sweep_charge))
    if charge > budgets.LARGE_RESAMPLE and statistic.plan and statistic.plan.n_rounds:
        # Then nearly all the noise is from sampling subsets, and tables are dear.
        statistic, n_each = statistic.with_more_subsets(n_each), 1
    fit = Workload.charged(1, model.fit_charge)
    (start,) = runner.map("Fitting pairs", lambda *_: model.fit(n_sweeps, rng), fit)
    generators = spawn(rng, n_samplers)

    def drawn(own: np.random.Generator) -> list[Floats]:
        draw = start()
        # Each has its own subsets, so that their sampling error averages out.
        return [mean_of(statistic.evaluator(own), draw(own)) for _ in range(n_each)]

    parts = runner.map("Drawing from pairs", lambda i, j: [*map(drawn, generators[i:j])], work)
    values = np.vstack([each for part in parts for each in part])
    return np.nan_to_num(values[:, 1:] - values[:, :1])
