"""Continuous covariates as the terms of a smooth regression."""

import itertools

import numpy as np
import scipy

from infolevels._core.arrays import Floats, Ints
from infolevels.data.copies import ROUNDING

# A covariance needs this many rows a column for its halves to give a steady determinant.
ROWS_PER_COLUMN = 4
# What a curve misses reads as dependence, while a spare term costs just one row. So there are more
# than the n^(1/9) that would best predict with cubic splines: n^(2/5), which leaves the terms'
# square small beside n, as least squares needs. The limit keeps a fit as cheap as a few columns.
TERMS_EXPONENT, MAX_TERMS = 0.4, 35
DEGREE = 3


def smooth_terms(covariates: list[Floats], n_rows: float, room: float | None = None) -> Floats:
    """By [term, row]: a spline in each covariate, and in each pair of them if there is room.

    `n_rows` is how many rows each regression will have, and `room` the most terms it can bear.
    """
    room, n_terms = room or n_rows / ROWS_PER_COLUMN, min(n_rows**TERMS_EXPONENT, MAX_TERMS)
    n_each = max(1, int(min(n_terms, room / len(covariates))))
    scaled = [_scaled(values) for values in covariates]
    terms = [_spline(values, n_each) for values in scaled]
    if pairs := list(itertools.combinations(scaled, 2)):
        # All the surfaces together get as many terms as all the curves, or one each if that fits.
        n_used = n_each * len(covariates)
        n_products = min(max(n_used, len(pairs)), max(0, room - n_used))
        if side := int((n_products / len(pairs)) ** 0.5):
            for one, other in pairs:
                surface = _spline(one, side)[:, None] * _spline(other, side)
                terms.append(surface.reshape(-1, len(one)))
    return np.vstack(terms)


def _scaled(values: Floats) -> Floats:
    centred = values - np.median(values)
    return centred / (np.abs(centred).max() or 1.0)


def _spline(values: Floats, n_terms: int) -> Floats:
    """B-splines with knots at quantiles, less the one that a constant makes needless."""
    degree = min(DEGREE, n_terms)
    knots = np.unique(np.quantile(values, np.linspace(0, 1, n_terms - degree + 2)))
    if len(knots) < 2:
        return np.zeros((1, len(values)))
    knots = np.pad(knots, degree, mode="edge")
    return scipy.interpolate.BSpline.design_matrix(values, knots, degree).toarray().T[1:]


def residuals(values: Floats, terms: Floats, counts: Ints) -> tuple[Floats, int]:
    """`values[column, row]` less their least-squares fit, and its rank without the constant.

    There must be no gaps.
    """
    shares = counts / counts.sum()
    terms = terms - (terms @ shares)[:, None]
    values = values - (values @ shares)[:, None]
    terms /= np.sqrt(terms**2 @ shares).clip(ROUNDING)[:, None]
    variances, axes = np.linalg.eigh(terms * shares @ terms.T)
    kept = variances > ROUNDING
    basis = (axes[:, kept] / np.sqrt(variances[kept])).T @ terms
    return values - (values @ (basis * shares).T) @ basis, len(basis)
