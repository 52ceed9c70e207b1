"""Bernoulli, categorical, Gaussian and flow likelihoods, mixed in one table.

The *flow* is a Gaussian warped by a monotone spline, so it can be skewed or have several peaks.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from zuko.transforms import MonotonicRQSTransform

from infolevels.neural.variables import CONTINUOUS, Variables, constants

SPLINE_BINS = 8
SPLINE_BOUND = 4.0
MAX_LOG_SCALE = 8.0
# The probability of a state that does not exist. Exactly 0 would make gradients NaN.
IMPOSSIBLE = 1e-300


class Likelihoods(nn.Module):
    """Each variable's distribution, from `size` parameters. At 0 they give its marginal."""

    log_marginal: Tensor  # [variable, state]
    bernoulli: Tensor
    categorical: Tensor
    continuous: Tensor

    def __init__(self, variables: Variables, *, flow: bool) -> None:
        super().__init__()
        n_states = variables.n_states
        self.flow = flow
        self.most_states = max(2, int(n_states.max()))
        for_continuous = 2 + (3 * SPLINE_BINS - 1) * flow
        self.size = max(for_continuous if q == CONTINUOUS else 1 if q == 2 else q for q in n_states)
        self.size = max(int(self.size), 2 * int((n_states == 1).any()))
        constants(
            self,
            log_marginal=np.log(variables.probabilities[:, : self.most_states].clip(IMPOSSIBLE)),
            bernoulli=np.flatnonzero(n_states == 2),
            categorical=np.flatnonzero((n_states != 2) & (n_states != CONTINUOUS)),
            continuous=np.flatnonzero(n_states == CONTINUOUS),
        )

    @property
    def ceiling(self) -> float:
        """The mean gain over the marginals of predicting every variable perfectly."""
        entropies = -(self.log_marginal.exp() * self.log_marginal).sum(1)
        return math.inf if len(self.continuous) else entropies.mean().item()

    @property
    def skips_unwanted(self) -> bool:
        """Splines are slow on the CPU. On a GPU, shapes that depend on the data would cost more."""
        return self.log_marginal.is_cpu

    def forward(self, parameters: Tensor, values: Tensor, wanted: Tensor) -> Tensor:
        """ln q(value) where `wanted`, and 0 elsewhere. Parameters are [row, variable, size]."""
        values = torch.where(wanted, values, 0)
        log_q = torch.zeros_like(values)
        for family, columns in (
            (self._bernoulli, self.bernoulli),
            (self._categorical, self.categorical),
            (self._continuous, self.continuous),
        ):
            if len(columns) == values.shape[1]:
                log_q = family(parameters, values, wanted)
            elif len(columns):
                log_q[:, columns] = family(*(x[:, columns] for x in (parameters, values, wanted)))
        return torch.where(wanted, log_q, 0)

    def marginal(self, values: Tensor) -> Tensor:
        """ln p(value) with nothing visible, and 0 for a missing cell."""
        codes = values.nan_to_num().clamp(0, self.most_states - 1).long()
        log_p = self.log_marginal.T.gather(0, codes)
        log_p[:, self.continuous] = _log_normal(values[:, self.continuous])
        return torch.where(values.isnan(), 0, log_p)

    def parameters_for(self, rises: Tensor) -> Tensor:
        """What adds `rises[row, variable, state]` to the discrete variables' log-probabilities."""
        parameters = rises.new_zeros(*rises.shape[:2], self.size)
        if len(self.bernoulli):
            parameters[:, self.bernoulli, 0] = rises[:, self.bernoulli, :2].diff()[..., 0]
        if len(self.categorical):
            n_states = min(self.most_states, rises.shape[-1])
            parameters[:, self.categorical, :n_states] = rises[:, self.categorical, :n_states]
        return parameters

    def _bernoulli(self, parameters: Tensor, values: Tensor, wanted: Tensor) -> Tensor:
        base = self.log_marginal[self.bernoulli]
        logits = parameters[..., 0] + (base[:, 1] - base[:, 0])
        return -functional.softplus((1 - 2 * values) * logits)

    def _categorical(self, parameters: Tensor, values: Tensor, wanted: Tensor) -> Tensor:
        logits = parameters[..., : self.most_states] + self.log_marginal[self.categorical]
        return logits.log_softmax(-1).gather(-1, values.long()[..., None])[..., 0]

    def _continuous(self, parameters: Tensor, values: Tensor, wanted: Tensor) -> Tensor:
        log_scale = MAX_LOG_SCALE * torch.tanh(parameters[..., 1] / MAX_LOG_SCALE)
        scores = (values - parameters[..., 0]) * torch.exp(-log_scale)
        if not self.flow:
            return _log_normal(scores) - log_scale
        if not self.skips_unwanted:
            return _log_flow(parameters, scores) - log_scale
        log_q = _log_flow(parameters[wanted], scores[wanted])
        return torch.zeros_like(scores).masked_scatter(wanted, log_q) - log_scale


def _log_flow(parameters: Tensor, scores: Tensor) -> Tensor:
    knots = parameters[..., 2 : 3 * SPLINE_BINS + 1].split(SPLINE_BINS, dim=-1)
    warped, log_slope = MonotonicRQSTransform(*knots, bound=SPLINE_BOUND).call_and_ladj(scores)
    return _log_normal(warped) + log_slope


def _log_normal(scores: Tensor) -> Tensor:
    return -0.5 * (scores**2 + math.log(2 * math.pi))
