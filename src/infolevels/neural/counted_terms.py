"""Interactions that were found by counting, as a predictor in any context.

A *term* is a subset of variables, cut in two halves. The table of one half's patterns against the
other's, over what independent halves would give, is kept as its leading singular vectors. Where all
of a term's variables but one are visible, that ratio says which states of the last are likely.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from infolevels._core.arrays import Ints
from infolevels.inference.half_tables import leading_factors
from infolevels.neural.bins import Bins

# In a code hundreds of terms give the same answer. A few are enough to outvote an error.
MAX_POOLED = 3
LEAST_RATIO = 1e-3  # A low-rank ratio can be negative.
TERM_CELLS_AT_ONCE = 2**22  # A limit on memory.


@dataclass(frozen=True)
class HalfTable:
    variables: tuple[int, ...]
    strides: Ints  # [half, variable of the whole table]: what each adds to its half's pattern.
    factors: tuple[Tensor, Tensor]  # Each half's, as [pattern, rank].

    @classmethod
    def counted(cls, variables: Sequence[int], codes: Ints, sizes: Ints) -> "HalfTable | None":
        """From `codes[variable, row]`. None if a half has more patterns than there are rows."""
        strides, shape = np.zeros((2, len(sizes)), np.int64), [1, 1]
        for variable in sorted(variables, key=lambda variable: -sizes[variable]):
            half = int(np.argmin(shape))
            strides[half, variable] = shape[half]
            shape[half] *= int(sizes[variable])
            if shape[half] > codes.shape[1]:
                return None
        own = codes[list(variables)]
        own = own[:, (own < sizes[list(variables), None]).all(axis=0)]  # Rows without gaps.
        rows, columns = strides[:, variables] @ own
        table = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)
        left, right = leading_factors(table, table.sum(axis=1), table.sum(axis=0))
        factors = torch.tensor(left, dtype=torch.float32), torch.tensor(right, dtype=torch.float32)
        return cls(tuple(variables), strides, factors)

    @property
    def n_entries(self) -> int:
        return sum(half.numel() for half in self.factors)


@dataclass(frozen=True)
class Pooling:
    """The log-ratios of n terms are summed, and multiplied by `sharpness` / n ** `overlap`."""

    sharpness: float = 1
    overlap: float = 0

    def pooled(self, sums: Tensor, counts: Tensor) -> Tensor:
        return sums * (self.sharpness / counts.clamp(1) ** self.overlap)[..., None]


class CountedTerms:
    """The `tables` come best first. `targets` are the variables that are predicted."""

    def __init__(self, tables: Sequence[HalfTable], bins: Bins, targets: Ints) -> None:
        self.bins, self.targets, self.pooling = bins, torch.as_tensor(targets), Pooling()
        self.subsets = [table.variables for table in tables]
        halves = [half for table in tables for half in table.factors]
        rank = max(half.shape[1] for half in halves)
        self.factors = torch.cat([functional.pad(h, (0, rank - h.shape[1])) for h in halves])
        self.starts = torch.as_tensor(np.cumsum([0, *map(len, halves)])[:-1]).view(-1, 2)
        self.strides = torch.as_tensor(np.array([table.strides for table in tables]))
        self.holds = self.strides.any(1).float()  # [term, variable]
        # [target, choice]: its own terms first, and then others, which never apply.
        own = self.holds[:, self.targets].T
        self.choices = own.argsort(dim=1, descending=True, stable=True)[:, : int(own.sum(1).max())]
        self.is_own = own.gather(1, self.choices) > 0

    def operations(self, n_visible: int) -> float:
        """For one mask, in the units of a network's arithmetic. Look-ups are slow."""
        lookups = self.choices.shape[1] + MAX_POOLED * self.bins.most * self.factors.shape[1]
        return 2 * self.holds.numel() + 500 * lookups

    def sums(self, codes: Tensor, visible: Tensor, slots: Tensor) -> tuple[Tensor, Tensor]:
        """The summed log-ratios as [row, slot, bin], and how many terms each sum has.

        A slot's own variable is never read, even if it is visible.
        """
        size = slots.shape[1] * max(self.choices.shape[1], self.bins.most * self.factors.shape[1])
        pieces = zip(
            *(x.split(math.ceil(TERM_CELLS_AT_ONCE / size)) for x in (codes, visible, slots)),
            strict=True,
        )
        sums, counts = zip(*(self._sums(*piece) for piece in pieces), strict=True)
        return torch.cat(sums), torch.cat(counts)

    def _sums(self, codes: Tensor, visible: Tensor, slots: Tensor) -> tuple[Tensor, Tensor]:
        hidden, variables = ~visible | (codes == self.bins.most), self.targets[slots]
        choices = self.choices[slots]
        n_hidden = (hidden.float() @ self.holds.T).gather(1, choices.flatten(1)).view_as(choices)
        applies = self.is_own[slots] & (n_hidden == hidden.gather(1, variables)[..., None])
        applies &= applies.cumsum(-1, dtype=torch.int16) <= MAX_POOLED
        rows, places, chosen = applies.nonzero().T
        terms, variables = choices[rows, places, chosen], variables[rows, places]

        strides, each = self.strides[terms], torch.arange(len(terms))
        own_strides = strides[each, :, variables]  # 0 for the other half
        known = codes[rows].scatter_(1, variables[:, None], 0)
        patterns = self.starts[terms] + (strides * known[:, None]).sum(-1)
        stride, half = own_strides.max(1)
        last = torch.as_tensor(self.bins.sizes)[variables, None] - 1
        tried = patterns[each, half, None] + stride[:, None] * torch.arange(self.bins.most).minimum(
            last
        )
        ratios = torch.bmm(
            functional.embedding(tried, self.factors),
            self.factors[patterns[each, 1 - half], :, None],
        )[..., 0]
        sums = torch.zeros(slots.numel(), self.bins.most)
        sums.index_add_(0, rows * slots.shape[1] + places, ratios.clamp(LEAST_RATIO).log())
        return sums.view(*slots.shape, -1), applies.sum(-1)

    def evidence(self, values: Tensor, visible: Tensor, slots: Tensor) -> Tensor:
        """[row, slot, bin]: what to add to the log-probabilities of any other model."""
        return self.pooling.pooled(*self.sums(self.bins.of(values), visible, slots))

    def with_marginals(self, evidence: Tensor, values: Tensor, slots: Tensor) -> Tensor:
        """ln q(value) as [row, slot]."""
        variables = self.targets[slots]
        observed = self.bins.of(values).gather(1, variables).clamp(max=self.bins.most - 1)
        q = (evidence + self.bins.marginals.log()[variables]).softmax(-1)
        of_bin = q.gather(2, observed[..., None])[..., 0]
        return self.bins.log_density(of_bin, variables, values.gather(1, variables))
