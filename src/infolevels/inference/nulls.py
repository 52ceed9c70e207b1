"""Null hypotheses. Each draws surrogate tables, and corrects for what its drawing gets wrong."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels.data.rows import Rows
from infolevels.inference import rearranging
from infolevels.inference.wraparound import WraparoundLoss

# How a result describes each, by name.
DESCRIPTIONS = {
    "permute": "permute rows",
    "shift": "shift in time",
    "groups": "permute the target by group",
    "trials": "swap trials",
    "custom": "custom",
}


class Null(ABC):
    name: str
    # Whether the columns, or the target and the rest, are independent under it.
    is_independence = True
    # Whether its draws are safe on threads, and the same in a resumed run.
    is_repeatable = True
    # Whether with a target, every other column stays as it is.
    moves_only_target = True

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Rows: ...

    def corrected(self, values: Floats, n_columns: Ints, chance: Callable[[], Floats]) -> Floats:
        """A statistic's `values` on surrogates, as they would be if drawing lost nothing.

        Each quantity involves `n_columns` at once. `chance()` is its mean under independence.
        """
        return values


class Permutation(Null):
    """For independent rows: each column is shuffled."""

    name = "permute"

    def __init__(self, rows: Rows, has_target: bool) -> None:
        self._draw = rearranging.permutations(rows, has_target)

    def draw(self, rng: np.random.Generator) -> Rows:
        return self._draw(rng)


class GroupPermutation(Null):
    """For a target that is constant within groups: it is shuffled among them."""

    name = "groups"

    def __init__(self, rows: Rows, groups: Ints | None) -> None:
        self._draw = rearranging.shifts(rows, True, groups, any_length=True)

    def draw(self, rng: np.random.Generator) -> Rows:
        return self._draw(rng)


class Shift(Null):
    """For series: each column is rotated in time, and its groups are shuffled."""

    name = "shift"

    def __init__(
        self, rows: Rows, has_target: bool, groups: Ints | None, loss: WraparoundLoss
    ) -> None:
        self._draw = rearranging.shifts(rows, has_target, groups, any_length=False)
        self._loss = loss

    def draw(self, rng: np.random.Generator) -> Rows:
        return self._draw(rng)

    def corrected(self, values: Floats, n_columns: Ints, chance: Callable[[], Floats]) -> Floats:
        """All of a surrogate's dependence is by chance, so all of it is scaled back up."""
        return values * (1 + self._loss.in_all(n_columns))


class SourceShift(Shift):
    """For transfer: the sources are rotated, since the target cannot leave its own past."""

    moves_only_target = False

    def __init__(self, rows: Rows, groups: Ints | None, strata: Ints, loss: WraparoundLoss) -> None:
        self._draw, self._loss = rearranging.source_shifts(rows, groups, strata), loss


class TrialSwap(Null):
    """Each column's whole trials are shuffled, which keeps any locking to the stimulus."""

    name = "trials"
    is_independence = False

    def __init__(self, rows: Rows, has_target: bool, groups: Ints, loss: WraparoundLoss) -> None:
        self._draw, self._loss = rearranging.trial_swaps(rows, has_target, groups), loss

    def draw(self, rng: np.random.Generator) -> Rows:
        return self._draw(rng)

    def corrected(self, values: Floats, n_columns: Ints, chance: Callable[[], Floats]) -> Floats:
        """The chance dependence between neighbouring trials is lost, but none of the locking."""
        lost = self._loss.between_groups(n_columns)
        return values + lost * chance().clip(0) if lost.any() else values


class CustomNull(Null):
    """The user's own function."""

    name = "custom"
    is_independence = is_repeatable = moves_only_target = False

    def __init__(self, draw: rearranging.Draw) -> None:
        self._draw = draw

    def draw(self, rng: np.random.Generator) -> Rows:
        return self._draw(rng)
