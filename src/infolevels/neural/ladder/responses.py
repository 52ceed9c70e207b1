"""Predicted variables of one kind, with the present model of them in every row.

That model is an exponential family. Its `parameters` are by [row, variable, statistic], and at 0 it
is the marginal, or for a measurement its regression. A *gain* is a log-likelihood less that of the
marginal.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Self, TypeAlias

import numpy as np
import torch
from scipy import special
from torch import Tensor
from torch.nn import functional

from infolevels._core.arrays import Floats

Rows: TypeAlias = Tensor | slice

# Functions of a normal score: itself, its square, and cosines of its quantile.
BASIS_SIZE, BASIS_LIMIT, BASIS_POINTS = 8, 5.0, 2001
# The rougher a function, the smaller it is, so that it is learnt later and penalised more.
BASIS_SPREADS = 2 / np.arange(2, BASIS_SIZE + 2)
# A regression's errors are cut into cells this wide. One that is predicted within its cell has
# gained about 2.8 nats, so that is the most that the later rungs can add for a measurement.
CELL_WIDTH, N_CELLS = 0.25, 28
CELL_EDGES = CELL_WIDTH * (np.arange(1, N_CELLS) - N_CELLS / 2)
CELL_CENTRES = CELL_WIDTH * (np.arange(N_CELLS) + 0.5 - N_CELLS / 2)


def basis(scores: Tensor) -> Tensor:
    """By [..., function]. They have mean 0, are uncorrelated, and have the `BASIS_SPREADS`."""
    places = (scores.clamp(-BASIS_LIMIT, BASIS_LIMIT) / BASIS_LIMIT + 1) * (BASIS_POINTS // 2)
    return functional.embedding(places.round_().long(), _tables(scores.device)[0])


@cache
def _tables(device: torch.device) -> tuple[Tensor, Tensor]:
    """The basis on a fine grid, and the log of each cell's share of a standard normal."""
    grid = np.linspace(-BASIS_LIMIT, BASIS_LIMIT, BASIS_POINTS)
    cosines = np.cos(np.pi * np.outer(special.ndtr(grid), np.arange(1, BASIS_SIZE - 1)))
    functions = np.column_stack([np.vander(grid, 3, increasing=True), cosines])
    roots = np.sqrt(special.softmax(-(grid**2) / 2))[:, None]
    orthonormal = (np.linalg.qr(roots * functions)[0] / roots)[:, 1:]
    orthonormal *= BASIS_SPREADS
    shares = np.diff(special.ndtr([-np.inf, *CELL_EDGES, np.inf]))
    return singles(orthonormal, device), singles(np.log(shares), device)


def singles(values: Floats, device: torch.device) -> Tensor:
    return torch.as_tensor(np.ascontiguousarray(values, np.float32), device=device)


@dataclass(frozen=True)
class Responses(ABC):
    """Every tensor has the variables along its second axis."""

    parameters: Tensor
    is_present: Tensor  # [row, variable]

    def gains(self, parameters: Tensor, rows: Rows) -> Tensor:
        """[row, variable]: with these `parameters` in place of the rows' own."""
        return self.tilt_gains(parameters, rows)

    @abstractmethod
    def tilt_gains(self, parameters: Tensor, rows: Rows) -> Tensor:
        """The part of those that the parameters bring."""

    @abstractmethod
    def moments(self, rows: Rows) -> tuple[Tensor, Tensor]:
        """[row, variable, statistic]: the statistics less their means, and their variances."""

    @property
    def n_variables(self) -> int:
        return self.parameters.shape[1]

    @property
    def n_statistics(self) -> int:
        return self.parameters.shape[2]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            **{f.name: torch.cat([getattr(p, f.name) for p in parts], 1) for f in fields(cls)}
        )


Model: TypeAlias = dict[int, Responses]  # by variable, each with just the one


@dataclass(frozen=True)
class Labels(Responses):
    """The statistics are indicators of all states but the first, which is the commonest."""

    codes: Tensor  # [row, variable]
    log_shares: Tensor  # [1, variable, state]

    def tilt_gains(self, parameters: Tensor, rows: Rows) -> Tensor:
        codes = self.codes[rows]
        if self.n_statistics == 1:  # The same, in a third of the time.
            log_odds, (of_0, of_1) = parameters[..., 0], self.log_shares.unbind(-1)
            return codes * log_odds - functional.softplus(log_odds + (of_1 - of_0)) - of_0
        logits = functional.pad(parameters, (1, 0))
        own = logits.gather(-1, codes.long()[..., None])[..., 0]
        return own - (logits + self.log_shares).logsumexp(-1)

    def moments(self, rows: Rows) -> tuple[Tensor, Tensor]:
        logits = self.parameters[rows] + (self.log_shares[..., 1:] - self.log_shares[..., :1])
        if self.n_statistics == 1:
            chances = logits.sigmoid()
        else:
            chances = functional.pad(logits, (1, 0)).softmax(-1)[..., 1:]
        return indicators(self.codes[rows], self.n_statistics) - chances, chances * (1 - chances)


def indicators(codes: Tensor, n_statistics: int) -> Tensor:
    return (codes[..., None] == torch.arange(1, n_statistics + 1, device=codes.device)).float()


@dataclass(frozen=True)
class Measurements(Responses):
    """A regression's density, tilted by one factor for each cell of its error.

    That is a proper density however sharp the regression is. The statistics are the basis at the
    normal score that each cell stands for, which is its row's centre plus its slope times `noises`.
    """

    regression_gains: Tensor  # [row, variable], as are the next three
    cells: Tensor
    centres: Tensor
    slopes: Tensor
    noises: Tensor  # [1, variable, cell]
    # [1, variable]: a sharp regression's cells span little of the basis, which is scaled to match.
    scales: Tensor

    def gains(self, parameters: Tensor, rows: Rows) -> Tensor:
        return self.regression_gains[rows] + self.tilt_gains(parameters, rows)

    def tilt_gains(self, parameters: Tensor, rows: Rows) -> Tensor:
        logits = (self._statistics(rows) @ parameters[..., None])[..., 0]
        own = logits.gather(-1, self.cells[rows].long()[..., None])[..., 0]
        total = (logits + _tables(logits.device)[1]).logsumexp(-1)
        return own - total

    def moments(self, rows: Rows) -> tuple[Tensor, Tensor]:
        statistics = self._statistics(rows)
        logits = (statistics @ self.parameters[rows][..., None])[..., 0]
        chances = (logits + _tables(logits.device)[1]).softmax(-1)[..., None, :]
        statistics = statistics - chances @ statistics
        own = statistics.take_along_dim(self.cells[rows].long()[..., None, None], 2)
        return own[:, :, 0], (chances @ statistics**2)[:, :, 0]

    def _statistics(self, rows: Rows) -> Tensor:
        """[row, variable, cell, statistic]"""
        scores = self.centres[rows][..., None] + self.slopes[rows][..., None] * self.noises
        return basis(scores).mul_(self.scales[..., None, None])
