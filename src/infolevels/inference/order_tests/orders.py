"""The orders tested in turn, from the lowest that a model lacks, until one refutes it.

The null at order k is that the model is right about every subset of k variables. It says nothing of
higher orders, and each null implies those below it. So an order's p-value is the least so far.

Each order has two tests, which share its level. The best term, with Bonferroni's correction, finds
one interaction among many variables. The held-out sum of all terms finds many weak ones.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, pairwise

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels.estimators import budgets
from infolevels.inference.cell_passes import coinciding_pairs
from infolevels.inference.lower_order.model import LowerOrderModel
from infolevels.inference.lower_order.regression import Regression
from infolevels.inference.order_tests.claims import Claim
from infolevels.inference.order_tests.score_tests import TINY, held_out_p_value, held_out_scores
from infolevels.inference.order_tests.search import LABEL, CellSearch, Findings, Term
from infolevels.inference.order_tests.terms import TermTests
from infolevels.inference.significance import LEVEL, SMALLEST_SHOWN

# A search's scores are rough, so its first few terms are always tested in full. So are any further
# ones with a score that might be significant, up to a limit.
N_ALWAYS_TESTED, PROMISING_SCORE, MAX_TESTED = 4, 3, 20
TERMS_AT_ONCE = 6


@dataclass(frozen=True)
class OrderTest:
    """One order's search, and what came of it."""

    findings: Findings
    share: float  # of the level, for each of its two tests
    n_compared: float  # for Bonferroni's correction
    p_value: float  # allowing for that share
    has_sum: bool
    is_complete: bool  # whether every subset was searched


