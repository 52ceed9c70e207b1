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
from infolevels.data.copies import collinear_columns
from infolevels.data.dataset import Dataset, written_out
from infolevels.data.rows import MAX_EXPANDED_CELLS
from infolevels.data.scores import normal_scores, reals
from infolevels.estimators.encoding import (
    Encoding,
    InfiniteInformation,
    Settings,
    ranked_alike,
    rows_of,
)

# Fewer multiplications than this are not worth waking the linear algebra library's threads for.
MIN_SHARED_PRODUCT = 10**9


def as_reals(dataset: Dataset, settings: Settings) -> Encoding:
    return _standardised(dataset, settings, reals, "Gaussian")


def as_normal_scores(dataset: Dataset, settings: Settings, rng: np.random.Generator) -> Encoding:
    if dataset.is_weighted:
        # Repeats of a row are ties, which must be broken for each column by itself.
        if dataset.total * len(dataset.columns_and_target) > MAX_EXPANDED_CELLS:
            raise InputError("The copula ranks rows one by one, and these weights make too many.")
        dataset = written_out(dataset, dataset.counts, np.random.default_rng(0))
    strata = dataset.strata
    encoding = _standardised(
        dataset, settings, lambda column: normal_scores(column, rng, strata), "normal scores"
    )
    return replace(encoding, infinite=ranked_alike(dataset) or encoding.infinite)


def _standardised(
    dataset: Dataset, settings: Settings, as_numbers: Callable[[Column], Floats], treatment: str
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
    return Encoding(
        dataset=dataset,
        binned=dataset,
        rows=rows_of(dataset, values),
        treatments=dict.fromkeys((column.name for column in columns), treatment),
        infinite=_collinear(dataset, values),
        log_scales=np.log(scales[:, 0]),
    )


def _collinear(dataset: Dataset, values: Floats) -> InfiniteInformation | None:
    with one_blas_thread() if len(values) * values.size < MIN_SHARED_PRODUCT else nullcontext():
        tied = collinear_columns(values) if len(values) > 1 else []
    names = [dataset.columns_and_target[column].name for column in tied]
    n_variables = sum(column < len(dataset.columns) for column in tied)
    return InfiniteInformation(names, n_variables) if tied else None
