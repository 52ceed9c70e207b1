"""What a contrast compares: the local differences of a profile, or one plain measure."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import replace
from statistics import median_low

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.errors import UnresolvedError
from infolevels._core.parallel import Workers
from infolevels._core.runner import INLINE
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.decompose.statistic import LocalDifferences
from infolevels.analyses.measures.definitions import Measure
from infolevels.analyses.measures.entropy_sum import EntropySum, entropy_sum, entropy_sum_seconds
from infolevels.analyses.measures.measuring import resampled_sum, resolved_sum
from infolevels.data.dataset import take_rows
from infolevels.estimators.base import Estimator
from infolevels.estimators.gains import Gains, compute_gains, plan_seconds
from infolevels.estimators.identities import local_differences
from infolevels.estimators.plan import default_top_order, plan_estimate
from infolevels.inference.infer import row_bias
from infolevels.inference.statistic import Statistic
from infolevels.inference.thinning import thinned_rows

Windows = tuple[list[Analysis], list[Analysis]]  # on each side, one of each subject


class Quantities(ABC):
    """Values are in nats, by [part, quantity], and a quantity is the sum of its parts."""

    labels: list[Hashable]
    seconds: float  # of one estimate, as predicted on one core

    is_information = True  # Whether they are 0 at independence, and otherwise above it.
    hidden_bias = 0.0  # How much more the patterns that the rows miss add to b than to a.

    @abstractmethod
    def of(self, estimator: Estimator) -> Floats:
        """With the rows taken as independent. Any sample of subsets is always the same."""

    @abstractmethod
    def corrected(self, analysis: Analysis, n_draws: list[int]) -> tuple[Floats, Floats]:
        """The values as `of` gives them, and their bias from each of these batches of draws."""


class Orders(Quantities):
    """As far as the rows of most subjects on each side resolve. The parts are the variables."""

    def __init__(self, windows: Windows, max_order: int | None, *, n_estimates: int, seed: int):
        first = windows[0][0]
        charges, exhaustive = first.estimator.charges, first.options["exhaustive"]
        top = max_order or default_top_order(charges)
        if not first.exact and (first.withholds_unresolved or max_order is None):
            top = min(median_low(_resolved(each, top) for each in side) for side in windows)
        self.labels = [*range(first.estimator.first_order, top + 1)]
        self._plan, self._seed = plan_estimate(charges, top, exhaustive, n_estimates), seed
        self.seconds = plan_seconds(first.estimator, self._plan)

    def of(self, estimator: Estimator) -> Floats:
        return _shares(self._gains(estimator).by_variable, estimator)

    def corrected(self, analysis: Analysis, n_draws: list[int]) -> tuple[Floats, Floats]:
        estimator = analysis.estimator
        values = _shares((gains := self._gains(estimator)).by_variable, estimator)
        if not _needs_correcting(analysis):
            return values, np.zeros((len(n_draws), *values.shape))
        typical = estimator.with_rows(analysis.resampler.typical_surrogate())
        statistic = LocalDifferences(typical, self._plan, gains)
        biases = _biases(statistic, analysis, n_draws)
        return values, np.array([_shares(statistic.as_gains(each), estimator) for each in biases])

    def _gains(self, estimator: Estimator) -> Gains:
        return compute_gains(estimator, self._plan, INLINE, self._seed)


class OneMeasure(Quantities):
    def __init__(self, windows: Windows, name: str, measure: Measure, *, seed: int) -> None:
        self.labels, self._measure, self._seed = [name], measure, seed
        self.is_information = measure.is_dependence and not measure.is_signed
        self._exhaustive = windows[0][0].options["exhaustive"]
        for side in windows if windows[0][0].withholds_unresolved else ():
            errors = [error for each in side if (error := _refusal(each, measure))]
            if 2 * len(errors) >= len(side):
                raise errors[0]
        first, second = (np.mean([_hidden(each, measure) for each in side]) for side in windows)
        self.hidden_bias = float(second - first)
        estimator = windows[0][0].estimator
        coefficients = measure.coefficients(estimator.n_variables)
        self.seconds = entropy_sum_seconds(estimator, coefficients, self._exhaustive)

    def of(self, estimator: Estimator) -> Floats:
        return np.array([[self._sum(estimator).value]])

    def corrected(self, analysis: Analysis, n_draws: list[int]) -> tuple[Floats, Floats]:
        whole, bias = self._sum(analysis.estimator), np.zeros((len(n_draws), 1, 1))
        if _needs_correcting(analysis):
            bias = _biases(resampled_sum(analysis, self._measure, whole), analysis, n_draws)
        return np.array([[whole.value]]), bias

    def _sum(self, estimator: Estimator) -> EntropySum:
        return entropy_sum(
            estimator,
            self._measure.coefficients(estimator.n_variables),
            exhaustive=self._exhaustive,
            workers=Workers(1, show_progress=False),
            rng=np.random.default_rng(self._seed),
        )


def _resolved(analysis: Analysis, top: int) -> int:
    """A pattern that lasts for several rows is seen once, however often it is counted."""
    estimator = analysis.estimator
    top = estimator.resolution(analysis.encoding.binned, top, analysis.workers).highest_order
    if top <= estimator.first_order or (thin := _thinned(analysis, top)) is None:
        return top
    resolution = thin.estimator.resolution(thin.encoding.binned, top, thin.workers)
    return max(estimator.first_order, resolution.highest_order)


def _thinned(analysis: Analysis, size: int) -> Analysis | None:
    """None if the rows are independent, or not counted."""
    encoding = analysis.encoding
    if analysis.exact or not encoding.rows.is_discrete or analysis.resampler.design.units is None:
        return None
    rows = take_rows(encoding.binned.as_labels(), thinned_rows(encoding.binned, size))
    return analysis.of(replace(rows, covariates=(), n_past=0), {"bins": None})


def _refusal(analysis: Analysis, measure: Measure) -> UnresolvedError | None:
    try:
        resolved_sum(analysis, measure)
    except UnresolvedError as error:
        return error
    return None


def _hidden(analysis: Analysis, measure: Measure) -> float:
    n = analysis.estimator.n_variables
    if (thin := _thinned(analysis, n)) is None:
        return 0.0
    return (
        -measure.coefficients(n)[n]
        * thin.estimator.joint_resolution(thin.encoding.binned).hidden_nats
    )


def _shares(gains: Floats, estimator: Estimator) -> Floats:
    n = estimator.n_variables
    return local_differences(gains, n, estimator.has_target) / n


def _needs_correcting(analysis: Analysis) -> bool:
    is_left = not analysis.exact and analysis.estimator.row_bias != "none"
    return is_left and analysis.resampler.design.units is not None


def _biases(statistic: Statistic, analysis: Analysis, n_draws: list[int]) -> Floats:
    resampler, method = analysis.resampler, analysis.estimator.row_bias
    return np.array([row_bias(statistic, resampler, method=method, n_draws=n) for n in n_draws])
