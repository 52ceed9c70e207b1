"""The masked estimator: split the rows, train the networks, and score every order."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch

from infolevels._core.arrays import Ints
from infolevels._core.progress import progress_bar
from infolevels.data.dataset import Dataset
from infolevels.inference.design import NullChoice
from infolevels.neural.backend import child_seed, computing
from infolevels.neural.checkpoint import Checkpoint
from infolevels.neural.fitting import fit_networks
from infolevels.neural.options import Options
from infolevels.neural.scoring import Scores, score_orders
from infolevels.neural.start import Start, fit_start
from infolevels.neural.stopping import Record
from infolevels.neural.training import Trainer
from infolevels.neural.training_data import TrainingData, dataset_fingerprint, training_data


@dataclass(frozen=True)
class Estimate:
    data: TrainingData
    start: Start
    scores: Scores
    records: dict[str, Record]


@contextmanager
def _single_precision() -> Iterator[None]:
    """Whatever default the caller has set."""
    previous = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        torch.set_default_dtype(previous)


def open_checkpoint(dataset: Dataset, options: Options) -> Checkpoint:
    problem = dataset_fingerprint(dataset, ("masked", options.flow, options.effort))
    return Checkpoint.open(options, problem)


def estimate_gains(
    dataset: Dataset,
    max_order: int | None,
    options: Options,
    *,
    checkpoint: Checkpoint,
    null: NullChoice,
    parts: Ints | None,
    is_dependent: bool,
    started: float,
) -> Estimate:
    """`parts` are the user's, if any. `is_dependent` is whether a test has already shown that."""
    rng = np.random.default_rng(child_seed(checkpoint.seed, "rows"))
    workers = options.workers
    with (
        computing(workers.n_jobs),
        _single_precision(),
        progress_bar(1, show=workers.show_progress) as advance,
    ):
        data = training_data(dataset, null, rng, options.device, parts)
        checkpoint.confirm_split(data.split.parts)
        trainer = Trainer(options, checkpoint, advance, started)
        start = fit_start(data, trainer)
        networks = fit_networks(data, trainer, start)
        scores = score_orders(data, networks, max_order, trainer, proven=is_dependent)
        return Estimate(data, start, scores, trainer.records)
