"""Seeded random tables for property tests."""

from functools import partial

import numpy as np

import infolevels as il
from infolevels.analyses.analysis import Analysis, Requirements

# For tests of the numbers alone.
estimates = partial(il.decompose, n_resamples=0)


def estimator_for(table, name, target=None, **options):
    return Analysis(
        table, target, {"estimator": name, "rng": 0, **options}, Requirements()
    ).estimator


def dependent_table(rng, n_rows, alphabets):
    """Skewed columns that lean on their neighbours, each with at least two states."""
    columns = []
    for n_states in alphabets:
        column = rng.choice(n_states, n_rows, p=rng.dirichlet(np.full(n_states, 0.7)))
        if columns:
            mixed = sum(columns[-2:]) % n_states
            column = np.where(rng.random(n_rows) < 0.4, mixed, column)
        column[:4] = [0, 1, 0, 1]
        columns.append(column)
    return np.column_stack(columns)


def with_gaps(rng, table, share):
    """An object array with None in some cells, the first rows excepted."""
    gappy = table.astype(object)
    gappy[4:][rng.random(table[4:].shape) < share] = None
    return gappy
