"""Single numbers for a whole table of discrete variables.

Each takes the `Options` of `decompose` that apply, and uses the rows that have no gaps. With the
default estimator, a table with too few rows raises `UnresolvedError`. Below, h_k is the mean
entropy of the subsets of k of the n variables.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import TypedDict, Unpack

import numpy as np

from infolevels._core.errors import InputError, unknown_name, warn
from infolevels._core.options import Seed, Unit, generator, per_nat, whole_number
from infolevels._core.parallel import Workers
from infolevels.data.samples import as_samples
from infolevels.entropies.estimators import choose_estimator
from infolevels.orders.combinations import combine
from infolevels.orders.engine import Engine
from infolevels.orders.gains import ROUNDING_NATS
from infolevels.orders.resolution import JointSupport


class Options(TypedDict, total=False):
    estimator: str
    exact: bool
    weights: object
    exhaustive: bool | None
    unit: Unit
    n_jobs: int | None
    rng: Seed
    progress: bool


def entropy(data: object, **options: Unpack[Options]) -> float:
    """The entropy of a vector, or the joint entropy of a table's columns.

    >>> round(entropy(["a", "b", "c"], weights=[0.5, 0.25, 0.25], exact=True, unit="bits"), 9)
    1.5
    """
    return _measure(data, lambda n: [(n, 1)], options, min_columns=1)


def mutual_information(data: object, target: object, **options: Unpack[Options]) -> float:
    """What the columns of `data` together tell about `target`: a name, a vector or a table."""
    if target is None:
        raise InputError("mutual_information needs a target: a column's name or a vector.")
    return _measure(data, lambda n: [(0, 1), (n, -1)], options, target=target, min_columns=1)


def total_correlation(data: object, **options: Unpack[Options]) -> float:
    """n h_1 - h_n: all the dependence among the columns."""
    return _measure(data, lambda n: [(1, n), (n, -1)], options)


def dual_total_correlation(data: object, **options: Unpack[Options]) -> float:
    """n h_(n-1) - (n-1) h_n: the part of the joint entropy that columns share."""
    return _measure(data, lambda n: [(n - 1, n), (n, 1 - n)], options)


def o_information(data: object, **options: Unpack[Options]) -> float:
    """Total less dual total correlation: positive if redundancy dominates, negative if synergy."""
    return _measure(data, lambda n: [(1, n), (n - 1, -n), (n, n - 2)], options)


def s_information(data: object, **options: Unpack[Options]) -> float:
    """Total plus dual total correlation: each column's information with the rest, summed."""
    return _measure(data, lambda n: [(1, n), (n - 1, n), (n, -n)], options)


def tse_complexity(data: object, **options: Unpack[Options]) -> float:
    """Tononi, Sporns and Edelman's complexity: the sum over k < n of h_k - (k / n) h_n."""
    return _measure(data, lambda n: [*((k, 1) for k in range(1, n)), (n, (1 - n) / 2)], options)


def cohesion(data: object, k: int, *, target: object = None, **options: Unpack[Options]) -> float:
    """(n / k) h_k - h_n: the dependence above order k. At k = 1 it is the total correlation.

    With a target, its mean entropy given k - 1 columns less that given all: the information about
    it at orders k and up. These are Eqs. 1 and 9 of Reing, Ver Steeg and Galstyan.

    >>> from infolevels.datasets import parity
    >>> round(cohesion(parity(3), 2, exact=True, unit="bits"), 9)
    1.0
    """
    k = whole_number("k", k, minimum=1)

    def terms(n: int) -> list[tuple[int, float]]:
        # k exceeds n only if constant columns were left out. Nothing lies above order n.
        if target is None:
            return [(min(k, n), n / min(k, n)), (n, -1)]
        return [(min(k - 1, n), 1), (n, -1)]

    min_columns = 2 if target is None else 1
    return _measure(data, terms, options, target=target, min_columns=min_columns, order=k)


def _measure(
    data: object,
    terms: Callable[[int], list[tuple[int, float]]],
    options: Options,
    *,
    target: object = None,
    min_columns: int = 2,
    order: int = 1,
) -> float:
    """The sum of the (subset size, coefficient) `terms` for n variables."""
    for name in options.keys() - Options.__optional_keys__:
        raise unknown_name("option", name, list(Options.__annotations__))
    estimator, exact = options.get("estimator", "auto"), options.get("exact", False)
    unit, random = options.get("unit", "nats"), generator(options.get("rng"))
    chosen, scale = choose_estimator(estimator, exact=exact), per_nat(unit)
    workers = Workers.from_options(options.get("n_jobs"), options.get("progress", True))
    samples = as_samples(
        data,
        target=target,
        weights=options.get("weights"),
        exact=exact,
        min_columns=min_columns,
        complete_rows=True,
    )
    if order > samples.n_columns_given:
        raise InputError(
            f"k = {order} is above the number of variables. Choose k from 1 to "
            f"{samples.n_columns_given}."
        )
    engine = Engine(samples, chosen)
    coefficients: dict[int, float] = defaultdict(float)
    for size, coefficient in terms(engine.n_variables):
        coefficients[size] += coefficient

    judged = estimator == "auto" and not exact
    support = JointSupport(engine, coefficients[engine.n_variables]) if judged else None
    if support:  # No measure exceeds this bound, so a hopeless table is refused before counting.
        bound = sum(map(abs, coefficients.values())) * np.log(samples.total)
        support.require_resolved(bound)
    value, error = combine(engine, coefficients, options.get("exhaustive"), workers, random)
    if support:
        support.require_resolved(value)

    notes = list(samples.notes)
    if error is not None:
        notes.append(f"Subsets were sampled: the standard error is {scale * error:.2g} {unit}.")
    for note in notes:
        warn(note)
    return 0.0 if abs(value) < ROUNDING_NATS else scale * value
