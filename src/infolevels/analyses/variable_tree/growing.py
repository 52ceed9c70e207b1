"""Growing trees of variables, from the pairs and subsets that beat chance in the whole table."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.options import spawn
from infolevels._core.workload import Workload
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.scan.exhaustive import Exhaustive
from infolevels.analyses.scan.search import weighted_scores
from infolevels.analyses.variable_tree.linkage import link
from infolevels.data.dataset import MIN_ROWS
from infolevels.data.rows import Rows
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.estimators import budgets
from infolevels.estimators.scores import CONNECTED, TOTAL
from infolevels.inference.g_test import g_test
from infolevels.inference.halves import random_half
from infolevels.inference.infer import infer
from infolevels.inference.statistic import Maximum

# A pair counts if it exceeds the best pair of every surrogate by this factor.
CHANCE_MARGIN = 1.25
# A larger subset counts if it is among the best so many, and its G-test is under this level.
SUBSETS_PER_VARIABLE, SUBSET_LEVEL = 2, 0.005
EXACT_NOISE = 1e-6
SECONDS_PER_LINKED_CELL = 1e-9


class Grower:
    """Pairs are scored by their information, and what `scans` find by connected information."""

    def __init__(self, analysis: Analysis, scans: Sequence[Exhaustive]) -> None:
        self._analysis, self._pairs = analysis, Exhaustive(analysis.estimator, TOTAL, 2)
        self._subsets = [self._interacting(scan) for scan in scans]
        self._threshold = self._pair_threshold()
        scores = self._pair_scores(analysis.encoding.rows)
        self._linked = scores > self._threshold
        self.n_unresolved_pairs = int(np.isnan(scores).sum()) // 2
        self.found_any = bool(self._linked.any()) or any(map(len, self._subsets))

    def grow(self, rows: Rows) -> Hierarchy:
        estimator, scores = self._analysis.estimator.for_resample(rows), self._pair_scores(rows)
        strengths = [weighted_scores(estimator, CONNECTED, found) for found in self._subsets]
        still_linked = self._linked & (scores > self._threshold / 2)
        merges, heights = link(
            np.where(still_linked, scores, 0),
            list(chain(*self._subsets)),
            np.nan_to_num(list(chain(*strengths))).clip(0).tolist(),
        )
        return Hierarchy.from_children(merges, self._analysis.dataset.names, heights=heights)

    def grow_on_halves(self, n_trees: int) -> list[Hierarchy]:
        analysis, rows = self._analysis, self._analysis.encoding.rows
        units, generators = analysis.resampler.design.units, spawn(analysis.rng, n_trees)

        def task(start: int, stop: int) -> list[Hierarchy]:
            halves = (random_half(rows, units, rng) for rng in generators[start:stop])
            return [self.grow(rows.with_counts(half)) for half in halves]

        linking = SECONDS_PER_LINKED_CELL * analysis.estimator.n_variables**3
        work = Workload(n_trees, n_trees * (self._pairs.seconds + linking))
        with analysis.workers.running(work.seconds) as runner:
            return list(chain(*runner.map("Trees", task, work))) if n_trees else []

    def _pair_scores(self, rows: Rows) -> Floats:
        scores = _pair_matrix(self._pairs.for_resample(rows))
        if rows.is_discrete:
            return scores
        # Continuous copies have no score, since it is infinite. They belong together.
        return np.nan_to_num(scores, nan=2 * np.nan_to_num(scores).max() + 1)

    def _pair_threshold(self) -> float:
        pairs = self._pairs

        def best_pair(rows: Rows) -> float:
            return float(np.nan_to_num(_pair_matrix(pairs.for_resample(rows))).max())

        statistic = Maximum(np.zeros(1), best_pair, n_columns=2, charge=pairs.charge)
        n_surrogates = 0 if self._analysis.exact else budgets.TREE_SURROGATES
        test = infer(statistic, self._analysis.resampler, n_resamples=n_surrogates).test
        return EXACT_NOISE if test is None else CHANCE_MARGIN * float(test.surrogates.max())

    def _interacting(self, scan: Exhaustive) -> Ints:
        analysis, estimator = self._analysis, scan.estimator
        with analysis.workers.running(scan.seconds) as runner:
            best = scan.best(SUBSETS_PER_VARIABLE * estimator.n_variables, runner, analysis.rng)
        if analysis.exact or not len(best.scores):
            return best.subsets[best.scores > EXACT_NOISE]
        p_values = g_test(estimator, scan.score, best.subsets, analysis.resampler)
        return best.subsets[p_values * scan.n_subsets < SUBSET_LEVEL]


def _pair_matrix(search: Exhaustive) -> Floats:
    """Every pair's score, times its share of complete rows."""
    estimator, n, total = (
        search.estimator,
        search.estimator.n_variables,
        search.estimator.rows.total,
    )
    if search.screen is not None and search.screen.is_preferred:
        pairs, scores = search.screen.pair_scores()
    else:
        pairs = np.column_stack(np.triu_indices(n, 1))
        scores, n_rows = estimator.scores(search.score, pairs)
        scores = np.where(n_rows >= min(MIN_ROWS, total), scores * (n_rows / total), 0)
    matrix = np.zeros((n, n))
    matrix[*pairs.T] = scores
    return matrix + matrix.T
