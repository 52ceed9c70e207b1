"""A pass over many subsets, for those whose cells predict what a model leaves unexplained.

A *term* is a response and a subset of other variables, its *members*. The pass ranks the terms, and
adds up what all of them predict for each half of the rows from the other half.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints, aligned_zeros
from infolevels._core.lazy import lazy
from infolevels._core.runner import Runner
from infolevels._core.workload import SECONDS_PER_CHARGED_ROW, Workload
from infolevels._kernels.cell_sums import search_cells
from infolevels._kernels.float_stretches import padded
from infolevels._kernels.subsets import some_subsets
from infolevels.estimators import budgets
from infolevels.inference.cell_passes import CellPasses, Singles
from infolevels.inference.lower_order.model import LowerOrderModel
from infolevels.inference.lower_order.regression import Regression

LABEL = "Testing orders"
# Each tally adds up its own predictions, so the sums do not depend on the number of threads.
MAX_TALLIES, MAX_TALLY_CELLS = 8, 50_000_000
LEAST_TALLY_SECONDS, TALLY_SECONDS, MAX_TALLY_SCORES = 0.015, 0.2, 2_000_000
# The best terms that are kept: this many in all, or for each response if that is more.
N_KEPT, N_KEPT_EACH = 200, 3


class Term(NamedTuple):
    response: int
    members: tuple[int, ...]
    is_crossed: bool = False  # Its cells are divided by the strata.

    @property
    def variables(self) -> tuple[int, ...]:
        return (*self.members, self.response)


@dataclass(frozen=True)
class Findings:
    best: dict[Term, float]  # by rough z-score, largest first
    n_terms: int  # how many were looked at
    predictions: dict[int, Singles]  # by response: for each [row, tested statistic]
    involvement: Floats  # by variable: the positive z-scores of the terms that it is a member of


class _Unexplained(NamedTuple):
    """Every response's residuals, as `search_cells` takes them."""

    residuals: Singles
    variances: Singles
    first_contrast: Ints
    may_predict: Flags  # by [member, response]
    may_test: Flags


