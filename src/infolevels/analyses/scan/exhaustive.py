"""A search of every subset of one size. Where the estimator can screen them, few need a score."""

import math
from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import Self

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels.subsets import binomials, subsets_at
from infolevels.analyses.scan.ranking import Batch, Ranking
from infolevels.analyses.scan.search import Search
from infolevels.data.rows import Rows
from infolevels.estimators.base import Estimator
from infolevels.estimators.scores import Score
from infolevels.estimators.screen import Bounds

# Batches start small, since the first sets a floor that spares work on all the rest.
FIRST_BATCH, LARGEST_BATCH = 8, 16_384


class Exhaustive(Search):
    name = "exhaustive"

    def __init__(self, estimator: Estimator, score: Score, order: int) -> None:
        super().__init__(estimator, score, order)
        n_subsets = estimator.charges.n_subsets(order)
        self.charge = n_subsets * self.listing_charge(score, order, is_screened=True)
        self.seconds = self._listing_seconds = n_subsets * estimator.score_seconds(score, order)
        self.screen = estimator.screen(score, order)
        if self.screen is not None and self.screen.is_preferred:
            self.seconds, self.is_on_device = self.screen.seconds, self.screen.is_on_device

    def for_resample(self, rows: Rows) -> Self:
        other = super().for_resample(rows)
        other.screen = self.screen and self.screen.for_resample(rows)
        return other

    def for_moved_target(self, runner: Runner) -> Self:
        other = copy(self)
        if self.screen is not None and self.screen.is_preferred:
            other.screen = self.screen.for_moved_target(runner)
        return other

    def best(self, n_best: int, runner: Runner, rng: np.random.Generator) -> Ranking:
        ranking, screen = Ranking(n_best, self.order), self.screen
        if screen is not None and runner.remember(f"screen of {self.order}", screen.is_preferred):
            with screen.bounds(runner) as bounds:
                batches = partial(self._screened, n_best, bounds)
                return ranking.fill("Scanning", batches, bounds.workload, runner)
        batches = partial(self._listed, n_best, binomials(self.estimator.n_variables, self.order))
        work = Workload(self.n_subsets, self._listing_seconds)
        return ranking.fill("Scanning", batches, work, runner)

    def _listed(
        self, n_best: int, choose: Ints, ranking: Ranking, start: int, stop: int
    ) -> Iterator[Batch]:
        while start < stop:
            size = 8 * FIRST_BATCH + n_best if ranking.floor == -math.inf else LARGEST_BATCH
            ranks, start = np.arange(start, min(start + size, stop)), start + size
            subsets = subsets_at(ranks, self.order, choose)
            yield self.scored(self.score, subsets, ranking.floor)

    def _screened(
        self, n_best: int, bounds: Bounds, ranking: Ranking, start: int, stop: int
    ) -> Iterator[Batch]:
        for numbers, limits in bounds.above(start, stop, lambda: ranking.floor):
            size = min(FIRST_BATCH + n_best, LARGEST_BATCH)
            while len(numbers):  # The highest bounds first, since they raise the floor most.
                highest = np.argpartition(-limits, min(size, len(numbers) - 1))[:size]
                subsets = bounds.subsets(numbers[highest])
                yield self.scored(self.score, subsets, ranking.floor)
                is_left = limits >= ranking.floor
                is_left[highest] = False
                numbers, limits = numbers[is_left], limits[is_left]
                size = min(4 * size, LARGEST_BATCH)
