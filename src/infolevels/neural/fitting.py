"""Train the masked estimator's networks, with sizes and schedules chosen from the table's shape.

Each network predicts hidden variables from the visible ones, which are its *context*. A *full*
context is all the other variables. A *gain* is a log-likelihood less that of the marginal. Networks
learn from the *fitting* rows, and are checked on the *stopping* rows. After what `start`
fits, the stages are:

1. specialists, one small network for each predicted variable, on full contexts;
2. the shared network, on random contexts;
3. gates, which learn in which contexts to trust the specialists that are worth keeping;
4. if values are missing, a network that sees only where they are.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from infolevels._core.fingerprint import fingerprint
from infolevels.inference.holdout import FITTING, STOPPING
from infolevels.neural.backend import n_weights
from infolevels.neural.masks import training_masks
from infolevels.neural.networks import Networks, SharedNetwork, Specialists, gated
from infolevels.neural.start import Start
from infolevels.neural.stopping import Plan
from infolevels.neural.training import Task, Trainer
from infolevels.neural.training_data import TrainingData
from infolevels.neural.variables import Features

SEARCH = Plan(learning_rate=0.01, search_steps=6000, operations=4e12)
SHARED = Plan(learning_rate=0.005, search_steps=3000, operations=6e13)
GATES = Plan(learning_rate=0.003, search_steps=1000, operations=1e12)
GAPS = Plan(learning_rate=0.01, search_steps=1000, operations=1e12)

SOLVED_EFFORT = (
    0.05  # The share of their effort that networks get where counting has done the work.
)
# By then specialists only learn a small table by heart, and counting has searched it better.
SEARCH_EPOCHS = 40
MAX_SPECIALIST_WEIGHTS = 2**24
MIN_VALIDATED, MAX_VALIDATED = 4096, 16_384
VALIDATED_AT_ONCE = 1024
# A specialist is worth training further only if it rivals the shared network on full contexts.
RIVAL_SHARE = 0.9
MIN_Z = 3.0

# Maps a network, rows and a mask to each cell's gain and its weight, both [row, target].
Objective = Callable[..., tuple[Tensor, Tensor]]


def fit_networks(data: TrainingData, trainer: Trainer, start: Start) -> Networks:
    fitter = _Fitter(data, trainer, start)
    # Specialists only search, but any that a checkpoint holds have been paid for.
    is_needed = not start.is_solved or "specialists" in trainer.checkpoint.records
    candidates = fitter.search() if is_needed else None
    shared = fitter.shared()
    specialists = None if candidates is None else fitter.gates(candidates, shared)
    gaps_only = fitter.gaps_only() if data.has_gaps else None
    return Networks(shared, specialists, gaps_only, start)


class _Fitter:
    def __init__(self, data: TrainingData, trainer: Trainer, start: Start) -> None:
        self.data, self.trainer = data, trainer
        self.main_effects = start.main_effects
        self.effort = trainer.options.effort * (SOLVED_EFFORT if start.is_solved else 1)
        self.fitting = data.rows(FITTING)
        self.n_features = Features(data.variables).size
        self.batch_size = 512 if len(self.fitting) > 5000 else 128
        stopping, generator = data.rows(STOPPING), trainer.generator("stopping rows")
        shuffled = torch.randperm(len(stopping), generator=generator, device=generator.device)
        self.stopping = data.values[stopping[shuffled[:MAX_VALIDATED]]]

    def search(self) -> Specialists | None:
        """Specialists on full contexts, where a parity is easiest to find."""
        n_targets = len(self.data.targets)
        # Rules over many states need more units, and a single target can afford them.
        many_states = self.n_features > 2 * len(self.data.variables)
        n_units = 256 if many_states or self.data.has_target else 64
        n_units = min(n_units, MAX_SPECIALIST_WEIGHTS // (n_targets * self.n_features))
        if n_units < 16:
            return None
        network = self.trainer.build(
            "specialists",
            lambda: Specialists(self.data.variables, self.data.targets, n_units=n_units),
        )
        n_steps = round(SEARCH_EPOCHS * len(self.fitting) / self.batch_size)
        plan = replace(SEARCH, search_steps=min(SEARCH.search_steps, n_steps))
        self._train("specialists", network, _full_context_gains, plan, until=0.3)
        return network

    def shared(self) -> SharedNetwork:
        wide, n_units = self.n_features > 128, min(max(32 * self.n_features, 128), 512)
        network = self._new_shared("shared network", width=256 if wide else 128, n_units=n_units)
        plan = SHARED.slower(0.4) if wide else SHARED
        self._train("shared network", network, _hidden_gains, plan, until=0.72)
        return network

    def gates(self, candidates: Specialists, shared: SharedNetwork) -> Specialists | None:
        if self.trainer.is_overdue:
            return None
        kept = self._promising(candidates, shared)
        if not kept.any():
            return None
        targets, n_units = self.data.targets[kept.cpu().numpy()], candidates.first.shape[-1]
        network = self.trainer.build(
            "gates", lambda: Specialists(self.data.variables, targets, n_units=n_units)
        )
        network.adopt(candidates, kept)
        origin = fingerprint([targets, network.first.detach().cpu().numpy()])
        self._train("gates", network, _gated_gains, GATES, until=0.8, origin=origin)
        return network

    def gaps_only(self) -> SharedNetwork:
        """What the pattern of gaps gives away, which is not information in the values."""
        network = self._new_shared("gap pattern", width=64, n_units=64, blind=True)
        self._train("gap pattern", network, _hidden_gains, GAPS, until=0.83)
        return network

    def _new_shared(
        self, name: str, *, width: int, n_units: int, blind: bool = False
    ) -> SharedNetwork:
        return self.trainer.build(
            name,
            lambda: SharedNetwork(
                self.data.variables,
                self.data.targets,
                width=width,
                n_units=n_units,
                flow=self.trainer.options.flow,
                blind=blind,
            ),
        )

    @torch.no_grad()
    def _promising(self, candidates: Specialists, shared: SharedNetwork) -> Tensor:
        """Which specialists have a significant gain that rivals the shared network's.

        None do if main effects do better overall and none clearly beats them, unless a checkpoint
        already holds their gates.
        """
        values = self.stopping[: VALIDATED_AT_ONCE * 2]
        own_gains = _full_context_gains(candidates, values, ~values.isnan())[0]
        shared_gains, significant = torch.zeros_like(own_gains[0]), _is_significant(own_gains)
        if self.main_effects and "gates" not in self.trainer.checkpoint.records:
            excess = own_gains.cpu() - self.main_effects[-1].full_context_gains(values.cpu())
            if excess.mean() < 0 and not _is_significant(excess).any():
                return torch.zeros_like(significant)
        for i in significant.nonzero()[:, 0].tolist():
            visible = ~values.isnan()
            visible[:, self.data.targets[i]] = False
            shared_gains[i] = _hidden_gains(shared, values, visible)[0][:, i].mean()
        return significant & (own_gains.mean(0) > RIVAL_SHARE * shared_gains)

    def _train(
        self,
        name: str,
        network: SharedNetwork | Specialists,
        objective: Objective,
        plan: Plan,
        *,
        until: float,
        origin: str = "",
    ) -> None:
        separate = isinstance(network, Specialists)

        def masked(values: Tensor, generator: torch.Generator) -> Tensor:
            return training_masks(values.shape, self.data.has_target, generator)

        def learn(network: SharedNetwork | Specialists, generator: torch.Generator) -> Tensor:
            size, device = (self.batch_size,), generator.device
            drawn = torch.randint(len(self.fitting), size, generator=generator, device=device)
            values = self.data.values[self.fitting[drawn]]
            gains, weights = objective(network, values, masked(values, generator))
            gain = (gains * weights).sum() / weights.sum().clamp(1e-6)
            (-gain).backward()
            return gain

        held_out = self.stopping.repeat(math.ceil(MIN_VALIDATED / len(self.stopping)), 1)
        visible = masked(held_out, self.trainer.generator("stopping masks"))

        def validate(network: SharedNetwork | Specialists) -> Tensor:
            parts = zip(*(x.split(VALIDATED_AT_ONCE) for x in (held_out, visible)), strict=True)
            scored = [objective(network, *part) for part in parts]
            gains, weights = (torch.cat(halves) for halves in zip(*scored, strict=True))
            axes = 0 if separate else (0, 1)
            return ((gains * weights).sum(axes) / weights.sum(axes).clamp(1e-6)).view(-1)

        schedule = plan.schedule(
            steps_per_epoch=len(self.fitting) / self.batch_size,
            operations_per_step=6 * self.batch_size * n_weights(network),
            effort=self.effort,
        )
        task = Task(name, schedule, learn, validate, network.likelihoods.ceiling, origin)
        self.trainer.train(network, task, until=until)


def _is_significant(gains: Tensor) -> Tensor:
    return gains.mean(0) > MIN_Z * gains.std(0) / math.sqrt(len(gains))


def _hidden_gains(network: SharedNetwork, values: Tensor, visible: Tensor) -> tuple[Tensor, Tensor]:
    """The gains of the hidden values, weighted by 1 / sqrt(how many their row hides).

    Equal weights for values would neglect the rows that hide few. Equal weights for rows would make
    those rows noisy.
    """
    targets = values[:, network.targets]
    wanted = ~visible[:, network.targets] & ~targets.isnan()
    gains = network(values, visible, wanted) - network.likelihoods.marginal(targets) * wanted
    return gains, wanted / wanted.sum(1, keepdim=True).clamp(1).sqrt()


def _full_context_gains(network: Specialists, values: Tensor, _: Tensor) -> tuple[Tensor, Tensor]:
    targets = values[:, network.targets]
    wanted = ~targets.isnan()
    gains = network(values, ~values.isnan(), wanted) - network.likelihoods.marginal(targets)
    return gains, wanted.float()


def _gated_gains(network: Specialists, values: Tensor, visible: Tensor) -> tuple[Tensor, Tensor]:
    """Every other row keeps its full context, so that what was found there is not forgotten."""
    visible = visible.clone()
    visible[::2].fill_(True)
    targets = values[:, network.targets]
    wanted = ~targets.isnan()
    gains = network(values, visible, wanted) - network.likelihoods.marginal(targets)
    return gated(gains, network.trust(values, visible), torch.zeros_like(gains)), wanted.float()
