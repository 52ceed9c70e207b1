"""Counting by a dense table for each subset: the quick way for gaps in small tables."""

import math
from functools import partial

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels.subsets import binomials
from infolevels._kernels.table_gains import new_gain_tables
from infolevels._kernels.tables import sum_table_gains
from infolevels.data.rows import Rows
from infolevels.estimators.counting.alphabets import largest_product, mean_product
from infolevels.estimators.counting.coded_table import CodedTable
from infolevels.estimators.counting.formulas import Formula

# Predicted on one core. They choose kernels and size chunks, and change no result.
SECONDS_PER_ROW = 0.7e-9
SECONDS_PER_CELL = 0.5e-9
SECONDS_PER_TABLE = 25e-9
MAX_CELLS = 2**20


class TableCounter:
    def __init__(self, table: CodedTable, formula: Formula) -> None:
        self._n_states, self._has_target = table.n_states, table.has_target
        self._n_variables, self._n_classes = table.n_variables, table.n_classes
        self._n_rows, self._terms = len(table.rows.counts), formula.count_terms(table.rows.total)
        self._workloads: dict[int, Workload | None] = {}

    def workload(self, order: int) -> Workload | None:
        """None if a table would be too large."""
        if order not in self._workloads:
            fits = self._max_cells(order) <= MAX_CELLS
            self._workloads[order] = self._predict(order) if fits else None
        return self._workloads[order]

    def gain_sums(self, rows: Rows, order: int, runner: Runner) -> Floats:
        """Per variable, its summed gains at this order. `rows` may be a resample."""
        work = self.workload(order)
        assert work is not None
        task = partial(self._sums, rows, binomials(self._n_variables, order), order)
        return runner.sum(f"Order {order}", task, work)

    def _sums(self, rows: Rows, choose: Ints, order: int, start: int, stop: int) -> Floats:
        run = new_gain_tables(self._n_states, self._terms, order, self._max_cells(order))
        cells = np.zeros((order + self._has_target + 1, len(rows.counts)), np.int32)
        members, sums = np.empty(order, np.int64), np.zeros(self._n_variables)
        sum_table_gains(rows.values, rows.counts, choose, start, stop, run, members, cells, sums)
        return sums

    def _max_cells(self, order: int) -> int:
        return self._n_classes * largest_product(self._n_states[: self._n_variables], order)

    def _predict(self, order: int) -> Workload:
        n_subsets = math.comb(self._n_variables, order)
        n_tables = 2 + (2 * order if self._has_target else order + math.comb(order, 2) / 2)

        def seconds(n_cells: float) -> float:
            per_table = SECONDS_PER_TABLE + SECONDS_PER_CELL * n_cells
            return SECONDS_PER_ROW * self._n_rows + n_tables * per_table

        n_cells = self._n_classes * mean_product(self._n_states[: self._n_variables], order)
        typical = min(n_subsets, 10**100) * seconds(n_cells)
        return Workload(n_subsets, typical, seconds(self._max_cells(order)))
