"""Columns that are Gaussian within each class of a label, and what they tell about it.

The information is the label's entropy less the mean of -log p(class | row), so it cannot exceed
that entropy. A row that helped to fit the model is predicted too well, and one that was left out
too badly by as much, so the two losses are averaged. The densities are Student's predictive ones
(Geisser, "Posterior Odds for Multivariate Normal Classifications"), with which that also holds for
small classes, and leaving out a row has a closed form.
"""

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._kernels.class_losses import class_losses

VALUES_AT_ONCE = 2**18  # A limit on memory.
# Of a column's variance, added once to a scatter: a cell may be silent in some class.
RIDGE = 1e-6


class ClassModel:
    """A *chain* is a row of column numbers, and results are by [chain, each of its prefixes]."""

    def __init__(self, values: Floats, classes: Ints, counts: Floats, *, is_shared: bool) -> None:
        """`is_shared` says that the classes have one covariance. Each needs two rows."""
        self._values, self._classes, self._counts = np.ascontiguousarray(values), classes, counts
        self._is_shared, self._sizes = is_shared, np.bincount(classes, counts).astype(np.float64)
        self._priors = self._sizes / counts.sum()
        members = np.split(np.argsort(classes, kind="stable"), np.cumsum(np.bincount(classes))[:-1])
        self._means = np.array([values[:, own] @ counts[own] for own in members])
        self._means /= self._sizes[:, None]
        residuals = (values - self._means.T[:, classes]) * np.sqrt(counts)
        parts = [residuals] if is_shared else [residuals[:, own] for own in members]
        self._scatters = np.array([part @ part.T for part in parts]) + RIDGE * np.eye(len(values))
        self._freedom = np.array([np.sum(self._sizes - 1)]) if is_shared else self._sizes - 1

    def log_determinants(self, subsets: Ints) -> Floats:
        """Half that of the covariance, less its bias (Wishart), as a mean over the classes."""
        halves = self._halved_freedom(subsets.shape[1])
        biases = np.sum(special.digamma(halves) + np.log(2), axis=1) / 2
        weights = np.ones(1) if self._is_shared else self._priors
        return (np.linalg.slogdet(self._scatters_of(subsets))[1] / 2 - biases) @ weights

    def informations(self, chains: Ints, *, of_prefixes: bool) -> Floats:
        """Of every prefix, or else only of each whole chain."""
        if len(self._sizes) < 2:
            return np.zeros((len(chains), chains.shape[1] if of_prefixes else 1))
        n_chains = 1 + VALUES_AT_ONCE // (len(self._sizes) * chains.shape[1] ** 2)
        steps = slice(None) if of_prefixes else slice(-1, None)
        losses = [
            self._losses(chains[first : first + n_chains], steps)
            for first in range(0, len(chains), n_chains)
        ]
        found = special.entr(self._priors).sum() - np.concatenate(losses) / self._counts.sum()
        sizes = np.arange(1, chains.shape[1] + 1)[steps]
        return np.where(sizes < self._freedom.min(), found, np.nan)

    def _losses(self, chains: Ints, steps: slice) -> Floats:
        """Arrays here are by [chain, class, step]."""
        roots = np.linalg.cholesky(self._scatters_of(chains))
        whitening = np.linalg.inv(roots)
        centres = (whitening @ self._means[:, chains].swapaxes(0, 1)[..., None])[..., 0]
        log_roots = np.log(np.diagonal(roots, axis1=2, axis2=3)).cumsum(axis=2)
        weights = np.array([self._log_weights(chains.shape[1], lost) for lost in (0, 1)])
        powers = np.zeros_like(self._sizes) + (self._freedom + 1) / 2
        models = chains, whitening, centres, (weights - log_roots[:, None])[..., steps]
        rows = self._values, self._classes, self._counts
        return class_losses(*rows, self._sizes, powers, *map(np.ascontiguousarray, models))

    def _log_weights(self, n_columns: int, n_lost: int) -> Floats:
        """By [class, step]: the prior times the density's constant, with a row lost or not."""
        sizes = self._sizes[:, None] - n_lost
        factors = np.log(sizes / (sizes + 1)) / 2 + np.zeros(n_columns)
        if not self._is_shared:  # Otherwise this is the same for every class.
            factors += np.log(special.poch(self._halved_freedom(n_columns, n_lost), 0.5))
        return np.log(self._priors)[:, None] + factors.cumsum(axis=1)

    def _halved_freedom(self, n_columns: int, n_lost: int = 0) -> Floats:
        """By [class, column]: of its variance given those before it. NaN with too few rows."""
        freedom = self._freedom[:, None] - n_lost - np.arange(n_columns)
        return np.where(freedom > 0, freedom / 2, np.nan)

    def _scatters_of(self, subsets: Ints) -> Floats:
        return self._scatters[:, subsets[:, :, None], subsets[:, None, :]].swapaxes(0, 1)
