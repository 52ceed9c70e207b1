"""Single numbers for a whole table.

Each takes the `Options` of `decompose` that apply, and uses the rows that have no gaps. With the
default estimator, a table with too few rows raises `UnresolvedError`. Below, h_k is the mean
entropy of the subsets of k of the n variables.
"""

from typing import TypedDict, Unpack

from infolevels._core.errors import InputError, unknown_name
from infolevels._core.options import Seed, Unit, whole_number
from infolevels.analyses.analysis import Null, Request
from infolevels.analyses.measures.estimate import Estimate
from infolevels.analyses.measures.measuring import Measure, measure
from infolevels.data.binning import Bins


class Options(TypedDict, total=False):
    estimator: str
    exact: bool
    weights: object
    groups: object
    given: object
    null: Null
    bins: Bins
    discrete: object
    continuous: object
    exhaustive: bool | None
    n_resamples: int | None
    unit: Unit
    n_jobs: int | None
    rng: Seed
    progress: bool


def entropy(data: object, **options: Unpack[Options]) -> Estimate:
    """The entropy of a vector, or the joint entropy of a table's columns.

    >>> round(entropy(["a", "b", "c"], weights=[0.5, 0.25, 0.25], exact=True, unit="bits"), 9)
    1.5
    """
    return _measure(data, Measure(lambda n: [(n, 1)], is_dependence=False), options)


def mutual_information(data: object, target: object, **options: Unpack[Options]) -> Estimate:
    """What the columns of `data` together tell about `target`: a name, a vector or a table."""
    if target is None:
        raise InputError("mutual_information needs a target: a column's name or a vector.")
    return _measure(data, Measure(lambda n: [(0, 1), (n, -1)]), options, target)


def total_correlation(data: object, **options: Unpack[Options]) -> Estimate:
    """n h_1 - h_n: all the dependence among the columns."""
    return _measure(data, Measure(lambda n: [(1, n), (n, -1)]), options)


def dual_total_correlation(data: object, **options: Unpack[Options]) -> Estimate:
    """n h_(n-1) - (n-1) h_n: the part of the joint entropy that columns share."""
    return _measure(data, Measure(lambda n: [(n - 1, n), (n, 1 - n)]), options)


def o_information(data: object, **options: Unpack[Options]) -> Estimate:
    """Total less dual total correlation: positive if redundancy dominates, negative if synergy."""
    return _measure(
        data, Measure(lambda n: [(1, n), (n - 1, -n), (n, n - 2)], signed=True), options
    )


def s_information(data: object, **options: Unpack[Options]) -> Estimate:
    """Total plus dual total correlation: each column's information with the rest, summed."""
    return _measure(data, Measure(lambda n: [(1, n), (n - 1, n), (n, -n)]), options)


def tse_complexity(data: object, **options: Unpack[Options]) -> Estimate:
    """Tononi, Sporns and Edelman's complexity: the sum over k < n of h_k - (k / n) h_n."""
    return _measure(
        data, Measure(lambda n: [*((k, 1) for k in range(1, n)), (n, (1 - n) / 2)]), options
    )


def cohesion(
    data: object, k: int, *, target: object = None, **options: Unpack[Options]
) -> Estimate:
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

    return _measure(data, Measure(terms, order=k), options, target)


def _measure(data: object, quantity: Measure, options: Options, target: object = None) -> Estimate:
    for name in options.keys() - Options.__optional_keys__:
        raise unknown_name("option", name, list(Options.__annotations__))
    return measure(Request(data, target=target, **options).checked(), quantity)
