"""Searches for subsets too many to list. They follow what smaller or nearby subsets show."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels.analyses.scan.exhaustive import Exhaustive
from infolevels.analyses.scan.ranking import Batch, Ranking
from infolevels.analyses.scan.search import Search
from infolevels.data.rows import Rows
from infolevels.estimators import budgets
from infolevels.estimators.base import Estimator
from infolevels.estimators.budgets import BEAM_WIDTH, N_STEPS, N_WALKERS
from infolevels.estimators.scores import INFORMATION, TOTAL, Score

# In standard deviations of the scores of random subsets.
FIRST_TEMPERATURE, LAST_TEMPERATURE = 2.0, 0.05


class Beam(Search):
    """Lists the largest size that the budget allows, and grows its best one variable at a time."""

    name = "beam"

    def __init__(self, estimator: Estimator, score: Score, order: int) -> None:
        super().__init__(estimator, score, order)
        # Part of an interacting subset has no connected information, so all dependence guides it.
        guide = INFORMATION if estimator.has_target else TOTAL
        self._seeds = Exhaustive(estimator, guide, estimator.first_order)
        for size in range(estimator.first_order + 1, order):
            if (larger := Exhaustive(estimator, guide, size)).charge > budgets.BEAM_SEEDS:
                break
            self._seeds = larger
        self._steps = [(guide, size) for size in range(self._seeds.order + 1, order)]
        self._steps.append((score, order))
        n_grown = BEAM_WIDTH * estimator.n_variables
        self.charge = self._seeds.charge
        self.seconds, self.is_on_device = self._seeds.seconds, self._seeds.is_on_device
        for step in self._steps:
            self.charge += n_grown * self.listing_charge(*step)
            self.seconds += n_grown * estimator.score_seconds(*step)

    def for_resample(self, rows: Rows) -> Self:
        other = super().for_resample(rows)
        other._seeds = self._seeds.for_resample(rows)
        return other

    def best(self, n_best: int, runner: Runner, rng: np.random.Generator) -> Ranking:
        ranking = self._seeds.best(BEAM_WIDTH, runner, rng)
        for score, size in self._steps:
            width = n_best if size == self.order else BEAM_WIDTH
            ranking = self._best_of(self._grown(ranking.subsets), score, width, runner)
        return ranking

    def _grown(self, subsets: Ints) -> Ints:
        """Each with one more variable, in every way."""
        n = self.estimator.n_variables
        added = np.tile(np.arange(n), len(subsets))
        grown = np.sort(np.column_stack([subsets.repeat(n, axis=0), added]), axis=1)
        return np.unique(grown[np.diff(grown, axis=1).all(axis=1)], axis=0)

    def _best_of(self, subsets: Ints, score: Score, n_best: int, runner: Runner) -> Ranking:
        def batches(ranking: Ranking, start: int, stop: int) -> Iterator[Batch]:
            yield self.scored(score, subsets[start:stop], ranking.floor)

        n_subsets, size = subsets.shape
        work = Workload(n_subsets, n_subsets * self.estimator.score_seconds(score, size))
        ranking = Ranking(n_best, size)
        return ranking.fill("Growing", batches, work, runner) if n_subsets else ranking


class Annealing(Search):
    """Walkers swap one variable at a time, and grow ever less willing to lose score."""

    name = "anneal"

    def __init__(self, estimator: Estimator, score: Score, order: int) -> None:
        super().__init__(estimator, score, order)
        self.charge = N_WALKERS * N_STEPS * self.listing_charge(score, order)
        self.seconds = N_WALKERS * N_STEPS * estimator.score_seconds(score, order)

    def best(self, n_best: int, runner: Runner, rng: np.random.Generator) -> Ranking:
        ranking, n, order = Ranking(n_best, self.order), self.estimator.n_variables, self.order
        # Each walker's subset is the start of a permutation.
        places = rng.permuted(np.tile(np.arange(n), (N_WALKERS, 1)), axis=1)
        walkers = np.arange(N_WALKERS)

        def scored(places: Ints) -> Floats:
            batch = self.scored(self.score, np.sort(places[:, :order], axis=1))
            distinct = np.unique(batch.subsets, axis=0, return_index=True)[1]
            ranking.add(
                batch._replace(subsets=batch.subsets[distinct], scores=batch.scores[distinct])
            )
            return np.nan_to_num(batch.scores, nan=-1.0)

        scores = scored(places)
        temperatures = scores.std() * np.geomspace(FIRST_TEMPERATURE, LAST_TEMPERATURE, N_STEPS)
        for temperature in temperatures if n > order else ():
            leaving, joining = rng.integers([[0], [order]], [[order], [n]], (2, N_WALKERS))
            moved = places.copy()
            moved[walkers, leaving] = places[walkers, joining]
            moved[walkers, joining] = places[walkers, leaving]
            proposed = scored(moved)
            taken = proposed + temperature * rng.exponential(size=N_WALKERS) >= scores
            places[taken], scores[taken] = moved[taken], proposed[taken]
            runner.advance("Annealing", self.seconds / N_STEPS)
        return ranking
