"""How long a profile's resamples and tests should take, before any of them is begun."""

from infolevels.analyses.analysis import Analysis
from infolevels.estimators import budgets
from infolevels.estimators.plan import Plan, plan_resample
from infolevels.inference.infer import inference_seconds
from infolevels.inference.order_tests.tester import expected_seconds


def seconds_after_counting(analysis: Analysis, plan: Plan, *, has_estimates: bool) -> float:
    """On one core. It must draw nothing from the call's generator, or results would change."""
    if analysis.n_resamples == 0:
        return 0.0
    rows, charges = analysis.encoding.rows, analysis.estimator.charges
    has_model = rows.is_discrete and (rows.can_expand or analysis.exact)
    seconds = expected_seconds(analysis.encoding) if has_model else 0.0
    if analysis.exact or not has_estimates:
        return seconds
    has_surrogates = not rows.is_discrete or callable(analysis.options["null"])
    return seconds + inference_seconds(
        plan_resample(charges, plan.top).charge(charges) + budgets.resample_charge(rows),
        analysis.n_resamples,
        n_steps=1 + has_surrogates,
        has_pairwise_model=has_model,
    )
