"""A scan by a score that describes each group by itself, whatever else is in the table."""

import math
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import TypeVar

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.options import choose
from infolevels._core.workload import Workload
from infolevels._kernels.maxent import fitted_margins
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.scan.cells import CellTable
from infolevels.analyses.scan.evidence import Evidence, n_surrogates
from infolevels.analyses.scan.exhaustive import Exhaustive
from infolevels.analyses.scan.findings import Findings, Request
from infolevels.analyses.scan.ranking import DECIMALS, Ranking
from infolevels.analyses.scan.search import Search
from infolevels.analyses.scan.searches import NOT_EXHAUSTIVE, announce_if_long, choose_search
from infolevels.analyses.scan.wording import baseline_of_score
from infolevels.estimators import budgets
from infolevels.estimators.base import Estimator
from infolevels.estimators.gains import without_rounding
from infolevels.estimators.scores import INFORMATION, REDUNDANCY, SCORES, Score
from infolevels.inference.interactions.linkage import are_linked

MAX_KEPT_CELLS = 10**6  # A limit on memory, for the tables of all the groups that are listed.

T = TypeVar("T")


def scan_by_score(analysis: Analysis, request: Request) -> Findings:
    estimator = analysis.estimator
    score = _choose_score(request.score, estimator, request.order)
    search = choose_search(request.search, estimator, score, request)
    announce_if_long(analysis, request, search.seconds * (1 + n_surrogates(analysis, search)))
    search_rng, n_best = deepcopy(analysis.rng), request.n_best
    with analysis.workers.running(search.seconds) as runner:
        ranking = search.best(n_best, runner, analysis.rng)
    evidence = Evidence(analysis, search, ranking, search_rng)
    p_values, p_single = evidence.p_values(ranking)
    while (
        request.max_p
        and len(p_values) == n_best
        and (p_values[n_best // 2 :] <= request.max_p).any()
    ):
        n_best *= 4
        with analysis.workers.running(search.seconds) as runner:
            ranking = search.best(n_best, runner.within(f"Best {n_best}"), deepcopy(search_rng))
        p_values, p_single = evidence.p_values(ranking)

    # Subsets were chosen by scores weighted for gaps, but are shown and sorted by their own.
    ranked_by, n_rows = estimator.scores(score, ranking.subsets)
    shown = ranked_by
    if score.is_o_information:  # It is ranked by size or by its negative, and shown with its sign.
        shown = estimator.scores(REDUNDANCY, ranking.subsets)[0]
    if analysis.exact:
        n_rows = np.full(len(shown), len(estimator.rows.counts))
    is_listed = (np.arange(len(shown)) < request.n_best) | (p_values <= (request.max_p or -1))
    order = np.argsort(-ranked_by.round(DECIMALS), kind="stable")
    order = order[is_listed[order]]
    groups = ranking.subsets[order]
    notes = analysis.notes(used_device=search.is_on_device) + evidence.notes
    return Findings(
        groups=groups,
        scores=without_rounding(shown).round(DECIMALS + 1)[order],
        p_values=p_values[order],
        p_single=p_single[order],
        n_rows=n_rows[order].astype(np.int64),
        linked=_for_each(analysis, partial(_are_linked, estimator), groups),
        cells=_for_each(
            analysis, partial(_cells, analysis, n_listed=len(groups)), estimator.with_target(groups)
        ),
        score_title=score.title,
        baseline=baseline_of_score(
            analysis.dataset, evidence.null, evidence.by_g_test, score.is_fitted
        ),
        threshold=evidence.threshold,
        can_reject=evidence.can_reject,
        dataset=analysis.encoding.dataset,
        treatments=analysis.encoding.treatments,
        settings={
            "estimator_used": estimator.name,
            "score": score.name,
            "search": search.name,
            "null": evidence.null,
            "n_surrogates": evidence.n_surrogates,
        },
        notes=notes + _notes_on_coverage(analysis, search, ranking),
    )


def _for_each(analysis: Analysis, describe: Callable[[Ints], T], groups: Ints) -> list[T]:
    """On threads, since each group takes a few passes over the rows."""
    if not len(groups):
        return []
    work = Workload.charged(len(groups), groups.shape[1] * len(analysis.estimator.rows.counts))
    with analysis.workers.running(work.seconds) as runner:
        parts = runner.map(
            "Listing", lambda start, stop: [*map(describe, groups[start:stop])], work
        )
        return [found for part in parts for found in part]


def _are_linked(estimator: Estimator, group: Ints) -> bool:
    rows = estimator.rows
    values = rows.values[group]
    if rows.is_weighted:  # The rows are written out in proportion.
        n_written = min(rows.total, max(len(rows.counts), budgets.EXACT_ROWS))
        steps = (np.arange(n_written) + 0.5) * (rows.total / n_written)
        values = values.take(np.searchsorted(np.cumsum(rows.counts), steps), axis=1)
    if rows.is_discrete:
        return are_linked(np.minimum(values, np.int16(1000)))
    edges = np.nanquantile(values, [1 / 3, 2 / 3], axis=1)[:, :, None]
    return are_linked(np.where(np.isnan(values), -1, np.sum(values > edges, axis=0)))


def _cells(analysis: Analysis, columns: Ints, n_listed: int) -> CellTable | None:
    """The counts, and the maximum-entropy table with their margins in each stratum."""
    rows, every = analysis.estimator.rows, analysis.encoding.binned.columns_and_target
    shape = analysis.estimator.n_states[columns]
    if not rows.is_discrete or math.prod(shape.tolist()) * n_listed > MAX_KEPT_CELLS:
        return None
    tables: Floats = np.zeros((2, int(shape.prod())))
    is_complete = np.logical_and.reduce(rows.is_present(columns))
    cells = np.zeros(len(rows.counts), np.int32)
    for column, n_states in zip(columns, shape.tolist(), strict=True):
        cells = cells * n_states + rows.values[column]
    for members in rows.by_stratum().values():
        if len(members := members[is_complete[members]]):
            counts = np.bincount(cells[members], rows.counts[members], tables.shape[1])
            counts = counts.astype(np.int64)
            tables += np.array([counts, fitted_margins(counts, shape)])
    tables /= rows.total if analysis.exact else 1
    names = [every[at].name for at in columns]
    states = [every[at].states.tolist() for at in columns]
    return CellTable(names, states, *tables.reshape(2, *shape))


def _choose_score(name: str, estimator: Estimator, order: int) -> Score:
    n_columns = order + estimator.has_target
    by_name = {"auto": estimator.default_score(n_columns)} | {score.name: score for score in SCORES}
    score = choose("score", name, by_name)
    if score is INFORMATION and not estimator.has_target:
        raise InputError('score="information" is about a target. Name one (--target).')
    if score.is_o_information and n_columns < 3:
        raise InputError("The O-information of two columns is always 0. Raise the order (--order).")
    return score


def _notes_on_coverage(analysis: Analysis, search: Search, ranking: Ranking) -> list[str]:
    encoding, estimator = analysis.encoding, analysis.estimator
    notes = [] if encoding.infinite is None else [str(encoding.infinite)]
    if encoding.has_bins and search.order + estimator.has_target > 2:
        notes.append("Bins can turn a sharp pairwise relation into a higher-order one.")
    if not isinstance(search, Exhaustive):
        notes.append(NOT_EXHAUSTIVE)
    # A screen may never have scored the subset with most patterns, so that one is tried here.
    by_states = np.argsort(estimator.n_states[: estimator.n_variables], kind="stable")
    largest = np.sort(by_states[-search.order :])
    note = "Groups with too few rows for their patterns are left out"
    if encoding.rows.is_discrete and np.isnan(estimator.scores(search.score, largest[None])[0, 0]):
        names = ", ".join(repr(analysis.dataset.names[i]) for i in largest)
        notes.append(f"{note}, such as {names}.")
    elif ranking.lacks_unresolved and encoding.infinite is None:
        notes.append(f"{note}.")
    return notes
