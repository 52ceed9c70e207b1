"""An `NID` network with its rows: how it and its probes are trained and scored, in chunks.

A *probe* is a small network that is trained afterwards on the frozen network's outputs.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from infolevels._core.arrays import Floats
from infolevels.neural.backend import Network, computing
from infolevels.neural.nid_network import NIDNetwork
from infolevels.neural.options import Options
from infolevels.neural.stopping import Plan, Record
from infolevels.neural.training import Task
from infolevels.neural.variables import Variables
from infolevels.neural.vocabulary import Vocabulary

# On a wide table the batch shrinks, since many noisy steps go further than a few exact ones.
BATCH_SIZES, BATCH_ENTRIES = (16, 512), 2**24
# A small table gains nothing from a batch that holds much of it.
MIN_STEPS_PER_EPOCH = 8
# The pair tensor is row × n × n × width, so rows go through in chunks of this many entries.
CHUNK_ENTRIES = 2**22
# A tabled mean builds no pairs. Counting this many copies of φ gives the chunks that ran fastest.
MEAN_COPIES = 12
# An entry of that tensor, or a weight of f applied to one variable, takes about as long in a step
# as this many operations of a large matrix product.
OPERATIONS_PER_ENTRY = 150


@dataclass(frozen=True)
class Fitted:
    options: Options
    vocabulary: Vocabulary
    variables: Variables
    network: NIDNetwork
    fitting: Tensor
    stopping: Tensor
    records: dict[str, Record]

    @property
    def columns(self) -> pd.Index:
        return pd.Index(self.vocabulary.names, name="variable", tupleize_cols=False)

    @property
    def pair_entries(self) -> int:
        return len(self.variables) * self.network.start.numel()

    def chunks(self, values: Tensor) -> tuple[Tensor, ...]:
        network, entries = self.network, self.pair_entries
        if network.is_tabled:  # It builds only the pair that attains each unit's extreme, if any.
            copies = MEAN_COPIES if network.pooling == "mean" else network.start.shape[1]
            entries = copies * network.start.numel()
        return values.split(max(1, CHUNK_ENTRIES // entries))

    def nll(self, data: object, log_q: Callable[[Tensor], Tensor]) -> Floats:
        """The mean over rows of -`log_q`, in the data's units. A column with no values is NaN."""
        values = torch.as_tensor(self.vocabulary.read(data), device=self.options.device)
        with computing(self.options.workers.n_jobs), torch.no_grad():
            sums = torch.stack([log_q(part).cpu().double().sum(0) for part in self.chunks(values)])
        means = sums.sum(0) / (~values.isnan()).sum(0).cpu()
        return np.log(self.vocabulary.spreads) - means.numpy()

    def task(
        self,
        name: str,
        plan: Plan,
        log_q: Callable[[Network, Tensor], Tensor],
        *,
        network_passes: int,
        min_steps: int = 0,
    ) -> Task[Network]:
        """To reach `min_steps`, the plan's operations may be up to doubled."""
        most = min(BATCH_ENTRIES // self.pair_entries, len(self.fitting) // MIN_STEPS_PER_EPOCH)
        batch_size = int(np.clip(most, *BATCH_SIZES))

        def gains(network: Network, values: Tensor) -> Iterator[Tensor]:
            for part in self.chunks(values):
                gain = log_q(network, part).mean() - self.network.likelihoods.marginal(part).mean()
                yield gain * len(part) / len(values)

        def learn(network: Network, generator: torch.Generator) -> Tensor:
            device, total = generator.device, self.fitting.new_zeros(())
            rows = torch.randint(
                len(self.fitting), (batch_size,), generator=generator, device=device
            )
            for gain in gains(network, self.fitting[rows]):
                torch.autograd.backward(-gain)
                total += gain.detach()
            return total

        def validate(network: Network) -> Tensor:
            return torch.stack(list(gains(network, self.stopping))).sum(0, keepdim=True)

        n, width = self.network.start.shape
        entries = batch_size * len(self.network.layers) * n * width * (n + width)
        per_step = OPERATIONS_PER_ENTRY * entries * network_passes // 3
        operations = min(max(plan.operations, min_steps * per_step), 2 * plan.operations)
        schedule = replace(plan, operations=operations).schedule(
            steps_per_epoch=len(self.fitting) / batch_size,
            operations_per_step=per_step,
            effort=self.options.effort,
        )
        return Task(name, schedule, learn, validate, self.network.likelihoods.ceiling)
