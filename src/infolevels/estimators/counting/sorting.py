"""Counting by small tables over sorted rows: the quick way for many states, without gaps."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels.sorting import BLOCK_ROWS, new_scratch, sum_sorted
from infolevels._kernels.subsets import binomials
from infolevels.data.rows import Rows
from infolevels.estimators.counting.alphabets import largest_product, mean_product
from infolevels.estimators.counting.coded_table import CodedTable
from infolevels.estimators.counting.formulas import Formula
from infolevels.estimators.counting.refinement import NO_TARGET

# Predicted on one core. They choose kernels and size chunks, and change no result.
SECONDS_PER_ROW = 0.6e-9
SECONDS_PER_BLOCK = 40e-9
SECONDS_PER_SORTED_ROW, SECONDS_PER_MOVED_VALUE = 4e-9, 0.4e-9
SECONDS_TO_START = 30e-6
# Past this many cells a table outgrows the first cache, and each row costs up to twice as much.
CACHED_CELLS = 2**14
MAX_CELLS = 2**18
MAX_BYTES_PER_THREAD = 2**29


class Split(NamedTuple):
    """Of a subset, into a head to sort by and a tail to tabulate."""

    n_tail: int
    work: Workload


class SortingCounter:
    def __init__(self, table: CodedTable, formula: Formula) -> None:
        self._table, self._formula = table, formula
        self._splits: dict[int, Split | None] = {}

    def workload(self, order: int) -> Workload | None:
        """None if it would need too much memory."""
        split = self._split(order)
        return split and split.work

    def entropy_sums(self, rows: Rows, order: int, runner: Runner) -> Floats:
        """As `Refiner.entropy_sums`, and with the same steps. `rows` may be a resample."""
        split, terms = self._split(order), self._formula.entropy_terms(rows.total)
        assert split is not None
        choose = binomials(self._table.n_variables, order)
        task = partial(_sums, self._table.with_rows(rows), terms, choose, split.n_tail)
        return runner.sum(f"Order {order}", task, split.work)

    def _split(self, order: int) -> Split | None:
        if order not in self._splits:
            table, splits = self._table, []
            n_bytes = table.rows.values.nbytes + len(table.rows.counts) * (8 * order + 32)
            for n_tail in range(1, order + 1 if n_bytes <= MAX_BYTES_PER_THREAD else 0):
                if largest_product(table.variable_states, n_tail) > MAX_CELLS:
                    break
                splits.append(Split(n_tail, self._predict(order, n_tail)))
            self._splits[order] = min(splits, key=lambda split: split.work.seconds, default=None)
        return self._splits[order]

    def _predict(self, order: int, n_tail: int) -> Workload:
        table, depth = self._table, order - n_tail
        n, n_rows, states = table.n_variables, len(table.rows.counts), table.variable_states
        n_groups = min(table.n_classes * mean_product(states, min(depth, 30)), n_rows / 2)
        max_groups = MAX_CELLS // largest_product(states, n_tail)
        n_blocks = max(1, min(n_groups, n_rows / BLOCK_ROWS), n_groups / max_groups)
        n_cells = mean_product(states, n_tail) * n_groups / n_blocks
        slowdown = 2 - min(1, CACHED_CELLS / n_cells)
        per_subset = SECONDS_PER_ROW * slowdown * n_rows + SECONDS_PER_BLOCK * n_blocks

        n_sorts = 1 + table.has_target
        sorting = n_sorts * SECONDS_PER_SORTED_ROW * n_rows
        moving = n_sorts * SECONDS_PER_MOVED_VALUE * n_rows
        n_lower = n_tail + (n - order) / (depth + 1)  # below a head, on average
        n_subsets, n_heads = math.comb(n, order), math.comb(n - n_tail, depth)
        per_subset = n_sorts * per_subset + n_heads / n_subsets * (sorting + moving * n_lower)
        set_up = SECONDS_TO_START + sorting * (depth + 1) + moving * n_lower
        seconds = set_up + min(n_subsets, 10**100) * per_subset
        return Workload(n_subsets, seconds, chunk_set_up_seconds=set_up)


def _sums(
    table: CodedTable, terms: Floats, choose: Ints, n_tail: int, start: int, stop: int
) -> Floats:
    rows, n = table.rows, table.n_variables
    n_tail_cells = largest_product(table.variable_states, n_tail)
    max_groups = min(MAX_CELLS // n_tail_cells, BLOCK_ROWS // 2)
    scratch = new_scratch(
        rows.values, table.n_states, len(choose) - 1, n_tail, max_groups * n_tail_cells
    )
    walk = partial(sum_sorted, rows.values, table.n_states, rows.counts, terms, choose, max_groups)
    alone, joint = np.zeros((2, n))
    walk(NO_TARGET, start, stop, scratch, alone)
    if not table.has_target:
        return alone
    walk(n, start, stop, scratch, joint)
    return joint - alone
