"""Products of a source's residuals with the target's, given the other source, summed in each unit.

A *cell* is a stratum of the covariates or, for counts, one state of the known source in a stratum.
Residuals are scaled so that under independence, a product's sum over a cell has variance 1.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from infolevels._core.arrays import Floats, Ints
from infolevels.data.binning import MIN_BINS, ROWS_PER_CELL, quantile_bins
from infolevels.data.scores import ranks
from infolevels.estimators.encoding import Encoding
from infolevels.inference.units import Units

# A residual with less variance than this, in a standardised column or an indicator, is rounding.
LEAST_VARIANCE = 1e-12


class Products(NamedTuple):
    sums: Floats  # by [pair, unit, product]
    sizes: Floats  # by [pair, unit]: the complete rows
    n_fitted: Floats  # by pair: the cells' means and slopes
    n_slices: Floats  # by pair: any further means, within the cells


def table_products(tables: Floats) -> Products:
    """For counts by [pair, unit, cell, tested state, y]. Residuals are about the cells' means."""
    by_state, by_class = np.einsum("pucay->puca", tables), np.einsum("pucay->pucy", tables)
    sizes = np.einsum("puca->puc", by_state)
    totals = sizes.sum(axis=1, keepdims=True)[..., None]
    states, classes = (n.sum(axis=1, keepdims=True) / totals.clip(1) for n in (by_state, by_class))
    # Of two states, each one's residuals are the other's negated, so the tests need only one.
    kept_a, kept_y = (slice(1 if n == 2 else None) for n in tables.shape[-2:])
    tables, by_state, states = (
        tables[..., kept_a, kept_y],
        by_state[..., kept_a],
        states[..., kept_a],
    )
    by_class, classes = by_class[..., kept_y], classes[..., kept_y]
    sums = tables - by_state[..., None] * classes[..., None, :]
    sums -= states[..., None] * (by_class - sizes[..., None] * classes)[..., None, :]
    variances = (totals * states * (1 - states))[..., None] * (classes * (1 - classes))[
        ..., None, :
    ]
    sums /= np.sqrt(np.where(variances > 0, variances, np.inf))
    n_cells = np.count_nonzero(totals, axis=(1, 2, 3)).astype(float)
    return Products(sums.reshape(*sums.shape[:2], -1), sizes.sum(axis=2), n_cells, 0 * n_cells)


def target_features(encoding: Encoding) -> Floats:
    """By [row, feature]."""
    values = encoding.rows.values[-1]
    if encoding.rows.is_discrete or encoding.has_classes:
        return _indicators(values.astype(np.intp))
    return values[:, None] if encoding.target_vectors is None else encoding.target_vectors.T


def is_tied(encoding: Encoding, source: int) -> bool:
    """Among real rows. Such a source is not Gaussian, and the copula jitters it."""
    return not (encoding.rows.is_discrete or encoding.dataset.columns[source].looks_continuous)


class _Context(NamedTuple):
    """What is known, by row."""

    cells: Ints
    slices: Ints  # Residuals are about their means. They are the cells, or thin parts of them.
    terms: Floats  # by [row, term]: what is regressed out in each cell


