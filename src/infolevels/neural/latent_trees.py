"""Hidden Chow-Liu trees: a joint distribution whose conditionals are exact in every context.

Each variable is a noisy reading of a hidden state of its own, and the hidden states form the tree
of the strongest pairs. A network has to learn every context apart. Here one fit serves them all,
which takes far fewer rows. After Liu and Van den Broeck, "Tractable Regularization of Probabilistic
Circuits". Several are fitted from random starts by stepwise EM, and their predictions averaged.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
from scipy.sparse import csgraph
from torch import Tensor
from torch.nn import functional

from infolevels.inference.holdout import FITTING, STOPPING
from infolevels.neural.bins import Bins
from infolevels.neural.training_data import TrainingData

# The hidden states are as many as leave so many rows to each entry of a transition.
ROWS_PER_TRANSITION = 25
MIN_STATES, MAX_STATES = 4, 32  # The trees together have about the most, so the cost is steady.
N_BINS = 8
MAX_BINS = 4096  # Over all variables. Finding the tree takes their square.
MAX_ROWS_COUNTED = 20_000
BATCH_SIZE, N_STEPS, ROUND_STEPS = 768, 150, 10
# How far a batch moves the expected counts: at first, and after each round that is no better.
RATES = (0.7, 0.25, 0.08)
# At the start a state is passed on so often, or nothing would reach along the tree.
PERSISTENCE = 0.9
# Counts added to each row of a transition and of a reading, to keep every probability above 0.
TRANSITION_PRIOR, READING_PRIOR = 0.5, 0.02
BELIEFS_AT_ONCE = 2**22  # Larger arrays come fresh from the system each time, which is slow.
# Its many small products are this much slower than a network's.
SLOWNESS = 20


def fit_latent_trees(
    data: TrainingData, effort: float, generator: torch.Generator, is_late: Callable[[], bool]
) -> "LatentTrees | None":
    """None if they gain nothing on the stopping rows, or the table has too many states."""
    bins = Bins(data.variables, N_BINS)
    if len(data.variables) * bins.most > MAX_BINS:
        return None
    trees = LatentTrees(data, bins, generator)
    n_rounds = math.ceil(N_STEPS / ROUND_STEPS * effort**0.5)
    return trees if trees.fit(data, n_rounds, generator, is_late) > 0 else None


class LatentTrees:
    n_predictions = 1
    entropy: float  # Once fitted, the loss of a binned stopping row.

    def __init__(self, data: TrainingData, bins: Bins, generator: torch.Generator) -> None:
        self.bins, self.targets = bins, torch.as_tensor(data.targets)
        self.order, self.parents = _chow_liu(
            bins.indicators(bins.of(data.evenly_spaced(FITTING, MAX_ROWS_COUNTED)))
        )
        n_rows = len(data.split.rows(FITTING))
        n_states = int(np.clip((n_rows / ROWS_PER_TRANSITION) ** 0.5, MIN_STATES, MAX_STATES))
        shape = len(self.order), round(MAX_STATES / n_states), n_states

        def noise(size: int) -> Tensor:
            return torch.randn(*shape, size, generator=generator).exp()

        # By [variable, tree, parent's state, own state], and [variable, tree, own state, bin].
        self.transitions = _normalised(noise(n_states)).lerp(torch.eye(n_states), PERSISTENCE)
        self.readings = _normalised(noise(bins.most) * bins.marginals[:, None, None])

    def operations(self, n_visible: int) -> float:
        """For one mask, in the units of a network's arithmetic."""
        return 4 * self.transitions.numel() + SLOWNESS * 8 * self.transitions[..., 0].numel()

    def fit(
        self,
        data: TrainingData,
        n_rounds: int,
        generator: torch.Generator,
        is_late: Callable[[], bool],
    ) -> float:
        """Keeps the best round, and returns its gain on the stopping rows."""
        fitting = data.rows(FITTING).cpu()
        stopping = self.bins.of(data.evenly_spaced(STOPPING, 4 * BATCH_SIZE))
        chance = float(
            functional.pad(self.bins.marginals.log(), (0, 1)).T.gather(0, stopping).sum()
        )
        best, most, rates = (self.transitions, self.readings), -math.inf, list(RATES)
        counts: list[Tensor] = []
        for done in range(n_rounds):
            for _ in range(ROUND_STEPS):
                rows = fitting[torch.randperm(len(fitting), generator=generator)[:BATCH_SIZE]]
                new = self._expected_counts(self.bins.of(data.values[rows].cpu()))
                new = [some * (len(fitting) / len(rows)) for some in new]
                rate = rates[0] if done < 0.75 * n_rounds else min(rates[0], RATES[1])
                counts = [a.lerp(b, rate) for a, b in zip(counts or new, new, strict=True)]
                self.transitions = _normalised(counts[0] + TRANSITION_PRIOR / counts[0].shape[-1])
                self.readings = _normalised(
                    counts[1] + READING_PRIOR * self.bins.marginals[:, None, None]
                )
            if (gain := float(self._upward(stopping)[2].log().mean(1).sum()) - chance) > most:
                best, most = (self.transitions, self.readings), gain
            else:
                rates.pop(0)
            if not rates or is_late():
                break
        self.transitions, self.readings = best
        self.entropy = -(most + chance) / len(stopping)
        return most / len(stopping)

    def predict(self, values: Tensor, visible: Tensor, slots: Tensor) -> Tensor:
        """ln q(value) as [chain, slot, 1]."""
        n_pieces = math.ceil(len(values) * self.readings[..., 0].numel() / BELIEFS_AT_ONCE)
        pieces = zip(*(x.tensor_split(n_pieces) for x in (values, visible, slots)), strict=True)
        return torch.cat([self._predict(*piece) for piece in pieces if len(piece[0])])

    def _predict(self, values: Tensor, visible: Tensor, slots: Tensor) -> Tensor:
        codes, variables = self.bins.of(values), self.targets[slots]
        beliefs, messages, _ = self._upward(torch.where(visible, codes, self.bins.most))
        self._downward(beliefs, messages)
        observed = codes.gather(1, variables).clamp(max=self.bins.most - 1)
        hidden = beliefs[variables, :, :, torch.arange(len(values))[:, None]]
        q = (hidden * self.readings[variables, :, :, observed]).sum(-1).mean(-1)
        return self.bins.log_density(q, variables, values.gather(1, variables))[..., None]

    def _upward(self, codes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each hidden state's evidence from below, its message to its parent, and a scale.

        All are [variable, tree, state, row]. The product of a row's scales is its probability.
        """
        seen = codes.T.contiguous()[:, None]
        is_possible = (seen == torch.arange(self.bins.most)[:, None]) | (seen == self.bins.most)
        beliefs = torch.bmm(self.readings.flatten(1, 2), is_possible.float())
        beliefs = beliefs.view(*self.readings.shape[:3], -1)
        messages, totals = torch.empty_like(beliefs), torch.ones_like(beliefs[:, :, :1])
        for child in self.order[:0:-1]:
            parent = beliefs[self.parents[child]]
            parent *= torch.bmm(self.transitions[child], beliefs[child], out=messages[child])
            parent /= torch.sum(parent, 1, keepdim=True, out=totals[child])
        root = self.order[0]  # Its states are equally likely.
        totals[root] = beliefs[root].mean(1, keepdim=True)
        return beliefs, messages, totals

    def _downward(self, beliefs: Tensor, messages: Tensor, counts: Tensor | None = None) -> None:
        """Turns `beliefs` into posteriors, and fills in any expected `counts` of transitions."""
        root = beliefs[self.order[0]]
        root /= root.sum(1, keepdim=True)
        for child in self.order[1:]:
            from_above = beliefs[self.parents[child]] / messages[child]
            if counts is not None:
                counts[child] *= torch.bmm(from_above, beliefs[child].mT)
            beliefs[child].mul_(torch.bmm(self.transitions[child].mT, from_above))

    def _expected_counts(self, codes: Tensor) -> list[Tensor]:
        beliefs, messages, _ = self._upward(codes)
        self._downward(beliefs, messages, transitions := self.transitions.clone())
        readings = torch.bmm(beliefs.flatten(1, 2), self.bins.indicators(codes.T))
        return [transitions, readings.view_as(self.readings)]


def _chow_liu(indicators: Tensor) -> tuple[list[int], list[int]]:
    """The variables from the root down, and their parents, in the tree of most information."""
    _, n_variables, n_bins = indicators.shape
    indicators = indicators.flatten(1)
    counts = (indicators.T @ indicators).view(n_variables, n_bins, n_variables, n_bins)
    totals = counts.sum((1, 3), keepdim=True).clamp(1)
    expected = counts.sum(1, keepdim=True) * counts.sum(3, keepdim=True) / totals
    statistics = torch.xlogy(counts, counts / expected.clamp(1e-9)).sum((1, 3))
    # Less what chance gives, or variables with many states would attract every edge.
    freedom = (indicators.sum(0).view(n_variables, -1) > 0).sum(1) - 1
    information = ((statistics - torch.outer(freedom, freedom) / 2) / totals[:, 0, :, 0]).double()
    lengths = (information.max() + 1 - information).fill_diagonal_(0).numpy()
    order, parents = csgraph.breadth_first_order(
        csgraph.minimum_spanning_tree(lengths), 0, directed=False
    )
    return order.tolist(), parents.tolist()


def _normalised(weights: Tensor) -> Tensor:
    return weights / weights.sum(-1, keepdim=True)
