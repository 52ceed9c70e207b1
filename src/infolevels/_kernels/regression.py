"""The information matrix of a regression with sparse features and a vector response."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from infolevels._core.arrays import Floats, Ints, aligned_zeros
from infolevels._core.jit import bare_kernel
from infolevels._kernels.float_stretches import add_scaled, padded

u64 = np.uint64

CELLS_AT_ONCE = 2**20  # A limit on memory.
# Nanoseconds, as measured with AVX2, that choose between two routes to the same sums. By entries: a
# product of two with one weight, or with more, and each of its weights.
NS_PER_PLAIN_PAIR, NS_PER_PAIR, NS_PER_WEIGHT = 0.55, 1.6, 0.09
# By matrices, for each distinct weight: a product of two cells, a cell, a sum and the overhead.
NS_PER_PRODUCT, NS_PER_CELL, NS_PER_SUM, NS_OF_OVERHEAD = 0.022, 2.2, 6.0, 30_000


def add_information(
    starts: Ints, features: Ints, values: Floats, weights: NDArray[np.float32], rows: Ints,
    products: Floats, intercepts: Floats,
) -> None:  # fmt: skip
    """Add each row's `weights`, times each product of two of its features, to `products`.

    The first three arguments are a CSR matrix, sorted within rows. Each row ends in a 1 for its
    stratum's intercept. Only `products[f, g]` with f ≤ g is filled, and an intercept's product with
    itself goes to `intercepts[stratum]`. A row's weights are a flattened symmetric matrix.
    """
    n_rows, (_, width, n_weights) = len(rows), products.shape
    n_pairs = n_rows * (len(values) / len(weights)) ** 2 / 2
    each = NS_PER_PLAIN_PAIR if n_weights == 1 else NS_PER_PAIR + NS_PER_WEIGHT * n_weights
    of_one_weight = n_rows * width * (NS_PER_PRODUCT * width + NS_PER_CELL) + NS_PER_SUM * width**2
    by_matrices = (n_weights + n_weights**0.5) / 2 * (of_one_weight + NS_OF_OVERHEAD)
    is_dense = by_matrices + 10 * NS_OF_OVERHEAD < each * n_pairs
    add = add_by_matrices if is_dense else add_by_entries
    add(starts, features, values, weights, rows, products, intercepts)


def add_by_matrices(
    starts: Ints, features: Ints, values: Floats, weights: NDArray[np.float32], rows: Ints,
    products: Floats, intercepts: Floats,
) -> None:  # fmt: skip
    """Rows whose weight has one sign give a matrix times its transpose, which is half the work."""
    n_features, width, n_weights = products.shape
    matrix = sparse.csr_array((values, features, starts), (len(weights), width))
    distinct, places = _triangle(math.isqrt(n_weights))
    sums, at_once = np.zeros((len(distinct), width, width)), 1 + CELLS_AT_ONCE // width
    for start in range(0, len(rows), at_once):
        dense = matrix[some := rows[start : start + at_once]].toarray()
        by_weight = weights[some][:, distinct].T.astype(np.float64, "C")
        for total, own in zip(sums, by_weight, strict=True):
            for has_sign, add in ((own > 0, np.add), (own < 0, np.subtract)):
                if len(scaled := dense[has_sign]):
                    scaled *= np.sqrt(np.abs(own[has_sign]))[:, None]
                    add(total, scaled.T @ scaled, out=total)
    for feature in range(n_features):
        products[feature, feature:] += sums[places, feature, feature:].T
    intercepts += np.diagonal(sums, axis1=1, axis2=2)[places, n_features:].T


def add_by_entries(
    starts: Ints, features: Ints, values: Floats, weights: NDArray[np.float32], rows: Ints,
    products: Floats, intercepts: Floats,
) -> None:  # fmt: skip
    if (size := math.isqrt(weights.shape[1])) == 1:
        flat = products.reshape(products.shape[:2]), intercepts.ravel()
        _add_numbers(starts, features, values, weights.ravel(), rows, *flat)
        return
    distinct, places = _triangle(size)
    distinct = np.resize(distinct, padded(len(distinct), np.float64))
    n_features, width, _ = products.shape
    n_sums = n_features * width + len(intercepts)
    sums, own = aligned_zeros((n_sums, len(distinct)), np.float64), np.empty(len(distinct))
    _add_vectors(starts, features, values, weights, rows, distinct, n_features, width, own, sums)
    products += sums[: -len(intercepts)].take(places, axis=1).reshape(products.shape)
    intercepts += sums[-len(intercepts) :, places]


@cache
def _triangle(size: int) -> tuple[Ints, Ints]:
    """In a flattened symmetric matrix: the distinct entries' places, and which of those each is."""
    first, second = np.triu_indices(size)
    places = np.empty((size, size), np.intp)
    places[first, second] = places[second, first] = np.arange(len(first))
    return first * size + second, places.ravel()


@bare_kernel
def _add_numbers(
    starts: Ints, features: Ints, values: Floats, weights: NDArray[np.float32], rows: Ints,
    products: Floats, intercepts: Floats,
) -> None:  # fmt: skip
    """Two entries at a time share one loop over those that follow."""
    one = u64(1)
    for row in rows:
        weight, first, last = weights[row], u64(starts[row]), u64(starts[row + 1] - 1)
        intercepts[u64(features[last] - len(products))] += weight
        if (last - first) & one:
            last_feature = products[u64(features[last - one])]
            scaled = values[last - one] * weight
            last_feature[u64(features[last - one])] += scaled * values[last - one]
            last_feature[u64(features[last])] += scaled
        while first + one < last:
            line, next_line = products[u64(features[first])], products[u64(features[first + one])]
            scaled, next_scaled = values[first] * weight, values[first + one] * weight
            line[u64(features[first])] += scaled * values[first]
            for second in range(first + one, last + one):
                feature, value = u64(features[second]), values[second]
                line[feature] += scaled * value
                next_line[feature] += next_scaled * value
            first += u64(2)


@bare_kernel
def _add_vectors(
    starts: Ints, features: Ints, values: Floats, weights: NDArray[np.float32], rows: Ints,
    distinct: Ints, n_features: int, width: int, own: Floats, sums: Floats,
) -> None:  # fmt: skip
    """`sums` holds the products and then the intercepts, for the `distinct` weights."""
    size = len(own)
    for row in rows:
        for at in range(u64(size)):
            own[at] = weights[row, u64(distinct[at])]
        last = u64(starts[row + 1] - 1)
        add_scaled(sums, (n_features * (width - 1) + features[last]) * size, own, 0, 1, size)
        for first in range(u64(starts[row]), last):
            line, value = features[first] * width, values[first]
            for second in range(first, last + u64(1)):
                to = (line + features[second]) * size
                add_scaled(sums, to, own, 0, value * values[second], size)


@bare_kernel
def add_by_label(
    starts: Ints, features: Ints, values: Floats, labels: Ints, vectors: Floats, sums: Floats
) -> None:
    """Add each row's vector, times each of its features, to `sums[label, feature]`."""
    _, width, size = sums.shape
    for row in range(len(labels)):
        first = labels[row] * width
        for at in range(u64(starts[row]), u64(starts[row + 1])):
            add_scaled(sums, (first + features[at]) * size, vectors, row * size, values[at], size)
