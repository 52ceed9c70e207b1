"""A dataset as the masked estimator reads it."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.fingerprint import fingerprint
from infolevels._core.phrases import listing
from infolevels.data.columns import GAP, Column, encode
from infolevels.data.copies import monotone_copies
from infolevels.data.dataset import Dataset, written_out
from infolevels.data.scores import normal_scores, ranks
from infolevels.estimators.counting.formulas import GRASSBERGER
from infolevels.inference.design import NullChoice
from infolevels.inference.holdout import FITTING, Holdout, hold_out, hold_out_as_chosen
from infolevels.neural.variables import CONTINUOUS, Variables

MAX_UNMERGED_STATES = 64
MAX_EXPANDED_ROWS = 2_000_000


@dataclass(frozen=True)
class TrainingData:
    values: Tensor  # [row, variable], with any target last.
    has_target: bool
    split: Holdout
    variables: Variables  # With the marginals of the fitting rows, which networks may know.
    overall: Variables  # With the marginals of all rows, which they are scored against.
    entropies: Floats  # Of each variable, with no states merged.
    has_gaps: bool
    notes: tuple[str, ...]

    @property
    def n_sources(self) -> int:
        return len(self.variables) - self.has_target

    @property
    def targets(self) -> Ints:
        """The variables that are predicted."""
        return np.arange(self.n_sources if self.has_target else 0, len(self.variables))

    @property
    def base_entropy(self) -> float:
        """The mean entropy of a variable, or the entropy of the target."""
        return float(self.entropies[self.targets].mean())

    def rows(self, part: int) -> Tensor:
        return torch.as_tensor(self.split.rows(part), device=self.values.device)

    def evenly_spaced(self, part: int, most: int) -> Tensor:
        """The values of at most so many of a part's rows, on the CPU."""
        rows = self.split.rows(part)
        places = np.linspace(0, len(rows), min(most, len(rows)), endpoint=False).astype(np.intp)
        return self.values[rows[places]].cpu()


def dataset_fingerprint(dataset: Dataset, settings: object) -> str:
    columns = dataset.columns_and_target
    arrays = [ranks(column) if column.is_measurement else column.codes for column in columns]
    arrays += [dataset.counts, *([] if dataset.groups is None else [dataset.groups])]
    kinds = [column.is_measurement for column in columns]
    return fingerprint(arrays, (kinds, dataset.target is None, settings))


def training_data(
    dataset: Dataset,
    null: NullChoice,
    rng: np.random.Generator,
    device: torch.device,
    parts: Ints | None = None,
) -> TrainingData:
    """`parts` has each row's part, if the user chose them."""
    refuse_duplicate_columns(dataset)
    if parts is None:
        dataset = one_row_per_sample(dataset, rng)
        split = hold_out(dataset, rng, null=null)
    else:  # As a covariate, the parts follow their rows.
        dataset = one_row_per_sample(replace(dataset, covariates=(encode("", parts),)), rng)
        (carried,) = dataset.covariates
        split = hold_out_as_chosen(dataset, carried.states[carried.codes], rng, null=null)
    columns = dataset.columns_and_target
    values = np.empty((len(dataset.counts), len(columns)), np.float32, order="F")
    for i, column in enumerate(columns):
        values[:, i] = normal_scores(column, rng) if column.is_measurement else _labels(column)
    n_states = np.array(
        [CONTINUOUS if c.is_measurement else min(c.n_states, MAX_UNMERGED_STATES) for c in columns]
    )
    has_target = dataset.target is not None
    return TrainingData(
        values=torch.as_tensor(values).contiguous().to(device),
        has_target=has_target,
        split=split,
        variables=Variables.fitted(values[split.rows(FITTING)], n_states, prior=0.5),
        overall=Variables.fitted(values, n_states, prior=0),
        entropies=np.array([_entropy(column) for column in columns]),
        has_gaps=dataset.has_gaps,
        notes=(*dataset.notes, *_treatment_notes(columns)),
    )


def _labels(column: Column) -> Floats:
    """Codes run from the commonest state, so the rarest ones are those that merge."""
    return np.where(column.codes == GAP, np.nan, np.minimum(column.codes, MAX_UNMERGED_STATES - 1))


def _entropy(column: Column) -> float:
    """With no states merged, so that this less a network's gain is still an upper bound."""
    if column.is_measurement:
        return 0.5 * math.log(2 * math.pi * math.e)
    counts = np.bincount(column.codes[column.codes != GAP])
    return GRASSBERGER.entropy(counts)


def one_row_per_sample(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    counts = dataset.counts
    if counts.max() == 1:
        return dataset
    if dataset.total > (most := max(MAX_EXPANDED_ROWS, len(counts))):
        counts = rng.binomial(counts, most / dataset.total)
        note = f"Used {counts.sum():,} of the {dataset.total:,} samples, drawn at random."
        dataset = replace(dataset, notes=(*dataset.notes, note))
    return written_out(dataset, counts, rng)


def refuse_duplicate_columns(dataset: Dataset) -> None:
    if copies := monotone_copies(dataset):
        raise InputError(
            f"The continuous columns {copies[0].name!r} and {copies[1].name!r} rank the rows "
            "alike, so they share infinite information. Leave one out (--drop)."
        )


def _treatment_notes(columns: list[Column]) -> list[str]:
    notes = []
    if names := [column.name for column in columns if column.is_measurement]:
        notes.append(
            f"Treated as continuous: {listing(names)}. Only their ranks are used, and entropies "
            "are those of their normal scores."
        )
    if names := [
        c.name for c in columns if not c.is_measurement and c.n_states > MAX_UNMERGED_STATES
    ]:
        notes.append(
            f"Merged all but the {MAX_UNMERGED_STATES - 1} commonest states of {listing(names)}."
        )
    return notes
