"""For counting by bitmaps: whether to sort the rows by pivots, by which, and what that costs.

*Pivots* are a few variables whose pattern the rows are sorted by, so that one pass over the other
variables' bitmaps counts the subsets that end in any of them. A *batch* is the pivots of one sort.
More pivots share each pass among more subsets, but cut the rows into more and shorter segments.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._core.workload import Workload
from infolevels._kernels.bitmaps import STRIP_WORDS
from infolevels._kernels.nibble_tables import BAND_TILES
from infolevels._kernels.packed import Sizes
from infolevels._kernels.popcount import LANES
from infolevels._kernels.subsets import binomials
from infolevels.estimators.counting.alphabets import largest_product, mean_product
from infolevels.estimators.counting.coded_table import CodedTable

# Bitmaps and stored lower-order counts. An order that needs more goes to partition refinement.
MAX_STORED_BYTES = 2**30
MAX_BYTES_PER_THREAD = 2**28
MAX_STEPS = 2**50

# Predicted on one core. They choose kernels and size chunks, and change no result.
SECONDS_PER_WORD = 0.06e-9
SECONDS_PER_NARROWED_WORD = 1e-9
SECONDS_PER_CELL = 0.8e-9
SECONDS_PER_COMPLETE_CELL, SECONDS_PER_MARGIN = 1.5e-9, 3e-9
SECONDS_PER_PREFIX_CELL = 12e-9
SECONDS_PER_PREFIX = 80e-9
SECONDS_PER_TERM = 10e-9
SECONDS_PER_PACKED_BIT = 0.12e-9
SECONDS_PER_SORTED_ROW, SECONDS_PER_MOVED_WORD, SECONDS_PER_SORT = 2.5e-9, 1.5e-9, 40e-6
SECONDS_TO_START = 0.3e-3
# What ending a segment costs, in words.
WORDS_PER_SEGMENT = 4
MAX_PIVOT_BITS = 9


@dataclass(frozen=True)
class Schedule:
    """Each batch has the pivots and the steps from its entries here up to the next batch's."""

    first_pivot: Ints  # With no pivots, there is one empty batch past the variables.
    first_step: Ints
    work: Workload
    n_bits: int = 0  # A batch's pivots have about 2 ** n_bits patterns. 0 for no pivots.

    def batches(self, start: int, stop: int) -> Iterator[tuple[int, int, int, int]]:
        """Those that these steps reach: each one's range of pivots, and of its own steps."""
        while start < stop:
            batch = int(np.searchsorted(self.first_step, start, side="right")) - 1
            low, high = self.first_pivot[batch : batch + 2].tolist()
            first, end = self.first_step[batch : batch + 2].tolist()
            yield low, high, start - first, min(stop, end) - first
            start = end


