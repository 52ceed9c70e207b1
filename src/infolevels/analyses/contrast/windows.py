"""Each subject's rows, treated alike and cut to one length.

What each column is, and how many bins it gets, is settled once for all the subjects. Every estimate
then comes from a *window* with as many rows as the shortest subject has, so that whatever bias too
few rows leave is the same for all. A longer subject has several windows.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from scipy import special

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.options import new_seed
from infolevels.analyses.analysis import Analysis, Requirements
from infolevels.analyses.contrast.columns import with_usable_columns
from infolevels.analyses.contrast.sides import Sides, joined
from infolevels.analyses.options import RepeatedOptions, TableOptions
from infolevels.data.columns import encode, joint_codes
from infolevels.data.covariance import Covariance
from infolevels.data.covariates import discrete_strata, with_quantile_cells
from infolevels.data.dataset import MIN_ROWS, Dataset, take_rows
from infolevels.data.rows import MAX_EXPANDED_CELLS
from infolevels.data.scores import places
from infolevels.estimators.class_encoding import has_class_target
from infolevels.estimators.registry import estimator_named
from infolevels.inference.design import row_design
from infolevels.inference.significance import LEVEL

# A limit on work; and the share of a subject's rows that is not worth a window of its own.
MAX_WINDOWS, SPARE_SHARE = 10, 0.05


@dataclass(frozen=True)
class Subject:
    dataset: Dataset  # all its rows
    trials: Ints | None  # by row, numbered alike in every subject
    windows: list[tuple[Ints, Analysis]]  # each one's rows, and its analysis


@dataclass(frozen=True)
class Cohort:
    analysis: Analysis  # of the tables together
    dataset: Dataset  # likewise, with just the columns that are used
    subjects: list[Subject]
    is_in_time_order: bool = False
    notes: tuple[str, ...] = ()


def as_cohort(
    sides: Sides, target: object, options: RepeatedOptions, requirements: Requirements
) -> Cohort:
    if any(isinstance(table, Covariance) for table in sides.tables):
        return _of_covariances(sides, target, options, requirements)
    roles = {name: options.get(name) for name in ("groups", "given", "weights")}
    table = joined(sides, roles | {"target": target})
    n_trials = 1 if table.trials is None else int(table.trials.max()) + 1
    groups = table.subjects * n_trials + (0 if table.trials is None else table.trials)
    shared = cast(TableOptions, options | {"groups": groups, "n_resamples": None})
    analysis = Analysis(table.frame, target, shared, requirements)
    pooled, rng = analysis.dataset, analysis.rng
    owners, trials = np.divmod(encode("groups", groups).states[pooled.groups], n_trials)
    members: list[Ints] = [np.flatnonzero(owners == place) for place in range(len(sides.tables))]
    if pooled.is_weighted and not analysis.exact:
        members = [rng.permutation(np.repeat(rows, _few_counts(pooled)[rows])) for rows in members]
        pooled = replace(pooled, counts=np.ones_like(pooled.counts))
    length, shortest = min((len(rows), place) for place, rows in enumerate(members))
    if length < (1 if analysis.exact else MIN_ROWS):
        raise InputError(
            f"There are only {length} usable rows in {sides.in_words(shortest)}, and an estimate "
            f"needs {MIN_ROWS}. Leave it out."
        )
    pooled = replace(with_usable_columns(pooled, members), groups=None, times=None)
    treated, bins = _treated_alike(analysis, pooled, length)
    if table.trials is not None:
        treated = replace(treated, groups=trials)

    datasets = [take_rows(treated, rows) for rows in members]
    null = options["null"]
    if null == "auto" and not analysis.exact and any(_is_series(each) for each in datasets):
        null = "shift"  # For all, or those whose memory is just missed would keep its bias.
    subjects, is_balanced = [], _is_balanced(treated, members)
    for dataset in datasets:
        windows: list[Ints] = [np.arange(len(dataset.counts))]
        if not analysis.exact:
            windows = _windows(
                dataset, length, is_series=null == "shift", is_balanced=is_balanced, rng=rng
            )
        own: Any = {"bins": bins, "null": null, "n_jobs": 1, "progress": False}
        parts = [(w, analysis.of(_part(dataset, w), own | {"rng": new_seed(rng)})) for w in windows]
        subjects.append(Subject(dataset, dataset.groups, parts))
    notes = []
    if not analysis.exact and (longest := max(map(len, members))) > length:
        notes.append(
            f"The tables have {length:,} to {longest:,} rows. So that length makes no difference, "
            f"each value is a mean over windows as long as {sides.in_words(shortest)}."
        )
    return Cohort(analysis, pooled, subjects, null == "shift", tuple(notes))


def _of_covariances(
    sides: Sides, target: object, options: RepeatedOptions, requirements: Requirements
) -> Cohort:
    """Their bias is known exactly, so they need no windows."""
    if sides.is_single or not all(isinstance(table, Covariance) for table in sides.tables):
        raise InputError("Covariance matrices have no rows to be units: give one for each subject.")
    own = cast(TableOptions, options | {"n_resamples": None, "n_jobs": 1, "progress": False})
    analyses = [Analysis(table, target, own, requirements) for table in sides.tables]
    if any(each.dataset.names != analyses[0].dataset.names for each in analyses):
        raise InputError("Every covariance matrix needs the same variables, in the same order.")
    subjects = [Subject(a.dataset, None, [(np.arange(len(a.dataset.counts)), a)]) for a in analyses]
    return Cohort(analyses[0], analyses[0].dataset, subjects)


def _few_counts(dataset: Dataset) -> Ints:
    if dataset.total * len(dataset.columns_and_target) > MAX_EXPANDED_CELLS:
        raise InputError("A contrast takes rows one by one, and these weights make too many.")
    return dataset.counts


def _treated_alike(analysis: Analysis, pooled: Dataset, length: int) -> tuple[Dataset, Any]:
    """With each column's kind fixed; and the option `bins` that suits a window."""
    target = pooled.target
    if estimator_named(analysis.options["estimator"]).sees_only_pairs:
        if target is not None and not pooled.target_parts:
            is_class = has_class_target(pooled)
            target = target.as_labels() if is_class else replace(target, looks_continuous=True)
        return replace(pooled, target=target), analysis.options["bins"]
    sample = _part(pooled, np.linspace(0, len(pooled.counts) - 1, length).astype(np.intp))
    chosen = list(zip(pooled.columns_and_target, analysis.bins_for(sample), strict=True))
    columns = [column if n_bins else column.as_labels() for column, n_bins in chosen]
    target = None if target is None else columns.pop()
    bins = {column.name: n_bins for column, n_bins in chosen if n_bins}
    return replace(pooled, columns=tuple(columns), target=target), bins or None


