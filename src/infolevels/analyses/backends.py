"""Choose a back end for a table, and give each column the form that it needs."""

from collections.abc import Callable, Hashable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from infolevels._core import limits
from infolevels._core.arrays import Ints
from infolevels._core.blas import one_blas_thread
from infolevels._core.errors import InputError
from infolevels._core.phrases import listing
from infolevels.data import binning
from infolevels.data.copies import collinear_columns, monotone_copies
from infolevels.data.dataset import Dataset, written_out
from infolevels.data.rows import MAX_EXPANDED_CELLS, Rows
from infolevels.data.scores import normal_scores, reals
from infolevels.data.usage import column_usage
from infolevels.estimators.base import Engine
from infolevels.estimators.counting.estimator import CountingEngine
from infolevels.estimators.counting.formulas import GRASSBERGER, TAPERED, choose_estimator
from infolevels.estimators.gaussian import GaussianEngine
from infolevels.estimators.scorers import CountScorer, GaussianScorer, Scorer
from infolevels.estimators.scores import Score
from infolevels.estimators.stratified import StratifiedEngine

GAUSSIAN_ESTIMATORS = ("gaussian", "copula")
# Fewer multiplications than this are not worth waking the linear algebra library's threads for.
MIN_SHARED_PRODUCT = 10**9


@dataclass(frozen=True)
class Infinity:
    """Columns that fix one another, and the lowest order whose subsets can hold them all."""

    names: list[Hashable]
    order: int

    def __str__(self) -> str:
        return (
            f"The continuous columns {listing(self.names)} fix one another, so they share infinite "
            "information. Leave one out (--drop)."
        )


@dataclass(frozen=True)
class Backend:
    name: str
    original: Dataset
    dataset: Dataset  # after any binning
    rows: Rows
    unstratified: Callable[[Rows], Engine]
    treatments: dict[Hashable, str]
    infinity: Infinity | None
    notes: tuple[str, ...]
    bins: list[int] | None = None  # for each column, 0 if it is not binned; None if Gaussian
    device: str | None = None

    @property
    def is_gaussian(self) -> bool:
        return self.bins is None

    @property
    def leaves_bias(self) -> bool:
        """Whether independent rows leave it any bias but that from unseen patterns."""
        return not self.is_gaussian and self.name not in (GRASSBERGER.name, TAPERED.name)

    def usage(self) -> pd.DataFrame:
        return column_usage(self.original, self.treatments)

    def engine(self, rows: Rows) -> Engine:
        if rows.strata is None:
            return self.unstratified(rows)
        return StratifiedEngine.build(rows, lambda _, part: self.unstratified(part))

    def scorer(self, score: Score) -> Scorer:
        columns, has_target = self.dataset.columns_and_target, self.dataset.target is not None
        has_gaps = self.dataset.has_gaps
        if self.is_gaussian:
            corrected = self.unstratified(self.rows).corrected
            return GaussianScorer(
                self.rows, has_target, score, corrected=corrected, has_gaps=has_gaps
            )
        if self.name != TAPERED.name and self.unstratified(self.rows).corrected:
            raise InputError(
                f"Groups are not scored by the {self.name} estimator. Use auto, gaussian or copula."
            )
        return CountScorer(
            self.rows, has_target, score, n_states=np.array([column.n_states for column in columns]),
            estimator=choose_estimator(self.name, exact=False), has_gaps=has_gaps,
            device=self.device,
        )  # fmt: skip

    def fine_codes(self) -> Ints | None:
        """The table for pairwise surrogates, with each bin halved."""
        if self.bins is None or not any(self.bins):
            return None if self.bins is None else self.rows.values
        return binning.binned(self.original, [2 * n_bins for n_bins in self.bins]).codes()


