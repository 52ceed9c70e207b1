"""How much a model misses at one order, and which variables carry that.

A response's *excess* is the gain in its log-likelihood, for each row, from terms whose cell means
come from the other half of the rows. Only one scale for each is fitted on the rows that score it.
So it is a lower bound, up to noise.
"""

from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Floats
from infolevels.estimators import budgets
from infolevels.inference.lower_order.distributions import Distribution, distribution
from infolevels.inference.lower_order.regression import CONVERGED, ExponentialFamily
from infolevels.inference.order_tests.orders import OrderTests
from infolevels.inference.order_tests.search import Term

# A term that loses most of its gain to better ones was only standing in for them.
KEPT_SHARE = 0.5
# No more terms are tried once they have removed this share of a response's uncertainty.
NEARLY_FIXED = 0.99
MAX_STEPS = 12


@dataclass(frozen=True)
class Excess:
    by_variable: Floats  # in nats. With a target, its excess is divided among the sources.
    carriers: set[int]


class _Point(NamedTuple):
    parameters: Floats
    distribution: Distribution


def excess(tests: OrderTests, order: int, is_significant: bool) -> Excess:
    model, test = tests.model, tests.by_order[order]
    sample, responses = model.sample, model.sample.responses
    terms: dict[int, list[Term]] = {response: [] for response in responses}
    for term in tests.candidates(order) if is_significant else []:
        terms[term.response].append(term)

    gains = model.for_each(
        "Measuring the excess", lambda at: _gains(tests, order, at, terms[at]), responses
    )
    by_variable, carriers = np.zeros(len(sample.variables)), set[int]()
    for response, (by_term, of_the_rest) in zip(responses, gains, strict=True):
        by_variable[response] = sum(by_term.values()) + of_the_rest
        carriers.update(variable for term in by_term for variable in term.variables)
        if sample.has_target:
            for term, gain in by_term.items():
                by_variable[list(term.members)] += gain / len(term.members)
            involvement = test.findings.involvement[:-1] + 1e-9
            by_variable[:-1] += of_the_rest * involvement / involvement.sum()
    if not is_significant:
        return Excess(by_variable[sample.sources], set())

    carriers = spread_carriers(tests, order, carriers)
    # A copy is predicted by its original, but does all that the original does.
    originals = model.originals
    carriers |= {at for at in sample.sources if originals[at] in originals[list(carriers)]}
    return Excess(np.maximum(by_variable, by_variable[originals])[sample.sources], carriers)


def spread_carriers(tests: OrderTests, order: int, in_terms: set[int]) -> set[int]:
    """Those in significant terms, with any response whose terms are significant together.

    If neither names a source, it is those that are in more than their share of the better terms.
    """
    test, sample = tests.by_order[order], tests.model.sample
    found = in_terms & {*sample.sources}
    found |= tests.significant_responses(order, {*sample.sources} - found)
    if len(found) >= order:
        return found
    involvement = test.findings.involvement[sample.sources]
    least = min(involvement.mean(), np.sort(involvement)[-order])
    return found | {*np.flatnonzero(involvement >= least).tolist()}


def _gains(
    tests: OrderTests, order: int, response: int, terms: list[Term]
) -> tuple[dict[Term, float], float]:
    """Of the terms that add something, from the best down; and then of all the order's together."""
    sample, n_statistics = tests.model.sample, tests.model.fits[response].family.residuals.shape[1]
    n_tried = budgets.n_excess_terms(sample.n_rows, len(sample.responses), n_statistics)
    terms, lacks = terms[:n_tried], tests.model.lacks
    lacking = [t for t in terms if lacks(response, t.members) and tests.is_significant(t, order)]
    family = tests.model.including(response, [m for term in lacking for m in term.members]).family
    fitted = reached = _Point(family.parameters, family.distribution())
    by_term, kept = dict[Term, float](), list[Floats]()
    unexplained = -fitted.distribution.log_likelihood / max(1, family.counts.sum())
    for term in terms:
        if sum(by_term.values()) > NEARLY_FIXED * unexplained:
            break
        if not tests.is_significant(term, order):
            continue
        shapes = _shapes(tests, term, family)
        directions = [family.projected(shape)[0] for shape in shapes]
        moved, gain = _best_steps(family, reached, directions)
        alone = _best_steps(family, fitted, directions)[1] if by_term else gain
        if not by_term or gain > KEPT_SHARE * alone:
            reached, by_term[term] = moved, gain
            kept += shapes
    direction = family.projected(tests.by_order[order].findings.predictions[response])[0]
    of_the_rest = _best_steps(family, reached, [direction])[1]
    if kept and family.response.grid is not None:
        # What explains a measurement's mean also narrows its spread, which only a new fit shows.
        features = np.hstack(kept).astype(np.float64)
        features = features[:, features.any(axis=0)]
        overfit = features.shape[1] * n_statistics * sample.units.design_effect / 2
        refitted = (family.gain_from(features) - overfit) / family.counts.sum()
        growth = max(1, refitted / (sum(by_term.values()) + 1e-12))
        by_term = {term: growth * gain for term, gain in by_term.items()}
    return by_term, of_the_rest


def _shapes(tests: OrderTests, term: Term, family: ExponentialFamily) -> list[Floats]:
    """By [row, tested statistic]: what the term predicts as any product, and cell by cell."""
    by_cell = tests.search.predictions_of(term, family).astype(np.float64)
    if (product := tests.terms.product(term)) is None:
        return [by_cell]
    (cells, trend), by_product = product, np.zeros_like(by_cell)
    slopes = np.bincount(cells, trend * family.residuals[:, 0]) / (np.bincount(cells, trend**2) + 1)
    by_product[:, 0] = slopes[cells] * trend
    return [by_product, by_cell]


def _best_steps(
    family: ExponentialFamily, start: _Point, directions: list[Floats]
) -> tuple[_Point, float]:
    """Where the best step in each direction in turn leads, and the gain for each row."""
    end = reduce(partial(_best_step, family), directions, start)
    gain = end.distribution.log_likelihood - start.distribution.log_likelihood
    return end, gain / max(1, family.counts.sum())


def _best_step(family: ExponentialFamily, start: _Point, direction: Floats) -> _Point:
    """It goes only forward."""
    scale, (parameters, current) = 0.0, start
    for _ in range(MAX_STEPS):
        slope = np.vdot(current.residuals(), direction)
        step = max(slope / (np.vdot(direction, current.weighed(direction)) + 1e-12), -scale)
        while step * slope > CONVERGED:
            moved = start.parameters + (scale + step) * direction
            tried = distribution(family.response, moved)
            if tried.log_likelihood > current.log_likelihood:
                break
            step /= 2
        else:
            break
        scale, parameters, current = scale + step, moved, tried
    return _Point(parameters, current)
