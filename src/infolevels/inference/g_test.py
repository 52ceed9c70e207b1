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
from infolevels.estimators.counting.formulas import PLUGIN, TAPERED
from infolevels.estimators.scores import Score
from infolevels.inference.resampler import Resampler

# For the noise in a design effect, and for the likeness of neighbouring blocks that it misses.
DESIGN_EFFECT_MARGIN = 1.3
SMALLEST_P_VALUE = 1e-300


def has_g_test(estimator: Estimator, score: Score) -> bool:
    return isinstance(estimator, Counting) and score.has_g_test


def g_test(estimator: Estimator, score: Score, subsets: Ints, resampler: Resampler) -> Floats:
    """Each subset's p-value, before any allowance for the search.

    The plug-in score's bias gives the degrees of freedom. Splits that keep blocks whole show how
    much dependent rows inflate the statistic, which is the *design effect*.
    """
    assert isinstance(estimator, Counting)
    table, subsets = _only_their_columns(estimator.counters.table, estimator.with_target(subsets))
    withholds = estimator.is_corrected

    def plug_in(rows: Rows) -> Floats:
        return scoring.scores(table.with_rows(rows), PLUGIN, score, subsets, withholds=withholds)

    scores, n_rows = plug_in(table.rows)
    corrected = scoring.scores(table, TAPERED, score, subsets, withholds=withholds)[0]
    freedom, g = (2 * n_rows * (scores - corrected)).clip(1), 2 * n_rows * scores.clip(0)
    if (units := resampler.design.units) is None:
        p_values = special.chdtrc(freedom, g)
    else:
        bias = resampler.split_bias(
            lambda half: plug_in(half)[0], table.rows, scores, budgets.G_TEST_SPLITS
        )
        effect = np.maximum(
            2 * n_rows * bias / freedom, _contrast_effects(table.rows, subsets, units)
        )
        effect = (DESIGN_EFFECT_MARGIN * effect).clip(1)
        p_values = special.fdtrc(freedom, freedom * units.max(), g / effect / freedom)
    return p_values.clip(SMALLEST_P_VALUE, 1)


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
