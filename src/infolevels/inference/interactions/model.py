"""A scan's lower-order model: for each response, a regression on the terms that it needs.

Terms that the response does not depend on are left out. In a wide table they could not all be
fitted, and in any they would only add noise to the tests.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import product
from typing import TypeVar

import numpy as np
from scipy import sparse

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import INLINE, Runner
from infolevels._core.workload import Workload
from infolevels.estimators import budgets
from infolevels.inference.interactions.fitted import Fitted, Residuals, Terms, fitted_on
from infolevels.inference.interactions.identity import is_identity
from infolevels.inference.interactions.refinements import features_of, of_structure, refinements
from infolevels.inference.interactions.selection import Candidates
from infolevels.inference.interactions.table import ScanTable
from infolevels.inference.lower_order.fitter import (
    n_statistics,
    room_for_features,
)
from infolevels.inference.lower_order.model import ENTRY_LEVEL
from infolevels.inference.lower_order.near_copies import originals
from infolevels.inference.significance import LEVEL

T = TypeVar("T")

# Terms that explain less than this share of the variance hardly change the others' tests.
NEGLIGIBLE_SHARE = 0.01
# A column in a wide table is tested in full if its rough score is above this, about p = 0.05. So
# are this many on each side of one that has entered, whose effects the rough score understates.
PROMISING_SCORE, N_NEIGHBOURS = 1.0, 5
# If this share of the columns look promising, three times what chance gives, couplings are dense.
DENSE_SHARE = 0.15
MAX_KEPT_REFITS, MAX_KEPT_ROWS = 32, 100_000  # Limits on memory, for a target's regressions.


class ScanModel:
    def __init__(self, table: ScanTable, *, has_main_effects: bool) -> None:
        self.table, self.has_main_effects = table, has_main_effects
        self.terms: dict[int, Terms] = {}
        self._originals: Ints = np.arange(table.n_variables + 1)
        if has_main_effects and table.target is None:
            table.fill_gaps()
            variables = [*map(table.variable, range(table.n_variables))]
            self._originals = originals(variables, np.random.default_rng(table.seed))
        # Only memory limits the fits that are kept. One that is dropped is made again.
        n_kept = 4
        if table.target is None:
            n_kept += min(table.n_variables, int(budgets.MAX_RESIDUALS / table.n_rows))
        else:  # Many groups need the same few main effects added, and each such fit has its design.
            n_kept += min(MAX_KEPT_REFITS, MAX_KEPT_ROWS // table.n_rows)
        self._fitted = lru_cache(n_kept)(partial(fitted_on, table))

    def fitted(self, response: int, including: Sequence[int] = ()) -> Fitted:
        """With the main effects of these variables too, if the model has any."""
        terms = self.choose_terms(response)
        if self.has_main_effects and not terms.is_identity:
            terms = replace(terms, main_effects=tuple(sorted({*terms.main_effects, *including})))
        return self._fitted(response, terms)

    def choose_terms(self, response: int, runner: Runner = INLINE) -> Terms:
        if response not in self.terms:
            terms = self._selected(response, runner)
            blocks = [*map(self.table.main_effect, terms.main_effects)]
            fitted = self._fitted(response, terms)
            if not self.table.is_ordered(response) and is_identity(fitted.family, blocks):
                terms = replace(terms, main_effects=(), is_identity=True)
            self.terms[response] = terms
        return self.terms[response]

    def for_each(
        self, responses: Sequence[int], use: Callable[[int, Fitted, Runner], T], runner: Runner
    ) -> list[T]:
        """The threads share the responses or, if there is just one, its work."""
        if len(responses) <= 1:
            return [use(response, self.fitted(response), runner) for response in responses]

        def task(start: int, stop: int) -> list[T]:
            return [use(at, self.fitted(at), INLINE) for at in responses[start:stop]]

        work = Workload.charged(
            len(responses), budgets.regression_charge(0, 10 * self.table.n_rows)
        )
        return [each for part in runner.map("Fitting lower orders", task, work) for each in part]

    def add_interaction(self, group: tuple[int, ...], responses: Sequence[int]) -> bool:
        """Whether any of the responses' regressions had room for it."""
        was_added = False
        for response in responses:
            terms, members = self.choose_terms(response), tuple(m for m in group if m != response)
            has_room = self.table.n_features(members) <= self._room(response, terms)
            if has_room and not terms.is_identity:
                main_effects, was_added = tuple(sorted({*terms.main_effects, *members})), True
                interactions = (*terms.interactions, members)
                self.terms[response] = replace(
                    terms, main_effects=main_effects, interactions=interactions
                )
        return was_added

    def add_slope(self, response: int, slope: tuple[int, int]) -> None:
        terms = self.choose_terms(response)
        main_effects = tuple(sorted({*terms.main_effects, slope[0]}))
        self.terms[response] = replace(
            terms, main_effects=main_effects, slopes=(*terms.slopes, slope)
        )

    def rival_slope(
        self, response: int, members: Sequence[int], level: float
    ) -> tuple[int, int] | None:
        """A member of a hit, and a covariate that its effect varies with, if that outdoes the hit.

        It must have a p-value under the hit's `level`, and still be significant beside the hit. Any
        variable that goes with such a covariate seems to interact with the member: see Keller,
        "Gene × Environment Interaction Studies Have Not Properly Controlled for Potential
        Confounders".
        """
        table, terms = self.table, self.choose_terms(response)
        slopes = list(product(members, range(len(table.covariates.factors))))
        if terms.is_identity or not (slopes and self.has_main_effects):
            return None
        regression, room = self.fitted(response).regression, self._room(response, terms)
        own = sparse.hstack([*map(table.main_effect, members)], "csc")
        blocks = [table.slope(*slope) for slope in slopes]
        candidates = Candidates(regression, [*blocks, own])
        candidates.take(len(blocks))
        if (best := candidates.take_best([level] * len(slopes), room)) is None:
            return None
        if table.n_features(members) <= room:
            hit = sparse.hstack([own, table.interaction(members)], "csc")
            (both := Candidates(regression, [blocks[best], hit])).take(1)
            if both.joint_p_value([0]) >= LEVEL:
                return None
        return slopes[best]

    def _selected(self, response: int, runner: Runner) -> Terms:
        table, terms = self.table, Terms(refinements=of_structure(self.table, response))
        possible = np.arange(table.n_variables * self.has_main_effects)
        possible = possible[(possible != response) & (self._originals[possible] != response)]
        is_narrow = len(possible) <= budgets.MAX_CANDIDATES
        if table.target is None and self._takes_all(response, possible):
            terms = replace(terms, main_effects=tuple(possible.tolist()))
        elif table.target is None:
            is_narrow = False
        # About one false entry in two tables, however wide.
        level = min(ENTRY_LEVEL, 0.5 / max(1, len(possible)))
        for _ in range(budgets.SCAN_SELECTION_ROUNDS):
            waiting = np.setdiff1d(possible, terms.main_effects)
            if not is_narrow and len(waiting):
                waiting = self._promising(
                    self._fitted(response, terms).first, waiting, terms.main_effects, runner
                )
            terms, goes_on = self._grown(response, terms, waiting.tolist(), level, is_narrow)
            if not goes_on:
                break
        return terms

    def _takes_all(self, response: int, possible: Ints) -> bool:
        """Without a target weak couplings are the rule, and what they would leave adds up."""
        table, others = self.table, possible.tolist()
        if not self._has_room(response, Terms(), others):
            return False
        n_entries = sum(table.main_effect(at).nnz for at in others)
        if table.n_variables * n_entries**2 / table.n_rows <= budgets.UNSELECTED_REGRESSIONS:
            return True
        scores = fitted_on(table, response, Terms()).first.rough_scores(table, possible[:, None])
        return bool(np.mean(scores > PROMISING_SCORE) >= DENSE_SHARE)

    def _grown(
        self, response: int, terms: Terms, waiting: list[int], level: float, is_narrow: bool
    ) -> tuple[Terms, bool]:
        """With the terms that enter in one round, and whether they call for another."""
        table = self.table
        finer = refinements(table, terms.main_effects)
        curves = [each for each in finer if each not in terms.refinements]
        blocks = [*map(table.main_effect, waiting), *(features_of(each, table) for each in curves)]
        if not blocks:
            return terms, False
        candidates = Candidates(self._fitted(response, terms).regression, blocks)
        levels = [level] * len(waiting) + [ENTRY_LEVEL / max(1, len(finer))] * len(curves)
        room = self._room(response, terms)
        while (best := candidates.take_best(levels, room)) is not None:
            room -= blocks[best].shape[1]
            if best < len(waiting):
                terms = replace(terms, main_effects=(*terms.main_effects, waiting[best]))
            else:
                terms = replace(
                    terms, refinements=(*terms.refinements, curves[best - len(waiting)])
                )
        goes_on = candidates.explained > NEGLIGIBLE_SHARE * table.n_rows
        left = [at for at in candidates.waiting if at < len(waiting)]
        rest = [waiting[at] for at in left]
        may_join = is_narrow and left and not goes_on and self._has_room(response, terms, rest)
        if may_join and candidates.joint_p_value(left) < ENTRY_LEVEL:  # Many weak effects.
            terms = replace(terms, main_effects=(*terms.main_effects, *rest))
        return replace(terms, main_effects=tuple(sorted(terms.main_effects))), goes_on

    def _promising(
        self, residuals: Residuals, waiting: Ints, chosen: Sequence[int], runner: Runner
    ) -> Ints:
        def task(start: int, stop: int) -> Floats:
            return residuals.rough_scores(self.table, waiting[start:stop, None])

        work = Workload.charged(len(waiting), self.table.n_rows)
        scores = np.concatenate([*runner.map("Fitting lower orders", task, work)])
        nearby = np.add.outer(np.array(chosen, int), np.arange(-N_NEIGHBOURS, N_NEIGHBOURS + 1))
        scores = np.where(np.isin(waiting, nearby), np.fmax(scores, 2 * PROMISING_SCORE), scores)
        best = np.argsort(-scores, kind="stable")[: budgets.MAX_CANDIDATES]
        return waiting[best[scores[best] > PROMISING_SCORE]]

    def _room(self, response: int, terms: Terms) -> float:
        room = room_for_features(self.table.variable(response), self.table.units)
        return room - sum(block.shape[1] for block in terms.blocks(self.table))

    def _has_room(self, response: int, terms: Terms, more: list[int]) -> bool:
        """In the rows, and in the budget."""
        table, room = self.table, self._room(response, terms)
        if np.sum(table.n_cells[more] - 1) > room:
            return False
        blocks, size = [*map(table.main_effect, more)], n_statistics(table.variable(response))
        n_responses = table.n_variables if table.target is None else 1
        most = budgets.regression_entries(table.n_rows, n_responses, size)
        return sum(b.shape[1] for b in blocks) <= room and sum(b.nnz for b in blocks) <= most