class Planner:
    """`variables` are the table's, in the order that they are counted in."""

    def __init__(self, table: CodedTable, variables: Ints) -> None:
        self._n_states = n_states = table.n_codes[variables]
        self._active_shares = table.activity.active_rows[variables] / len(table.rows.counts)
        self._rows_by_activity, self._total = table.activity.rows_by_activity, table.rows.total
        self._n_classes, self._n_tables = table.n_classes, table.n_classes + table.has_target
        self._has_gaps = table.has_gaps
        self._first_item = np.cumsum([0, *(n_states - 1)])
        self._n_items = int(self._first_item[-1])
        self._schedules: dict[int, Schedule | None] = {}
        self._sizes: dict[int, Sizes] = {}

    def schedule(self, order: int) -> Schedule | None:
        """None if it would need too much memory."""
        if order not in self._schedules:
            self._schedules[order] = self._best_schedule(order)
        return self._schedules[order]

    def keep_to(self, order: int, n_bits: int) -> None:
        """Use this many pivots, whatever is predicted to be quickest."""
        if (planned := self.schedule(order)) is None or planned.n_bits != n_bits:
            kept = self._with_pivots(order, n_bits) if n_bits else self._without_pivots(order)
            self._schedules[order] = kept

    def bitmap_seconds(self, top_order: int) -> float:
        """Of orders 2 up to this one, the time that goes on sorting and counting, not scoring."""
        n, seconds = np.array(len(self._n_states)), 0.0
        for order in range(2, top_order + 1):
            if (schedule := self.schedule(order)) is not None:
                seconds += schedule.work.seconds - float(self._scoring_seconds(n, order))
        return seconds

    def sizes(self, order: int, has_pivots: bool, n_words: int) -> Sizes:
        """Of the kernel's scratch space."""
        if order not in self._sizes:
            band = max(BAND_TILES, -(-(int(self._n_states.max()) + LANES - 2) // LANES)) * LANES
            self._sizes[order] = Sizes(largest_product(self._n_states, order - 1), 0, 0, band)
        lists = largest_product(np.maximum(self._n_states - 1, 1), order - 2 - has_pivots)
        return self._sizes[order]._replace(lists=lists, masks=min(64, lists) * n_words)

    def _best_schedule(self, order: int) -> Schedule | None:
        n_moments = self._n_classes * sum(math.comb(self._n_items, size) for size in range(order))
        n_rows = self._total + 64 * self._n_classes
        # Bitmaps count towards the limit only where they exceed the table, at a byte a cell.
        stored = 4 * n_moments + n_rows * max(self._n_items // 4 + 24 - len(self._n_states), 0)
        if stored > MAX_STORED_BYTES or math.comb(len(self._n_states), order - 1) > MAX_STEPS:
            return None
        if order == 1:
            per_row = SECONDS_PER_TERM + SECONDS_PER_PACKED_BIT * self._n_items
            seconds = per_row * self._total + self._sort_seconds(self._total, self._n_items)
            return self._one_batch(Workload(1, float(seconds) + SECONDS_TO_START))
        if (
            self._thread_bytes(order, False, self._n_classes, self._n_classes)
            > MAX_BYTES_PER_THREAD
        ):
            return None
        best = self._without_pivots(order)
        if order > 2 and best.work.seconds > 20 * SECONDS_PER_SORT:
            for n_bits in range(1, MAX_PIVOT_BITS + 1):
                other = self._with_pivots(order, n_bits)
                best = other if other and other.work.seconds < best.work.seconds else best
        return best

    def _without_pivots(self, order: int) -> Schedule:
        n = len(self._n_states)
        ends = np.arange(order - 1, n + 1)
        n_steps = np.diff(binomials(n, order - 1)[order - 1, ends - 1])
        n_words = np.array(self._total / 64 + self._n_classes)
        counting = self._counting_seconds(ends, order - 2, n_words, self._n_classes, order - 2, 1)
        seconds = np.diff(counting + self._scoring_seconds(ends, order))
        work = Workload(int(n_steps.sum()), seconds.sum(), stretches=(n_steps, seconds))
        return self._one_batch(work)

    def _one_batch(self, work: Workload) -> Schedule:
        return Schedule(np.full(2, len(self._n_states)), np.array([0, work.n_steps]), work)

    def _with_pivots(self, order: int, n_bits: int) -> Schedule | None:
        """In batches that each have about 2 ** `n_bits` patterns."""
        n, bits = len(self._n_states), np.log2(self._n_states[order - 1 :])
        batch = (np.cumsum(bits[::-1])[::-1] - bits / 2) // n_bits
        first_pivot = np.append(order - 1 + np.flatnonzero(np.diff(batch, prepend=-1)), n)
        starts, ends = first_pivot[:-1] - (order - 1), first_pivot[1:]
        n_cells = self._n_classes * 2 ** np.add.reduceat(bits, starts)
        n_slots = self._n_classes * np.diff(self._first_item[first_pivot])
        if self._thread_bytes(order, True, n_cells.max(), n_slots.max()) > MAX_BYTES_PER_THREAD:
            return None
        n_rows = self._total * (
            1 - np.multiply.reduceat(1 - self._active_shares[order - 1 :], starts)
        )
        n_segments = np.minimum(n_cells, n_rows)
        sorting = self._sort_seconds(n_rows, self._first_item[ends])
        seconds = sorting + np.diff(self._scoring_seconds(first_pivot, order))
        seconds += self._counting_seconds(
            ends - 1,
            order - 3,
            n_rows / 64 + n_segments / 2,
            n_segments,
            order - 2,
            n_slots / self._n_classes,
        )
        n_steps = binomials(n, order - 2)[order - 2, ends - 2]
        work = Workload(
            int(n_steps.sum()),
            seconds.sum(),
            chunk_set_up_seconds=sorting.mean(),
            stretches=(n_steps, seconds),
        )
        return Schedule(first_pivot, np.cumsum([0, *n_steps]), work, n_bits)

    def _counting_seconds(
        self,
        n_walked: Ints,
        depth: int,
        n_words: Floats,
        n_segments: Floats | int,
        n_selecting: int,
        n_ways: Floats | int,
    ) -> Floats:
        """For the popcounts among `n_walked` variables.

        Each *head* of `depth` variables narrows the bitmaps to its rows, and then all the pairs
        below it are counted at once. A row is left if `n_selecting` variables are active in it.
        """
        n, items = len(self._n_states), self._n_items / len(self._n_states)
        # A row lies in C(its active variables, size) sets, however the variables are related.
        in_sets = special.comb(np.arange(len(self._rows_by_activity)), n_selecting)
        n_rows = n_ways * (self._rows_by_activity @ in_sets) / special.binom(n, n_selecting)
        n_lists = mean_product(self._n_states - 1, depth)
        n_words = np.minimum(n_rows, n_lists * n_words)
        n_words = n_words + WORDS_PER_SEGMENT * np.minimum(n_rows, n_lists * n_segments)
        n_heads, n_with_one, n_with_two = (
            special.comb(n_walked, depth + more) for more in range(3)
        )
        n_pairs = items**2 * n_with_two + 2 * LANES * items * n_with_one
        walking = SECONDS_PER_NARROWED_WORD * n_lists * n_segments * (n_heads + n_pairs / LANES**2)
        return walking + n_words * (
            SECONDS_PER_WORD * n_pairs + SECONDS_PER_NARROWED_WORD * n_heads
        )

    def _scoring_seconds(self, n_variables: Ints, order: int) -> Floats:
        """For every subset of the first so many variables."""
        n_cells = self._n_tables * mean_product(self._n_states, order - 1)
        per_prefix = SECONDS_PER_PREFIX + SECONDS_PER_PREFIX_CELL * n_cells
        per_subset = SECONDS_PER_CELL * n_cells * self._n_states.mean()
        if self._has_gaps:
            per_subset = SECONDS_PER_MARGIN * order**2 + SECONDS_PER_COMPLETE_CELL * order * n_cells
        n_prefixes = special.comb(n_variables - 1, order - 1)
        return per_prefix * n_prefixes + per_subset * special.comb(n_variables, order)

    def _sort_seconds(self, n_kept: Floats | int, n_items: Ints | int) -> Floats:
        moving = SECONDS_PER_MOVED_WORD * n_kept * np.ceil(n_items / 64)
        return SECONDS_PER_SORT + SECONDS_PER_SORTED_ROW * self._total + moving

    def _thread_bytes(self, order: int, has_pivots: bool, n_cells: float, n_slots: int) -> float:
        n_words = int(self._total // 64 + n_cells)
        sizes, n_segments = self.sizes(order, has_pivots, n_words), n_cells + n_words / STRIP_WORDS
        if sizes.cells > MAX_BYTES_PER_THREAD:
            return math.inf
        n_rows = (self._n_classes + 1) * sizes.cells + int(n_slots) * sizes.lists * sizes.band
        # A table of complete rows and its margins have up to 12 times the bytes.
        n_rows += 12 * self._has_gaps * self._n_classes * sizes.cells
        lists = order * (12 * sizes.masks + 4 * sizes.lists * n_segments)
        bitmaps = has_pivots * n_words * (8 * self._n_items + 16 * 64)
        return 4 * n_rows * (self._n_items + 3 * LANES) + lists + bitmaps + 50 * n_cells
