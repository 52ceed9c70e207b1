"""Train one rung's network on top of a model, with sizes and schedules from the table's shape."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from infolevels._core.arrays import Floats
from infolevels.inference.holdout import FITTING, STOPPING
from infolevels.neural.ladder.mixture import Mixture
from infolevels.neural.ladder.networks import (
    Inputs,
    Layout,
    LowerTerms,
    OrderTerms,
    Rung,
    Unrestricted,
)
from infolevels.neural.ladder.responses import N_CELLS, Labels, Model, Responses
from infolevels.neural.ladder.table import Table
from infolevels.neural.stopping import Plan
from infolevels.neural.training import Task, Trainer

Network: TypeAlias = Rung | Mixture

# Counting does the searching, so a network that shows no gain is soon given up.
PLAN = Plan(learning_rate=0.006, search_steps=200, operations=6e12)
BATCH_SIZE, VALIDATED_AT_ONCE = 256, 1024
MAX_VALIDATED_CELLS = 2_000_000
# The lasso's penalty, which holds a weight at 0 until its slope is about so many standard errors.
SPARSITY = 0.5
# A teacher's predictions stand in for this share of the values, and take that of their noise away.
TAUGHT_SHARE = 0.75
MIN_UNITS, MAX_UNITS, STEP_OPERATIONS = 16, 512, 1e9
# Beyond this many weights among main effects, a table gets no networks.
MAX_SLOPES = 2**22
# One operation on each element of a tensor, there and back, is as slow as this many in a product.
ELEMENT_OPERATIONS = 50


@dataclass(frozen=True)
class Design:
    """A network's name and kind. With no members, it has only the terms of `LowerTerms`."""

    name: str
    n_members: int | None  # None if it is unrestricted
    until: float  # the share of the time limit by which it must end
    barred: frozenset[int] = frozenset()  # the responses that it must leave as they are
    effort: float = 1.0
    speed: float = 1.0  # multiplies the learning rate


