"""Every variable as a few states, for the models that count."""

import math

import numpy as np
import torch
from torch import Tensor

from infolevels.neural.variables import CONTINUOUS, Variables


class Bins:
    """A discrete variable keeps its states. A continuous one is cut into equally likely bins."""

    def __init__(self, variables: Variables, n_bins: int) -> None:
        is_continuous = variables.n_states == CONTINUOUS
        self.n_bins, self.is_continuous = n_bins, torch.as_tensor(is_continuous)
        self.sizes = np.where(is_continuous, n_bins, variables.n_states)
        self.most = int(self.sizes.max())
        marginals = np.pad(variables.probabilities, [(0, 0), (0, n_bins)])[:, : self.most]
        marginals[is_continuous, :n_bins] = 1 / n_bins
        self.marginals = torch.tensor(marginals, dtype=torch.float32)  # [variable, bin]

    def of(self, values: Tensor) -> Tensor:
        """[row, variable], with `most` for a gap."""
        if self.is_continuous.any():
            bins = (torch.special.ndtr(values) * self.n_bins).clamp(max=self.n_bins - 1)
            values = torch.where(self.is_continuous, bins, values)
        return values.nan_to_num(self.most).long()

    def indicators(self, codes: Tensor) -> Tensor:
        """[..., bin], all 0 for a gap."""
        return (codes[..., None] == torch.arange(self.most)).float()

    def log_density(self, of_bin: Tensor, variables: Tensor, values: Tensor) -> Tensor:
        """From the probability of each value's bin, within which it follows its marginal."""
        within = math.log(self.n_bins) - 0.5 * (values**2 + math.log(2 * math.pi))
        return of_bin.log() + torch.where(self.is_continuous[variables], within, 0)
