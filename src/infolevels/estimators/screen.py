"""What an estimator can offer a search of every subset: quick upper bounds on all their scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Self

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels.data.rows import Rows


@dataclass(frozen=True)
class Bounds:
    """One pass over every subset, in numbered steps."""

    workload: Workload
    # Takes a range of steps and a floor, which may rise between the parts that it gives: the
    # numbers and bounds of the subsets that may reach it.
    above: Callable[[int, int, Callable[[], float]], Iterator[tuple[Ints, Floats]]]
    subsets: Callable[[Ints], Ints]  # from those numbers


@dataclass(frozen=True, kw_only=True)
class Screen(ABC):
    seconds: float  # predicted for the whole search, on one core
    is_preferred: bool  # to scoring every subset
    is_on_device: bool

    @abstractmethod
    def bounds(self, runner: Runner) -> AbstractContextManager[Bounds]: ...

    @abstractmethod
    def pair_scores(self) -> tuple[Ints, Floats] | None:
        """For a screen of pairs by total correlation: every pair and its score, if it has them."""

    @abstractmethod
    def for_resample(self, rows: Rows) -> Self: ...

    @abstractmethod
    def for_moved_target(self, runner: Runner) -> Self:
        """Ready for many surrogates in which only the target has moved."""
