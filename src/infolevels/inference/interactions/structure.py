"""Population structure: principal components that many unlinked columns share.

The method is that of Patterson, Price and Reich, "Population Structure and Eigenanalysis".
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import linalg

from infolevels._core.arrays import Floats, Ints
from infolevels.data.columns import Column
from infolevels.data.dataset import Dataset
from infolevels.data.packing import stacked_codes
from infolevels.data.scores import reals
from infolevels.estimators import budgets
from infolevels.inference.interactions.classes import like_rows

# The usual limits for such an analysis: on r² between columns, and on a rarer state's share.
PRUNED_R2, LEAST_SHARE = 0.2, 0.02
# A component of fewer columns than this would take up part of their own interactions.
LEAST_SPREAD = 5
# Linkage fades with distance, and structure does not. So columns further apart than this, or than a
# quarter of the table, must have most of the correlation that a component implies for them.
NEIGHBOURS, LEAST_FAR_SHARE = 50, 0.75
LEAST_UNIQUE_SHARE = 0.3  # Of a column's variance. A loading includes some of its own noise.
TRACY_WIDOM_99 = 2.02  # That distribution's 99th percentile.
CELLS_AT_ONCE = 2**23


def are_genotypes(columns: Sequence[Column]) -> bool:
    """Whether they all count up to two copies of something, and some reach two."""
    few = columns[:: -(-len(columns) // budgets.STRUCTURE_COLUMNS)]
    if not all(column.is_numeric and column.n_states <= 3 for column in few):
        return False
    return {2} <= {state for column in few for state in column.states.tolist()} <= {0, 1, 2}


@dataclass(frozen=True)
class Structure:
    scores: Floats  # by [row, component]
    weights: dict[int, Floats] = field(default_factory=dict)  # by the place of a column in them

    @property
    def n_components(self) -> int:
        return self.scores.shape[1]

    def clusters(self) -> Ints:
        """The populations, if the components part any."""
        return like_rows(self.scores, self.n_components + 1)

    def without(self, columns: Sequence[Column], place: int) -> Floats:
        """The scores from all but one column, which they can then predict."""
        if place not in self.weights:
            return self.scores
        return self.scores - _centred([columns[place]], slice(None)).T * self.weights[place]


def find_structure(dataset: Dataset, sampled_rows: Ints) -> Structure:
    """The components that stand above the noise once the covariates are taken out."""
    columns, n_rows = dataset.columns, len(dataset.counts)
    shares = np.array([c.frequencies[0] / (n_rows - c.n_gaps) for c in columns])
    places = np.flatnonzero(shares <= 1 - LEAST_SHARE)
    if len(places) < 2 * LEAST_SPREAD:
        return Structure(np.empty((n_rows, 0)))
    places = places[:: -(-len(places) // budgets.STRUCTURE_COLUMNS)]
    common = [columns[at] for at in places]
    sampled_rows = sampled_rows[:: -(-len(sampled_rows) // budgets.STRUCTURE_ROWS)]
    is_whole = np.array_equal(sampled_rows, np.arange(n_rows))
    values = _centred(common, slice(None) if is_whole else sampled_rows)
    explained = values @ _orthonormal_covariates(dataset, sampled_rows)
    products = values @ values.T - explained @ explained.T
    lengths = np.sqrt(np.diag(products).clip(1))
    kept, axes = _weights(products / lengths / lengths[:, None], len(sampled_rows))
    axes = axes / lengths[kept, None]
    scores = np.zeros((n_rows, axes.shape[1]))
    at_once = 1 + CELLS_AT_ONCE // n_rows
    for start in range(0, len(kept) * bool(axes.size), at_once):
        some = kept[start : start + at_once]
        whole = values[some] if is_whole else _centred([common[i] for i in some], slice(None))
        scores += whole.T @ axes[start : start + at_once].astype(np.float32)
    return Structure(scores, dict(zip(places[kept].tolist(), axes, strict=True)))


def _orthonormal_covariates(dataset: Dataset, rows: Ints) -> np.ndarray:
    """By [row, term]. Labels with very many levels are not taken out."""
    terms = [np.ones((len(rows), 1))]
    for column in dataset.covariates:
        if column.is_measurement:
            values = reals(column)[rows, None]
            terms.append((values - values.mean()) / (np.ptp(values) or 1))
        elif column.n_states <= budgets.MAX_COVARIATE_TERMS:
            terms.append(np.eye(column.n_states)[column.codes[rows], 1:])
    return linalg.orth(np.hstack(terms)).astype(np.float32)


def _centred(columns: Sequence[Column], rows: Ints | slice) -> np.ndarray:
    """By [column, row]: ranks or, for labels, whether it is the commonest. A gap is the mean."""
    codes = stacked_codes(columns)[:, rows]
    values = np.empty(codes.shape, np.float32)
    for column, own, out in zip(columns, codes, values, strict=True):
        by_state = np.sign(np.arange(column.n_states))
        if column.is_numeric:
            by_state = np.argsort(np.argsort(column.states))
        centred = by_state - by_state @ column.frequencies / column.frequencies.sum()
        np.append(centred, 0).astype(np.float32).take(own, out=out, mode="wrap")
    return values


def _weights(correlations: np.ndarray, n_rows: int) -> tuple[Ints, Floats]:
    """The columns that make up the components, and their weights by [column, component].

    Structure itself links the columns that tell most about it. So once it is found, pruning starts
    again on what it leaves, and each column is weighted as for Bartlett's factor scores.
    """
    kept = _unlinked(correlations)
    axes = _above_noise(correlations[np.ix_(kept, kept)], n_rows)
    if not axes.size:
        return kept, axes
    loadings = correlations[:, kept] @ axes
    loadings /= np.sqrt(np.sum(axes * loadings[kept], axis=0))
    unique = (1 - np.sum(loadings**2, axis=1)).clip(LEAST_UNIQUE_SHARE)
    kept = _unlinked((correlations - loadings @ loadings.T) / np.sqrt(np.outer(unique, unique)))
    return kept, loadings[kept] / unique[kept, None]


def _unlinked(correlations: np.ndarray) -> Ints:
    is_linked, is_kept = np.triu(correlations**2 > PRUNED_R2, 1), np.ones(len(correlations), bool)
    for column in np.flatnonzero(is_linked.any(axis=1)):
        if is_kept[column]:
            is_kept &= ~is_linked[column]
    return np.flatnonzero(is_kept)


def _above_noise(correlations: np.ndarray, n_rows: int) -> Floats:
    """The axes, by [column, component], that distant columns carry past the edge of the noise."""
    n = len(correlations)
    top = [max(0, n - budgets.MAX_COMPONENTS), n - 1]
    variances, axes = linalg.eigh(correlations, subset_by_index=top, check_finite=False)
    concentration = np.sum(axes**4, axis=0)
    far, implied = variances - 1, np.ones_like(variances)
    for lag in range(1, min(NEIGHBOURS, n // 4) + 1):
        products = axes[:-lag] * axes[lag:]
        far -= 2 * np.diagonal(correlations, lag) @ products
        implied -= 2 * np.sum(products**2, axis=0) / (1 - concentration).clip(1e-9)
    root = n_rows**0.5 + n**0.5
    edge = (root**2 + TRACY_WIDOM_99 * root * (n_rows**-0.5 + n**-0.5) ** (1 / 3)) / n_rows
    is_structure = (variances > edge) & (LEAST_SPREAD * concentration <= 1)
    is_structure &= far > LEAST_FAR_SHARE * implied.clip(0.25) * (variances - 1)
    return axes[:, is_structure][:, ::-1].astype(np.float64)
