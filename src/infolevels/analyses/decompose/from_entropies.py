"""A profile from any estimator of entropies: resolve, plan, compute, infer, test and describe."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from infolevels._core.options import new_seed
from infolevels.analyses.analysis import ONLY_PAIRS, Analysis
from infolevels.analyses.decompose import notes
from infolevels.analyses.decompose.claiming import (
    claims_of_a_distribution,
    claims_of_a_sample,
    has_too_few_surrogates,
    order_tests,
)
from infolevels.analyses.decompose.cost import seconds_after_counting
from infolevels.analyses.decompose.evidence import ProfileEvidence, profile_evidence
from infolevels.analyses.decompose.findings import Findings, balances_of, findings_of
from infolevels.analyses.decompose.headline import (
    TOO_FEW_SURROGATES,
    exact_headline,
    tested_headline,
)
from infolevels.analyses.decompose.profile import Profile, profile_settings
from infolevels.analyses.decompose.tables import Tables, add_p_values, tables_with_evidence
from infolevels.estimators.gains import compute_gains, plan_seconds
from infolevels.estimators.plan import default_top_order, plan_estimate, refuse_too_many_subsets
from infolevels.estimators.resolution import Resolution
from infolevels.inference.order_tests.claims import Claims
from infolevels.inference.resampler import TOO_FEW_UNITS

# Unless max_order asks for them, unresolved orders past this are not listed, other than the first.
MAX_LISTED_UNRESOLVED = 32


@dataclass(frozen=True, kw_only=True)
class OrderLimits:
    """The highest order that is each of these."""

    listed: int
    computed: int
    supported: int  # by the rows
    finite: int  # Above it, some subsets hold columns that fix one another.
    resolution: Resolution | None  # None for an exact distribution.

    @property
    def resolved(self) -> int:
        return min(self.supported, self.finite)


def profile_from_entropies(analysis: Analysis, max_order: int | None) -> Profile:
    estimator, limits = analysis.estimator, _order_limits(analysis, max_order)
    plan = plan_estimate(estimator.charges, limits.computed, analysis.options["exhaustive"])
    has_estimates = limits.computed >= estimator.first_order
    counting = plan_seconds(estimator, plan)
    later = seconds_after_counting(analysis, plan, has_estimates=has_estimates)
    analysis.workers.expect(counting + later, f"Decomposing {estimator.n_variables:,} variables")
    seed, top = new_seed(analysis.rng), limits.listed if max_order else estimator.n_variables
    with order_tests(analysis, top) as tested:
        with analysis.workers.running(counting) as runner:
            gains = compute_gains(estimator, plan, runner, seed)
        evidence = ProfileEvidence(gains, n_resolved=limits.resolved - estimator.first_order + 1)
        if limits.resolution is not None and analysis.n_resamples != 0 and has_estimates:
            evidence = profile_evidence(analysis, plan, evidence, limits.resolution)
        tables = tables_with_evidence(analysis, plan, evidence, top=limits.listed)
        claims, null = _claims(analysis, evidence, tables, tested), None

    if not analysis.exact and analysis.n_resamples != 0:
        if (claimed := claims.highest_order) > limits.listed:
            tables = tables_with_evidence(analysis, plan, evidence, top=claimed)
        if claims.dependence.p_values or evidence.surrogates is not None:
            null = analysis.resampler.null.name
            is_independence = analysis.resampler.null.is_independence
            add_p_values(tables.orders, claims, null_is_independence=is_independence)

    findings = findings_of(claims, tables.shares, analysis.scale, exact=analysis.exact)
    is_judged = analysis.exact or evidence.p_o_information is not None
    if estimator.has_target and findings.first.order is not None and is_judged:
        findings = replace(findings, balances=balances_of(tables.orders, evidence.p_o_information))
    settings = profile_settings(analysis, max_order) | {"null": null} | evidence.settings()
    found_notes = _notes(analysis, limits, tables.orders, evidence, claims, max_order)
    return Profile(
        _tables=tables,
        _findings=findings,
        _headline=_headline(analysis, limits, tables.orders, evidence, findings),
        **analysis.result_fields(settings, found_notes),
    )


def _claims(
    analysis: Analysis, evidence: ProfileEvidence, tables: Tables, tested: Callable[[], Claims]
) -> Claims:
    if analysis.exact:
        return claims_of_a_distribution(analysis, tables.orders, tables.shares)
    if analysis.n_resamples == 0:
        return Claims()
    test = evidence.surrogates and evidence.surrogates.first(evidence.n_resolved)
    shares = tables.shares.loc[:, tables.orders["resolved"]].sum(axis=1).to_numpy()
    return claims_of_a_sample(analysis, tested, test, shares, evidence.share_errors)


def _order_limits(analysis: Analysis, max_order: int | None) -> OrderLimits:
    estimator, encoding = analysis.estimator, analysis.encoding
    top = estimator.n_variables if max_order is None else analysis.highest_order(max_order)
    if analysis.options["exhaustive"]:
        refuse_too_many_subsets(estimator.charges, top)
    elif max_order is None:
        top = default_top_order(estimator.charges)

    resolution = None
    if not analysis.exact:
        resolution = estimator.resolution(encoding.binned, top, analysis.workers)
    supported = top if resolution is None else resolution.highest_order
    finite = top if encoding.infinite is None else min(top, encoding.infinite.order - 1)
    if analysis.withholds_unresolved:
        computed = min(supported, finite)
    else:
        computed = top if encoding.rows.is_discrete else finite  # Bins make any information finite.
    return OrderLimits(
        listed=top if max_order is not None else min(top, max(computed + 1, MAX_LISTED_UNRESOLVED)),
        computed=computed,
        supported=supported,
        finite=finite,
        resolution=resolution,
    )


def _headline(
    analysis: Analysis,
    limits: OrderLimits,
    orders: pd.DataFrame,
    evidence: ProfileEvidence,
    findings: Findings,
) -> str:
    unit, null = analysis.options["unit"], None
    if limits.finite < analysis.estimator.first_order and findings.higher.order is None:
        return str(analysis.encoding.infinite)
    if analysis.exact:
        return exact_headline(orders, findings, unit, has_lag=analysis.lag is not None)
    if analysis.n_resamples != 0 and analysis.encoding.rows.can_expand:
        null = analysis.resampler.null.name
        if orders["resolved"].any() and has_too_few_surrogates(analysis, evidence.surrogates):
            return TOO_FEW_SURROGATES
    estimator, infinite = analysis.estimator, analysis.encoding.infinite
    return tested_headline(
        orders,
        findings,
        unit,
        null=null,
        has_lag=analysis.lag is not None,
        sees_only_pairs=estimator.sees_only_pairs,
        n_variables=estimator.n_variables,
        last_finite=estimator.n_variables if infinite is None else limits.finite,
    )


def _notes(
    analysis: Analysis,
    limits: OrderLimits,
    orders: pd.DataFrame,
    evidence: ProfileEvidence,
    claims: Claims,
    max_order: int | None,
) -> list[str]:
    dataset, estimator = analysis.encoding.binned, analysis.estimator
    found = analysis.notes(used_device="tensors" in evidence.gains.kernels)
    if estimator.sees_only_pairs:
        found.append(estimator.model_note or ONLY_PAIRS)
    if evidence.was_resampled:
        found += notes.on_surrogates(analysis.encoding, orders, evidence)
    if not analysis.exact and (evidence.was_resampled or claims.dependence.p_values):
        found += notes.on_tests(claims)
        found += analysis.resampler.design.notes
    if (
        claims.beyond_pairs.order not in (None, claims.dependence.order)
        and estimator.has_target
        and not analysis.encoding.bins[-1]
    ):
        found.append(notes.ON_LOG_ODDS)
    if dataset.has_gaps:
        found.append(notes.on_gaps(dataset, orders, limits.resolution))
    found += notes.on_estimates(orders, analysis.scale)
    if not orders["resolved"].all():
        found.append(notes.on_unresolved(orders, _advice(analysis, limits, evidence)))
    elif max_order is None and limits.listed < estimator.n_variables:
        found.append(
            f"Stopped at order {limits.listed} to save time. Set max_order (--max-order) to go on."
        )
    return found


def _advice(analysis: Analysis, limits: OrderLimits, evidence: ProfileEvidence) -> str:
    """Why some orders are unresolved, and what would help."""
    encoding, estimator = analysis.encoding, analysis.estimator
    if evidence.n_resolved < limits.resolved - estimator.first_order + 1:  # Resampling showed it.
        return notes.HALVES_FAIL if analysis.resampler.design.units is None else TOO_FEW_UNITS
    advice = notes.advice_on_rows(
        encoding.binned, exact=analysis.exact, reads_covariances=estimator.sees_only_pairs
    )
    if encoding.infinite is None:
        return advice
    if limits.supported < limits.finite:
        return f"{encoding.infinite} {advice}"
    return str(encoding.infinite)
