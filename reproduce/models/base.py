"""What the baselines share: how they read symbols, and how they are trained and scored."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from infolevels.neural.variables import Variables

SCORING_ROWS = 256
# The rate rises over the first share of the steps, and falls to 0 over the last.
WARM_UP, COOL_DOWN = 0.02, 0.3


@dataclass(frozen=True)
class Budget:
    steps: int
    batch_size: int
    learning_rate: float


class Symbols(nn.Module):
    """Rows of codes in, and likelihoods out. At logits of 0, each variable has its marginal."""

    log_marginal: Tensor

    def __init__(self, variables: Variables) -> None:
        super().__init__()
        self.n, self.q = len(variables), int(variables.n_states.max())
        self.size = 1 if self.q == 2 else self.q  # Features, and logits, for each variable.
        log_marginal = torch.tensor(np.log(variables.probabilities), dtype=torch.float32)
        self.register_buffer("log_marginal", log_marginal)

    def features(self, codes: Tensor) -> Tensor:
        """[..., variable, size]. A bit less its mean is ±1 if fair, and near 0 if it is rare."""
        if self.q > 2:
            return functional.one_hot(codes, self.q) - self.log_marginal.exp()
        return 2 * (codes - self.log_marginal[:, 1].exp())[..., None]

    def log_q(self, logits: Tensor, codes: Tensor, variables: Tensor | None = None) -> Tensor:
        """[..., variable]. `variables` says which the last axis holds, if not all in order."""
        base = self.log_marginal if variables is None else self.log_marginal[variables]
        if self.q > 2:
            logits = logits + base
            return logits.gather(-1, codes[..., None])[..., 0] - logits.logsumexp(-1)
        return functional.logsigmoid((2 * codes - 1) * (logits[..., 0] + base.diff()[..., 0]))


class Model(nn.Module):
    """Calling it gives named NLLs, each with rows first. `loss` is what training lowers."""

    def loss(self, codes: Tensor) -> Tensor:
        raise NotImplementedError


def mlp(*sizes: int) -> nn.Sequential:
    layers = [(nn.Linear(a, b), nn.ReLU()) for a, b in pairwise(sizes)]
    return nn.Sequential(*[layer for pair in layers for layer in pair][:-1])


def train(model: Model, rows: Tensor, budget: Budget) -> None:
    """The same for every model: AdamW for a fixed number of steps, and no choice afterwards."""
    weights = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(weights, budget.learning_rate, fused=True)
    model.train()
    for step in range(budget.steps):
        done = (step + 0.5) / budget.steps
        rate = budget.learning_rate * min(1, done / WARM_UP, (1 - done) / COOL_DOWN)
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        model.loss(rows[torch.randint(len(rows), (budget.batch_size,))]).backward()
        optimiser.step()
    model.eval()


@torch.no_grad()
def mean_scores(model: Callable[[Tensor], dict[str, Tensor]], rows: Tensor) -> dict[str, Tensor]:
    parts = [
        {name: nll.double().sum(0) for name, nll in model(part).items()}
        for part in rows.split(SCORING_ROWS)
    ]
    return {
        name: torch.stack([part[name] for part in parts]).sum(0) / len(rows) for name in parts[0]
    }