class RowResiduals:
    """For residuals given measurements, which no table holds."""

    def __init__(self, encoding: Encoding, units: Units) -> None:
        self._encoding, self._rows, self._units = encoding, encoding.rows, units
        self._target = target_features(encoding)
        self._strata: Ints = encoding.dataset.strata.astype(np.intp)
        self._covariates = [ranks(column) for column in encoding.dataset.continuous_covariates]
        self._terms = np.empty((len(self._strata), 0))
        if self._rows.terms is not None:
            self._terms = self._rows.terms.T
        elif self._covariates:
            places = np.transpose([(own + 0.5) / (own.max() + 1) for own in self._covariates])
            self._terms = np.hstack([scores := special.ndtri(places), scores**2])

    def products(self, tested: list[int], known: int | None) -> Products:
        """Of one pair."""
        columns = tested if known is None else [*tested, known]
        own = np.flatnonzero(self._rows.is_present(np.array(columns)).all(axis=0))
        context, counts = self._context(known, own), self._rows.counts[own].astype(float)
        values = self._rows.values[tested][:, own]
        if self._rows.is_discrete:
            codes = np.ravel_multi_index(tuple(values), values.max(axis=1).astype(int) + 1)
            values = _indicators(codes).T
        both = _scaled_residuals(np.hstack([values.T, self._target[own]]), context, counts)
        of_sources, of_target = np.hsplit(both, [len(values)])

        units, n_units = self._units.labels[own].astype(np.intp), self._units.n_units
        n_cells = int(context.cells.max()) + 1
        labels = units * n_cells + context.cells
        sums = [_sums(of_sources, labels, counts * y, n_units * n_cells) for y in of_target.T]
        return Products(
            sums=np.hstack(sums).reshape(1, n_units, -1),
            sizes=np.bincount(units, counts, n_units).astype(float)[None],
            n_fitted=np.array([n_cells * (1.0 + context.terms.shape[1])]),
            n_slices=np.array([context.slices.max() + 1.0 - n_cells]),
        )

    def _context(self, known: int | None, own: Ints) -> _Context:
        cells, terms = self._strata[own], self._terms[own]
        if not self._rows.is_discrete:
            if known is not None and is_tied(self._encoding, known):
                column, n_bins = (
                    self._encoding.dataset.columns[known],
                    np.full(cells.max() + 1, MIN_BINS),
                )
                bins = quantile_bins(column.take(own), cells, self._rows.counts[own], n_bins)
                cells = _renumbered(cells * MIN_BINS + bins)
                return _Context(cells, _slices(cells, ranks(column)[own]), terms)
            if known is not None:
                terms = np.column_stack([terms, self._rows.values[known, own]])
            return _Context(cells := _renumbered(cells), cells, terms)
        key = self._covariates[0] if self._covariates else None
        if known is not None:
            codes = self._rows.values[known, own]
            cells = cells * (int(codes.max()) + 1) + codes
            if self._encoding.bins[known]:
                key = ranks(self._encoding.dataset.columns[known])
        cells = _renumbered(cells)
        return _Context(cells, cells if key is None else _slices(cells, key[own]), terms)


def _slices(cells: Ints, key: Ints) -> Ints:
    """Each cell is cut along the key into parts of a few rows. Equal values stay together."""
    sizes = np.bincount(cells)
    _, tied, n_tied = np.unique(
        cells * (key.max() + 1) + key, return_inverse=True, return_counts=True
    )
    places = (np.cumsum(n_tied) - (n_tied + 1) // 2)[tied] - (np.cumsum(sizes) - sizes)[cells]
    n_slices = (sizes // ROWS_PER_CELL).clip(1)
    firsts = np.cumsum(n_slices) - n_slices
    return _renumbered(firsts[cells] + places * n_slices[cells] // sizes[cells])


def _scaled_residuals(features: Floats, context: _Context, counts: Floats) -> Floats:
    centred = np.hstack([features, context.terms])
    centred -= _means(centred, context.slices, counts)[context.slices]
    residuals, terms = np.hsplit(centred, [features.shape[1]])
    for cell in range(context.cells.max() + 1 if terms.size else 0):
        own = np.flatnonzero(context.cells == cell)
        roots = np.sqrt(counts[own])[:, None]
        fit = np.linalg.lstsq(roots * terms[own], roots * residuals[own], rcond=None)[0]
        residuals[own] -= terms[own] @ fit
    variances = _means(residuals**2, context.cells, counts)
    variances[variances < LEAST_VARIANCE] = np.inf
    scales = np.sqrt(variances * np.sqrt(np.bincount(context.cells, counts))[:, None])
    return residuals / scales[context.cells]


def _means(values: Floats, labels: Ints, counts: Floats) -> Floats:
    sizes = np.bincount(labels, counts)
    return _sums(values, labels, counts, len(sizes)) / sizes[:, None]


def _sums(values: Floats, labels: Ints, weights: Floats, n_labels: int) -> Floats:
    shape, starts = (n_labels, len(labels)), np.arange(len(labels) + 1)
    return sparse.csc_array((np.ascontiguousarray(weights), labels, starts), shape) @ values


def _indicators(codes: Ints) -> Floats:
    codes = _renumbered(codes)
    return (codes[:, None] == np.arange(codes.max() + 1)).astype(float)


def _renumbered(labels: Ints) -> Ints:
    """From 0, with no number skipped."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
