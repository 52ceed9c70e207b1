"""Each order's gain over the marginals on the scoring rows, with its sampling error.

A *gain* is a prediction's log-likelihood less the marginal's. A value's *surprise* is its -ln p
under the marginal, less that variable's entropy. `masks` defines chains, and `held_out` the parts
of the rows and their units.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from infolevels._core.arrays import Floats
from infolevels.estimators.identities import first_order
from infolevels.inference.holdout import SCORING, STOPPING
from infolevels.neural.calibration import calibrate
from infolevels.neural.held_out import Baseline, HeldOut
from infolevels.neural.masks import MAX_SLOTS, passes
from infolevels.neural.networks import Networks
from infolevels.neural.options import Options
from infolevels.neural.training import Trainer
from infolevels.neural.training_data import TrainingData

# Scoring is planned for a modest machine, and for the share of the time that training leaves.
OPERATIONS_PER_SECOND = 6e10
SHARE_OF_TIME = 0.17
MIN_CHAINS, ENOUGH_CHAINS = 256, 20_000
ENOUGH_REPEATS = 20
STOPPING_CHAINS_SHARE = 0.3
MIN_PREDICTIONS = 10  # Of each variable at each order, on average.
SMALL_JOB_OPERATIONS = 1e12  # A job this small scores every order.
ENOUGH_OPERATIONS = 6e12  # More time buys more orders, but no more chains than this affords.


@dataclass(frozen=True)
class Scores:
    by_variable: Floats  # [variable, order]: mean conditional mutual informations.
    errors: Floats  # [unit, order]: independent terms of the error in their mean.
    n_units: int  # Held-out units behind those errors.
    n_chains: int
    base_entropy: float  # What the gains are to be taken from.


@torch.no_grad()
def score_orders(
    data: TrainingData, networks: Networks, max_order: int | None, trainer: Trainer, *, proven: bool
) -> Scores:
    """`proven` says that dependence is already known, so that a faint gain need not be doubted."""
    orders, n_chains = _plan(data, networks, max_order, trainer.options)
    baseline = Baseline(data)
    n_stopping = max(MIN_CHAINS, int(STOPPING_CHAINS_SHARE * n_chains))
    stopping = HeldOut(data, baseline, STOPPING, n_stopping, trainer)
    scoring = HeldOut(data, baseline, SCORING, n_chains, trainer)

    if not proven:
        (top_ratios,) = _net_log_ratios(networks, data.n_sources, stopping)
        proven = bool(calibrate(top_ratios, stopping.cells).weights.any())

    by_variable, errors = [], []
    gains_below, slopes_below = 0 * scoring.cells.surprise, 0 * baseline.entropies
    first_share = trainer.share_shown
    for done, order in enumerate(orders, 1):
        ratios = _net_log_ratios(networks, order, stopping, scoring)
        gains, slopes = _adjusted_gains(ratios, stopping, scoring, proven)
        if n_of_floor := networks.n_of_floor:
            # Few stopping rows can choose badly. Both are bounds, fixed without these rows.
            floor = _adjusted_gains([r[:, :n_of_floor] for r in ratios], stopping, scoring, proven)
            gains, slopes = max((gains, slopes), floor, key=lambda bound: float(bound[0].sum()))
        if gains.sum() < 0:  # Seeing more never tells less, so the lower order's bound still holds.
            gains, slopes = gains_below, slopes_below
        means, row_errors = scoring.means_by_owner(gains - gains_below, order)
        marginal_errors = baseline.errors @ (slopes - slopes_below) / len(slopes)
        by_variable.append(means)
        errors.append(torch.cat([row_errors, marginal_errors]))
        gains_below, slopes_below = gains, slopes
        trainer.show("Scoring held-out rows", first_share + (1 - first_share) * done / len(orders))
        if trainer.is_overdue:
            break
    return Scores(
        torch.stack(by_variable, 1).numpy(),
        torch.stack(errors, 1).numpy(),
        scoring.n_batches,
        n_chains,
        baseline.mean_entropy,
    )


def _plan(
    data: TrainingData, networks: Networks, max_order: int | None, options: Options
) -> tuple[range, int]:
    """The orders and the number of chains, from the table's shape and never from the clock."""
    orders = range(first_order(data.has_target), (max_order or data.n_sources) + 1)
    costs = (1 + STOPPING_CHAINS_SHARE) * np.cumsum(
        [
            len(list(passes(data.n_sources, k, data.has_target))) * networks.operations(k - 1)
            for k in orders
        ]
    )
    budget = SHARE_OF_TIME * options.seconds * OPERATIONS_PER_SECOND
    chains_per_prediction = max(1, data.n_sources / (1 if data.has_target else MAX_SLOTS))
    fewest = max(MIN_CHAINS, round(MIN_PREDICTIONS * chains_per_prediction))
    if max_order is None:
        n_affordable = int(np.count_nonzero(fewest * costs <= max(budget, SMALL_JOB_OPERATIONS)))
        orders = orders[: max(1, n_affordable)]
    budget = min(budget, ENOUGH_OPERATIONS * max(1, options.effort))
    affordable = max(fewest, int(budget / costs[len(orders) - 1]))
    # Rows are used again with other masks, or the choice of masks would be most of the noise.
    n_rows = len(data.split.rows(SCORING))
    enough = min(ENOUGH_CHAINS * options.effort, ENOUGH_REPEATS * n_rows) * min(
        chains_per_prediction, 10
    )
    n_repeats = min(math.ceil(max(enough, fewest) / n_rows), affordable // n_rows)
    return orders, max(fewest, n_rows * n_repeats or affordable)


def _net_log_ratios(networks: Networks, order: int, *parts: HeldOut) -> list[Tensor]:
    """Each part's log-ratios, less what the pattern of gaps alone gains.

    The first part must be the stopping rows.
    """
    ratios = [part.log_ratios(networks, order) for part in parts]
    if networks.gaps_only is None:
        return ratios
    given_gaps = calibrate(ratios[0][:, -1:], parts[0].cells)
    return [
        some[:, :-1] - given_gaps.gains(some[:, -1:], part.cells.targets)[:, None]
        for some, part in zip(ratios, parts, strict=True)
    ]


def _adjusted_gains(
    ratios: list[Tensor], stopping: HeldOut, scoring: HeldOut, proven: bool
) -> tuple[Tensor, Tensor]:
    """The scored cells' gains, and each target's slope of gain on surprise.

    Rare values bring most of the gain, so the number of them that happen to be held out adds noise.
    Surprise measures that number and has a known mean of 0, so it serves as a control variate.
    """
    tuning, scored = ratios
    tuning_targets, targets = stopping.cells.targets, scoring.cells.targets
    chosen = calibrate(tuning, stopping.cells, proven=proven)
    tuned, gains = chosen.gains(tuning, tuning_targets), chosen.gains(scored, targets)
    surprise = stopping.cells.surprise
    terms = torch.stack([torch.ones_like(tuned), tuned, surprise, tuned * surprise, surprise**2], 1)
    count, gain, mean, product, square = stopping.cells.sums(terms).sum(0).T
    count = count.clamp(1)
    slopes = (product - gain * mean / count) / (square - mean**2 / count + 1)
    slopes = slopes.clamp(0, 1)
    return gains - slopes[targets] * scoring.cells.surprise, slopes
