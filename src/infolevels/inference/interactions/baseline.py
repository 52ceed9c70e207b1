"""What a scan allows for besides main effects: covariates, structure, time and dependent rows."""

from dataclasses import dataclass, replace

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.phrases import counted
from infolevels.data.columns import encode, joint_codes
from infolevels.data.covariates import discrete_strata
from infolevels.data.dataset import Dataset
from infolevels.estimators import budgets
from infolevels.inference.design import NullChoice, RowDesign, row_design
from infolevels.inference.interactions.classes import like_rows
from infolevels.inference.interactions.structure import Structure, find_structure
from infolevels.inference.locking import is_locked, time_in_trial
from infolevels.inference.units import Units, dependent_units, independent_units
from infolevels.inference.wraparound import series_memory

N_POPULATIONS = 16  # Rows are sorted into so many by their components, to judge their order.


@dataclass(frozen=True, kw_only=True)
class Baseline:
    dataset: Dataset  # With a target, its covariates include the components.
    structure: Structure
    rows: Ints  # the dataset's row behind each one that is modelled
    time: Ints | None  # each of the dataset's rows' place in its trial, if they are locked to it
    units: Units
    is_too_slow: bool  # whether the rows hold too few independent stretches for any test
    notes: tuple[str, ...]


def find_baseline(
    dataset: Dataset,
    *,
    null: NullChoice,
    seeks_structure: bool,
    most_rows: int,
    rng: np.random.Generator,
) -> Baseline:
    rows, notes = _written_out(dataset.counts, most_rows, rng), []
    if len(rows) < dataset.total:
        notes.append(f"The groups were scored and tested on a random {len(rows):,} of the rows.")
    structure = find_structure(dataset, rows) if seeks_structure else Structure(np.empty((0, 0)))
    components = structure.scores
    stratified = _within_populations(dataset, components)
    step = -(-len(dataset.columns) // budgets.DESIGN_COLUMNS)
    narrow = replace(stratified, columns=dataset.columns[::step])
    design = row_design(narrow, null)

    time = _locked_time(narrow, design, is_asked=null == "trials")
    if time is not None and (is_unaligned := time[rows] < 0).any():
        notes.append(f"Left out {counted(is_unaligned.sum(), 'row')} in trials of other lengths.")
        rows = rows[~is_unaligned]
    units, is_too_slow = independent_units(len(rows), rng), False
    if null != "permute" and design.units is not None:
        units = dependent_units(stratified, design, rng).take(rows)
        if not design.has_enough_groups:
            is_too_slow = series_memory(narrow, design, is_in_order=False).is_too_long

    found = tuple(
        replace(encode(f"component {number}", scores), looks_continuous=True)
        for number, scores in enumerate(components.T, start=1)
        if dataset.target is not None
    )
    return Baseline(
        dataset=replace(dataset, covariates=dataset.covariates + found),
        structure=structure,
        rows=rows,
        time=time,
        units=units,
        is_too_slow=is_too_slow,
        notes=(*notes, *design.notes),
    )


def _written_out(counts: Ints, most: int, rng: np.random.Generator) -> Ints:
    if (total := int(counts.sum())) <= most:
        return np.repeat(np.arange(len(counts)), counts)
    chosen = np.sort(rng.choice(total, most, replace=False))
    return np.searchsorted(np.cumsum(counts), chosen, side="right")


def _within_populations(dataset: Dataset, components: Floats) -> Dataset:
    """A cohort that is listed by population would otherwise seem to drift in time."""
    if not components.size:
        return dataset
    populations, labels = like_rows(components, N_POPULATIONS), discrete_strata(dataset)
    strata = joint_codes([populations, *([] if labels is None else [labels.codes])])
    given = encode("covariates", strata).as_labels()
    return replace(dataset, given=given, covariates=(*dataset.covariates, given))


def _locked_time(dataset: Dataset, design: RowDesign, *, is_asked: bool) -> Ints | None:
    """A target that the time fixes is the stimulus itself, and nothing would be left of it."""
    time = time_in_trial(dataset, design, is_asked=is_asked)
    if time is None or design.groups is None or is_asked:
        return time
    if dataset.target is not None:
        aligned = [time[time >= 0], dataset.target.codes[time >= 0]]
        if joint_codes(aligned).max() == joint_codes(aligned[:1]).max():
            return None
    return time if is_locked(dataset, time, design.groups) else None
