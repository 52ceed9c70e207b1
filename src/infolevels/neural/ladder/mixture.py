"""Mixtures of labels, as a start for the unrestricted network.

Rows that a stimulus or a hidden class drives have terms of every order, which a mixture holds in
few parameters. It predicts each variable from the others in closed form. Its classes are given by
their *sums*: of the features of their rows, and last, of 1 for each row.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from infolevels.inference.holdout import FITTING
from infolevels.neural.ladder.networks import Inputs, Layout
from infolevels.neural.ladder.responses import Labels, Model
from infolevels.neural.ladder.table import Block, Table
from infolevels.neural.variables import constants

N_ITERATIONS = 8
ROWS_PER_CLASS, MAX_CLASSES = 150, 1024
# Each class has this many rows' worth of the marginals, as a prior.
PRIOR_ROWS = 1.5
# A time in the trial borrows this share of each neighbour's counts.
NEIGHBOUR_SHARE = 0.03
# Rows × classes × pairs of a variable's states, summed over the variables. It limits the classes.
MAX_WORK = 2e11
ROWS_AT_ONCE = 2048


class Classes:
    """Finds the classes of a table with no target."""

    def __init__(self, table: Table, rng: np.random.Generator) -> None:
        self._table, self._rng, self._fitting = table, rng, table.rows(FITTING)
        self._blocks = _labels(table)
        work = sum(len(b.variables) * (b.kind.n_statistics + 1) ** 2 for b in self._blocks)
        self._most = MAX_WORK / table.n_rows / max(1, work)
        self._n_hidden = int(min(len(self._fitting) / ROWS_PER_CLASS, MAX_CLASSES, self._most))

    @property
    def can_help(self) -> bool:
        n_labels = sum(len(block.variables) for block in self._blocks)
        return not self._table.sample.has_target and n_labels > 2 and self._n_hidden > 1

    def hidden(self) -> Tensor:
        """By expectation-maximisation, from one row for each class. Each call starts anew."""
        batches = self._fitting.split(ROWS_AT_ONCE)
        # Rows far from the commonest states vary most, and so need the most classes.
        sizes = torch.cat([self._features(rows).sum(1) for rows in batches]).cpu().numpy()
        chances = sizes.astype(np.float64) - 0.7
        seeds = self._rng.choice(len(sizes), self._n_hidden, False, chances / chances.sum())
        sums = self._features(self._fitting[seeds])
        for _ in range(N_ITERATIONS):
            weights, sums = _chances_and_weights(self._blocks, sums)[1], torch.zeros_like(sums)
            for features in map(self._features, batches):
                sums.addmm_((features @ weights.T).softmax(1).T, features)
        return sums

    def of_times(self) -> Tensor | None:
        """One for each time in aligned trials. A predicted row's own time is never read."""
        if (times := self._table.times) is None or times.max() >= self._most:
            return None
        classes = torch.as_tensor(times + 1, device=self._table.device).long()
        sums = torch.zeros(times.max() + 3, self._features(self._fitting[:1]).shape[1])
        sums = sums.to(self._table.device)
        for rows in self._fitting[classes[self._fitting] > 0].split(ROWS_AT_ONCE):
            sums.index_add_(0, classes[rows], self._features(rows))
        return sums[1:-1] + NEIGHBOUR_SHARE * (sums[2:] + sums[:-2])

    def _features(self, rows: Tensor) -> Tensor:
        parts = [block.features(block.values[rows]).flatten(1) for block in self._blocks]
        return functional.pad(torch.cat(parts, 1), (0, 1), value=1)


def _labels(table: Table) -> list[Block]:
    return [block for block in table.source_blocks if block.kind.is_label]


