"""Every group of one size, with only the best kept."""

import math
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import INLINE, Runner
from infolevels._core.workload import Workload
from infolevels._kernels.screening import screen
from infolevels._kernels.subsets import binomials, subsets_at
from infolevels.analyses.scan.ranking import Batch, Leaders, as_batch
from infolevels.data.dataset import MIN_ROWS
from infolevels.data.rows import Rows
from infolevels.estimators.counting.moments import SubsetCounter, Walk
from infolevels.estimators.scorers import CountScorer, Scorer

SECONDS_PER_BOUND = 4e-9
# Fewer seconds than these are not worth a first run's wait for more kernels to compile.
MIN_SAVING = 4e-3
FIRST_BATCH, LARGEST_BATCH = 8, 16_384
MAX_LISTED = 2**22


class Exhaustive:
    """Where bitmaps apply, their entropies bound each score, and few groups need a table."""

    name = "exhaustive"

    def __init__(self, scorer: Scorer, order: int) -> None:
        self.scorer, self.order = scorer, order
        self.n_groups = math.comb(scorer.n_variables, order)
        self.seconds = min(self.n_groups, 10**100) * scorer.group_seconds(order)
        self._packed: SubsetCounter | None = None
        screening = SECONDS_PER_BOUND * min(self.n_groups, 10**100)
        self.is_on_device = False
        if isinstance(scorer, CountScorer) and (packed := scorer.packed()) is not None:
            if (seconds := packed.seconds(order) + screening) < self.seconds - MIN_SAVING:
                self._packed, self.seconds = packed, seconds
            # The predicted time stays, so that the device does not change the number of surrogates.
            if (counter := scorer.on_device(order)) is not None:
                self._packed, self.is_on_device = counter, True
        fitting = min(self.n_groups, 10**100) * scorer.fit_seconds(order)
        self.seconds, self._more_seconds = self.seconds + fitting, screening + fitting

    def with_rows(self, rows: Rows) -> "Exhaustive":
        other = copy(self)
        other.scorer = self.scorer.with_rows(rows)
        other._packed = self._packed and self._packed.with_rows(rows)
        return other

    def for_moved_target(self, runner: Runner) -> "Exhaustive":
        other = copy(self)
        other._packed = self._packed and self._packed.for_moved_target(self.order, runner)
        return other

    def best(self, n_best: int, runner: Runner, rng: np.random.Generator) -> Leaders:
        leaders = Leaders(n_best, self.order)
        choose = binomials(self.scorer.n_variables, self.order)
        if self._packed is None:
            work = Workload(self.n_groups, self.seconds)
            return leaders.fill("Scanning", partial(self._listed, n_best, choose), work, runner)
        walk = self._packed.walk(self.order, runner)
        work = replace(walk.workload, seconds=walk.workload.seconds + self._more_seconds)
        batches = partial(self._screened, n_best, choose, walk)
        return leaders.fill("Scanning", batches, work, runner)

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
            joint = walk.count(0, walk.workload.n_steps).entropies
            found = walk.smaller[1 + later] + walk.smaller[1 + earlier] - joint
            later, earlier = walk.variables[later], walk.variables[earlier]
        scores = np.zeros((n, n))
        scores[later, earlier] = scores[earlier, later] = found
        return scores

    def _listed(
        self, n_best: int, choose: Ints, leaders: Leaders, start: int, stop: int
    ) -> Iterator[Batch]:
        while start < stop:  # A small first batch sets a floor, which spares the rest a fit.
            size = 8 * FIRST_BATCH + n_best if leaders.floor == -math.inf else LARGEST_BATCH
            ranks, start = np.arange(start, min(start + size, stop)), start + size
            groups = subsets_at(ranks, self.order, choose)
            yield as_batch(groups, self.scorer.weighted(groups, leaders.floor))

    def _screened(
        self, n_best: int, choose: Ints, walk: Walk, leaders: Leaders,
        start: int, stop: int,
    ) -> Iterator[Batch]:  # fmt: skip
        scorer, score = self.scorer, self.scorer.score
        # An inline runner asks for every step at once, and cheap steps make for long chunks.
        n_at_once = 1 + MAX_LISTED * walk.workload.n_steps // self.n_groups
        while start < stop:  # A small first piece sets a floor, which spares sorting the rest.
            n_steps = n_at_once if leaders.floor > -math.inf else 1 + (stop - start) // 16
            first, start = start, min(start + min(n_steps, n_at_once), stop)
            _, entropies, first_ranks = walk.count(first, start)
            ranks, bounds = screen(
                entropies, first_ranks, self.order, walk.smaller, walk.first_of_size, choose,
                scorer.has_target, score.kind, score.weights(self.order), leaders.floor,
            )  # fmt: skip
            size = min(FIRST_BATCH + n_best, LARGEST_BATCH)
            while len(ranks):  # The most hopeful first, since they raise the floor most.
                best = np.argpartition(-bounds, min(size, len(ranks) - 1))[:size]
                groups = np.sort(walk.variables[subsets_at(ranks[best], self.order, choose)])
                yield as_batch(groups, scorer.weighted(groups, leaders.floor), bounds[best])
                hopeful = bounds >= leaders.floor
                hopeful[best] = False
                ranks, bounds, size = ranks[hopeful], bounds[hopeful], min(4 * size, LARGEST_BATCH)
