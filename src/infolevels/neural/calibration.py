"""Choose, for each variable at one order, which network to believe and how far.

A local difference is n times a difference of mean entropies, so it magnifies any loss from an
overconfident network. Each prediction is therefore mixed with the marginal distribution, and is the
marginal alone unless the stopping rows show a gain. `held_out` defines the terms.
"""

from dataclasses import dataclass

import torch
from scipy import special
from torch import Tensor

NETWORK_WEIGHTS = (0.9999, 0.99, 0.9, 0.7, 0.4, 0.15)
# Standard errors by which all variables together must beat the marginal, and by which one must
# beat the common choice to have its own.
COMMON_Z, OWN_Z = 2.5, 3.0


@dataclass(frozen=True)
class Cells:
    """The values of the table that are predicted, as one list, with missing ones left out."""

    targets: Tensor
    batches: Tensor  # Cells of different batches are independent.
    surprise: Tensor  # -ln p(value), less its mean over all rows of that variable.
    n_targets: int
    n_batches: int

    def sums(self, values: Tensor) -> Tensor:
        """[batch, target, ...]: the totals of values that are [cell, ...]."""
        totals = values.new_zeros(self.n_batches * self.n_targets, *values.shape[1:])
        totals.index_add_(0, self.batches * self.n_targets + self.targets, values)
        return totals.unflatten(0, (self.n_batches, self.n_targets))


@dataclass(frozen=True)
class Calibration:
    """For each target, the chosen network and its weight in the mixture with the marginal."""

    networks: Tensor  # [target]
    weights: Tensor  # [target]

    def gains(self, log_ratios: Tensor, targets: Tensor) -> Tensor:
        """Each cell's gain, from ln (q / p) as [cell, network]."""
        chosen = log_ratios.gather(1, self.networks[targets, None])[:, 0]
        return _mixed(chosen, self.weights[targets])


def calibrate(log_ratios: Tensor, cells: Cells, *, proven: bool = False) -> Calibration:
    """Choose each target's network and weight from the stopping rows.

    Networks that are `proven`, by a clear gain at the top order, need only beat the marginal here.
    To ask again for a clear gain would zero the low orders, where it is faint, and so make pairwise
    dependence look like higher-order.
    """
    n_networks = log_ratios.shape[1]
    # Choice 0 is the marginal.
    networks = torch.tensor([0, *[i for i in range(n_networks) for _ in NETWORK_WEIGHTS]])
    weights = log_ratios.new_tensor([0, *NETWORK_WEIGHTS * n_networks])
    sums = cells.sums(_mixed(log_ratios[:, networks], weights))  # [batch, target, choice]
    common = _clear_winner(sums.sum(1, keepdim=True), torch.tensor(0), 0 if proven else COMMON_Z)[0]
    choices = _clear_winner(sums, common, OWN_Z)
    return Calibration(networks[choices], weights[choices])


def _clear_winner(sums: Tensor, default: Tensor, min_z: float) -> Tensor:
    """[target]: the best of the choices that beat `default` by `min_z` standard errors."""
    advantages = sums - sums[..., default, None]
    total = advantages.sum(0)
    error = advantages.std(0) * len(sums) ** 0.5
    min_t = special.stdtrit(len(sums) - 1, special.ndtr(min_z))
    best, choice = torch.where(total > min_t * error, total, 0).max(-1)
    return torch.where(best > 0, choice, default)


def _mixed(log_ratios: Tensor, weights: Tensor) -> Tensor:
    return torch.logaddexp(log_ratios + weights.log(), torch.log1p(-weights))
