"""A batch's pairs of variables, and pooling f(φ_i, X_j) over j ≠ i.

f is `second(units)`, and its hidden *units* are `relu(own_i + pair_ij)`, where `own` is
[row, i, width]. Results have that shape too.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from infolevels._kernels import pooling


@dataclass(frozen=True)
class DensePairs:
    """For any device and any kind of variable."""

    pairs: Tensor  # [row, j, i, width]
    others: Tensor  # [row, j, i, 1]: whether j is present, and is not i

    @cached_property
    def n_others(self) -> Tensor:
        return self.others.sum(1)

    def sum_of_units(self, own: Tensor) -> Tensor:
        return (self._units(own) * self.others).sum(1)

    def extreme(self, own: Tensor, second: nn.Linear, sign: int) -> Tensor:
        outputs = (sign * second(self._units(own))).masked_fill(~self.others, -torch.inf)
        return torch.where(self.others.any(1), sign * outputs.amax(1), 0)

    def _units(self, own: Tensor) -> Tensor:
        return (own[:, None] + self.pairs).relu_()


class TabledPairs:
    """As `DensePairs` for discrete variables on the CPU, without building the tensor of pairs."""

    def __init__(self, table: Tensor, codes: Tensor, owners: Tensor) -> None:
        """`table` is [code, i, width], `codes` [row, j] or -1, and `owners` each code's j."""
        self.table, self.codes, self.owners = table, codes, owners
        present = codes >= 0
        self.n_others = (present.sum(1, keepdim=True) - present.long())[..., None]

    @cached_property
    def without_own(self) -> Tensor:
        is_own = functional.one_hot(self.owners, self.table.shape[1]).bool()[..., None]
        return self.table.masked_fill(is_own, -torch.inf).flatten(1)

    def sum_of_units(self, own: Tensor) -> Tensor:
        own = own.expand(len(self.codes), -1, -1)
        sums = _sum_of_units(own.flatten(1).contiguous(), self.without_own, self.codes)
        return sums.view(own.shape)

    def extreme(self, own: Tensor, second: nn.Linear, sign: int) -> Tensor:
        """Only the winning pairs have a gradient, so only they are computed again with one."""
        own, (_, n, width) = own.expand(len(self.codes), -1, -1), self.table.shape
        by_unit = [x.detach().mT.flatten(1).contiguous().numpy() for x in (own, self.table)]
        weights = (sign * second.weight).detach().numpy()
        chosen = pooling.codes_of_maxima(by_unit[0], by_unit[1], self.codes.numpy(), weights)
        winners = torch.from_numpy(chosen).view(-1, width, n).mT.clamp(0)
        pairs = functional.embedding(
            winners * n + torch.arange(n)[:, None], self.table.flatten(0, 1)
        )
        outputs = ((own[:, :, None] + pairs).relu_() * second.weight).sum(-1) + second.bias
        return torch.where(self.n_others > 0, outputs, 0)


class _SumOfUnits(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*inputs)
        return torch.from_numpy(pooling.sum_of_units(*(x.detach().numpy() for x in inputs)))

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor, Tensor, None]:
        arrays = (x.detach().contiguous().numpy() for x in (*ctx.saved_tensors, *upstream))
        by_own, by_table = map(torch.from_numpy, pooling.gradients_of_sum(*arrays))
        return by_own, by_table, None


_sum_of_units: Callable[[Tensor, Tensor, Tensor], Tensor] = _SumOfUnits.apply
