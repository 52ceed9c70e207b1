"""Searches for groups too many to list. They follow what smaller or nearby groups show."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from typing import Self

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import Runner
from infolevels._core.workload import Workload
from infolevels.analyses.scan.exhaustive import Exhaustive
from infolevels.analyses.scan.ranking import Batch, Leaders, as_batch
from infolevels.data.rows import Rows
from infolevels.estimators.scorers import Scorer
from infolevels.estimators.scores import INFORMATION, TOTAL

BEAM_WIDTH = 200
SEED_SECONDS = 2.0
N_WALKERS, N_STEPS = 64, 400
# In standard deviations of the scores of random groups.
FIRST_TEMPERATURE, LAST_TEMPERATURE = 2.0, 0.05


class Heuristic(ABC):
    name: str
    seconds: float

    def __init__(self, scorer: Scorer, order: int) -> None:
        self.scorer, self.order = scorer, order
        self.n_groups = math.comb(scorer.n_variables, order)
        self.is_on_device = False

    def with_rows(self, rows: Rows) -> Self:
        other = copy(self)
        other.scorer = self.scorer.with_rows(rows)
        return other

    @abstractmethod
    def best(self, n_best: int, runner: Runner, rng: np.random.Generator) -> Leaders: ...


class Beam(Heuristic):
    """Grows the groups with most dependence, from the largest size that is quick to list."""

    name = "beam"

    def __init__(self, scorer: Scorer, order: int) -> None:
        super().__init__(scorer, order)
        # A part of an interacting group has no connected information of its own.
        self._guide = INFORMATION if scorer.has_target else TOTAL
        guided = scorer.with_score(self._guide)
        self._seeds = Exhaustive(guided, min(2 - scorer.has_target, order - 1))
        for size in range(self._seeds.order + 1, order):
            if (larger := Exhaustive(guided, size)).seconds > SEED_SECONDS:
                break
            self._seeds = larger
        sizes = range(self._seeds.order + 1, order + 1)
        growing = BEAM_WIDTH * scorer.n_variables * sum(map(scorer.group_seconds, sizes))
        self.seconds, self.is_on_device = self._seeds.seconds + growing, self._seeds.is_on_device

    def best(self, n_best: int, runner: Runner, rng: np.random.Generator) -> Leaders:
        leaders = self._seeds.with_rows(self.scorer.rows).best(BEAM_WIDTH, runner, rng)
        for size in range(self._seeds.order + 1, self.order + 1):
            scorer = self.scorer if size == self.order else self.scorer.with_score(self._guide)
            grown = Leaders(n_best if size == self.order else BEAM_WIDTH, size)
            leaders = _filled(
                grown, scorer, _extensions(leaders.groups, scorer.n_variables), runner
            )
        return leaders


class Annealing(Heuristic):
    """Walkers swap one variable at a time, and grow ever less willing to lose score."""

    name = "anneal"

    def __init__(self, scorer: Scorer, order: int) -> None:
        super().__init__(scorer, order)
        self.seconds = N_WALKERS * N_STEPS * scorer.group_seconds(order)

    def best(self, n_best: int, runner: Runner, rng: np.random.Generator) -> Leaders:
        leaders, n, walkers = (
            Leaders(n_best, self.order),
            self.scorer.n_variables,
            np.arange(N_WALKERS),
        )
        # Each walker's group is the start of a permutation.
        places = rng.permuted(np.tile(np.arange(n), (N_WALKERS, 1)), axis=1)

        def scored(places: Ints) -> Floats:
            groups = np.sort(places[:, : self.order], axis=1)
            scores = self.scorer.weighted(groups)
            leaders.add(*as_batch(groups, scores))
            return np.nan_to_num(scores, nan=-1.0)

        scores = scored(places)
        temperatures = scores.std() * np.geomspace(FIRST_TEMPERATURE, LAST_TEMPERATURE, N_STEPS)
        for temperature in temperatures if n > self.order else ():
            leaving, joining = rng.integers(
                [[0], [self.order]], [[self.order], [n]], (2, N_WALKERS)
            )
            moved = places.copy()
            moved[walkers, leaving], moved[walkers, joining] = (
                places[walkers, joining],
                places[walkers, leaving],
            )
            proposed = scored(moved)
            taken = proposed + temperature * rng.exponential(size=N_WALKERS) >= scores
            places[taken], scores[taken] = moved[taken], proposed[taken]
            runner.advance("Annealing", self.seconds / N_STEPS)
        return leaders


def _extensions(groups: Ints, n_variables: int) -> Ints:
    added = np.tile(np.arange(n_variables), len(groups))
    grown = np.sort(np.column_stack([groups.repeat(n_variables, axis=0), added]), axis=1)
    return np.unique(grown[np.diff(grown, axis=1).all(axis=1)], axis=0)


def _filled(leaders: Leaders, scorer: Scorer, groups: Ints, runner: Runner) -> Leaders:
    def batches(leaders: Leaders, start: int, stop: int) -> Iterator[Batch]:
        yield as_batch(groups[start:stop], scorer.weighted(groups[start:stop], leaders.floor))

    if not len(groups):
        return leaders
    work = Workload(len(groups), len(groups) * scorer.group_seconds(groups.shape[1]))
    return leaders.fill("Growing", batches, work, runner)
