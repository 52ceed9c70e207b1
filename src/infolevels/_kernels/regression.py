"""The information matrix of a regression with sparse features and a vector response."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import bare_kernel

u64 = np.uint64

CELLS_AT_ONCE = 2**20  # A limit on memory.
# Nanoseconds, as measured with AVX2, that choose between two routes to the same sums. By entries: a
# product of two with one weight, or with more, and each of its weights.
NS_PER_PLAIN_PAIR, NS_PER_PAIR, NS_PER_WEIGHT = 0.8, 2.0, 0.27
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
    first, second = np.triu_indices(size := math.isqrt(n_weights))
    sums, at_once = np.zeros((len(first), width, width)), 1 + CELLS_AT_ONCE // width
    for start in range(0, len(rows), at_once):
        dense = matrix[some := rows[start : start + at_once]].toarray()
        distinct = weights[some][:, first * size + second].T.astype(np.float64, "C")
        for total, own in zip(sums, distinct, strict=True):
            for has_sign, add in ((own > 0, np.add), (own < 0, np.subtract)):
                if len(scaled := dense[has_sign]):
                    scaled *= np.sqrt(np.abs(own[has_sign]))[:, None]
                    add(total, scaled.T @ scaled, out=total)
    places = np.empty((size, size), np.intp)
    places[first, second] = places[second, first] = np.arange(len(first))
    for feature in range(n_features):
        products[feature, feature:] += sums[places.ravel(), feature, feature:].T
    intercepts += np.diagonal(sums, axis1=1, axis2=2)[places.ravel(), n_features:].T


@bare_kernel
def add_by_entries(
    starts: Ints, features: Ints, values: Floats, weights: NDArray[np.float32], rows: Ints,
    products: Floats, intercepts: Floats,
) -> None:  # fmt: skip
    n_features, n_weights = len(products), u64(weights.shape[1])
    for row in rows:
        own, last = weights[row], u64(starts[row + 1] - 1)
        for w in range(n_weights):
            intercepts[u64(features[last] - n_features), w] += own[w]
        for first in range(u64(starts[row]), last):
            line = products[u64(features[first])]
            if n_weights == 1:
                scaled = values[first] * own[0]
                for second in range(first, last + u64(1)):
                    line[u64(features[second]), 0] += scaled * values[second]
                continue
            for second in range(first, last + u64(1)):
                product, feature = values[first] * values[second], u64(features[second])
                for w in range(n_weights):
                    line[feature, w] += product * own[w]


@bare_kernel
def add_by_label(
    starts: Ints, features: Ints, values: Floats, labels: Ints, vectors: Floats, sums: Floats
) -> None:
    """Add each row's vector, times each of its features, to `sums[label, feature]`."""
    size = u64(vectors.shape[1])
    for row in range(u64(len(labels))):
        own, vector = sums[u64(labels[row])], vectors[row]
        for entry in range(u64(starts[row]), u64(starts[row + u64(1)])):
            if size == 1:
                own[u64(features[entry]), 0] += values[entry] * vector[0]
                continue
            for at in range(size):
                own[u64(features[entry]), at] += values[entry] * vector[at]
