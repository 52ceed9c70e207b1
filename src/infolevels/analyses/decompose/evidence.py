"""A profile's intervals and reference values: what it asks of `infer`, and what comes of it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from infolevels._core.arrays import Floats
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.decompose.claiming import rests_on_surrogates
from infolevels.analyses.decompose.statistic import LocalDifferences
from infolevels.estimators.gains import Gains
from infolevels.estimators.plan import Plan
from infolevels.estimators.resolution import Resolution
from infolevels.inference.infer import KnownBias, infer
from infolevels.inference.pairwise_model import pairwise_model
from infolevels.inference.significance import NullTest


@dataclass(frozen=True)
class ProfileEvidence:
    """The defaults are those of a profile that was not resampled."""

    gains: Gains
    n_resolved: int  # how many orders, from the first
    amounts: dict[str, Floats] = field(default_factory=dict)  # columns of the profile, in nats
    surrogates: NullTest | None = None
    p_o_information: Floats | None = None  # against 0, for each order by itself
    share_errors: Floats | float = 0.0  # of each variable's shares, summed over the resolved orders
    n_pairwise_draws: int = 0

    @property
    def was_resampled(self) -> bool:
        return bool(self.amounts)

    def settings(self) -> dict[str, Any]:
        return {
            "n_surrogates": 0 if self.surrogates is None else len(self.surrogates.surrogates),
            "n_pairwise_surrogates": self.n_pairwise_draws,
        }


def profile_evidence(
    analysis: Analysis, plan: Plan, untested: ProfileEvidence, resolution: Resolution
) -> ProfileEvidence:
    """`plan` is how the gains were found.

    The null's band and the pairwise expectation are moved onto the scale of the estimate.
    Surrogates keep the bias from dependent rows, and the pairwise model's draws have none. The
    estimate may or may not have had that bias subtracted.
    """
    resampler, gains = analysis.resampler, untested.gains
    estimator = analysis.estimator.with_rows(resampler.typical_surrogate())
    statistic = LocalDifferences(estimator, plan, gains)
    n_orders = len(statistic.values)
    bias = KnownBias(
        n_resolved=untested.n_resolved,
        limits=np.pad(resolution.bias, [(0, 0), (0, n_orders)], mode="edge")[:, :n_orders],
        leaves_more=estimator.leaves_bias,
        is_subtracted=analysis.corrects_for_rows,
        from_rows=estimator.row_bias,
    )
    inference = infer(
        statistic,
        resampler,
        n_resamples=analysis.n_resamples,
        bias=bias,
        pairwise_model=pairwise_model(analysis.encoding, resampler),
        needs_p_values=rests_on_surrogates(analysis),
    )
    interval, test = inference.interval, inference.test
    assert interval is not None
    if bias.is_subtracted:
        correction = statistic.as_gains(interval.correction)
        gains = replace(gains, by_variable=gains.by_variable - correction)
    balance = interval.mapped(statistic.o_informations, statistic.o_information_error())
    amounts = {"low": interval.low, "high": interval.high}
    amounts |= {"o_information_low": balance.low, "o_information_high": balance.high}
    if test is not None:
        amounts["null_low"], amounts["null_high"] = test.band() + interval.estimate - test.observed
    if inference.pairwise_rises is not None:
        expected = np.append(np.nan, interval.corrected[0] + inference.pairwise_rises.mean(0))
        amounts["pairwise_expected"] = expected + interval.estimate - interval.corrected
    part_errors = interval.uncertainty.splits.part_errors(interval.n_resolved)
    return ProfileEvidence(
        gains,
        interval.n_resolved,
        amounts,
        surrogates=test,
        p_o_information=balance.p_values_of_zero(),
        share_errors=analysis.scale * part_errors / estimator.n_variables,
        n_pairwise_draws=0 if inference.pairwise_rises is None else len(inference.pairwise_rises),
    )
