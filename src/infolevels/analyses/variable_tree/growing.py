"""Growing trees of variables, from the pairs and groups that beat chance in the whole table."""

from collections.abc import Hashable, Sequence
from itertools import chain

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.options import spawn
from infolevels._core.parallel import Runner
from infolevels._core.workload import Workload
from infolevels.analyses.scan.exhaustive import Exhaustive
from infolevels.analyses.variable_tree.linkage import link
from infolevels.data.rows import Rows
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.estimators.scorers import CountScorer, GaussianScorer
from infolevels.inference.g_test import lower_order_p_values
from infolevels.inference.halves import random_half
from infolevels.inference.resampler import Resampler

N_SCRAMBLES = 19
# A pair counts if it exceeds the best pair of every scrambled table by this factor.
CHANCE_MARGIN = 1.25
GROUP_LEVEL, GROUPS_PER_VARIABLE = 0.005, 2
EXACT_NOISE = 1e-6
SECONDS_PER_LINKED_CELL = 1e-9


def tree_seconds(pairs: Exhaustive) -> float:
    return pairs.seconds + SECONDS_PER_LINKED_CELL * pairs.scorer.n_variables**3


class Grower:
    """`pairs` scores pairs by their information, and `scans` larger groups by connected."""

    def __init__(
        self, names: list[Hashable], pairs: Exhaustive, scans: Sequence[Exhaustive],
        resampler: Resampler, runner: Runner, *, exact: bool,
    ) -> None:  # fmt: skip
        self._names, self._pairs, self._resampler, self._runner = names, pairs, resampler, runner
        self._found = [(scan.scorer, self._interacting(scan, exact)) for scan in scans]
        self._chance = EXACT_NOISE if exact or not resampler.rows.can_expand else self._best_luck()
        scores = self._pair_scores(resampler.rows)
        self._linked = scores > self._chance
        self.n_unresolved_pairs = int(np.isnan(scores).sum()) // 2
        self.found_any = self._linked.any() or any(len(groups) for _, groups in self._found)

    def grow(self, rows: Rows) -> Hierarchy:
        scores = self._pair_scores(rows)
        groups, strengths = [], []
        for scorer, found in self._found:
            groups += list(found)
            strengths += np.nan_to_num(scorer.with_rows(rows).weighted(found)).clip(0).tolist()
        lasting = self._linked & (scores > self._chance / 2)
        merges, heights = link(np.where(lasting, scores, 0), groups, strengths)
        return Hierarchy.from_children(merges, self._names, heights=heights)

    def grow_on_halves(self, n_trees: int) -> list[Hierarchy]:
        rows, units = self._resampler.rows, self._resampler.design.units
        generators = spawn(self._resampler.rng, n_trees)

        def task(start: int, stop: int) -> list[Hierarchy]:
            halves = (random_half(rows, units, rng) for rng in generators[start:stop])
            return [self.grow(rows.with_counts(half)) for half in halves]

        work = Workload(n_trees, n_trees * tree_seconds(self._pairs))
        return list(chain(*self._runner.map("Trees", task, work))) if n_trees else []

    def _pair_scores(self, rows: Rows) -> Floats:
        scores = self._pairs.with_rows(rows).pair_scores()
        if isinstance(self._pairs.scorer, GaussianScorer):  # Copies have none, yet belong together.
            return np.nan_to_num(scores, nan=2 * np.nan_to_num(scores).max() + 1)
        return scores

    def _best_luck(self) -> float:
        resampler, surrogate = self._resampler, self._resampler.surrogate

        def best_pair(rng: np.random.Generator) -> float:
            return float(np.nan_to_num(self._pairs.with_rows(surrogate(rng)).pair_scores()).max())

        seconds = self._pairs.seconds
        maxima = self._runner.repeat("Chance level", best_pair, N_SCRAMBLES, seconds, resampler.rng)
        return CHANCE_MARGIN * max(maxima) * (1 + resampler.design.seams.at(np.array(2))[0])

    def _interacting(self, scan: Exhaustive, exact: bool) -> Ints:
        scorer, resampler = scan.scorer, self._resampler
        leaders = scan.best(GROUPS_PER_VARIABLE * scorer.n_variables, self._runner, resampler.rng)
        if exact or not len(leaders.scores):
            return leaders.groups[leaders.scores > EXACT_NOISE]
        assert isinstance(scorer, CountScorer)
        p_values = lower_order_p_values(scorer, leaders.groups, scan.n_groups, resampler)
        return leaders.groups[p_values < GROUP_LEVEL]
