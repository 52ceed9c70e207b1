"""A regression's features, with an intercept for each stratum, and its normal equations.

Coefficients are by [feature or stratum, statistic of the response].
"""

from collections.abc import Callable
from copy import copy
from functools import cache, lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack

from infolevels._core.arrays import Floats, Ints
from infolevels._kernels.regression import add_by_label, add_information
from infolevels._kernels.row_blocks import add_product, add_transposed_product, row_blocks

Weights = NDArray[np.float32]  # by [row, statistic, statistic]
Entries = tuple[Ints, Ints, Floats]  # of a CSR matrix

# With fewer rows, SciPy's products are quick enough to spare compiling the kernels.
MIN_ROWS_IN_BLOCKS = 16_384
# With no more cells, a dense matrix is about as quick as any kernel.
MAX_DENSE_CELLS = 2**15
RECENT_PRODUCTS = 4  # A limit on memory.


def indicators(labels: Ints, n_labels: int) -> sparse.csr_array:
    """By [row, label]: 1 under the row's own label."""
    values = np.ones(len(labels))
    starts = np.arange(len(labels) + 1, dtype=np.int32)
    return sparse.csr_array((values, labels.astype(np.int32), starts), (len(labels), n_labels))


def sums_by(labels: Ints, n_labels: int, values: Floats) -> Floats:
    """`values[row, ...]` summed over the rows with each label."""
    flat = values.reshape(len(values), -1)
    if flat.shape[1] <= 2:
        sums: np.ndarray = np.array([np.bincount(labels, column, n_labels) for column in flat.T]).T
    else:
        sums = indicators(labels, n_labels).T @ flat
    return sums.reshape(n_labels, *values.shape[1:])


class DesignMatrix:
    def __init__(
        self, features: sparse.csr_array | sparse.csc_array, strata: Ints, n_strata: int
    ) -> None:
        self.n_features, self.n_strata, self.strata = features.shape[1], n_strata, strata
        self.width = self.n_features + n_strata
        joined = sparse.hstack([features, indicators(strata, n_strata).asformat(features.format)])
        self._matrix = matrix = joined.tocsr()
        starts, places = (
            each.astype(np.int32, copy=False) for each in (matrix.indptr, matrix.indices)
        )
        self._entries: Entries = starts, places, matrix.data
        self._dense = matrix.toarray() if len(strata) * self.width <= MAX_DENSE_CELLS else None
        self._transposed, self.n_entries = matrix.T, matrix.nnz
        self._unused: Ints = np.zeros(0, np.intp)
        # Copies made `without` some features share these.
        self._products = partial(_products, self._entries, self._dense, self.n_features, n_strata)
        self._blocks = cache(partial(row_blocks, joined))
        self._plain_products = lru_cache(RECENT_PRODUCTS)(partial(_plain_products, self._products))

    @property
    def n_used(self) -> int:
        return self.n_features - len(self._unused)

    def without(self, features: Ints) -> "DesignMatrix":
        """As if these features were 0. It shares this one's memory."""
        other = copy(self)
        other._unused = features
        return other

    def with_features(self, more: Floats) -> "DesignMatrix":
        features = sparse.hstack(
            [self._matrix[:, : self.n_features], sparse.csr_array(more)], "csr"
        )
        return DesignMatrix(features, self.strata, self.n_strata).without(self._unused)

    def times(self, coefficients: Floats) -> Floats:
        if not self._suits_blocks(coefficients):
            return self._matrix @ coefficients
        values = np.zeros((len(self.strata), *coefficients.shape[1:]))
        add_product(*self._blocks(), np.ascontiguousarray(coefficients.ravel()), values.ravel())
        return values

    def transposed_times(self, values: Floats) -> Floats:
        if self._suits_blocks(values):
            sums = np.zeros((self.width, *values.shape[1:]))
            add_transposed_product(*self._blocks(), values.ravel(), sums.ravel())
        else:
            sums = self._transposed @ values
        sums[self._unused] = 0
        return sums

    def transposed_times_by(self, labels: Ints, n_labels: int, values: Floats) -> Floats:
        """The same for the rows with each label, by [feature or stratum, value, label]."""
        vectors = np.ascontiguousarray(values.reshape(len(labels), -1), np.float64)
        if self._dense is not None and vectors.shape[1] == 1:
            sums = sums_by(labels, n_labels, self._dense * vectors)[:, :, None]
        else:
            sums = np.zeros((n_labels, self.width, vectors.shape[1]))
            add_by_label(*self._entries, labels.astype(np.intp, copy=False), vectors, sums)
        sums = sums.transpose(1, 2, 0)
        sums[self._unused] = 0
        return sums

    def products(self, weights: Weights, rows: Ints) -> tuple[Floats, Floats]:
        """Over these rows, as `Information` takes them."""
        if len(rows) and all(
            (weights[some] == weights[rows[0]]).all() for some in (rows[-9:], rows)
        ):
            products, intercepts = self.plain_products(rows)  # As at the start of a fit.
            return products * weights[rows[0]], intercepts * weights[rows[0]]
        return self._of_used(*self._products(weights, rows))

    def plain_products(self, rows: Ints) -> tuple[Floats, Floats]:
        """The same with weights of 1."""
        is_used = np.zeros(len(self.strata), bool)
        is_used[rows] = True
        products, intercepts = self._plain_products(is_used.tobytes())
        return self._of_used(products.copy(), intercepts)

    def _of_used(self, products: Floats, intercepts: Floats) -> tuple[Floats, Floats]:
        products[self._unused] = products[:, self._unused] = 0
        return products, intercepts

    def _suits_blocks(self, vectors: Floats) -> bool:
        is_single = vectors.size == len(vectors) and vectors.dtype == np.float64
        return is_single and len(self.strata) >= MIN_ROWS_IN_BLOCKS


