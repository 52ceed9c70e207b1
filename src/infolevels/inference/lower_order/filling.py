"""Gaps filled from the pairwise model, for a table whose variables are then to be predicted.

What fills a gap is drawn given the other variables, and so helps to predict them. That is right as
far as the model is. Its noise would pass for dependence, so it gets no more freedom than the values
that are present support.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from infolevels._core.arrays import Ints
from infolevels._core.lazy import lazy
from infolevels._core.runner import Runner
from infolevels.inference.lower_order.design_matrix import sums_by
from infolevels.inference.lower_order.fitter import Fitter
from infolevels.inference.lower_order.model import LowerOrderModel
from infolevels.inference.lower_order.sample import Sample
from infolevels.inference.lower_order.variables import Variable
from infolevels.inference.significance import SMALLEST_SHOWN

# A measurement predicts gaps if their count in one cell of its normal scores is this far out.
GAP_CELL_EDGES, GAP_Z = np.arange(-2.5, 3, 0.5), 4
# The noise in a curve's 40 or so parameters is worth 20 nats over the values that are present, and
# as much a row in the gaps. If that comes to more than this in the mean row, curves are left out.
CURVE_NATS, TOLERATED_NATS = 20, 0.005


class _Straight(Variable):
    @lazy
    def features(self) -> sparse.csc_array:
        return sparse.csc_array(self.normal_scores[:, None])


def filled(sample: Sample, runner: Runner, rng: np.random.Generator) -> tuple[Sample, Ints]:
    """With each variable's original, as in `near_copies`.

    A variable that does not plainly depend on another is filled from the covariates alone.
    """
    gappy = [at for at, own in enumerate(sample.variables) if not own.is_present.all()]
    straightened = _straightened(sample, gappy)
    pairwise = LowerOrderModel(straightened, has_main_effects=True, runner=runner, rng=rng)
    if not gappy:
        return sample, pairwise.originals
    every = replace(sample, has_target=False)
    apart = LowerOrderModel(every, has_main_effects=False, runner=runner, rng=rng)
    fitter, variables = (
        Fitter(apart.sample, has_main_effects=True, seed=0),
        [*apart.sample.variables],
    )
    for at in gappy:
        family = apart.fits[at].family
        log_p = np.delete(fitter.entry_p_values(family.residuals[:, : family.n_tested]), at)
        if log_p.min() < math.log(SMALLEST_SHOWN / len(log_p)):
            variables[at] = replace(variables[at], codes=pairwise.sample.variables[at].codes)
    return replace(sample, variables=tuple(variables)), pairwise.originals


def _straightened(sample: Sample, gappy: list[int]) -> Sample:
    """A measurement enters as a straight line if gaps are many, or if its value predicts them.

    A curve would run wild where the variable that it fills is seldom seen.
    """
    if not gappy:
        return sample
    gaps = np.column_stack([~sample.variables[at].is_present for at in gappy])
    share = gaps.mean(axis=0).max()
    are_many = CURVE_NATS * share > TOLERATED_NATS * (1 - share) * sample.n_rows

    def predicts_gaps(variable: Variable) -> bool:
        known = gaps[variable.is_present]
        cells, shares = (
            np.digitize(variable.normal_scores[variable.is_present], GAP_CELL_EDGES),
            known.mean(axis=0),
        )
        counts = np.bincount(cells)[:, None]
        excess = sums_by(cells, len(counts), known - shares)
        return bool(np.any(excess**2 > GAP_Z**2 * (counts * shares * (1 - shares) + 1)))

    variables = tuple(
        _Straight(v.codes, v.is_present, v.values)
        if v.is_ordered and (are_many or predicts_gaps(v))
        else v
        for v in sample.variables
    )
    return replace(sample, variables=variables)