def counting_backend(
    dataset: Dataset, estimator: str, bins: binning.Bins, *, exact: bool, order: int,
    device: str | None = None,
) -> Backend:  # fmt: skip
    """Bins are chosen for subsets of `order` columns."""
    chosen, counts = choose_estimator(estimator, exact=exact), [0] * len(dataset.columns_and_target)
    if bins is not None or not exact:
        counts = binning.bin_counts(dataset, bins, order=order, auto=estimator == "auto")
    coded = binning.binned(dataset, counts)
    columns = coded.columns_and_target
    for column in columns:
        limits.STATES.check(f"Column {column.name!r}", column.n_states)
    cut = [column for column, n_bins in zip(columns, counts, strict=True) if n_bins]
    treatments = {column.name: "discrete" for column in columns}
    treatments |= {column.name: f"{column.n_states} quantile bins" for column in cut}
    notes: tuple[str, ...] = ()
    if cut:
        sizes = sorted({column.n_states for column in cut})
        how_many = sizes[0] if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
        notes = (
            f"Cut into {how_many} quantile bins: {listing([column.name for column in cut])}. The "
            "numbers are for the binned columns, which share less than the originals. See bins= "
            '(--bins) and discrete= (--discrete), or for monotone relations, estimator="copula".',
        )
    engine = partial(
        CountingEngine,
        n_states=np.array([column.n_states for column in columns]),
        has_target=dataset.target is not None,
        estimator=chosen,
        device=device,
        has_gaps=dataset.has_gaps,
    )
    rows, infinity = _rows(coded, coded.codes()), None if exact else _copies(dataset)
    return Backend(
        chosen.name, dataset, coded, rows, engine, treatments, infinity, notes, counts, device
    )


def gaussian_backend(
    dataset: Dataset, estimator: str, rng: np.random.Generator, *, exact: bool
) -> Backend:
    copula = estimator == "copula"
    if copula and dataset.total > len(dataset.counts):
        # Repeats of a row are ties, which must be broken for each column by itself.
        if dataset.total * len(dataset.columns_and_target) > MAX_EXPANDED_CELLS:
            raise InputError("The copula ranks rows one by one, and these weights make too many.")
        dataset = written_out(dataset, dataset.counts, np.random.default_rng(0))
    columns = dataset.columns_and_target
    if labels := [
        column.name for column in columns if not column.is_numeric and column.n_states > 2
    ]:
        raise InputError(
            f"The {estimator} estimator needs one number a cell, but these hold labels: "
            f"{listing(labels)}. Leave them out (--drop), or use the default estimator."
        )
    values = np.array(
        [normal_scores(c, rng, dataset.strata) if copula else reals(c) for c in columns]
    )
    if endless := [c.name for c, v in zip(columns, values, strict=True) if np.isinf(v).any()]:
        raise InputError(f"There are infinite values in {listing(endless)}. Make them gaps.")
    if constant := [column.name for column in columns if column.n_states < 2]:
        raise InputError(f"A Gaussian must vary, and {listing(constant)} does not. Leave it out.")

    # Two steps, since squares of very large or small values would overflow.
    values -= np.nanmean(values, axis=1, keepdims=True)
    scales = np.nanmax(np.abs(values), axis=1, keepdims=True)
    scales *= np.nanstd(values / scales, axis=1, keepdims=True)
    values /= scales
    has_target = dataset.target is not None
    infinity = _copies(dataset) if copula else None
    with one_blas_thread() if len(values) * values.size < MIN_SHARED_PRODUCT else nullcontext():
        tied = collinear_columns(values) if infinity is None else []
    if tied:
        holds_target = has_target and len(dataset.columns) in tied
        infinity = Infinity([columns[i].name for i in tied], len(tied) - holds_target)
    engine = partial(
        GaussianEngine,
        has_target=has_target,
        corrected=not exact,
        has_gaps=dataset.has_gaps,
        log_scale=float(np.log(scales[-1] if has_target else scales).mean()),
    )
    treatments = dict.fromkeys((c.name for c in columns), "normal scores" if copula else "Gaussian")
    return Backend(
        estimator, dataset, dataset, _rows(dataset, values), engine, treatments, infinity, ()
    )


def _rows(dataset: Dataset, values: np.ndarray) -> Rows:
    return Rows(values, dataset.counts, None if dataset.given is None else dataset.given.codes)


def _copies(dataset: Dataset) -> Infinity | None:
    names = [column.name for column in monotone_copies(dataset)]
    return Infinity(names, 2 - (dataset.target is not None)) if names else None
