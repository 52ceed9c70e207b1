"""A scan's p-values, which allow for every subset that was searched."""

from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.runner import INLINE
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.scan.ranking import Ranking
from infolevels.analyses.scan.search import Search
from infolevels.data.rows import Rows
from infolevels.estimators import budgets
from infolevels.inference.g_test import g_test, has_g_test
from infolevels.inference.infer import infer
from infolevels.inference.significance import LEVEL, NullTest
from infolevels.inference.statistic import Maximum


@dataclass(frozen=True)
class ScanEvidence:
    p_values: Floats
    notes: list[str] = field(default_factory=list)
    null: str | None = None
    n_surrogates: int = 0
    threshold: float | None = None  # the score that 5% of surrogates reach, in nats
    can_reject: bool = True


def n_surrogates(analysis: Analysis, search: Search) -> int:
    """How many tables to search besides the real one."""
    rows = analysis.encoding.rows
    if analysis.exact or not rows.can_expand:
        return 0
    if analysis.n_resamples is not None:
        return int(analysis.n_resamples)
    charge = search.charge + budgets.SEARCH_CHARGE + budgets.resample_charge(rows)
    return budgets.n_scan_surrogates(charge)


def scan_evidence(
    analysis: Analysis, search: Search, ranking: Ranking, search_rng: np.random.Generator
) -> ScanEvidence:
    """The larger of two p-values: against the surrogates' best, and against its own lower orders.

    `search_rng` is as it was before the search, so that surrogates are searched in the same way.
    """
    p_values = np.full(len(ranking.scores), np.nan)
    if analysis.exact or analysis.n_resamples == 0 or not len(p_values):
        return ScanEvidence(p_values)
    estimator, resampler = analysis.estimator, analysis.resampler
    notes = list(resampler.design.notes)
    if resampler.memory.is_too_long:
        notes.append("There are no p-values: the rows hold too few independent stretches.")
        return ScanEvidence(p_values, notes)

    can_reject = True
    null, threshold, n_tables = resampler.null, None, n_surrogates(analysis, search)
    by_g_test = has_g_test(estimator, search.score)
    if n_tables:
        test = _against_surrogates(analysis, search, ranking, n_tables, search_rng)
        can_reject = test.can_reject()
        if not can_reject and n_tables >= 1 / LEVEL:
            notes.append("Many surrogates are the same, as they are with very few trials.")
        p_values, threshold = (
            test.p_values(),
            float(np.quantile(test.surrogates, 1 - LEVEL)) or None,
        )
        if null.is_independence and not search.score.is_fitted:
            cause = "This score can only be tested against independence"
            if by_g_test:
                cause = "This score only asks whether every member adds something"
            elif estimator.sees_only_pairs:
                cause = "Gaussian estimators can only be tested against independence"
            notes.append(f"{cause}, so pairs alone can make a group significant.")
    else:
        by_g_test &= null.is_independence
        outcome = "come from G-tests alone" if by_g_test else "are left out"
        notes.append(f"Searching surrogates would take too long, so the p-values {outcome}.")
        if estimator.rows.can_expand:
            notes[-1] += " Set n_resamples (--resamples) to search them."
    if by_g_test:
        own = g_test(estimator, search.score, ranking.subsets, search.n_subsets, resampler)
        p_values = np.fmax(p_values, own)
    return ScanEvidence(p_values, notes, null.name, n_tables, threshold, can_reject)


def _against_surrogates(
    analysis: Analysis, search: Search, ranking: Ranking, n_tables: int, rng: np.random.Generator
) -> NullTest:
    has_target = analysis.estimator.has_target
    if has_target and analysis.resampler.null.moves_only_target:
        with analysis.workers.running(search.seconds) as runner:
            search = search.for_moved_target(runner)

    def best(rows: Rows) -> float:
        found = search.for_resample(rows).best(1, INLINE, deepcopy(rng))
        return float(found.scores.max(initial=0.0))

    statistic = Maximum(
        ranking.scores,
        best,
        n_columns=search.order + has_target,
        charge=search.charge + budgets.SEARCH_CHARGE,
    )
    test = infer(statistic, analysis.resampler, n_resamples=n_tables).test
    assert test is not None
    return test
