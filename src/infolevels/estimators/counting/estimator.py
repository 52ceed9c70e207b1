"""The back end for discrete columns."""

import math
from collections.abc import Sequence
from copy import copy

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels._core.parallel import Runner
from infolevels._core.workload import summed_seconds
from infolevels.data.rows import Rows
from infolevels.estimators.base import Engine
from infolevels.estimators.counting.activity import Activity, measure_activity
from infolevels.estimators.counting.chains import ChainCounter
from infolevels.estimators.counting.formulas import MAX_TABULATED_COUNT, Estimator, can_tabulate
from infolevels.estimators.counting.lattice import lattice_seconds, lattice_sums
from infolevels.estimators.counting.moments import SubsetCounter
from infolevels.estimators.counting.packed import PackedCounter
from infolevels.estimators.counting.refinement import Refiner
from infolevels.estimators.counting.tables import TableCounter

MANY_CELLS = 10**6


class CountingEngine(Engine):
    general_kernel = "refinement"

    def __init__(
        self, rows: Rows, *, n_states: Ints, has_target: bool, estimator: Estimator, has_gaps: bool,
        device: str | None = None,
    ) -> None:  # fmt: skip
        super().__init__(rows, has_target, estimator.corrected)
        self.estimator, self._n_states, self._has_gaps = estimator, n_states, has_gaps
        self._device = device
        self._original: CountingEngine | None = None

    def with_rows(self, rows: Rows) -> "CountingEngine":
        other = copy(self)
        other.rows, other._original = rows, self
        for counter in ("refiner", "_chains", "_packed", "_tensors"):
            vars(other).pop(counter, None)
        return other

    @lazy
    def _census(self) -> Activity:
        return measure_activity(self.rows, self.n_variables)

    @lazy
    def refiner(self) -> Refiner:
        if self._original is not None:
            return self._original.refiner.with_rows(self.rows)
        return Refiner(
            self.rows,
            self._n_states,
            self.n_variables,
            self.has_target,
            self.estimator,
            self._census,
        )

    @lazy
    def _chains(self) -> ChainCounter:
        if self._original is not None:
            return self._original._chains.with_refiner(self.refiner)
        return ChainCounter(self.refiner, self._has_gaps)

    @lazy
    def _packed(self) -> PackedCounter:
        if self._original is not None:
            return self._original._packed.with_rows(self.rows)
        return PackedCounter(
            self.rows, self._n_states, self.has_target, self.estimator, self._census
        )

    @lazy
    def _tensors(self) -> SubsetCounter:
        from infolevels.estimators.counting.tensors import TensorCounter

        assert self._device is not None
        return TensorCounter(
            self.rows, self._n_states, self.has_target, self.estimator, self._census, self._device
        )

    @lazy
    def _tables(self) -> TableCounter:
        if self._original is not None:
            return self._original._tables
        return TableCounter(self.rows, self._n_states, self.has_target, self.estimator)

    def base_entropy(self) -> float:
        n, rows = self.n_variables, self.rows
        variables = [n] if self.has_target else range(n)
        if not self._is_dense or rows.total > max(MAX_TABULATED_COUNT, len(rows.counts)):
            return float(np.mean([self.refiner.joint([variable])[0] for variable in variables]))
        is_large = not self.has_target and rows.values.size > MANY_CELLS
        if is_large and self._packed.seconds(1) < self.refiner.set_up_seconds:
            return math.fsum(self._packed.single_entropies()) / n
        terms = self.estimator.entropy_terms(rows.total)
        masses = (np.bincount(rows.values[variable], rows.counts) for variable in variables)
        return float(np.mean([terms[counts.astype(np.intp)].sum() for counts in masses]))

    @property
    def _is_dense(self) -> bool:
        """Whether the kernels apply that look each cell's count up in one table of terms."""
        is_sum = self.estimator.method is None
        return is_sum and not self._has_gaps and can_tabulate(self.rows)

    def order_seconds(self, order: int) -> float:
        if not self._has_gaps:
            return self.refiner.entropy_workload(order).seconds
        return self.refiner.gain_workload(order).seconds if order >= self.first_order else 0.0

    def shared_seconds(self, order: int) -> dict[str, float]:
        if self.estimator.method is not None:
            return {}
        if self._has_gaps:
            orders = range(self.first_order, order + 1)
            return {"tables": summed_seconds(map(self._tables.workload, orders))}
        if not self._is_dense:
            return {}
        return {
            "packed": self._packed.seconds(order),
            "lattice": lattice_seconds(self.rows, self._n_states, self.has_target),
        }

    def fits_device(self, order: int) -> bool:
        if self._device is None or not self._is_dense:
            return False
        return self._tensors.workload(order) is not None

    def round_seconds(self, top: int) -> float:
        return self._chains.seconds(self.n_variables, top + self.has_target)

    def counted_gains(self, kernels: Sequence[str], runner: Runner) -> Floats:
        if self._has_gaps:
            gains = [
                self._tables.mean_gains(self.rows, order, runner)
                if kernels[order - 1] == "tables"
                else self.refiner.mean_gains(order, runner)
                for order in range(self.first_order, len(kernels) + 1)
            ]
            return np.transpose(gains)
        sums: list[Floats] = []
        if top := kernels.count("packed"):
            sums += self._packed.entropy_sums(top, runner)
        elif top := kernels.count("tensors"):
            sums += self._tensors.entropy_sums(top, runner)
        elif top := kernels.count("lattice"):
            table = self.rows, self._n_states, self.has_target
            sums += list(lattice_sums(*table, self.estimator, top, runner))
        sums += [self.refiner.entropy_sums(k, runner) for k in range(top + 1, len(kernels) + 1)]
        return self._gains_from_sums(sums, self.base_entropy() if self.has_target else 0.0)

    def chain_gains(self, chains: Ints, runner: Runner) -> Floats:
        return self._chains.gains(chains, runner, "Sampling subsets")[0]

    def mean_entropy(self, size: int, runner: Runner) -> float:
        n, refiner = self.n_variables, self.refiner
        if size not in (0, n):
            return float(refiner.entropy_sums(size, runner).sum() / (size * math.comb(n, size)))
        alone = refiner.joint(range(size))[0]
        return refiner.joint([n, *range(size)])[0] - alone if self.has_target else alone
