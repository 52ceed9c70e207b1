"""The later passes of a scan against the model, over the groups that survive the screen."""

from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels.analyses.scan.ranking import DECIMALS
from infolevels.estimators import budgets
from infolevels.inference.interactions.fitted import Fitted
from infolevels.inference.interactions.group_tests import Outcome, tested_group
from infolevels.inference.interactions.measured_target import N_REGRESSIONS, OWN_SCALE
from infolevels.inference.interactions.model import ScanModel

# Rough scores rank nearly as the tests do, so a batch this long with no entrant ends the search.
FIRST_BATCH = 16


@dataclass(frozen=True)
class Wanted:
    """The `top` best groups, and every other whose own p-value is under `level`."""

    top: int
    level: float = 0.0
    most_tests: float = np.inf  # for those others


@dataclass(frozen=True)
class Tested:
    best: list[Outcome]
    may_lack_hits: bool  # The last groups that were tested still had some.
    unresolved: list[tuple[int, ...]]
    scale_dependent: tuple[
        int, ...
    ] = ()  # A group that only a change of the target's scale explains.


class GroupTester:
    def __init__(self, model: ScanModel, order: int, hit_level: float, runner: Runner) -> None:
        self._hit_level = hit_level
        self._model, self._runner, table = model, runner, model.table
        self._known: dict[tuple[int, ...], Outcome | None] = {}
        fitted = model.fitted(table.n_variables - (table.target is None))
        n_cells = float(np.median(table.n_cells[: table.n_variables])) ** min(order, 40)
        n_cells /= float(np.median(table.n_cells)) if table.target is None else 1
        size = fitted.regression.residuals.shape[1]
        n_entries = fitted.first.tests.design.n_entries
        self.charge = budgets.group_test_charge(table.n_rows, n_entries, size, n_cells)

    def p_values(self, groups: Ints) -> Floats:
        outcomes = self._outcomes(groups, self._rough_scores(groups))
        return np.array([outcome.p_value for outcome in outcomes if outcome is not None])

    def best(self, groups: Ints, wanted: Wanted) -> Tested:
        """Groups are tested in the order of their rough scores, until the list stops changing."""
        rough = self._rough_scores(groups)
        least = np.nanmin(rough, axis=(1, 2), initial=np.inf)
        unresolved = [*map(tuple, groups[np.isinf(least)][:1].tolist())]
        ranked = np.argsort(-least, kind="stable")[np.isinf(least).sum() :]
        n_tested, size, best, has_entrants = 0, wanted.top + FIRST_BATCH, self._best(wanted), False
        while n_tested < min(len(ranked), wanted.top + wanted.most_tests):
            batch = ranked[n_tested : n_tested + size]
            outcomes = self._outcomes(groups[batch], rough[batch])
            best, n_tested = self._best(wanted), n_tested + len(batch)
            listed = {outcome.group for outcome in best}
            latest = outcomes[-max(FIRST_BATCH, size // 2) :]
            has_entrants = any(o is not None and o.group in listed for o in latest)
            if not has_entrants and len(best) >= wanted.top:
                break
            size = max(FIRST_BATCH, n_tested // 2)
        unresolved += [group for group, outcome in self._known.items() if outcome is None]
        may_lack_hits = has_entrants and best[-1].p_value < wanted.level
        return Tested(best, may_lack_hits, unresolved, self._scale_dependent(groups, rough))

    def _scale_dependent(self, groups: Ints, rough: Floats) -> tuple[int, ...]:
        table, scores = self._model.table, np.nan_to_num(rough[:, 0, OWN_SCALE], nan=-np.inf)
        if table.target is None or not np.isfinite(scores).any():
            return ()
        group = tuple(groups[scores.argmax()].tolist())
        outcome = tested_group(self._model, group, [table.target], OWN_SCALE)
        is_explained = outcome and outcome.first_p_value < self._hit_level <= outcome.p_value
        return group if is_explained else ()

    def _best(self, wanted: Wanted) -> list[Outcome]:
        outcomes = [outcome for outcome in self._known.values() if outcome is not None]
        outcomes.sort(key=lambda o: (float(f"{o.p_value:.9e}"), -round(o.score, DECIMALS), o.group))
        return [o for at, o in enumerate(outcomes) if at < wanted.top or o.p_value < wanted.level]

    def _responses(self, groups: Ints) -> Ints:
        target = self._model.table.target
        return groups if target is None else np.full((len(groups), 1), target)

    def _rough_scores(self, groups: Ints) -> Floats:
        """By [group, response, regression], or NaN."""
        model, responses = self._model, self._responses(groups)
        rough = np.full((*responses.shape, N_REGRESSIONS), np.nan)

        def score(response: int, fitted: Fitted, runner: Runner) -> None:
            rows, places = np.nonzero(responses == response)
            own = groups[rows]
            members = own[own != response].reshape(len(own), -1)

            def task(start: int, stop: int) -> None:
                for at, residuals in enumerate(fitted.all):
                    scores = residuals.rough_scores(model.table, members[start:stop])
                    products = residuals.rough_product_scores(model.table, members[start:stop])
                    rough[rows[start:stop], places[start:stop], at] = np.fmax(scores, products)

            work = Workload.charged(len(members), len(fitted.all) * model.table.n_rows)
            list(runner.map("Scoring", task, work))

        model.for_each(np.unique(responses).tolist(), score, self._runner)
        return rough

    def _outcomes(self, groups: Ints, rough: Floats) -> list[Outcome | None]:
        responses, rough = self._responses(groups), np.nan_to_num(rough, nan=np.inf)
        by_score = np.argsort(rough.min(axis=2), axis=1, kind="stable")
        responses = np.take_along_axis(responses, by_score, axis=1)
        rivals = rough[np.arange(len(groups)), by_score[:, 0]].argmin(axis=1)
        keys: list[tuple[int, ...]] = [*map(tuple, groups.tolist())]
        # Groups with one response go together, so that its regression is fitted once.
        new = [at for at in np.argsort(responses[:, 0]).tolist() if keys[at] not in self._known]

        def task(start: int, stop: int) -> None:
            for at in new[start:stop]:
                outcome = tested_group(self._model, keys[at], responses[at].tolist(), rivals[at])
                self._known[keys[at]] = outcome

        if new:
            list(self._runner.map("Testing", task, Workload.charged(len(new), self.charge)))
        return [self._known[key] for key in keys]
