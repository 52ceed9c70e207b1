"""`infer`: the one way from a statistic to its intervals and p-values."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats
from infolevels._core.options import side_generator
from infolevels._core.workload import Workload
from infolevels.estimators import budgets
from infolevels.estimators.base import RowBias
from infolevels.estimators.gains import ROUNDING_NATS, without_rounding
from infolevels.estimators.resolution import tolerable
from infolevels.inference.draws import Draws, charge_of_a_draw
from infolevels.inference.pairwise_expectation import can_draw, expected_rises
from infolevels.inference.pairwise_model import PairwiseModel
from infolevels.inference.resampler import Resampler
from infolevels.inference.series_bias import series_bias
from infolevels.inference.significance import NullTest
from infolevels.inference.statistic import Statistic
from infolevels.inference.uncertainty import Uncertainty


@dataclass(frozen=True, kw_only=True)
class KnownBias:
    """What the estimator knows of its own bias, before any resampling."""

    n_resolved: int  # how many of the quantities, from the first
    limits: Floats  # by [limit, quantity]: the least and the most that unseen patterns add
    leaves_more: bool  # whether it has other bias, even for independent rows
    is_subtracted: bool  # whether the estimate loses the bias from dependent rows
    from_rows: RowBias = "halves"  # how that bias is found


@dataclass(frozen=True, kw_only=True)
class Interval:
    """95% limits, by quantity."""

    estimate: Floats  # the value to report
    low: Floats
    high: Floats
    correction: Floats  # by [part, quantity]: the bias from dependent rows
    corrected: Floats  # the value less the bias from dependent rows, whether or not it is reported
    n_resolved: int  # how many of the quantities are still resolved, given that bias
    uncertainty: Uncertainty
    bias: KnownBias

    def mapped(self, linear: Callable[[Floats], Floats], subset_error: Floats) -> "Interval":
        """Of as many weighted sums of the quantities, each of which uses only those before it."""
        own, estimate, corrected = self.uncertainty, linear(self.estimate), linear(self.corrected)
        chance = linear(np.broadcast_to(own.chance, estimate.shape))
        uncertainty = replace(own, splits=own.splits.mapped(linear), chance=chance)
        bias = replace(self.bias, limits=linear(self.bias.limits))
        low, high = uncertainty.interval(
            corrected, bias.limits, subset_error, leaves_bias=bias.leaves_more
        )
        return replace(
            self,
            estimate=estimate,
            low=np.minimum(low, estimate),
            high=np.maximum(high, estimate),
            correction=linear(self.correction),
            corrected=corrected,
            uncertainty=uncertainty,
            bias=bias,
        )

    def p_values_of_zero(self) -> Floats:
        """Of the t-tests that reject just when the intervals exclude 0."""
        freedom, widths = self.uncertainty.freedom, np.maximum(self.high - self.low, ROUNDING_NATS)
        t = (
            special.stdtrit(freedom, 0.975)
            * without_rounding(np.abs(self.high + self.low))
            / widths
        )
        return 2 * special.stdtr(freedom, -t)


@dataclass(frozen=True)
class Inference:
    interval: Interval | None = None
    test: NullTest | None = None
    pairwise_rises: Floats | None = None  # by draw: each quantity less the first, with pairs alone


def infer(
    statistic: Statistic,
    resampler: Resampler,
    *,
    n_resamples: int | None,
    bias: KnownBias | None = None,
    pairwise_model: PairwiseModel | None = None,
    needs_p_values: bool = True,
) -> Inference:
    """Resample a statistic, in up to three steps.

    1. Given the estimator's `bias`, split the rows into random halves, for an interval.
    2. If the statistic measures dependence, test it on surrogates from the resampler's null.
    3. Given a `pairwise_model`, find what that expects of the quantities after the first.

    The test has `n_resamples` surrogates. If that is None it has as many as the budgets allow, or
    unless it `needs_p_values`, the fewest. With 0, or with weights that stand for too many rows to
    rearrange, only the first step is taken.
    """
    is_tested = n_resamples != 0 and statistic.is_dependence and resampler.rows.can_expand
    charge, workers = charge_of_a_draw(statistic, resampler), resampler.workers
    seconds = inference_seconds(
        charge,
        n_resamples,
        n_steps=(bias is not None) + is_tested * needs_p_values,
        has_pairwise_model=pairwise_model is not None,
    )

    def has_rises(n_resolved: int) -> bool:
        """Of those that count, the estimator that subtracts bias withholds unresolved ones."""
        withholds = bias is not None and bias.is_subtracted
        return (n_resolved if withholds else len(statistic.values)) > 1

    with ExitStack() as stack:
        may_draw, rises = is_tested and bias is not None and has_rises(bias.n_resolved), None
        if may_draw and pairwise_model is not None and can_draw(pairwise_model, n_resamples):
            rng = side_generator(resampler.rng, "pairs")
            work = partial(expected_rises, pairwise_model, statistic, charge, rng)
            rises = stack.enter_context(workers.starting_early(work))
        runner = stack.enter_context(workers.running(seconds))
        draws = Draws(statistic, resampler, n_resamples, runner)
        interval = None if bias is None else _interval(draws, bias)
        if not is_tested:
            return Inference(interval)
        n_resolved = len(statistic.values) if interval is None else interval.n_resolved
        test = draws.test(n_resolved if needs_p_values else None)
        return Inference(interval, test, rises(runner) if rises and has_rises(n_resolved) else None)


def inference_seconds(
    charge: float, n_resamples: int | None, *, n_steps: int, has_pairwise_model: bool
) -> float:
    """Roughly, for so many of the first two steps of `infer`, given the `charge` of a draw."""
    n_draws = n_steps * (n_resamples or budgets.n_surrogates(charge))
    n_draws += 2 * budgets.MIN_SURROGATES * has_pairwise_model
    return Workload.charged(n_draws, charge).seconds


def row_bias(
    statistic: Statistic, resampler: Resampler, *, method: RowBias, n_draws: int
) -> Floats:
    """Just an interval's `correction`, from so many draws."""
    if resampler.design.units is None or method == "none":
        return np.zeros((1, len(statistic.values)))
    seconds = Workload.charged(n_draws, charge_of_a_draw(statistic, resampler)).seconds
    with resampler.workers.running(seconds) as runner:
        found = series_bias(statistic, resampler, runner, n_draws) if method == "cosines" else None
        if found is None:
            draws = Draws(statistic, resampler, 0, runner, n_draws)
            found = _uncertainty(draws, has_quarters=False).correction()
        return found


