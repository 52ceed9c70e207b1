"""Conditioning on a discrete covariate: the mean over its values, weighted by their rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import Runner
from infolevels.data.rows import Rows
from infolevels.estimators.base import Engine

SECONDS_PER_CALL = 50e-6


class StratifiedEngine(Engine):
    def __init__(self, rows: Rows, parts: Mapping[int, Engine]) -> None:
        first = next(iter(parts.values()))
        super().__init__(rows, first.has_target, first.corrected)
        self.general_kernel, self._parts = first.general_kernel, parts

    @classmethod
    def build(cls, rows: Rows, engine_for: Callable[[int, Rows], Engine]) -> "StratifiedEngine":
        parts = {
            stratum: engine_for(stratum, rows.take(members, rows.counts[members]))
            for stratum, members in rows.by_stratum().items()
        }
        return cls(rows, parts)

    def with_rows(self, rows: Rows) -> "StratifiedEngine":
        return self.build(rows, lambda stratum, part: self._parts[stratum].with_rows(part))

    def base_entropy(self) -> float:
        return float(self._mean(lambda part: part.base_entropy()))

    def order_seconds(self, order: int) -> float:
        return sum(part.order_seconds(order) + SECONDS_PER_CALL for part in self._parts.values())

    def shared_seconds(self, order: int) -> dict[str, float]:
        costs = [part.shared_seconds(order) for part in self._parts.values()]
        kernels = [kernel for kernel in costs[0] if all(kernel in cost for cost in costs)]
        return {kernel: sum(cost[kernel] for cost in costs) for kernel in kernels}

    def fits_device(self, order: int) -> bool:
        return all(part.fits_device(order) for part in self._parts.values())

    def round_seconds(self, top: int) -> float:
        return sum(part.round_seconds(top) for part in self._parts.values())

    def counted_gains(self, kernels: Sequence[str], runner: Runner) -> Floats:
        return self._mean(lambda part: part.counted_gains(kernels, runner))

    def chain_gains(self, chains: Ints, runner: Runner) -> Floats:
        return self._mean(lambda part: part.chain_gains(chains, runner))

    def mean_entropy(self, size: int, runner: Runner) -> float:
        return float(self._mean(lambda part: part.mean_entropy(size, runner)))

    def _mean(self, quantity: Callable[[Engine], Any]) -> Floats:
        """A stratum whose gaps leave a quantity too few rows has no say in it."""
        summed, weight = np.zeros(()), np.zeros(())
        for part in self._parts.values():
            values = np.asarray(quantity(part))
            summed = summed + part.rows.total * np.nan_to_num(values)
            weight = weight + part.rows.total * ~np.isnan(values)
        return summed / np.where(weight > 0, weight, np.nan)
