"""The test of one group: whether its top-order term adds to the model and its own lower orders."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import linalg, special

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._kernels.interactions import likelihood_ratio
from infolevels._kernels.maxent import effective_freedom
from infolevels.data.columns import GAP
from infolevels.data.dataset import MIN_ROWS
from infolevels.estimators import budgets
from infolevels.estimators.counting.scoring import MAX_SEEN_ONCE, mean_deviances
from infolevels.inference.interactions.fitted import Fitted, Residuals
from infolevels.inference.interactions.linkage import NEIGHBOUR_SHARE, shared_entropy
from infolevels.inference.interactions.measured_target import MeanRegression
from infolevels.inference.interactions.model import ScanModel
from infolevels.inference.order_tests.cell_tests import CellScores, CellTests, ScoreTest
from infolevels.inference.order_tests.score_tests import TINY
from infolevels.inference.significance import LEVEL

# Of a group's level, the share for a change in an ordered response's spread. If it has ordered
# members, their product gets half of the rest.
SPREAD_SHARE = 0.1


@dataclass(frozen=True, kw_only=True)
class Outcome:
    group: tuple[int, ...]
    response: int
    p_value: float  # before any allowance for the search
    score: float  # the rise in log-likelihood for each row, less its mean under the null
    n_rows: int
    freedom: float
    first_p_value: float = 1.0  # For a measurement: in the regression that was asked first.
    counts: Floats | None = None  # For a label: by [observed or expected, state, cell].

    @property
    def members(self) -> tuple[int, ...]:
        return tuple(at for at in self.group if at != self.response)


def tested_group(
    model: ScanModel, group: tuple[int, ...], responses: Sequence[int], first_rival: int
) -> Outcome | None:
    """None if the rows are too few for its patterns.

    A true interaction shows whichever member is predicted, and in each rival regression, so the
    weakest case counts. That is likely to be the first, and others are asked only while p < 0.05.
    """
    weakest = None
    for response in responses:
        outcome = _Term(model, group, response).outcome(first_rival)
        if outcome is not None and (weakest is None or _evidence(outcome) < _evidence(weakest)):
            weakest = outcome
        if weakest is not None and weakest.p_value >= LEVEL:
            break
    return weakest


def joint_cells(model: ScanModel, members: Sequence[int]) -> tuple[Ints, Ints]:
    """Each row's cell, or `GAP`, and the shape of their table."""
    codes, shape = model.table.cells(members), model.table.n_cells[list(members)]
    cells = np.zeros(codes.shape[1], np.int32)
    for own, length in zip(codes, shape.tolist(), strict=True):
        cells = cells * length + own
    cells[codes.min(axis=0) == GAP] = GAP
    return cells, shape


def _evidence(outcome: Outcome) -> tuple[float, float]:
    return -outcome.p_value, outcome.score


