"""What the two counters share that build each order's tables from the counts of lower orders.

An *item* is any state of a variable but its commonest, and a *moment* is the number of rows that
have each of some items. Only moments are counted: a table's other cells follow from those of
smaller subsets, by inclusion and exclusion.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload, summed_seconds
from infolevels._kernels.subsets import binomials, place_runs
from infolevels.data.rows import Rows
from infolevels.estimators.counting.coded_table import CodedTable
from infolevels.estimators.counting.formulas import Formula


class Counted(NamedTuple):
    """Of some subsets. A *run* is those that differ only in their lowest variable."""

    sums: Floats  # for each variable, of the entropies of its subsets
    entropies: Floats  # if they were asked for, run after run
    first_ranks: Ints  # of each of those runs


# Takes the order, whether to list entropies, and a range of steps. It needs the orders in turn.
Count: TypeAlias = Callable[[int, bool, int, int], Counted]


@dataclass(frozen=True)
class Walk:
    """A way through the entropies of every subset of one size, or the target's given each.

    A subset's *rank* is its place in colexicographic order, numbering `variables` as listed.
    """

    variables: Ints
    smaller: Floats  # of every smaller subset, by size and rank
    first_of_size: Ints
    count: Callable[[int, int], Counted]
    workload: Workload


class MomentCounter(ABC):
    """With a target, an entropy is the target's given the subset. A gap is one more state."""

    def __init__(self, table: CodedTable, formula: Formula) -> None:
        self.table, self.formula = table, formula
        # The later variables select the rows. If those are the sparse ones, few rows are left.
        active_rows = table.activity.active_rows[: table.n_variables]
        self._variables = np.argsort(-active_rows, kind="stable")
        self._n_states = table.n_codes[self._variables]

    def with_rows(self, rows: Rows) -> Self:
        """For a resample with no more rows, which is taken to cost what the table does."""
        other = copy(self)
        other.table = self.table.with_rows(rows)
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
        """For orders 1 to `top_order`: per variable, the summed entropy of its subsets.

        Among gaps it is the summed gains within them, from order 2.
        """
        count, key = self._counter(top_order, runner), "of bitmaps" * self.table.has_gaps
        for order in range(1, top_order + 1):
            label, work = f"Order {order}", self._known_workload(order)
            task, sums = partial(summed, count, order), np.empty(len(self._variables))
            if order < top_order:  # These store their moments, so they must all run, and here.
                sums[self._variables] = sum(runner.map(label, task, work))
            else:
                sums[self._variables] = runner.sum(label, task, work, key)
            yield sums

    def walk(self, order: int, runner: Runner) -> Walk:
        """Count the smaller subsets, and keep their entropies."""
        count, choose = self._counter(order, runner), binomials(len(self._variables), order)
        first_of_size = np.cumsum([0, *choose[:order, -1]])
        smaller = np.empty(first_of_size[-1])
        smaller[0] = self.formula.entropy_terms(self.table.rows.total)[self._class_masses()].sum()
        for size in range(1, order):
            task, work = partial(count, size, True), self._known_workload(size)
            for _, entropies, first_ranks in runner.map(f"Order {size}", task, work):
                place_runs(entropies, first_ranks, size, choose, smaller[first_of_size[size] :])
        work = self._known_workload(order)
        return Walk(self._variables, smaller, first_of_size, partial(count, order, True), work)

    def _class_masses(self) -> Ints:
        if not self.table.has_target:
            return np.array([self.table.rows.total])
        masses = np.bincount(
            self.table.rows.values[-1], self.table.rows.counts, self.table.n_classes
        )
        return masses.astype(np.intp)

    def _known_workload(self, order: int) -> Workload:
        work = self.workload(order)
        assert work is not None
        return work


def summed(count: Count, order: int, start: int, stop: int) -> Floats:
    return count(order, False, start, stop).sums
