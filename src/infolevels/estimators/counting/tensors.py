"""Counting pairs and triples on a GPU's tensor cores. `_gpu` has the method."""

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
from infolevels.estimators.scores import Score

if TYPE_CHECKING:  # These need Triton.
    from infolevels._gpu.scores import Entropies, Leaders, Logs
    from infolevels._gpu.slabs import Slabs


class TensorCounter(MomentCounter):
    """Only `leaders` allows gaps. A step is a prefix: all of a subset's variables but the lowest."""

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
        from infolevels._gpu.scores import Entropies

        slabs = self._slabs(top_order)
        entropies = Entropies(slabs, self._logs(), has_target=self.table.has_target)
        return partial(self._count, slabs.single_counts(), entropies)

    def _count(
        self, singles: Ints, entropies: "Entropies", order: int, listed: bool, start: int, stop: int
    ) -> Counted:
        if order == 1:
            terms = self.formula.entropy_terms(self.table.rows.total)
            pooled = self.table.has_target * terms[singles.sum(axis=0)]
            each: Floats = (terms[singles].sum(axis=0) - pooled).sum(axis=0)
            return Counted(each, each, np.zeros(1, np.int64))
        ranks = range(first_rank(start, order), first_rank(stop, order))
        runs = np.array([first_rank(step, order) for step in range(start, stop * listed)], np.int64)
        return Counted(*entropies.sums(order, ranks, listed=listed), runs)

    def layout(self, order: int) -> Layout:
        """Single variables are the margins of pairs."""
        return Layout(
            order=max(order, 2),
            n_variables=len(self._variables),
            n_states=max(int(self._n_states.max()), 2),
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
