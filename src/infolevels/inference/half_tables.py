"""A subset's table, too large to fill, as a few products of a function of each of its halves.

With one half's patterns as rows and the other's as columns, a parity or a sum modulo q is a matrix
of low rank, however its symbols are labelled. Its leading singular vectors pool what single cells
could not show.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import linalg

from infolevels._core.arrays import Floats, Ints

# A sum modulo q has rank q - 1, and a response has at most 64 states.
MAX_RANK = 64
FIRST_RANK = 4
# Sparse noise passes the edge of dense noise by up to about this factor.
EDGE_MARGIN = 1.2


def patterns(codes: Ints) -> Ints:
    """Numbers each row's pattern in `codes[member, row]`. With no members, there is one."""
    numbers = np.zeros(codes.shape[1], np.intp)
    for column in codes:
        numbers = numbers * (int(column.max()) + 1) + column
        if numbers.max() >= len(numbers):
            numbers = pd.factorize(numbers)[0]
    return numbers


def leading_factors(
    table: sparse.csr_array, row_variances: Floats, column_variances: Floats
) -> tuple[Floats, Floats]:
    """Factors, by [row or column, rank], whose product is about table / its entries' variances.

    The entries of `table` are sums of residuals, and the variances are those of its rows' and
    columns' sums. The factors are those that stand above the edge of the singular values of noise
    (Marchenko and Pastur), and at least one.
    """
    # One is what a rare event adds, and keeps a nearly empty pattern from leading.
    rows, columns = (row_variances + 1) ** -0.5, (column_variances + 1) ** -0.5
    total = float(row_variances.sum()) + 1
    standard = sparse.csr_array(table.multiply(rows[:, None]).multiply(columns)) * total**0.5
    edge = EDGE_MARGIN * sum(np.count_nonzero(v) ** 0.5 for v in (row_variances, column_variances))
    rank = FIRST_RANK
    while True:
        left, values, right = _singular_vectors(standard, rank)
        if values[-1] < edge or len(values) >= min(MAX_RANK, *table.shape):
            break
        rank *= 4
    kept = slice(max(1, np.count_nonzero(values > edge)))
    weights = values[kept] * total**0.5
    return rows[:, None] * left[:, kept] * weights, columns[:, None] * right[kept].T


def _singular_vectors(matrix: sparse.csr_array, rank: int) -> tuple[Floats, Floats, Floats]:
    """At least so many if there are that many, largest first."""
    if min(matrix.shape) <= 2 * rank or not matrix.count_nonzero():
        return np.linalg.svd(matrix.toarray(), full_matrices=False)
    start = np.random.default_rng(0).normal(size=min(matrix.shape))
    left, values, right = linalg.svds(matrix, rank, tol=1e-2, v0=start)
    order = np.argsort(-values)
    return left[:, order], values[order], right[order]
