"""The masked estimator's networks. Each maps rows and their masks to log-likelihoods.

A mask flags the `visible` variables of a row. The `targets` are the variables that a network can
predict, and `wanted` flags the predictions that are needed.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from infolevels._core.arrays import Ints
from infolevels.neural.backend import n_weights
from infolevels.neural.likelihoods import Likelihoods
from infolevels.neural.main_effects import MainEffects
from infolevels.neural.start import NO_START, Start
from infolevels.neural.variables import Features, Variables, constants

# Keeps the many visibility flags from drowning the values at the start of training.
VISIBILITY_SCALE = 0.4
# The gates must learn faster than the networks behind them can unlearn.
GATE_SPEED = 10.0
OPEN_GATE = 4.0


class GatedBlock(nn.Module):
    def __init__(self, width: int, n_units: int) -> None:
        super().__init__()
        self.expand = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * n_units))
        self.contract = nn.Linear(n_units, width)

    def forward(self, state: Tensor) -> Tensor:
        gate, signal = self.expand(state).chunk(2, dim=-1)
        return state + self.contract(functional.silu(gate) * signal)


class SharedNetwork(nn.Module):
    """One gated MLP that predicts any hidden variable from the visible ones.

    For the same work, one wide block learnt codes, Gaussians and spikes better than several did.
    A `blind` one is told only which visible variables are missing, never their values.
    """

    targets: Tensor

    def __init__(
        self,
        variables: Variables,
        targets: Ints,
        *,
        width: int,
        n_units: int,
        flow: bool,
        blind: bool = False,
    ) -> None:
        super().__init__()
        self.blind = blind
        self.features = Features(variables)
        self.likelihoods = Likelihoods(variables[targets], flow=flow)
        self.body = nn.Sequential(
            nn.Linear(self.features.size + len(variables), width),
            GatedBlock(width, n_units),
            nn.LayerNorm(width),
        )
        self.head = nn.Linear(width, len(targets) * self.likelihoods.size)
        for weights in self.head.parameters():
            nn.init.zeros_(weights)
        constants(self, targets=targets)

    def forward(self, values: Tensor, visible: Tensor, wanted: Tensor) -> Tensor:
        """[row, target]. `wanted` has that shape too, and must lie among the hidden cells."""
        return self.likelihoods(self.outputs(values, visible), values[:, self.targets], wanted)

    def outputs(self, values: Tensor, visible: Tensor) -> Tensor:
        """The likelihoods' parameters, as [row, target, parameter]."""
        if self.blind:
            features = (visible & values.isnan())[:, self.features.owner].float()
        else:
            visible = visible & ~values.isnan()
            features = self.features(values, visible)
        flags = VISIBILITY_SCALE * (visible.float() - 0.5)
        parameters = self.head(self.body(torch.cat([features, flags], dim=1)))
        return parameters.unflatten(1, (len(self.targets), -1))


class Specialists(nn.Module):
    """A separate one-hidden-layer network for each target, which is not wired to that target.

    These find long and sparse parities, which a shared network does not. Such a rule is worthless
    once one of its inputs is hidden, so each network has a gate that learns, from the mask alone,
    when to trust it. Every weight has the targets along its first axis.
    """

    targets: Tensor
    other_features: Tensor
    other_variables: Tensor

    def __init__(self, variables: Variables, targets: Ints, *, n_units: int) -> None:
        super().__init__()
        self.features = Features(variables)
        self.likelihoods = Likelihoods(variables[targets], flow=False)
        n, n_inputs, n_outputs = len(targets), self.features.size, self.likelihoods.size
        self.first = _uniform((n, n_inputs, n_units), fan_in=len(variables))
        self.first_bias = _uniform((n, 1, n_units), fan_in=len(variables))
        self.second = _uniform((n, n_units, n_outputs), fan_in=n_units)
        self.second_bias = nn.Parameter(torch.zeros(n, 1, n_outputs))
        self.gate = nn.Parameter(torch.zeros(n, len(variables)))
        self.gate_bias = nn.Parameter(torch.zeros(n))
        constants(
            self,
            targets=targets,
            other_features=(self.features.owner.numpy() != targets[:, None])[..., None],
            other_variables=np.arange(len(variables)) != targets[:, None],
        )

    def forward(self, values: Tensor, visible: Tensor, wanted: Tensor) -> Tensor:
        """[row, target], before the gates."""
        visible = visible & ~values.isnan()
        features = self.features(values, visible).expand(len(self.targets), -1, -1)
        units = torch.baddbmm(self.first_bias, features, self.first * self.other_features).relu_()
        parameters = torch.baddbmm(self.second_bias, units, self.second).transpose(0, 1)
        return self.likelihoods(parameters, values[:, self.targets], wanted)

    def trust(self, values: Tensor, visible: Tensor) -> Tensor:
        """[row, target]: the logit of each gate."""
        hidden, weights = (~visible | values.isnan()).float(), self.gate * self.other_variables
        return OPEN_GATE + GATE_SPEED * functional.linear(hidden, weights, self.gate_bias)

    def adopt(self, trained: "Specialists", kept: Tensor) -> None:
        """Take over the weights of some of another's networks."""
        weights = {name: tensor[kept] for name, tensor in trained.state_dict().items()}
        for name in ("second", "second_bias"):  # The widest likelihood may have been left behind.
            weights[name] = weights[name][..., : self.likelihoods.size]
        self.load_state_dict(weights)


