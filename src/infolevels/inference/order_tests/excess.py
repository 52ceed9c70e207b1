"""How much a model misses at one order, and which variables carry that.

A response's *excess* is the gain in its log-likelihood, for each row, from terms whose cell means
come from the other half of the rows. Only one scale for each is fitted on the rows that score it.
So it is a lower bound, up to noise.
"""

from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels.estimators import budgets
from infolevels.inference.lower_order.distributions import distribution
from infolevels.inference.lower_order.regression import CONVERGED, ExponentialFamily
from infolevels.inference.order_tests.orders import OrderTests
from infolevels.inference.order_tests.search import Term
from infolevels.inference.significance import LEVEL

# A term that loses most of its gain to better ones was only standing in for them.
KEPT_SHARE = 0.5
# No more terms are tried once they have removed this share of a response's uncertainty.
NEARLY_FIXED = 0.99
MAX_STEPS = 12


@dataclass(frozen=True)
class Excess:
    by_variable: Floats  # in nats. With a target, its excess is divided among the sources.
    carriers: set[int]


def excess(tests: OrderTests, order: int, is_significant: bool, runner: Runner) -> Excess:
    model, test = tests.model, tests.by_order[order]
    sample, responses = model.sample, model.sample.responses
    terms: dict[int, list[Term]] = {response: [] for response in responses}
    for term in tests.candidates(order) if is_significant else []:
        terms[term.response].append(term)

    def task(start: int, stop: int) -> list[tuple[dict[Term, float], float]]:
        return [_gains(tests, order, at, terms[at]) for at in responses[start:stop]]

    work = Workload.charged(len(responses), budgets.regression_charge(0, sample.n_rows))
    gains = (each for part in runner.map("Measuring the excess", task, work) for each in part)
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
    parameters, by_term, kept = family.parameters, dict[Term, float](), list[Floats]()
    unexplained = -family.distribution().log_likelihood / max(1, family.counts.sum())
    for term in terms:
        if sum(by_term.values()) > NEARLY_FIXED * unexplained:
            break
        if not tests.is_significant(term, order):
            continue
        shapes = _shapes(tests, term, family)
        directions = [family.projected(shape)[0] for shape in shapes]
        moved, gain = _best_steps(family, parameters, directions)
        alone = _best_steps(family, family.parameters, directions)[1] if by_term else gain
        if not by_term or gain > KEPT_SHARE * alone:
            parameters, by_term[term] = moved, gain
            kept += shapes
    direction = family.projected(tests.by_order[order].findings.predictions[response])[0]
    of_the_rest = _best_step(family, parameters, direction)[1]
    if kept and family.response.grid is not None:
        # What explains a measurement's mean also narrows its spread, which only a new fit shows.
        features = np.hstack(kept).astype(np.float64)
        features = features[:, features.any(axis=0)]
        overfit = features.shape[1] * parameters.shape[1] * sample.units.design_effect / 2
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
    family: ExponentialFamily, start: Floats, directions: list[Floats]
) -> tuple[Floats, float]:
    total = 0.0
    for direction in directions:
        start, gain = _best_step(family, start, direction)
        total += gain
    return start, total


def _best_step(family: ExponentialFamily, start: Floats, direction: Floats) -> tuple[Floats, float]:
    """The parameters after the best step forward in this direction, and its gain for each row."""
    current = first = distribution(family.response, start)
    scale = 0.0
    for _ in range(MAX_STEPS):
        slope = np.vdot(current.residuals(), direction)
        step = max(slope / (np.vdot(direction, current.weighed(direction)) + 1e-12), -scale)
        while step * slope > CONVERGED:
            tried = distribution(family.response, start + (scale + step) * direction)
            if tried.log_likelihood > current.log_likelihood:
                break
            step /= 2
        else:
            break
        scale, current = scale + step, tried
    gain = current.log_likelihood - first.log_likelihood
    return start + scale * direction, gain / max(1, family.counts.sum())
