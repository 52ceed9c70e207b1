"""A profile from any estimator of entropies: resolve, plan, compute, infer and describe."""

from dataclasses import dataclass

import pandas as pd

from infolevels._core.options import new_seed
from infolevels.analyses.analysis import ONLY_PAIRS, Analysis
from infolevels.analyses.decompose import notes
from infolevels.analyses.decompose.evidence import Evidence, weigh_evidence
from infolevels.analyses.decompose.headline import exact_headline, tested_headline
from infolevels.analyses.decompose.profile import Profile, profile_settings
from infolevels.analyses.decompose.tables import Tables, tables_with_evidence
from infolevels.estimators.gains import compute_gains, plan_seconds
from infolevels.estimators.plan import default_top_order, plan_estimate, refuse_too_many_subsets
from infolevels.estimators.resolution import Resolution
from infolevels.inference.resampler import TOO_FEW_UNITS

# Unless max_order asks for them, unresolved orders past this are not listed, other than the first.
MAX_LISTED_UNRESOLVED = 32


@dataclass(frozen=True, kw_only=True)
class Reach:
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
    estimator, reach = analysis.estimator, _reach(analysis, max_order)
    plan = plan_estimate(estimator.charges, reach.computed, analysis.options["exhaustive"])
    with analysis.workers.running(plan_seconds(estimator, plan)) as runner:
        gains = compute_gains(estimator, plan, runner, new_seed(analysis.rng))

    evidence = Evidence(gains, n_resolved=reach.resolved - estimator.first_order + 1)
    has_estimates = reach.computed >= estimator.first_order
    if reach.resolution is not None and analysis.n_resamples != 0 and has_estimates:
        evidence = weigh_evidence(analysis, plan, evidence, reach.resolution)

    tables = tables_with_evidence(analysis, plan, evidence, top=reach.listed)
    settings = profile_settings(analysis, max_order) | evidence.settings()
    return Profile(
        _tables=tables,
        _headline=_headline(analysis, reach, tables, evidence),
        **analysis.envelope(settings, _notes(analysis, reach, tables.orders, evidence, max_order)),
    )


def _reach(analysis: Analysis, max_order: int | None) -> Reach:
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
    return Reach(
        listed=top if max_order is not None else min(top, max(computed + 1, MAX_LISTED_UNRESOLVED)),
        computed=computed,
        supported=supported,
        finite=finite,
        resolution=resolution,
    )


def _headline(analysis: Analysis, reach: Reach, tables: Tables, evidence: Evidence) -> str:
    if reach.finite < analysis.estimator.first_order:
        return str(analysis.encoding.infinite)
    if analysis.exact:
        return exact_headline(tables.orders, tables.shares)
    only_pairs = analysis.estimator.sees_only_pairs
    return tested_headline(tables.orders, tables.shares, evidence, sees_only_pairs=only_pairs)


def _notes(
    analysis: Analysis,
    reach: Reach,
    orders: pd.DataFrame,
    evidence: Evidence,
    max_order: int | None,
) -> list[str]:
    dataset, estimator = analysis.encoding.binned, analysis.estimator
    found = analysis.notes(used_device="tensors" in evidence.gains.kernels)
    if estimator.sees_only_pairs:
        found.append(ONLY_PAIRS)
    if evidence.was_resampled:
        found += notes.on_tests(analysis.encoding, orders, evidence)
        found += analysis.resampler.design.notes
    if dataset.has_gaps:
        found.append(notes.on_gaps(dataset, orders, reach.resolution))
    found += notes.on_estimates(orders)
    if not orders["resolved"].all():
        found.append(notes.on_unresolved(orders, _advice(analysis, reach, evidence)))
    elif max_order is None and reach.listed < estimator.n_variables:
        found.append(
            f"Stopped at order {reach.listed} to save time. Set max_order (--max-order) to go on."
        )
    return found


def _advice(analysis: Analysis, reach: Reach, evidence: Evidence) -> str:
    """Why some orders are unresolved, and what would help."""
    encoding, estimator = analysis.encoding, analysis.estimator
    if evidence.n_resolved < reach.resolved - estimator.first_order + 1:  # Resampling showed it.
        return notes.HALVES_FAIL if analysis.resampler.design.units is None else TOO_FEW_UNITS
    advice = notes.advice_on_rows(
        encoding.binned, exact=analysis.exact, reads_covariances=estimator.sees_only_pairs
    )
    if encoding.infinite is None:
        return advice
    if reach.supported < reach.finite:
        return f"{encoding.infinite} {advice}"
    return str(encoding.infinite)
