"""A whole estimator in one module: plug-in entropies, with Miller and Madow's correction."""

import numpy as np

from infolevels.estimators.base import Estimator
from infolevels.estimators.registry import register


@register("toy")
class Toy(Estimator):
    def entropies(self, subsets):
        return np.array([self._entropy(subset) for subset in subsets])

    def _entropy(self, subset):
        cells = np.ravel_multi_index(self.rows.values[subset], self.n_states[subset])
        shares = np.bincount(cells, self.rows.counts) / self.rows.total
        shares = shares[shares > 0]
        return -shares @ np.log(shares) + (len(shares) - 1) / (2 * self.rows.total)
