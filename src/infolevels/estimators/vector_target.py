"""The Gaussian and copula estimators for a target of several columns."""

from dataclasses import replace
from typing import Self

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels.data.rows import Rows
from infolevels.estimators.base import Estimator
from infolevels.estimators.budgets import Charges, CovarianceCharges
from infolevels.estimators.encoding import Encoding, Settings
from infolevels.estimators.scores import INFORMATION, Score


class VectorTarget(Estimator):
    """The last row of `rows.values` numbers each row's vector, so that surrogates move it whole."""

    leaves_bias = False
    sees_only_pairs = True
    listing_kernel = "cholesky"

    def __init__(self, encoding: Encoding, settings: Settings, kind: type[Estimator]) -> None:
        """`kind` gives the entropies, of rows in which the vectors are written out."""
        super().__init__(encoding, settings)
        assert encoding.target_vectors is not None
        self.is_corrected, self._vectors = not settings.exact, encoding.target_vectors
        self._joint = kind(replace(encoding, rows=self._written_out(self.rows)), settings)

    def with_rows(self, rows: Rows) -> Self:
        other = super().with_rows(rows)
        other._joint = self._joint.with_rows(self._written_out(rows))
        return other

    @lazy
    def charges(self) -> Charges:
        shape = self._shape()
        shape["n_rows"] *= self.has_gaps  # Without gaps, one covariance stands for the rows.
        return Charges(**shape, base=CovarianceCharges.base * (4 + len(self._vectors)) ** 2)

    def rows_needed(self, order: int) -> float:
        return self._joint.rows_needed(order + len(self._vectors) - 1)

    def default_score(self, n_columns: int) -> Score:
        return INFORMATION

    def entropies(self, subsets: Ints) -> Floats:
        if (subsets == self.n_variables).any():
            more = self.n_variables + np.arange(1, len(self._vectors))
            subsets = np.hstack([subsets, np.tile(more, (len(subsets), 1))])
        return self._joint.entropies(subsets)

    def _written_out(self, rows: Rows) -> Rows:
        vectors = self._vectors[:, rows.values[-1].astype(np.intp)]
        return rows.with_values(np.vstack([rows.values[:-1], vectors]))
