"""With one table a side, its trials or blocks stand in for subjects, through pseudo-values.

A trial is often too short for an estimate of its own. Leaving each out in turn shows how much it
moves the table's estimate (Tukey, "Bias and Confidence in Not-quite Large Samples").
"""

from itertools import starmap

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels.analyses.contrast.quantities import Quantities
from infolevels.analyses.contrast.windows import Cohort, Subject
from infolevels.data.dataset import MIN_GROUPS
from infolevels.estimators import budgets
from infolevels.estimators.gains import ROUNDING_NATS
from infolevels.inference.design import row_design
from infolevels.inference.units import dependent_units


def folds_of(cohort: Cohort, *, paired: bool, rng: np.random.Generator) -> tuple[list[Ints], str]:
    """For each table, each row's fold; and what the folds keep whole, in a word."""
    first, second = cohort.subjects
    folds, units = zip(*(_folds(each, cohort, rng) for each in (first, second)), strict=True)
    if not paired:
        return list(folds), " or ".join(dict.fromkeys(units))
    if first.trials is not None and second.trials is not None and units[0] == "trials":
        if not np.array_equal(np.unique(first.trials), np.unique(second.trials)):
            raise InputError("Paired tables need the same trials. Keep those that both have.")
        by_trial = np.zeros(first.trials.max() + 1, np.intp)
        by_trial[first.trials] = folds[0]
        return [folds[0], by_trial[second.trials]], units[0]
    if len(folds[0]) != len(folds[1]):
        raise InputError(
            f"Two tables are paired row by row, but these have {len(folds[0]):,} and "
            f"{len(folds[1]):,} usable rows. Name their trials with groups= (--groups)."
        )
    return [folds[0], folds[0]], units[0]


def _folds(subject: Subject, cohort: Cohort, rng: np.random.Generator) -> tuple[Ints, str]:
    dataset, most = subject.dataset, budgets.JACKKNIFE_FOLDS
    design = row_design(dataset, "shift" if cohort.is_in_time_order else "permute")
    if design.units is None:
        return rng.permutation(len(dataset.counts)) % most, "rows"
    labels, kind = design.units, "blocks"
    if design.has_enough_groups:
        units = dependent_units(dataset, design, rng)  # It keeps trials together if they are alike.
        labels, kind = units.labels, "trials"
        most = min(most, max(MIN_GROUPS, units.band.freedom + 1))
    n_units = int(labels.max()) + 1
    return labels * min(most, n_units) // n_units, kind


def deviations(subject: Subject, folds: Ints, quantities: Quantities, runner: Runner) -> Floats:
    """By [fold, part, quantity]: the pseudo-values, about their mean."""
    n_folds = int(folds.max()) + 1
    wholes = np.array([quantities.of(analysis.estimator) for _, analysis in subject.windows])
    by_row = [folds[rows] for rows, _ in subject.windows]
    left_out = [(window, fold) for window, own in enumerate(by_row) for fold in np.unique(own)]

    def influence(window: int, fold: int) -> Floats:
        estimator, whole = subject.windows[window][1].estimator, wholes[window]
        share = np.mean(is_left_out := by_row[window] == fold)
        found = share * (whole - wholes.mean(axis=0))  # as part of its window
        if share < 1:
            rest = estimator.for_resample(estimator.rows.with_counts(1 * ~is_left_out))
            found += (1 - share) * np.nan_to_num(whole - quantities.of(rest))
        return found

    work = Workload(len(left_out), len(left_out) * quantities.seconds)
    parts = runner.map("Jackknife", lambda i, j: [*starmap(influence, left_out[i:j])], work)
    influences = np.zeros((n_folds, *wholes.shape[1:]))
    np.add.at(influences, [fold for _, fold in left_out], np.concatenate([*parts]))
    return n_folds / len(wholes) * (influences - influences.mean(axis=0))


def spread_if_equal(a: Floats, b: Floats) -> list[Floats]:
    """Pseudo-values by [fold, quantity], with the spread that they would have at a common value.

    The variance of an information grows in proportion to it. So a table that is low by chance also
    seems precise, and would stand out too often. That fails where a few trials carry the
    information, so a difference must show with the tables' own spreads too.
    """
    means = [side.mean(axis=0) for side in (a, b)]
    errors = [side.std(axis=0, ddof=1) / len(side) ** 0.5 + ROUNDING_NATS for side in (a, b)]
    common = np.abs(np.average(means, axis=0, weights=np.power(errors, -2)))
    return [
        mean + (side - mean) * np.sqrt((common + error) / (np.abs(mean) + error))
        for side, mean, error in zip((a, b), means, errors, strict=True)
    ]
