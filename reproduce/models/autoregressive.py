"""Models of the joint distribution, which predict each variable from those before it.

Each gives the `joint` NLL, the `last` variable's, and each variable's part as `by_variable`.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional
from zuko.nn import MaskedMLP

from reproduce.models.base import Model, Symbols

RECURRENT_WIDTH = 64
# At PyTorch's starting scale a cell is nearly linear in a bit, and forgets it within a few steps,
# so a long parity has no gradient. A bit's weights and the recurrent ones start this large instead.
BIT_GAIN = 2.0
# A MADE's last variable has to itself only the units of the top degree.
UNITS_PER_DEGREE, MAX_UNITS = 32, 640
# How often a step of MADE-S trains each variable.
APPEARANCES = 2


class Autoregressive(Model):
    symbols: Symbols

    def conditionals(self, codes: Tensor) -> Tensor:
        """ln q(x | those before it), as [ordering, row, place in the ordering]."""
        raise NotImplementedError

    @property
    def orderings(self) -> Tensor:
        """The variable at each [ordering, place]."""
        return torch.arange(self.symbols.n)[None]

    def loss(self, codes: Tensor) -> Tensor:
        return -self.conditionals(codes).mean()

    def forward(self, codes: Tensor) -> dict[str, Tensor]:
        log_q, places = self.conditionals(codes), self.orderings.flatten()
        by_variable = -log_q.new_zeros(codes.shape).index_add(
            1, places, log_q.movedim(1, 0).flatten(1)
        )
        by_variable /= places.bincount()
        # Whole orderings make a mixture. Windows bound the joint entropy, by Shearer's inequality.
        joint = by_variable.sum(1)
        if log_q.shape[2] == self.symbols.n:
            joint = math.log(len(log_q)) - log_q.sum(2).logsumexp(0)
        return {"joint": joint, "last": -log_q[..., -1].mean(0), "by_variable": by_variable}


class Recurrent(Autoregressive):
    """It is told each symbol's position, so that it need not learn to count."""

    def __init__(self, symbols: Symbols, cell: type[nn.RNN | nn.LSTM | nn.GRU]) -> None:
        super().__init__()
        self.symbols = symbols
        self.cell = cell(symbols.size + symbols.n, RECURRENT_WIDTH, batch_first=True)
        self.head = nn.Linear(RECURRENT_WIDTH, symbols.size)
        if symbols.q == 2:
            inputs, recurrent, *_ = self.cell.parameters()
            nn.init.uniform_(inputs[:, 0], -BIT_GAIN, BIT_GAIN)
            for gate in recurrent.detach().split(RECURRENT_WIDTH):
                nn.init.orthogonal_(gate, BIT_GAIN)

    def conditionals(self, codes: Tensor) -> Tensor:
        before = functional.pad(self.symbols.features(codes), (0, 0, 1, -1))
        positions = torch.eye(self.symbols.n).expand(len(codes), -1, -1)
        states = self.cell(torch.cat([before, positions], 2))[0]
        return self.symbols.log_q(self.head(states), codes)[None]


class SeparateMADEs(Autoregressive):
    """MADE, in the columns' order. With an ordering for each variable, MADE-U."""

    def __init__(self, symbols: Symbols, *, n_orderings: int) -> None:
        super().__init__()
        n, size = symbols.n, symbols.size
        self.symbols = symbols
        self._orderings = _random_orderings(n) if n_orderings > 1 else torch.arange(n)[None]
        places = torch.arange(n).repeat_interleave(size)
        self.networks = nn.ModuleList(
            MaskedMLP(places[:, None] > places, [_n_units(n)]) for _ in self._orderings
        )

    @property
    def orderings(self) -> Tensor:
        return self._orderings

    def conditionals(self, codes: Tensor) -> Tensor:
        features = self.symbols.features(codes)
        logits = [
            network(features[:, ordering].flatten(1)).view(features.shape)
            for network, ordering in zip(self.networks, self._orderings, strict=True)
        ]
        in_order = codes[:, self._orderings].movedim(1, 0)
        return self.symbols.log_q(torch.stack(logits), in_order, self._orderings[:, None])


class SharedMADE(Autoregressive):
    """MADE-S: one set of weights for n random orderings, or for the n windows of a given size."""

    mask: Tensor

    def __init__(self, symbols: Symbols, *, window: int | None = None) -> None:
        super().__init__()
        n, size, length = symbols.n, symbols.size, min(window or symbols.n, symbols.n)
        self.symbols, n_units = symbols, _n_units(length)
        self._orderings = (torch.arange(n)[:, None] + torch.arange(length)) % n
        if window is None:
            self._orderings = _random_orderings(n)
        self.inputs, self.outputs = nn.Embedding(n, size * n_units), nn.Embedding(n, size * n_units)
        nn.init.normal_(self.inputs.weight, std=(3 * length * size) ** -0.5)
        nn.init.normal_(self.outputs.weight, std=(3 * n_units) ** -0.5)
        # A bias for each ordering tells the units which inputs they have.
        self.hidden_bias = nn.Parameter(torch.randn(n_units).repeat(n, 1, 1) / length**0.5)
        self.bias = nn.Parameter(torch.zeros(n, size))
        degrees = torch.arange(n_units) % (length - 1)
        places = torch.arange(length).repeat_interleave(size)
        self.register_buffer("mask", places[:, None] <= degrees)

    @property
    def orderings(self) -> Tensor:
        return self._orderings

    def conditionals(self, codes: Tensor, chosen: Tensor | slice = slice(None)) -> Tensor:
        orderings = self._orderings[chosen]
        first = self.inputs(orderings).view(-1, *self.mask.shape) * self.mask
        second = self.outputs(orderings).view(-1, *self.mask.shape) * ~self.mask
        features = self.symbols.features(codes)[:, orderings].movedim(1, 0)
        hidden = torch.baddbmm(self.hidden_bias[chosen], features.flatten(2), first).relu()
        logits = (hidden @ second.mT).view(features.shape) + self.bias[orderings][:, None]
        return self.symbols.log_q(logits, codes[:, orderings].movedim(1, 0), orderings[:, None])

    def loss(self, codes: Tensor) -> Tensor:
        n, length = self._orderings.shape
        return -self.conditionals(codes, torch.randperm(n)[: APPEARANCES * n // length]).mean()


def _random_orderings(n: int) -> Tensor:
    return torch.rand(n, n).argsort(1)


def _n_units(n_variables: int) -> int:
    return min(UNITS_PER_DEGREE * (n_variables - 1), MAX_UNITS)
