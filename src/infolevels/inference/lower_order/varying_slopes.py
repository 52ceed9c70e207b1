"""Main effects that vary over many strata, in a few terms.

Cells may be tuned only while a stimulus lasts. One slope for all times then misfits, and the misfit
passes for an interaction. Where the rows cannot bear a slope for each stratum, the scores of those
slopes form a table of strata by features, and its leading singular vectors give the terms.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels.inference.half_tables import EDGE_MARGIN
from infolevels.inference.lower_order.design_matrix import indicators, sums_by
from infolevels.inference.significance import LEVEL

MAX_RANK = 4  # in one round


class VaryingSlopes(NamedTuple):
    """Each term is a weighted sum of the features, times a gain for each stratum."""

    gains: Floats  # by [stratum, term]
    weights: Floats  # by [feature, term]

    def columns(self, features: sparse.csc_array, strata: Ints) -> Floats:
        values = (features @ self.weights) * self.gains[strata]
        return values / (values.std(axis=0) + 1e-12)

    def joined(self, other: "VaryingSlopes | None") -> "VaryingSlopes":
        return (
            self if other is None else VaryingSlopes(*map(np.hstack, zip(other, self, strict=True)))
        )


class SlopeScores:
    def __init__(self, features: sparse.csc_array, strata: Ints, n_strata: int) -> None:
        self._features, self._strata, self._n_strata = features.tocsr(), strata, n_strata
        self._members = indicators(strata, n_strata).T.tocsr()
        sizes = np.bincount(strata, minlength=n_strata).clip(1)[:, None]
        sums, squares = ((self._members @ f).toarray() for f in (features, features**2))
        self._spreads = (squares - sums**2 / sizes) / sizes

    def missed(self, residuals: Floats, is_allowed: Flags) -> VaryingSlopes | None:
        """The terms that stand above the edge of noise, for `residuals[row, statistic]`."""
        found = []
        for own, energy in zip(
            residuals.T, sums_by(self._strata, self._n_strata, residuals**2).T, strict=True
        ):
            scores = (self._members.multiply(own) @ self._features).toarray() * is_allowed
            # One is what a rare event adds, and keeps a nearly empty cell from leading.
            variances = self._spreads * energy[:, None] + 1
            standard = scores / np.sqrt(variances)
            squares, axes = np.linalg.eigh(standard.T @ standard)
            edge = EDGE_MARGIN * (self._n_strata**0.5 + np.count_nonzero(is_allowed) ** 0.5)
            leading = squares[-MAX_RANK:], axes.T[-MAX_RANK:]
            terms = [term for term in zip(*leading, strict=True) if term[0] > edge**2]
            if not terms:  # One feature's slopes can stand out well under the edge of them all.
                best = int(np.argmax(sums := np.sum(standard**2, axis=0)))
                if special.chdtrc(self._n_strata, sums[best]) * is_allowed.sum() < LEVEL:
                    terms = [(sums[best], np.eye(1, len(sums), best)[0])]
            for square, axis in terms:
                weights = axis / np.sqrt(variances.mean(axis=0))
                found.append((square, scores @ weights / (variances @ weights**2), weights))
        if not (found := sorted(found, key=lambda term: -term[0])[:MAX_RANK]):
            return None
        return VaryingSlopes(*(np.transpose([term[at] for term in found]) for at in (1, 2)))
