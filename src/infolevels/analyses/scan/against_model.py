"""The default scan: which groups does a lower-order model of the whole table not explain?

Every group is screened, the survivors get a rough score, and the best of those a full test. Smaller
groups are scanned first, and their hits join the model.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._core.phrases import listing
from infolevels._core.runner import Runner
from infolevels._kernels.subsets import some_subsets
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.scan.cells import are_linked, model_cells
from infolevels.analyses.scan.findings import Findings, Request
from infolevels.analyses.scan.plain_pairs import PlainPairs, has_plain_pairs
from infolevels.analyses.scan.screening import Screening
from infolevels.analyses.scan.searches import (
    NOT_EXHAUSTIVE,
    announce_if_long,
    choose_search,
    refuse_if_too_many,
)
from infolevels.analyses.scan.testing import GroupTester, Tested, Wanted
from infolevels.analyses.scan.wording import TOO_SLOW, baseline_of_model, notes_on_model
from infolevels.data.binning import bin_counts
from infolevels.estimators import budgets
from infolevels.estimators.identities import first_order
from infolevels.estimators.scores import CONNECTED
from infolevels.inference.design import null_choice
from infolevels.inference.interactions.baseline import Baseline, find_baseline
from infolevels.inference.interactions.group_tests import Outcome
from infolevels.inference.interactions.model import ScanModel
from infolevels.inference.interactions.structure import are_genotypes
from infolevels.inference.interactions.table import ScanTable
from infolevels.inference.lower_order.variables import N_POLYNOMIALS
from infolevels.inference.order_tests.score_tests import TINY
from infolevels.inference.significance import LEVEL

NAME, TITLE = "interaction", "interaction beyond lower orders"


def scan_against_model(analysis: Analysis, request: Request) -> Findings:
    with analysis.workers.running(0):
        baseline, model = _prepared(analysis, request.order)
    scanner = _Scanner(analysis, request, model)
    with analysis.workers.running(scanner.seconds) as runner:
        tested, sampled = scanner.run(runner)
        cells = model_cells(model, tested.best)
    table, best, dataset = model.table, tested.best, analysis.dataset
    is_tested = analysis.n_resamples != 0 and not baseline.is_too_slow
    n_groups = float(min(request.spacing.n_groups(request.order), 10**250))
    p_single = np.array([outcome.p_value if is_tested else np.nan for outcome in best])

    notes = [*dataset.notes, *baseline.notes, *notes_on_model(model)]
    notes += analysis.note_on_device("A device counts only for the other scores.")
    notes += [TOO_SLOW] * (baseline.is_too_slow and analysis.n_resamples != 0)
    notes += [NOT_EXHAUSTIVE] * (scanner.search != "exhaustive")
    if tested.unresolved:
        names = listing([dataset.names[at] for at in min(tested.unresolved)])
        notes.append(f"Groups with too few rows for their patterns are left out, such as {names}.")
    if tested.may_lack_hits and is_tested:
        notes.append(
            f"More groups may stand out than the {len(best):,} listed. To list them all, pass "
            "max_p=0.05 (--max-p)."
        )
    groups = np.array([outcome.group for outcome in best], np.int64).reshape(-1, request.order)
    cut = {
        c.name: n
        for at, (c, n) in enumerate(zip(table.columns, table.n_cells, strict=True))
        if table.is_ordered(at)
    }
    return Findings(
        groups=groups,
        scores=np.array([outcome.score for outcome in best]),
        p_values=np.minimum(1, n_groups * p_single),
        p_single=p_single,
        n_rows=np.array([outcome.n_rows for outcome in best], np.int64),
        linked=[are_linked(table.cells(group)) for group in groups],
        cells=cells,
        score_title=TITLE,
        baseline=baseline_of_model(model, baseline, dataset, request.order),
        threshold=_threshold(best[0], n_groups) if best and is_tested else None,
        sampled_p_values=sampled if is_tested else np.empty(0),
        dataset=dataset,
        treatments={c.name: "a term of the model" for c in dataset.covariates}
        | {name: f"smooth terms, and {n} quantile cells" for name, n in cut.items()},
        settings={
            "estimator_used": "regression",
            "score": NAME,
            "search": scanner.search,
            "null": "lower-order model" if is_tested else None,
            "n_surrogates": 0,
            "n_components": baseline.n_components,
        },
        notes=notes,
    )


def _prepared(analysis: Analysis, order: int) -> tuple[Baseline, ScanModel]:
    dataset, asked = analysis.dataset, analysis.options["bins"]
    columns, has_target = dataset.columns_and_target, dataset.target is not None
    bins = [0] * len(columns)
    if asked is not None:
        bins = bin_counts(dataset, asked, order=order + has_target, auto=False)
        bins = [
            n * (not isinstance(asked, Mapping) or c.name in asked)
            for c, n in zip(columns, bins, strict=True)
        ]
    usual = bin_counts(dataset, None, order=min(len(columns), order + has_target), auto=True)
    are_ordered = [
        bool(n or more or column.looks_continuous or column.holds_counts)
        for column, n, more in zip(columns, bins, usual, strict=True)
    ]
    has_main_effects = order > first_order(has_target)
    sizes = [
        N_POLYNOMIALS if o else c.n_states - 1 for c, o in zip(columns, are_ordered, strict=True)
    ]
    n_ordered = min(sum(are_ordered), budgets.MAX_CANDIDATES) * has_main_effects
    baseline = find_baseline(
        dataset,
        null="permute" if analysis.n_resamples == 0 else null_choice(analysis.options["null"]),
        # Beyond genetics, a component that single columns share with the target is the finding.
        seeks_structure=has_target and (has_main_effects or are_genotypes(dataset.columns)),
        most_rows=budgets.modelled_rows(sizes, n_ordered=n_ordered, has_target=has_target),
        rng=analysis.rng,
    )
    table = ScanTable(baseline, are_ordered, bins, analysis.rng)
    return baseline, ScanModel(table, has_main_effects=has_main_effects)


def _threshold(leader: Outcome, n_groups: float) -> float:
    """Roughly the score at which a group with its rows and freedom would have p = 0.05."""
    critical = special.chdtri(leader.freedom, LEVEL / n_groups)
    own = special.chdtri(leader.freedom, leader.p_value)
    inflation = 1.0
    if TINY < leader.p_value < LEVEL:  # Dependent rows need a higher score for the same p-value.
        inflation = (2 * leader.n_rows * leader.score + leader.freedom) / own
    return float((inflation * critical - leader.freedom) / (2 * leader.n_rows))


class _Scanner:
    def __init__(self, analysis: Analysis, request: Request, model: ScanModel) -> None:
        self._analysis, self._request, self._model = analysis, request, model
        order, first = request.order, first_order(model.table.target is not None)
        self.search = request.search if order > first else "exhaustive"
        self._heuristic = None
        screenings = {k: Screening(model, k, request.spacing) for k in range(first + 1, order)}
        self._last = Screening(model, order, request.spacing)
        self._pairs = None
        if has_plain_pairs(model.table, order) and self._last.n_subsets > budgets.MIN_SURVIVORS:
            self._pairs = PlainPairs(model.table, request.spacing)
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
        announce_if_long(analysis, request, self.seconds)

    def run(self, runner: Runner) -> tuple[Tested, Floats]:
        model, request, table = self._model, self._request, self._model.table
        if table.target is not None:
            model.choose_terms(table.target, runner)
        for order, screening in self._lower.items():
            level = LEVEL / max(1, request.spacing.n_groups(order))
            wanted = Wanted(1, level, budgets.MAX_LOWER_HITS)
            found = self._settled(screening, order, wanted, runner)[1].best
            for outcome in found[: budgets.MAX_LOWER_HITS]:
                self._admit(outcome, level)

        n_groups = min(max(1, request.spacing.n_groups(request.order)), 10**250)
        max_p = LEVEL if request.top is None and request.max_p is None else request.max_p or 0.0
        level = max_p / n_groups * (self._analysis.n_resamples != 0)
        wanted = Wanted(request.n_best, level if max_p < 1 else math.inf)
        tester, tested = self._settled(self._last, request.order, wanted, runner)
        n_sampled = budgets.n_calibration_tests(tester.charge) * (self._analysis.n_resamples != 0)
        rng = np.random.default_rng(table.seed)
        sample = some_subsets(table.n_variables, request.order, n_sampled, rng)
        return tested, tester.p_values(sample[request.spacing.allows(sample)])

    def _admit(self, outcome: Outcome, level: float) -> None:
        target = self._model.table.target
        for response in (
            (outcome.group if target is None else [target]) if outcome.p_value < level else ()
        ):
            self._model.add_interaction(response, tuple(m for m in outcome.group if m != response))

    def _settled(
        self, screening: Screening, order: int, wanted: Wanted, runner: Runner
    ) -> tuple[GroupTester, Tested]:
        """The search is made again if a member's slope on a covariate outdoes a hit."""
        level = LEVEL / min(max(1, self._request.spacing.n_groups(order)), 10**250)
        for attempt in range(budgets.MAX_RESCANS + 1):
            tester, tested = self._searched(
                screening, order, wanted, runner.within(f"Round {attempt}")
            )
            hits = [outcome for outcome in tested.best if outcome.p_value < level]
            if attempt == budgets.MAX_RESCANS or not self._model.table.covariates.factors:
                break
            seen, has_changed = set[int](), False
            for hit in hits[: budgets.MAX_LOWER_HITS]:
                # A hit that shares a variable with a better one may only stand in for that.
                if seen.isdisjoint(hit.group):
                    while self._model.add_slope(hit.response, hit.members, hit.p_value):
                        has_changed = True
                    seen.update(hit.group)
            if not has_changed:
                break
        return tester, tested

    def _searched(
        self, screening: Screening, order: int, wanted: Wanted, runner: Runner
    ) -> tuple[GroupTester, Tested]:
        """With `max_p`, ever more survive the screen until the hits run out."""
        tester = GroupTester(self._model, order, runner)
        is_unlimited = self._request.max_p is not None and screening is self._last
        if not is_unlimited:
            most_tests = min(wanted.most_tests, budgets.n_group_tests(tester.charge))
            wanted = replace(wanted, most_tests=most_tests)
        n_kept = max(budgets.n_survivors(screening.n_subsets), 4 * wanted.top)
        while True:
            groups = self._survivors(screening, n_kept, wanted, runner.within(f"Best {n_kept}"))
            tested = tester.best(groups, wanted)
            is_all = screening.n_subsets <= n_kept and len(groups) <= wanted.top + wanted.most_tests
            if is_all or self._heuristic is not None:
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
