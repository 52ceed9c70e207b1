"""The same quantities, in nats, from the packages on PyPI.

Each function does the set-up, and returns a call that gives a value for every subset of one size,
in lexicographic order.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from benchmarks.baselines import pattern_codes

Call = Callable[[], np.ndarray]


def hoi_entropies(table: np.ndarray, order: int) -> Call:
    from hoi.metrics import Oinfo

    is_real = table.dtype.kind == "f"
    model = Oinfo(table - table.mean(axis=0) if is_real else table.astype(int), verbose="error")
    method = "gauss" if is_real else "binning"
    return lambda: np.log(2) * np.ravel(model.compute_entropies(method, order, order)[0])


def thoi_entropies(table: np.ndarray, order: int) -> Call:
    """By way of the total correlation, which is one of the four measures that it gives."""
    from thoi.measures.gaussian_copula import multi_order_measures

    covariance = np.cov(table.T)
    singles = 0.5 * np.log(2 * np.pi * np.e * np.diag(covariance))
    summed = singles[list(combinations(range(len(singles)), order))].sum(axis=1)

    def call() -> np.ndarray:
        measures = multi_order_measures(
            covariance, order, order, covmat_precomputed=True,
            batch_data_collector=lambda nplets, measures, batch: measures[:, 0, 0].numpy(),
            batch_aggregation=np.concatenate,
        )  # fmt: skip
        return summed - measures

    return call


def dit_entropies(table: np.ndarray, order: int) -> Call:
    """From a joint distribution that is built beforehand, and not timed."""
    import dit

    patterns, counts = np.unique(table, axis=0, return_counts=True)
    joint = dit.Distribution(list(map(tuple, patterns.tolist())), counts / len(table))
    subsets = list(combinations(range(table.shape[1]), order))
    return lambda: np.log(2) * np.array([dit.shannon.entropy(joint, list(s)) for s in subsets])


def sklearn_informations(table: np.ndarray, order: int, target: np.ndarray) -> Call:
    from sklearn.metrics import mutual_info_score

    columns, n_states = np.ascontiguousarray(table.T), int(table.max()) + 1
    subsets = np.array(list(combinations(range(len(columns)), order)))
    return lambda: np.array(
        [mutual_info_score(pattern_codes(columns, subset, n_states), target) for subset in subsets]
    )
