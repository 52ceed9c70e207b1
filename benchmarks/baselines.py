"""What one would write in NumPy, at its best: contiguous columns, small codes, large batches."""

import numpy as np


def _entropy(codes: np.ndarray) -> float:
    counts = np.bincount(codes)
    shares = counts[counts > 0] / len(codes)
    return float(-shares @ np.log(shares))


def pattern_codes(columns: np.ndarray, subset: np.ndarray, n_states: int) -> np.ndarray:
    """With room for a binary target."""
    dtype = np.min_scalar_type(2 * n_states ** len(subset) - 1)
    codes = columns[subset[0]].astype(dtype, copy=False)
    for variable in subset[1:]:
        codes = codes * dtype.type(n_states) + columns[variable]
    return codes


def entropies(columns: np.ndarray, subsets: list[np.ndarray], n_states: int) -> np.ndarray:
    return np.array([_entropy(pattern_codes(columns, subset, n_states)) for subset in subsets])


def informations(
    columns: np.ndarray, subsets: list[np.ndarray], n_states: int, target: np.ndarray
) -> np.ndarray:
    """About a binary target, from one `bincount` a subset."""
    found = []
    for subset in subsets:
        codes = pattern_codes(columns, subset, n_states) * np.uint8(2) + target
        joint = np.bincount(codes, minlength=2 * n_states ** len(subset)).reshape(-1, 2) / len(
            codes
        )
        expected = joint.sum(axis=1, keepdims=True) * joint.sum(axis=0)
        found.append(joint[joint > 0] @ np.log(joint[joint > 0] / expected[joint > 0]))
    return np.array(found)


def gains_among_gaps(columns: np.ndarray, subsets: list[np.ndarray], n_states: int) -> np.ndarray:
    """The mean conditional MI within each triple. A gap is the last of the `n_states`."""
    found = []
    for subset in subsets:
        counts = np.bincount(pattern_codes(columns, subset, n_states), minlength=n_states**3)
        joint = counts.reshape([n_states] * 3)[:-1, :-1, :-1]
        joint = joint / joint.sum()
        margins = [joint, *map(joint.sum, (0, 1, 2, (0, 1), (0, 2), (1, 2)))]
        entropy = np.array([-p[p > 0] @ np.log(p[p > 0]) for p in margins])
        found.append((2 * entropy[1:4].sum() - entropy[4:].sum()) / 3 - entropy[0])
    return np.array(found)


def gaussian_entropies(covariance: np.ndarray, subsets: np.ndarray) -> np.ndarray:
    """Of subsets of one size, by batched Cholesky."""
    factors = np.linalg.cholesky(covariance[subsets[:, :, None], subsets[:, None, :]])
    halved_logs = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
    return halved_logs + subsets.shape[1] * 0.5 * np.log(2 * np.pi * np.e)
