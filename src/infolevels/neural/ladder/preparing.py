"""From a dataset to the ladder's table."""

from dataclasses import replace

import numpy as np
import torch

from infolevels._core.arrays import Floats, Ints
from infolevels._core.phrases import listing
from infolevels._core.runner import Runner
from infolevels.data.covariates import discrete_strata
from infolevels.data.dataset import Dataset, take_rows
from infolevels.data.scores import normal_scores
from infolevels.inference.design import NullChoice
from infolevels.inference.holdout import hold_out
from infolevels.inference.lower_order.covariate_terms import covariate_terms
from infolevels.inference.lower_order.filling import filled
from infolevels.inference.lower_order.forecasts import MAX_STATES
from infolevels.inference.lower_order.prediction import Predictions
from infolevels.inference.lower_order.sample import Sample, as_variable
from infolevels.inference.units import independent_units
from infolevels.neural.ladder.responses import BASIS_SIZE, basis
from infolevels.neural.ladder.table import Table
from infolevels.neural.training_data import one_row_per_sample, refuse_duplicate_columns

# Rows × the responses' statistics. A few models of that many numbers are held at once.
MAX_PARAMETERS = 10**8
# Among more strata, a network has too few rows of each to learn how its terms differ there.
MAX_STRATA_READ = 32


def prepared(
    dataset: Dataset,
    null: NullChoice,
    device: torch.device,
    runner: Runner,
    rng: np.random.Generator,
) -> tuple[Table, list[str]]:
    """With notes on what was done to it."""
    refuse_duplicate_columns(dataset)
    dataset = one_row_per_sample(dataset, rng)
    split, notes = hold_out(dataset, rng, null=null), list(dataset.notes)
    if (n_rows := _affordable_rows(dataset)) < dataset.total:
        notes.append(f"Used {n_rows:,} of the {dataset.total:,} rows, drawn at random.")
        kept = np.sort(rng.choice(dataset.total, n_rows, replace=False))
        dataset = take_rows(dataset, kept)
        split = replace(split, parts=split.parts[kept], units=split.units[kept])

    columns, rows = dataset.columns_and_target, np.arange(dataset.total)
    sample = Sample(
        tuple(as_variable(column, rows, column.is_ordered, rng) for column in columns),
        has_target=dataset.target is not None,
        strata=np.unique(dataset.strata, return_inverse=True)[1],
        covariates=covariate_terms(dataset, rows, rng),
        units=independent_units(len(rows), rng),
    )
    sample, originals = filled(sample, runner, rng)
    scores = {
        at: normal_scores(column, rng)
        for at, column in enumerate(columns)
        if column.is_measurement and sample.variables[at].is_ordered
    }
    predictions = Predictions(sample, split.parts, originals, scores)
    table = Table(
        predictions,
        split,
        originals,
        _covariate_features(dataset, rng),
        dataset.times,
        device,
    )
    return table, notes + _notes(dataset, originals)


def _affordable_rows(dataset: Dataset) -> int:
    responses = dataset.columns if dataset.target is None else [dataset.target]
    sizes = [BASIS_SIZE if c.is_measurement else min(c.n_states, MAX_STATES) - 1 for c in responses]
    return MAX_PARAMETERS // max(1, sum(sizes))


def _covariate_features(dataset: Dataset, rng: np.random.Generator) -> Floats:
    features = [np.zeros((dataset.total, 0))]
    for column in dataset.continuous_covariates:
        features.append(basis(torch.as_tensor(normal_scores(column, rng))).numpy())
    if (strata := discrete_strata(dataset)) is not None and strata.n_states <= MAX_STRATA_READ:
        indicators = strata.codes[:, None] == np.arange(strata.n_states)
        features.append(indicators - indicators.mean(axis=0))
    return np.hstack(features)


def _notes(dataset: Dataset, originals: Ints) -> list[str]:
    columns, notes = dataset.columns_and_target, []
    if copies := [columns[at].name for at in np.flatnonzero(originals != range(len(originals)))]:
        notes.append(
            f"Near-copies of earlier columns, whose gain counts as pairwise: {listing(copies)}. "
            "An original is not predicted from its copy, which would hide all else about it."
        )
    if many := [c.name for c in columns if not c.is_measurement and c.n_states > MAX_STATES]:
        notes.append(f"Merged all but the {MAX_STATES - 1} commonest states of {listing(many)}.")
    if dataset.has_gaps:
        notes.append(
            "Gaps were filled from the pairwise model, and are never predicted. A higher-order "
            "term gains nothing in a row that lacks one of its variables, so it reads low."
        )
    return notes
