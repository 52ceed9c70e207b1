"""Maximum-entropy models of a whole small system, order by order."""

from functools import reduce

import numpy as np
from scipy import optimize, special

from infolevels._core.arrays import Floats

# Axes are transformed several at a time, by matrices up to this wide.
BLOCK_STATES = 32
MAX_ITERATIONS = 3000


def explained_dependence(joint: Floats, top: int, tolerance: float) -> Floats:
    """For orders 1 to `top`, the total correlation of the model with all of those marginals.

    A model is independence times the exponential of products of up to that many functions, one a
    column. Each column's functions are orthonormal under its marginal, which keeps the problem well
    conditioned, and one fast transform gives all of their means.
    """
    marginals = [
        np.moveaxis(joint, axis, 0).reshape(size, -1).sum(axis=1)
        for axis, size in enumerate(joint.shape)
    ]
    joint = joint[np.ix_(*[marginal > 0 for marginal in marginals])].ravel() / joint.sum()
    marginals = [marginal[marginal > 0] / marginal.sum() for marginal in marginals]
    log_base = reduce(np.add.outer, map(np.log, marginals)).ravel()
    orders = reduce(
        np.add.outer, [np.sign(np.arange(len(m), dtype=np.int16)) for m in marginals]
    ).ravel()
    bases = _blocks([_orthonormal(marginal) for marginal in marginals])
    means = _transform(joint, [basis.T for basis in bases])
    total = float(special.xlogy(joint, joint).sum() - joint @ log_base)

    explained, weights = [0.0], np.zeros(len(joint))
    for order in range(2, top + 1):
        if order == len(marginals) or total - explained[-1] < tolerance:
            explained.append(total)
            continue
        free = np.flatnonzero((orders > 0) & (orders <= order))

        def dual(values: Floats, free: np.ndarray = free) -> tuple[float, Floats]:
            weights[free] = values
            logs = log_base + _transform(weights, bases)
            model = np.exp(logs - (peak := logs.max()))
            slopes = _transform(model / model.sum(), [basis.T for basis in bases]) - means
            return peak + np.log(model.sum()) - values @ means[free], slopes[free]

        options = {"maxiter": MAX_ITERATIONS, "ftol": tolerance / 100, "gtol": 1e-8}
        fit = optimize.minimize(dual, weights[free], jac=True, method="L-BFGS-B", options=options)
        weights[free] = fit.x
        explained.append(max(explained[-1], min(-fit.fun, total)))
    return np.array(explained)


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