def _is_series(dataset: Dataset) -> bool:
    return row_design(dataset, "auto").time_order is not None


def _part(dataset: Dataset, rows: Ints) -> Dataset:
    """Continuous covariates are cut afresh, into as many cells as these rows support."""
    part = take_rows(dataset, rows) if len(rows) < len(dataset.counts) else dataset
    if part.groups is not None:
        groups = np.unique(part.groups, return_inverse=True)[1]
        part = replace(part, groups=groups if groups.any() else None)
    return with_quantile_cells(replace(part, given=discrete_strata(part), uncut_covariates=()))


def _units(dataset: Dataset) -> tuple[Ints, Ints]:
    """Each row's trial, or else the row itself; and each one's class, if that is all its own."""
    units, target = np.arange(len(dataset.counts)), dataset.target
    if dataset.groups is not None and np.ptp(dataset.groups):
        units = np.unique(dataset.groups, return_inverse=True)[1]
    first_rows = np.unique(units, return_index=True)[1]
    if target is None or target.looks_continuous:
        return units, np.zeros(len(first_rows), np.intp)
    classes = target.codes[first_rows]
    return units, classes * np.array_equal(classes[units], target.codes)


def _is_balanced(pooled: Dataset, members: list[Ints]) -> bool:
    """Whether the subjects' classes are more alike in their shares than random draws would be."""
    if (target := pooled.target) is None or target.looks_continuous:
        return False
    counts = []
    for rows in members:
        trials = rows if pooled.groups is None else pooled.groups[rows]
        is_new = np.unique(joint_codes([trials, target.codes[rows]]), return_index=True)[1]
        counts.append(np.bincount(target.codes[rows[is_new]], minlength=target.n_states))
    expected = np.outer(np.sum(counts, axis=1), np.sum(counts, axis=0)) / np.sum(counts)
    chi_squared = np.sum((counts - expected) ** 2 / expected)
    return bool(special.chdtr((len(counts) - 1) * (target.n_states - 1), chi_squared) < LEVEL)


def _windows(
    dataset: Dataset, length: int, *, is_series: bool, is_balanced: bool, rng: np.random.Generator
) -> list[Ints]:
    """Whole trials at random, stretches of a series, or else rows at random.

    In a balanced design they are balanced too, as the shortest subject's rows are.
    """
    (units, classes), n_rows = _units(dataset), len(dataset.counts)
    keeps_order = is_series and len(classes) == n_rows
    turns: np.ndarray = np.arange(n_rows) if keeps_order else rng.permutation(len(classes))
    if is_balanced:
        by_class = np.lexsort((turns, classes))
        turns = places(classes[by_class])[np.argsort(by_class)]
    in_turn = np.lexsort((units, turns[units]))
    n_windows = min(MAX_WINDOWS, math.ceil(n_rows / length - SPARE_SHARE))
    starts = np.linspace(0, n_rows - length, n_windows).astype(np.intp)
    return [np.sort(in_turn[start : start + length]) for start in starts]
