"""A plain measure of a table: resolve, compute and, where needed, infer."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from infolevels._core.errors import InputError, UnresolvedError, warn
from infolevels.analyses.analysis import Analysis, Requirements
from infolevels.analyses.measures.definitions import Measure
from infolevels.analyses.measures.entropy_sum import EntropySum, ResampledSum, entropy_sum
from infolevels.analyses.measures.estimate import Estimate
from infolevels.analyses.options import MeanOptions, TableOptions
from infolevels.data.dataset import MIN_ROWS, Dataset
from infolevels.estimators import budgets
from infolevels.estimators.gains import ROUNDING_NATS, without_rounding
from infolevels.estimators.registry import estimator_named
from infolevels.estimators.resolution import JointResolution, tolerable
from infolevels.inference.infer import KnownBias, infer, row_bias
from infolevels.inference.order_tests.tester import expected_seconds, independence_p_value
from infolevels.inference.resampler import TOO_FEW_UNITS, TOO_MANY_TO_REARRANGE
from infolevels.inference.significance import LEVEL

BY_COPULA = ' For monotone relations, estimator="copula" (--estimator copula) needs far fewer rows.'


def estimate(measure: Measure, data: object, target: object, options: MeanOptions) -> Estimate:
    analysis = Analysis(data, target, options, requirements_of(measure))
    found, notes = measured(analysis, measure, with_interval=bool(analysis.n_resamples))
    for note in notes:
        warn(note)
    return found


def requirements_of(measure: Measure) -> Requirements:
    return Requirements(
        identity=(measure.name, measure.order),
        min_columns=None if measure.is_dependence else 1,
        complete_rows=True,
        evens_gaps=True,
        adjust=partial(_suited, measure),
    )


def measured(
    analysis: Analysis, measure: Measure, *, with_interval: bool
) -> tuple[Estimate, list[str]]:
    """In the analysis's unit, with the notes on it."""
    whole, joint = resolved_sum(analysis, measure, needs_bias=with_interval)
    notes = analysis.notes(used_device=whole.used_device)
    if whole.sampling_error is not None:
        error = f"{analysis.scale * whole.sampling_error:.2g} {analysis.options['unit']}"
        notes.append(f"Subsets were sampled: the standard error is {error}.")
    found = Estimate(whole.value)
    corrects_for_design = analysis.corrects_for_rows and analysis.n_resamples is None
    if with_interval or (corrects_for_design and analysis.resampler.design.units is not None):
        found = _inferred(analysis, measure, whole, joint, with_interval)
        if with_interval or abs(found - whole.value) > ROUNDING_NATS:
            notes += analysis.resampler.design.notes
        if analysis.resampler.memory.is_too_long:
            notes.append(f"This measure is unreliable. {TOO_FEW_UNITS}")
        if not analysis.encoding.rows.can_expand:
            notes.append(TOO_MANY_TO_REARRANGE)
    value, low, high = analysis.scale * without_rounding(np.array([found, found.low, found.high]))
    return Estimate(value, low, high, found.p_value), notes


def resolved_sum(
    analysis: Analysis, measure: Measure, *, needs_bias: bool = False
) -> tuple[EntropySum, JointResolution]:
    """In nats, for rows taken as independent. It raises `UnresolvedError` if they are too few."""
    estimator, encoding = analysis.estimator, analysis.encoding
    coefficients = measure.coefficients(estimator.n_variables)
    withholds, joint_weight = analysis.withholds_unresolved, coefficients[estimator.n_variables]
    if encoding.infinite is not None and (withholds or not encoding.rows.is_discrete):
        raise UnresolvedError(str(encoding.infinite))
    joint = JointResolution(encoding.rows.total)
    if withholds or needs_bias:
        joint = estimator.joint_resolution(encoding.binned)
    advice = BY_COPULA if encoding.has_bins else ""
    if withholds:  # No measure exceeds this, so a hopeless table is refused before it is counted.
        largest = sum(map(abs, coefficients.values())) * math.log(joint.n_rows)
        _require_resolved(joint, joint_weight, largest, advice)
    whole = entropy_sum(
        estimator,
        coefficients,
        exhaustive=analysis.options["exhaustive"],
        workers=analysis.workers,
        rng=analysis.rng,
    )
    if math.isnan(whole.value):
        raise UnresolvedError(
            f"The covariance of {len(encoding.rows.values):,} columns over {joint.n_rows:,} rows "
            f"is singular{encoding.has_classes * ' in its independent ones'}, which makes this "
            "measure infinite. Use more rows or fewer columns."
        )
    if withholds:
        _require_resolved(joint, joint_weight, whole.value, advice)
    return whole, joint


