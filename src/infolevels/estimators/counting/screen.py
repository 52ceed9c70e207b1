"""Bounds on the score of every subset, from the entropies that bitmaps count."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import INLINE, Runner
from infolevels._kernels.screening import screen
from infolevels._kernels.subsets import binomials, subsets_at
from infolevels.data.dataset import MIN_ROWS
from infolevels.data.rows import Rows
from infolevels.estimators.counting import scoring
from infolevels.estimators.counting.counters import Counters
from infolevels.estimators.counting.moments import MomentCounter, Walk
from infolevels.estimators.scores import Score
from infolevels.estimators.screen import Bounds, Screen

# Predicted on one core. They choose kernels and size chunks, and change no result.
SECONDS_PER_BOUND = 4e-9
# A smaller saving is not worth a first run's wait for more kernels to compile.
MIN_SAVED_SECONDS = 4e-3
MAX_BOUNDS_AT_ONCE = 2**22


def can_screen(counters: Counters, score: Score) -> bool:
    return counters.is_dense and score.has_bound(counters.table.has_target)


def counting_screen(counters: Counters, score: Score, order: int) -> Screen | None:
    table = counters.table
    if not can_screen(counters, score):
        return None
    counter = Counters(table, scoring.entropy_formula(counters.formula, score)).packed
    if (counting_seconds := counter.seconds(order)) == math.inf:
        return None
    n_subsets = min(math.comb(table.n_variables, order), 10**100)
    saved = n_subsets * (scoring.table_seconds(table, order) - SECONDS_PER_BOUND) - counting_seconds
    scoring_seconds = n_subsets * (SECONDS_PER_BOUND + scoring.fit_seconds(table, score, order))
    return CountingScreen(
        counter=counter,
        score=score,
        order=order,
        seconds=counting_seconds + scoring_seconds,
        scoring_seconds=scoring_seconds,
        is_preferred=bool(saved > MIN_SAVED_SECONDS),
        is_on_device=False,
    )


@dataclass(frozen=True, kw_only=True)
class CountingScreen(Screen):
    counter: MomentCounter
    score: Score
    order: int
    scoring_seconds: float  # the part of `seconds` that is not counting

    @contextmanager
    def bounds(self, runner: Runner) -> Iterator[Bounds]:
        walk = self.counter.walk(self.order, runner)
        choose = binomials(len(walk.variables), self.order)
        yield Bounds(
            workload=replace(walk.workload, seconds=walk.workload.seconds + self.scoring_seconds),
            above=partial(self._above, walk, choose),
            subsets=lambda ranks: np.sort(walk.variables[subsets_at(ranks, self.order, choose)]),
        )

    def pair_scores(self) -> tuple[Ints, Floats] | None:
        table, formula, walk = (
            self.counter.table,
            self.counter.formula,
            self.counter.walk(2, INLINE),
        )
        places = np.column_stack(np.tril_indices(table.n_variables, -1)[::-1])
        joint = walk.count(0, walk.workload.n_steps).entropies
        pairs, scores = walk.variables[places], walk.smaller[1 + places].sum(axis=1) - joint
        # Only a pair's own table shows whether it is unresolved, and few cells rule that out.
        most_cells = scoring.MAX_SEEN_ONCE * table.rows.total if table.rows.total >= MIN_ROWS else 0
        if table.n_states.max() ** 2 > most_cells:
            doubtful = table.n_states[pairs].prod(axis=1) > most_cells
            scores[doubtful] = scoring.scores(table, formula, self.score, pairs[doubtful])[0]
        return pairs, scores

    def for_resample(self, rows: Rows) -> Self:
        return replace(self, counter=self.counter.with_rows(rows))

    def for_moved_target(self, runner: Runner) -> Self:
        return replace(self, counter=self.counter.for_moved_target(self.order, runner))

    def _above(
        self, walk: Walk, choose: Ints, start: int, stop: int, floor: Callable[[], float]
    ) -> Iterator[tuple[Ints, Floats]]:
        n_subsets = math.comb(len(walk.variables), self.order)
        most_steps = 1 + MAX_BOUNDS_AT_ONCE * walk.workload.n_steps // n_subsets
        while start < stop:
            n_steps = most_steps if floor() > -math.inf else 1 + (stop - start) // 16
            first, start = start, min(start + min(n_steps, most_steps), stop)
            yield self._screened(walk, choose, first, start, floor())

    def _screened(
        self, walk: Walk, choose: Ints, start: int, stop: int, floor: float
    ) -> tuple[Ints, Floats]:
        counted = walk.count(start, stop)
        return screen(
            counted.entropies,
            counted.first_ranks,
            self.order,
            walk.smaller,
            walk.first_of_size,
            choose,
            self.counter.table.has_target,
            self.score.kind,
            self.score.weights(self.order),
            floor,
        )