class _Term:
    """A group with one response."""

    def __init__(self, model: ScanModel, group: tuple[int, ...], response: int) -> None:
        self._model, self._table, self._group, self._response = model, model.table, group, response
        self._members = [at for at in group if at != response]
        self._ordered = [at for at in self._members if self._table.is_ordered(at)]
        self._units = self._table.units.for_variables([*self._members, response])

    def outcome(self, first_rival: int) -> Outcome | None:
        model, table = self._model, self._table
        if math.prod(table.n_cells[self._members].tolist()) > budgets.MAX_GROUP_CELLS:
            return None
        cells, shape = joint_cells(model, self._members)
        found = self._against(model.fitted(self._response), cells, shape, first_rival)
        if found is None or not self._might_be_hit(found):
            return found
        is_doubtful = self._rows_without_a_neighbour()
        if not (self._ordered or is_doubtful.any()):
            return found
        # Terms in the cells hold the whole main effect of a label, but not of a measurement.
        fitted = model.fitted(self._response, self._ordered)
        return (
            self._against(fitted, np.where(is_doubtful, np.int32(GAP), cells), shape, first_rival)
            or found
        )

    def _rows_without_a_neighbour(self) -> Flags:
        """Where a predictor that goes with a member is missing, the group can stand in for it."""
        table, is_missing = self._table, np.zeros(self._table.n_rows, bool)
        predictors = self._model.choose_terms(self._response).main_effects
        gappy = [at for at in predictors if table.gap_shares[at] and at not in self._members]
        if table.target is not None and gappy:
            members = table.cells(self._members)
            for own in table.cells(gappy):
                if max(shared_entropy(own, member) for member in members) > NEIGHBOUR_SHARE:
                    is_missing |= own == GAP
        return is_missing

    def _might_be_hit(self, outcome: Outcome) -> bool:
        n_groups = min(math.comb(self._table.n_variables, len(self._group)), 10**250)
        return outcome.p_value < min(LEVEL, 1 / n_groups)

    def _against(
        self, fitted: Fitted, cells: Ints, shape: Ints, first_rival: int
    ) -> Outcome | None:
        cells = np.where(fitted.regression.counts, cells, np.int32(GAP))
        sizes = np.bincount(cells + 1)[1:]
        if sizes.sum() < MIN_ROWS or np.sum(sizes == 1) > MAX_SEEN_ONCE * sizes.sum():
            return None
        if not self._table.is_ordered(self._response):
            return self._of_label(fitted, cells, shape)
        if math.prod(shape) > budgets.MAX_GROUP_SCORES:
            return None
        first = first_rival % len(fitted.all)
        outcomes = []
        for residuals in fitted.all[first:] + fitted.all[:first]:
            outcomes.append(self._of_measurement(residuals, cells, shape))
            if outcomes[-1].p_value >= LEVEL:
                break
        return replace(min(outcomes, key=_evidence), first_p_value=outcomes[0].p_value)

    def _of_label(self, fitted: Fitted, cells: Ints, shape: Ints) -> Outcome | None:
        """A likelihood-ratio test. Its tail holds in sparse cells, unlike a score test's."""
        residuals, states = fitted.first, fitted.family.response.states
        g, freedom, counts = likelihood_ratio(cells, shape, states, fitted.probabilities)
        n_rows, n_contrasts = int(counts[0].sum()), len(fitted.probabilities) - 1
        if np.sum(counts[0] == 1) > MAX_SEEN_ONCE * n_rows:
            return None
        freedom, n_scores = freedom * n_contrasts, counts.shape[2] * n_contrasts
        tests, units = residuals.tests, self._units
        is_dependent = units.persistence is not None
        p_value, effect = 0.0, 1.0
        if n_scores > budgets.MAX_GROUP_SCORES:
            effect = units.design_effect
        elif is_dependent or (tests.design.width > 1 and n_scores <= budgets.MAX_REFITTED_SCORES):
            scores = tests.scores(cells + 1, counts.shape[2] + 1, range(n_contrasts))
            contrasts = _top_order(tuple(shape.tolist()), n_contrasts)
            # The kernel holds the model's own terms fixed. To second order, this frees them.
            fixed, gain = tests.gain_from_refitting(scores, contrasts)
            g = float(np.clip(g + gain * min(1, g / (fixed + TINY)), 0, fitted.deviance))
            p_value = tests.test(scores, units, contrasts).p_value if is_dependent else 0.0

        mean = _mean_of_g(counts / effect, shape)
        statistic, tail_freedom = g * fitted.unspent_share / effect, max(freedom, mean, 1e-9)
        p_value = max(p_value, special.chdtrc(tail_freedom, statistic) if freedom else 1.0)
        if effect > 1:  # The units give it only roughly.
            p_value = special.fdtrc(tail_freedom, units.band.freedom, statistic / tail_freedom)
        if self._ordered:
            p_value = 2 * min(p_value, self._product_test(residuals, cells).p_value)
        outcome = self._outcome(p_value, (g - mean) / (2 * n_rows), n_rows, tail_freedom)
        return replace(outcome, counts=counts[:2])

    def _of_measurement(self, residuals: Residuals, cells: Ints, shape: Ints) -> Outcome:
        """Score tests of its mean in the cells, along a product, and perhaps of its spread."""
        tests, contrasts = residuals.tests, _top_order(tuple(shape.tolist()), 1)
        forms = [
            self._test(tests, tests.scores(cells + 1, len(contrasts), range(at, at + 1)), contrasts)
            for at in range(residuals.regression.n_tested)
        ]
        shares = [1 - SPREAD_SHARE, SPREAD_SHARE] if len(forms) > 1 else [1.0]
        if self._ordered:
            forms.append(self._product_test(residuals, cells))
            shares = [shares[0] / 2, *shares[1:], shares[0] / 2]
        p_value, _, best = min(
            (form.p_value / share, -form.statistic, form)
            for form, share in zip(forms, shares, strict=True)
        )
        n_rows = int(np.count_nonzero(cells != GAP))
        # For normal noise, this is the rise in log-likelihood that the statistic stands for.
        rise = -math.log1p(-min(best.statistic, n_rows - 1) / n_rows) / 2
        return self._outcome(p_value, rise - best.freedom / (2 * n_rows), n_rows, best.freedom)

    def _product_test(self, residuals: Residuals, cells: Ints) -> ScoreTest:
        """The commonest form of an interaction of measurements, and the easiest to see."""
        labels = [at for at in self._members if at not in self._ordered]
        own, shape = joint_cells(self._model, labels) if labels else (0, np.zeros(0, int))
        size = 1 if self._table.is_ordered(self._response) else residuals.regression.n_tested
        if math.prod(shape.tolist()) * size > budgets.MAX_GROUP_SCORES:
            return ScoreTest(0.0, 0.0, 1.0)
        contrasts, tests = _top_order(tuple(shape.tolist()), size), residuals.tests
        own, trend = np.where(cells == GAP, 0, own + 1), self._table.trend(self._ordered)
        scores = tests.scores(own, len(contrasts) // size, range(size), trend)
        return self._test(tests, scores, contrasts)

    def _test(self, tests: CellTests, scores: CellScores, contrasts: Floats) -> ScoreTest:
        """Skewed residuals, as of counts, need the test that also damps rare cells."""
        has_light_tails = isinstance(self._model.fitted(self._response).regression, MeanRegression)
        if has_light_tails and self._units.persistence is None:
            return tests.mean_test(scores, contrasts)
        return tests.test(scores, self._units, contrasts)

    def _outcome(self, p_value: float, score: float, n_rows: int, freedom: float) -> Outcome:
        return Outcome(
            group=self._group,
            response=self._response,
            p_value=float(min(1, max(TINY, p_value))),
            score=float(score),
            n_rows=n_rows,
            freedom=float(freedom),
        )


@cache
def _top_order(shape: tuple[int, ...], n_statistics: int) -> np.ndarray:
    """By [(cell, statistic), contrast]. They ignore a first cell, for the rows with gaps."""
    contrasts: np.ndarray = np.ones((1, 1))
    for length in shape:
        contrasts = np.kron(contrasts, linalg.helmert(length).T)
    return np.kron(np.pad(contrasts, [(1, 0), (0, 0)]), np.eye(n_statistics))


def _mean_of_g(counts: Floats, shape: Ints) -> float:
    """Under the null. It exceeds the degrees of freedom where cells expect a few events.

    Rows whose outcome is all but certain add no events, so the counts are taken from the variances.
    """
    _, expected, variances = counts
    shares = expected / (expected.sum(axis=0) + TINY)
    events = np.minimum(expected, variances / (1 - shares + 1e-12))
    return effective_freedom(events.ravel(), np.append(len(events), shape), mean_deviances())
