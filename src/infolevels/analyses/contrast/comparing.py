"""From a cohort to its contrast: each subject's values, the units, and the tests."""

import math
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels.analyses.analysis import ONLY_PAIRS
from infolevels.analyses.contrast import wording
from infolevels.analyses.contrast.jackknife import deviations, folds_of, spread_if_equal
from infolevels.analyses.contrast.quantities import Orders, Quantities
from infolevels.analyses.contrast.result import Contrast
from infolevels.analyses.contrast.sides import Sides
from infolevels.analyses.contrast.windows import Cohort
from infolevels.estimators import budgets
from infolevels.estimators.gains import without_rounding
from infolevels.inference.two_samples import mean_difference
from infolevels.inference.uncertainty import RATIO_ERROR

# Roughly, for the progress bar.
SECONDS_PER_WINDOW = 0.1
# Windows that are smaller and have quicker estimates spend their time in the interpreter, where
# threads only get in each other's way.
MIN_THREADED_CELLS, MIN_THREADED_SECONDS = 50_000, 0.002


class Samples(NamedTuple):
    """By [unit, part, quantity], in the result's unit."""

    a: Floats
    b: Floats
    error: Floats  # by [part, quantity]: of the difference, from bias that may be left


def compared(
    sides: Sides,
    cohort: Cohort,
    quantities: Quantities,
    labels: list[Hashable],
    n_resamples: int | None,
) -> Contrast:
    """`labels` are those of the result's rows, which go on past the quantities if unresolved."""
    analysis, names, has_parts = (
        cohort.analysis,
        cohort.dataset.names,
        isinstance(quantities, Orders),
    )
    values = np.zeros((len(sides.tables), len(names), 0))
    biases = values[None]
    if quantities.labels:
        values, biases = _subjects_values(sides, cohort, quantities)
    values = without_rounding(values - biases.mean(axis=0))
    n_known = int(np.logical_and.accumulate(np.isfinite(values).all(axis=(0, 1))).sum())
    (a, b), units = sides.split(values), "subjects"
    if sides.is_single:
        folds, units = folds_of(cohort, paired=sides.is_paired, rng=analysis.rng)
    if sides.is_single and n_known:
        n_estimates = budgets.JACKKNIFE_FOLDS * sum(len(s.windows) for s in cohort.subjects)
        with _running(cohort, quantities, n_estimates * quantities.seconds) as runner:
            a, b = (
                own + analysis.scale * deviations(subject, by_row, quantities, runner)
                for own, subject, by_row in zip(values, cohort.subjects, folds, strict=True)
            )
    errors = _error_of_corrections(sides, biases, analysis.scale * quantities.hidden_bias)
    samples = Samples(*(each[..., :n_known] for each in (a, b, errors[:-1])))

    index = pd.Index(labels, name="order" if has_parts else "measure")
    summed = Samples(samples.a.sum(axis=1), samples.b.sum(axis=1), errors[-1, :n_known])
    table, n_permutations = _tested(summed, sides.is_paired, n_resamples, analysis.rng)
    if sides.is_single and not sides.is_paired and quantities.is_information and n_known:
        a, b = spread_if_equal(summed.a, summed.b)
        if_equal, _ = _tested(Samples(a, b, summed.error), False, n_resamples, analysis.rng)
        table["p_value"] = np.maximum(table["p_value"], if_equal["p_value"])
    by_variable = None
    if has_parts:
        variables = pd.Index(names, tupleize_cols=False)
        cells = pd.MultiIndex.from_product(
            [variables, index[:n_known]], names=["variable", "order"]
        )
        flat = Samples(*(each.reshape(*each.shape[:-2], len(cells)) for each in samples))
        by_variable = _tested(flat, sides.is_paired, n_resamples, analysis.rng)[0].set_axis(cells)
    conditions = np.repeat(sides.names, [*map(len, sides.split(values))])
    subjects = pd.MultiIndex.from_arrays(
        [conditions, pd.Index(sides.subjects, tupleize_cols=False)], names=["side", "subject"]
    )
    by_subject = pd.DataFrame(values.sum(axis=1)[:, :n_known], subjects, index[:n_known])

    first = cohort.subjects[0].windows[0][1]
    notes = [*sides.notes, *first.notes(), *cohort.notes]
    notes += wording.notes(
        units,
        is_corrected=bool(biases.any()),
        is_by_t=bool(n_known and not n_permutations and n_resamples != 0),
        unresolved=labels[n_known:],
        is_binned=first.encoding.has_bins,
        n_too_slow=sum(each.windows[0][1].resampler.memory.is_too_long for each in cohort.subjects),
    )
    if first.estimator.sees_only_pairs:
        notes.append(ONLY_PAIRS)
    settings = {
        "estimator_used": first.estimator.name,
        "seed": analysis.recorded_seed,
        "given": analysis.covariate_names,
        "paired": sides.is_paired,
        "units": units,
        "n_permutations": n_permutations,
    }
    fields = analysis.result_fields_for(
        cohort.dataset, treatments=first.encoding.treatments, settings=settings, notes=notes
    )
    fields["n_rows"] = sum(len(each.dataset.counts) for each in cohort.subjects)
    return Contrast(
        names=sides.names,
        _table=table.set_axis(index[:n_known]).reindex(index),
        _by_variable=by_variable,
        _by_subject=by_subject.reindex(columns=index),
        **fields,
    )


