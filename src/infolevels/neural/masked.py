"""The masked estimator: split the rows, train the networks, and score every order."""

import time
from dataclasses import dataclass

import numpy as np

from infolevels._core.progress import progress_bar
from infolevels.data.dataset import Dataset
from infolevels.inference.design import NullChoice
from infolevels.neural.backend import child_seed, computing
from infolevels.neural.checkpoint import Checkpoint
from infolevels.neural.fitting import fit_networks
from infolevels.neural.options import Options
from infolevels.neural.scoring import Scores, score_orders
from infolevels.neural.stopping import Record
from infolevels.neural.training import Trainer
from infolevels.neural.training_data import TrainingData, dataset_fingerprint, training_data


@dataclass(frozen=True)
class Estimate:
    data: TrainingData
    scores: Scores
    records: dict[str, Record]


def estimate_gains(
    dataset: Dataset, max_order: int | None, options: Options, null: NullChoice
) -> Estimate:
    started = time.monotonic()
    problem = dataset_fingerprint(dataset, ("masked", options.flow, options.effort))
    checkpoint = Checkpoint.open(options, problem)
    rng = np.random.default_rng(child_seed(checkpoint.seed, "rows"))
    workers = options.workers
    with computing(workers.n_jobs), progress_bar(1, show=workers.show_progress) as advance:
        data = training_data(dataset, null, rng, options.device)
        checkpoint.confirm_split(data.split.parts)
        trainer = Trainer(options, checkpoint, advance, started)
        networks = fit_networks(data, trainer)
        return Estimate(data, score_orders(data, networks, max_order, trainer), trainer.records)
