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
from infolevels.neural.calibration import Calibration, calibrate
from infolevels.neural.held_out import Baseline, HeldOut
from infolevels.neural.masks import MAX_SLOTS, passes
from infolevels.neural.networks import Networks
from infolevels.neural.options import Options
from infolevels.neural.pruning import without_idle_models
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
# More time buys more orders, but no more chains than this affords, and fewer if rows recur in them.
ENOUGH_OPERATIONS, REPEATS_SHARE = 1.2e13, 0.4
PILOT_CHAINS = 4096  # They judge the models, if the scoring rows are more than this and too many.
MIN_RATIO_Z = 4  # A total nearer to 0 than so many standard errors is no safe divisor.


@dataclass(frozen=True)
class Scores:
    by_variable: Floats  # [variable, order]: mean conditional mutual informations.
    errors: Floats  # [unit, order]: independent terms of the error in their mean.
    n_units: int  # Held-out units behind those errors.
    n_chains: int
    base_entropy: float  # What the gains are to be taken from.


@dataclass(frozen=True)
class _Choice:
    """What the stopping rows settled for one order."""

    order: int
    calibration: Calibration | None  # None for the marginals.
    slopes: Tensor  # [target]: of gain on surprise.


@dataclass(frozen=True)
class _Bound:
    choice: _Choice
    gains: Tensor  # Of the scored cells.


@torch.no_grad()
def score_orders(
    data: TrainingData, networks: Networks, max_order: int | None, trainer: Trainer, *, proven: bool
) -> Scores:
    """`proven` says that dependence is already known, so that a faint gain need not be doubted."""
    orders, n_chains = _plan(data, networks, max_order, trainer.options)
    baseline = Baseline(data)
    if networks.start.models and len(data.split.rows(SCORING)) > max(PILOT_CHAINS, n_chains):
        pilot = HeldOut(data, baseline, STOPPING, PILOT_CHAINS, trainer)
        networks = without_idle_models(networks, pilot)
        orders, n_chains = _plan(data, networks, max_order, trainer.options)
    n_stopping = max(MIN_CHAINS, int(STOPPING_CHAINS_SHARE * n_chains))
    stopping = HeldOut(data, baseline, STOPPING, n_stopping, trainer)
    scoring = HeldOut(data, baseline, SCORING, n_chains, trainer)

    if not proven:
        (top_ratios,) = _net_log_ratios(networks, data.n_sources, stopping)
        proven = bool(calibrate(top_ratios, stopping.cells).weights.any())

    by_variable, row_errors, marginal_errors, choices = [], [], [], []
    below = _Bound(_Choice(1, None, 0 * baseline.entropies), 0 * scoring.cells.surprise)
    first_share = trainer.share_shown
    for done, order in enumerate(orders, 1):
        ratios = _net_log_ratios(networks, order, stopping, scoring)
        bound = _bound(order, ratios, stopping, scoring, proven)
        if n_of_floor := networks.n_of_floor:
            # Few stopping rows can choose badly. Both are bounds, fixed without these rows.
            floor = _bound(order, [r[:, :n_of_floor] for r in ratios], stopping, scoring, proven)
            bound = max(bound, floor, key=lambda each: float(each.gains.sum()))
        # Seeing more never tells less, so the lower order's bound still holds.
        bound = below if bound.gains.sum() < 0 else bound
        means, errors = scoring.means_by_owner(bound.gains - below.gains, order)
        by_variable.append(means)
        row_errors.append(errors)
        steeper = bound.choice.slopes - below.choice.slopes
        marginal_errors.append(baseline.errors @ steeper / len(steeper))
        choices.append(bound.choice)
        below = bound
        trainer.show("Scoring held-out rows", first_share + (1 - first_share) * done / len(orders))
        if trainer.is_overdue:
            break
    rises, errors = torch.stack(by_variable, 1), torch.stack(row_errors, 1)
    if _has_chain_rule(data) and len(choices) == data.n_sources - 1 and not trainer.is_overdue:
        rises, errors = _matched_to_chain_rule(rises, errors, choices, networks, scoring)
    return Scores(
        rises.numpy(),
        torch.cat([errors, torch.stack(marginal_errors, 1)]).numpy(),
        scoring.n_batches,
        n_chains,
        baseline.mean_entropy,
    )


def _has_chain_rule(data: TrainingData) -> bool:
    """Whether a row's predictions can be multiplied into its joint probability."""
    return not (data.has_target or data.has_gaps)


def _matched_to_chain_rule(
    rises: Tensor, errors: Tensor, choices: list[_Choice], networks: Networks, scoring: HeldOut
) -> tuple[Tensor, Tensor]:
    """A ratio estimate, which takes the noise of the masks out of the total correlation.

    Predicting each variable from those before it in a chain gives a row's joint probability, which
    hardly depends on the ordering. That estimates the slots' total far better than they do, though
    it says little about any one order. `errors` are those of the `rises`, as [batch, order].
    """
    n_orders = len(choices)
    weights = torch.arange(n_orders, 0, -1, dtype=rises.dtype)  # Of each rise in the total.
    total, total_errors = rises.mean(0) @ weights, errors @ weights
    is_own = (c.order == k or c.calibration is None for k, c in enumerate(choices, 2))
    if not all(is_own) or total <= MIN_RATIO_Z * total_errors.norm():
        return rises, errors
    slopes = torch.stack([choice.slopes for choice in choices]).sum(0) / (n_orders + 1)
    by_chain = torch.zeros(len(scoring.batches), dtype=rises.dtype)
    for order, choice in enumerate([None, *choices], 1):
        targets, log_ratios, surprise = scoring.prefix_log_ratios(networks, order)
        by_chain -= slopes[targets] * surprise
        if choice is not None and (chosen := choice.calibration) is not None:
            by_chain += chosen.gains(log_ratios[:, : len(chosen.blend)], targets)
    deviations = (by_chain - by_chain.mean()) / len(by_chain)
    new_errors = torch.zeros_like(total_errors).index_add_(0, scoring.batches, deviations)
    new_errors *= (scoring.n_batches / max(1, scoring.n_batches - 1)) ** 0.5
    ratio = (by_chain.mean() / total).clamp(0)
    of_ratio = (new_errors - ratio * total_errors) / total
    return ratio * rises, ratio * errors + torch.outer(of_ratio, rises.mean(0))


def _plan(
    data: TrainingData, networks: Networks, max_order: int | None, options: Options
) -> tuple[range, int]:
    """The orders and the number of chains, from the table's shape and never from the clock."""
    orders = range(first_order(data.has_target), (max_order or data.n_sources) + 1)
    n_passes = np.array([len(list(passes(data.n_sources, k, data.has_target))) for k in orders])
    costs = np.cumsum(
        ((1 + STOPPING_CHAINS_SHARE) * n_passes + _has_chain_rule(data))
        * [networks.operations(k - 1) for k in orders]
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
    most = max(int(REPEATS_SHARE * affordable), min(n_rows, affordable))
    n_repeats = min(math.ceil(max(enough, fewest) / n_rows), most // n_rows)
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


def _bound(
    order: int, ratios: list[Tensor], stopping: HeldOut, scoring: HeldOut, proven: bool
) -> _Bound:
    """From the log-ratios of the stopping and the scoring rows.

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
    choice = _Choice(order, chosen if chosen.weights.any() else None, slopes)
    return _Bound(choice, gains - slopes[targets] * scoring.cells.surprise)
