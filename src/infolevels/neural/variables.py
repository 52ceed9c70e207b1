"""What networks know about the columns beforehand, and how they read a row.

Rows are float tensors of state codes and, for continuous variables, values of about unit variance.
A missing cell is NaN.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from infolevels._core.arrays import Floats, Ints

CONTINUOUS = 0
# Standardising a rare state's indicator any further would let it swamp the other inputs.
MIN_SPREAD = 0.2


@dataclass(frozen=True)
class Variables:
    n_states: Ints  # Or CONTINUOUS.
    probabilities: Floats  # [variable, state]

    @classmethod
    def fitted(cls, values: NDArray[np.float32], n_states: Ints, prior: float) -> "Variables":
        """`prior` is the count that each state has before any row is seen."""
        probabilities = np.zeros((len(n_states), max(2, n_states.max())))
        for i in np.flatnonzero(n_states != CONTINUOUS):
            codes = values[:, i][~np.isnan(values[:, i])].astype(np.intp)
            counts = np.bincount(codes, minlength=n_states[i]) + prior
            probabilities[i, : n_states[i]] = counts / counts.sum()
        return cls(n_states, probabilities)

    def __len__(self) -> int:
        return len(self.n_states)

    def __getitem__(self, chosen: Ints) -> "Variables":
        return Variables(self.n_states[chosen], self.probabilities[chosen])


class Features(nn.Module):
    """Standardised indicators of the states, and 0 for whatever is hidden. A fair bit is ±1."""

    owner: Tensor  # The variable behind each feature.
    state: Tensor
    centre: Tensor
    spread: Tensor
    is_indicator: Tensor

    def __init__(self, variables: Variables) -> None:
        super().__init__()
        states = [range(q) if q > 2 else [1] for q in variables.n_states]
        owner = np.repeat(np.arange(len(variables)), [len(some) for some in states])
        state = np.concatenate(states)
        centre = variables.probabilities[owner, state]
        is_indicator = variables.n_states[owner] > 2
        spread = np.sqrt(centre * (1 - centre)).clip(MIN_SPREAD)
        # However many states a variable has, its features together have about unit variance.
        spread *= np.sqrt(np.bincount(owner)[owner])
        spread[variables.n_states[owner] == CONTINUOUS] = 1
        self.size, self.one_each = len(owner), not is_indicator.any()
        constants(
            self, owner=owner, state=state, centre=centre, spread=spread, is_indicator=is_indicator
        )

    def forward(self, values: Tensor, visible: Tensor) -> Tensor:
        if not self.one_each:
            values, visible = values[:, self.owner], visible[:, self.owner]
            values = torch.where(self.is_indicator, values == self.state, values)
        return torch.where(visible, (values - self.centre) / self.spread, 0)


def constants(module: nn.Module, **arrays: np.ndarray) -> None:
    """Attach arrays that follow the module to its device but are not saved with it."""
    for name, array in arrays.items():
        dtype = torch.float32 if array.dtype.kind == "f" else None
        module.register_buffer(name, torch.tensor(array, dtype=dtype), persistent=False)
