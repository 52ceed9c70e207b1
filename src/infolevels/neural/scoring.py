"""Held-out gains at each order: how much better than its marginal a variable is predicted.

The marginal is the plug-in one of all rows, the scored row included. No rival can beat that by
fitting the marginal better, so each mean gain is a lower bound on a mutual information.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from infolevels._core.arrays import Floats
from infolevels.neural.backend import n_weights
from infolevels.neural.calibration import Cells, calibrate
from infolevels.neural.dataset import Dataset
from infolevels.neural.fitting import Networks
from infolevels.neural.likelihoods import Likelihoods
from infolevels.neural.masks import MAX_SLOTS, Chains, passes
from infolevels.neural.networks import gated
from infolevels.neural.options import Options
from infolevels.neural.splits import SCORING, STOPPING
from infolevels.neural.training import Trainer
from infolevels.orders.identities import first_order

# Scoring is planned for a modest machine, and for the share of the time that training leaves.
OPERATIONS_PER_SECOND = 6e10
SHARE_OF_TIME = 0.17
MIN_CHAINS, ENOUGH_CHAINS = 256, 20_000
STOPPING_CHAINS_SHARE = 0.3
MIN_TURNS = 10  # How often each variable comes up at each order, on average.
SMALL_JOB = 1e12  # No order is left out to save fewer operations than these.
MIN_STOPPING_BATCHES = 8
CHAINS_AT_ONCE = 2048


@dataclass(frozen=True)
class Scores:
    by_variable: Floats  # [variable, order]: mean conditional mutual informations.
    errors: Floats  # [unit, order]: independent terms of the error in their mean.
    n_units: int  # Held-out units behind those errors.
    n_chains: int


@torch.no_grad()
def score_orders(
    data: Dataset, networks: Networks, max_order: int | None, trainer: Trainer
) -> Scores:
    orders, n_chains = _plan(data, networks, max_order, trainer.options)
    baseline = _Baseline(data)
    n_stopping = max(MIN_CHAINS, int(STOPPING_CHAINS_SHARE * n_chains))
    stopping = _HeldOut(data, baseline, STOPPING, n_stopping, trainer)
    scoring = _HeldOut(data, baseline, SCORING, n_chains, trainer)

    by_variable, errors = [], []
    gains_below, slopes_below = torch.zeros(()), torch.zeros(())
    first_share = trainer.share_shown
    for done, order in enumerate(orders, 1):
        gains, slopes = _steadied_gains(networks, order, stopping, scoring)
        means, row_errors = scoring.means_by_owner(gains - gains_below, order)
        marginal_errors = baseline.errors @ (slopes - slopes_below) / len(slopes)
        by_variable.append(means)
        errors.append(torch.cat([row_errors, marginal_errors]))
        gains_below, slopes_below = gains, slopes
        trainer.show("Scoring held-out rows", first_share + (1 - first_share) * done / len(orders))
    return Scores(
        torch.stack(by_variable, 1).numpy(),
        torch.stack(errors, 1).numpy(),
        scoring.n_batches,
        n_chains,
    )


def _plan(
    data: Dataset, networks: Networks, max_order: int | None, options: Options
) -> tuple[range, int]:
    """The orders and the number of chains, from the table's shape and never from the clock."""
    orders = range(first_order(data.directed), (max_order or data.n_sources) + 1)
    n_passes = np.cumsum([len(list(passes(data.n_sources, k, data.directed))) for k in orders])
    weights = sum(n_weights(network) for network in vars(networks).values() if network is not None)
    costs = 2 * weights * n_passes * (1 + STOPPING_CHAINS_SHARE)
    budget = SHARE_OF_TIME * options.seconds * OPERATIONS_PER_SECOND
    chains_per_turn = max(1, data.n_sources / (1 if data.directed else MAX_SLOTS))
    fewest = max(MIN_CHAINS, round(MIN_TURNS * chains_per_turn))
    if max_order is None:
        n_affordable = int(np.count_nonzero(fewest * costs <= max(budget, SMALL_JOB)))
        orders = orders[: max(1, n_affordable)]
    affordable = max(fewest, int(budget / costs[len(orders) - 1]))
    # Rows are used again with other masks, or the choice of masks would be most of the noise.
    n_rows = len(data.split.rows(SCORING))
    enough = ENOUGH_CHAINS * options.effort * min(chains_per_turn, 10)
    n_repeats = min(math.ceil(max(enough, fewest) / n_rows), affordable // n_rows)
    return orders, max(fewest, n_rows * n_repeats or affordable)


def _steadied_gains(
    networks: Networks, order: int, stopping: "_HeldOut", scoring: "_HeldOut"
) -> tuple[Tensor, Tensor]:
    """The scored cells' gains, and each target's slope of gain on surprise.

    Rare values bring most of the gain, so luck in how many were held out is noise. That luck is
    known, because the mean surprise of all rows is, and it is regressed out.
    """
    tuning, scored = stopping.log_ratios(networks, order), scoring.log_ratios(networks, order)
    tuning_targets, targets = stopping.cells.targets, scoring.cells.targets
    if networks.gaps_only is not None:  # The marginal to beat is the one given the gaps.
        given_gaps = calibrate(tuning[:, -1:], stopping.cells)
        tuning = tuning[:, :-1] - given_gaps.gains(tuning[:, -1:], tuning_targets)[:, None]
        scored = scored[:, :-1] - given_gaps.gains(scored[:, -1:], targets)[:, None]
    chosen = calibrate(tuning, stopping.cells)
    tuned, gains = chosen.gains(tuning, tuning_targets), chosen.gains(scored, targets)
    surprise = stopping.cells.surprise
    terms = torch.stack([torch.ones_like(tuned), tuned, surprise, tuned * surprise, surprise**2], 1)
    count, gain, mean, product, square = stopping.cells.sums(terms).sum(0).T
    count = count.clamp(1)
    slopes = (product - gain * mean / count) / (square - mean**2 / count + 1)
    slopes = slopes.clamp(0, 1)
    return gains - slopes[targets] * scoring.cells.surprise, slopes


class _Baseline:
    """The targets' marginals over all rows, and the sampling error of their entropies."""

    def __init__(self, data: Dataset) -> None:
        self.likelihoods = Likelihoods(data.overall[data.targets], flow=False)
        self.likelihoods.to(data.values.device)
        units = torch.as_tensor(np.unique(data.split.units, return_inverse=True)[1])
        sums = torch.zeros(int(units.max()) + 1, len(data.targets), dtype=torch.float64)
        counts = torch.zeros_like(sums)
        for rows, some in zip(data.values.split(2**14), units.split(2**14), strict=True):
            targets = rows[:, data.targets]
            sums.index_add_(0, some, -self.likelihoods.marginal(targets).cpu().double())
            counts.index_add_(0, some, (~targets.isnan()).cpu().double())
        self.entropies = sums.sum(0) / counts.sum(0)
        self.errors = (sums - counts * self.entropies) / counts.sum(0)  # [unit, target]


class _HeldOut:
    """Chains over one part of the rows."""

    def __init__(
        self, data: Dataset, baseline: _Baseline, part: int, n_chains: int, trainer: Trainer
    ) -> None:
        self.data, self.baseline = data, baseline
        generator = trainer.generator(f"chains {part}")
        self.chains = Chains.draw(
            data.rows(part), n_chains, data.n_sources, data.directed, generator
        )
        log_p, present = [], []
        for chains, values in self._pieces():
            targets = values[:, data.targets]
            log_p.append(baseline.likelihoods.marginal(targets).gather(1, chains.slots))
            present.append(~targets.isnan().gather(1, chains.slots))
        self.present = torch.cat(present).cpu()
        self.log_p = torch.cat(log_p).cpu()[self.present].double()

        rows = self.chains.rows.cpu()
        batches = torch.as_tensor(data.split.units)[rows].unique(return_inverse=True)[1]
        # So few units could never show a gain. A wrong choice of network only loosens the bound.
        if part == STOPPING and batches.max() + 1 < MIN_STOPPING_BATCHES:
            ranks = rows.unique(return_inverse=True)[1]
            batches = (ranks * 2 * MIN_STOPPING_BATCHES // (ranks.max() + 1)).unique(
                return_inverse=True
            )[1]
        self.n_batches = int(batches.max()) + 1
        targets = self.chains.slots.cpu()[self.present]
        self.cells = Cells(
            targets,
            batches[:, None].expand_as(self.present)[self.present],
            -self.log_p - baseline.entropies[targets],
            len(data.targets),
            self.n_batches,
        )

    def _pieces(self) -> Iterator[tuple[Chains, Tensor]]:
        for start in range(0, len(self.chains.rows), CHAINS_AT_ONCE):
            chains = self.chains[start : start + CHAINS_AT_ONCE]
            yield chains, self.data.values[chains.rows]

    def log_ratios(self, networks: Networks, order: int) -> Tensor:
        """ln (q / p) as [cell, network], with any network that sees only gaps last."""
        pieces = []
        for chains, values in self._pieces():
            runs = []
            for run, visible in chains.masks(order):
                runs.append(predict(networks, values, visible, chains.slots[:, run]))
            pieces.append(torch.cat(runs, 1))
        log_q = torch.cat(pieces).cpu()[self.present].double()
        return log_q.nan_to_num(nan=-torch.inf, neginf=-torch.inf) - self.log_p[:, None]

    def means_by_owner(self, rises: Tensor, order: int) -> tuple[Tensor, Tensor]:
        """Each variable's mean rise, and each batch's term in the error of their mean."""
        owners = self.chains.owners(order).cpu()[self.present]
        cells = replace(self.cells, targets=owners, n_targets=self.data.n_sources)
        sums, counts = cells.sums(rises), cells.sums(torch.ones_like(rises))
        totals = counts.sum(0).clamp(1)
        means = sums.sum(0) / totals
        unbiased = (self.n_batches / max(1, self.n_batches - 1)) ** 0.5
        return means, unbiased * ((sums - counts * means) / totals).mean(1)


def predict(networks: Networks, values: Tensor, visible: Tensor, slots: Tensor) -> Tensor:
    """ln q(value) as [chain, slot, network]."""
    shared, specialists = networks.shared, networks.specialists
    targets = values[:, shared.targets]
    wanted = torch.zeros_like(targets, dtype=torch.bool).scatter_(1, slots, True) & ~targets.isnan()
    predictions = [shared(values, visible, wanted)]
    if specialists is not None:
        own = specialists.targets - shared.targets[0]
        log_q, trust = (
            specialists(values, visible, wanted[:, own]),
            specialists.trust(values, visible),
        )
        for fallback in (specialists.likelihoods.marginal(targets[:, own]), predictions[0][:, own]):
            predictions.append(predictions[0].index_copy(1, own, gated(log_q, trust, fallback)))
    if networks.gaps_only is not None:
        predictions.append(networks.gaps_only(values, visible, wanted))
    return torch.stack([log_q.gather(1, slots) for log_q in predictions], -1)
