"""Intervals and p-values for a profile's local differences."""

from dataclasses import dataclass, replace

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels.analyses.decompose.statistic import ProfileSketch
from infolevels.estimators.base import Engine
from infolevels.estimators.counting.resolution import tolerable
from infolevels.estimators.gains import Gains, standard_error
from infolevels.estimators.identities import gains_of_differences, local_differences
from infolevels.estimators.plan import Plan
from infolevels.inference.beyond_pairs import beyond_pairs
from infolevels.inference.infer import running
from infolevels.inference.resampler import Resampler
from infolevels.inference.significance import LEVEL, NullTest


@dataclass(frozen=True)
class Evidence:
    gains: Gains
    n_resolved: int  # how many orders, from the first
    amounts: dict[str, Floats]  # columns of the profile that are in nats
    dependence: NullTest | None = None
    beyond_pairs: NullTest | None = None  # from the second order
    target_by_group: bool = False
    share_errors: Floats | float = 0.0  # of each variable's shares, summed over resolved orders


@dataclass(frozen=True)
class Bias:
    """What is known of an estimate's bias before resampling, and what to do about the rest."""

    hidden: Floats  # two limits by order, from unseen patterns
    shows_in_splits: bool  # whether the estimator leaves more than that
    subtract: bool  # whether to take the bias from dependent rows off the estimate


def weigh_evidence(
    engine: Engine, plan: Plan, untested: Evidence, bias: Bias, resampler: Resampler,
    fine: Ints | None,
) -> Evidence:  # fmt: skip
    """`engine` is on a scrambled table. Pairwise surrogates are drawn from `fine`, if at all."""
    n, has_target = engine.n_variables, engine.has_target
    gains, n_resolved = untested.gains, untested.n_resolved
    sketch = ProfileSketch(engine, plan, gains)
    statistic = sketch.statistic()
    values, dependence, beyond = statistic.values, None, None
    with running(resampler, statistic) as run:
        uncertainty = run.uncertainty()
        corrected = values - uncertainty.correction().mean(axis=0)
        steady = tolerable(uncertainty.uncorrectable(), corrected) & (
            not resampler.design.too_short
        )
        steady &= np.isfinite(uncertainty.standard_error())
        n_resolved = min(n_resolved, int(np.logical_and.accumulate(steady).sum()))
        if resampler.rows.can_expand:
            dependence = run.test(n_resolved)
            if fine is not None and (n_resolved if bias.subtract else len(values)) > 1:
                beyond = beyond_pairs(run, fine, uncertainty, n_resolved - 1)

    hidden = np.pad(bias.hidden, [(0, 0), (0, len(values))], mode="edge")[:, : len(values)]
    sampling_error = standard_error(local_differences(gains.deviations, n, has_target))
    missed_error = sketch.missed_error(values - run.sketched, resampler.rows.total)
    low, high = uncertainty.interval(
        corrected, hidden, np.hypot(sampling_error, missed_error), leaves_bias=bias.shows_in_splits
    )
    reported = corrected if bias.subtract else values
    if bias.subtract:
        correction = gains_of_differences(sketch.smoothed(uncertainty.correction()), n, has_target)
        gains = replace(gains, by_variable=gains.by_variable - correction)

    # No true local difference is negative, so neither is an upper limit.
    amounts = {"low": np.minimum(low, reported), "high": np.maximum(high, reported).clip(0)}
    if dependence is not None:
        if resampler.null_is_independence:  # What could be chance could be 0.
            smallest = 1 / (1 + len(dependence.surrogates))
            could_be_chance = (dependence.p_values() >= LEVEL) & (dependence.p_values() > smallest)
            amounts["low"] = np.where(could_be_chance, amounts["low"].clip(max=0), amounts["low"])
        amounts["null_low"], amounts["null_high"] = dependence.band() + reported - values
    if beyond is not None:
        amounts["pairwise_expected"] = (
            np.append(np.nan, corrected[0] + beyond[1]) + reported - corrected
        )
    share_errors = uncertainty.splits.part_errors(n_resolved) / n
    return Evidence(
        gains,
        n_resolved,
        amounts,
        dependence,
        beyond and beyond[0],
        resampler.null == "groups",
        share_errors,
    )
