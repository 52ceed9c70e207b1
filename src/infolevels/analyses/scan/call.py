"""`scan`: from a table to the groups of its variables that interact most."""

from functools import partial

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels._core.checkpoint import FileName
from infolevels._core.errors import InputError
from infolevels._core.options import Seed, Unit, choose, per_nat, whole_number
from infolevels._core.parallel import Runner
from infolevels._core.phrases import duration
from infolevels._core.progress import announce
from infolevels.analyses.analysis import Null, Request
from infolevels.analyses.backends import Backend
from infolevels.analyses.scan.exhaustive import Exhaustive
from infolevels.analyses.scan.heuristic import Annealing, Beam
from infolevels.analyses.scan.hits import Hits
from infolevels.analyses.scan.ranking import DECIMALS, Leaders
from infolevels.data.binning import Bins
from infolevels.data.dataset import Dataset
from infolevels.estimators.identities import first_order
from infolevels.estimators.plan import MAX_SECONDS, MAX_SUBSETS
from infolevels.estimators.scorers import CountScorer, Scorer
from infolevels.estimators.scores import REDUNDANCY, choose_score
from infolevels.inference import infer as run
from infolevels.inference.g_test import Search, lower_order_p_values, null_maxima
from infolevels.inference.significance import LEVEL, NullTest

# Predicted seconds on one core.
ANNOUNCED_SECONDS = 15.0
TEST_BUDGET, MAX_UNASKED_TEST_SECONDS = 6.0, 240.0
SECONDS_PER_SEARCH = 2e-3


def scan(
    data: object,
    *,
    order: int = 3,
    target: object = None,
    score: str = "auto",
    top: int = 20,
    search: str = "exhaustive",
    estimator: str = "auto",
    exact: bool = False,
    weights: object = None,
    groups: object = None,
    null: Null = "auto",
    bins: Bins = None,
    discrete: object = (),
    continuous: object = (),
    n_resamples: int | None = None,
    unit: Unit = "nats",
    n_jobs: int | None = None,
    rng: Seed = None,
    progress: bool = True,
    checkpoint: FileName | None = None,
    device: str = "auto",
) -> Hits:
    """Find the groups of `order` variables that interact most, with p-values for the whole search.

    Parameters
    ----------
    order
        How many variables a group has, not counting the target.
    score
        "auto" is "connected", which is 0 when lower orders explain the group and the target. Or
        "gain", "information", "total-correlation", "dual-total-correlation", "s-information",
        "redundancy", "synergy" or "o-information", which is "auto" for Gaussian estimators.
    top
        How many groups to return.
    search
        "exhaustive", or for sizes too large to list, "beam" or "anneal".
    n_resamples
        Surrogate tables to search. By default 39 to 199, as time allows; 0 gives no p-values.

    The other options are those of `decompose`.

    Examples
    --------
    >>> import infolevels as il
    >>> table = il.datasets.full_adder(n_rows=1000, noise=0.05, n_unrelated=4, rng=0)
    >>> il.scan(table, order=3, target="sum", rng=0).to_frame().loc[1, "variables"]
    ('a', 'b', 'carry_in')
    """
    request = Request(
        data, target, estimator, exact, weights, groups, None, null, bins, discrete, continuous,
        None, n_resamples, unit, n_jobs, rng, progress, checkpoint, device,
    ).checked()  # fmt: skip
    order = whole_number("order", order, minimum=first_order(target is not None))
    top, scale = whole_number("top", top, minimum=1), per_nat(unit)
    dataset, has_target = _samples(request, order), target is not None
    request = request.resumed(dataset, "scan", order, score, top, search)
    backend = request.backend(dataset, most_columns_at_once=order + has_target)
    chosen = choose_score(
        score, n_columns=order + has_target, has_target=has_target, gaussian=backend.is_gaussian
    )
    scorer = backend.scorer(chosen)
    plan = _search(search, scorer, order)
    n_surrogates, each = _surrogates(request, plan)
    seconds = plan.seconds + n_surrogates * each
    if progress and seconds > ANNOUNCED_SECONDS:
        expected = duration(seconds / request.workers.n_threads)
        announce(f"Searching {plan.n_groups:,} groups of {order}, in about {expected}.")

    notes = [*backend.dataset.notes, *backend.notes]
    notes += request.device_notes(used=plan.is_on_device)
    with request.workers.running(seconds) as runner:
        leaders = plan.best(top, runner, request.random)
        p_values, threshold, null_name = _tested(request, backend, plan, leaders, runner, notes)
    merits, n_rows = scorer.evaluate(leaders.groups)
    scores = merits
    if chosen.is_o_information:  # It is ranked by size or by its negative, and shown with its sign.
        scores = scorer.with_score(REDUNDANCY).evaluate(leaders.groups)[0]
    names = backend.dataset.names
    found = pd.DataFrame(
        {
            "variables": [tuple(names[i] for i in group) for group in leaders.groups],
            "score": scale * scores.round(12),
            "p_value": p_values,
            "n_rows": len(backend.rows.counts) if request.exact else n_rows.astype(np.int64),
        },
    )
    found = found.iloc[np.argsort(-merits.round(DECIMALS), kind="stable")]  # Gaps can reorder them.
    found.index = pd.RangeIndex(1, len(found) + 1, name="rank")
    return Hits(
        _groups=found,
        _usage=backend.usage(),
        order=order,
        n_groups=plan.n_groups,
        score_title=chosen.title,
        threshold=None if threshold is None else scale * threshold,
        target=None if backend.dataset.target is None else backend.dataset.target.name,
        n_rows=request.n_rows(backend.dataset),
        unit=unit,
        settings={
            "score": chosen.name,
            "search": plan.name,
            "estimator_used": backend.name,
            "exact": bool(request.exact),
            "null": null_name,
            "n_surrogates": int(n_surrogates) if null_name else 0,
            "seed": request.seed,
        },
        notes=(*notes, *_coverage_notes(backend, plan, leaders)),
    )