def _chances_and_weights(blocks: list[Block], sums: Tensor) -> tuple[Tensor, Tensor]:
    """By [class, feature]: the features' means, and what gives the log posteriors."""
    *of_blocks, sizes = sums.split([*(block.means.numel() for block in blocks), 1], 1)
    chances, slopes, intercepts = [], [], (sizes + 0.1).log()
    for block, own in zip(blocks, of_blocks, strict=True):
        rarer = own.unflatten(1, block.means.shape) + PRIOR_ROWS * block.means
        rarer = (rarer / (sizes[..., None] + PRIOR_ROWS)).clamp(1e-7)
        log_commonest = (1 - rarer.sum(2, keepdim=True)).clamp(1e-7).log()
        chances.append(rarer.flatten(1))
        slopes.append((rarer.log() - log_commonest).flatten(1))
        intercepts = intercepts + log_commonest.sum(1)
    return torch.cat(chances, 1), torch.cat([*slopes, intercepts], 1)


class Mixture(nn.Module):
    """Within every class the labels have the same couplings, which start at 0.

    A class's fields and weight follow the couplings as mean-field theory says, so that it keeps its
    means and its size. Like a `Rung`, it maps the responses' earlier parameters to new ones.
    """

    chances: Tensor
    weights: Tensor
    marginal: Tensor
    is_other: Tensor

    def __init__(self, table: Table, layout: Layout, model: Model, sums: Tensor) -> None:
        super().__init__()
        self.layout, blocks = layout, _labels(table)
        self.read = [at for at, block in enumerate(table.source_blocks) if block.kind.is_label]
        chances, weights = _chances_and_weights(blocks, sums)
        responses = [model[at] for block in blocks for at in block.variables]
        shares = [own.log_shares[0, 0] for own in responses if isinstance(own, Labels)]
        owners = np.repeat(np.arange(len(shares)), [len(own) - 1 for own in shares])
        self.couplings = nn.Parameter(torch.zeros(len(owners), len(owners)))
        self.fields = nn.Parameter(torch.zeros(len(owners)))
        constants(
            self,
            chances=chances.cpu().numpy(),
            weights=weights.cpu().numpy(),
            marginal=torch.cat([own[1:] - own[0] for own in shares]).cpu().numpy(),
            is_other=owners[:, None] < owners,
        )

    def size(self) -> Tensor:
        return self.couplings.abs().sum() * (self.chances * (1 - self.chances)).mean()

    def forward(self, inputs: Inputs, earlier: list[Tensor]) -> list[Tensor]:
        blocks = [inputs.features[at] for at in self.read]
        features = torch.cat([block.flatten(1) for block in blocks], 1)
        couplings = self.couplings * self.is_other
        couplings = couplings + couplings.T
        mean_fields = self.chances @ couplings
        slopes = self.weights[:, :-1] - mean_fields + self.fields
        intercepts = self.weights[:, -1] + (self.chances * (mean_fields / 2 - self.fields)).sum(1)
        posteriors = torch.addmm(intercepts, features, slopes.T).softmax(1)
        sizes, parameters = [block[0].numel() for block in blocks], list(earlier)
        shared = (features @ couplings - self.marginal).split(sizes, 1)
        for at, block, own, more in zip(
            self.read, blocks, slopes.split(sizes, 1), shared, strict=True
        ):
            log_odds = _given_the_others(posteriors, own.unflatten(1, block.shape[1:]), block)
            parameters[self.layout.own.index(at)] = log_odds + more.view_as(block)
        return parameters


def _given_the_others(posteriors: Tensor, slopes: Tensor, features: Tensor) -> Tensor:
    """A state's chance goes as the posterior mean of its odds against the observed state."""
    if features.shape[2] == 1:  # The same, in half the time.
        odds = slopes[..., 0].exp()
        of_1, of_0 = (posteriors @ odds).log(), (posteriors @ odds.reciprocal()).log()
        return torch.where(features[..., 0] > 0, -of_0, of_1)[..., None]
    logits = functional.pad(slopes, (1, 0))
    odds = (logits[:, :, None] - logits[..., None]).exp()  # [class, variable, observed, state]
    means = (posteriors @ odds.flatten(1)).unflatten(1, odds.shape[1:])
    observed = torch.cat([1 - features.sum(2, keepdim=True), features], 2)
    logs = (observed[..., None] * means).sum(2).log()
    return logs[..., 1:] - logs[..., :1]
