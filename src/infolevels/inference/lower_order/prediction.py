"""The lower-order model, tuned to predict rows that it has not seen.

Tests want every main effect with next to no penalty. A prediction is better with those that the
rows can bear, so the stopping rows choose the ridge, and between all predictors and a selection.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels.estimators import budgets
from infolevels.inference.holdout import FITTING, STOPPING
from infolevels.inference.lower_order.design_matrix import DesignMatrix, Information
from infolevels.inference.lower_order.fitter import Fitter
from infolevels.inference.lower_order.forecasts import (
    Forecast,
    LabelForecaster,
    MeasurementForecaster,
    cushioned,
)
from infolevels.inference.lower_order.model import FEW_STRATA
from infolevels.inference.lower_order.regression import RIDGE
from infolevels.inference.lower_order.sample import Sample
from infolevels.inference.lower_order.variables import Variable
from infolevels.inference.significance import LEVEL, SMALLEST_SHOWN

# Priors on a log-odds ratio, with standard deviations from 5 down to 1 / 32.
RIDGES = (RIDGE, 1, 4, 16, 64, 256, 1024)
# A straight line is scaled up so much that the strongest ridge takes only the curves away.
LINEAR_SCALE = 5
# Overfitting costs half a nat for each parameter, in all. Under this share of the gain, let it be.
TOLERATED_LOSS = 0.01
SELECTION_SIZES = (2, 8, 32, 128)


class _MostlyLinear(Variable):
    """An ordered one, whose normal scores and raw values a ridge shrinks last."""

    @lazy
    def features(self) -> sparse.csc_array:
        features = Variable(self.codes, self.is_present, self.values).features
        lines = np.column_stack([self.normal_scores, features[:, [-1]].toarray()])
        return sparse.hstack([features[:, :-1], sparse.csc_array(LINEAR_SCALE * lines)], "csc")


@dataclass(frozen=True)
class _Rival:
    forecast: Forecast
    predictors: Sequence[int]
    gain: float  # on the stopping rows
    is_settled: bool  # whether a stronger ridge or fewer predictors could add next to nothing


class Predictions:
    """`parts` are as in `Holdout`. `scores` hold each measurement's own, with ties broken."""

    def __init__(
        self, sample: Sample, parts: Ints, originals: Ints, scores: dict[int, Floats]
    ) -> None:
        self._originals, self._parts = originals, (parts == FITTING, parts == STOPPING)
        variables = tuple(
            _MostlyLinear(v.codes, v.is_present, v.values) if v.is_ordered else v
            for v in sample.variables
        )
        self.sample = replace(sample, variables=variables)
        self._fitter = Fitter(self.sample, has_main_effects=True, seed=0)
        self.measurements, self._own_terms = set(scores), None
        # The responses with a main effect that is plain in the fitting rows, if independent.
        self.proven: set[int] = set()
        self._predictors: dict[int, Sequence[int]] = {}
        if sample.n_strata > 1 or sample.covariates.nnz:
            self._own_terms = self._fitter.design([], False)
        self.forecasters = {at: self._forecaster(at, scores) for at in sample.responses}

    def from_covariates(self, runner: Runner) -> Iterator[Forecast]:
        """For each response. With no covariates, that is its marginal."""
        return self._for_each(lambda at: self.forecasters[at].forecast(None, RIDGE), runner)

    def from_main_effects(self, runner: Runner) -> Iterator[Forecast]:
        return self._for_each(self._chosen, runner)

    def source_shares(self) -> Floats:
        """By source, roughly its part in the main effects that were chosen for a target.

        That is its slope times its covariance with the target, as in Pratt, "Dividing the
        Indivisible: Using Simple Symmetry to Partition Variance Explained".
        """
        fitter, target = self._fitter, len(self.sample.sources)
        owners = np.repeat(np.arange(len(fitter.starts) - 1), np.diff(fitter.starts))
        used = np.flatnonzero(np.isin(owners, self._predictors.get(target, [])))
        if not len(used):
            return np.zeros(target)
        residuals = self.forecasters[target].forecast(None, RIDGE).residuals
        design = DesignMatrix(
            fitter.features[:, used].tocsr(), self.sample.strata, self.sample.n_strata
        )
        rows = np.flatnonzero(self._parts[0])
        pulls = design.transposed_times(
            self._parts[0][:, None] * (residuals - residuals[rows].mean(axis=0))
        )
        slopes = Information(*design.plain_products(rows), RIDGE).solve(pulls[:, None])[:, 0]
        return np.bincount(
            owners[used], np.sum(slopes * pulls, axis=1)[: len(used)], target
        ).astype(float)

    def _for_each(self, forecast: Callable[[int], Forecast], runner: Runner) -> Iterator[Forecast]:
        responses, sample = self.sample.responses, self.sample

        def task(start: int, stop: int) -> list[Forecast]:
            return [forecast(response) for response in responses[start:stop]]

        charge = budgets.regression_charge(self._fitter.n_entries, sample.n_rows)
        work = Workload.charged(len(responses), charge)
        return (each for part in runner.map("Fitting lower orders", task, work) for each in part)

    def _forecaster(
        self, response: int, scores: dict[int, Floats]
    ) -> LabelForecaster | MeasurementForecaster:
        variable = self.sample.variables[response]
        if response in scores:
            return MeasurementForecaster(variable, scores[response], self._parts, self._own_terms)
        return LabelForecaster(variable, self._parts[0], self._own_terms)

    def _chosen(self, response: int) -> Forecast:
        best = self._best(response)
        self._predictors[response] = best.predictors
        return best.forecast

    def _best(self, response: int) -> _Rival:
        possible = [s for s in self.sample.sources if response not in (s, self._originals[s])]
        last = self._rival(response, self.forecasters[response].forecast(None, RIDGE), [], 0)
        rivals, log_p = [last], self._fitter.entry_p_values(last.forecast.residuals)
        if min(log_p[possible], default=0) < math.log(
            SMALLEST_SHOWN / len(log_p) / len(self.forecasters)
        ):
            self.proven.add(response)
        if self._is_affordable(response, possible):
            rivals.append(self._tuned(response, possible))
            if rivals[-1].is_settled:
                return rivals[-1]
        chosen: list[int] = []
        for size in SELECTION_SIZES:
            waiting = [s for s in possible if log_p[s] < math.log(LEVEL / len(possible))]
            added = sorted({*waiting} - {*chosen}, key=lambda s: (log_p[s], s))[
                : size - len(chosen)
            ]
            if not added or not self._is_affordable(response, chosen := sorted(chosen + added)):
                break
            rivals.append(last := self._tuned(response, chosen))
            log_p = self._fitter.entry_p_values(last.forecast.residuals)
        return max(rivals, key=lambda rival: rival.gain)

    def _tuned(self, response: int, predictors: Sequence[int]) -> _Rival:
        """With the best ridge, and with each stratum's own slopes if those are better."""
        n_strata, rivals = self.sample.n_strata, []
        can_cross = 1 < n_strata <= FEW_STRATA and self._is_affordable(
            response, predictors, n_strata
        )
        for is_crossed in (False, True)[: 1 + can_cross]:
            design, forecaster = (
                self._fitter.design(predictors, is_crossed),
                self.forecasters[response],
            )
            n_parameters, best = design.n_used * forecaster.n_statistics, None
            for ridge in RIDGES:
                rival = self._rival(
                    response, forecaster.forecast(design, ridge), predictors, n_parameters
                )
                if best is not None and rival.gain < best.gain:
                    break
                best = rival
                if rival.is_settled or self._is_noise(
                    response, rival.forecast, n_parameters, ridge
                ):
                    break
            rivals.append(best or rival)
        return max(rivals, key=lambda rival: rival.gain)

    def _rival(
        self, response: int, forecast: Forecast, predictors: Sequence[int], n_parameters: int
    ) -> _Rival:
        fitting, stopping = (part & self.forecasters[response].is_present for part in self._parts)
        gain = cushioned(forecast.gains[stopping], len(stopping)).sum() / max(1, stopping.sum())
        is_settled = n_parameters / 2 < TOLERATED_LOSS * gain * fitting.sum()
        return _Rival(forecast, predictors, gain, bool(is_settled and self._own_terms is None))

    def _is_noise(self, response: int, forecast: Forecast, n_parameters: int, ridge: float) -> bool:
        """Whether the first fit gains no more than chance would, so that no ridge can help."""
        fitting = self._parts[0] & self.forecasters[response].is_present
        deviance = 2 * forecast.gains[fitting].sum()
        is_large = fitting.sum() * n_parameters > budgets.SMALL_REGRESSION
        return is_large and ridge == RIDGE and deviance < n_parameters + 2 * n_parameters**0.5

    def _is_affordable(self, response: int, predictors: Sequence[int], n_copies: int = 1) -> bool:
        fitter, n_statistics = self._fitter, self.forecasters[response].n_statistics
        n_features = np.diff(fitter.starts)[predictors].sum() * n_copies
        if n_features * n_statistics > budgets.MAX_REGRESSION_PARAMETERS:
            return False
        if isinstance(self.forecasters[response], MeasurementForecaster):
            return True  # All of these share one matrix of products.
        n_rows, n_responses = self.sample.n_rows, len(self.forecasters)
        n_entries = np.diff(fitter.features.indptr[fitter.starts])[predictors].sum()
        most = budgets.regression_entries(n_rows, n_responses, n_statistics)
        return bool(n_entries <= most and n_statistics < budgets.response_states(n_rows))
