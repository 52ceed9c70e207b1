"""A dataset as standardised real numbers, for the estimators that read covariances."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.blas import one_blas_thread
from infolevels._core.errors import InputError
from infolevels._core.phrases import listing
from infolevels.data.columns import Column
from infolevels.data.copies import ROUNDING, collinear_columns
from infolevels.data.covariates import discrete_strata
from infolevels.data.dataset import Dataset, written_out
from infolevels.data.rows import MAX_EXPANDED_CELLS, Rows
from infolevels.data.scores import normal_scores, reals
from infolevels.estimators.encoding import (
    Encoding,
    InfiniteInformation,
    Settings,
    ranked_alike,
    rows_of,
)
from infolevels.estimators.partialling import evened, partialled, terms_by_stratum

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
    strata = dataset.strata
    encoding = _standardised(
        dataset, settings, lambda column: normal_scores(column, rng, strata), ranked=True
    )
    return replace(encoding, infinite=ranked_alike(dataset) or encoding.infinite)


def _without_cells(dataset: Dataset) -> Dataset:
    """Continuous covariates are regressed out, so only the discrete ones make strata."""
    return replace(dataset, given=discrete_strata(dataset), uncut_covariates=())


def _standardised(
    dataset: Dataset, settings: Settings, as_numbers: Callable[[Column], Floats], *, ranked: bool
) -> Encoding:
    if settings.bins is not None:
        raise InputError(f"bins is for counting, which the {settings.name} estimator is not.")
    columns = dataset.columns_and_target
    if labels := [c.name for c in columns if not c.is_numeric and c.n_states > 2]:
        raise InputError(
            f"The {settings.name} estimator needs one number a cell, but these hold labels: "
            f"{listing(labels)}. Leave them out (--drop), or use the default estimator."
        )
    values = np.array([as_numbers(column) for column in columns])
    if infinite := [c.name for c, v in zip(columns, values, strict=True) if np.isinf(v).any()]:
        raise InputError(f"There are infinite values in {listing(infinite)}. Make them gaps.")
    if constant := [column.name for column in columns if column.n_states < 2]:
        raise InputError(f"A Gaussian must vary, and {listing(constant)} does not. Leave it out.")

    # Two steps, since squares of very large or small values would overflow.
    values -= np.nanmean(values, axis=1, keepdims=True)
    scales = np.nanmax(np.abs(values), axis=1, keepdims=True)
    scales *= np.nanstd(values / scales, axis=1, keepdims=True)
    values /= scales
    rows = rows_of(dataset, values)
    treatments = {column.name: "normal scores" if ranked else "Gaussian" for column in columns}
    if covariates := dataset.continuous_covariates:
        rows = _given_covariates(dataset, rows, ranked=ranked)
        treatments |= {column.name: "regressed out" for column in covariates}
    return Encoding(
        dataset=dataset,
        binned=dataset,
        rows=evened(rows) if covariates else rows,
        treatments=treatments,
        infinite=_collinear(dataset, rows.values),
        log_scales=np.log(scales[:, 0]),
    )


def _given_covariates(dataset: Dataset, rows: Rows, *, ranked: bool) -> Rows:
    """The residuals, with the terms that each resample must be regressed on again."""
    rows = replace(rows, terms=terms_by_stratum(dataset, dataset.strata))
    rows = partialled(rows, may_warp=ranked)
    is_fixed = np.nanvar(rows.values, axis=1) < ROUNDING
    if fixed := [
        c.name for c, flag in zip(dataset.columns_and_target, is_fixed, strict=True) if flag
    ]:
        raise InputError(
            f"The covariates leave nothing of {listing(fixed)}. Leave that out (--drop), or give "
            "fewer covariates."
        )
    return rows


def _collinear(dataset: Dataset, values: Floats) -> InfiniteInformation | None:
    with one_blas_thread() if len(values) * values.size < MIN_SHARED_PRODUCT else nullcontext():
        tied = collinear_columns(values) if len(values) > 1 else []
    names = [dataset.columns_and_target[column].name for column in tied]
    n_variables = sum(column < len(dataset.columns) for column in tied)
    return InfiniteInformation(names, n_variables) if tied else None