class NetworkFitter:
    def __init__(self, table: Table, trainer: Trainer) -> None:
        self.table, self.trainer = table, trainer
        self.layout = Layout(table.source_blocks, table.response_blocks, table.covariates.shape[1])
        self._fitting, stopping = table.rows(FITTING), table.rows(STOPPING)
        self._validated = stopping[
            :: math.ceil(len(stopping) * len(table.responses) / MAX_VALIDATED_CELLS)
        ]
        self._n_inputs, self._n_outputs = map(len, self.layout.owners)

    @property
    def is_affordable(self) -> bool:
        return self._n_inputs * self._n_outputs <= MAX_SLOPES

    def fitted(
        self, design: Design, model: Model, teacher: Model | None = None
    ) -> tuple[Model, Floats]:
        """The model with what the network learns, and for a target, each source's part in that."""
        shares = np.zeros(len(self.table.sample.sources))
        if not self.is_affordable:
            return model, shares
        blocks, n_units = self.table.in_blocks(model), self._n_units(design)
        network = self.trainer.build(design.name, lambda: self._network(design, n_units))
        teachers = [] if teacher is None else self.table.in_blocks(teacher)
        self._train(network, design, self._operations(design, n_units), blocks, teachers)
        if self.table.sample.has_target and design.n_members:
            self._credit(network, blocks[0], shares)
        kept = {at: model[at] for at in design.barred & model.keys()}
        return self._applied(network, blocks, model) | kept, shares

    def with_mixture(self, model: Model, sums: Tensor, design: Design | None = None) -> Model:
        """The labels as these classes predict them. With a `design`, couplings are trained too."""
        network = Mixture(self.table, self.layout, model, sums).to(self.table.device)
        blocks = self.table.in_blocks(model)
        if design is not None:
            n_products = network.chances.numel() * (3 * BATCH_SIZE + len(network.fields))
            self._train(network, design, 6 * n_products, blocks, [])
        return self._applied(network, blocks, model)

    def _train(
        self,
        network: Network,
        design: Design,
        step_operations: float,
        blocks: list[Responses],
        teachers: list[Responses],
    ) -> None:
        penalty = SPARSITY / len(self._fitting) ** 0.5 / len(self.table.responses)

        def learn(network: Network, generator: torch.Generator) -> Tensor:
            size, device = (BATCH_SIZE,), generator.device
            drawn = torch.randint(len(self._fitting), size, generator=generator, device=device)
            gain = self._mean_gain(network, blocks, self._fitting[drawn], teachers)
            (penalty * network.size() - gain).backward()
            return gain

        def validate(network: Network) -> Tensor:
            parts = self._validated.split(VALIDATED_AT_ONCE)
            sums = [len(rows) * self._mean_gain(network, blocks, rows) for rows in parts]
            return torch.stack(sums).sum(0, keepdim=True) / len(self._validated)

        schedule = PLAN.slower(design.speed).schedule(
            steps_per_epoch=len(self._fitting) / BATCH_SIZE,
            operations_per_step=round(step_operations),
            effort=self.trainer.options.effort * design.effort,
        )
        task = Task(design.name, schedule, learn, validate, math.inf, self._origin(blocks))
        self.trainer.train(network, task, until=design.until)

    def _network(self, design: Design, n_units: int) -> Rung:
        lower = LowerTerms(self.layout, main_effects=design.n_members != 0)
        if not n_units:
            return Rung(lower, None)
        if design.n_members is None:
            return Rung(lower, Unrestricted(self.layout, n_units))
        return Rung(lower, OrderTerms(self.layout, n_units, design.n_members))

    def _n_units(self, design: Design) -> int:
        """Main effects need units only to vary with the covariates."""
        if design.n_members == 0 or (design.n_members == 1 and not self.layout.n_covariates):
            return 0
        per_unit = self._operations(design, 1) - self._operations(design, 0)
        most = min(STEP_OPERATIONS / per_unit, 8 * self._n_inputs, len(self._fitting) / 16)
        return 2 ** int(math.log2(np.clip(most, MIN_UNITS, MAX_UNITS)))

    def _operations(self, design: Design, n_units: int) -> float:
        """Of one step, roughly."""
        table, n_powers = self.table, design.n_members or 1
        products = (self._n_inputs + self._n_outputs) * n_powers
        elements = 6.0 * n_powers
        for block in table.source_blocks:
            if block.kind.n_statistics > 1:
                elements += 4 * n_powers * len(block.variables)
            elif design.n_members is None and block.kind.is_response:
                elements += 6 * float(block.means.sum())
        outputs = sum(
            block.means.numel() * (10 if block.kind.is_label else 2 * N_CELLS)
            for block in table.response_blocks
        )
        fixed = 6 * self._n_inputs * self._n_outputs + ELEMENT_OPERATIONS * outputs
        return BATCH_SIZE * (fixed + n_units * (6 * products + ELEMENT_OPERATIONS * elements))

    def _parameters(self, network: Network, blocks: list[Responses], rows: Tensor) -> list[Tensor]:
        features = [block.features(block.values[rows]) for block in self.table.source_blocks]
        inputs = Inputs(features, self.table.covariates[rows])
        return network(inputs, [block.parameters[rows] for block in blocks])

    def _mean_gain(
        self,
        network: Network,
        blocks: list[Responses],
        rows: Tensor,
        teachers: Sequence[Responses] = (),
    ) -> Tensor:
        """A gain is linear in the statistics, so a teacher's residuals can be taken out of them."""
        parameters = self._parameters(network, blocks, rows)
        gains = [block.tilt_gains(own, rows) for block, own in zip(blocks, parameters, strict=True)]
        for at, teacher in enumerate(teachers):
            if isinstance(teacher, Labels):  # Mixtures know nothing of measurements.
                gains[at] = gains[at] - TAUGHT_SHARE * (
                    teacher.moments(rows)[0] * parameters[at]
                ).sum(2)
        pairs = zip(blocks, gains, strict=True)
        return torch.cat([own * block.is_present[rows] for block, own in pairs], 1).mean()

    def _credit(self, network: Network, target: Responses, shares: Floats) -> None:
        """Each source's features times their pull on the target's residuals.

        By Euler's theorem on homogeneous functions, that divides a term equally among its members.
        """
        sources = self.table.source_blocks
        for rows in self._validated.split(VALIDATED_AT_ONCE):
            features = [block.features(block.values[rows]).requires_grad_() for block in sources]
            inputs = Inputs(features, self.table.covariates[rows])
            (parameters,) = network(inputs, [target.parameters[rows]])
            pulls = torch.autograd.grad((parameters * target.moments(rows)[0]).sum(), features)
            for block, own, pull in zip(sources, features, pulls, strict=True):
                shares[block.variables] += (
                    ((own.detach() - block.means) * pull).sum((0, 2)).cpu().numpy()
                )

    @torch.no_grad()
    def _applied(self, network: Network, blocks: list[Responses], model: Model) -> Model:
        for rows in torch.arange(self.table.n_rows, device=self.table.device).split(
            VALIDATED_AT_ONCE
        ):
            for block, new in zip(blocks, self._parameters(network, blocks, rows), strict=True):
                block.parameters[rows] = new
        return {
            at: replace(model[at], parameters=block.parameters[:, place : place + 1].clone())
            for block, listed in zip(blocks, self.table.response_blocks, strict=True)
            for place, at in enumerate(listed.variables)
        }

    def _origin(self, blocks: list[Responses]) -> str:
        """A stored network is resumed only on the model that it began from."""
        sizes = [float(block.parameters[self._validated].abs().mean()) for block in blocks]
        return f"{sum(sizes):.3g}"