def _samples(request: Request, order: int) -> Dataset:
    dataset = request.dataset(min_columns=first_order(request.target is not None))
    if order > len(dataset.columns):
        raise InputError(
            f"A group of {order} needs that many variables, and {len(dataset.columns)} can be "
            f"used. {' '.join(dataset.notes)} Lower the order (--order)."
        )
    return dataset


def _prepare(request: Request, order: int) -> Backend:
    n_columns = order + (request.target is not None)
    return request.backend(_samples(request, order), most_columns_at_once=n_columns)


def _search(name: str, scorer: Scorer, order: int) -> Search:
    kinds: dict[str, type[Exhaustive | Beam | Annealing]] = {
        kind.name: kind for kind in (Exhaustive, Beam, Annealing)
    }
    kind = choose("search", name, kinds)
    plan = (Exhaustive if order == first_order(scorer.has_target) else kind)(scorer, order)
    if isinstance(plan, Exhaustive) and (plan.n_groups > MAX_SUBSETS or plan.seconds > MAX_SECONDS):
        raise InputError(
            f"There are {plan.n_groups:,} groups of {order}, too many to list. Lower the order, or "
            'try search="beam" or "anneal" (--search), which can miss the best.'
        )
    return plan


def _surrogates(request: Request, plan: Search) -> tuple[int, float]:
    """How many to search, and what each costs."""
    rows = plan.scorer.rows
    seconds = plan.seconds + SECONDS_PER_SEARCH
    seconds += run.SECONDS_PER_CELL * rows.total * len(rows.values)
    if request.exact or not rows.can_expand or request.n_resamples is not None:
        return (request.n_resamples or 0) * rows.can_expand, seconds
    affordable = run.affordable_surrogates(None, seconds, TEST_BUDGET)
    return affordable * (affordable * seconds <= MAX_UNASKED_TEST_SECONDS), seconds


def _tested(
    request: Request, backend: Backend, plan: Search, leaders: Leaders, runner: Runner,
    notes: list[str],
) -> tuple[Floats, float | None, str | None]:  # fmt: skip
    """The p-values, the surrogates' threshold and the null's name. Adds to the `notes`."""
    p_values, threshold = np.full(len(leaders.scores), np.nan), None
    if request.exact or request.n_resamples == 0 or not len(p_values):
        return p_values, None, None
    resampler = request.resampler(backend, partial(_prepare, order=plan.order))
    notes += resampler.design.notes
    if resampler.design.too_short:
        notes.append("There are no p-values: the rows hold too few independent stretches.")
        return p_values, None, None
    scorer, (n_surrogates, seconds) = plan.scorer, _surrogates(request, plan)
    by_g_test = isinstance(scorer, CountScorer) and scorer.score.keeps_lower_orders
    if n_surrogates:
        maxima = null_maxima(plan, resampler, n_surrogates, seconds, runner)
        p_values = NullTest(leaders.scores, maxima[:, None]).p_values()
        threshold = float(np.quantile(maxima, 1 - LEVEL)) or None
    else:
        by_g_test &= resampler.null_is_independence
        outcome = "come from G-tests alone" if by_g_test else "are left out"
        advice = " Set n_resamples (--resamples) to search them." * scorer.rows.can_expand
        notes.append(
            f"Searching surrogates would take too long, so the p-values {outcome}.{advice}"
        )
    if by_g_test and isinstance(scorer, CountScorer):
        own = lower_order_p_values(scorer, leaders.groups, plan.n_groups, resampler)
        p_values = np.fmax(p_values, own)
    elif n_surrogates and resampler.null_is_independence:
        subject = "Gaussian estimators" if backend.is_gaussian else "This score"
        notes.append(
            f"{subject} can only be tested against independence, so pairs alone can make a group "
            "significant."
        )
    return p_values, threshold, resampler.null


def _coverage_notes(backend: Backend, plan: Search, leaders: Leaders) -> list[str]:
    notes = [] if backend.infinity is None else [str(backend.infinity)]
    if any(backend.bins or ()) and plan.order + plan.scorer.has_target > 2:
        notes.append("Bins can turn a sharp pairwise relation into a higher-order one.")
    if plan.name != "exhaustive":
        notes.append(
            "This search is not exhaustive. It can miss a group whose parts show no dependence."
        )
    # Bounds can spare a group its scoring, so the one with most patterns is tried here.
    columns = backend.dataset.columns
    hardest = np.sort(np.argsort([c.n_states for c in columns], kind="stable")[-plan.order :])
    note = "Groups with too few rows for their patterns are left out"
    if not backend.is_gaussian and np.isnan(plan.scorer.weighted(hardest[None])[0]):
        notes.append(f"{note}, such as {', '.join(repr(columns[i].name) for i in hardest)}.")
    elif leaders.met_unresolved and backend.infinity is None:
        notes.append(f"{note}.")
    return notes
