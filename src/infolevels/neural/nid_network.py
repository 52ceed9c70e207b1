"""The network of Reing, Ver Steeg and Galstyan, section 4.1, and the MLP that probes it."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from infolevels.neural.likelihoods import Likelihoods
from infolevels.neural.nid_pairs import DensePairs, TabledPairs
from infolevels.neural.variables import CONTINUOUS, Variables, constants

SIGNS = {"max": 1, "min": -1}


class PerVariableLinear(nn.Module):
    """[..., variable, input] to [..., variable, output], with separate weights for each."""

    def __init__(self, n_variables: int, n_inputs: int, n_outputs: int, *, zero: bool) -> None:
        super().__init__()
        weights = torch.empty(n_variables, n_inputs, n_outputs).uniform_(-1, 1) / n_inputs**0.5
        self.weight = nn.Parameter(weights * (not zero))
        self.bias = nn.Parameter(torch.zeros(n_variables, n_outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.einsum("...vi,vio->...vo", inputs, self.weight) + self.bias


class Layer(nn.Module):
    """φ_i becomes the pool over j ≠ i of f(φ_i, X_j), where f has two layers."""

    def __init__(self, width: int, pooling: str) -> None:
        super().__init__()
        self.pooling = pooling
        self.first, self.second = nn.Linear(width, width), nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, pairs: DensePairs | TabledPairs) -> Tensor:
        """`states` is [row, i, width]."""
        if self.pooling == "mean":
            return self.norm(pairs.mean(self.first(states), self.second))
        return self.norm(pairs.extreme(self.first(states), self.second, SIGNS[self.pooling]))


class NIDNetwork(nn.Module):
    first_row: Tensor  # Of each variable's states in the embedding.
    owners: Tensor  # The variable behind each of the embedding's rows.
    is_continuous: Tensor
    off_diagonal: Tensor

    def __init__(
        self, variables: Variables, *, n_layers: int, width: int, pooling: str, flow: bool
    ) -> None:
        super().__init__()
        n, n_rows = len(variables), variables.n_states.clip(1)
        is_continuous = variables.n_states == CONTINUOUS
        self.likelihoods = Likelihoods(variables, flow=flow)
        self.start = nn.Parameter(torch.randn(n, width))
        # f's first layer reads X_j as a vector for each (i, j, state), or as a line in its value.
        self.embedding = nn.Parameter(torch.randn(int(n_rows.sum()), n * width))
        self.slopes = nn.Parameter(torch.randn(n, n * width)) if is_continuous.any() else None
        self.layers = nn.ModuleList(Layer(width, pooling) for _ in range(n_layers))
        self.heads = nn.ModuleList(
            PerVariableLinear(n, width, self.likelihoods.size, zero=True)
            for _ in range(n_layers + 1)
        )
        constants(
            self,
            first_row=np.cumsum(n_rows) - n_rows,
            owners=np.repeat(np.arange(n), n_rows),
            is_continuous=is_continuous,
            off_diagonal=~np.eye(n, dtype=bool),
        )

    @property
    def is_tabled(self) -> bool:
        """Whether pairs are looked up in a table of states, as `TabledPairs`, and never built."""
        return self.slopes is None and self.embedding.is_cpu

    def representations(self, values: Tensor) -> list[Tensor]:
        """The start and then each layer's φ, as [row, variable, width]."""
        pairs, states = self._pairs(values), [self.start[None]]
        for layer in self.layers:
            states.append(layer(states[-1], pairs))
        return [state.expand(len(values), -1, -1) for state in states]

    def _pairs(self, values: Tensor) -> DensePairs | TabledPairs:
        present, values = ~values.isnan(), values.nan_to_num()
        codes = torch.where(self.is_continuous, 0, values).long() + self.first_row
        if self.is_tabled:
            table = self.embedding.unflatten(1, self.start.shape)
            return TabledPairs(table, torch.where(present, codes, -1).contiguous(), self.owners)
        pairs = functional.embedding(codes, self.embedding)
        if self.slopes is not None:
            pairs = pairs + (values * self.is_continuous)[..., None] * self.slopes
        others = (present[:, :, None] & self.off_diagonal)[..., None]
        return DensePairs(pairs.unflatten(2, self.start.shape), others)

    def parameters_by_layer(self, states: list[Tensor]) -> list[Tensor]:
        return [head(state) for head, state in zip(self.heads, states, strict=True)]

    def forward(self, values: Tensor) -> Tensor:
        """Log-likelihoods as [row, layer, variable], with 0 for a missing cell.

        Layer 0 is the start, which sees nothing: a marginal as flexible as the conditionals are.
        """
        predictions = self.parameters_by_layer(self.representations(values))
        return torch.stack([self.likelihoods(p, values, ~values.isnan()) for p in predictions], 1)


class ProbeNetwork(nn.Module):
    """An MLP on a frozen network's outputs, which are [row, variable, feature]."""

    def __init__(
        self, variables: Variables, n_features: int, *, width: int, across: bool, flow: bool
    ) -> None:
        super().__init__()
        n = len(variables)
        self.likelihoods = Likelihoods(variables, flow=flow)
        self.hidden: nn.Module = PerVariableLinear(n, n_features, width, zero=False)
        if across:
            self.hidden = nn.Sequential(
                nn.Flatten(), nn.Linear(n * n_features, width), nn.Unflatten(1, (1, width))
            )
        self.head = PerVariableLinear(n, width, self.likelihoods.size, zero=True)

    def forward(self, outputs: Tensor, values: Tensor) -> Tensor:
        """Log-likelihoods as [row, variable]."""
        parameters = self.head(self.hidden(outputs).relu().expand(-1, values.shape[1], -1))
        return self.likelihoods(parameters, values, ~values.isnan())
