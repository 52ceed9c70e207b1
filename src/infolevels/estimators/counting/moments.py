"""What the counters share that build each order's tables from the moments of lower ones."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import Runner
from infolevels._core.workload import Workload, summed_seconds
from infolevels._kernels.subsets import binomials, place_runs
from infolevels.data.rows import Rows
from infolevels.estimators.counting.formulas import Estimator


class Counted(NamedTuple):
    """Of some subsets. A *run* is those that differ only in their lowest variable."""

    sums: Floats  # for each variable, of the entropies of its subsets
    entropies: Floats  # if they were asked for, run after run
    first_ranks: Ints  # of each of those runs


# Takes the order, whether to list entropies, and a range of steps. It needs the orders in turn.
Count: TypeAlias = Callable[[int, bool, int, int], Counted]


@dataclass(frozen=True)
class Walk:
    """Entropies by subset, or the target's given each. Ranks are among the `variables`' places."""

    variables: Ints
    smaller: Floats  # of every smaller subset, by size and rank
    first_of_size: Ints
    count: Callable[[int, int], Counted]
    workload: Workload


class SubsetCounter(ABC):
    """There must be no gaps. With a target, an entropy is the target's given the subset."""

    def __init__(
        self, rows: Rows, n_states: Ints, has_target: bool, estimator: Estimator, active_rows: Ints
    ) -> None:
        self._rows, self._has_target, self._estimator = rows, has_target, estimator
        self._column_states = n_states
        self._n_classes = int(n_states[-1]) if has_target else 1
        # The later variables select the rows. If those are the sparse ones, few rows are left.
        self._order = np.argsort(-active_rows[: len(n_states) - has_target], kind="stable")
        self._n_states = n_states[self._order]

    def with_rows(self, rows: Rows) -> Self:
        """For a resample with no more rows, which is taken to cost what the table does."""
        other = copy(self)
        other._rows = rows
        return other

    def for_moved_target(self, order: int, runner: Runner) -> Self:
        """Ready for many surrogates in which only the target has moved, if they can share work."""
        return self

    @abstractmethod
    def workload(self, order: int) -> Workload | None:
        """The cost of one order once the lower ones are done, or None if it needs too much room."""

    @abstractmethod
    def _counter(self, top_order: int, runner: Runner) -> Count: ...

    def seconds(self, top_order: int) -> float:
        """For all the orders up to this one."""
        return summed_seconds(map(self.workload, range(1, top_order + 1)))

    def entropy_sums(self, top_order: int, runner: Runner) -> Iterator[Floats]:
        """For orders 1 to `top_order`: per variable, the summed entropy of its subsets."""
        count = self._counter(top_order, runner)
        for order in range(1, top_order + 1):
            label, work = f"Order {order}", self._known_workload(order)
            task, sums = partial(summed, count, order), np.empty(len(self._order))
            if order < top_order:  # These store their moments, so they must all run, and here.
                sums[self._order] = sum(runner.map(label, task, work))
            else:
                sums[self._order] = runner.sum(label, task, work)
            yield sums

    def walk(self, order: int, runner: Runner) -> Walk:
        """Count the smaller subsets, and keep their entropies."""
        count, choose = self._counter(order, runner), binomials(len(self._order), order)
        first_of_size = np.cumsum([0, *choose[:order, -1]])
        smaller = np.empty(first_of_size[-1])
        smaller[0] = self._estimator.entropy_terms(self._rows.total)[self._class_masses()].sum()
        for size in range(1, order):
            task, work = partial(count, size, True), self._known_workload(size)
            for _, entropies, first_ranks in runner.map(f"Order {size}", task, work):
                place_runs(entropies, first_ranks, size, choose, smaller[first_of_size[size] :])
        work = self._known_workload(order)
        return Walk(self._order, smaller, first_of_size, partial(count, order, True), work)

    def _class_masses(self) -> Ints:
        if not self._has_target:
            return np.array([self._rows.total])
        masses = np.bincount(self._rows.values[-1], self._rows.counts, self._n_classes)
        return masses.astype(np.intp)

    def _known_workload(self, order: int) -> Workload:
        work = self.workload(order)
        assert work is not None
        return work


def summed(count: Count, order: int, start: int, stop: int) -> Floats:
    return count(order, False, start, stop).sums
