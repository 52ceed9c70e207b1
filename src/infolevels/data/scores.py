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


def places(runs: Ints) -> Floats:
    """How far through its run each row is, from 0 to 1. `runs` numbers them, in ascending order."""
    positions = np.arange(len(runs)) - np.searchsorted(runs, runs)
    return (positions + 0.5) / np.bincount(runs)[runs]


def normal_scores(column: Column, rng: np.random.Generator, strata: Ints | None = None) -> Floats:
    """The quantiles of N(0, 1), in the values' order within each of any `strata`. A gap is NaN.

    Ties are broken at random. By position, they would make any two sparse columns look dependent.
    """
    present = rng.permutation(np.flatnonzero(column.codes != GAP))
    owners = np.zeros(len(present), np.intp) if strata is None else strata[present]
    in_order = np.lexsort((ranks(column)[present], owners))
    scores = np.full(len(column.codes), np.nan)
    scores[present[in_order]] = special.ndtri(places(owners[in_order]))
    return scores
