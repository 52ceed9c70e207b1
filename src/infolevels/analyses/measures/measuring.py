"""A plain measure from a table: resolve, compute and, where needed, resample."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats
from infolevels._core.errors import InputError, UnresolvedError, warn
from infolevels._core.options import per_nat
from infolevels.analyses.analysis import Request
from infolevels.analyses.backends import Backend
from infolevels.analyses.decompose.notes import TOO_FEW_UNITS, TOO_MANY_TO_SCRAMBLE
from infolevels.analyses.measures.entropy_sum import as_statistic, combine
from infolevels.analyses.measures.estimate import Estimate
from infolevels.estimators.counting.resolution import JointSupport, tolerable
from infolevels.estimators.gains import ROUNDING_NATS
from infolevels.inference.infer import running
from infolevels.inference.resampler import Resampler


@dataclass(frozen=True)
class Measure:
    terms: Callable[[int], list[tuple[int, float]]]  # (subset size, coefficient), for n variables
    order: int = 1  # the fewest variables that it is defined for
    is_dependence: bool = True  # whether it is 0 for independent columns
    signed: bool = False


def measure(request: Request, quantity: Measure) -> Estimate:
    prepare = partial(_prepare, quantity=quantity)
    backend, scale = prepare(request), per_nat(request.unit)
    dataset, engine = backend.dataset, backend.engine(backend.rows)
    coefficients: dict[int, float] = defaultdict(float)
    for size, coefficient in quantity.terms(engine.n_variables):
        coefficients[size] += coefficient

    judged, support = request.estimator == "auto" and not request.exact, None
    if backend.infinity is not None and (judged or backend.is_gaussian):
        raise UnresolvedError(str(backend.infinity))
    if not (backend.is_gaussian or request.exact) and (judged or request.n_resamples):
        support = JointSupport(dataset, engine, coefficients[engine.n_variables])
    if support and judged:  # No measure exceeds this, so a hopeless table is refused at once.
        support.require_resolved(sum(map(abs, coefficients.values())) * np.log(dataset.total))
    value, error = combine(
        engine, coefficients, request.exhaustive, request.workers, request.random
    )
    if math.isnan(value):
        raise UnresolvedError(
            f"The covariance of {len(backend.rows.values):,} columns over {dataset.total:,} rows "
            "is singular, which makes this measure infinite. Use more rows or fewer columns."
        )
    if support and judged:
        support.require_resolved(value)

    notes = [*dataset.notes, *backend.notes]
    if error is not None:
        notes.append(
            f"Subsets were sampled: the standard error is {scale * error:.2g} {request.unit}."
        )
    amounts, p_value = np.array([value, math.nan, math.nan]), math.nan
    if request.n_resamples or (judged and request.n_resamples is None):
        resampler = request.resampler(backend, prepare)
        if request.n_resamples or resampler.design.units is not None:
            hidden = np.zeros((2, 1)) if support is None else support.bias
            amounts, p_value = _resampled(
                backend, coefficients, quantity, resampler, (value, error or 0.0, hidden), judged
            )
            if request.n_resamples or abs(amounts[0] - value) > ROUNDING_NATS:
                notes += resampler.design.notes
            notes += [TOO_MANY_TO_SCRAMBLE] * (not resampler.rows.can_expand)
    for note in notes:
        warn(note)
    value, low, high = scale * np.where(np.abs(amounts) < ROUNDING_NATS, 0.0, amounts)
    return Estimate(value, low, high, p_value)


def _prepare(request: Request, quantity: Measure) -> Backend:
    needs_two = quantity.is_dependence and request.target is None
    dataset = request.dataset(min_columns=1 + needs_two, complete_rows=True)
    if quantity.order > dataset.n_columns_given:
        raise InputError(
            f"k = {quantity.order} is above the number of variables. Choose k from 1 to "
            f"{dataset.n_columns_given}."
        )
    if not quantity.is_dependence and request.estimator != "gaussian" and request.bins is None:
        continuous = not request.exact and any(c.looks_continuous for c in dataset.columns)
        if continuous or request.estimator == "copula":
            raise InputError(
                "The entropy of continuous columns depends on their scale, which bins and ranks "
                'lose. Pass estimator="gaussian", or bins= for the entropy of the binned columns.'
            )
        dataset = dataset.as_labels()
    return request.backend(dataset, most_columns_at_once=len(dataset.columns) + 1)


def _resampled(
    backend: Backend, coefficients: Mapping[int, float], quantity: Measure, resampler: Resampler,
    computed: tuple[float, float, Floats], judged: bool,
) -> tuple[Floats, float]:  # fmt: skip
    """The value with its limits, and its p-value, from the value, its error and hidden entropy."""
    value, error, hidden = computed
    engine = backend.engine(resampler.dearest_rows())
    tested = bool(resampler.n_resamples) and quantity.is_dependence and resampler.rows.can_expand
    with running(resampler, as_statistic(engine, coefficients, value)) as run:
        uncertainty = run.uncertainty(zero_if_scrambled=quantity.is_dependence)
        corrected = value - uncertainty.correction()[0]
        steady = tolerable(uncertainty.uncorrectable(), np.abs(corrected)).all()
        if judged and (resampler.design.too_short or not steady):
            raise UnresolvedError(f"This measure is unresolved. {TOO_FEW_UNITS}")
        p_value = run.test(1, two_sided=quantity.signed).p_values().item() if tested else math.nan

    reported = corrected.item() if judged else value
    if not resampler.n_resamples:
        return np.array([reported, math.nan, math.nan]), p_value
    low, high = uncertainty.interval(
        corrected, hidden, np.array(error), leaves_bias=backend.leaves_bias
    )[:, 0]
    if quantity.signed and tested:  # Dependent columns can have a value of 0 too.
        score = (
            special.stdtrit(uncertainty.freedom, 0.975) * abs(high + low) / max(high - low, 1e-300)
        )
        p_value = max(p_value, 2 * special.stdtr(uncertainty.freedom, -score))
    least_high = 0.0 if quantity.is_dependence and not quantity.signed else reported
    return np.array([reported, min(low, reported), max(high, reported, least_high)]), p_value
