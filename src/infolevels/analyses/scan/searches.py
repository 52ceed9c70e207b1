"""Choosing the way to search, and saying what it will cost."""

from infolevels._core.errors import InputError
from infolevels._core.options import choose
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.scan.exhaustive import Exhaustive
from infolevels.analyses.scan.findings import Request
from infolevels.analyses.scan.heuristic import Annealing, Beam
from infolevels.analyses.scan.search import Search
from infolevels.estimators import budgets
from infolevels.estimators.base import Estimator
from infolevels.estimators.scores import Score

SEARCHES: dict[str, type[Search]] = {kind.name: kind for kind in (Exhaustive, Beam, Annealing)}
NOT_EXHAUSTIVE = (
    "This search is not exhaustive. It can miss a group whose parts show no dependence."
)


def choose_search(name: str, estimator: Estimator, score: Score, request: Request) -> Search:
    kind = choose("search", name, SEARCHES) if request.order > estimator.first_order else Exhaustive
    search = kind(estimator, score, request.order)
    if kind is Exhaustive:
        refuse_if_too_many(search.n_subsets, request.order, search.charge)
    search.spacing = request.spacing
    return search


def refuse_if_too_many(n_subsets: int, order: int, charge: float) -> None:
    if budgets.is_refused(n_subsets, charge):
        raise InputError(
            f"There are {n_subsets:,} groups of {order}, too many to list. Lower the order, "
            'or try search="beam" or "anneal" (--search), which can miss the best.'
        )


def announce_if_long(analysis: Analysis, request: Request, seconds: float) -> None:
    n_groups = request.spacing.n_groups(request.order)
    analysis.workers.expect(seconds, f"Searching {n_groups:,} groups of {request.order}")