def resampled_sum(analysis: Analysis, measure: Measure, whole: EntropySum) -> ResampledSum:
    estimator = analysis.estimator.with_rows(analysis.resampler.typical_surrogate())
    return ResampledSum(
        estimator,
        measure.coefficients(estimator.n_variables),
        whole,
        is_dependence=measure.is_dependence,
        is_signed=measure.is_signed,
    )


def _suited(measure: Measure, dataset: Dataset, options: TableOptions) -> Dataset:
    if measure.order > dataset.n_columns_passed:
        raise InputError(
            f"k = {measure.order} is above the number of variables. Choose k from 1 to "
            f"{dataset.n_columns_passed}."
        )
    kind = estimator_named(options["estimator"])
    if measure.is_dependence or kind.keeps_scale:
        return dataset
    if isinstance(bins := options["bins"], Mapping):  # Counts that are not named keep their values.
        named = [
            c if c.name in bins or c.looks_continuous else c.as_labels() for c in dataset.columns
        ]
        return replace(dataset, columns=tuple(named))
    if bins is not None:
        return dataset
    has_measurements = not options["exact"] and any(c.looks_continuous for c in dataset.columns)
    if has_measurements or kind.sees_only_pairs:
        raise InputError(
            "The entropy of continuous columns depends on their scale, which bins and ranks "
            'lose. Pass estimator="gaussian", or bins= for the entropy of the binned columns.'
        )
    return dataset.as_labels()


def _require_resolved(joint: JointResolution, weight: float, value: float, advice: str) -> None:
    """For a measure that holds the joint entropy `weight` times."""
    if joint.n_rows < MIN_ROWS:
        cause = f"an estimate needs at least {MIN_ROWS}"
    elif not tolerable(abs(weight) * joint.hidden_nats, abs(value)):
        cause = f"{joint.n_seen_once:,} of them have a pattern that occurs only once"
    else:
        return
    raise UnresolvedError(
        f"The {joint.n_rows:,} complete rows are too few for this measure: {cause}. Use more "
        "rows or fewer columns, or `decompose` for the orders that they do support. If the "
        f"rows are a whole distribution, pass exact=True.{advice}"
    )


def _inferred(
    analysis: Analysis,
    measure: Measure,
    whole: EntropySum,
    joint: JointResolution,
    with_interval: bool,
) -> Estimate:
    """In nats. With no interval, only the bias from dependent rows is wanted."""
    estimator, resampler = analysis.estimator, analysis.resampler
    statistic, n = resampled_sum(analysis, measure, whole), estimator.n_variables
    if not (with_interval or analysis.withholds_unresolved):
        from_rows = row_bias(
            statistic,
            resampler,
            method=estimator.row_bias,
            n_draws=budgets.SERIES_DRAWS,
        )
        return Estimate(whole.value - from_rows.mean())
    bias = KnownBias(
        n_resolved=1,
        limits=-measure.coefficients(n)[n] * np.array(joint.hidden_limits)[:, None],
        leaves_more=estimator.leaves_bias,
        is_subtracted=analysis.corrects_for_rows,
        from_rows=estimator.row_bias,
    )
    n_resamples = analysis.n_resamples if with_interval else 0
    inference = infer(statistic, resampler, n_resamples=n_resamples, bias=bias)
    interval = inference.interval
    assert interval is not None
    if analysis.withholds_unresolved and not interval.n_resolved:
        raise UnresolvedError(f"This measure is unresolved. {TOO_FEW_UNITS}")
    if not with_interval:
        return Estimate(interval.estimate.item())
    p_value = math.nan if inference.test is None else inference.test.p_values().item()
    low, high = interval.low.item(), interval.high.item()
    if inference.test is not None and p_value < LEVEL and _has_cut_covariates(analysis):
        p_value = max(p_value, _p_value_given_covariates(analysis))
        if p_value >= LEVEL:
            low, high = min(low, 0), max(high, 0)
    if measure.is_signed and inference.test is not None:  # Dependent columns can give 0 too.
        p_value = max(p_value, interval.p_values_of_zero().item())
    return Estimate(interval.estimate.item(), low, high, p_value)


def _has_cut_covariates(analysis: Analysis) -> bool:
    """Surrogates then lose what the covariates explain within each part, and the table does not."""
    is_counted = analysis.encoding.rows.is_discrete and analysis.resampler.null.name != "custom"
    return is_counted and bool(analysis.dataset.continuous_covariates)


def _p_value_given_covariates(analysis: Analysis) -> float:
    top = analysis.estimator.n_variables
    with analysis.workers.running(expected_seconds(analysis.encoding)) as runner:
        return independence_p_value(analysis.encoding, analysis.resampler, top, runner)
