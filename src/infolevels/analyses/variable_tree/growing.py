"""Growing trees of variables, from the pairs and subsets that beat chance."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.options import spawn
from infolevels._core.runner import INLINE, Runner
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


class HalfTrees(NamedTuple):
    """Two trees from one half of the rows."""

    rescored: Hierarchy  # from what the whole table found, to choose a typical shape
    searched: Hierarchy  # from what the half finds by itself, to give the support


class Grower:
    """Pairs are scored by their information, and what `scans` find by connected information."""

    def __init__(self, analysis: Analysis, scans: Sequence[Exhaustive]) -> None:
        self._analysis, self._pairs = analysis, Exhaustive(analysis.estimator, TOTAL, 2)
        self._subsets, self._fruitful = list[Ints](), list[Exhaustive]()
        for scan in scans:
            with analysis.workers.running(scan.seconds) as runner:
                units = analysis.resampler.design.units
                found = self._interacting(scan, units, runner, analysis.rng, budgets.G_TEST_SPLITS)
            self._subsets += [found] * bool(len(found))
            self._fruitful += [scan] * bool(len(found))
        self._threshold = self._pair_threshold()
        self._scores = self._pair_scores(analysis.encoding.rows)
        self._linked = self._scores > self._threshold
        self.n_unresolved_pairs = int(np.isnan(self._scores).sum()) // 2
        has_listed_pairs = self._pairs.is_on_device and not analysis.estimator.has_gaps
        self.is_on_device = has_listed_pairs or any(scan.is_on_device for scan in scans)
        self.found_any = bool(self._linked.any() or self._subsets)

    def grow(self) -> Hierarchy:
        return self._tree(self._analysis.encoding.rows, self._scores, self._linked, self._subsets)

    def grow_on_halves(self, n_trees: int) -> list[HalfTrees]:
        generators = spawn(self._analysis.rng, n_trees)

        def task(start: int, stop: int) -> list[HalfTrees]:
            return [self._on_half(rng) for rng in generators[start:stop]]

        linking = 2 * SECONDS_PER_LINKED_CELL * self._analysis.estimator.n_variables**3
        searching = sum(scan.seconds for scan in (self._pairs, *self._fruitful))
        work = Workload(n_trees, n_trees * (searching + linking))
        with self._analysis.workers.running(work.seconds) as runner:
            return list(chain(*runner.map("Trees", task, work))) if n_trees else []

    def _on_half(self, rng: np.random.Generator) -> HalfTrees:
        """Orders at which the whole table has no subset are not searched again."""
        rows, units = self._analysis.encoding.rows, self._analysis.resampler.design.units
        counts = random_half(rows, units, rng)
        half = rows.with_counts(counts)
        units = None if units is None else np.unique(units[counts > 0], return_inverse=True)[1]
        found = [
            self._interacting(scan.for_resample(half), units, INLINE, rng, budgets.HALF_TEST_SPLITS)
            for scan in self._fruitful
        ]
        scores, threshold = self._pair_scores(half), self._threshold
        return HalfTrees(
            self._tree(half, scores, self._linked & (scores > threshold / 2), self._subsets),
            # What chance gives a pair falls as 1 / rows.
            self._tree(half, scores, scores > threshold * rows.total / half.total, found),
        )

    def _tree(self, rows: Rows, scores: Floats, linked: Flags, subsets: list[Ints]) -> Hierarchy:
        estimator = self._analysis.estimator.for_resample(rows)
        strengths = [weighted_scores(estimator, CONNECTED, found) for found in subsets]
        merges, heights = link(
            np.where(linked, scores, 0),
            list(chain(*subsets)),
            np.nan_to_num(list(chain(*strengths))).clip(0).tolist(),
        )
        return Hierarchy.from_children(merges, self._analysis.dataset.names, heights=heights)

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

    def _interacting(
        self,
        scan: Exhaustive,
        units: Ints | None,
        runner: Runner,
        rng: np.random.Generator,
        n_splits: int,
    ) -> Ints:
        estimator, level = scan.estimator, SUBSET_LEVEL / scan.n_subsets
        best = scan.best(SUBSETS_PER_VARIABLE * estimator.n_variables, runner, rng)
        if self._analysis.exact or not len(best.scores):
            return best.subsets[best.scores > EXACT_NOISE]
        return best.subsets[
            g_test(estimator, scan.score, best.subsets, units, rng, n_splits) < level
        ]


def _pair_matrix(search: Exhaustive) -> Floats:
    """Every pair's score, times its share of complete rows."""
    estimator, n, total = (
        search.estimator,
        search.estimator.n_variables,
        search.estimator.rows.total,
    )
    if search.screen and search.screen.is_preferred and (listed := search.screen.pair_scores()):
        pairs, scores = listed
    else:
        pairs = np.column_stack(np.triu_indices(n, 1))
        scores, n_rows = estimator.scores(search.score, pairs)
        scores = np.where(n_rows >= min(MIN_ROWS, total), scores * (n_rows / total), 0)
    matrix = np.zeros((n, n))
    matrix[*pairs.T] = scores
    return matrix + matrix.T
