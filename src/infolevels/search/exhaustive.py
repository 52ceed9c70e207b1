"""Every group of one size, with only the best kept."""

import math
from copy import copy
from dataclasses import replace

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import INLINE, Runner, Workload
from infolevels._kernels.groups import screen
from infolevels._kernels.subsets import binomials, subsets_at
from infolevels.data.rows import Rows
from infolevels.data.samples import MIN_ROWS
from infolevels.entropies.packed import PackedCounter
from infolevels.search.leaders import Leaders
from infolevels.search.scorers import CountScorer, Scorer

SECONDS_PER_BOUND = 8e-9
FIRST_BATCH, LARGEST_BATCH = 64, 16_384


class Exhaustive:
    """Where bitmaps apply, their entropies bound each score, and few groups need a table."""

    name = "exhaustive"

    def __init__(self, scorer: Scorer, order: int) -> None:
        self.scorer, self.order = scorer, order
        self.n_groups = math.comb(scorer.n_variables, order)
        self.seconds = min(self.n_groups, 10**100) * scorer.group_seconds(order)
        self._packed: PackedCounter | None = None
        if isinstance(scorer, CountScorer) and (packed := scorer.packed()) is not None:
            seconds = packed.seconds(order) + SECONDS_PER_BOUND * min(self.n_groups, 10**100)
            if seconds < self.seconds:
                self._packed, self.seconds = packed, seconds
        self._fitting_seconds = min(self.n_groups, 10**100) * scorer.fit_seconds(order)
        self.seconds += self._fitting_seconds

    def with_rows(self, rows: Rows) -> "Exhaustive":
        other = copy(self)
        other.scorer = self.scorer.with_rows(rows)
        other._packed = self._packed and self._packed.with_rows(rows)
        return other

    def best(self, n_best: int, runner: Runner, rng: np.random.Generator) -> Leaders:
        leaders, choose = (
            Leaders(n_best, self.order),
            binomials(self.scorer.n_variables, self.order),
        )
        if self._packed is not None:
            self._screened(self._packed, leaders, choose, runner)
            return leaders

        def task(start: int, stop: int) -> None:
            while start < stop:  # A small first batch sets a floor, which spares the rest a fit.
                size = FIRST_BATCH + n_best if leaders.floor == -math.inf else LARGEST_BATCH
                ranks, start = np.arange(start, min(start + size, stop)), start + size
                self._offer(leaders, subsets_at(ranks, self.order, choose))

        list(runner.map("Scanning", task, Workload(self.n_groups, self.seconds)))
        return leaders

    def pair_scores(self) -> Floats:
        """For a search of pairs by total correlation: the matrix of all their weighted scores."""
        n, total = self.scorer.n_variables, self.scorer.rows.total
        later: Ints
        earlier: Ints
        later, earlier = np.tril_indices(n, -1)
        if self._packed is None:
            found, n_rows = self.scorer.evaluate(np.column_stack([earlier, later]))
            found = np.where(n_rows >= min(MIN_ROWS, total), found * (n_rows / total), 0)
        else:
            walk = self._packed.walk(2, INLINE)
            joint = walk.entropies(0, walk.workload.n_steps)[1]
            found = walk.smaller[1 + later] + walk.smaller[1 + earlier] - joint
            later, earlier = walk.variables[later], walk.variables[earlier]
        scores = np.zeros((n, n))
        scores[later, earlier] = scores[earlier, later] = found
        return scores

    def _offer(self, leaders: Leaders, groups: Ints) -> None:
        groups = np.sort(groups, axis=1)
        leaders.add(groups, self.scorer.weighted(groups, leaders.floor))

    def _screened(
        self, packed: PackedCounter, leaders: Leaders, choose: Ints, runner: Runner
    ) -> None:
        walk, scorer = packed.walk(self.order, runner), self.scorer
        work = replace(walk.workload, seconds=walk.workload.seconds + self._fitting_seconds)
        weights = scorer.score.weights(self.order)

        def task(start: int, stop: int) -> None:
            first, entropies = walk.entropies(start, stop)
            bounds = screen(
                entropies, first, self.order, walk.smaller, walk.first_of_size, choose,
                scorer.directed, scorer.score.kind, weights, leaders.floor,
            )  # fmt: skip
            hopeful, size = np.flatnonzero(bounds >= leaders.floor), FIRST_BATCH
            while len(hopeful):  # The most hopeful first, since they raise the floor most.
                hopeful = hopeful[np.argpartition(-bounds[hopeful], min(size, len(hopeful) - 1))]
                self._offer(
                    leaders, walk.variables[subsets_at(first + hopeful[:size], self.order, choose)]
                )
                hopeful, size = hopeful[size:], min(4 * size, LARGEST_BATCH)
                hopeful = hopeful[bounds[hopeful] >= leaders.floor]

        def in_chunks(start: int, stop: int) -> None:  # An inline runner asks for all at once.
            size = work.chunk_size()
            for first in range(start, stop, size):
                task(first, min(first + size, stop))

        list(runner.map("Scanning", in_chunks, work))
