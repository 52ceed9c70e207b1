"""The p-value of one term, before any allowance for the search that found it."""

import math
from functools import lru_cache, partial

import numpy as np
from scipy import sparse, special

from infolevels._core.arrays import Floats, Ints
from infolevels._kernels.hypergeometric import expected_terms
from infolevels.inference.lower_order.regression import Regression
from infolevels.inference.order_tests.cell_tests import CellTests
from infolevels.inference.order_tests.score_tests import (
    held_out_p_value,
    held_out_scores,
)
from infolevels.inference.order_tests.search import CellSearch, Term

# The units cannot show the covariance of more scores than there are of them. Larger tables are
# tested on held-out rows, which takes about twice as many.
MAX_SCORES = 256
MAX_KEPT_TESTS = 4  # A response's terms come together, and share their set-up.


class TermTests:
    def __init__(self, search: CellSearch) -> None:
        self._search, self._model, self._sample = search, search.model, search.model.sample
        self._p_values: dict[tuple[Term, int], float] = {}
        sample = self._sample
        self._cell_tests = lru_cache(MAX_KEPT_TESTS)(partial(CellTests, units=sample.units))
        # Then a subset's table has a known null distribution, whichever member is the response.
        self.are_symmetric = (
            sample.units.persistence is None
            and sample.n_strata == 1
            and not (self._model.has_main_effects or sample.covariates.nnz)
        )

    def p_value(self, term: Term, enough: float = 1.0) -> float:
        """Work may stop once it is known to be above `enough`.

        A smooth model of an ordered response is only approximate. But a true interaction shows
        whichever member is predicted, so the weakest of their cases is taken. A label's model is
        exact, and speaks for itself.
        """
        variables = self._sample.variables
        if self._sample.has_target or not self._model.has_main_effects:
            return self._own_p_value(term, enough)
        if not variables[term.response].is_ordered:
            return self._own_p_value(term, enough)
        members = {int(self._model.originals[member]) for member in term.members}
        if term.response in members or len(members) < len(term.members):
            members = set(term.members)
        everyone, p_value = [term.response, *sorted(members)], 0.0
        for response in everyone:
            others = tuple(sorted({*everyone} - {response}))
            p_value = max(
                p_value, self._own_p_value(Term(response, others, term.is_crossed), enough)
            )
            if p_value > enough:
                break
        return p_value

    def is_small(self, term: Term) -> bool:
        """Whether it is tested on all the rows at once."""
        n_scores = self._n_cells(term) * self._model.fit_of(term.response).family.n_tested
        return n_scores <= max(MAX_SCORES, self.are_symmetric * self._sample.n_rows / 2)

    def _own_p_value(self, term: Term, enough: float) -> float:
        if self.are_symmetric and self.is_small(term):
            variables = [self._sample.variables[at] for at in term.variables]
            complete = np.logical_and.reduce([variable.is_present for variable in variables])
            return g_test_p_value(self._cells(term)[complete], variables[-1].cells[complete])
        fit = self._model.fit_of(term.response)
        if term.is_crossed and self._model.has_main_effects and not fit.is_crossed:
            return 1.0
        if self._model.lacks(term.response, term.members):
            # Fitting again is dear. It takes the members' main effects out of the test, which adds
            # no signal, so a term that is not halfway to significance without it is given up.
            if (p_value := self._score_test(term, fit.family)) ** 2 > enough:
                return p_value
            fit = self._model.including(term.response, term.members)
        p_value = 0.0
        for at, regression in enumerate(fit.regressions):
            if (term, at) not in self._p_values:
                self._p_values[term, at] = self._score_test(term, regression)
            if (p_value := max(p_value, self._p_values[term, at])) > enough:
                break
        return p_value

    def _score_test(self, term: Term, regression: Regression) -> float:
        units = self._sample.units.for_variables(term.variables)
        if self.is_small(term):
            p_value = self._cell_tests(regression).p_value(self._cells(term), units)
        else:
            predictions = self._search.predictions_of(term, regression)
            p_value = held_out_p_value(held_out_scores(regression, predictions, units), units)
        if (product := self.product(term)) is None:
            return p_value
        of_product = self._cell_tests(regression).p_value(product[0], units, product[1])
        return min(1, 2 * min(p_value, of_product))

    def product(self, term: Term) -> tuple[Ints, Floats] | None:
        """The cells of its labels, and the product of its ordered members, if it has any.

        That is the commonest form of an interaction, and far easier to see than cell by cell.
        """
        variables = self._sample.variables
        labels = term._replace(
            members=tuple(m for m in term.members if not variables[m].is_ordered)
        )
        if labels == term or not self.is_small(labels):
            return None
        scores = [variables[m].normal_scores for m in term.members if variables[m].is_ordered]
        return self._cells(labels), np.prod(scores, axis=0)

    def _columns(self, term: Term) -> list[int]:
        return [*term.members, *[-1] * term.is_crossed]

    def _n_cells(self, term: Term) -> int:
        return math.prod(self._search.n_states[self._columns(term)].tolist())

    def _cells(self, term: Term) -> Ints:
        cells = np.zeros(self._sample.n_rows, np.intp)
        for column in self._columns(term):
            cells *= self._search.n_states[column]
            cells += self._search.codes[column]
        return cells


def g_test_p_value(first: Ints, second: Ints) -> float:
    """Of the independence of two labels.

    Small counts make G larger than chi-squared, so it is divided by its exact mean over shuffles
    for each degree of freedom, which is Bartlett's correction.
    """
    n_rows = len(first)
    margins = [np.bincount(labels) for labels in (first, second)]
    freedom = math.prod(max(0, int(np.count_nonzero(margin)) - 1) for margin in margins)
    if not freedom:
        return 1.0
    table = sparse.csr_array((np.ones(n_rows), (first, second))).data
    sums = [special.xlogy(counts, counts).sum() for counts in (table, *margins)]
    statistic = 2 * max(0, sums[0] - sums[1] - sums[2] + n_rows * math.log(n_rows))
    sizes = (np.unique(margin[margin > 0], return_counts=True) for margin in margins)
    one, other = (np.column_stack([0 * size, size, number]) for size, number in sizes)
    logs = np.log(np.arange(n_rows + 1).clip(1))
    mean = 2 * expected_terms(one, other, np.array([0, len(other)]), logs).sum()
    return float(special.chdtrc(freedom, statistic / max(1, mean / freedom)))
