"""Counting by bitmaps: the quick way for few states and low orders, without gaps."""

import math
from functools import partial
from typing import Self

import numpy as np

from infolevels._core.arrays import Floats, Ints, Words
from infolevels._core.parallel import INLINE, Runner
from infolevels._core.workload import Workload
from infolevels._kernels.bitmaps import Bitmaps, pack_rows, sort_rows, transpose
from infolevels._kernels.moments import Moments
from infolevels._kernels.packed import sum_scores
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
        other, n = super().with_rows(rows), len(self._order)
        if not (self._directed and np.array_equal(rows.values[:n], self._rows.values[:n])):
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
        parts = []
        while start < stop:
            group = int(np.searchsorted(schedule.first_step, start, side="right")) - 1
            offset, end = schedule.first_step[group : group + 2].tolist()
            steps, start = (start - offset, min(stop, end) - offset), end
            low, high, bitmaps = n, n, by_class
            if schedule.first_pivot is not None:
                low, high = schedule.first_pivot[group : group + 2].tolist()
                bitmaps = self._bitmaps(low, high)
            n_prefixes = listed * max(high - low, 1) * (steps[1] - steps[0])
            first, last = (_first_rank(s, order - (high > low), moments.choose) for s in steps)
            each = np.empty(listed * max(high - low, 1) * (last - first))
            first_ranks = np.empty(n_prefixes, np.int64)
            sizes = self._planner.sizes(order, high > low, bitmaps.bits.shape[1])
            sums, n_listed, n_runs = sum_scores(
                bitmaps, moments, terms, self._directed, order, low, high - low, *steps, sizes,
                each, first_ranks,
            )  # fmt: skip
            parts.append(Counted(sums, each[:n_listed], first_ranks[:n_runs]))
        if len(parts) == 1:
            return parts[0]
        all_sums, *lists = zip(*parts, strict=True)
        return Counted(np.sum(all_sums, axis=0), *map(np.concatenate, lists))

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
        bits = _aligned((-(-n_items // LANES), len(order) // 64, LANES))
        assert self._packed_rows is not None
        transpose(self._packed_rows, order, bits)
        return Bitmaps(bits, *segments)


def _first_rank(step: int, size: int, choose: Ints) -> int:
    """Among the subsets of this size, that of the first whose prefix has this rank."""
    members = subset_at(step, size - 1, choose).tolist()
    return sum(math.comb(member + 1, place) for place, member in enumerate(members, 2))


def _aligned(shape: tuple[int, ...]) -> Words:
    """An array that starts on a cache line, so that no block of lanes straddles two."""
    size = math.prod(shape)
    buffer = np.empty(size + LANES, np.uint64)
    start = -buffer.ctypes.data // 8 % LANES
    return buffer[start : start + size].reshape(shape)