class OrderTests:
    def __init__(
        self,
        model: LowerOrderModel,
        orders: range,
        tested: range,
        *,
        runner: Runner,
        rng: np.random.Generator,
    ) -> None:
        """The `orders` share the level, though only some may need to be `tested`."""
        self.model, self._runner = model, runner
        self.search = CellSearch(model)
        self.terms = TermTests(self.search)
        self._shares = order_shares(orders)
        self._crossings = [False, True] if self.search.can_cross else [False]
        # A sum over ordered responses would also gather the small errors of their smooth models.
        sample = model.sample
        self._summed = {
            response
            for response in sample.responses
            if sample.has_target
            or not (model.has_main_effects and sample.variables[response].is_ordered)
        }
        self.by_order: dict[int, OrderTest] = {}
        n_residuals = sample.n_rows * sum(fit.family.n_tested for fit in model.fits.values())
        for order in tested[: budgets.n_tested_orders(max(1, n_residuals))]:
            subsets = self.search.subsets(self._size(order), rng)
            self.by_order[order] = test = self._tested(order, subsets)
            if test.p_value < LEVEL:
                self._narrow_down(order)
            if order > tested[0] and Claim(self.p_values).order != order:
                test.findings.predictions.clear()  # They are large, and no claim will read them.
            if test.p_value < SMALLEST_SHOWN or not self._rows_coincide(subsets):
                break

    @property
    def p_values(self) -> dict[int, float]:
        """For the orders that were tested."""
        p_values = np.minimum.accumulate([test.p_value for test in self.by_order.values()])
        return dict(zip(self.by_order, p_values.clip(TINY).tolist(), strict=True))

    def candidates(self, order: int) -> list[Term]:
        """The terms that might be significant, best first."""
        findings = self.by_order[order].findings
        return _candidates(findings, len(findings.best))

    def is_significant(self, term: Term, order: int) -> bool:
        test = self.by_order[order]
        level = LEVEL * test.share / test.n_compared
        return self.terms.p_value(term, level) < level

    def in_significant_terms(self, order: int) -> set[int]:
        """The variables, which are the same whichever terms the threads spare a test."""
        found = set[int]()

        def test(term: Term) -> None:
            if not found.issuperset(term.variables) and self.is_significant(term, order):
                found.update(term.variables)

        self.model.for_each(LABEL, test, self.candidates(order))
        return found

    def significant_responses(self, order: int, among: set[int]) -> set[int]:
        """Those whose own terms are significant together, allowing for the number of responses."""
        test = self.by_order[order]
        responses = sorted(among & self._summed) if test.has_sum else []
        level = LEVEL * test.share / max(1, len(self._summed))
        p_values = self.model.for_each(LABEL, partial(self._p_of_own_sum, test.findings), responses)
        return {at for at, p_value in zip(responses, p_values, strict=True) if p_value < level}

    def share_from(self, order: int) -> float:
        """Of the level, for this order and all above it."""
        return sum(share for at, share in self._shares.items() if at >= order)

    def pairs_in_best_term(self, order: int) -> dict[Term, float]:
        """Their p-values, allowing for their number alone."""
        best = next(iter(self.by_order[order].findings.best))
        pairs = [
            Term(response, (member,), best.is_crossed)
            for member, response in combinations(best.variables, 2)
            if response in self.model.fits
        ]
        return {pair: len(pairs) * self.terms.p_value(pair) for pair in pairs}

    def _size(self, order: int) -> int:
        """Of a term's members."""
        return order - (not self.model.sample.has_target)

    def _tested(self, order: int, subsets: Ints, *, were_chosen: bool = False) -> OrderTest:
        """Subsets that `were_chosen` by looking at the rows count as all of their size."""
        sample = self.model.sample
        n_sets = math.comb(len(sample.sources), order)
        n_terms = n_sets * (1 if sample.has_target else order)
        is_complete = len(subsets) == math.comb(len(sample.sources), subsets.shape[1])
        tests = []
        for is_crossed in self._crossings:
            findings = self.search.run(subsets, is_crossed, self._runner)
            candidates = _candidates(findings, MAX_TESTED)
            n_compared = min(n_terms if were_chosen else findings.n_terms, 10**200)
            are_small = all(map(self.terms.is_small, candidates))
            if (self.terms.are_symmetric and are_small) or not self._summed:
                n_compared = min(n_compared, n_sets)  # A set of variables has just one p-value.
            has_sum = bool(self._summed) and not were_chosen and not (n_sets == 1 and are_small)
            share = self._shares[order] / len(self._crossings) / (1 + (has_sum or were_chosen))

            least = share / max(1, n_compared)  # Any p-value above this comes to 1.
            for some in _in_batches(candidates):
                test = partial(self.terms.p_value, enough=least)
                least = min(least, *self.model.for_each(LABEL, test, some))
                if least * n_compared / share < SMALLEST_SHOWN:
                    break
            p_value = min(1, least * max(1, n_compared) / share)
            # Many responses' sums are dear. They are needed to choose between two crossings.
            may_skip = len(self._summed) > 1 and len(self._crossings) == 1
            if has_sum and not (may_skip and p_value < SMALLEST_SHOWN):
                n_repeats = 1 + (order - 1) * findings.n_terms / n_terms
                p_value = min(p_value, self._p_of_sum(findings, n_repeats) / share)
            tests.append(OrderTest(findings, share, n_compared, p_value, has_sum, is_complete))
        return min(tests, key=lambda test: test.p_value)

    def _p_of_sum(self, findings: Findings, n_repeats: float) -> float:
        """Of all the terms together.

        Without a target, a set of variables is in the sum `n_repeats` times, once a response.
        """
        sample, fits = self.model.sample, self.model.fits
        if sample.has_target:
            return self._p_of_own_sum(findings, sample.responses[0])

        def scores(at: int) -> Floats:
            return held_out_scores(fits[at].family, findings.predictions[at], sample.units)

        totals = np.sum(self.model.for_each(LABEL, scores, sorted(self._summed)), axis=0)
        totals[1:] *= n_repeats
        return held_out_p_value(totals, sample.units)

    def _p_of_own_sum(self, findings: Findings, response: int) -> float:
        """Rivals are asked only if it is small enough to matter."""
        fit, units = self.model.fits[response], self.model.sample.units

        def of(regression: Regression) -> float:
            scores = held_out_scores(regression, findings.predictions[response], units)
            return held_out_p_value(scores, units)

        p_value = of(fit.family)
        return max([p_value, *map(of, fit.rivals())]) if p_value < LEVEL else p_value

    def _narrow_down(self, order: int) -> None:
        """A sample of subsets may have missed a lower order that the best term holds."""
        while order - 1 in self.by_order and not self.by_order[order - 1].is_complete:
            test, order = self.by_order[order], order - 1
            members = next(iter(test.findings.best)).members
            subsets = np.array(list(combinations(members, len(members) - 1)))
            narrower = self._tested(order, subsets, were_chosen=True)
            if narrower.p_value >= min(LEVEL, self.by_order[order].p_value):
                return
            self.by_order[order] = replace(narrower, is_complete=False)

    def _rows_coincide(self, subsets: Ints) -> bool:
        """Whether independent columns would leave enough rows together for a higher order to show.

        Ten pairs of rows that each agree on a fair bit have p = 0.001.
        """
        search, n_rows = self.search, self.model.sample.n_rows
        sources = self.model.sample.sources
        pairs = coinciding_pairs(search.codes[: len(sources)], n_rows, subsets.shape[1] + 1)
        return pairs / 2 >= 10  # Half of them span the two halves of the rows.


def order_shares(orders: range) -> dict[int, float]:
    """Of the level. Low orders are the likelier, and these leave a high one enough to be found."""
    shares = 1 / np.arange(1, len(orders) + 1) ** 2
    return dict(zip(orders, shares / shares.sum(), strict=True))


def _in_batches(terms: list[Term]) -> list[list[Term]]:
    """For threads to share. The first is often enough, and so goes alone."""
    bounds = [0, *range(1, len(terms), TERMS_AT_ONCE), len(terms)]
    return [terms[start:stop] for start, stop in pairwise(bounds) if stop > start]


def _candidates(findings: Findings, limit: int) -> list[Term]:
    ranked = enumerate(list(findings.best.items())[:limit])
    return [term for at, (term, score) in ranked if at < N_ALWAYS_TESTED or score > PROMISING_SCORE]
