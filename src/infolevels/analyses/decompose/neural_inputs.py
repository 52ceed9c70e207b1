"""One table as the networks read it and as the tests do, and the rows that the user holds out."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels.analyses.analysis import Analysis, Requirements
from infolevels.analyses.options import MeanOptions
from infolevels.data.columns import Column, encode
from infolevels.data.dataset import Dataset
from infolevels.data.table import as_table
from infolevels.inference.holdout import FITTING, SCORING, STOPPING

PARTS: dict[Hashable, int] = {
    False: FITTING,
    True: SCORING,
    "train": FITTING,
    "valid": STOPPING,
    "validation": STOPPING,
    "test": SCORING,
}


@dataclass(frozen=True)
class NeuralAnalyses:
    training: Analysis
    # From a seed. It counts, so it bins continuous columns and evens out gaps.
    testing: Callable[[int], Analysis]
    dataset: Dataset  # What the networks learn.
    parts: Ints | None  # Of each of its rows, if the user chose them.


def neural_analyses(
    data: object, target: object, options: MeanOptions, requirements: Requirements, held_out: object
) -> NeuralAnalyses:
    """`held_out` is prepared as a covariate is, so that it follows the rows that are kept."""
    name = None
    if held_out is not None:
        table = as_table(data)
        if table.names_a_column(held_out):
            name, values = held_out, table.column(table.position("held_out", held_out))
        elif len((vector := table.alongside("held_out vector", held_out)).names) == 1:
            values = vector.column(0)
        else:
            raise InputError("held_out must be a vector, with one value per row.")
        labels = np.array(["train", "valid", "test"])[_parts(encode("held_out", values))]
        options = options | {"given": labels if name is None else [name]}

    def without_parts(dataset: Dataset, *_: object) -> Dataset:
        own = () if name is None else ((name, "held_out", "says which rows are scored"),)
        return replace(dataset, given=None, covariates=(), set_aside=(*dataset.set_aside, *own))

    requirements = replace(requirements, keeps_rare_strata=True)
    training = Analysis(data, target, options, replace(requirements, evens_gaps=False))
    counting = options | {"estimator": "auto", "checkpoint": None, "device": "cpu"}
    for_tests = replace(requirements, adjust=without_parts)
    return NeuralAnalyses(
        training,
        lambda seed: Analysis(data, target, counting | {"rng": seed}, for_tests),
        without_parts(training.dataset),
        None if held_out is None else _parts(training.dataset.covariates[0]),
    )


def _parts(column: Column) -> Ints:
    labels = column.states.tolist()
    if column.n_gaps or not all(label in PARTS for label in labels):
        raise InputError(
            'held_out must be True or False in every row, or else "train", "valid" or "test".'
        )
    return np.array([PARTS[label] for label in labels])[column.codes]
