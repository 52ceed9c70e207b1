"""Bounds on the score of every pair or triple, worked out on a device that keeps the leaders."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._gpu.layout import first_rank
from infolevels._kernels.subsets import binomials, subsets_at
from infolevels.estimators.counting import scoring
from infolevels.estimators.counting.counters import Counters
from infolevels.estimators.counting.screen import CountingScreen
from infolevels.estimators.counting.tensors import TensorCounter
from infolevels.estimators.scores import Score
from infolevels.estimators.screen import Bounds, Screen


def device_screen(counters: Counters, score: Score, order: int) -> Screen | None:
    table = counters.table
    if counters.device is None or order == 1 or not score.has_bound(table.has_target):
        return None
    formula = scoring.entropy_formula(counters.formula, score)
    counter = TensorCounter(table, formula, counters.device)
    if (work := counter.workload(order)) is None:
        return None
    return DeviceScreen(
        counter=counter,
        score=score,
        order=order,
        seconds=work.seconds,
        scoring_seconds=0.0,
        is_preferred=True,
        is_on_device=True,
    )


@dataclass(frozen=True, kw_only=True)
class DeviceScreen(CountingScreen):
    counter: TensorCounter

    @contextmanager
    def bounds(self, runner: Runner) -> Iterator[Bounds]:
        from infolevels._gpu.scores import ONE_SEARCH

        order, variables = self.order, self.counter.variables
        work, choose = self.counter.layout(order).workload(), binomials(len(variables), order)

        def above(
            start: int, stop: int, floor: Callable[[], float]
        ) -> Iterator[tuple[Ints, Floats]]:
            return leaders.above(range(first_rank(start, order), first_rank(stop, order)), floor)

        with ONE_SEARCH:
            leaders = self.counter.leaders(self.score, order)
            yield Bounds(
                work, above, lambda ranks: np.sort(variables[subsets_at(ranks, order, choose)])
            )

    def pair_scores(self) -> tuple[Ints, Floats] | None:
        from infolevels._gpu.scores import ONE_SEARCH

        with ONE_SEARCH:
            return None if self.counter.table.has_gaps else super().pair_scores()
