"""The ladder's networks. Each gives what to add to the parameters of every block of responses.

A *unit* sums one function of each source. The product of k different sources' functions holds just
those k, so a unit's k-th elementary symmetric polynomial is a sum of terms with k members and no
more. An unrestricted network instead bends the sum. Either way, a response is taken out of every
unit before it is predicted.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from infolevels.neural.ladder.responses import BASIS_SPREADS
from infolevels.neural.ladder.table import Block
from infolevels.neural.variables import constants

_Times: TypeAlias = Callable[..., Tensor]


class Inputs(NamedTuple):
    features: list[Tensor]  # for each block of sources, by [row, variable, statistic]
    covariates: Tensor  # [row, feature]


class Layout:
    """Which blocks a network reads and predicts. It holds no rows, so it is cheap to copy."""

    def __init__(self, sources: Sequence[Block], responses: Sequence[Block], n_covariates: int):
        self.sources = [tuple(block.means.shape) for block in sources]
        self.responses = [tuple(block.means.shape) for block in responses]
        # For each block of responses, its place among the sources, if it has one.
        places = {block.kind: at for at, block in enumerate(sources)}
        self.own = [places.get(block.kind) for block in responses]
        self.means = [block.means.cpu().numpy() for block in sources]
        self.owners = [_owners(sources), _owners(responses)]
        self.n_covariates = n_covariates
        # The standard deviation of a typical feature in each block, or of a measurement's first.
        self.spreads = [[_spread(block) for block in blocks] for blocks in (sources, responses)]
        self.variance = sum(
            float((m * (1 - m)).sum() if block.kind.is_label else len(m) * np.sum(BASIS_SPREADS**2))
            for block, m in zip(sources, self.means, strict=True)
        )


def _spread(block: Block) -> float:
    return float((block.means * (1 - block.means)).mean().sqrt()) if block.kind.is_label else 1.0


def _owners(blocks: Sequence[Block]) -> np.ndarray:
    return np.concatenate([np.repeat(b.variables, b.kind.n_statistics) for b in blocks])


class _Centring(nn.Module):
    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout
        constants(self, **{f"means_{at}": means for at, means in enumerate(layout.means)})

    def centred(self, inputs: Inputs) -> list[Tensor]:
        return [x - getattr(self, f"means_{at}") for at, x in enumerate(inputs.features)]


class LowerTerms(_Centring):
    """Main effects and the covariates' own terms, and the scale of all that came before.

    A higher order changes the best values of those. With no `main_effects`, it reads no source.
    """

    is_other: Tensor
    spreads: Tensor

    def __init__(self, layout: Layout, *, main_effects: bool) -> None:
        super().__init__(layout)
        sources, responses = layout.owners
        self.slopes = nn.Parameter(torch.zeros(len(sources) * main_effects, len(responses)))
        self.own_terms = nn.Parameter(torch.zeros(1 + layout.n_covariates, len(responses)))
        self.log_scales = nn.ParameterList(torch.zeros(n, 1) for n, _ in layout.responses)
        of_sources, of_responses = (
            np.repeat(spreads, [n * size for n, size in shapes])
            for spreads, shapes in zip(
                layout.spreads, (layout.sources, layout.responses), strict=True
            )
        )
        constants(
            self,
            is_other=sources[: len(self.slopes), None] != responses,
            spreads=np.outer(of_sources[: len(self.slopes)], of_responses),
        )
        # Adam moves every weight alike, and together they must not move a response too far.
        self.speed = max(1, layout.variance) ** -0.5

    def size(self) -> Tensor:
        return self.speed * (self.slopes.abs() * self.spreads).sum()

    def forward(self, inputs: Inputs, earlier: list[Tensor]) -> list[Tensor]:
        added = torch.addmm(self.own_terms[0], inputs.covariates, self.own_terms[1:])
        if len(self.slopes):
            features = torch.cat([x.flatten(1) for x in self.centred(inputs)], 1)
            added = torch.addmm(added, features, self.slopes * self.is_other, alpha=self.speed)
        parts = added.split([n * size for n, size in self.layout.responses], 1)
        return [
            torch.addcmul(part.view_as(parameters), parameters, log_scale.exp())
            for part, parameters, log_scale in zip(parts, earlier, self.log_scales, strict=True)
        ]


class _Units(_Centring):
    def __init__(self, layout: Layout, n_units: int, *, degree: int, spread: float) -> None:
        """The units' sums start with a standard deviation of about `spread`."""
        super().__init__(layout)
        self.degree = degree
        scale = spread / max(layout.variance, 1e-6) ** 0.5
        self.first = nn.ParameterList(scale * torch.randn(*s, n_units) for s in layout.sources)
        self.last = nn.ParameterList(torch.zeros(*s, n_units) for s in layout.responses)
        self.of_covariates = nn.Parameter(torch.zeros(layout.n_covariates, n_units))

    def size(self) -> Tensor:
        of_sources, of_responses = (
            torch.cat(
                [spread * w.flatten(0, 1) for w, spread in zip(weights, spreads, strict=True)]
            )
            for weights, spreads in zip((self.first, self.last), self.layout.spreads, strict=True)
        )
        # By unit, from the standard deviations of its sum and of its effect. One that has no effect
        # yet is left its weights, or it would die before it could be of use.
        sums, effects = (
            torch.linalg.vector_norm(w.detach(), dim=0) for w in (of_sources, of_responses)
        )
        slopes = sums ** (self.degree - 1) / math.factorial(self.degree - 1) ** 0.5
        sizes = effects * of_sources.abs().sum(
            0
        ) + sums / self.degree**0.5 * of_responses.abs().sum(0)
        return slopes @ sizes


