"""Mixtures of independent labels, as a start for the unrestricted network.

Rows that a stimulus or a hidden class drives have terms of every order, which a mixture holds in
few parameters. It predicts each variable from the others in closed form.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from infolevels.inference.holdout import FITTING
from infolevels.neural.ladder.responses import Labels, Model
from infolevels.neural.ladder.table import Table

N_ITERATIONS = 8
ROWS_PER_CLASS, MAX_CLASSES = 150, 1024
# Each class has this many rows' worth of the marginals, as a prior.
PRIOR_ROWS = 1.5
# A time in the trial borrows this share of each neighbour's counts.
NEIGHBOUR_SHARE = 0.03
# Rows × classes × pairs of a variable's states, summed over the variables. It limits the classes.
MAX_WORK = 2e11
ROWS_AT_ONCE = 2048


class Mixtures:
    """A mixture is its classes' sums of the features, of which the last counts their rows."""

    def __init__(self, table: Table, rng: np.random.Generator) -> None:
        self._table, self._rng, self._fitting = table, rng, table.rows(FITTING)
        # Near-copies would each want classes of their own.
        self._blocks = [
            block
            for block in table.blocks
            if block.kind.is_label and (block.kind.is_source or table.sample.has_target)
        ]
        work = sum(len(b.variables) * (b.kind.n_statistics + 1) ** 2 for b in self._blocks)
        self._most_classes = MAX_WORK / table.n_rows / max(1, work)
        supported = len(self._fitting) / ROWS_PER_CLASS
        self._n_classes = int(min(supported, MAX_CLASSES, self._most_classes))

    @property
    def can_help(self) -> bool:
        n_labels = sum(len(block.variables) for block in self._blocks)
        has_response = any(block.kind.is_response for block in self._blocks)
        return has_response and n_labels > 2 and self._n_classes > 1

    def of_hidden_classes(self, model: Model) -> Model:
        """By expectation-maximisation, from one row for each class. Each call starts anew."""
        batches = self._fitting.split(ROWS_AT_ONCE)
        # Rows far from the commonest states vary most, and so need the most classes.
        sizes = torch.cat([self._features(rows).sum(1) for rows in batches]).cpu().numpy()
        chances = sizes.astype(np.float64) - 0.7
        seeds = self._rng.choice(len(sizes), self._n_classes, False, chances / chances.sum())
        sums = self._features(self._fitting[seeds])
        for _ in range(N_ITERATIONS):
            weights, sums = self._weights(sums), torch.zeros_like(sums)
            for features in map(self._features, batches):
                sums.addmm_((features @ weights).softmax(1).T, features)
        return self._predicting(model, sums)

    def of_times(self, model: Model) -> Model:
        """With a class for each time in aligned trials. A row's own time is never read."""
        if (times := self._table.times) is None or times.max() >= self._most_classes:
            return model
        known = self._fitting[torch.as_tensor(times, device=self._table.device)[self._fitting] >= 0]
        sums = torch.zeros(times.max() + 1, self._n_features, device=known.device)
        for rows in known.split(ROWS_AT_ONCE):
            classes = torch.as_tensor(times[rows.cpu().numpy()], device=rows.device)
            sums.index_add_(0, classes, self._features(rows))
        padded = functional.pad(sums, (0, 0, 1, 1))
        return self._predicting(model, sums + NEIGHBOUR_SHARE * (padded[2:] + padded[:-2]))

    @property
    def _n_features(self) -> int:
        return 1 + sum(block.means.numel() for block in self._blocks)

    def _features(self, rows: Tensor) -> Tensor:
        parts = [block.features(block.values[rows]).flatten(1) for block in self._blocks]
        return functional.pad(torch.cat(parts, 1), (0, 1), value=1)

    def _chances(self, sums: Tensor) -> list[Tensor]:
        """For each block, by [class, variable, state]."""
        *of_blocks, sizes = sums.split([*(b.means.numel() for b in self._blocks), 1], 1)
        chances = []
        for block, own in zip(self._blocks, of_blocks, strict=True):
            rarer = own.unflatten(1, block.means.shape) + PRIOR_ROWS * block.means
            rarer = rarer / (sizes[..., None] + PRIOR_ROWS)
            chances.append(torch.cat([1 - rarer.sum(2, keepdim=True), rarer], 2).clamp(1e-7))
        return chances

    def _weights(self, sums: Tensor) -> Tensor:
        """[feature, class]: what gives the log posteriors, up to a constant."""
        logs = [own.log() for own in self._chances(sums)]
        slopes = [(own[..., 1:] - own[..., :1]).flatten(1) for own in logs]
        intercepts = sum((own[..., 0].sum(1) for own in logs), (sums[:, -1] + 0.1).log())
        return torch.cat([*slopes, intercepts[:, None]], 1).T

    def _predicting(self, model: Model, sums: Tensor) -> Model:
        """A state's chance goes as the posterior mean of its chance over the observed state's."""
        model, weights, table = dict(model), self._weights(sums), self._table
        for block, own in zip(self._blocks, self._chances(sums), strict=True):
            if not block.kind.is_response:
                continue
            ratios = own[:, :, None] / own[..., None]  # [class, variable, observed, state]
            log_odds = own.new_empty(table.n_rows, *block.means.shape)
            for rows in torch.arange(table.n_rows, device=table.device).split(ROWS_AT_ONCE):
                means = (self._features(rows) @ weights).softmax(1) @ ratios.flatten(1)
                observed = block.values[rows].long()[..., None, None]
                logs = means.unflatten(1, ratios.shape[1:]).take_along_dim(observed, 2).log()
                log_odds[rows] = logs[:, :, 0, 1:] - logs[:, :, 0, :1]
            for place, at in enumerate(block.variables):
                response = model[at]
                assert isinstance(response, Labels)
                marginal = response.log_shares[..., 1:] - response.log_shares[..., :1]
                model[at] = replace(response, parameters=log_odds[:, place : place + 1] - marginal)
        return model
