"""One response's regression on chosen terms, in the forms that the searches and tests read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels._kernels.interactions import rough_scores
from infolevels.estimators import budgets
from infolevels.inference.interactions.measured_target import measured_regressions
from infolevels.inference.interactions.refinements import Refinement, features_of
from infolevels.inference.interactions.table import ScanTable
from infolevels.inference.interactions.thresholds import as_grades_if_likelier
from infolevels.inference.lower_order.fitter import (
    NEARLY_ALL,
    regressions_of,
)
from infolevels.inference.lower_order.regression import ExponentialFamily, Regression
from infolevels.inference.order_tests.cell_tests import CellTests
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
        squares = values * values
        self.skews: Floats = np.sum(squares * values, axis=0) / (squares.sum(axis=0) + 1e-12)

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
        scores = np.full(len(members), np.nan)
        residuals, variances = self.moments.T[:2].astype(float)
        for at in np.flatnonzero(table.have_ranges(members).all(axis=1)):
            trend = table.trend(members[at].tolist())
            scores[at] = abs(trend @ residuals) / np.sqrt(trend**2 @ variances + 1) - 1
        return scores


class Fitted:
    """One response's regression, and its rivals if it is ordered."""

    def __init__(
        self, regression: Regression, rivals: Callable[[], Sequence[Regression]], units: Units
    ) -> None:
        self.regression, self._rivals, self._units = regression, rivals, units

    @lazy
    def first(self) -> Residuals:
        return Residuals(self.regression, self._units)

    @lazy
    def all(self) -> list[Residuals]:
        return [self.first, *(Residuals(rival, self._units) for rival in self._rivals())]

    @property
    def family(self) -> ExponentialFamily:
        """This, and all below, are for labels."""
        assert isinstance(self.regression, ExponentialFamily)
        return self.regression

    @lazy
    def deviance(self) -> float:
        return -2 * self.family.distribution().log_likelihood

    @lazy
    def probabilities(self) -> Floats:
        return np.ascontiguousarray(self.family.distribution().probabilities.clip(1e-12))

    @lazy
    def unspent_share(self) -> float:
        """Of G, what is not due to having fitted the model's own terms.

        An intercept takes its rows' leverage: half, in matched pairs. Any other term takes one row,
        with the rows counted as those of a fair bit.
        """
        weights = self.first.moments[:, 1::2].mean(axis=1, dtype=np.float64)
        strata = self.first.tests.design.strata
        leverages = np.bincount(strata, weights**2) / (np.bincount(strata, weights) + 1e-12)
        n_rows = 4 * weights.sum() + 1e-12
        by_intercepts = max(0.0, 1 - 4 * leverages.sum() / n_rows) if len(leverages) > 1 else 1.0
        return float(by_intercepts * n_rows / (n_rows + self.regression.n_features))


@dataclass(frozen=True)
class Terms:
    """What one response is regressed on, besides the covariates' plain terms."""

    main_effects: tuple[int, ...] = ()
    refinements: tuple[Refinement, ...] = ()
    slopes: tuple[tuple[int, int], ...] = ()  # a variable, and a factor that its effect varies with
    interactions: tuple[tuple[int, ...], ...] = ()
    is_identity: bool = False  # Then it has none of the main effects.

    def blocks(self, table: ScanTable) -> list[sparse.csc_array]:
        return [
            *map(table.main_effect, self.main_effects),
            *(features_of(refinement, table) for refinement in self.refinements),
            *(table.slope(*slope) for slope in self.slopes),
            *map(table.interaction, self.interactions),
        ]


def fitted_on(table: ScanTable, response: int, terms: Terms) -> Fitted:
    is_plain = terms == Terms(terms.main_effects) and table.target is None
    if is_plain and len(terms.main_effects) >= NEARLY_ALL * table.n_variables:
        design = table.design_of_all(but={*range(table.n_variables)} - {*terms.main_effects})
    else:
        design = table.design(terms.blocks(table))
    variable, halves = table.variable(response), table.units.halves
    if response == table.target and variable.is_ordered:
        return Fitted(*measured_regressions(variable, design, halves, table.seed), table.units)
    seed = [table.seed, response, 0]
    family, rivals = regressions_of(variable, lambda: design, halves, seed=seed, has_rivals=True)
    if response == table.target:
        family = as_grades_if_likelier(family, halves)
    return Fitted(family, rivals, table.units)