def _interval(draws: Draws, bias: KnownBias) -> Interval:
    statistic, uncertainty = draws.statistic, _uncertainty(draws)
    values = statistic.values
    correction = None
    if bias.from_rows == "none":
        uncertainty = replace(uncertainty, ratio=0.0, chance=0.0, saturated=False)
    elif bias.from_rows == "cosines":
        correction = series_bias(statistic, draws.resampler, draws.runner, budgets.SERIES_DRAWS)
    correction = uncertainty.correction() if correction is None else correction
    corrected = values - correction.mean(axis=0)
    size = np.abs(corrected) if statistic.is_signed else corrected
    is_steady = tolerable(uncertainty.uncorrectable(), size)
    is_steady &= np.isfinite(uncertainty.standard_error()) & (
        not draws.resampler.memory.is_too_long
    )
    subset_error = statistic.subset_error(values - draws.whole.mean(axis=(0, 1)))
    low, high = uncertainty.interval(
        corrected, bias.limits, subset_error, leaves_bias=bias.leaves_more
    )
    estimate = corrected if bias.is_subtracted else values
    if statistic.is_dependence and not statistic.is_signed:  # Its true value is never negative.
        high = high.clip(min=0)
    return Interval(
        estimate=estimate,
        low=np.minimum(low, estimate),
        high=np.maximum(high, estimate),
        correction=correction,
        corrected=corrected,
        n_resolved=min(bias.n_resolved, int(np.logical_and.accumulate(is_steady).sum())),
        uncertainty=uncertainty,
        bias=bias,
    )


def _uncertainty(draws: Draws, *, has_quarters: bool = True) -> Uncertainty:
    resampler, statistic = draws.resampler, draws.statistic
    units, memory = resampler.design.units, resampler.memory
    splits = draws.splits(units, twice=has_quarters)
    if units is None:
        return Uncertainty(splits, freedom=draws.n_splits)
    freedom = 1 / (1 / draws.n_splits + 1 / int(units.max()))
    uncertainty = Uncertainty(splits, freedom, rows_are_independent=False, ratio=1.0)
    if not statistic.is_dependence or not resampler.rows.can_expand or memory.target_is_slow:
        return uncertainty
    chance, excess = draws.independent_tables(with_splits=True).swapaxes(0, 1)
    lost = memory.loss.in_all(statistic.n_columns)
    # The table's own splits also lose what lies between groups, so only the rest is made up.
    lost_within_groups = lost - memory.loss.between_groups(statistic.n_columns)
    return uncertainty.calibrated(chance * (1 + lost), excess * (1 + lost_within_groups))
