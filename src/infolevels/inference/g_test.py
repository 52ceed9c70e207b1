"""The G-test of a subset's table of counts against its own lower orders."""

from dataclasses import replace

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels.data.rows import Rows
from infolevels.estimators import budgets
from infolevels.estimators.base import Estimator
from infolevels.estimators.counting import scoring
from infolevels.estimators.counting.coded_table import CodedTable
from infolevels.estimators.counting.estimator import Counting
from infolevels.estimators.counting.formulas import PLUGIN, TAPERED, Formula
from infolevels.estimators.scores import Score
from infolevels.estimators.stratified import Stratified, mean_over_strata, split_by_stratum
from infolevels.inference.halves import split_bias

# For the noise in a design effect, and for the likeness of neighbouring blocks that it misses.
DESIGN_EFFECT_MARGIN = 1.3
SMALLEST_P_VALUE = 1e-300


def has_g_test(estimator: Estimator, score: Score) -> bool:
    return isinstance(_pooled(estimator), Counting) and score.has_g_test


def g_test(
    estimator: Estimator,
    score: Score,
    subsets: Ints,
    units: Ints | None,
    rng: np.random.Generator,
    n_splits: int = budgets.G_TEST_SPLITS,
) -> Floats:
    """Each subset's p-value, before any allowance for the search. Any strata add up.

    The plug-in score's bias gives the degrees of freedom. Splits that keep the `units` whole show
    how much dependent rows inflate the statistic, which is the *design effect*.
    """
    pooled = _pooled(estimator)
    assert isinstance(pooled, Counting)
    whole = pooled.counters.table.with_rows(estimator.rows)
    table, subsets = _only_their_columns(whole, estimator.with_target(subsets))

    def scored(rows: Rows, formula: Formula = PLUGIN) -> Floats:
        parts = map(table.with_rows, split_by_stratum(rows).values())
        withholds = estimator.is_corrected
        return mean_over_strata(
            np.array(
                [scoring.scores(p, formula, score, subsets, withholds=withholds) for p in parts]
            )
        )

    (scores, n_rows), corrected = scored(table.rows), scored(table.rows, TAPERED)[0]
    freedom, g = (2 * n_rows * (scores - corrected)).clip(1), 2 * n_rows * scores.clip(0)
    if units is None:
        return special.chdtrc(freedom, g).clip(SMALLEST_P_VALUE)
    bias = split_bias(lambda half: scored(half)[0], table.rows, scores, units, rng, n_splits)
    effect = np.maximum(2 * n_rows * bias / freedom, _contrast_effects(table.rows, subsets, units))
    effect = (DESIGN_EFFECT_MARGIN * effect).clip(1)
    p_values = special.fdtrc(freedom, freedom * units.max(), g / effect / freedom)
    return p_values.clip(SMALLEST_P_VALUE)


def _pooled(estimator: Estimator) -> Estimator:
    return estimator.pooled if isinstance(estimator, Stratified) else estimator


def _only_their_columns(table: CodedTable, subsets: Ints) -> tuple[CodedTable, Ints]:
    """So that each split copies no more than it needs."""
    used, renumbered = np.unique(subsets, return_inverse=True)
    narrow = replace(
        table,
        rows=table.rows.with_values(table.rows.values[used]),
        n_states=table.n_states[used],
        n_variables=len(used) - table.has_target,
    )
    return narrow, renumbered.reshape(subsets.shape)


def _contrast_effects(rows: Rows, subsets: Ints, units: Ints) -> Floats:
    """The design effect of one top-order contrast, which holds up where halves have empty cells."""
    effects = np.ones(len(subsets))
    for at, columns in enumerate(subsets):
        complete = rows.counts * rows.is_present(columns).all(axis=0)
        commonest = rows.values[columns] == 0
        contrast = np.prod(commonest - np.average(commonest, 1, complete)[:, None], axis=0)
        contrast -= np.average(contrast, weights=complete)
        sums = np.bincount(units, complete * contrast)
        effects[at] = np.sum(sums**2) / (complete @ contrast**2 + 1e-12)
    return effects
