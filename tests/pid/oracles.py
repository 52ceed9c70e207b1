"""BROJA's atoms by other means than the library's, in bits, for distributions by [a, b, y]."""

import numpy as np
import pandas as pd
from scipy import special

ATOMS = ["redundancy", "unique_1", "unique_2", "synergy"]


def random_distribution(shape, empty_share, rng):
    joint = rng.exponential(size=shape) * (rng.random(shape) >= empty_share)
    joint.flat[rng.integers(joint.size)] += not joint.any()
    return joint / joint.sum()


def as_table(joint):
    cells = np.argwhere(joint > 0)
    return pd.DataFrame(cells, columns=["a", "b", "y"]).assign(p=joint[joint > 0])


def information(joint):
    """Between the last axis and the rest."""
    joint = joint.reshape(-1, joint.shape[-1])
    return special.rel_entr(joint, np.outer(joint.sum(1), joint.sum(0))).sum() / np.log(2)


def atoms_from_union(joint, union):
    first, second = information(joint.sum(1)), information(joint.sum(0))
    whole = information(joint)
    return np.array([first + second - union, union - second, union - first, whole - union])


def cone_program(joint):
    """The definition, as an exponential-cone program over the cells that can be filled."""
    import cvxpy as cp

    first, second = joint.sum(1), joint.sum(0)
    a, b, y = np.nonzero(first[:, None] * second)
    q, n_y = cp.Variable(len(y), nonneg=True), joint.shape[2]

    def summing(labels):
        return (np.unique(labels)[:, None] == labels).astype(float)

    margins = [
        summing(a * n_y + y) @ q == first[first > 0],
        summing(b * n_y + y) @ q == second[second > 0],
    ]
    by_pair = summing(a * joint.shape[1] + b)
    problem = cp.Problem(cp.Maximize(-cp.sum(cp.rel_entr(q, by_pair.T @ (by_pair @ q)))), margins)
    problem.solve(solver=cp.CLARABEL)
    return atoms_from_union(joint, (special.entr(first.sum(0)).sum() - problem.value) / np.log(2))


def roc_hull(joint):
    """For a binary target, the union is the channel whose ROC curve is the hull of the two."""
    points = {(0.0, 0.0)}
    for margin in (joint.sum(1), joint.sum(0)):
        steepest_first = np.argsort(np.arctan2(margin[:, 0], margin[:, 1]))
        points |= set(map(tuple, np.cumsum(margin[steepest_first], axis=0)))
    hull = []
    for point in map(np.array, sorted(points)):
        while len(hull) > 1 and np.linalg.det([hull[-1] - hull[-2], point - hull[-2]]) >= 0:
            hull.pop()
        hull.append(point)
    return atoms_from_union(joint, information(np.diff(hull, axis=0).clip(0)))
