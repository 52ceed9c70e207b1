"""The rounds of a default scan.

In each, every group is screened, the survivors get a rough score, and the best of those a full
test. Smaller groups are scanned first, and their hits join the model.
"""

import math
from dataclasses import replace

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._kernels.subsets import some_subsets
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.scan.findings import Request
from infolevels.analyses.scan.plain_pairs import PlainPairs, has_plain_pairs
from infolevels.analyses.scan.screening import Screening
from infolevels.analyses.scan.searches import (
    announce_if_long,
    choose_search,
    refuse_if_too_many,
)
from infolevels.analyses.scan.testing import GroupTester, Tested, Wanted
from infolevels.estimators import budgets
from infolevels.estimators.identities import first_order
from infolevels.estimators.scores import CONNECTED
from infolevels.inference.interactions.group_tests import Outcome, tested_group
from infolevels.inference.interactions.model import ScanModel
from infolevels.inference.significance import LEVEL


class Scanner:
    def __init__(self, analysis: Analysis, request: Request, model: ScanModel) -> None:
        self._analysis, self._request, self._model = analysis, request, model
        order, first = request.order, first_order(model.table.target is not None)
        self.search = request.search if order > first else "exhaustive"
        self._heuristic, self.lacks_smaller_hits = None, False
        spacing, device = request.spacing, analysis.device
        screenings = {k: Screening(model, k, spacing, device) for k in range(first + 1, order)}
        self._last = Screening(model, order, spacing, device)
        self._pairs = None
        if has_plain_pairs(model.table, order) and self._last.n_subsets > budgets.MIN_SURVIVORS:
            self._pairs = PlainPairs(model.table, spacing, device)
            charge, self.seconds = self._pairs.charge, self._pairs.seconds
        elif self.search == "exhaustive":
            refuse_if_too_many(self._last.n_subsets, order, self._last.charge)
            charge, self.seconds = self._last.charge, self._last.seconds
        else:
            self._heuristic = choose_search(self.search, analysis.estimator, CONNECTED, request)
            charge, self.seconds = self._heuristic.charge, self._heuristic.seconds
        most = max(charge, budgets.BEAM_SEEDS)
        self._lower = {k: each for k, each in screenings.items() if each.charge <= most}
        self.seconds += sum(screening.seconds for screening in self._lower.values())
        self.is_on_device = (self._pairs or self._heuristic or self._last).is_on_device
        announce_if_long(analysis, request, self.seconds)

    def run(self, runner: Runner) -> tuple[Tested, Floats]:
        model, request, table = self._model, self._request, self._model.table
        if table.target is not None:
            model.choose_terms(table.target, runner)
        for order, screening in self._lower.items():
            self._admit_hits(screening, order, runner)

        n_groups = request.spacing.n_compared(request.order)
        max_p = LEVEL if request.top is None and request.max_p is None else request.max_p or 0.0
        level = max_p / n_groups * (self._analysis.n_resamples != 0)
        wanted = Wanted(request.n_best, level if max_p < 1 else math.inf)
        tester, tested = self._settled(self._last, request.order, wanted, runner)
        n_sampled = budgets.n_calibration_tests(tester.charge) * (self._analysis.n_resamples != 0)
        rng = np.random.default_rng(table.seed)
        sample = some_subsets(table.n_variables, request.order, n_sampled, rng)
        return tested, tester.p_values(sample[request.spacing.allows(sample)])

    def _level(self, order: int) -> float:
        """What a group's own p-value must be under to be a hit, by Bonferroni's correction."""
        return LEVEL / self._request.spacing.n_compared(order)

    def _admit_hits(self, screening: Screening, order: int, runner: Runner) -> None:
        """Each joins the model unless those before it explain it, as they do their stand-ins."""
        model, level = self._model, self._level(order)
        n_admitted, target = 0, model.table.target
        for attempt in range(budgets.MAX_RESCANS + 1):
            wanted = Wanted(1, level, budgets.MAX_LOWER_TESTS)
            tested = self._settled(screening, order, wanted, runner.within(f"Pass {attempt}"))[1]
            n_before = n_admitted
            for group in (hit.group for hit in tested.best if hit.p_value < level):
                responses = group if target is None else [target]
                if (again := tested_group(model, group, responses, 0)) and again.p_value < level:
                    has_room = n_admitted < budgets.MAX_LOWER_HITS
                    if has_room and model.add_interaction(group, responses):
                        n_admitted += 1
                    elif not any(model.choose_terms(at).is_identity for at in responses):
                        self.lacks_smaller_hits = True
            if n_admitted == n_before or not tested.may_lack_hits:
                return

    def _settled(
        self, screening: Screening, order: int, wanted: Wanted, runner: Runner
    ) -> tuple[GroupTester, Tested]:
        """The search is made again if a member's slope on a covariate outdoes a hit."""
        level = self._level(order)
        for attempt in range(budgets.MAX_RESCANS + 1):
            tester, tested = self._searched(
                screening, order, wanted, runner.within(f"Round {attempt}")
            )
            hits = [outcome for outcome in tested.best if outcome.p_value < level]
            if attempt == budgets.MAX_RESCANS or not self._admit_slopes(hits):
                break
        return tester, tested

    def _admit_slopes(self, hits: list[Outcome]) -> bool:
        """A hit that shares a variable with a better one may only stand in for that."""
        model, seen, leaders = self._model, set[int](), list[Outcome]()
        for hit in hits:
            if seen.isdisjoint(hit.group) and len(leaders) < budgets.MAX_SLOPES:
                leaders.append(hit)
                seen.update(hit.group)
        slopes = [model.rival_slope(hit.response, hit.members, hit.p_value) for hit in leaders]
        for hit, slope in zip(leaders, slopes, strict=True):
            if slope is not None:
                model.add_slope(hit.response, slope)
        return any(slopes)

    def _searched(
        self, screening: Screening, order: int, wanted: Wanted, runner: Runner
    ) -> tuple[GroupTester, Tested]:
        """With `max_p`, ever more survive the screen until the hits run out."""
        tester = GroupTester(self._model, order, self._level(order), runner)
        is_unlimited = self._request.max_p is not None and screening is self._last
        if not is_unlimited:
            most_tests = min(wanted.most_tests, budgets.n_group_tests(tester.charge))
            wanted = replace(wanted, most_tests=most_tests)
        n_kept = max(budgets.n_survivors(screening.n_subsets), 4 * wanted.top)
        while True:
            groups = self._survivors(screening, n_kept, wanted, runner.within(f"Best {n_kept}"))
            tested = tester.best(groups, wanted)
            is_all = screening.n_subsets <= n_kept and len(groups) <= wanted.top + wanted.most_tests
            if is_all or (self._heuristic is not None and screening is self._last):
                return tester, replace(tested, may_lack_hits=False)
            if not (is_unlimited and 4 * len(tested.best) > n_kept):
                return tester, tested
            n_kept *= 4

    def _survivors(self, screening: Screening, n_kept: int, wanted: Wanted, runner: Runner) -> Ints:
        if self._pairs is not None:
            return self._pairs.survivors(n_kept, wanted.top, wanted.level, runner)
        if self._heuristic is None or screening is not self._last:
            return screening.survivors(n_kept, runner)
        n_best = max(budgets.BEAM_WIDTH, wanted.top)
        return self._heuristic.best(n_best, runner, self._analysis.rng).subsets
