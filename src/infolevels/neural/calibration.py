"""Choose, for each variable at one order, which network or blend of them to believe, and how far.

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
# The blend starts even, and takes a step for so many cells. With few, it should not go far.
CELLS_PER_STEP, MIN_STEPS, MAX_EM_CELLS = 256, 30, 2**15
MAX_LOG_RATIO = 300  # Its exponential must be finite.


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

    blend: Tensor  # [network]: the shares of a mixture, which counts as one more network.
    networks: Tensor  # [target]
    weights: Tensor  # [target]

    def gains(self, log_ratios: Tensor, targets: Tensor) -> Tensor:
        """Each cell's gain, from ln (q / p) as [cell, network]."""
        ratios = _with_blend(_ratios(log_ratios), self.blend)
        chosen = ratios.gather(1, self.networks[targets, None])[:, 0]
        return _mixed(chosen, self.weights[targets])


def calibrate(log_ratios: Tensor, cells: Cells, *, proven: bool = False) -> Calibration:
    """Choose each target's network and weight from the stopping rows.

    Networks that are `proven`, by a clear gain at the top order, need only beat the marginal here.
    To ask again for a clear gain would zero the low orders, where it is faint, and so make pairwise
    dependence look like higher-order.
    """
    ratios = _ratios(log_ratios)
    blend = _best_blend(ratios[:MAX_EM_CELLS])
    ratios = _with_blend(ratios, blend)
    n_networks = ratios.shape[1]
    # Choice 0 is the marginal.
    networks = torch.tensor([0, *[i for i in range(n_networks) for _ in NETWORK_WEIGHTS]])
    weights = log_ratios.new_tensor([0, *NETWORK_WEIGHTS * n_networks])
    sums = cells.sums(_mixed(ratios[:, networks], weights))  # [batch, target, choice]
    common = _clear_winner(sums.sum(1, keepdim=True), torch.tensor(0), 0 if proven else COMMON_Z)[0]
    choices = _clear_winner(sums, common, OWN_Z)
    return Calibration(blend, networks[choices], weights[choices])


def _clear_winner(sums: Tensor, default: Tensor, min_z: float) -> Tensor:
    """[target]: the best of the choices that beat `default` by `min_z` standard errors."""
    advantages = sums - sums[..., default, None]
    total = advantages.sum(0)
    error = advantages.std(0) * len(sums) ** 0.5
    min_t = special.stdtrit(len(sums) - 1, special.ndtr(min_z))
    best, choice = torch.where(total > min_t * error, total, 0).max(-1)
    return torch.where(best > 0, choice, default)


def _ratios(log_ratios: Tensor) -> Tensor:
    return log_ratios.clamp(-MAX_LOG_RATIO, MAX_LOG_RATIO).exp()


def _best_blend(ratios: Tensor) -> Tensor:
    """The likeliest mixture, by EM. Networks that err in different cells do better together."""
    shares = torch.full_like(ratios[0], 1 / ratios.shape[1])
    for _ in range(max(MIN_STEPS, len(ratios) // CELLS_PER_STEP)):
        shares = shares * ((ratios @ shares).reciprocal() @ ratios) / len(ratios)
    return shares


def _with_blend(ratios: Tensor, blend: Tensor) -> Tensor:
    return torch.cat([ratios, (ratios @ blend)[:, None]], 1)


def _mixed(ratios: Tensor, weights: Tensor) -> Tensor:
    return torch.addcmul(1 - weights, ratios, weights).log_()
