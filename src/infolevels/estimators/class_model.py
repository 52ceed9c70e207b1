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

VALUES_AT_ONCE = 2**16  # so that the temporaries stay in the cache
# Of a column's variance, added once to a scatter: a cell may be silent in some class.
RIDGE = 1e-6


class ClassModel:
    """A *chain* is a row of column numbers, and results are by [chain, each of its prefixes]."""

    def __init__(self, values: Floats, classes: Ints, counts: Floats, *, is_shared: bool) -> None:
        """`is_shared` says that the classes have one covariance. Each needs two rows."""
        self._values, self._classes, self._counts = values, classes, counts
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
        width = len(self._sizes) * chains.shape[1]
        n_rows = min(len(self._counts), max(64, VALUES_AT_ONCE // width))
        n_chains = max(1, VALUES_AT_ONCE // (width * n_rows))
        steps = slice(None) if of_prefixes else slice(-1, None)
        losses = [
            self._losses(chains[first : first + n_chains], steps, n_rows)
            for first in range(0, len(chains), n_chains)
        ]
        found = special.entr(self._priors).sum() - np.concatenate(losses) / self._counts.sum()
        sizes = np.arange(1, chains.shape[1] + 1)[steps]
        return np.where(sizes < self._freedom.min(), found, np.nan)

    def _losses(self, chains: Ints, steps: slice, n_rows: int) -> Floats:
        """Arrays here are by [chain, class, step, row]."""
        roots = np.linalg.cholesky(self._scatters_of(chains))
        whitening = np.linalg.inv(roots)
        centres = whitening @ self._means[:, chains].swapaxes(0, 1)[..., None]
        log_roots = np.log(np.diagonal(roots, axis1=2, axis2=3)).cumsum(axis=2)[:, :, steps, None]
        summing = np.tri(chains.shape[1])[steps]
        fitted, left_out = (self._log_weights(summing, lost) - log_roots for lost in (0, 1))
        sizes, powers = self._sizes[:, None, None], (self._freedom[:, None, None] + 1) / 2
        losses = np.zeros((len(chains), len(summing)))
        for first in range(0, len(self._counts), n_rows):
            rows = slice(first, first + n_rows)
            classes = self._classes[rows]
            offsets = whitening @ self._values[:, rows][chains][:, None] - centres
            distances = summing @ offsets**2
            scores = fitted - powers * np.log1p(sizes / (sizes + 1) * distances)
            own_score, others = _own(scores, classes), _others(scores, classes)

            stretch = (self._sizes / (self._sizes - 1))[classes]
            # The share of the scatter's determinant that is left without the row.
            kept = np.maximum(1 - stretch * _own(distances, classes), 1e-300)
            own_weight = left_out[..., 0][:, classes].swapaxes(1, 2)
            own_power = np.broadcast_to(powers.ravel(), self._sizes.shape)[classes] - 0.5
            if self._is_shared:  # Then the row leaves the other classes' covariance too.
                overlaps = summing @ (offsets * _own(offsets, classes)[:, None])
                distances += overlaps**2 * (stretch / kept)[:, None]
                scores = fitted - (powers - 0.5) * np.log1p(sizes / (sizes + 1) * distances)
                log_odds = own_weight + own_power * np.log(kept) - _others(scores, classes)
            else:
                log_odds = own_weight + (own_power - 0.5) * np.log(kept) - others
            both = self._loss(own_score - others, classes) + self._loss(log_odds, classes)
            losses += both @ self._counts[rows] / 2
        return losses

    def _log_weights(self, summing: Floats, n_lost: int) -> Floats:
        """By [class, step, 1]: the prior times the density's constant, with a row lost or not."""
        sizes = self._sizes[:, None] - n_lost
        factors = np.log(sizes / (sizes + 1)) / 2 + np.zeros(summing.shape[1])
        if not self._is_shared:  # Otherwise this is the same for every class.
            factors += np.log(special.poch(self._halved_freedom(summing.shape[1], n_lost), 0.5))
        return (np.log(self._priors)[:, None] + factors @ summing.T)[..., None]

    def _loss(self, log_odds: Floats, classes: Ints) -> Floats:
        """N rows cannot show a chance under 1 / N, so one outlier costs about log N at most."""
        doubt = 1 / self._counts.sum()
        posteriors = 1 / (1 + np.exp(np.minimum(-log_odds, 700)))
        return -np.log((1 - doubt) * posteriors + doubt * self._priors[classes])

    def _halved_freedom(self, n_columns: int, n_lost: int = 0) -> Floats:
        """By [class, column]: of its variance given those before it. NaN with too few rows."""
        freedom = self._freedom[:, None] - n_lost - np.arange(n_columns)
        return np.where(freedom > 0, freedom / 2, np.nan)

    def _scatters_of(self, subsets: Ints) -> Floats:
        return self._scatters[:, subsets[:, :, None], subsets[:, None, :]].swapaxes(0, 1)


def _own(values: Floats, classes: Ints) -> Floats:
    """By [chain, step, row]: those of each row's own class."""
    return np.moveaxis(values[:, classes, :, np.arange(len(classes))], 0, -1)


def _others(scores: Floats, classes: Ints) -> Floats:
    """Likewise, the log of the summed exponentials of the other classes. It overwrites `scores`."""
    scores[:, classes, :, np.arange(len(classes))] = -np.inf
    largest = scores.max(axis=1)
    scores -= largest[:, None]
    return largest + np.log(np.exp(scores, out=scores).sum(axis=1))
