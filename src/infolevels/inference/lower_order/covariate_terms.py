"""Continuous covariates as terms of the lower-order model."""

import numpy as np
from scipy import sparse

from infolevels._core.arrays import Floats, Ints
from infolevels.data.covariates import discrete_strata
from infolevels.data.dataset import Dataset
from infolevels.data.scores import reals
from infolevels.estimators import budgets
from infolevels.estimators.smooth_terms import smooth_terms
from infolevels.inference.lower_order.sample import as_variable
from infolevels.inference.time_order import about_means

# The rule of ten events for each parameter, for a fair bit.
ROWS_PER_TERM = 20
N_JUMPS = 2  # The two edges of a window.
MAX_JUMP_COLUMNS = 32  # A limit on work. The jumps of other columns are not looked for.


def covariate_terms(dataset: Dataset, rows: Ints, rng: np.random.Generator) -> sparse.csr_array:
    """Whatever these miss reads as dependence, so they are as many as the rows can bear.

    Each covariate has a main effect and its largest jumps. The rest are finer curves and surfaces,
    for each stratum of the discrete covariates if every curve can then be a cubic.
    """
    if not (covariates := dataset.continuous_covariates):
        return sparse.csr_array((len(rows), 0))
    blocks = [as_variable(column, rows, True, rng).features for column in covariates]
    room = min(len(rows) / ROWS_PER_TERM, budgets.MAX_COVARIATE_TERMS)
    labels, values = discrete_strata(dataset), [reals(column)[rows] for column in covariates]
    strata = np.zeros(len(rows)) if labels is None else labels.codes[rows]
    parts = [strata == stratum for stratum in np.unique(strata)]
    if 3 * len(covariates) * len(parts) > room:
        parts = [np.ones(len(rows), bool)]
    terms = sparse.csr_array(smooth_terms(values, len(rows), room / len(parts)).T)
    blocks += [terms.multiply(part[:, None]) for part in parts]
    columns = dataset.columns_and_target[-MAX_JUMP_COLUMNS:]
    one_class = np.zeros_like(dataset.counts)
    series = np.column_stack([about_means(column, one_class)[rows] for column in columns])
    series /= series.std(axis=0) + 1e-9
    blocks += [jumps(covariate, series) for covariate in values]
    joined = sparse.hstack(blocks, "csr")
    joined.eliminate_zeros()
    return joined


def jumps(covariate: Floats, series: Floats) -> sparse.csr_array:
    """Steps at the values where the `series[row, column]` change most. No curve can follow one.

    Tied rows count as their mean, since the table may be sorted by something else within them.
    """
    order, width = np.argsort(covariate, kind="stable"), int(len(covariate) ** 0.5)
    _, firsts, sizes = np.unique(covariate[order], return_index=True, return_counts=True)
    means = np.add.reduceat(series[order], firsts) / sizes[:, None]
    sums = np.cumsum(np.pad(means.repeat(sizes, axis=0), [(1, 0), (0, 0)]), axis=0)
    changes = np.sum((sums[2 * width :] - 2 * sums[width:-width] + sums[: -2 * width]) ** 2, axis=1)
    changes *= np.isin(np.arange(len(changes)) + width, firsts)
    thresholds = []
    for _ in range(N_JUMPS):
        place = int(changes.argmax())
        thresholds.append(covariate[order[place + width]])
        changes[max(0, place - width) : place + width] = 0
    return sparse.csr_array(covariate[:, None] >= thresholds, dtype=np.float64)