@dataclass(frozen=True)
class Networks:
    shared: SharedNetwork
    specialists: Specialists | None
    gaps_only: SharedNetwork | None
    start: Start = NO_START

    @property
    def n_of_floor(self) -> int:
        """How many of the predictions, from the first, are by main effects."""
        return MainEffects.n_predictions * len(self.start.main_effects)

    def operations(self, n_visible: int) -> float:
        networks = filter(None, (self.shared, self.specialists, self.gaps_only))
        others = [*self.start.models, *filter(None, [self.start.terms])]
        return 2 * sum(map(n_weights, networks)) + sum(
            each.operations(n_visible) for each in others
        )

    def predict(self, values: Tensor, visible: Tensor, slots: Tensor) -> Tensor:
        """ln q(value) as [chain, slot, network], for the chains and slots of `masks`.

        The "networks" are the main effects and densities; the shared one; any specialists, falling
        back first on the marginal and then on the shared one; any counted terms, added first to
        the marginal and then to the shared one; and any that sees only the gaps.
        """
        shared, specialists = self.shared, self.specialists
        targets = values[:, shared.targets]
        wanted = (
            torch.zeros_like(targets, dtype=torch.bool).scatter_(1, slots, True) & ~targets.isnan()
        )
        outputs = shared.outputs(values, visible)
        predictions = [shared.likelihoods(outputs, targets, wanted)]
        if specialists is not None:
            own = specialists.targets - shared.targets[0]
            log_q, trust = (
                specialists(values, visible, wanted[:, own]),
                specialists.trust(values, visible),
            )
            for fallback in (
                specialists.likelihoods.marginal(targets[:, own]),
                predictions[0][:, own],
            ):
                predictions.append(predictions[0].index_copy(1, own, gated(log_q, trust, fallback)))
        parts = [
            model.predict(values.cpu(), visible.cpu(), slots.cpu()).to(values.device)
            for model in self.start.models
        ]
        parts += [log_q.gather(1, slots)[..., None] for log_q in predictions]
        if (terms := self.start.terms) is not None:
            evidence = terms.evidence(values.cpu(), visible.cpu(), slots.cpu())
            alone = terms.with_marginals(evidence, values.cpu(), slots.cpu())
            rises = outputs.new_zeros(*targets.shape, evidence.shape[-1])
            rises.scatter_(1, slots[..., None].expand(evidence.shape), evidence.to(rises.device))
            outputs = outputs + shared.likelihoods.parameters_for(rises)
            together = shared.likelihoods(outputs, targets, wanted).gather(1, slots)
            parts.append(torch.stack([alone.to(values.device), together], -1))
        if self.gaps_only is not None:
            parts.append(self.gaps_only(values, visible, wanted).gather(1, slots)[..., None])
        return torch.cat(parts, -1)


def gated(log_q: Tensor, trust: Tensor, log_fallback: Tensor) -> Tensor:
    """The mixture that gives `log_q` the weight sigmoid(`trust`)."""
    return torch.logaddexp(
        log_q + functional.logsigmoid(trust), log_fallback + functional.logsigmoid(-trust)
    )


def _uniform(shape: tuple[int, ...], fan_in: int) -> nn.Parameter:
    """Initial weights, as `nn.Linear` draws them."""
    return nn.Parameter(torch.empty(shape).uniform_(-1, 1) / fan_in**0.5)
