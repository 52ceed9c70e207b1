"""The library's NID network under the baselines' training, and MLPs on frozen models."""

import torch
from torch import Tensor

from infolevels.neural.nid_network import NIDNetwork, ProbeNetwork
from infolevels.neural.variables import Variables
from reproduce.models.base import Model

PROBE_WIDTH = 128


class NID(Model):
    """Gives the last layer's `leave-one-out` NLL, and each layer's from the marginal on."""

    def __init__(self, variables: Variables, *, n_layers: int, width: int, pooling: str) -> None:
        super().__init__()
        self.network = NIDNetwork(
            variables, n_layers=n_layers, width=width, pooling=pooling, flow=False
        )

    def forward(self, codes: Tensor) -> dict[str, Tensor]:
        nll = -self.network(codes.float())
        return {
            "leave-one-out": nll[:, -1].sum(1),
            "by_variable": nll[:, -1],
            "by_layer": nll.sum(2),
        }

    def loss(self, codes: Tensor) -> Tensor:
        return -self.network(codes.float()).mean()

    def predictions(self, codes: Tensor) -> Tensor:
        return logits(self.network, codes.float())


def logits(network: NIDNetwork, values: Tensor) -> Tensor:
    """Every layer's, as [row, variable, feature]."""
    return torch.cat(network.parameters_by_layer(network.representations(values))[1:], 2)


class Probe(Model):
    """An MLP on a frozen model's outputs, which were computed once and follow a row's codes.

    With `across`, it reads every variable's outputs, as in the paper. Otherwise only its own.
    """

    def __init__(self, variables: Variables, n_features: int, *, across: bool) -> None:
        super().__init__()
        width = PROBE_WIDTH if across else PROBE_WIDTH // 4
        self.network = ProbeNetwork(variables, n_features, width=width, across=across, flow=False)

    def forward(self, rows: Tensor) -> dict[str, Tensor]:
        """`rows` is [row, variable, its code and then its outputs]."""
        return {"nll": -self.network(rows[..., 1:], rows[..., 0]).sum(1)}

    def loss(self, rows: Tensor) -> Tensor:
        return self(rows)["nll"].mean() / rows.shape[1]
