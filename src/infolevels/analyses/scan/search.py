"""What the ways of searching the subsets of one size have in common."""

import math
from abc import ABC, abstractmethod
from copy import copy
from typing import ClassVar, Self

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.runner import Runner
from infolevels.analyses.scan.ranking import Batch, Ranking
from infolevels.analyses.scan.spacing import Spacing
from infolevels.data.rows import Rows
from infolevels.estimators.base import Estimator
from infolevels.estimators.scores import Score


class Search(ABC):
    name: ClassVar[str]
    charge: float  # see `budgets`
    seconds: float  # predicted on one core, for the progress bar
    is_on_device = False

    def __init__(self, estimator: Estimator, score: Score, order: int) -> None:
        if (refusal := estimator.score_refusal(score, order)) is not None:
            raise InputError(refusal)
        self.estimator, self.score, self.order = estimator, score, order
        self.n_subsets = math.comb(estimator.n_variables, order)
        self.spacing = Spacing(estimator.n_variables)

    @abstractmethod
    def best(self, n_best: int, runner: Runner, rng: np.random.Generator) -> Ranking: ...

    def for_resample(self, rows: Rows) -> Self:
        other = copy(self)
        other.estimator = self.estimator.for_resample(rows)
        return other

    def for_moved_target(self, runner: Runner) -> Self:
        """Ready for many surrogates in which only the target has moved, if they can share work."""
        return self

    def scored(self, score: Score, subsets: Ints, floor: float = -math.inf) -> Batch:
        """A subset whose variants are too close together gets no score."""
        scores = weighted_scores(self.estimator, score, subsets, floor)
        is_allowed, bound = self.spacing.allows(subsets), math.nan
        if (is_unresolved := np.isnan(scores) & is_allowed).any():
            bound = self.estimator.unresolved_bounds(score, subsets[is_unresolved]).max()
        return Batch(subsets, np.where(is_allowed, scores, np.nan), bound)

    def listing_charge(self, score: Score, order: int, *, is_screened: bool = False) -> float:
        """For one subset."""
        has_bound = is_screened and score.has_bound(self.estimator.has_target)
        charges = self.estimator.charges
        return charges.scored_subset(order, has_bound=has_bound, is_fitted=score.is_fitted)


def weighted_scores(
    estimator: Estimator, score: Score, subsets: Ints, floor: float = -math.inf
) -> Floats:
    """Times their share of complete rows. Otherwise those with most gaps would win by noise."""
    scores, n_rows = estimator.scores(score, subsets, floor if floor > 0 else -math.inf)
    return scores * (n_rows / estimator.rows.total)
