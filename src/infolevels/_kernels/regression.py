"""The information matrix of a regression with sparse features and a vector response."""

import numpy as np
from numpy.typing import NDArray

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import bare_kernel

u64 = np.uint64


@bare_kernel
def add_information(
    starts: Ints, features: Ints, values: Floats, weights: NDArray[np.float32], rows: Ints,
    products: Floats, intercepts: Floats,
) -> None:  # fmt: skip
    """Add each row's `weights`, times each product of two of its features, to `products`.

    The first three arguments are a CSR matrix, sorted within rows. Each row ends in a 1 for its
    stratum's intercept. Only `products[f, g]` with f ≤ g is filled, and an intercept's product with
    itself goes to `intercepts[stratum]`.
    """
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
