"""The one training loop: AdamW with averaged weights, in rounds that can be resumed.

A *stage* is the training of one network. `stopping` decides how long it lasts.
"""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Generic

import torch
from torch import Tensor

from infolevels.neural.backend import Network, child_seed, initialised
from infolevels.neural.checkpoint import Checkpoint
from infolevels.neural.options import Options
from infolevels.neural.replay import Step, is_replayed, repeatable
from infolevels.neural.stopping import Record, Schedule

SAVE_SECONDS = 5.0
GRACE_SECONDS = 10.0
WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0
MAX_AVERAGED_STEPS = 500


@dataclass(frozen=True)
class Task(Generic[Network]):
    """How to train one network.

    Gains are log-likelihoods less the marginals', in nats per variable, and are maximised.
    """

    name: str
    schedule: Schedule
    # Draws a batch, adds the gradients of its loss to the network's, and returns its gain.
    # It must keep to the rules of `repeatable`.
    learn: Callable[[Network, torch.Generator], Tensor]
    # The gain on the stopping rows: one, or one for each network along the weights' first axis.
    validate: Callable[[Network], Tensor]
    ceiling: float  # The gain of perfect prediction.
    origin: str = ""  # The fingerprint of any weights taken over from an earlier stage.


@dataclass
class Trainer:
    """Trains networks one after another, against one clock and into one checkpoint."""

    options: Options
    checkpoint: Checkpoint
    advance: Callable[[str, float], None]
    started: float
    records: dict[str, Record] = field(default_factory=dict)
    share_shown: float = 0.0

    @property
    def is_overdue(self) -> bool:
        """Well past the limit, so that finishing is no longer worth it."""
        return time.monotonic() > self.started + 1.05 * self.options.seconds + GRACE_SECONDS

    def generator(self, purpose: str) -> torch.Generator:
        seed = child_seed(self.checkpoint.seed, purpose)
        return torch.Generator(self.options.device).manual_seed(seed)

    def build(self, name: str, build: Callable[[], Network]) -> Network:
        return initialised(build, child_seed(self.checkpoint.seed, name), self.options.device)

    def show(self, label: str, share: float) -> None:
        """Move the progress bar up to a share of the whole run."""
        self.advance(label, max(0.0, share - self.share_shown))
        self.share_shown = max(share, self.share_shown)

    def train(self, network: Network, task: Task[Network], *, until: float) -> None:
        """Leave the best weights in `network`, by the time `until`, as a share of the limit."""
        run = _Run(network, task)
        saved = self.checkpoint.records.get(task.name)
        # A stage that began from another's weights starts over if those have since changed.
        if saved is not None and saved["origin"] == task.origin:
            run.restore(Record(**saved), self.checkpoint.stage_tensors(task.name))
        record = self.records[task.name] = run.record
        deadline = self.started + until * self.options.seconds
        first_share, saved_at, saved_steps = self.share_shown, time.monotonic(), record.steps
        while not record.finished and time.monotonic() < deadline:
            seed = child_seed(self.checkpoint.seed, f"{task.name} {record.steps}")
            run.train_round(seed, deadline)
            done = first_share + (until - first_share) * record.share_done(task.schedule)
            self.show(f"Training {task.name}: gain {record.best_gain:.3f}", done)
            if time.monotonic() > saved_at + SAVE_SECONDS:
                self.checkpoint.save(task.name, asdict(record), run.tensors())
                saved_at, saved_steps = time.monotonic(), record.steps
        if record.steps > saved_steps:
            self.checkpoint.save(task.name, asdict(record), run.tensors())
        self.show(f"Training {task.name}", until)
        network.load_state_dict(run.best.state_dict())
        network.zero_grad()  # Gradients would hold on to a graph's memory.