def _subjects_values(sides: Sides, cohort: Cohort, quantities: Quantities) -> tuple[Floats, Floats]:
    """By [subject, part, quantity], the values; and by [batch, ...], estimates of their bias."""
    windows = [(at, each) for at, s in enumerate(cohort.subjects) for _, each in s.windows]
    n_draws = budgets.bias_draws(len(windows), in_batches=sides.is_single)

    def task(start: int, stop: int) -> Floats:
        found = []
        for place, analysis in windows[start:stop]:
            with sides.naming_errors(place):
                values, biases = quantities.corrected(analysis, n_draws)
            found.append([values, *biases])
        return np.array(found)

    work = Workload(len(windows), SECONDS_PER_WINDOW * len(windows))
    with _running(cohort, quantities, work.seconds) as runner:
        found = np.concatenate([*runner.map("Subjects", task, work)])
    owners = np.array([place for place, _ in windows])
    means = [found[owners == place].mean(axis=0) for place in range(len(cohort.subjects))]
    scaled = cohort.analysis.scale * np.swapaxes(means, 0, 1)
    return scaled[0], scaled[1:]


@contextmanager
def _running(cohort: Cohort, quantities: Quantities, seconds: float) -> Iterator[Runner]:
    n_cells = cohort.subjects[0].windows[0][1].encoding.rows.values.size
    is_threaded = n_cells >= MIN_THREADED_CELLS or quantities.seconds >= MIN_THREADED_SECONDS
    with cohort.analysis.workers.running(seconds) as runner:
        yield runner if is_threaded else runner.one_at_a_time()


def _error_of_corrections(sides: Sides, biases: Floats, hidden: float) -> Floats:
    """By [part, quantity], with the quantities' own after the parts'.

    What a correction gets wrong is the same in every subject, so their spread cannot show it. It
    cancels unless the sides needed different corrections. Nor can a jackknife see the draws' noise.
    """
    biases = np.concatenate([biases, biases.sum(axis=2, keepdims=True)], axis=2)
    first, second = (side.mean(axis=0) for side in sides.split(biases.swapaxes(0, 1)))
    gaps = second - first
    noise = gaps.var(axis=0, ddof=1) / len(gaps) if len(gaps) > 1 else 0
    return np.sqrt((RATIO_ERROR * gaps.mean(axis=0)) ** 2 + noise + hidden**2)


def _tested(
    samples: Samples, paired: bool, n_resamples: int | None, rng: np.random.Generator
) -> tuple[pd.DataFrame, int]:
    """For samples by [unit, quantity]; and the number of permutations."""
    if not samples.error.size:
        return pd.DataFrame(columns=wording.COLUMNS, dtype=float), 0
    found = mean_difference(
        samples.a,
        samples.b,
        paired=paired,
        other_error=samples.error,
        n_permutations=budgets.n_permutations(samples.error.size)
        if n_resamples is None
        else n_resamples,
        rng=rng,
    )
    p_value = found.p_value * (math.nan if n_resamples == 0 else 1)
    means = samples.a.mean(axis=0), samples.b.mean(axis=0)
    columns = [*means, without_rounding(found.difference), found.low, found.high, p_value]
    return pd.DataFrame(np.transpose(columns), columns=wording.COLUMNS), found.n_permutations
