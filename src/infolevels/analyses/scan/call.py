"""`scan`: from a table to the subsets of its variables that interact most.

Users read "group" for a subset of variables. In the code that word is kept for trials and subjects.
"""

from copy import deepcopy
from functools import partial
from typing import Unpack

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels._core.errors import InputError
from infolevels._core.keywords import with_options
from infolevels._core.options import choose, whole_number
from infolevels._core.phrases import duration
from infolevels._core.progress import announce
from infolevels.analyses.analysis import Analysis, Requirements
from infolevels.analyses.options import SubsetOptions
from infolevels.analyses.scan.evidence import n_surrogates, scan_evidence
from infolevels.analyses.scan.exhaustive import Exhaustive
from infolevels.analyses.scan.heuristic import Annealing, Beam
from infolevels.analyses.scan.hits import Hits
from infolevels.analyses.scan.ranking import DECIMALS, Ranking
from infolevels.analyses.scan.search import Search
from infolevels.data.dataset import Dataset
from infolevels.estimators import budgets
from infolevels.estimators.base import Estimator
from infolevels.estimators.gains import without_rounding
from infolevels.estimators.identities import first_order
from infolevels.estimators.scores import INFORMATION, REDUNDANCY, SCORES, Score

SEARCHES: dict[str, type[Search]] = {kind.name: kind for kind in (Exhaustive, Beam, Annealing)}
# A scan that is predicted to take longer on one core says so first.
ANNOUNCED_SECONDS = 15.0


@with_options
def scan(
    data: object,
    *,
    order: int = 3,
    target: object = None,
    score: str = "auto",
    top: int = 20,
    search: str = "exhaustive",
    **options: Unpack[SubsetOptions],
) -> Hits:
    """Find the groups of `order` variables that interact most, with p-values for the whole search.

    The same search runs on `n_resamples` surrogate tables: by default 39 to 199, and none for the
    very largest searches. With 0 there are no p-values.

    Parameters
    ----------
    data
        A DataFrame, array or sparse matrix with one row per sample, or a `Covariance`.
    order
        How many variables a group has, not counting the target.
    target
        A column's name, or a vector. It joins every group.
    score
        "auto" is "connected", which is 0 when lower orders explain the group and the target. Or
        "gain", "information", "total-correlation", "dual-total-correlation", "s-information",
        "redundancy", "synergy" or "o-information", which is "auto" for Gaussian estimators.
    top
        How many groups to return.
    search
        "exhaustive", or for sizes too large to list, "beam" or "anneal".

    Returns
    -------
    Hits
        The best groups, with their scores and family-wise p-values.

    References
    ----------
    Schneidman, Still, Berry and Bialek, "Network Information and Connected Correlations", for the
    default score. Westfall and Young, "Resampling-Based Multiple Testing", for the p-values.

    Examples
    --------
    >>> import infolevels as il
    >>> table = il.datasets.full_adder(n_rows=1000, noise=0.05, n_unrelated=4, rng=0)
    >>> il.scan(table, order=3, target="sum", rng=0).to_frame().loc[1, "variables"]
    ('a', 'b', 'carry_in')
    """
    order = whole_number("order", order, minimum=first_order(target is not None))
    top = whole_number("top", top, minimum=1)
    requirements = Requirements(
        identity=("scan", order, score, top, search),
        columns_at_once=order + (target is not None),
        adjust=partial(_with_enough_variables, order),
    )
    analysis = Analysis(data, target, options, requirements)
    estimator = analysis.estimator
    searcher = _choose_search(search, estimator, _choose_score(score, estimator, order), order)
    seconds = searcher.seconds * (1 + n_surrogates(analysis, searcher))
    if options["progress"] and seconds > ANNOUNCED_SECONDS:
        expected = duration(seconds / analysis.workers.n_threads)
        announce(f"Searching {searcher.n_subsets:,} groups of {order}, in about {expected}.")

    search_rng = deepcopy(analysis.rng)
    with analysis.workers.running(searcher.seconds) as runner:
        ranking = searcher.best(top, runner, analysis.rng)
    evidence = scan_evidence(analysis, searcher, ranking, search_rng)

    settings = {
        "score": searcher.score.name,
        "search": searcher.name,
        "null": evidence.null,
        "n_surrogates": evidence.n_surrogates,
    }
    notes = analysis.notes(used_device=searcher.is_on_device) + evidence.notes
    return Hits(
        _table=_table(analysis, searcher.score, ranking, evidence.p_values),
        _can_reject=evidence.can_reject,
        order=order,
        n_groups=searcher.n_subsets,
        score_title=searcher.score.title,
        threshold=None if evidence.threshold is None else analysis.scale * evidence.threshold,
        **analysis.result_fields(settings, notes + _notes_on_coverage(analysis, searcher, ranking)),
    )


def _with_enough_variables(order: int, dataset: Dataset, _: object) -> Dataset:
    if order > len(dataset.columns):
        raise InputError(
            f"A group of {order} needs that many variables, and {len(dataset.columns)} can be "
            f"used. {' '.join(dataset.notes)} Lower the order (--order)."
        )
    return dataset


def _choose_score(name: str, estimator: Estimator, order: int) -> Score:
    n_columns = order + estimator.has_target
    by_name = {"auto": estimator.default_score(n_columns)} | {score.name: score for score in SCORES}
    score = choose("score", name, by_name)
    if score is INFORMATION and not estimator.has_target:
        raise InputError('score="information" is about a target. Name one (--target).')
    if score.is_o_information and n_columns < 3:
        raise InputError("The O-information of two columns is always 0. Raise the order (--order).")
    return score


def _choose_search(name: str, estimator: Estimator, score: Score, order: int) -> Search:
    kind = choose("search", name, SEARCHES)
    if kind is not Exhaustive and order > estimator.first_order:
        return kind(estimator, score, order)
    search = Exhaustive(estimator, score, order)
    if budgets.is_refused(search.n_subsets, search.charge):
        raise InputError(
            f"There are {search.n_subsets:,} groups of {order}, too many to list. Lower the order, "
            'or try search="beam" or "anneal" (--search), which can miss the best.'
        )
    return search


def _table(analysis: Analysis, score: Score, ranking: Ranking, p_values: Floats) -> pd.DataFrame:
    """Subsets were chosen by scores weighted for gaps, but are shown and sorted by their own."""
    estimator, names = analysis.estimator, analysis.dataset.names
    ranked_by, n_rows = estimator.scores(score, ranking.subsets)
    shown = ranked_by
    if score.is_o_information:  # It is ranked by size or by its negative, and shown with its sign.
        shown = estimator.scores(REDUNDANCY, ranking.subsets)[0]
    table = pd.DataFrame(
        {
            "variables": [tuple(names[i] for i in subset) for subset in ranking.subsets],
            "score": analysis.scale * without_rounding(shown).round(DECIMALS + 1),
            "p_value": p_values,
            "n_rows": len(estimator.rows.counts) if analysis.exact else n_rows.astype(np.int64),
        },
    )
    table = table.iloc[np.argsort(-ranked_by.round(DECIMALS), kind="stable")]
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="rank"))


def _notes_on_coverage(analysis: Analysis, search: Search, ranking: Ranking) -> list[str]:
    encoding, estimator = analysis.encoding, analysis.estimator
    notes = [] if encoding.infinite is None else [str(encoding.infinite)]
    if encoding.has_bins and search.order + estimator.has_target > 2:
        notes.append("Bins can turn a sharp pairwise relation into a higher-order one.")
    if not isinstance(search, Exhaustive):
        notes.append(
            "This search is not exhaustive. It can miss a group whose parts show no dependence."
        )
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
