"""Columns as numbers: their own values, their ranks and their normal scores."""

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels.data.columns import GAP, Column


def reals(column: Column) -> Floats:
    """The values themselves, or for labels their codes. A gap is NaN."""
    states = column.states if column.is_numeric else np.arange(column.n_states)
    return np.append(states.astype(np.float64), np.nan)[column.codes]


def ranks(column: Column) -> Ints:
    """Equal values share a rank, and no rank is skipped. A gap is `GAP`."""
    order = column.states if column.is_numeric else np.arange(column.n_states)
    return np.append(np.argsort(np.argsort(order)), GAP)[column.codes]


def normal_scores(column: Column, rng: np.random.Generator, strata: Ints | None = None) -> Floats:
    """The quantiles of N(0, 1), in the values' order within each of any `strata`. A gap is NaN.

    Ties are broken at random. By position, they would make any two sparse columns look dependent.
    """
    present = rng.permutation(np.flatnonzero(column.codes != GAP))
    owners = np.zeros(len(present), np.intp) if strata is None else strata[present]
    in_order = np.lexsort((ranks(column)[present], owners))
    owners = owners[in_order]
    places = np.arange(len(owners)) - np.searchsorted(owners, owners)
    scores = np.full(len(column.codes), np.nan)
    scores[present[in_order]] = special.ndtri((places + 0.5) / np.bincount(owners)[owners])
    return scores
