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
from infolevels.inference.infer import Inference, KnownBias, infer
from infolevels.inference.pairwise_model import pairwise_model
from infolevels.inference.significance import LEVEL, NullTest


@dataclass(frozen=True)
class Evidence:
    """The defaults are those of a profile that was not resampled."""

    gains: Gains
    n_resolved: int  # how many orders, from the first
    amounts: dict[str, Floats] = field(default_factory=dict)  # columns of the profile, in nats
    p_values: dict[str, Floats] = field(default_factory=dict)  # likewise
    null: str | None = None  # the name of what `dependence` is against
    dependence: NullTest | None = None
    beyond_pairs: NullTest | None = None  # from the second order
    share_errors: Floats | float = 0.0  # of each variable's shares, summed over resolved orders

    @property
    def was_resampled(self) -> bool:
        return bool(self.amounts)

    def settings(self) -> dict[str, Any]:
        tests = {"n_surrogates": self.dependence, "n_pairwise_surrogates": self.beyond_pairs}
        counts = {name: 0 if test is None else len(test.surrogates) for name, test in tests.items()}
        return {"null": self.null, **counts}


def weigh_evidence(
    analysis: Analysis, plan: Plan, untested: Evidence, resolution: Resolution
) -> Evidence:
    """`plan` is how the gains were found."""
    resampler, gains = analysis.resampler, untested.gains
    estimator = analysis.estimator.with_rows(resampler.typical_surrogate())
    statistic = LocalDifferences(estimator, plan, gains)
    n_orders = len(statistic.values)
    bias = KnownBias(
        n_resolved=untested.n_resolved,
        limits=np.pad(resolution.bias, [(0, 0), (0, n_orders)], mode="edge")[:, :n_orders],
        leaves_more=estimator.leaves_bias,
        is_corrected=analysis.withholds_unresolved,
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
    if bias.is_corrected:
        correction = statistic.as_gains(interval.uncertainty.correction())
        gains = replace(gains, by_variable=gains.by_variable - correction)
    evidence = Evidence(
        gains,
        interval.n_resolved,
        amounts={"low": interval.low, "high": interval.high},
        share_errors=interval.uncertainty.splits.part_errors(interval.n_resolved)
        / estimator.n_variables,
    )
    return _with_tests(evidence, inference, analysis)


def _with_tests(evidence: Evidence, inference: Inference, analysis: Analysis) -> Evidence:
    interval, test, beyond = inference.interval, inference.test, inference.beyond_pairs
    if interval is None or test is None:
        return evidence
    null, amounts, p_value = analysis.resampler.null, dict(evidence.amounts), test.p_values()
    if null.is_independence:  # What could be chance could be 0.
        could_be_chance = (p_value >= LEVEL) & (p_value > 1 / (1 + len(test.surrogates)))
        amounts["low"] = np.where(could_be_chance, interval.low.clip(max=0), interval.low)
    amounts["null_low"], amounts["null_high"] = test.band() + interval.estimate - test.observed
    p_values = {"p_value": p_value}
    if beyond is not None:
        expected = np.append(np.nan, interval.corrected[0] + beyond.expected)
        amounts["pairwise_expected"] = expected + interval.estimate - interval.corrected
        p_values["p_beyond_pairs"] = np.append(np.nan, beyond.test.p_values())
        if (
            null.name == "groups"
        ):  # The model draws such a target row by row, so can claim too much.
            p_values["p_beyond_pairs"] = np.maximum(p_values["p_beyond_pairs"], p_value)
    return replace(
        evidence,
        amounts=amounts,
        p_values=p_values,
        null=null.name,
        dependence=test,
        beyond_pairs=None if beyond is None else beyond.test,
    )
