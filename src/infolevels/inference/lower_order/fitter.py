"""One response's regressions on any chosen main effects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np
from scipy import sparse, special

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.lazy import lazy
from infolevels.estimators import budgets
from infolevels.inference.lower_order.design_matrix import DesignMatrix
from infolevels.inference.lower_order.ordered import AdditiveNoise, ordered_regression
from infolevels.inference.lower_order.regression import (
    ExponentialFamily,
    Regression,
)
from infolevels.inference.lower_order.sample import Sample
from infolevels.inference.lower_order.variables import (
    N_POLYNOMIALS,
    Response,
    Variable,
    label_response,
)
from infolevels.inference.lower_order.varying_slopes import SlopeScores, VaryingSlopes
from infolevels.inference.units import Units

# Vittinghoff and McCulloch, "Relaxing the Rule of Ten Events per Variable in Logistic and Cox
# Regression". An event is a row outside the commonest state, or half a row of a measurement.
EVENTS_PER_PARAMETER = 5
# A regression with this share of the features uses the one matrix of them all. A smaller share will
# do if they are few, and its own matrix could not be kept. These only trade time against memory.
NEARLY_ALL, SOME, FEW_FEATURES = 0.85, 0.25, 200
MAX_KEPT_ENTRIES, RECENT_DESIGNS = 30_000_000, 8
# A state that a stratum lacks is expected RIDGE times its fall in log-odds, which is about 5 in a
# hundred rows. This only starts a fit.
UNSEEN_COUNT = 0.2


@dataclass(frozen=True)
class Fit:
    """One response's model. An ordered one has rivals, and an interaction must defeat them too."""

    family: ExponentialFamily
    rivals: Callable[[], list[AdditiveNoise]]  # They are seldom needed.
    predictors: Sequence[int]
    is_crossed: bool  # whether each stratum has its own main effects
    varying: VaryingSlopes | None = None  # If not, what stands in for those.

    @property
    def as_guess(self) -> Floats | None:
        """For a like fit of the same response to start from."""
        return self.family.parameters if self.predictors else None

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
        self._own_design = lru_cache(RECENT_DESIGNS)(partial(_design_on, self.features, sample))
        self.n_entries = self.features.nnz + sample.covariates.nnz
        self._keeps_designs = len(sample.responses) * self.n_entries <= MAX_KEPT_ENTRIES

    @lazy
    def spreads(self) -> Floats:
        """Each feature's sum of squares about its mean."""
        features, n_rows = self.features, self.sample.n_rows
        return features.multiply(features).sum(axis=0) - features.sum(axis=0) ** 2 / n_rows

    @lazy
    def _transposed(self) -> sparse.csr_array:
        return self.features.T

    def n_statistics(self, response: int) -> int:
        return n_statistics(self.sample.variables[response])

    @lazy
    def slope_scores(self) -> SlopeScores:
        return SlopeScores(self.features, self.sample.strata, self.sample.n_strata)

    def fit_on(
        self,
        response: int,
        predictors: Sequence[int],
        is_crossed: bool,
        varying: VaryingSlopes | None = None,
        guess: Floats | None = None,
        is_rough: bool = False,
    ) -> Fit:
        sample = self.sample

        def design() -> DesignMatrix:
            plain = self.design(predictors, is_crossed)
            if varying is None:
                return plain
            return plain.with_features(varying.columns(self.features, sample.strata))

        family, rivals = regressions_of(
            sample.variables[response],
            design,
            sample.units.halves,
            seed=[self._seed, response],
            has_rivals=bool(predictors or varying or sample.covariates.nnz),
            keeps_design=self._keeps_designs,
            guess=guess,
            is_rough=is_rough,
        )
        return Fit(family, rivals, predictors, is_crossed, varying)

    def entry_p_values(self, residuals: Floats) -> Floats:
        """By variable, roughly the log p-value of the score test of its main effect."""
        scores, variances = self._transposed @ residuals, np.mean(residuals**2, axis=0)
        squares = np.sum(scores**2 / (np.outer(self.spreads, variances) + 1), axis=1)
        statistics = np.diff(np.append(0, np.cumsum(squares))[self.starts])
        freedom = np.diff(self.starts).clip(1) * residuals.shape[1]
        # Wilson and Hilferty's approximation, whose logarithm does not underflow.
        spread = 2 / (9 * freedom)
        return special.log_ndtr((1 - spread - np.cbrt(statistics / freedom)) / spread**0.5)

    def features_of(self, variables: Sequence[int]) -> Flags:
        is_chosen = np.zeros(len(self.sample.variables), bool)
        is_chosen[list(variables)] = True
        return is_chosen.repeat(np.diff(self.starts))

    def design(self, predictors: Sequence[int], is_crossed: bool) -> DesignMatrix:
        is_used = self.features_of(predictors)
        least_share = NEARLY_ALL if self._keeps_designs or len(is_used) > FEW_FEATURES else SOME
        if np.count_nonzero(is_used) >= least_share * len(is_used):
            unused = np.flatnonzero(~np.tile(is_used, self.sample.n_strata**is_crossed))
            return self._whole_design(is_crossed).without(unused)
        return self._own_design(tuple(np.flatnonzero(is_used).tolist()), is_crossed)


