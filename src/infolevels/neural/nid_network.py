"""The network of Reing, Ver Steeg and Galstyan, section 4.1, and the MLP that probes it.

A mean over n variables is mostly a constant: what varies between rows shrinks as 1 / √n, the next
layer is nearly linear in it, and no long parity is found. So with mean pooling the network is
*standardised*: the first layer's f is centred and scaled, so that its mean has unit variance.
The constants of its start were chosen in pilot runs on 20-parity and MDS(7,5).
"""

from typing import cast

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor, nn
from torch.nn import functional

from infolevels.neural.likelihoods import Likelihoods
from infolevels.neural.nid_pairs import DensePairs, TabledPairs
from infolevels.neural.variables import CONTINUOUS, Variables, constants

SIGNS = {"max": 1, "min": -1}
# The embedding's standard deviation at the start. Beside φ, which has 1, a large one would blur the
# kinks of the later layers' units. Adam's steps are of one size, so a small one also learns sooner.
EMBEDDING_SPREAD = 0.025
# The first layer's units start this many such deviations above 0, so that none is dead.
FIRST_BIAS = 8.0
# With every kink at 0, a unit is a linear function plus an even one, and blind to odd parities.
BIAS_SPREAD = 0.5
# `marginals` is block-diagonal. Multiplied whole, it would cost n³; so take this many rows at once.
VARIABLES_AT_ONCE = 32


class PerVariableLinear(nn.Module):
    """[..., variable, input] to [..., variable, output], with separate weights for each."""

    def __init__(self, n_variables: int, n_inputs: int, n_outputs: int, *, zero: bool) -> None:
        super().__init__()
        weights = torch.empty(n_variables, n_inputs, n_outputs).uniform_(-1, 1) / n_inputs**0.5
        self.weight = nn.Parameter(weights * (not zero))
        self.bias = nn.Parameter(torch.zeros(n_variables, n_outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        if self.weight.shape[2] == 1:  # A bit's logit: a batch of such thin products is slow.
            return (inputs * self.weight[..., 0]).sum(-1, keepdim=True) + self.bias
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
        own = self.first(states)
        if self.pooling == "mean":
            return self.from_mean(pairs.sum_of_units(own) / pairs.n_others.clamp(1))
        return self.norm(pairs.extreme(own, self.second, SIGNS[self.pooling]))

    def from_mean(self, units: Tensor) -> Tensor:
        """The mean commutes with `second`, which saves n - 1 of its products."""
        return self.norm(self.second(units))


class NIDNetwork(nn.Module):
    first_row: Tensor  # Of each variable's states in the embedding.
    owners: Tensor  # The variable behind each of the embedding's rows.
    is_continuous: Tensor
    off_diagonal: Tensor
    marginals: Tensor  # [j, embedding's row]: the probability of each of j's states.
    first_gain: Tensor  # Saved, so that a checkpoint tells whether its network is standardised.

    def __init__(
        self,
        variables: Variables,
        *,
        n_layers: int,
        width: int,
        pooling: str,
        flow: bool,
        standardised: bool = True,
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
        self.pooling, self.is_standardised = pooling, standardised and pooling == "mean"
        if self.is_standardised:
            # A continuous variable has one row, which stands for its mean.
            probabilities = variables.probabilities + is_continuous[:, None]
            rows = [p[:size] for p, size in zip(probabilities, n_rows, strict=True)]
            constants(self, marginals=block_diag(*rows))
            self.block_sizes = np.add.reduceat(n_rows, range(0, n, VARIABLES_AT_ONCE)).tolist()
            self.register_buffer("first_gain", torch.tensor((n - 1) ** 0.5 / EMBEDDING_SPREAD))
            self._initialise(bits=self.first_row[torch.tensor(variables.n_states == 2)])

    @torch.no_grad()
    def _initialise(self, bits: Tensor) -> None:
        """Start as a plain MLP for each variable, whose input weights are the embedding.

        Uniform weights find a long parity sooner than Gaussian ones. Random matrices would mix them
        into Gaussians, so f's matrices start as identities.
        """
        bound = 3**0.5 * EMBEDDING_SPREAD
        for weights in (self.embedding, self.slopes):
            if weights is not None:
                weights.uniform_(-bound, bound)
        self.embedding[bits + 1] = -self.embedding[bits]  # One weight a bit, not a sum of two.
        for layer in self.layers:
            assert isinstance(layer, Layer)
            for linear in (layer.first, layer.second):
                nn.init.eye_(linear.weight)
            layer.first.bias.normal_(std=BIAS_SPREAD)
        self._first_layer.first.bias.fill_(FIRST_BIAS)

    @property
    def _first_layer(self) -> Layer:
        return cast(Layer, self.layers[0])

    @property
    def is_tabled(self) -> bool:
        """Whether pairs are looked up in a table of states, as `TabledPairs`, and never built."""
        return self.slopes is None and self.embedding.is_cpu

    def representations(self, values: Tensor) -> list[Tensor]:
        """The start and then each layer's φ, as [row, variable, width]."""
        pairs, states = self._pairs(values), [self.start[None]]
        if self.is_standardised:
            states.append(self._standardised_first_layer(pairs, present=~values.isnan()))
        for layer in self.layers[len(states) - 1 :]:
            states.append(layer(states[-1], pairs))
        return [state.expand(len(values), -1, -1) for state in states]

    def _standardised_first_layer(self, pairs: DensePairs | TabledPairs, present: Tensor) -> Tensor:
        """Its φ is the same in every row, so each unit's mean over X_j is known exactly."""
        own = EMBEDDING_SPREAD * self._first_layer.first(self.start)
        units = (own.flatten() + self.embedding).relu().split(self.block_sizes)
        bands = self.marginals.split(VARIABLES_AT_ONCE)
        means = torch.cat(
            [band.split(self.block_sizes, 1)[k] @ units[k] for k, band in enumerate(bands)]
        )
        means = means.unflatten(1, own.shape) * self.off_diagonal[..., None]
        centred = pairs.sum_of_units(own[None]) - torch.tensordot(present.float(), means, 1)
        return self._first_layer.from_mean(centred * (self.first_gain / pairs.n_others.clamp(1)))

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
        n_rows, states = len(states[0]), [states[0][:1], *states[1:]]  # The start's rows are alike.
        pairs = zip(self.heads, states, strict=True)
        return [head(state).expand(n_rows, -1, -1) for head, state in pairs]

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
