"""One response's regression on chosen terms, in the forms that the searches and tests read."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels._kernels.interactions import rough_scores
from infolevels.estimators import budgets
from infolevels.inference.interactions.table import ScanTable
from infolevels.inference.lower_order.fitter import (
    NEARLY_ALL,
    Fit,
    regressions_of,
)
from infolevels.inference.lower_order.regression import Regression
from infolevels.inference.order_tests.score_tests import CellTests
from infolevels.inference.units import Units

CELLS_AT_ONCE = 2**21  # A limit on memory.


class Residuals:
    """Of the regression itself, or of one rival."""

    def __init__(self, regression: Regression, units: Units) -> None:
        self.regression, self.tests = regression, CellTests(regression, units)
        tested = np.arange(regression.n_tested)
        values, variances = regression.residuals[:, tested], self.tests.weights[:, tested, tested]
        moments = np.stack([values, variances], axis=2).reshape(len(values), -1)
        self.moments: NDArray[np.float32] = np.ascontiguousarray(moments, np.float32)
        self.total_variance = float(variances.sum(dtype=np.float64))
        self.skews: Floats = np.sum(values**3, axis=0) / (np.sum(values**2, axis=0) + 1e-12)

    def rough_scores(self, table: ScanTable, members: Ints) -> Floats:
        """See the kernel. `members` is by [group, place]."""
        scores, at_once = np.empty(len(members)), 1 + CELLS_AT_ONCE // table.n_rows
        if len(np.unique(members)) <= at_once:
            at_once = max(1, len(members))
        most_cells = min(table.n_rows, budgets.MAX_GROUP_CELLS)
        for start in range(0, len(members), at_once):
            used, renumbered = np.unique(members[start : start + at_once], return_inverse=True)
            groups = renumbered.reshape(-1, members.shape[1])
            scores[start : start + at_once] = rough_scores(
                table.cells(used), table.n_cells[used], groups, self.moments, self.skews, most_cells
            )
        return scores

    def rough_product_scores(self, table: ScanTable, members: Ints) -> Floats:
        """On the same scale, along the product of the members. NaN unless they are all ordered."""
        scores, residuals, variances = (
            np.full(len(members), np.nan),
            *self.moments.T[:2].astype(float),
        )
        for at in np.flatnonzero(table.have_ranges(members).all(axis=1)):
            trend = table.trend(members[at].tolist())
            scores[at] = abs(trend @ residuals) / np.sqrt(trend**2 @ variances + 1) - 1
        return scores


class Fitted:
    """One response's regression, and its rivals if it is ordered."""

    def __init__(self, fit: Fit, units: Units) -> None:
        self.fit, self._units = fit, units

    @lazy
    def first(self) -> Residuals:
        return Residuals(self.fit.family, self._units)

    @lazy
    def all(self) -> list[Residuals]:
        return [self.first, *(Residuals(rival, self._units) for rival in self.fit.rivals())]

    @lazy
    def deviance(self) -> float:
        return -2 * self.fit.family.distribution().log_likelihood

    @lazy
    def probabilities(self) -> Floats:
        return np.ascontiguousarray(self.fit.family.distribution().probabilities.clip(1e-12))


@dataclass(frozen=True)
class Terms:
    """What one response is regressed on, besides the covariates' plain terms."""

    main_effects: tuple[int, ...] = ()
    curves: tuple[int, ...] = ()  # the covariates' finer terms, by their places
    slopes: tuple[tuple[int, int], ...] = ()  # a variable, and a factor that its effect varies with
    interactions: tuple[tuple[int, ...], ...] = ()
    is_identity: bool = False  # Then it has none of the main effects.

    def blocks(self, table: ScanTable) -> list[sparse.csc_array]:
        return [
            *map(table.main_effect, self.main_effects),
            *(table.covariates.finer[at] for at in self.curves),
            *(table.slope(*slope) for slope in self.slopes),
            *map(table.interaction, self.interactions),
        ]


def fitted_on(table: ScanTable, response: int, terms: Terms) -> Fitted:
    is_plain = terms == Terms(terms.main_effects) and table.target is None
    if is_plain and len(terms.main_effects) >= NEARLY_ALL * table.n_variables:
        design = table.design_of_all(but={*range(table.n_variables)} - {*terms.main_effects})
    else:
        design = table.design(terms.blocks(table))
    family, rivals = regressions_of(
        table.variable(response),
        lambda: design,
        table.units.halves,
        seed=[table.seed, response, 0],
        has_rivals=True,
    )
    return Fitted(Fit(family, rivals, terms.main_effects, False), table.units)
