"""Family-wise p-values for the best groups of a search."""

from typing import TypeAlias

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import INLINE, Runner
from infolevels.analyses.scan.exhaustive import Exhaustive
from infolevels.analyses.scan.heuristic import Heuristic
from infolevels.data.columns import GAP
from infolevels.estimators.counting.formulas import PLUGIN, TAPERED
from infolevels.estimators.scorers import CountScorer
from infolevels.inference.halves import split
from infolevels.inference.resampler import Resampler

Search: TypeAlias = Exhaustive | Heuristic

N_SPLITS = 64
# For the noise in a design effect, and for the likeness of neighbouring blocks that it misses.
DESIGN_EFFECT_MARGIN = 1.3
SMALLEST_P_VALUE = 1e-300


def null_maxima(
    search: Search, resampler: Resampler, n_surrogates: int, seconds: float, runner: Runner
) -> Floats:
    """The best weighted score that the same search finds in each surrogate table."""
    surrogate = resampler.surrogate
    if isinstance(search, Exhaustive) and resampler.has_target and resampler.custom is None:
        search = search.for_moved_target(runner)

    def best_score(rng: np.random.Generator) -> float:
        return float(search.with_rows(surrogate(rng)).best(1, INLINE, rng).scores.max(initial=0.0))

    runner = resampler.for_surrogates(runner)
    maxima = runner.repeat("Testing", best_score, n_surrogates, seconds, resampler.rng)
    size = np.array(search.order + search.scorer.has_target)
    return maxima * (1 + resampler.null_is_independence * resampler.design.seams.at(size)[0])


def lower_order_p_values(
    scorer: CountScorer, groups: Ints, n_groups: int, resampler: Resampler
) -> Floats:
    """Each group against its own lower orders by a G-test, times the number of groups.

    The score's bias gives the degrees of freedom, and splits that keep blocks whole show how much
    dependent rows inflate it.
    """
    plain = scorer.with_estimator(PLUGIN)
    scores, n_rows = plain.evaluate(groups)
    freedom = (2 * n_rows * (scores - scorer.with_estimator(TAPERED).evaluate(groups)[0])).clip(1)
    statistic = 2 * n_rows * scores.clip(0)
    if (units := resampler.design.units) is None:
        single = special.chdtrc(freedom, statistic)
    else:
        excess = _mean_excess(plain, groups, scores, units, resampler.rng)
        effect = np.maximum(2 * n_rows * excess / freedom, _clumping(scorer, groups, units))
        effect = (DESIGN_EFFECT_MARGIN * effect).clip(1)
        single = special.fdtrc(freedom, freedom * units.max(), statistic / effect / freedom)
    return (float(min(n_groups, 10**250)) * single).clip(SMALLEST_P_VALUE, 1)


def _clumping(scorer: CountScorer, groups: Ints, units: Ints) -> Floats:
    """The design effect of one top-order contrast, which holds up where halves have empty cells."""
    values, counts = scorer.rows.values, scorer.rows.counts
    effects = np.ones(len(groups))
    for at, columns in enumerate(scorer.with_target(groups)):
        complete = counts * (values[columns] != GAP).all(axis=0)
        commonest = values[columns] == 0
        contrast = np.prod(commonest - np.average(commonest, 1, complete)[:, None], axis=0)
        contrast -= np.average(contrast, weights=complete)
        sums = np.bincount(units, complete * contrast)
        effects[at] = np.sum(sums**2) / (complete @ contrast**2 + 1e-12)
    return effects


def _mean_excess(
    scorer: CountScorer, groups: Ints, scores: Floats, units: Ints, rng: np.random.Generator
) -> Floats:
    used, renumbered = np.unique(groups, return_inverse=True)
    narrow, groups = scorer.with_variables(used), renumbered.reshape(groups.shape)
    excesses = [
        split(
            lambda rows: narrow.with_rows(rows).evaluate(groups)[0], narrow.rows, scores, units, rng
        )[1]
        for _ in range(N_SPLITS)
    ]
    return np.nan_to_num(excesses).mean(axis=0)