class _Run(Generic[Network]):
    """The weights being trained, their moving average, and the best average so far."""

    def __init__(self, network: Network, task: Task[Network]) -> None:
        self.task, self.live = task, network
        self.average, self.best = copy.deepcopy(network), copy.deepcopy(network)
        device = next(network.parameters()).device
        self.generator = torch.Generator(device)
        # How far a step moves the average. A replay would freeze a Python number.
        self.average_rate = torch.zeros((), dtype=torch.float32, device=device)
        self.optimizer = self._new_optimizer()
        self.step: Step | None = None
        with torch.no_grad():
            self.record = Record(task.origin, task.validate(network).tolist())
        self.record.gain_to_beat = self.record.best_gain

    def _new_optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            self.live.parameters(),
            betas=(0.9, 0.99),
            weight_decay=WEIGHT_DECAY,
            fused=True,
            capturable=is_replayed(self.generator.device),
        )

    def _new_step(self) -> Step:
        """One training step, valid only for the present optimizer and learning rate."""
        # No cycle through `self`: a graph that is collected during a capture would spoil it.
        learn, network, optimizer = self.task.learn, self.live, self.optimizer
        generator, average_rate = self.generator, self.average_rate
        live, average = list(network.parameters()), list(self.average.parameters())

        def step() -> Tensor:
            optimizer.zero_grad(set_to_none=True)
            gain = learn(network, generator).detach()
            torch.nn.utils.clip_grad_norm_(live, MAX_GRADIENT_NORM)
            optimizer.step()
            with torch.no_grad():
                for averaged, weights in zip(average, live, strict=True):
                    averaged.lerp_(weights, average_rate)
            return gain

        return repeatable(step, generator)

    def train_round(self, seed: int, deadline: float) -> None:
        record, schedule = self.record, self.task.schedule
        group, rate = self.optimizer.param_groups[0], record.learning_rate(schedule)
        if self.step is None or group["lr"] != rate:
            group["lr"] = rate
            self.step = self._new_step()
        self.generator.manual_seed(seed)
        gains = []
        for _ in range(schedule.round_steps):
            record.steps += 1
            self.average_rate.fill_(1 / min(MAX_AVERAGED_STEPS, 1 + record.steps / 10))
            gains.append(self.step())
            if time.monotonic() > deadline:
                break
        self._end_round(torch.stack(gains).mean().item())

    @torch.no_grad()
    def _end_round(self, fitting_gain: float) -> None:
        record, gains = self.record, self.task.validate(self.average)
        best_gains = gains.new_tensor(record.best_gains)
        better = (gains > best_gains) & gains.isfinite()
        record.best_gains = torch.where(better, gains, best_gains).tolist()
        for best, new in zip(self.best.parameters(), self.average.parameters(), strict=True):
            best.copy_(torch.where(better.view(-1, *[1] * (new.ndim - 1)), new, best))
        stopping_gain = gains.mean().item()
        diverged = not math.isfinite(fitting_gain + stopping_gain)
        if not diverged:
            record.curve.append([record.steps, fitting_gain, stopping_gain])
        if record.end_round(self.task.schedule, self.task.ceiling, diverged=diverged):
            for network in (self.live, self.average):
                network.load_state_dict(self.best.state_dict())
        if diverged:
            self.optimizer, self.step = self._new_optimizer(), None

    def _networks(self) -> dict[str, Network]:
        unfinished = {"live": self.live, "average": self.average}
        return {"best": self.best, **({} if self.record.finished else unfinished)}

    def tensors(self) -> dict[str, Tensor]:
        parts = {role: network.state_dict() for role, network in self._networks().items()}
        if not self.record.finished:
            parts |= {f"adam {i}": s for i, s in self.optimizer.state_dict()["state"].items()}
        return {f"{role}/{name}": t for role, part in parts.items() for name, t in part.items()}

    def restore(self, record: Record, tensors: dict[str, Tensor]) -> None:
        self.record = record
        parts: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            role, name = key.split("/")
            parts.setdefault(role, {})[name] = tensor.clone()
        for role, network in self._networks().items():
            network.load_state_dict(parts.pop(role))
        moments = {int(role.removeprefix("adam ")): part for role, part in parts.items()}
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})