def _products(
    entries: Entries, dense: Floats | None, n_features: int, n_strata: int, weights: Weights,
    rows: Ints,
) -> tuple[Floats, Floats]:  # fmt: skip
    size, width = weights.shape[1], n_features + n_strata
    if dense is not None and size == 1:
        chosen = dense.take(rows, axis=0)
        every = chosen.T @ (chosen * weights[rows, 0])
        of_features, of_strata = np.triu(every[:n_features]), every.diagonal()[n_features:]
        return of_features[:, :, None, None], of_strata[:, None, None]
    products, intercepts = np.zeros((n_features, width, size**2)), np.zeros((n_strata, size**2))
    add_information(*entries, weights.reshape(-1, size**2), rows, products, intercepts)
    return products.reshape(n_features, width, size, size), intercepts.reshape(-1, size, size)


def _plain_products(
    products: Callable[[Weights, Ints], tuple[Floats, Floats]], is_used: bytes
) -> tuple[Floats, Floats]:
    ones = np.ones((len(is_used), 1, 1), np.float32)
    rows = np.flatnonzero(np.frombuffer(is_used, bool))
    return products(ones, rows)


class Information:
    """The matrix Σ features ⊗ weights ⊗ features, plus a ridge, ready to solve with.

    No row is in two strata, so their intercepts are eliminated first, however many they are.
    """

    def __init__(self, products: Floats, intercepts: Floats, ridge: float) -> None:
        n_features, size = len(products), products.shape[2]
        self._n_features, n = n_features, n_features * size
        # Weights in single precision are this far from positive semi-definite.
        ridge += 1e-6 * max(intercepts.max(), products.max(initial=0)) * (size > 1)
        intercepts = intercepts + ridge * np.eye(size)
        self._inverses = 1 / intercepts if size == 1 else np.linalg.inv(intercepts)
        if not n_features:
            return
        among, cross = products[:, :n_features], products[:, n_features:]

        def flat(blocks: Floats) -> Floats:
            return blocks.transpose(0, 2, 1, 3).reshape(n, blocks.shape[1] * size)

        self._eliminated = flat(_block_products(cross, self._inverses))
        reduced = flat(among) - self._eliminated @ flat(cross).T
        reduced.flat[:: n + 1] += ridge
        # It reads only the triangle that was filled, and SciPy's wrapper takes as long as it does.
        self._factor, failure = lapack.dpotrf(reduced.T, lower=True, clean=False, overwrite_a=True)
        if failure:
            raise np.linalg.LinAlgError("The information is not positive definite.")

    def solve(self, right: Floats) -> Floats:
        """`right` has the shape of coefficients, and perhaps one more axis."""
        stacked = right.reshape(*right.shape[:2], -1)
        of_features, of_strata = stacked[: self._n_features], stacked[self._n_features :]
        intercepts = _block_products(self._inverses, of_strata)
        if not self._n_features:
            return intercepts.reshape(right.shape)
        n_columns = stacked.shape[2]
        reduced = of_features.reshape(-1, n_columns)
        reduced = reduced - self._eliminated @ of_strata.reshape(-1, n_columns)
        slopes = lapack.dpotrs(self._factor, reduced, lower=True)[0]
        intercepts = intercepts.reshape(-1, n_columns) - self._eliminated.T @ slopes
        return np.concatenate([slopes, intercepts]).reshape(right.shape)


def _block_products(left: Floats, right: Floats) -> Floats:
    """`matmul` is very slow on a stack of single numbers."""
    return left * right if left.shape[-1] == 1 else left @ right
