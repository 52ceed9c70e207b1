"""A covariance matrix in place of a table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.options import whole_number
from infolevels.data.table import as_table

# Past this size, the rows that stand for the matrix are fewer, and weighted.
MAX_CELLS = 20_000_000
# A correlation matrix that was rounded for storage is this far from symmetric or semi-definite.
TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Covariance:
    """A covariance or correlation matrix, to pass as `data`. It is analysed as Gaussian.

    Parameters
    ----------
    matrix
        A square array or DataFrame, whose columns name the variables.
    n_rows
        If given, it is the sample covariance (divided by `n_rows` - 1) of that many independent
        rows, and results are corrected for bias and tested. Otherwise it is taken as exact.

    Examples
    --------
    >>> import infolevels as il
    >>> round(il.total_correlation(il.Covariance([[1, 0.6], [0.6, 1]])), 4)
    0.2231
    """

    matrix: object
    n_rows: int | None = None

    def as_rows(self) -> tuple[pd.DataFrame, Ints]:
        """Gaussian rows with just this covariance, and their weights. Resamples need rows."""
        table = as_table(self.matrix, "covariance matrix")
        n = len(table.names)
        try:
            matrix = np.array([table.column(i) for i in range(n)], np.float64)
        except (TypeError, ValueError) as error:
            raise InputError("A covariance matrix must hold only numbers.") from error
        if table.n_rows != n or not np.isfinite(matrix).all():
            raise InputError(
                f"A covariance matrix is square and has no gaps, but this one is {table.n_rows:,} "
                f"× {n:,} with {np.count_nonzero(~np.isfinite(matrix)):,} missing or infinite."
            )
        exact = self.n_rows is None
        total = 2 * n + 40 if exact else whole_number("n_rows", self.n_rows, minimum=3)
        n_distinct = min(total, max(MAX_CELLS // n, 2 * n + 40))
        counts = total // n_distinct + (np.arange(n_distinct) < total % n_distinct)

        root = _square_root(matrix)[:, -min(n, n_distinct - 1) :]
        noise = np.random.default_rng(0).normal(size=(n_distinct, root.shape[1]))
        noise -= np.average(noise, axis=0, weights=counts)
        weights = np.sqrt(counts / (total - (not exact)))[:, None]
        white = np.linalg.qr(weights * noise)[0] / weights
        return pd.DataFrame(white @ root.T, columns=table.names), counts


def _square_root(matrix: Floats) -> Floats:
    """Its columns run from the smallest eigenvalue to the largest."""
    deviations = np.sqrt(np.abs(np.diag(matrix)))
    divisors = np.where(deviations > 0, deviations, 1)
    correlation = matrix / np.outer(divisors, divisors)
    eigenvalues, vectors = np.linalg.eigh(correlation)
    if not np.allclose(correlation, correlation.T, rtol=0, atol=TOLERANCE):
        raise InputError("The covariance matrix is not symmetric. Is it a table of samples?")
    if eigenvalues[0] < -TOLERANCE * len(matrix):
        raise InputError(
            f"No data have this covariance: its correlation matrix has the negative eigenvalue "
            f"{eigenvalues[0]:.2g}. Rounding or pairwise deletion can do that; pass the rows."
        )
    return deviations[:, None] * vectors * np.sqrt(eigenvalues.clip(0))