def n_statistics(response: Variable) -> int:
    if response.is_ordered:
        return N_POLYNOMIALS
    return max(1, min(len(response.frequencies), budgets.response_states(len(response.codes))) - 1)


def room_for_features(response: Variable, units: Units) -> float:
    """How many its regression can have."""
    n_events = response.is_present.sum() - response.frequencies.max()
    n_events /= 2 if response.is_ordered else n_statistics(response)
    supported = n_events / units.design_effect / EVENTS_PER_PARAMETER
    return max(1e-9, min(supported, budgets.MAX_REGRESSION_PARAMETERS / n_statistics(response)))


def regressions_of(
    response: Variable,
    design: Callable[[], DesignMatrix],
    halves: Ints,
    *,
    seed: list[int],
    has_rivals: bool,
    keeps_design: bool = True,
    guess: Floats | None = None,
    is_rough: bool = False,
) -> tuple[ExponentialFamily, Callable[[], list[AdditiveNoise]]]:
    """The first two fields of its `Fit`."""
    kept = cache(design)
    design = kept if keeps_design else design
    is_present, noise = response.is_present, np.empty(0)
    counts = _ones(len(is_present)) if is_present.all() else is_present.astype(np.float64)
    if response.is_ordered:
        noise = np.random.default_rng(seed).normal(size=len(counts))
        family = ordered_regression(kept, response.normal_scores, noise, counts, halves)
    else:
        labels = label_response(response.codes, counts, n_statistics(response) + 1)
        if guess is None and kept().n_strata > 1:
            guess = _by_stratum(labels, kept())
        family = ExponentialFamily(kept, labels, halves, guess=guess, is_rough=is_rough)
    family.design = design

    @cache
    def rivals() -> list[AdditiveNoise]:
        scales = response.scales if has_rivals else []
        return [AdditiveNoise(design, values, noise, counts, halves) for values in scales]

    return family, rivals


def _by_stratum(response: Response, design: DesignMatrix) -> Floats:
    """Parameters that give each stratum's frequencies. Newton's method is slow to reach a 0."""
    n_states = len(response.statistics)
    cells = design.strata * np.intp(n_states) + response.states
    counts = np.bincount(cells, response.counts, design.n_strata * n_states).reshape(-1, n_states)
    basis = np.column_stack([np.ones(n_states), response.statistics])
    log_ratios = np.log(counts + UNSEEN_COUNT) - response.log_base
    return (log_ratios @ np.linalg.pinv(basis)[1:].T).take(design.strata, axis=0)


@lru_cache(maxsize=1)
def _ones(n_rows: int) -> Floats:
    """Thousands of responses can share them."""
    return np.ones(n_rows)


def _design_on(
    features: sparse.csc_array, sample: Sample, used: tuple[int, ...], is_crossed: bool
) -> DesignMatrix:
    return _design_of(features[:, np.array(used, np.intp)], sample, is_crossed)


def _design_of(columns: sparse.csc_array, sample: Sample, is_crossed: bool) -> DesignMatrix:
    features, width = columns, columns.shape[1]
    if is_crossed:
        features = columns.tocsr()
        places = features.indices + width * np.repeat(sample.strata, np.diff(features.indptr))
        shape = sample.n_rows, width * sample.n_strata
        features = sparse.csr_array((features.data, places, features.indptr), shape)
    if sample.covariates.nnz:
        features = sparse.hstack([features, sample.covariates], "csr")
    return DesignMatrix(features, sample.strata, sample.n_strata)