def _read_out(units: Tensor, weights: Tensor) -> Tensor:
    """[row, variable, statistic], from units that are by [row] or by [row, variable]."""
    if units.ndim == 3:
        return torch.einsum("rvu,vsu->rvs", units, weights)
    return (units @ weights.flatten(0, 1).T).unflatten(1, weights.shape[:2])


class OrderTerms(_Units):
    """Terms with just so many members. The covariates, which are no members, scale them."""

    def __init__(self, layout: Layout, n_units: int, n_members: int) -> None:
        super().__init__(layout, n_units, degree=n_members, spread=0.25 * n_members)

    def forward(self, inputs: Inputs) -> list[Tensor]:
        pairs = zip(self.centred(inputs), self.first, strict=True)
        powers = [_powers(x, weights, self.degree) for x, weights in pairs]
        sums = [sum(block[m][0] for block in powers) for m in range(self.degree)]
        polynomials = [1 + inputs.covariates @ self.of_covariates]
        for degree in range(1, self.degree + 1):  # Newton's identities
            terms = ((-1) ** m * polynomials[-1 - m] * sums[m] for m in range(degree))
            polynomials.append(sum(terms) / degree)  # type: ignore[arg-type]
        outputs = []
        for own, weights in zip(self.layout.own, self.last, strict=True):
            output = _read_out(polynomials[-1], weights)
            # To take a variable out is to divide by its factor, which gives an alternating series.
            for m, (_, times) in enumerate([] if own is None else powers[own]):
                output = output - (-1) ** m * times(polynomials[-2 - m], weights)
            outputs.append(output)
        return outputs


def _powers(features: Tensor, first: Tensor, highest: int) -> list[tuple[Tensor, _Times]]:
    """For each power of the sources' functions: their sum, and what reads out with each one's."""
    found: list[tuple[Tensor, _Times]] = []
    if features.shape[2] == 1:  # Then a function is a number times a weight, so no row needs all.
        for m in range(1, highest + 1):
            x, w = features**m, first**m
            found.append(
                (x[..., 0] @ w[:, 0], lambda u, last, x=x, w=w: x * _read_out(u, last * w))
            )
        return found
    power = functions = torch.einsum("rvs,vsu->rvu", features, first)
    for m in range(highest):
        power = power * functions if m else power
        found.append((power.sum(1), lambda u, last, p=power: _read_out(u[:, None] * p, last)))
    return found


class Unrestricted(_Units):
    """A network with one hidden layer."""

    def __init__(self, layout: Layout, n_units: int) -> None:
        super().__init__(layout, n_units, degree=1, spread=1)
        self.bias = nn.Parameter(torch.zeros(n_units))

    def forward(self, inputs: Inputs) -> list[Tensor]:
        """A response is taken out by giving it the features 0."""
        sums = torch.addmm(self.bias, inputs.covariates, self.of_covariates)
        for x, weights in zip(self.centred(inputs), self.first, strict=True):
            sums = torch.addmm(sums, x.flatten(1), weights.flatten(0, 1))
        outputs = []
        for own, weights in zip(self.layout.own, self.last, strict=True):
            if own is None:
                outputs.append(_read_out(functional.silu(sums), weights))
            else:
                outputs.append(self._left_out(sums, inputs.features[own], self.first[own], weights))
        return outputs

    @property
    def shares_passes(self) -> bool:
        """Bits that are 0 already can share one. On a GPU, shapes must not depend on the data."""
        return self.bias.is_cpu

    def _left_out(self, sums: Tensor, features: Tensor, first: Tensor, last: Tensor) -> Tensor:
        if features.shape[2] > 1 or not self.shares_passes:
            own = torch.einsum("rvs,vsu->rvu", features, first)
            return _read_out(functional.silu(sums[:, None] - own), last)
        rows, variables = features[..., 0].nonzero().T
        units = functional.silu(sums.index_select(0, rows) - first[:, 0].index_select(0, variables))
        of_ones = (units * last[:, 0].index_select(0, variables)).sum(1, keepdim=True)
        return _read_out(functional.silu(sums), last).index_put((rows, variables), of_ones)


class Rung(nn.Module):
    """Maps the responses' earlier parameters to their new ones."""

    def __init__(self, lower: LowerTerms, units: OrderTerms | Unrestricted | None) -> None:
        super().__init__()
        self.lower, self.units = lower, units

    def size(self) -> Tensor:
        """The L1 norm of the weights, each times the noise that one row brings to its slope."""
        return self.lower.size() + (0 if self.units is None else self.units.size())

    def forward(self, inputs: Inputs, earlier: list[Tensor]) -> list[Tensor]:
        parameters = self.lower(inputs, earlier)
        if self.units is None:
            return parameters
        return [own + added for own, added in zip(parameters, self.units(inputs), strict=True)]
