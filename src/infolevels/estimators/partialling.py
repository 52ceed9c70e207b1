"""Columns less what continuous covariates explain of them.

Surrogates rearrange these residuals, so under the null they must be alike from row to row.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels.data.columns import encode
from infolevels.data.copies import ROUNDING
from infolevels.data.covariates import discrete_strata
from infolevels.data.dataset import Dataset
from infolevels.data.rows import Rows
from infolevels.data.scores import normal_scores, reals
from infolevels.estimators.smooth_terms import ROWS_PER_COLUMN, residuals, smooth_terms

# How often a column of constant spread is taken to vary in spread, and so loses a little precision.
FALSE_ALARM_RATE = 0.01


def terms_by_stratum(dataset: Dataset, strata: Ints) -> Floats:
    """For a regression in each of these strata."""
    sizes = np.bincount(strata, dataset.counts)
    covariates = [reals(column) for column in dataset.continuous_covariates]
    return smooth_terms(covariates, float(np.median(sizes[strata])))


def less_covariates(dataset: Dataset, places: list[int]) -> Dataset:
    """The columns at these places become residuals, to be binned.

    Given the covariates that is a monotone change, so it leaves all information as it was.
    """
    if not places:
        return dataset
    columns, rng = list(dataset.columns_and_target), np.random.default_rng(0)
    strata = replace(dataset, given=discrete_strata(dataset)).strata
    scores = np.array([normal_scores(columns[at], rng, strata) for at in places])
    rows = Rows(scores, dataset.counts, strata, terms=terms_by_stratum(dataset, strata))
    for at, values in zip(places, partialled(rows, may_warp=True).values, strict=True):
        columns[at] = encode(columns[at].name, values)
    target = None if dataset.target is None else columns.pop()
    return replace(dataset, columns=tuple(columns), target=target)


def partialled(rows: Rows, *, may_warp: bool) -> Rows:
    """The residuals. With `may_warp`, each column first gets the monotone scale that fits best."""
    if may_warp:
        rows = _each_part(rows, lambda part, *rest: np.array([_warped(v, *rest) for v in part]))
    return _each_part(rows, lambda *part: residuals(*part)[0])


def evened(rows: Rows) -> Rows:
    """Residuals whose spread changes with the covariates are divided by a smooth fit of it.

    Two columns that spread out in the same rows agree by chance more than shuffled ones do.
    """
    return _each_part(rows, _evened)


def _each_part(rows: Rows, change: Callable[[Floats, Floats, Ints], Floats]) -> Rows:
    """Apply `change(values, terms, counts)` in each stratum, to columns that have the same gaps."""
    assert rows.terms is not None
    values, is_present = rows.values.copy(), rows.is_present(slice(None))
    for members in rows.by_stratum().values():
        alike: dict[bytes, list[int]] = {}
        for column, flags in enumerate(is_present[:, members]):
            alike.setdefault(flags.tobytes(), []).append(column)
        for columns in alike.values():
            if len(own := members[is_present[columns[0], members]]):
                cells = np.ix_(columns, own)
                values[cells] = change(values[cells], rows.terms[:, own], rows.counts[own])
    return rows.with_values(values)


def _warped(scores: Floats, terms: Floats, counts: Ints) -> Floats:
    """Ranking bends effects that were additive, and the columns share what the terms then miss."""
    if len(scores) < ROWS_PER_COLUMN * len(terms):
        return scores
    return likeliest_warp(scores, lambda ramps: residuals(ramps, terms, counts)[0])


def likeliest_warp(scores: Floats, less_fit: Callable[[Floats], Floats]) -> Floats:
    """The rising broken line in the scores that most likely is a linear fit plus normal noise.

    This is Box and Cox's likelihood, with a slope for each of n^(1/3) pieces in place of a power.
    `less_fit` gives the residuals of some columns, by [column, row].
    """
    knots = np.quantile(scores, np.linspace(0, 1, round(len(scores) ** (1 / 3)) + 1))
    ramps = np.clip(scores, knots[:-1, None], knots[1:, None])
    left = less_fit(ramps)
    products = left @ left.T / len(scores)

    def loss(log_slopes: Floats) -> tuple[float, Floats]:
        slopes = np.exp(log_slopes)
        parts = slopes * (products @ slopes)
        return parts.sum() / 2 - log_slopes.mean(), parts - 1 / len(slopes)

    best = scipy.optimize.minimize(loss, np.zeros(len(ramps)), jac=True, method="L-BFGS-B")
    warped = np.exp(best.x) @ ramps
    return warped / warped.std()


def _evened(left: Floats, terms: Floats, counts: Ints) -> Floats:
    """Glejser's test finds the columns, and the logarithms of their sizes give the fit."""
    sizes, n_rows = np.abs(left), counts.sum()
    unexplained, n_terms = residuals(sizes, terms, counts)
    if not n_terms or len(counts) < ROWS_PER_COLUMN * n_terms:
        return left
    means = (sizes @ counts / n_rows)[:, None]
    # With constant spread, the share of the variance left unexplained is beta distributed.
    least = special.betaincinv((n_rows - 1 - n_terms) / 2, n_terms / 2, FALSE_ALARM_RATE)
    varies = unexplained**2 @ counts < least * ((sizes - means) ** 2 @ counts)
    # A residual is known only to within the error of the fit, so none counts as smaller than that.
    logs = np.log(np.maximum(sizes, means * (n_terms / n_rows) ** 0.5).clip(ROUNDING))[varies]
    log_spreads = logs - residuals(logs, terms, counts)[0] - (logs @ counts / n_rows)[:, None]
    left[varies] /= np.exp(log_spreads)
    return left
