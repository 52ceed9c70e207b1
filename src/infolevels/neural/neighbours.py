"""A kernel density estimate: each pattern of the fitting rows, blurred towards its neighbours.

Where a few thousand patterns hold most of the probability, they are worth remembering one by one,
which a small network cannot do. A pattern's kernel has independent variables, so its conditionals
are exact in every context. It is the mean of the pattern's own rows and a few made-up rows, which
follow its nearest neighbours.
"""

import math

import torch
from torch import Tensor

from infolevels.inference.holdout import FITTING, STOPPING
from infolevels.neural.bins import Bins
from infolevels.neural.training_data import TrainingData

N_BINS = 8
MAX_ENTRIES, MAX_PATTERNS = 2**21, 8192  # Every prediction goes through them all.
MAX_ROWS, MAX_STOPPING_ROWS = 200_000, 2048
NEIGHBOURHOODS = (8, 32, 128)  # The made-up rows follow each alike, since no one size suits all.
MARGINAL_SHARE = 0.01  # Of the made-up rows, so that no state is impossible.
MADE_UP_ROWS = (0.25, 0.5, 1, 2, 4)  # The stopping rows choose.
ROWS_AT_ONCE = 256


def rows_recur(data: TrainingData, entropy: float) -> bool:
    """Whether rows of so many nats coincide by chance, as birthdays do.

    Otherwise equal rows are copies of one sample, and to remember them would pass for dependence.
    """
    return entropy < 2 * math.log(len(data.split.rows(FITTING)))


class Neighbours:
    """Fitted when it is built."""

    n_predictions = 1

    def __init__(self, data: TrainingData, generator: torch.Generator) -> None:
        self.bins, self.targets = Bins(data.variables, N_BINS), torch.as_tensor(data.targets)
        codes = self.bins.of(data.evenly_spaced(FITTING, MAX_ROWS))
        patterns, counts = codes.to(torch.int8).unique(dim=0, return_counts=True)
        n_kept = min(MAX_PATTERNS, math.ceil(MAX_ENTRIES / self.bins.marginals.numel()))
        # Priority sampling (Duffield, Lund and Thorup) keeps the weights unbiased.
        priorities = counts / (1 - torch.rand(len(counts), generator=generator))
        kept = priorities.argsort(descending=True)
        threshold = priorities[kept[n_kept]] if len(kept) > n_kept else 0
        own, counts = self.bins.indicators(patterns[kept[:n_kept]]), counts[kept[:n_kept]].float()
        weights = counts.clamp(float(threshold))
        self.log_weights = (weights / weights.sum()).log()

        made_up, own = self._neighbourhoods(own), own * counts[:, None, None]
        stopping = self.bins.of(data.evenly_spaced(STOPPING, MAX_STOPPING_ROWS))

        def likelihood_with(n_made_up: float) -> float:
            kernels = own + n_made_up * made_up
            self.kernels = (kernels / kernels.sum(-1, keepdim=True)).flatten(1)
            self.log_kernels = self.kernels.clamp(torch.finfo().tiny).log()
            pieces = stopping.split(ROWS_AT_ONCE)
            return sum(float(self._log_joint(some).logsumexp(1).sum()) for some in pieces)

        likelihood_with(max(MADE_UP_ROWS, key=likelihood_with))

    def operations(self, n_visible: int) -> float:
        """For one mask, in the units of a network's arithmetic. An exponential counts as 100."""
        return 4 * self.kernels.numel() + 100 * len(self.kernels)

    def predict(self, values: Tensor, visible: Tensor, slots: Tensor) -> Tensor:
        """ln q(value) as [chain, slot, 1]."""
        codes, variables = self.bins.of(values), self.targets[slots]
        seen = torch.where(visible, codes, self.bins.most).split(ROWS_AT_ONCE)
        q = torch.cat([self._log_joint(some).softmax(1) @ self.kernels for some in seen])
        observed = codes.gather(1, variables).clamp(max=self.bins.most - 1)
        of_bin = q.gather(1, variables * self.bins.most + observed)
        return self.bins.log_density(of_bin, variables, values.gather(1, variables))[..., None]

    def _log_joint(self, codes: Tensor) -> Tensor:
        """[row, pattern]: ln p(the pattern's kernel, and the row's cells that are not gaps)."""
        return torch.addmm(
            self.log_weights, self.bins.indicators(codes).flatten(1), self.log_kernels.T
        )

    def _neighbourhoods(self, patterns: Tensor) -> Tensor:
        """[pattern, variable, bin]: the shares among the patterns that agree with each the most."""
        flat, n_nearest = patterns.flatten(1), min(len(patterns), max(NEIGHBOURHOODS))
        sizes = torch.tensor(NEIGHBOURHOODS)[:, None]
        by_rank = ((torch.arange(n_nearest) < sizes) / sizes).mean(0)
        sums = []
        for some in flat.split(ROWS_AT_ONCE):
            agreements = some @ flat.T
            nearest = agreements.topk(n_nearest).indices
            weights = agreements.zero_().scatter_(1, nearest, by_rank.expand_as(nearest))
            sums.append(weights @ flat)
        shares = torch.cat(sums).view_as(patterns)
        return shares + MARGINAL_SHARE * self.bins.marginals
