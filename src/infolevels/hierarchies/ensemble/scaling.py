"""A map of the hierarchies, by classical multidimensional scaling of their distances."""

import numpy as np
from scipy import linalg

from infolevels._core.arrays import Floats

# Beyond so many, the others are placed by their distances from these: de Silva and Tenenbaum,
# "Sparse multidimensional scaling using landmark points".
MAX_LANDMARKS = 1000


def coordinates(distances: Floats) -> Floats:
    """By [hierarchy, axis], for the two axes of greatest spread."""
    n = min(len(distances), MAX_LANDMARKS)
    landmarks = np.linspace(0, len(distances) - 1, n).round().astype(np.intp)
    squares = distances[:, landmarks] ** 2
    squares -= squares[landmarks].mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    values, vectors = linalg.eigh(-squares[landmarks] / 2, subset_by_index=[n - 2, n - 1])
    is_real = values > 1e-12 * values[-1]
    points = (-squares / 2 @ (vectors * is_real / np.sqrt(np.where(is_real, values, 1))))[:, ::-1]
    # An axis has no direction of its own, so each points to its farthest hierarchy.
    return points * np.where(points[np.abs(points).round(9).argmax(axis=0), [0, 1]] < 0, -1, 1)
