"""The p-values of a scan by a score, which allow for every subset that was searched."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.runner import INLINE
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.scan.ranking import Ranking
from infolevels.analyses.scan.search import Search
from infolevels.analyses.scan.wording import TOO_SLOW
from infolevels.data.rows import Rows
from infolevels.estimators import budgets
from infolevels.inference.g_test import g_test, has_g_test
from infolevels.inference.infer import infer
from infolevels.inference.significance import LEVEL, NullTest
from infolevels.inference.statistic import Maximum


class Evidence:
    """A p-value is the larger of two: against the surrogates' best, and by a G-test."""

    def __init__(
        self, analysis: Analysis, search: Search, ranking: Ranking, search_rng: np.random.Generator
    ) -> None:
        """`search_rng` is as it was before the search, so that surrogates are searched alike."""
        self._analysis, self._search, self.notes = analysis, search, list[str]()
        self._test: NullTest | None = None
        self.null: str | None = None
        self.threshold: float | None = None  # the score that 5% of surrogates reach, in nats
        self.n_surrogates, self.can_reject, self.by_g_test = 0, True, False
        if analysis.exact or analysis.n_resamples == 0 or not len(ranking.scores):
            return
        estimator, resampler = analysis.estimator, analysis.resampler
        self.notes += resampler.design.notes
        if resampler.memory.is_too_long:
            self.notes.append(TOO_SLOW)
            return
        self.null, self.n_surrogates = resampler.null.name, n_surrogates(analysis, search)
        self.by_g_test = has_g_test(estimator, search.score)
        if self.n_surrogates:
            self._search_surrogates(ranking, search_rng)
            return
        self.by_g_test &= resampler.null.is_independence
        outcome = "come from G-tests alone" if self.by_g_test else "are left out"
        self.notes.append(f"Searching surrogates would take too long, so the p-values {outcome}.")
        if estimator.rows.can_expand:
            self.notes[-1] += " Set n_resamples (--resamples) to search them."

    def p_values(self, ranking: Ranking) -> tuple[Floats, Floats]:
        """Family-wise, and of each subset's G-test alone."""
        analysis, search = self._analysis, self._search
        by_surrogates = single = np.full(len(ranking.scores), np.nan)
        if self._test is not None:
            by_surrogates = replace(self._test, observed=ranking.scores).p_values()
        if self.by_g_test:
            units, rng = analysis.resampler.design.units, analysis.rng
            single = g_test(analysis.estimator, search.score, ranking.subsets, units, rng)
        n_groups = search.spacing.n_compared(search.order)
        return np.fmax(by_surrogates, np.minimum(1, n_groups * single)), single

    def _search_surrogates(self, ranking: Ranking, rng: np.random.Generator) -> None:
        analysis, score = self._analysis, self._search.score
        self._test = test = _against_surrogates(
            analysis, self._search, ranking, self.n_surrogates, rng
        )
        self.can_reject = test.can_reject()
        if not self.can_reject and self.n_surrogates >= 1 / LEVEL:
            self.notes.append("Many surrogates are the same, as they are with very few trials.")
        self.threshold = float(np.quantile(test.surrogates, 1 - LEVEL)) or None
        if analysis.resampler.null.is_independence and not score.is_fitted:
            cause = "This score can only be tested against independence"
            if self.by_g_test:
                cause = "This score only asks whether every member adds something"
            elif analysis.estimator.sees_only_pairs:
                cause = "Gaussian estimators can only be tested against independence"
            self.notes.append(f"{cause}, so pairs alone can make a group significant.")


def n_surrogates(analysis: Analysis, search: Search) -> int:
    """How many tables to search besides the real one."""
    rows = analysis.encoding.rows
    if analysis.exact or not rows.can_expand:
        return 0
    if analysis.n_resamples is not None:
        return int(analysis.n_resamples)
    charge = search.charge + budgets.SEARCH_CHARGE + budgets.resample_charge(rows)
    return budgets.n_scan_surrogates(charge)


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
