"""Counting by bitmaps: the quick way for few states and low orders.

`moments` explains what is counted, and `pivots` how the work is arranged. This module prepares the
arrays for three kernels: `bitmaps` sorts the rows and turns each item into a bitmap, `packed`
counts the moments, and `moments` turns those into entropies. Among gaps, `table_gains` turns them
into gains. Where `sparse_rows` counts the moments sooner, no bitmaps are made.
"""

import math
from copy import copy
from functools import partial
from typing import Self

import numpy as np

from infolevels._core.arrays import Floats, Ints, Words, aligned
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels import bit_scores
from infolevels._kernels.bitmaps import (
    ROWS_AT_ONCE,
    SQUARES_AT_ONCE,
    Bitmaps,
    no_bitmaps,
    pack_rows,
    sort_rows,
    transpose,
)
from infolevels._kernels.moments import Moments
from infolevels._kernels.nibble_tables import new_places
from infolevels._kernels.packed import new_scratch, sum_scores
from infolevels._kernels.popcount import LANES
from infolevels._kernels.subsets import binomials, subset_at
from infolevels._kernels.table_gains import GainTables, new_gain_tables
from infolevels.data.rows import Rows
from infolevels.estimators.counting import sparse_rows
from infolevels.estimators.counting.coded_table import CodedTable
from infolevels.estimators.counting.formulas import Formula
from infolevels.estimators.counting.moments import Count, Counted, MomentCounter, summed
from infolevels.estimators.counting.pivots import SECONDS_PER_PACKED_BIT, Planner

MAX_POOLED_BYTES = 2**29


