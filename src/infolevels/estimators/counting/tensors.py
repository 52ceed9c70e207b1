"""Counting pairs and triples on a GPU's tensor cores. `_gpu` has the method."""

import math
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._gpu.layout import SECONDS_PER_CHUNK, Layout, first_rank
from infolevels.data.columns import GAP
from infolevels.data.dataset import MIN_ROWS
from infolevels.estimators.counting.coded_table import CodedTable
from infolevels.estimators.counting.formulas import Formula, can_tabulate
from infolevels.estimators.counting.moments import Count, Counted, MomentCounter
from infolevels.estimators.counting.scoring import MAX_SEEN_ONCE
from infolevels.estimators.identities import first_order
from infolevels.estimators.scores import Score

if TYPE_CHECKING:  # These need Triton.
    from infolevels._gpu.scores import Leaders, Logs, Sums
    from infolevels._gpu.slabs import Slabs


class TensorCounter(MomentCounter):
    """A step is a prefix: all of a subset's variables but the lowest.

    Among gaps it sums each variable's gains, in place of its subsets' entropies.
    """

    def __init__(self, table: CodedTable, formula: Formula, device: str) -> None:
        super().__init__(table, formula)
        self._device = device

    @property
    def variables(self) -> Ints:
        """In the order that ranks follow."""
        return self._variables

    def workload(self, order: int) -> Workload | None:
        layout = self.layout(order)
        if self.formula.method is not None or not can_tabulate(self.table.rows):
            return None
        if not layout.runs_on(self._device):
            return None
        return layout.workload() if order > 1 else Workload(1, SECONDS_PER_CHUNK)

    def mean_gains(self, top_order: int, runner: Runner) -> Floats:
        """Among gaps, by [variable, order]."""
        n, has_target = self.table.n_variables, self.table.has_target
        sums = list(self.entropy_sums(top_order, runner))
        return np.transpose(
            [
                sums[order - 1] / (math.comb(n - 1, order - 1) * (1 if has_target else order - 1))
                for order in range(first_order(has_target), top_order + 1)
            ]
        )

    def leaders(self, score: Score, order: int) -> "Leaders":
        from infolevels._gpu.scores import Leaders

        return Leaders.by_score(
            self._slabs(order),
            self._logs(),
            score.kind,
            score.weights(order),
            has_target=self.table.has_target,
            n_rows=self.table.rows.total,
            min_rows=MIN_ROWS,
            max_seen_once=MAX_SEEN_ONCE,
        )

    def _counter(self, top_order: int, runner: Runner) -> Count:
        from infolevels._gpu.scores import Sums

        slabs = self._slabs(top_order)
        sums = Sums(slabs, self._logs(), has_target=self.table.has_target)
        return partial(self._count, slabs.single_counts(), sums)

    def _count(
        self, singles: Ints, sums: "Sums", order: int, listed: bool, start: int, stop: int
    ) -> Counted:
        if order == 1:
            each = np.array([self._first_order(counts) for counts in singles])
            return Counted(each, each, np.zeros(1, np.int64))
        ranks = range(first_rank(start, order), first_rank(stop, order))
        runs = np.array([first_rank(step, order) for step in range(start, stop * listed)], np.int64)
        return Counted(*sums.over(order, ranks, listed=listed), runs)

    def _first_order(self, counts: Ints) -> float:
        """From one variable's table, by [class, state]."""
        entropy = self.formula.entropy
        own = entropy(counts) - self.table.has_target * entropy(counts.sum(axis=0))
        return entropy(counts.sum(axis=1)) - own if self.table.has_gaps else own

    def layout(self, order: int) -> Layout:
        """Single variables are the margins of pairs."""
        return Layout(
            order=max(order, 2),
            n_variables=len(self._variables),
            n_states=max(int(self.table.variable_states.max()), 2),
            has_gaps=self.table.has_gaps,
            n_rows=self.table.rows.total,
            n_classes=self.table.n_classes,
            n_layers=self.table.n_classes,
        )

    def _slabs(self, order: int) -> "Slabs":
        from infolevels._gpu.slabs import Slabs, upload_codes

        layout, (values, counts) = (
            self.layout(order),
            (self.table.rows.values, self.table.rows.counts),
        )
        codes = upload_codes(
            lambda some: values[self._variables[some]],
            len(counts),
            layout.n_states,
            np.full(layout.n_variables, layout.has_gaps),
            self._device,
        )
        labels = values[layout.n_variables] if self.table.has_target else np.zeros_like(counts)
        rows = np.arange(len(counts)).repeat(counts * (labels != GAP))
        return Slabs(layout, codes, rows, labels[rows])

    def _logs(self) -> "Logs":
        return _logs_below(self.formula, 1 << self.table.rows.total.bit_length())


@lru_cache(maxsize=1)  # Surrogates ask again and again.
def _logs_below(formula: Formula, limit: int) -> "Logs":
    from infolevels._gpu.scores import Logs
    from infolevels._gpu.table_kernels import N_EXCESSES

    counts = np.arange(max(limit, N_EXCESSES.value)).clip(1)
    return Logs(formula.cell(counts), formula.whole(counts))
