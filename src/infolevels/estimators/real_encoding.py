"""A dataset as standardised real numbers, for the estimators that read covariances."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.blas import one_blas_thread
from infolevels._core.errors import InputError
from infolevels._core.phrases import listing
from infolevels.data.columns import GAP, Column, state_counts
from infolevels.data.copies import ROUNDING, collinear_columns
from infolevels.data.covariates import discrete_strata
from infolevels.data.dataset import Dataset, written_out
from infolevels.data.rows import MAX_EXPANDED_CELLS, Rows
from infolevels.data.scores import normal_scores, reals
from infolevels.data.targets import JOINED_BINS
from infolevels.estimators.class_encoding import has_class_target, mixture_scores
from infolevels.estimators.encoding import (
    Encoding,
    InfiniteInformation,
    Settings,
    ranked_alike,
    rows_of,
)
from infolevels.estimators.partialling import evened, partialled, terms_by_stratum

UNIT_ENTROPY = 0.5 * math.log(2 * math.pi * math.e)
AS_QUANTITY = "The target is taken as a quantity. For classes, name it as discrete= (--discrete)."
# Fewer multiplications than this are not worth waking the linear algebra library's threads for.
MIN_SHARED_PRODUCT = 10**9


def as_reals(dataset: Dataset, settings: Settings) -> Encoding:
    return _standardised(_without_cells(dataset), settings, reals, ranked=False)


def as_normal_scores(dataset: Dataset, settings: Settings, rng: np.random.Generator) -> Encoding:
    dataset = _without_cells(dataset)
    if dataset.is_weighted:
        # Repeats of a row are ties, which must be broken for each column by itself.
        if dataset.total * len(dataset.columns_and_target) > MAX_EXPANDED_CELLS:
            raise InputError("The copula ranks rows one by one, and these weights make too many.")
        dataset = written_out(dataset, dataset.counts, np.random.default_rng(0))
    strata, classes = dataset.strata, dataset.target if has_class_target(dataset) else None

    def as_numbers(column: Column) -> Floats:
        scores = normal_scores(column, rng, strata)
        if classes is not None:
            for stratum in np.unique(strata):
                own = np.flatnonzero((strata == stratum) & (column.codes != GAP))
                scores[own] = mixture_scores(scores[own], classes.codes[own])
        return scores

    encoding = _standardised(dataset, settings, as_numbers, ranked=True)
    return replace(encoding, infinite=ranked_alike(dataset) or encoding.infinite)


def _without_cells(dataset: Dataset) -> Dataset:
    """Continuous covariates are regressed out, so only the discrete ones make strata."""
    notes = tuple(note for note in dataset.notes if note != JOINED_BINS)
    return replace(dataset, given=discrete_strata(dataset), uncut_covariates=(), notes=notes)


def _standardised(
    dataset: Dataset, settings: Settings, as_numbers: Callable[[Column], Floats], *, ranked: bool
) -> Encoding:
    if settings.bins is not None:
        raise InputError(f"bins is for counting, which the {settings.name} estimator is not.")
    has_classes, columns = has_class_target(dataset), dataset.columns_and_target
    if has_classes or dataset.target_parts:
        columns = [*dataset.columns, *dataset.target_parts]
    values = _checked_values(columns, as_numbers, settings.name)

    # Two steps, since squares of very large or small values would overflow.
    values -= np.nanmean(values, axis=1, keepdims=True)
    scales = np.nanmax(np.abs(values), axis=1, keepdims=True)
    scales *= np.nanstd(values / scales, axis=1, keepdims=True)
    values /= scales
    rows = rows_of(dataset, values)
    treatment = "normal scores" if ranked else "Gaussian"
    treatments = {column.name: treatment for column in dataset.columns_and_target}
    if covariates := dataset.continuous_covariates:
        rows = _given_covariates(dataset, columns, rows, ranked=ranked)
        treatments |= {column.name: "regressed out" for column in covariates}
    encoding = Encoding(
        dataset=dataset,
        binned=dataset,
        rows=evened(rows) if covariates else rows,
        treatments=treatments,
        infinite=_collinear(columns, len(dataset.columns), rows.values),
        unit_entropies=UNIT_ENTROPY + np.log(scales[:, 0]),
    )
    if has_classes:
        return _with_classes(encoding, settings)
    if dataset.target_parts:
        return _with_vectors(encoding)
    if dataset.target is None or dataset.target.looks_continuous:
        return encoding
    return replace(encoding, notes=(AS_QUANTITY,))


def _checked_values(
    columns: list[Column], as_numbers: Callable[[Column], Floats], estimator: str
) -> Floats:
    if labels := [c.name for c in columns if not c.is_numeric and c.n_states > 2]:
        raise InputError(
            f"The {estimator} estimator needs one number a cell, but these hold labels: "
            f"{listing(labels)}. Make one the target, leave them out (--drop), or use the default "
            "estimator."
        )
    values = np.array([as_numbers(column) for column in columns])
    if infinite := [c.name for c, v in zip(columns, values, strict=True) if np.isinf(v).any()]:
        raise InputError(f"There are infinite values in {listing(infinite)}. Make them gaps.")
    if constant := [column.name for column in columns if column.n_states < 2]:
        raise InputError(f"A Gaussian must vary, and {listing(constant)} does not. Leave it out.")
    return values


def _with_classes(encoding: Encoding, settings: Settings) -> Encoding:
    dataset, rows = encoding.dataset, encoding.rows
    target = dataset.target
    assert target is not None
    sizes = state_counts(target.codes, dataset.counts)
    if not settings.exact and 2 * np.sum(sizes == 1) > dataset.total:
        raise InputError(
            f"The target {target.name!r} is taken as classes, and most rows have one to "
            "themselves. If it is a measurement, name it as continuous= (--continuous)."
        )
    notes = []
    if target.is_numeric and target.n_states > 2:
        notes.append(
            f"The target's {target.n_states:,} values are taken as classes, in no order. If it is "
            "a quantity, name it as continuous= (--continuous)."
        )
    dataset = replace(dataset, target=target.as_labels())
    return replace(
        encoding,
        dataset=dataset,
        binned=dataset,
        rows=rows.with_values(np.vstack([rows.values, target.codes])),
        treatments=encoding.treatments | {target.name: "classes"},
        notes=tuple(notes),
        has_classes=True,
    )


def _with_vectors(encoding: Encoding) -> Encoding:
    sources, vectors = np.split(encoding.rows.values, [len(encoding.dataset.columns)])
    rows = encoding.rows.with_values(np.vstack([sources, np.arange(vectors.shape[1])]))
    return replace(encoding, rows=rows, target_vectors=vectors)


def _given_covariates(dataset: Dataset, columns: list[Column], rows: Rows, *, ranked: bool) -> Rows:
    """The residuals, with the terms that each resample must be regressed on again."""
    rows = replace(rows, terms=terms_by_stratum(dataset, dataset.strata))
    rows = partialled(rows, may_warp=ranked)
    is_fixed = np.nanvar(rows.values, axis=1) < ROUNDING
    if fixed := [column.name for column, flag in zip(columns, is_fixed, strict=True) if flag]:
        raise InputError(
            f"The covariates leave nothing of {listing(fixed)}. Leave that out (--drop), or give "
            "fewer covariates."
        )
    return rows


def _collinear(columns: list[Column], n_sources: int, values: Floats) -> InfiniteInformation | None:
    with one_blas_thread() if len(values) * values.size < MIN_SHARED_PRODUCT else nullcontext():
        tied = collinear_columns(values) if len(values) > 1 else []
    names = [columns[column].name for column in tied]
    n_variables = sum(column < n_sources for column in tied)
    return InfiniteInformation(names, n_variables) if tied else None