class PackedCounter(MomentCounter):
    def __init__(self, table: CodedTable, formula: Formula) -> None:
        super().__init__(table, formula)
        self._planner = Planner(table, self._variables)
        self._first_item = np.cumsum([0, *(self._n_states - 1)])
        self._n_binary = int(np.cumprod(self._n_states == 2).sum())  # before any other variable
        self._n_codes = table.n_codes
        self._pooled: Ints | None = None

    def with_rows(self, rows: Rows) -> Self:
        other = super().with_rows(rows)
        if (other.table.n_codes > self._n_codes).any():  # A user's null can move gaps anywhere.
            return type(self)(other.table, self.formula)
        return other

    def for_moved_target(self, order: int, runner: Runner) -> Self:
        """The moments of all classes pooled are the same in every surrogate, so are counted once.

        Those of the largest class then follow by subtraction.
        """
        alone = PackedCounter(self.table.without_target(), self.formula)
        n_bytes = 4 * math.comb(int(self._first_item[-1]), order)
        if order == 1 or n_bytes > MAX_POOLED_BYTES or alone.seconds(order) == math.inf:
            return self
        moments = alone._new_moments(order + 1)
        count = alone._counter_into(alone._pack(runner), moments, order)
        for size in range(1, order + 1):
            task = partial(summed, count, size)
            sum(runner.map(f"Order {size}", task, alone._known_workload(size)))
        other = copy(self)
        other._pooled = moments.counts[0]
        return other

    def workload(self, order: int) -> Workload | None:
        schedule = self._planner.schedule(order)
        return None if schedule is None else schedule.work

    def _counter(self, top_order: int, runner: Runner) -> Count:
        if (schedule := self._planner.schedule(top_order)) is not None:
            n_bits = runner.remember(f"pivots of order {top_order}", schedule.n_bits)
            self._planner.keep_to(top_order, n_bits)
        packed = self._pack(runner)
        moments = self._by_rows(packed, top_order, runner) or self._new_moments(top_order)
        return self._counter_into(packed, moments, top_order)

    def _by_rows(self, packed: Words, top_order: int, runner: Runner) -> Moments | None:
        """Every moment, if that is quicker than the bitmaps would be."""
        if self._pooled is not None:
            return None
        table, n_items = self.table, int(self._first_item[-1])
        seconds = self._planner.bitmap_seconds(top_order)
        work = sparse_rows.workload_if_quicker(packed, n_items, table.n_classes, top_order, seconds)
        if work is None:
            return None
        moments, rows = self._new_moments(top_order + 1), table.rows
        labels = rows.values[-1] if table.has_target else np.zeros_like(rows.values[0])
        sparse_rows.count_by_rows(packed, rows.counts, labels, moments, work, runner)
        return moments._replace(is_complete=True)

    def _new_moments(self, n_sizes: int) -> Moments:
        n, n_items = len(self._variables), int(self._first_item[-1])
        sizes = [math.comb(n_items, size) for size in range(n_sizes)]
        counts = np.zeros((self.table.n_classes, sum(sizes)), np.int32)
        counts[:, 0] = self._class_masses()
        choose = binomials(max(n_items, n), n_sizes)
        return Moments(counts, np.cumsum([0, *sizes]), self._first_item, choose, counts[0, :0])

    def _counter_into(self, packed: Words, moments: Moments, top_order: int) -> Count:
        n = len(self._variables)
        terms = self.formula.entropy_terms(self.table.rows.total)
        n_cells = self.table.n_classes * math.comb(self._n_binary, top_order) << top_order
        is_large = n_cells >= bit_scores.MIN_CELLS and not self.table.has_gaps
        splits = bit_scores.new_splits(terms) if is_large else None
        by_class = no_bitmaps() if moments.is_complete else self._bitmaps(packed, n, n, 0)
        lower = partial(self._count, packed, by_class, moments, terms, splits)
        if self._pooled is None:
            return lower
        by_class, moments = self._bitmaps(packed, n, n, 1), moments._replace(pooled=self._pooled)
        top = partial(self._count, packed, by_class, moments, terms, splits)
        return lambda order, *steps: (top if order == top_order else lower)(order, *steps)

    def _count(
        self,
        packed: Words,
        by_class: Bitmaps,
        moments: Moments,
        terms: Floats,
        splits: Floats | None,
        order: int,
        listed: bool,
        start: int,
        stop: int,
    ) -> Counted:
        """A `Count`: for each batch of pivots that these steps reach, sort the rows and count."""
        if order == 1:
            entropies = self._first_order(by_class, moments, terms)
            return Counted(entropies, entropies, np.zeros(1, np.int64))
        schedule, n = self._planner.schedule(order), len(self._variables)
        assert schedule is not None
        sums, each, first_ranks = np.zeros(n), [], []
        for low, high, first, end in schedule.batches(start, stop):
            n_pivots = high - low
            first_class = int(len(moments.pooled) > 0)
            is_sorted = n_pivots > 0 and not moments.is_complete
            bitmaps = self._bitmaps(packed, low, high, first_class) if is_sorted else by_class
            sizes = self._planner.sizes(order, n_pivots > 0, bitmaps.bits.shape[1])
            n_slots = self._first_item[high] - self._first_item[low] if n_pivots else 1
            scratch = new_scratch(
                bitmaps,
                self.table.n_classes,
                n_slots,
                self._first_item[high],
                order,
                order - 2 - (n_pivots > 0),
                n,
                sizes,
                new_places(int(self._first_item[-1]), self.table.rows.total),
            )
            size, room = order - (n_pivots > 0), listed * max(n_pivots, 1)
            ranks = [room and _first_rank(step, size, moments.choose) for step in (first, end)]
            listing = np.empty(room * (ranks[1] - ranks[0]))
            runs = np.empty(room * (end - first), np.int64)
            n_listed, n_runs = sum_scores(
                bitmaps,
                moments,
                terms,
                splits,
                self._n_binary,
                self.table.has_target,
                low,
                n_pivots,
                first,
                end,
                sizes.band,
                scratch,
                self._gain_tables(order, sizes.cells),
                sums,
                listing,
                runs,
            )
            each.append(listing[:n_listed])
            first_ranks.append(runs[:n_runs])
        if len(each) == 1:
            return Counted(sums, each[0], first_ranks[0])
        return Counted(sums, np.concatenate(each), np.concatenate(first_ranks))

    def _gain_tables(self, order: int, n_prefix_cells: int) -> GainTables | None:
        table = self.table
        if not table.has_gaps:
            return None
        n_states = np.append(table.n_states[self._variables], table.n_states[table.n_variables :])
        max_cells = table.n_classes * n_prefix_cells * int(table.variable_states.sum())
        terms = self.formula.count_terms(table.rows.total)
        return new_gain_tables(n_states, terms, order, max_cells)

    def _first_order(self, by_class: Bitmaps, moments: Moments, terms: Floats) -> Floats:
        """The entropies of single variables, straight from the bitmaps unless they are counted."""
        bits, first_word, first_slot, labels = by_class
        n_items = self._first_item[-1]
        counts = np.zeros((self.table.n_classes, 1 + n_items), np.int64)
        if moments.is_complete:
            counts[:, 1:] = moments.counts[:, 1 : 1 + n_items]
        else:
            by_segment = np.add.reduceat(np.bitwise_count(bits), first_word[:-1], 1, np.int64)
            by_segment = by_segment.swapaxes(0, 1).reshape(len(first_word) - 1, -1)[:, :n_items]
            np.add.at(counts[:, 1:], labels[: first_slot[-1]], by_segment)
        if moments.counts.shape[1] > 1:
            moments.counts[:, 1 : 1 + n_items] = counts[:, 1:]
        commonest = moments.counts[:, :1] - np.diff(counts.cumsum(axis=1)[:, self._first_item])
        cells = np.hstack([commonest, counts[:, 1:]])
        by_cell = terms[cells].sum(axis=0) - self.table.has_target * terms[cells.sum(axis=0)]
        variables = np.arange(len(self._variables))
        owners = np.append(variables, variables.repeat(self._n_states - 1))
        return np.bincount(owners, by_cell).astype(np.float64)

    def _pack(self, runner: Runner) -> Words:
        """Each row's items as bits, and then one empty row for padding."""
        n_rows, n_items = len(self.table.rows.counts), int(self._first_item[-1])
        packed = np.zeros((n_items // 64 + 1, n_rows + 1), np.uint64)

        def task(start: int, stop: int) -> None:
            codes, octets = self.table.rows.values, np.zeros(ROWS_AT_ONCE, np.uint8)
            pack_rows(codes, self._variables, self._n_codes, n_items, packed, octets, start, stop)

        work = Workload(n_rows, SECONDS_PER_PACKED_BIT * n_rows * n_items)
        list(runner.map("Reading", task, work))
        return packed

    def _bitmaps(self, packed: Words, low: int, high: int, first_class: int) -> Bitmaps:
        """Sorted by class and by the pivots [low, high)."""
        columns = np.append(
            self._variables[low:high], np.full(int(self.table.has_target), len(self._variables))
        )
        rows = self.table.rows
        order, *segments = sort_rows(
            rows.values, self._n_codes, rows.counts, rows.total, columns, high - low, first_class
        )
        n_items = int(self._first_item[high - (high > low)])
        bits = aligned((-(-n_items // LANES), len(order) // 64, LANES), np.uint64)
        squares = aligned((64, SQUARES_AT_ONCE), np.uint64)
        transpose(packed, order, bits, squares)
        return Bitmaps(bits, *segments)


def _first_rank(step: int, size: int, choose: Ints) -> int:
    """Among the subsets of this size, that of the first whose prefix has this rank."""
    members = subset_at(step, size - 1, choose).tolist()
    return sum(math.comb(member + 1, place) for place, member in enumerate(members, 2))
