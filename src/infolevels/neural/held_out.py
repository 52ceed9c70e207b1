"""Held-out values, and how much likelier each network finds them than their marginals do.

Two parts of the rows are held out of fitting: the *stopping* rows choose among networks, and the
*scoring* rows give the estimate. A *cell* is one variable in one row, and a *target* is a variable
that is predicted. A *unit* is a set of rows that is independent of the others, such as one trial. A
*batch* is a unit, or a part of one where units are too few. `masks` defines chains.

A *log-ratio* is ln (q / p), for a network's probability q and the marginal p. The marginal is the
plug-in one of all rows, the scored row included. No network can beat that by fitting the marginal
better, so a mean log-ratio is a lower bound on a mutual information.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from infolevels.inference.holdout import SCORING, STOPPING
from infolevels.neural.calibration import Cells
from infolevels.neural.likelihoods import Likelihoods
from infolevels.neural.masks import Chains
from infolevels.neural.networks import Networks
from infolevels.neural.training import Trainer
from infolevels.neural.training_data import MAX_UNMERGED_STATES, TrainingData

MIN_STOPPING_BATCHES = 8
CHAINS_AT_ONCE = 2048


class Baseline:
    """The targets' marginals over all rows, and the sampling error of their entropies.

    Rows that the user held out need not be like the others, so the entropies are then the losses
    on those rows alone, and an entropy less a gain is their plain loss under the networks.
    """

    def __init__(self, data: TrainingData) -> None:
        self.likelihoods = Likelihoods(data.overall[data.targets], flow=False)
        self.likelihoods.to(data.values.device)
        used = data.split.rows(SCORING) if data.split.is_chosen else slice(None)
        units = torch.as_tensor(np.unique(data.split.units[used], return_inverse=True)[1])
        sums = torch.zeros(int(units.max()) + 1, len(data.targets), dtype=torch.float64)
        counts = torch.zeros_like(sums)
        for rows, some in zip(data.values[used].split(2**14), units.split(2**14), strict=True):
            targets = rows[:, data.targets]
            sums.index_add_(0, some, -self.likelihoods.marginal(targets).cpu().double())
            counts.index_add_(0, some, (~targets.isnan()).cpu().double())
        totals = counts.sum(0).clamp(1)
        self.entropies = sums.sum(0) / totals
        self.errors = (sums - counts * self.entropies) / totals  # [unit, target]
        self.mean_entropy = data.base_entropy
        if data.split.is_chosen:  # What merging rare states took away is put back.
            shares = self.likelihoods.log_marginal.cpu().double().exp()
            merged = data.entropies[data.targets] - torch.special.entr(shares).sum(1).numpy()
            is_merged = data.variables.n_states[data.targets] == MAX_UNMERGED_STATES
            self.mean_entropy = float(np.mean(self.entropies.numpy() + merged * is_merged))


class HeldOut:
    """Chains over one part of the rows."""

    def __init__(
        self, data: TrainingData, baseline: Baseline, part: int, n_chains: int, trainer: Trainer
    ) -> None:
        self.data, self.baseline = data, baseline
        generator = trainer.generator(f"chains {part}")
        self.chains = Chains.draw(
            data.rows(part), n_chains, data.n_sources, data.has_target, generator
        )
        log_p, present = [], []
        for chains, values in self._pieces():
            targets = values[:, data.targets]
            log_p.append(baseline.likelihoods.marginal(targets).gather(1, chains.slots))
            present.append(~targets.isnan().gather(1, chains.slots))
        self.present = torch.cat(present).cpu()
        self.log_p = torch.cat(log_p).cpu()[self.present].double()

        self.batches = batches = _batches(data, part, self.chains.rows.cpu())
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
                runs.append(networks.predict(values, visible, chains.slots[:, run]))
            pieces.append(torch.cat(runs, 1))
        log_q = torch.cat(pieces).cpu()[self.present].double()
        return log_q.nan_to_num(nan=-torch.inf, neginf=-torch.inf) - self.log_p[:, None]

    def prefix_log_ratios(self, networks: Networks, order: int) -> tuple[Tensor, Tensor, Tensor]:
        """For each chain's `prefix`: the target, ln (q / p) by network, and the surprise."""
        targets, log_q, log_p = [], [], []
        for chains, values in self._pieces():
            slots, visible = chains.prefix(order)
            targets.append(slots[:, 0].cpu())
            log_q.append(networks.predict(values, visible, slots)[:, 0].cpu().double())
            log_p.append(self.baseline.likelihoods.marginal(values).gather(1, slots).cpu().double())
        which, marginal = torch.cat(targets), torch.cat(log_p)
        log_ratios = torch.cat(log_q).nan_to_num(nan=-torch.inf, neginf=-torch.inf) - marginal
        return which, log_ratios, -marginal[:, 0] - self.baseline.entropies[which]

    def means_by_owner(self, rises: Tensor, order: int) -> tuple[Tensor, Tensor]:
        """Each variable's mean rise, and each batch's term in the error of their mean.

        A *rise* is a cell's gain at this order less its gain at the order below.
        """
        owners = self.chains.owners(order).cpu()[self.present]
        cells = replace(self.cells, targets=owners, n_targets=self.data.n_sources)
        sums, counts = cells.sums(rises), cells.sums(torch.ones_like(rises))
        totals = counts.sum(0).clamp(1)
        means = sums.sum(0) / totals
        unbiased = (self.n_batches / max(1, self.n_batches - 1)) ** 0.5
        return means, unbiased * ((sums - counts * means) / totals).mean(1)


def _batches(data: TrainingData, part: int, rows: Tensor) -> Tensor:
    """Number the independent units that `rows` lie in, from 0."""
    units = torch.as_tensor(data.split.units)[rows]
    # So few units could never show a significant gain, so they are cut up. That is safe on the
    # stopping rows, since a wrong choice of network only loosens the bound.
    if part == STOPPING and len(units.unique()) < MIN_STOPPING_BATCHES:
        distinct, ranks = rows.unique(return_inverse=True)
        units = ranks * 2 * MIN_STOPPING_BATCHES // len(distinct)
    return units.unique(return_inverse=True)[1]
