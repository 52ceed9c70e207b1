"""Which times, orders and subsets are tested, and with which units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.time_course import budgets
from infolevels.data.dataset import MIN_ROWS, Dataset
from infolevels.estimators.identities import first_order
from infolevels.inference.over_time.clusters import ClusterTest, Span
from infolevels.inference.over_time.contrasts import Contrasts, Slice, Trials
from infolevels.inference.over_time.drift import blocks_of, drifts
from infolevels.inference.over_time.sign_flips import Search, SignFlips
from infolevels.inference.significance import LEVEL

# With fewer units, more than one flip in twenty gives the table itself back.
MIN_UNITS = 2 + math.floor(-math.log2(LEVEL))


@dataclass(frozen=True)
class Evidence:
    p_values: Floats  # [time, order], and NaN where there was no test
    spans: list[Span] = field(default_factory=list)
    n_flips: int = 0
    n_blocks: int | None = None  # None if the trials were the units
    sampled_orders: tuple[int, ...] = ()
    higher_excess: Sequence[Floats] = ()  # each [subset, time], for the orders above the first

    def largest_higher_mass(self, times: Ints) -> float:
        return max((excess[:, times].sum(axis=1).max() for excess in self.higher_excess), default=0)


def contrasts_of(dataset: Dataset, trials: Trials) -> Contrasts:
    n_rows = np.bincount(trials.times, minlength=trials.n_times)
    return Contrasts(dataset, trials, np.flatnonzero(n_rows >= MIN_ROWS))


def default_top_order(contrasts: Contrasts) -> int:
    top = first_order(contrasts.has_target) + 1
    while top + contrasts.has_target < budgets.DEFAULT_COLUMNS:
        if _n_scores(contrasts, top + 1) > budgets.DEFAULT_SCORES:
            break
        top += 1
    return min(top, contrasts.n_variables)


def evidence_over_time(
    analysis: Analysis, contrasts: Contrasts, orders: range, drift: bool | None
) -> Evidence:
    trials, rng = contrasts.trials, analysis.rng
    n_flips = budgets.N_FLIPS if analysis.n_resamples is None else analysis.n_resamples
    evidence = Evidence(np.full((trials.n_times, len(orders)), np.nan), n_flips=n_flips)
    if (n_flips + 1) * LEVEL <= 1 or not (slices := contrasts.slices()):
        return evidence
    _refuse_if_nothing_is_left(contrasts, slices)
    blocks, n_units = None, trials.n_trials
    if drifts(contrasts, slices) if drift is None else drift:
        blocks = blocks_of(analysis.dataset, trials)
        evidence = replace(evidence, n_blocks=(n_units := int(blocks.max()) + 1))
        if n_units < MIN_UNITS:
            return evidence
        slices = contrasts.slices(blocks)

    signs = rng.choice([-1.0, 1.0], (n_units, n_flips))
    flips = SignFlips(contrasts, slices, blocks, signs)
    searches = [s for order in orders for s in _searches(analysis, contrasts, order)]
    with analysis.workers.running(sum(map(flips.seconds, searches))) as runner:
        families = [family for search in searches for family in flips.families(search, runner)]
    spans, p_values = ClusterTest(families).spans(orders)
    tested = [piece.time for piece in slices]
    evidence.p_values[tested] = p_values[tested]
    n_subsets = {search.order: len(search.subsets) for search in searches}
    sampled = (k for k in orders if n_subsets.get(k, 0) < math.comb(contrasts.n_variables, k))
    higher = [family.excess for family in families if family.order > orders[0]]
    return replace(evidence, spans=spans, sampled_orders=tuple(sampled), higher_excess=higher)


def _refuse_if_nothing_is_left(contrasts: Contrasts, slices: list[Slice]) -> None:
    """Or the headline would report no evidence from a test that could have found none."""
    if all(2 * len(piece.nuisance) > len(piece.trials) for piece in slices):
        raise InputError(
            "The covariates have nearly as many values as there are trials, which leaves little to "
            "compare. Name measurements as continuous= (--continuous), or give fewer covariates."
        )
    if contrasts.has_target and not any(s.values[contrasts.starts[-1] :].any() for s in slices):
        raise InputError(
            "The time and any covariates fix the target, so no two trials can be compared. Choose "
            "a target that differs between trials at the same time, or give fewer covariates."
        )


def _widths(contrasts: Contrasts, order: int) -> Ints:
    """Above the first order, parabolas would multiply the work and dilute the lines' product."""
    widths = contrasts.widths[: contrasts.n_variables]
    is_first = order == first_order(contrasts.has_target)
    return widths if is_first else np.where(contrasts.is_ordered, 1, widths)


def _n_scores(contrasts: Contrasts, order: int) -> float:
    """Over all the subsets: an elementary symmetric polynomial in the columns' widths."""
    sums = np.append(1.0, np.zeros(order))
    for width in _widths(contrasts, order):
        sums[1:] = sums[1:] + width * sums[:-1]
    return float(sums[-1] * contrasts.target_width)


def _searches(analysis: Analysis, contrasts: Contrasts, order: int) -> list[Search]:
    """The j-th order has a share of the level in proportion to 1 / j², as in a profile."""
    place, widths = order - first_order(contrasts.has_target) + 1, _widths(contrasts, order)
    subsets = _subsets(analysis, contrasts, order)
    sizes = widths[subsets].prod(axis=1, dtype=float) * contrasts.target_width
    subsets = subsets[sizes <= budgets.MAX_SCORES_OF_SUBSET]
    if not len(subsets):
        return []
    search = Search(order, subsets, widths, 1 / place**2, is_summed=place == 1)
    n_strata = int(contrasts.strata.max()) + 1
    if place > 1 or not 1 < n_strata <= budgets.MAX_SEPARATE_STRATA:
        return [search]
    halved = replace(search, share=search.share / 2)
    return [halved, replace(halved, n_strata=n_strata)]


def _subsets(analysis: Analysis, contrasts: Contrasts, order: int) -> Ints:
    n, n_rows = contrasts.n_variables, len(contrasts.trials.times)
    n_scores, exhaustive = _n_scores(contrasts, order), analysis.options["exhaustive"]
    if exhaustive and n_scores * n_rows > budgets.MAX_SCORED_ROWS:
        raise InputError(
            f"The subsets of {order} of {n:,} variables are too many to test. Lower max_order "
            "(--max-order), or leave out exhaustive to sample them."
        )
    share = max(budgets.MIN_SCORES, budgets.SCORED_ROWS / n_rows) / n_scores
    if exhaustive or share >= 1:
        return np.array(list(combinations(range(n), order)))
    n_drawn = math.ceil(share * math.comb(n, order))
    drawn = [analysis.rng.choice(n, order, replace=False) for _ in range(n_drawn)]
    return np.unique(np.sort(drawn, axis=1), axis=0)
