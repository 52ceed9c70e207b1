"""A profile's intervals and p-values: what it asks of `infer`, and the columns that come of it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from infolevels._core.arrays import Floats
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.decompose.statistic import LocalDifferences
from infolevels.estimators.gains import Gains
from infolevels.estimators.plan import Plan
from infolevels.estimators.resolution import Resolution
from infolevels.inference.beyond_pairs import BeyondPairs
from infolevels.inference.infer import Interval, KnownBias, infer
from infolevels.inference.nulls import GroupPermutation, Null
from infolevels.inference.pairwise_model import pairwise_model
from infolevels.inference.significance import LEVEL, NullTest


@dataclass(frozen=True)
class ProfileEvidence:
    """The defaults are those of a profile that was not resampled."""

    gains: Gains
    n_resolved: int  # how many orders, from the first
    amounts: dict[str, Floats] = field(default_factory=dict)  # columns of the profile, in nats
    p_values: dict[str, Floats] = field(default_factory=dict)  # likewise
    null: str | None = None  # the name of what `dependence` is against
    dependence: NullTest | None = None
    beyond_pairs: NullTest | None = None  # from the second order
    # Of each variable's shares, summed over the resolved orders, in the user's unit.
    share_errors: Floats | float = 0.0

    @property
    def was_resampled(self) -> bool:
        return bool(self.amounts)

    def settings(self) -> dict[str, Any]:
        tests = {"n_surrogates": self.dependence, "n_pairwise_surrogates": self.beyond_pairs}
        counts = {name: 0 if test is None else len(test.surrogates) for name, test in tests.items()}
        return {"null": self.null, **counts}


def profile_evidence(
    analysis: Analysis, plan: Plan, untested: ProfileEvidence, resolution: Resolution
) -> ProfileEvidence:
    """`plan` is how the gains were found."""
    resampler, gains = analysis.resampler, untested.gains
    estimator = analysis.estimator.with_rows(resampler.typical_surrogate())
    statistic = LocalDifferences(estimator, plan, gains)
    n_orders = len(statistic.values)
    bias = KnownBias(
        n_resolved=untested.n_resolved,
        limits=np.pad(resolution.bias, [(0, 0), (0, n_orders)], mode="edge")[:, :n_orders],
        leaves_more=estimator.leaves_bias,
        is_subtracted=analysis.withholds_unresolved,
    )
    inference = infer(
        statistic,
        resampler,
        n_resamples=analysis.n_resamples,
        bias=bias,
        pairwise_model=pairwise_model(analysis.encoding, resampler),
    )
    interval = inference.interval
    assert interval is not None
    if bias.is_subtracted:
        correction = statistic.as_gains(interval.uncertainty.correction())
        gains = replace(gains, by_variable=gains.by_variable - correction)
    part_errors = interval.uncertainty.splits.part_errors(interval.n_resolved)
    evidence = ProfileEvidence(
        gains,
        interval.n_resolved,
        amounts={"low": interval.low, "high": interval.high},
        share_errors=analysis.scale * part_errors / estimator.n_variables,
    )
    if inference.test is None:
        return evidence
    return _with_tests(evidence, interval, inference.test, inference.beyond_pairs, resampler.null)


def _with_tests(
    evidence: ProfileEvidence,
    interval: Interval,
    test: NullTest,
    beyond: BeyondPairs | None,
    null: Null,
) -> ProfileEvidence:
    """The null's band and the pairwise expectation are moved onto the scale of the estimate.

    Surrogates keep the bias from dependent rows, and the pairwise model's draws have none. The
    estimate may or may not have had that bias subtracted.
    """
    amounts, p_value = dict(evidence.amounts), test.p_values()
    if null.is_independence:  # Where the test does not reject, the interval is extended to 0.
        could_be_chance = (p_value >= LEVEL) & (p_value > 1 / (1 + len(test.surrogates)))
        amounts["low"] = np.where(could_be_chance, interval.low.clip(max=0), interval.low)
    amounts["null_low"], amounts["null_high"] = test.band() + interval.estimate - test.observed
    p_values = {"p_value": p_value}
    if beyond is not None:
        expected = np.append(np.nan, interval.corrected[0] + beyond.expected)
        amounts["pairwise_expected"] = expected + interval.estimate - interval.corrected
        p_values["p_beyond_pairs"] = np.append(np.nan, beyond.test.p_values())
        # The model ignores that such a target is constant within groups, so its p is too small.
        if isinstance(null, GroupPermutation):
            p_values["p_beyond_pairs"] = np.maximum(p_values["p_beyond_pairs"], p_value)
    return replace(
        evidence,
        amounts=amounts,
        p_values=p_values,
        null=null.name,
        dependence=test,
        beyond_pairs=None if beyond is None else beyond.test,
    )
