"""Maximum-entropy models of a whole small system, order by order."""

from functools import reduce
from itertools import repeat

import numpy as np
from scipy import linalg, optimize, special

from infolevels._core.arrays import Floats, Ints

# Axes are transformed several at a time, by matrices up to this wide.
BLOCK_STATES = 32
MAX_ITERATIONS = 3000

# The rest choose the coordinates that a fit moves in, which do not change its optimum.
# A curvature comes from up to so many patterns a parameter, plus this share of independence's.
PATTERNS_PER_PARAMETER, RIDGE = 16, 0.003
# An iteration costs as much as so many products for each state, and for so many more in overhead.
PRODUCTS_PER_STATE, OVERHEAD_STATES = 400, 4000
MAX_WHITENED_PARAMETERS, VALUES_AT_ONCE = 4096, 2**20  # Limits on memory.


def explained_dependence(joint: Floats, top: int, tolerance: float) -> Floats:
    """For orders 1 to `top`, the total correlation of the model with all of those marginals."""
    model, explained = _Model(joint), [0.0]
    for order in range(2, top + 1):
        if order == joint.ndim or model.total - explained[-1] < tolerance:
            explained.append(model.total)
        else:
            explained.append(max(explained[-1], min(model.fit(order, tolerance), model.total)))
    return np.array(explained)


class _Model:
    """Independence times the exponential of products of functions, one a column.

    Each column's functions are orthonormal under its marginal, and one fast transform gives all of
    their means. Each order's fit starts from the last one's weights.
    """

    def __init__(self, joint: Floats) -> None:
        marginals = [
            np.moveaxis(joint, axis, 0).reshape(size, -1).sum(axis=1)
            for axis, size in enumerate(joint.shape)
        ]
        joint = joint[np.ix_(*[marginal > 0 for marginal in marginals])].ravel() / joint.sum()
        marginals = [marginal[marginal > 0] / marginal.sum() for marginal in marginals]
        self._log_base = reduce(np.add.outer, map(np.log, marginals)).ravel()
        self._orders = reduce(
            np.add.outer, [np.sign(np.arange(len(m), dtype=np.int16)) for m in marginals]
        ).ravel()
        self._bases = _blocks([_orthonormal(marginal) for marginal in marginals])
        self._joint, self._means = joint, self._means_under(joint)
        self._weights = np.zeros(len(joint))
        self.total = float(special.xlogy(joint, joint).sum() - joint @ self._log_base)

    def fit(self, order: int, tolerance: float) -> float:
        """The total correlation that products of up to this many functions explain.

        Strong dependence makes the problem ill conditioned. So once the iterations have cost a
        quarter of what the curvature would, they go on in coordinates that whiten it.
        """
        free = np.flatnonzero((self._orders > 0) & (self._orders <= order))
        n, n_plain = len(free), MAX_ITERATIONS
        if n <= MAX_WHITENED_PARAMETERS:
            n_patterns = min(int(np.count_nonzero(self._joint)), PATTERNS_PER_PARAMETER * n)
            each = PRODUCTS_PER_STATE * (len(self._joint) + OVERHEAD_STATES)
            n_plain = min(n_plain, 5 + (n_patterns + n // 3) * n**2 // (4 * each))
        fit = self._improve(free, None, n_plain, tolerance)
        if fit.nit == n_plain < MAX_ITERATIONS:
            fit = self._improve(free, self._root_of_curvature(free), MAX_ITERATIONS, tolerance)
        return float(-fit.fun)

    def _improve(
        self, free: Ints, root: Floats | None, n_iterations: int, tolerance: float
    ) -> optimize.OptimizeResult:
        weights, start, means = self._weights, self._weights[free], self._means[free]

        def solved(vector: Floats, *, transposed: bool = False) -> Floats:
            return vector if root is None else linalg.blas.dtrsv(root, vector, trans=transposed)

        def dual(step: Floats) -> tuple[float, Floats]:
            weights[free] = values = start + solved(step)
            logs = _transform(weights, self._bases)
            logs += self._log_base
            logs -= (peak := logs.max())
            total = (model := np.exp(logs, out=logs)).sum()
            slopes = self._means_under(model)[free] / total - means
            return peak + np.log(total) - values @ means, solved(slopes, transposed=True)

        options = {"maxiter": n_iterations, "ftol": tolerance / 100, "gtol": 1e-8}
        options["maxcor"] = 10 if root is None else 30  # A costlier step repays a longer memory.
        origin = np.zeros(len(free))
        fit = optimize.minimize(dual, origin, jac=True, method="L-BFGS-B", options=options)
        weights[free] = start + solved(fit.x)
        return fit

    def _means_under(self, chances: Floats) -> Floats:
        return _transform(chances, [basis.T for basis in self._bases])

    def _root_of_curvature(self, free: Ints) -> Floats:
        """The upper Cholesky factor of the products' covariance in the table."""
        n, patterns = len(free), np.flatnonzero(self._joint)
        chances = self._joint[patterns]
        if len(patterns) > (n_drawn := PATTERNS_PER_PARAMETER * n):
            drawn = np.searchsorted(np.cumsum(chances), (np.arange(n_drawn) + 0.5) / n_drawn)
            patterns, counts = np.unique(patterns[drawn], return_counts=True)
            chances = counts / n_drawn
        shape = [len(basis) for basis in self._bases]
        functions = [*map(np.take, self._bases, np.unravel_index(free, shape), repeat(1))]
        curvature, means, at_once = RIDGE * np.eye(n), np.zeros(n), 1 + VALUES_AT_ONCE // n
        for first in range(0, len(patterns), at_once):
            roots = np.sqrt(chances[first : first + at_once])
            states = np.unravel_index(patterns[first : first + at_once], shape)
            products = reduce(np.multiply, map(np.take, functions, states, repeat(0)))
            products *= roots[:, None]
            curvature += products.T @ products
            means += roots @ products
        curvature[np.diag_indices(n)] *= 1 + 1e-9  # Rare states can drown the ridge in rounding.
        curvature -= np.outer(means, means)
        return linalg.cholesky(curvature.T, overwrite_a=True, check_finite=False)


def _orthonormal(marginal: Floats) -> Floats:
    """By [state, function]. The first function is constant."""
    roots = np.sqrt(marginal)[:, None]
    basis = np.linalg.qr(roots, mode="complete")[0] / roots
    return basis * np.sign(basis[0, 0])


def _blocks(bases: list[Floats]) -> list[Floats]:
    blocks = bases[:1]
    for basis in bases[1:]:
        if len(blocks[-1]) * len(basis) <= BLOCK_STATES:
            blocks[-1] = np.kron(blocks[-1], basis).astype(np.float64)
        else:
            blocks.append(basis)
    return blocks


def _transform(values: Floats, matrices: list[Floats]) -> Floats:
    """Apply each matrix along its axis. Every step moves the axis that it has done to the end."""
    for matrix in matrices:
        values = values.reshape(len(matrix), -1).T @ matrix.T
    return values.ravel()
