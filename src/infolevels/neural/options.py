"""The options of every neural estimator, once checked."""

import math
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

import torch

from infolevels._core.checkpoint import checkpoint_path
from infolevels._core.device import choose_device
from infolevels._core.errors import InputError
from infolevels._core.options import choose, generator, new_seed
from infolevels._core.parallel import Workers
from infolevels.neural.keywords import NetworkOptions

DEFAULT_SECONDS = 1100


@dataclass(frozen=True)
class Options:
    flow: bool  # Whether continuous columns get a flow rather than a Gaussian.
    effort: float
    seconds: float
    checkpoint: Path | None
    device: torch.device
    workers: Workers
    seed: int
    seed_was_given: bool


def as_options(keywords: NetworkOptions) -> Options:
    effort, time_limit = _positive("effort", keywords["effort"]), keywords["time_limit"]
    checkpoint, rng = keywords["checkpoint"], keywords["rng"]
    seconds = DEFAULT_SECONDS * max(1, effort) if time_limit is None else time_limit
    return Options(
        flow=choose("likelihood", keywords["likelihood"], {"flow": True, "gaussian": False}),
        effort=effort,
        seconds=_positive("time_limit", seconds),
        checkpoint=None if checkpoint is None else checkpoint_path(checkpoint),
        device=choose_device(keywords["device"]),
        workers=Workers.from_options(keywords["n_jobs"], keywords["progress"]),
        seed=new_seed(generator(rng)),
        seed_was_given=rng is not None,
    )


def _positive(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a finite number above 0, not {value!r}.")
    return float(value)
