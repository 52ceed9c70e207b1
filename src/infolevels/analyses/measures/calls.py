"""The plain measures, each as a function that gives one number."""

from typing import Unpack

from infolevels._core.errors import InputError
from infolevels._core.keywords import with_options
from infolevels._core.options import whole_number
from infolevels.analyses.measures.definitions import MEASURES, Measure
from infolevels.analyses.measures.estimate import Estimate
from infolevels.analyses.measures.measuring import estimate
from infolevels.analyses.options import MeanOptions


@with_options
def entropy(data: object, **options: Unpack[MeanOptions]) -> Estimate:
    """The entropy of a vector, or the joint entropy of a table's columns.

    With `n_resamples`, it also has an interval. By default it has none.

    Parameters
    ----------
    data
        A table with one row per sample, or a `Covariance`. Rows with gaps are left out.

    Returns
    -------
    Estimate
        A float. If the rows are too few for it, the default estimator raises `UnresolvedError`.

    References
    ----------
    Shannon, "A Mathematical Theory of Communication".

    Examples
    --------
    >>> round(entropy(["a", "b", "c"], weights=[0.5, 0.25, 0.25], exact=True, unit="bits"), 9)
    1.5
    """
    return estimate(MEASURES["entropy"], data, None, options)


@with_options
def mutual_information(data: object, target: object, **options: Unpack[MeanOptions]) -> Estimate:
    """What the columns together tell about a target.

    With `n_resamples`, it also has an interval and a p-value. By default it has neither.

    Parameters
    ----------
    data
        A table with one row per sample, or a `Covariance`. Rows with gaps are left out.
    target
        A column's name, a list of names, a vector, or a second table.

    Returns
    -------
    Estimate
        A float. If the rows are too few for it, the default estimator raises `UnresolvedError`.

    References
    ----------
    Shannon, "A Mathematical Theory of Communication".

    Examples
    --------
    >>> from infolevels.datasets import parity
    >>> round(mutual_information(parity(3), "x3", exact=True, unit="bits"), 9)
    1.0
    """
    if target is None:
        raise InputError("mutual_information needs a target: a column's name or a vector.")
    return estimate(MEASURES["mutual_information"], data, target, options)


@with_options
def total_correlation(data: object, **options: Unpack[MeanOptions]) -> Estimate:
    """All the dependence among the columns: the sum of their entropies less their joint entropy.

    With `n_resamples`, it also has an interval and a p-value. By default it has neither.

    Parameters
    ----------
    data
        A table with one row per sample, or a `Covariance`. Rows with gaps are left out.

    Returns
    -------
    Estimate
        A float. If the rows are too few for it, the default estimator raises `UnresolvedError`.

    References
    ----------
    Watanabe, "Information Theoretical Analysis of Multivariate Correlation".

    Examples
    --------
    >>> from infolevels.datasets import parity
    >>> round(total_correlation(parity(4), exact=True, unit="bits"), 9)
    1.0
    """
    return estimate(MEASURES["total_correlation"], data, None, options)


@with_options
def dual_total_correlation(data: object, **options: Unpack[MeanOptions]) -> Estimate:
    """The part of the joint entropy that columns share: that less each one's given the rest.

    With `n_resamples`, it also has an interval and a p-value. By default it has neither.

    Parameters
    ----------
    data
        A table with one row per sample, or a `Covariance`. Rows with gaps are left out.

    Returns
    -------
    Estimate
        A float. If the rows are too few for it, the default estimator raises `UnresolvedError`.

    References
    ----------
    Han, "Nonnegative Entropy Measures of Multivariate Symmetric Correlations".

    Examples
    --------
    >>> from infolevels.datasets import parity
    >>> round(dual_total_correlation(parity(4), exact=True, unit="bits"), 9)
    3.0
    """
    return estimate(MEASURES["dual_total_correlation"], data, None, options)


@with_options
def o_information(data: object, **options: Unpack[MeanOptions]) -> Estimate:
    """Total less dual total correlation: positive if redundancy dominates, negative if synergy.

    With `n_resamples`, it also has an interval and a p-value. By default it has neither.

    Parameters
    ----------
    data
        A table with one row per sample, or a `Covariance`. Rows with gaps are left out.

    Returns
    -------
    Estimate
        A float. If the rows are too few for it, the default estimator raises `UnresolvedError`.

    References
    ----------
    Rosas, Mediano, Gastpar and Jensen, "Quantifying High-Order Interdependencies via Multivariate
    Extensions of the Mutual Information".

    Examples
    --------
    >>> from infolevels.datasets import parity
    >>> round(o_information(parity(4), exact=True, unit="bits"), 9)
    -2.0
    """
    return estimate(MEASURES["o_information"], data, None, options)


@with_options
def s_information(data: object, **options: Unpack[MeanOptions]) -> Estimate:
    """Total plus dual total correlation: each column's information with the rest, summed.

    With `n_resamples`, it also has an interval and a p-value. By default it has neither.

    Parameters
    ----------
    data
        A table with one row per sample, or a `Covariance`. Rows with gaps are left out.

    Returns
    -------
    Estimate
        A float. If the rows are too few for it, the default estimator raises `UnresolvedError`.

    References
    ----------
    Rosas, Mediano, Gastpar and Jensen, "Quantifying High-Order Interdependencies via Multivariate
    Extensions of the Mutual Information".

    Examples
    --------
    >>> from infolevels.datasets import parity
    >>> round(s_information(parity(4), exact=True, unit="bits"), 9)
    4.0
    """
    return estimate(MEASURES["s_information"], data, None, options)


@with_options
def tse_complexity(data: object, **options: Unpack[MeanOptions]) -> Estimate:
    """The sum over sizes k < n of how far the mean entropy of k columns exceeds k / n of all n's.

    With `n_resamples`, it also has an interval and a p-value. By default it has neither.

    Parameters
    ----------
    data
        A table with one row per sample, or a `Covariance`. Rows with gaps are left out.

    Returns
    -------
    Estimate
        A float. If the rows are too few for it, the default estimator raises `UnresolvedError`.

    References
    ----------
    Tononi, Sporns and Edelman, "A Measure for Brain Complexity: Relating Functional Segregation and
    Integration in the Nervous System".

    Examples
    --------
    >>> from infolevels.datasets import parity
    >>> round(tse_complexity(parity(4), exact=True, unit="bits"), 9)
    1.5
    """
    return estimate(MEASURES["tse_complexity"], data, None, options)


@with_options
def cohesion(
    data: object, k: int, *, target: object = None, **options: Unpack[MeanOptions]
) -> Estimate:
    """The dependence above order k: n / k times the mean entropy of k columns, less that of all n.

    At k = 1 it is the total correlation. With a target, it is the target's mean entropy given k - 1
    columns less that given all: the information about it at orders k and up. The package `dit`
    reports cohesion times C(n - 1, k - 1).

    With `n_resamples`, it also has an interval and a p-value. By default it has neither.

    Parameters
    ----------
    data
        A table with one row per sample, or a `Covariance`. Rows with gaps are left out.
    k
        The order, from 1 to the number of variables.
    target
        A column's name, or a vector.

    Returns
    -------
    Estimate
        A float. If the rows are too few for it, the default estimator raises `UnresolvedError`.

    References
    ----------
    Reing, Ver Steeg and Galstyan, "Discovering Higher-Order Interactions Through Neural Information
    Decomposition", Eqs. 1 and 9.

    Examples
    --------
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

    return estimate(Measure("cohesion", terms, order=k), data, target, options)
