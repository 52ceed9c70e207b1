"""Scores of listed subsets, each from its own table of counts."""

import math
from functools import cache

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._kernels.maxent import DEVIANCE_STEP
from infolevels._kernels.scores import score_subsets
from infolevels.data.dataset import MIN_ROWS
from infolevels.estimators.counting.alphabets import largest_product, mean_product
from infolevels.estimators.counting.coded_table import CodedTable
from infolevels.estimators.counting.formulas import PLUGIN, TAPERED, Formula
from infolevels.estimators.scores import Score

MAX_CELLS_WITH_MARGINS = 2**23
# A subset is unresolved if more than this share of its complete rows have a pattern seen once.
MAX_SEEN_ONCE = 0.1

# Predicted on one core. They choose kernels and size chunks, and change no result.
SECONDS_PER_VALUE = 0.25e-9
SECONDS_PER_ROW = 1e-9
SECONDS_PER_CELL = 2e-9
SECONDS_PER_SUBSET = 0.5e-6
SECONDS_PER_FITTED_CELL, CELLS_PAST_BOUNDS = 100e-9, 250


def refusal(table: CodedTable, formula: Formula, order: int) -> str | None:
    if formula not in (PLUGIN, TAPERED):
        return (
            f"Groups are not scored by the {formula.name} estimator. Use auto, gaussian or copula."
        )
    n_cells = largest_product(table.variable_states + 1, order)
    if n_cells * (table.n_classes + table.has_target) > MAX_CELLS_WITH_MARGINS:
        return (
            f"A group of {order} of these columns can have too many patterns to count. Lower the "
            "order (--order), or bin or leave out the columns with most states."
        )
    return None


def scores(
    table: CodedTable,
    formula: Formula,
    score: Score,
    subsets: Ints,
    *,
    floor: float = -math.inf,
    withholds: bool | None = None,
) -> Floats:
    """As `Estimator.scores`, for subsets that hold any target.

    Unless told otherwise, only a corrected formula `withholds` the scores of unresolved subsets.
    """
    return score_subsets(
        table.rows.values,
        table.n_states,
        table.rows.counts,
        subsets,
        table.has_target,
        score.kind,
        score.weights(subsets.shape[1]),
        entropy_formula(formula, score).count_terms(table.rows.total),
        mean_deviances() if formula.is_corrected else np.empty(0),
        formula.is_corrected if withholds is None else withholds,
        int(table.n_states[subsets].prod(axis=1).max(initial=1)),
        MIN_ROWS,
        MAX_SEEN_ONCE,
        floor,
    )


def bounds(table: CodedTable, formula: Formula, score: Score, subsets: Ints) -> Floats:
    """Upper bounds, which is what is left of the scores when none can reach the floor."""
    return scores(table, formula, score, subsets, floor=math.inf, withholds=False)[0]


def entropy_formula(formula: Formula, score: Score) -> Formula:
    """Connected information has its own correction, and plug-in entropies bound it."""
    return PLUGIN if score.is_fitted else formula


def table_seconds(table: CodedTable, order: int) -> float:
    """To fill one subset's table, and take its entropies."""
    n_columns = order + table.has_target
    per_row = SECONDS_PER_ROW + SECONDS_PER_VALUE * n_columns
    per_cell = SECONDS_PER_CELL * n_columns**2
    return SECONDS_PER_SUBSET + per_row * len(table.rows.counts) + per_cell * _cells(table, order)


def fit_seconds(table: CodedTable, score: Score, order: int) -> float:
    """For a subset on average. The more cells, the fewer subsets the bound spares a fit."""
    if not score.is_fitted:
        return 0.0
    n_cells = _cells(table, order)
    share = min(1.0, (n_cells / CELLS_PAST_BOUNDS) ** 4)
    return share * SECONDS_PER_FITTED_CELL * n_cells * (order + table.has_target)


def _cells(table: CodedTable, order: int) -> float:
    return table.n_classes * mean_product(table.variable_states, order)


@cache
def mean_deviances() -> Floats:
    """Of a Poisson count, by its mean. Past these, 1 + 1 / (6 mean) is as good."""
    means, counts = np.arange(0, 40, DEVIANCE_STEP)[:, None], np.arange(120)
    chances = np.exp(special.xlogy(counts, means) - means - special.gammaln(counts + 1))
    return 2 * (chances @ special.xlogy(counts, counts) - special.xlogy(means, means)[:, 0])
