"""Find the subsets whose cells predict what a model has left unexplained, at any order.

Gradient descent is slow to find a long parity, but counting needs only rows that coincide. The
scores here are rough z-scores, and prove nothing: held-out rows must judge what is found.
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels.cell_sums import search_cells
from infolevels._kernels.subsets import some_subsets
from infolevels.estimators import budgets
from infolevels.inference.cell_passes import CellPasses, Singles, coinciding_pairs
from infolevels.inference.order_tests.search import Leaders, Term

# A score is about √pairs for a rule with no noise. These many show it among millions of subsets.
ENOUGH_PAIRS = 100
# Chance seldom gives more than this in a few hundred tries.
PROMISING_SCORE = 4


class TermSearch:
    """`codes[variable, row]` must have the rows in random order, with the commonest states 0.

    `residuals` are by response, each as [row, statistic], and 0 where it is missing. A response is
    numbered by its place in `codes`, or is beyond them if it is a target.
    """

    def __init__(
        self, codes: Ints, residuals: Mapping[int, Singles], sources: Sequence[int]
    ) -> None:
        self._codes, self._sources = np.ascontiguousarray(codes[sources]), np.array(sources)
        self._n_states = self._codes.max(axis=1).astype(np.int32) + 1
        self._residuals = residuals
        self._passes = CellPasses(self._codes, self._n_states, has_main_effects=True)

    def can_show(self, size: int) -> bool:
        """Whether enough rows coincide on so many sources."""
        n_sources, n_rows = self._codes.shape
        return size <= n_sources and coinciding_pairs(self._codes, n_rows, size) >= ENOUGH_PAIRS

    def best(
        self, size: int, runner: Runner, rng: np.random.Generator, effort: float = 1
    ) -> dict[Term, float]:
        """Each response's few best terms with so many members, if promising. The best is first."""
        responses = list(self._residuals)
        n_rows, subsets = self._plan(size, rng, effort)
        screened = self._leaders(subsets, responses, n_rows, runner)
        if n_rows < self._codes.shape[1]:
            survivors = subsets[np.unique([subset for _, subset, _ in screened])]
            subsets, n_rows = survivors, self._codes.shape[1]
            screened = self._leaders(subsets, responses, n_rows, runner)
        return {
            Term(responses[at], tuple(self._sources[subsets[subset]].tolist())): score
            for score, subset, at in screened
            if score > PROMISING_SCORE
        }

    def scores(self, response: int, subsets: Sequence[Sequence[int]]) -> Floats:
        """Of one response's terms with these members, which must be equally many."""
        scores_of = self._scorer([response], self._codes.shape[1])
        return scores_of(np.searchsorted(self._sources, subsets))[:, 0]

    def narrowed(self, term: Term) -> Term:
        """Without the members that it does not need.

        An idle member only multiplies the cells, so the score rises when it is left out.
        """
        scores_of = self._scorer([term.response], self._codes.shape[1])
        members = np.searchsorted(self._sources, term.members)
        score = scores_of(members[None])[0, 0]
        while len(members) > 1:
            smaller = np.array(list(combinations(members, len(members) - 1)))
            scores = scores_of(smaller)[:, 0]
            if scores.max() < score:
                break
            members, score = smaller[scores.argmax()], scores.max()
        return Term(term.response, tuple(self._sources[members].tolist()))

    def _plan(self, size: int, rng: np.random.Generator, effort: float) -> tuple[int, Ints]:
        """As many rows as leave every subset affordable, or else the fewest, with a sample."""
        n_sources, n_rows = self._codes.shape
        budget = effort * budgets.TERM_SEARCH[min(size, len(budgets.TERM_SEARCH)) - 1]
        n_subsets = min(math.comb(n_sources, size), 10**100)
        to_coincide = math.sqrt(ENOUGH_PAIRS / coinciding_pairs(self._codes[:, :10_000], 1, size))
        fewest = min(n_rows, max(budgets.MIN_SCREENING_ROWS, round(2 * to_coincide)))
        charge = partial(self._charge, size, list(self._residuals))
        while n_rows > fewest and n_subsets * charge(n_rows) > budget:
            n_rows = max(fewest, n_rows * 3 // 4)
        n_affordable = max(budgets.MIN_SEARCHED, n_sources, int(budget / charge(n_rows)))
        return n_rows, some_subsets(n_sources, size, min(n_subsets, n_affordable), rng)

    def _charge(self, size: int, responses: list[int], n_rows: int) -> float:
        n_statistics = sum(self._residuals[response].shape[1] for response in responses)
        return self._passes.charge(size, n_statistics, n_rows / self._codes.shape[1])

    def _leaders(
        self, subsets: Ints, responses: list[int], n_rows: int, runner: Runner
    ) -> list[tuple[float, int, int]]:
        scores_of, leaders = (
            self._scorer(responses, n_rows),
            Leaders(len(responses), len(self._codes)),
        )
        is_other = self._sources[:, None] != responses

        def task(start: int, stop: int) -> tuple[int, Ints, Floats]:
            return start, subsets[start:stop], scores_of(subsets[start:stop])

        work = Workload.charged(len(subsets), self._charge(subsets.shape[1], responses, n_rows))
        for start, some, scores in runner.map("Counting terms", task, work):
            leaders.add(some, scores, is_other[some].all(axis=1), start)
        return leaders.ranked()

    def _scorer(self, responses: list[int], n_rows: int) -> "partial[Floats]":
        """What scores subsets on the first so many rows, by [subset, response]."""
        parts = [self._residuals[response][:n_rows] for response in responses]
        residuals = np.ascontiguousarray(np.hstack(parts), np.float32)
        first = np.cumsum([0, *(part.shape[1] for part in parts)])
        codes = np.ascontiguousarray(self._codes[:, :n_rows])
        return partial(self._scores, codes, residuals, np.mean(residuals**2, axis=0), first)

    def _scores(
        self, codes: Ints, residuals: Singles, variances: Singles, first: Ints, subsets: Ints
    ) -> Floats:
        size, one_half = subsets.shape[1], np.zeros(len(residuals), np.int8)
        least_active = self._passes.least_active if size > 1 else 0
        model = residuals, variances, first, np.zeros((len(codes), len(first) - 1), bool)
        return search_cells(
            codes, self._n_states, subsets, least_active, one_half, *model, residuals[:0]
        )