class CellSearch:
    def __init__(self, model: LowerOrderModel) -> None:
        self.model, sample = model, model.sample
        self._responses = np.array(sample.responses)
        # The strata come last, to be one more member of a crossed term.
        columns = [*(v.cells for v in sample.variables), sample.strata]
        self.n_states = np.array([column.max() for column in columns], np.int32) + 1
        self.codes = np.array(columns, np.min_scalar_type(-self.n_states.max() - 1))
        self._passes = CellPasses(
            self.codes[: len(sample.sources)],
            self.n_states[:-1],
            has_main_effects=model.has_main_effects,
        )

    @lazy
    def _unexplained(self) -> _Unexplained:
        """Only a search needs every response to be fitted."""
        model = self.model
        families = [fit.family for fit in model.fits.values()]
        may_test = np.zeros((len(self.codes), len(families)), bool)
        # Only terms whose main effects are in the model can be added up without being refitted.
        may_predict = np.full_like(may_test, not model.has_main_effects)
        for at, (response, fit) in enumerate(model.fits.items()):
            may_test[model.possible_predictors(response), at] = True
            may_test[-1, at] = fit.is_crossed or not model.has_main_effects
            may_predict[[*fit.predictors, -1], at] = True
        return _Unexplained(
            _side_by_side([f.residuals[:, : f.n_tested] for f in families]),
            np.concatenate([f.variances for f in families]).astype(np.float32),
            np.cumsum([0, *(family.n_tested for family in families)]),
            may_test & may_predict,
            may_test,
        )

    @property
    def can_cross(self) -> bool:
        return self.model.sample.n_strata > 1 and bool(self._unexplained.may_test[-1].any())

    def subsets(self, size: int, rng: np.random.Generator) -> Ints:
        """All those of this many sources, or as many at random as the budget allows."""
        n = len(self.model.sample.sources)
        n_subsets = budgets.n_searched(size, math.comb(n, size), self._charge(size))
        return some_subsets(n, size, n_subsets, rng)

    def run(self, subsets: Ints, is_crossed: bool, runner: Runner) -> Findings:
        residuals, variances, first, may_predict, may_test = self._unexplained
        seconds = SECONDS_PER_CHARGED_ROW * self._charge(subsets.shape[1])
        n_tallies = np.clip(MAX_TALLY_CELLS // residuals.size // 2 * 2, 2, MAX_TALLIES)
        n_tallies = int(np.clip(len(subsets) * seconds / LEAST_TALLY_SECONDS, 1, n_tallies))
        at_once = max(1, int(min(TALLY_SECONDS / seconds, MAX_TALLY_SCORES / first[-1])))
        members = self._with_strata(subsets) if is_crossed else subsets
        tallies = [aligned_zeros(residuals.shape, np.float32) for _ in range(n_tallies)]
        least_active = 0 if is_crossed else self._passes.least_active
        model = residuals, variances, first, may_predict
        halves = self.model.sample.units.halves

        def task(parts: list[Ints], start: int, stop: int) -> list[Floats]:
            return [
                search_cells(self.codes, self.n_states, part, least_active, halves, *model, tally)
                for part, tally in zip(parts[start:stop], tallies[start:stop], strict=True)
            ]

        leaders = Leaders(len(self._responses), len(self.codes))
        for start in range(0, len(members), n_tallies * at_once):
            batch = members[start : start + n_tallies * at_once]
            work = Workload(n_tallies, len(batch) * seconds)
            parts = runner.map(LABEL, partial(task, np.array_split(batch, n_tallies)), work)
            scores = np.vstack([scores for part in parts for scores in part])
            leaders.add(batch, scores, np.logical_and.reduce(may_test[batch], 1), start)

        predictions = tallies[0]
        for more in tallies[1:]:
            predictions += more
        predictions[self.model.sample.units.between_halves] = 0
        best = {
            Term(int(self._responses[at]), tuple(subsets[subset].tolist()), is_crossed): score
            for score, subset, at in leaders.ranked()
        }
        by_response = zip(self.model.fits, np.split(predictions, first[1:], 1), strict=False)
        return Findings(best, leaders.n_terms, dict(by_response), leaders.involvement[:-1])

    def predictions_of(self, term: Term, regression: Regression) -> Singles:
        """Those of one term alone."""
        members, residuals = np.array([term.members]), _tested(regression)
        members = self._with_strata(members) if term.is_crossed else members
        predictions, units = np.zeros_like(residuals), self.model.sample.units
        variances, first = (
            regression.variances.astype(np.float32),
            np.array([0, regression.n_tested]),
        )
        model = residuals, variances, first, np.ones((len(self.codes), 1), bool)
        search_cells(self.codes, self.n_states, members, 0, units.halves, *model, predictions)
        predictions[units.between_halves] = 0
        return predictions

    def _with_strata(self, subsets: Ints) -> Ints:
        return np.insert(subsets, 0, len(self.codes) - 1, axis=1)

    def _charge(self, size: int) -> float:
        return self._passes.charge(size, int(self._unexplained.first_contrast[-1]))


class Leaders:
    """The best terms of each response so far."""

    def __init__(self, n_responses: int, n_columns: int) -> None:
        self._n_kept = max(N_KEPT_EACH, N_KEPT // n_responses)
        self._scores, self._subsets = np.empty((0, n_responses)), np.empty((0, n_responses), int)
        self.n_terms, self.involvement = 0, np.zeros(n_columns)

    def add(self, members: Ints, scores: Floats, may_test: Flags, first_subset: int) -> None:
        self.n_terms += int(may_test.sum())
        positive = np.sum(scores.clip(0) * may_test, axis=1).repeat(members.shape[1])
        self.involvement += np.bincount(members.ravel(), positive, len(self.involvement))
        places, scores = np.arange(len(scores)), np.where(may_test, scores, -np.inf)
        if len(self._scores) == self._n_kept:
            places = np.flatnonzero((scores > self._scores.min(axis=0)).any(axis=1))
        subsets = np.broadcast_to(first_subset + places[:, None], (len(places), scores.shape[1]))
        scores = np.vstack([self._scores, scores[places]])
        kept = np.argpartition(-scores, min(self._n_kept, len(scores)) - 1, axis=0)[: self._n_kept]
        self._scores = np.take_along_axis(scores, kept, 0)
        self._subsets = np.take_along_axis(np.vstack([self._subsets, subsets]), kept, 0)

    def ranked(self) -> list[tuple[float, int, int]]:
        """Each one's score, subset and response, by their places."""
        places, responses = np.nonzero(self._scores > -np.inf)
        scores, subsets = self._scores[places, responses], self._subsets[places, responses]
        found = zip(scores.tolist(), subsets.tolist(), responses.tolist(), strict=True)
        return sorted(found, key=lambda term: (-term[0], *term[1:]))


def _side_by_side(blocks: list[Floats]) -> Singles:
    """A few at a time, since a wide table is slow to write column by column."""
    width, first = padded(sum(block.shape[1] for block in blocks), np.float32), 0
    table = aligned_zeros((len(blocks[0]), width), np.float32)
    for at in range(0, len(blocks), 16):
        some = np.vstack([block.T for block in blocks[at : at + 16]], dtype=np.float32)
        table[:, first : first + len(some)] = some.T
        first += len(some)
    return table


def _tested(regression: Regression) -> Singles:
    return np.ascontiguousarray(regression.residuals[:, : regression.n_tested], np.float32)
