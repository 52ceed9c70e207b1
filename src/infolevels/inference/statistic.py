"""What gets resampled."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels.data.rows import Rows
from infolevels.estimators.plan import Plan
from infolevels.inference.halves import Evaluate


class Statistic(ABC):
    """Some quantities of a table, and the way to compute them on its resamples.

    One that averages over many subsets may use only a sample of them on a resample.
    """

    values: Floats  # on the table itself, by quantity
    n_columns: Ints  # how many columns each quantity involves at once
    charge: float  # for one resample: see `budgets`
    plan: Plan | None = None  # the subsets that a resample uses, unless they are the table's own
    is_dependence = True  # whether it is 0 for independent columns
    is_signed = False  # whether dependence can move it either way

    @abstractmethod
    def evaluator(self, rng: np.random.Generator) -> Evaluate:
        """Draws any sample of subsets. The function gives values by [replicate, part, quantity].

        Replicates use separate halves of that sample, and a quantity is the mean of its parts.
        """

    def with_more_subsets(self, factor: int) -> Self:
        other = copy(self)
        other.plan = self.plan and replace(self.plan, n_rounds=factor * self.plan.n_rounds)
        return other

    def in_full(self) -> Callable[[Rows, Runner], Floats] | None:
        """What computes `values` for another table from the table's own subsets, if that helps."""
        return None

    def of_mean_entropies(self, entropies: Floats) -> Floats:
        """The quantities, if they are sums of the mean entropies of subsets of size 0, 1, ...."""
        raise NotImplementedError

    def subset_error(self, missed: Floats) -> Floats:
        """The standard error from sampling subsets. A resample's sample `missed` this much."""
        return np.zeros(len(self.values))


class Maximum(Statistic):
    """The scores that a search found, each held against the best that it finds in a surrogate."""

    def __init__(
        self, scores: Floats, best: Callable[[Rows], float], *, n_columns: int, charge: float
    ) -> None:
        self.values, self.n_columns, self.charge = scores, np.array([n_columns]), charge
        self._best = best

    def evaluator(self, rng: np.random.Generator) -> Evaluate:
        return lambda rows: np.full((1, 1, 1), self._best(rows))
