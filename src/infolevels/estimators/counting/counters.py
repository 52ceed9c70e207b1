"""The ways of counting one table, and which of them is quickest for each order."""

import math
from collections.abc import Sequence

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.lazy import lazy
from infolevels._core.runner import Runner
from infolevels._core.workload import summed_seconds
from infolevels.data.rows import Rows
from infolevels.estimators.counting.chains import ChainCounter
from infolevels.estimators.counting.coded_table import CodedTable
from infolevels.estimators.counting.formulas import Formula, can_tabulate
from infolevels.estimators.counting.lattice import lattice_seconds, lattice_sums
from infolevels.estimators.counting.packed import PackedCounter
from infolevels.estimators.counting.refinement import Refiner
from infolevels.estimators.counting.sorting import SortingCounter
from infolevels.estimators.counting.tables import TableCounter
from infolevels.estimators.counting.tensors import TensorCounter
from infolevels.estimators.identities import first_order

# Refinement takes a call for each order, which adds up over the strata of a covariate.
SECONDS_PER_STRATUM_CALL = 50e-6
# On a table of fewer values, a smaller saving is not worth the wait for one more kernel to compile.
MIN_LARGE_VALUES, MIN_SAVED_SECONDS = 10**5, 0.05


class Counters:
    """Each is set up when first wanted. Those of a resample follow the `original` table's plans."""

    def __init__(
        self,
        table: CodedTable,
        formula: Formula,
        device: str | None = None,
        original: "Counters | None" = None,
    ) -> None:
        self.table, self.formula, self.device, self._original = table, formula, device, original
        self._choices: dict[int, tuple[list[str], float]] = {}

    def for_resample(self, rows: Rows) -> "Counters":
        return Counters(self.table.with_rows(rows), self.formula, original=self._original or self)

    @property
    def is_dense(self) -> bool:
        """Whether the counters apply that look each cell's count up in one table of terms."""
        is_sum = self.formula.method is None
        return is_sum and not self.table.has_gaps and can_tabulate(self.table.rows)

    @lazy
    def refiner(self) -> Refiner:
        if self._original is not None:
            return self._original.refiner.with_rows(self.table.rows)
        return Refiner(self.table, self.formula)

    @lazy
    def chains(self) -> ChainCounter:
        if self._original is not None:
            return self._original.chains.with_refiner(self.refiner)
        return ChainCounter(self.refiner, self.table.has_gaps)

    @lazy
    def packed(self) -> PackedCounter:
        if self._original is not None:
            return self._original.packed.with_rows(self.table.rows)
        return PackedCounter(self.table, self.formula)

    @lazy
    def tensors(self) -> TensorCounter:
        assert self.device is not None
        return TensorCounter(self.table, self.formula, self.device)

    @lazy
    def _tables(self) -> TableCounter:
        if self._original is not None:
            return self._original._tables
        return TableCounter(self.table, self.formula)

    @lazy
    def _sorter(self) -> SortingCounter:
        if self._original is not None:
            return self._original._sorter
        return SortingCounter(self.table, self.formula)

    def choose(self, top: int) -> tuple[list[str], float]:
        """A kernel for each order from 1 to `top`, and the seconds that they should take."""
        kernels, seconds = (self._original or self)._quickest(top)
        return ["tensors"] * top if self._suits_device(top) else kernels, seconds

    def remembered(self, top: int, runner: Runner) -> tuple[list[str], Runner]:
        """The kernels that a resumed run began with, and the runner for their stages.

        What a device began and this one cannot count goes on by bitmaps, whose steps are the same.
        """
        chosen = self.choose(top)[0]
        kernels = runner.remember(f"kernels to order {top}", chosen)
        if not (n_moved := kernels.count("tensors")) or self._suits_device(n_moved):
            return kernels, runner
        if not self.is_dense or self.packed.seconds(n_moved) == math.inf:
            return chosen, runner.within("Again")
        runner.remember(f"pivots of order {n_moved}", 0)
        return ["packed"] * n_moved + kernels[n_moved:], runner

    def entropy_sums(self, kernels: Sequence[str], runner: Runner) -> list[Floats]:
        """By order from 1, as `Estimator.entropy_sums`. There must be no gaps."""
        sums: list[Floats] = []
        if top := kernels.count("packed"):
            sums += self.packed.entropy_sums(top, runner)
        elif top := kernels.count("tensors"):
            sums += self.tensors.entropy_sums(top, runner)
        elif top := kernels.count("lattice"):
            sums += list(lattice_sums(self.table, self.formula, top, runner))
        higher = range(top + 1, len(kernels) + 1)
        return sums + [self.one_order(order, runner, kernels[order - 1]) for order in higher]

    def one_order(self, order: int, runner: Runner, kernel: str | None = None) -> Floats:
        """Likewise, without the lower orders. The two kernels' steps mean the same."""
        if kernel is None:
            [(kernel, _)] = (self._original or self)._quickest_alone([order])
        if kernel == "sorting":
            return self._sorter.entropy_sums(self.table.rows, order, runner)
        return self.refiner.entropy_sums(order, runner)

    def gains_among_gaps(self, kernels: Sequence[str], runner: Runner) -> Floats:
        """Means by [variable, order]."""
        n, has_target = self.table.n_variables, self.table.has_target
        top = kernels.count("packed")
        sums = list(self.packed.entropy_sums(top, runner)) if top else []
        means = []
        for order in range(first_order(has_target), len(kernels) + 1):
            n_gains = math.comb(n - 1, order - 1) * (1 if has_target else order - 1)
            if kernels[order - 1] == "refinement":
                means.append(self.refiner.mean_gains(order, runner))
            elif kernels[order - 1] == "packed" and order > 1:
                means.append(sums[order - 1] / n_gains)
            else:  # Bitmaps give no gains at order 1, which has few tables.
                means.append(self._tables.gain_sums(self.table.rows, order, runner) / n_gains)
        return np.transpose(means)

    def _quickest(self, top: int) -> tuple[list[str], float]:
        if top not in self._choices:
            kernels, seconds = list[str](), 0.0
            for order, (kernel, alone) in enumerate(self._quickest_alone(range(1, top + 1)), 1):
                kernels, seconds = [*kernels, kernel], seconds + alone
                if self.table.rows.strata is not None:
                    seconds += SECONDS_PER_STRATUM_CALL
                for kernel, shared in self._up_to(order).items():
                    if shared < seconds:
                        kernels, seconds = [kernel] * order, shared
            self._choices[top] = kernels, seconds
        return self._choices[top]

    def _quickest_alone(self, orders: Sequence[int]) -> list[tuple[str, float]]:
        """For each, the quicker of the two kernels that need no lower orders, and its seconds."""
        refining = [self._refining(order) for order in orders]
        may_sort = self.is_dense and self._is_worth_compiling(sum(refining))
        works = [self._sorter.workload(order) if may_sort else None for order in orders]
        return [
            ("sorting", work.seconds)
            if work and work.seconds < seconds
            else ("refinement", seconds)
            for work, seconds in zip(works, refining, strict=True)
        ]

    def _is_worth_compiling(self, seconds_without: float) -> bool:
        return (
            self.table.rows.values.size >= MIN_LARGE_VALUES or seconds_without > MIN_SAVED_SECONDS
        )

    def _refining(self, order: int) -> float:
        if not self.table.has_gaps:
            return self.refiner.entropy_workload(order).seconds
        has_gains = order >= first_order(self.table.has_target)
        return self.refiner.gain_workload(order).seconds if has_gains else 0.0

    def _up_to(self, order: int) -> dict[str, float]:
        if self.is_dense:
            return {"packed": self.packed.seconds(order), "lattice": lattice_seconds(self.table)}
        if not self.table.has_gaps or self.formula.method is not None:
            return {}
        seconds = {"tables": self._tabulating(order)}
        can_pack = order > 1 and can_tabulate(self.table.rows)
        if can_pack and self._is_worth_compiling(min(seconds["tables"], self._refining(order))):
            seconds["packed"] = self._tabulating(1) + self.packed.seconds(order)
        return seconds

    def _tabulating(self, top: int) -> float:
        orders = range(first_order(self.table.has_target), top + 1)
        return summed_seconds(map(self._tables.workload, orders))

    def _suits_device(self, top: int) -> bool:
        return self.device is not None and self.tensors.seconds(top) < math.inf
