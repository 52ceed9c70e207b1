"""What is fitted before any network: main effects, joint densities and counted terms.

None of it is saved in a checkpoint. It follows from the seed, so a resumed run fits it again.
"""

import time
from dataclasses import dataclass

import numpy as np
import torch

from infolevels._core.runner import INLINE, Runner
from infolevels.neural.backend import child_seed
from infolevels.neural.counted_terms import CountedTerms
from infolevels.neural.counting import count_terms
from infolevels.neural.latent_trees import LatentTrees, fit_latent_trees
from infolevels.neural.main_effects import MainEffects, fit_main_effects
from infolevels.neural.neighbours import Neighbours, rows_recur
from infolevels.neural.training import Trainer
from infolevels.neural.training_data import TrainingData

UNTIL = 0.2  # As a share of the time limit.


@dataclass(frozen=True)
class Start:
    """These are fitted and evaluated on the CPU, whatever the device."""

    main_effects: tuple[MainEffects, ...] = ()  # The best is last.
    densities: tuple[LatentTrees | Neighbours, ...] = ()
    terms: CountedTerms | None = None
    is_solved: bool = False  # Whether the terms predict nearly all that main effects leave.
    is_complete: bool = False  # Whether the clock allowed all of it.

    @property
    def models(self) -> list[MainEffects | LatentTrees | Neighbours]:
        return [*self.main_effects, *self.densities]


NO_START = Start()


def fit_start(data: TrainingData, trainer: Trainer) -> Start:
    options, seed = trainer.options, trainer.checkpoint.seed

    def is_late() -> bool:
        return time.monotonic() > trainer.started + UNTIL * options.seconds

    if trainer.is_overdue:
        return NO_START
    trainer.show("Fitting main effects", 0)
    main_effects = fit_main_effects(data, is_late)
    densities: list[LatentTrees | Neighbours] = []
    if main_effects and not is_late():  # These are of use only where some pairs are dependent.
        trainer.show("Fitting latent trees", 0.01)
        generator = torch.Generator().manual_seed(child_seed(seed, "densities"))
        if trees := fit_latent_trees(data, options.effort, generator, is_late):
            densities.append(trees)
            if rows_recur(data, trees.entropy):
                densities.append(Neighbours(data, generator))
    trainer.show("Counting", 0.02)
    counted = count_terms(
        data,
        main_effects[-1] if main_effects else None,
        effort=options.effort,
        runner=Runner(options.workers.n_jobs, INLINE.advance),
        rng=np.random.default_rng(child_seed(seed, "counting")),
        is_late=is_late,
    )
    return Start(
        tuple(main_effects), tuple(densities), counted.terms, counted.is_solved, not is_late()
    )
