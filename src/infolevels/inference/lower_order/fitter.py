"""One response's regressions on any chosen main effects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy import sparse

from infolevels.estimators import budgets
from infolevels.inference.lower_order.design_matrix import DesignMatrix
from infolevels.inference.lower_order.ordered import AdditiveNoise, ordered_regression
from infolevels.inference.lower_order.regression import (
    ExponentialFamily,
    Regression,
)
from infolevels.inference.lower_order.sample import Sample
from infolevels.inference.lower_order.variables import N_POLYNOMIALS, label_response

# A regression with this share of the features uses the one matrix of them all. That, and the
# limit on the entries of the matrices that are kept, only trade time against memory.
NEARLY_ALL = 0.85
MAX_KEPT_ENTRIES = 30_000_000


@dataclass(frozen=True)
class Fit:
    """One response's model. An ordered one has rivals, and an interaction must defeat them too."""

    family: ExponentialFamily
    rivals: Callable[[], list[AdditiveNoise]]  # They are seldom needed.
    predictors: Sequence[int]
    is_crossed: bool  # whether each stratum has its own main effects

    @property
    def regressions(self) -> Iterator[Regression]:
        yield self.family
        yield from self.rivals()


class Fitter:
    """`features` hold every main effect, and each variable's begin at one of the `starts`."""

    def __init__(self, sample: Sample, *, has_main_effects: bool, seed: int) -> None:
        self.sample, self._seed = sample, seed
        nothing = sparse.csc_array((sample.n_rows, 0))
        blocks = [v.features if has_main_effects else nothing for v in sample.variables]
        self.features = sparse.hstack(blocks, "csc")
        self.starts = np.cumsum([0, *(block.shape[1] for block in blocks)])
        self._whole_design = cache(partial(_design_of, self.features, sample))
        self.n_entries = self.features.nnz + sample.covariates.nnz
        self._keeps_designs = len(sample.responses) * self.n_entries <= MAX_KEPT_ENTRIES

    def n_statistics(self, response: int) -> int:
        variable = self.sample.variables[response]
        if variable.is_ordered:
            return N_POLYNOMIALS
        return max(
            1, min(len(variable.frequencies), budgets.response_states(self.sample.n_rows)) - 1
        )

    def fit_on(self, response: int, predictors: Sequence[int], is_crossed: bool) -> Fit:
        sample, variable = self.sample, self.sample.variables[response]
        design: Callable[[], DesignMatrix] = partial(self._design, predictors, is_crossed)
        kept = cache(design)
        design = kept if self._keeps_designs else design
        counts, halves = variable.is_present.astype(np.float64), sample.units.halves
        noise = np.empty(0)
        if variable.is_ordered:
            noise = np.random.default_rng([self._seed, response]).normal(size=sample.n_rows)
            family = ordered_regression(kept, variable.normal_scores, noise, counts, halves)
        else:
            labels = label_response(variable.codes, counts, self.n_statistics(response) + 1)
            family = ExponentialFamily(kept, labels, halves)
        family.design = design

        @cache
        def rivals() -> list[AdditiveNoise]:
            scales = variable.scales if predictors or sample.covariates.nnz else []
            return [AdditiveNoise(design, values, noise, counts, halves) for values in scales]

        return Fit(family, rivals, predictors, is_crossed)

    def _design(self, predictors: Sequence[int], is_crossed: bool) -> DesignMatrix:
        is_used = np.repeat(
            np.isin(range(len(self.sample.variables)), predictors), np.diff(self.starts)
        )
        if is_used.sum() >= NEARLY_ALL * len(is_used):
            unused = np.flatnonzero(~np.tile(is_used, self.sample.n_strata**is_crossed))
            return self._whole_design(is_crossed).without(unused)
        return _design_of(self.features[:, np.flatnonzero(is_used)], self.sample, is_crossed)


def _design_of(columns: sparse.csc_array, sample: Sample, is_crossed: bool) -> DesignMatrix:
    features, width = columns.tocsr(), columns.shape[1]
    if is_crossed:
        places = features.indices + width * np.repeat(sample.strata, np.diff(features.indptr))
        shape = sample.n_rows, width * sample.n_strata
        features = sparse.csr_array((features.data, places, features.indptr), shape)
    if sample.covariates.nnz:
        features = sparse.hstack([features, sample.covariates], "csr")
    return DesignMatrix(features, sample.strata, sample.n_strata)
