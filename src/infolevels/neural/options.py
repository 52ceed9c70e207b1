"""The options that every neural estimator takes."""

import math
from dataclasses import dataclass
from numbers import Real
from os import PathLike
from pathlib import Path

import torch

from infolevels._core.checkpoint import checkpoint_path
from infolevels._core.device import choose_device
from infolevels._core.errors import InputError
from infolevels._core.options import Seed, choose, generator
from infolevels._core.parallel import Workers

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


def as_options(
    *,
    likelihood: str,
    effort: float,
    time_limit: float | None,
    checkpoint: str | PathLike[str] | None,
    device: str,
    n_jobs: int | None,
    progress: bool,
    rng: Seed,
) -> Options:
    effort = _positive("effort", effort)
    seconds = DEFAULT_SECONDS * max(1, effort) if time_limit is None else time_limit
    return Options(
        flow=choose("likelihood", likelihood, {"flow": True, "gaussian": False}),
        effort=effort,
        seconds=_positive("time_limit", seconds),
        checkpoint=None if checkpoint is None else checkpoint_path(checkpoint),
        device=choose_device(device),
        workers=Workers.from_options(n_jobs, progress),
        seed=int(generator(rng).integers(2**63)),
        seed_was_given=rng is not None,
    )


def _positive(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a finite number above 0, not {value!r}.")
    return float(value)
