"""The default scan: which groups does a lower-order model of the whole table not explain?"""

from collections.abc import Mapping

import numpy as np
from scipy import special

from infolevels._core.phrases import listing
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.scan.cells import model_cells
from infolevels.analyses.scan.findings import Findings, Request
from infolevels.analyses.scan.scanner import Scanner
from infolevels.analyses.scan.searches import (
    NOT_EXHAUSTIVE,
)
from infolevels.analyses.scan.wording import TOO_SLOW, baseline_of_model, notes_on_model
from infolevels.data.binning import bin_counts
from infolevels.estimators import budgets
from infolevels.estimators.identities import first_order
from infolevels.inference.design import null_choice
from infolevels.inference.interactions.baseline import Baseline, find_baseline
from infolevels.inference.interactions.group_tests import Outcome
from infolevels.inference.interactions.linkage import are_linked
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
    scanner = Scanner(analysis, request, model)
    with analysis.workers.running(scanner.seconds) as runner:
        tested, sampled = scanner.run(runner)
        cells = model_cells(model, tested.best)
    table, best, dataset = model.table, tested.best, analysis.dataset
    is_tested = analysis.n_resamples != 0 and not baseline.is_too_slow
    n_groups = request.spacing.n_compared(request.order)
    p_single = np.array([outcome.p_value if is_tested else np.nan for outcome in best])

    notes = [*dataset.notes, *baseline.notes, *notes_on_model(model)]
    notes += [] if scanner.is_on_device else analysis.note_on_unused_device()
    notes += [TOO_SLOW] * (baseline.is_too_slow and analysis.n_resamples != 0)
    notes += [NOT_EXHAUSTIVE] * (scanner.search != "exhaustive")
    if tested.scale_dependent and is_tested:
        names = listing([dataset.names[at] for at in tested.scale_dependent])
        notes.append(
            f"The group {names} interacts on the target's own scale. It is no hit, because a "
            "change of that scale explains it."
        )
    if scanner.lacks_smaller_hits:
        notes.append(
            "Smaller groups interact in more ways than the model could hold, and that can make a "
            "larger group stand out. Scan the lower orders first."
        )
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
            "n_components": baseline.structure.n_components,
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
        # Beyond genetics, a component may be the very thing that a scan is to find.
        seeks_structure=has_target + has_main_effects + are_genotypes(dataset.columns) >= 2,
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
