"""Counting by bitmaps: the quick way for few states and low orders, without gaps."""

import math
from functools import partial
from typing import Self

import numpy as np

from infolevels._core.arrays import Floats, Ints, Words, aligned
from infolevels._core.parallel import INLINE, Runner
from infolevels._core.workload import Workload
from infolevels._kernels.bitmaps import SQUARES_AT_ONCE, Bitmaps, pack_rows, sort_rows, transpose
from infolevels._kernels.moments import Moments
from infolevels._kernels.packed import new_scratch, sum_scores
from infolevels._kernels.popcount import LANES
from infolevels._kernels.subsets import binomials, subset_at
from infolevels.data.rows import Rows
from infolevels.entropies.census import Census
from infolevels.entropies.estimators import Estimator
from infolevels.entropies.pivots import SECONDS_PER_PACKED_BIT, Planner
from infolevels.entropies.subsets import Count, Counted, SubsetCounter


class PackedCounter(SubsetCounter):
    def __init__(
        self, rows: Rows, n_states: Ints, directed: bool, estimator: Estimator, census: Census
    ) -> None:
        super().__init__(rows, n_states, directed, estimator, census.active_rows)
        activity = census.active_rows[self._order] / len(rows.counts)
        self._planner = Planner(
            self._n_states, activity, census.rows_by_activity, self._n_classes, directed
        )
        self._first_item = np.cumsum([0, *(self._n_states - 1)])
        self._packed_rows: Words | None = None
        self._singles: Floats | None = None

    def with_rows(self, rows: Rows) -> Self:
        """A surrogate in which only the target has moved shares the packed variables."""
        other = super().with_rows(rows)
        if rows.variables_from is not self._rows.values:
            other._packed_rows = None
        other._singles = None
        return other

    def single_entropies(self) -> Floats:
        """In no particular order."""
        return next(self.entropy_sums(1, INLINE)) if self._singles is None else self._singles

    def workload(self, order: int) -> Workload | None:
        schedule = self._planner.schedule(order)
        return None if schedule is None else schedule.work

    def _counter(self, top_order: int, runner: Runner) -> Count:
        if self._packed_rows is None:
            self._packed_rows = self._pack(runner)
        n, n_items = len(self._order), int(self._first_item[-1])
        sizes = [math.comb(n_items, size) for size in range(top_order)]
        moments = Moments(
            np.zeros((self._n_classes, sum(sizes)), np.int32), np.cumsum([0, *sizes]),
            self._first_item, binomials(max(n_items, n), top_order),
        )  # fmt: skip
        moments.counts[:, 0] = self._class_masses()
        terms = self._estimator.entropy_terms(self._rows.total)
        return partial(self._count, self._bitmaps(n, n), moments, terms)

    def _count(
        self, by_class: Bitmaps, moments: Moments, terms: Floats, order: int, listed: bool,
        start: int, stop: int,
    ) -> Counted:  # fmt: skip
        if order == 1:
            entropies = self._singles = self._first_order(by_class, moments, terms)
            return Counted(entropies, entropies, np.zeros(1, np.int64))
        schedule, n = self._planner.schedule(order), len(self._order)
        assert schedule is not None
        sums, each, first_ranks = np.zeros(n), [], []
        for low, high, first, end in schedule.groups(start, stop):
            n_pivots = high - low
            bitmaps = self._bitmaps(low, high) if n_pivots else by_class
            sizes = self._planner.sizes(order, n_pivots > 0, bitmaps.bits.shape[1])
            n_slots = self._first_item[high] - self._first_item[low] if n_pivots else 1
            scratch = new_scratch(
                bitmaps, self._n_classes, n_slots, self._first_item[high], order,
                order - 2 - (n_pivots > 0), n, sizes,
            )  # fmt: skip
            size, room = order - (n_pivots > 0), listed * max(n_pivots, 1)
            ranks = [room and _first_rank(step, size, moments.choose) for step in (first, end)]
            scores = np.empty(room * (ranks[1] - ranks[0]))
            runs = np.empty(room * (end - first), np.int64)
            n_listed, n_runs = sum_scores(
                bitmaps, moments, terms, self._directed, low, n_pivots, first, end, sizes.band,
                scratch, sums, scores, runs,
            )  # fmt: skip
            each.append(scores[:n_listed])
            first_ranks.append(runs[:n_runs])
        if len(each) == 1:
            return Counted(sums, each[0], first_ranks[0])
        return Counted(sums, np.concatenate(each), np.concatenate(first_ranks))

    def _first_order(self, by_class: Bitmaps, moments: Moments, terms: Floats) -> Floats:
        """It needs no walk."""
        bits, first_word, first_slot, labels = by_class
        n_items = self._first_item[-1]
        by_segment = np.add.reduceat(np.bitwise_count(bits), first_word[:-1], 1, np.int64)
        by_segment = by_segment.swapaxes(0, 1).reshape(len(first_word) - 1, -1)[:, :n_items]
        counts = np.zeros((self._n_classes, 1 + n_items), np.int64)
        np.add.at(counts[:, 1:], labels[: first_slot[-1]], by_segment)
        if moments.counts.shape[1] > 1:
            moments.counts[:, 1 : 1 + n_items] = counts[:, 1:]
        commonest = moments.counts[:, :1] - np.diff(counts.cumsum(axis=1)[:, self._first_item])
        cells = np.hstack([commonest, counts[:, 1:]])
        by_cell = terms[cells].sum(axis=0) - self._directed * terms[cells.sum(axis=0)]
        variables = np.arange(len(self._order))
        owners = np.append(variables, variables.repeat(self._n_states - 1))
        return np.bincount(owners, by_cell).astype(np.float64)

    def _pack(self, runner: Runner) -> Words:
        """With one more row, which is empty, for padding."""
        n_rows, n_items = len(self._rows.counts), int(self._first_item[-1])
        packed = np.zeros((n_items // 64 + 1, n_rows + 1), np.uint64)
        task = partial(pack_rows, self._rows.values, self._order, self._column_states, packed)
        list(
            runner.map("Reading", task, Workload(n_rows, SECONDS_PER_PACKED_BIT * n_rows * n_items))
        )
        return packed

    def _bitmaps(self, low: int, high: int) -> Bitmaps:
        """Sorted by class and by the pivots [low, high)."""
        columns = np.append(self._order[low:high], np.full(int(self._directed), len(self._order)))
        rows = self._rows
        order, *segments = sort_rows(
            rows.values, self._column_states, rows.counts, columns, high - low
        )
        n_items = int(self._first_item[high - (high > low)])
        bits = aligned((-(-n_items // LANES), len(order) // 64, LANES), np.uint64)
        assert self._packed_rows is not None
        squares, cached = (
            aligned((64, SQUARES_AT_ONCE), np.uint64),
            np.empty_like(self._packed_rows[0]),
        )
        transpose(self._packed_rows, order, bits, squares, cached)
        return Bitmaps(bits, *segments)


def _first_rank(step: int, size: int, choose: Ints) -> int:
    """Among the subsets of this size, that of the first whose prefix has this rank."""
    members = subset_at(step, size - 1, choose).tolist()
    return sum(math.comb(member + 1, place) for place, member in enumerate(members, 2))
