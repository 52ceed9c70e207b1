"""Which variables a network is shown: loosely while it learns, exactly when it is scored.

A *mask* flags the visible variables of a row. The *sources* are all variables but the target, if
there is one. At order k a prediction sees k - 1 other variables, or for a target, k sources.

A *chain* is a row with a random ordering of the sources, which fixes its masks at every order. Its
*slots* are the variables that it predicts. A *run* is consecutive slots that share one mask, and so
are predicted in one pass through the network.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

# In a wide table, each chain predicts only this many of the variables.
MAX_SLOTS = 32


def training_masks(shape: torch.Size, has_target: bool, generator: torch.Generator) -> Tensor:
    """[row, variable]: what is visible. A target, which is the last column, never is.

    The share that is visible follows the arcsine law, which favours both extremes: the lowest
    orders weigh most in a profile, and the highest are where a rule is easiest to learn.
    """
    n_rows, n_sources = shape[0], shape[1] - has_target
    noise = torch.rand(n_rows, shape[1] + 1, generator=generator, device=generator.device)
    fewest, most = 1 / n_sources, 1 if has_target else 1 - 1 / n_sources
    share = fewest + (most - fewest) * torch.sin(math.pi / 2 * noise[:, :1]) ** 2
    visible = noise[:, 1:] < share
    visible[:, n_sources:].fill_(False)
    return visible


@dataclass(frozen=True)
class Chains:
    """Rows, each with a random ordering of the variables that gives it nested masks.

    A chain predicts the same variables at all orders, and what one of them sees at order k it still
    sees at k + 1. So noise cancels in the differences between orders.
    """

    rows: Tensor  # [chain]
    shuffled: Tensor  # [chain, position]: variables, leaving out any target.
    has_target: bool

    @classmethod
    def draw(
        cls,
        rows: Tensor,
        n_chains: int,
        n_sources: int,
        has_target: bool,
        generator: torch.Generator,
    ) -> "Chains":
        """Every row serves about equally often."""
        device = generator.device
        rows = rows[torch.randperm(len(rows), generator=generator, device=device)]
        noise = torch.rand(n_chains, n_sources, generator=generator, device=device)
        return cls(
            rows[torch.arange(n_chains, device=device) % len(rows)], noise.argsort(1), has_target
        )

    def __getitem__(self, part: slice) -> "Chains":
        return Chains(self.rows[part], self.shuffled[part], self.has_target)

    @property
    def slots(self) -> Tensor:
        """[chain, slot]: which target is predicted."""
        if self.has_target:
            return torch.zeros_like(self.shuffled[:, :1])
        return self.shuffled[:, :MAX_SLOTS]

    def owners(self, order: int) -> Tensor:
        """[chain, slot]: the variable that is credited with the rise from the order below."""
        return self.shuffled[:, order - 1 : order] if self.has_target else self.slots

    def prefix(self, order: int) -> tuple[Tensor, Tensor]:
        """The variable at this place in the ordering, as one slot, and a mask of those before."""
        visible = torch.zeros_like(self.shuffled, dtype=torch.bool)
        slots = self.shuffled[:, order - 1 : order]
        return slots, visible.scatter_(1, self.shuffled[:, : order - 1], True)

    def masks(self, order: int) -> Iterator[tuple[slice, Tensor]]:
        """Yield runs of slots, with what is visible to them as [chain, variable]."""
        n_chains, n_sources = self.shuffled.shape
        for slots, positions in passes(n_sources, order, self.has_target):
            shape = (n_chains, n_sources + self.has_target)
            visible = torch.zeros(shape, dtype=torch.bool, device=self.rows.device)
            yield slots, visible.scatter_(1, self.shuffled[:, positions], True)


def passes(n_sources: int, order: int, has_target: bool) -> Iterator[tuple[slice, list[int]]]:
    """Yield runs of slots that can share a mask, with the positions that it shows."""
    if has_target:
        yield slice(0, 1), list(range(order))
    else:
        n_slots = min(n_sources, MAX_SLOTS)
        yield from _halved(range(n_slots), list(range(n_slots, n_sources)), order - 1)


def _halved(run: range, others: list[int], n_visible: int) -> Iterator[tuple[slice, list[int]]]:
    """Once the other positions are too few to show, each half of a run is shown to the other."""
    if n_visible <= len(others):
        yield slice(run.start, run.stop), others[:n_visible]
    else:
        left, right = run[: len(run) // 2], run[len(run) // 2 :]
        yield from _halved(left, [*others, *right], n_visible)
        yield from _halved(right, [*others, *left], n_visible)
