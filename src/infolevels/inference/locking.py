"""Whether trials are aligned, and whether the rows are locked to the time in them."""

import math

import numpy as np
from scipy import sparse, special

from infolevels._core.arrays import Ints
from infolevels.data.columns import joint_codes
from infolevels.data.dataset import Dataset, places_in_groups
from infolevels.inference.design import RowDesign
from infolevels.inference.significance import LEVEL
from infolevels.inference.time_order import about_means

# A limit on work, which grows as its square. Of more trials, evenly spaced ones are compared.
MAX_COMPARED_TRIALS = 300


def time_in_trial(dataset: Dataset, design: RowDesign, *, is_asked: bool) -> Ints | None:
    """Each row's, or -1 if that is not known. Trials of any lengths are aligned if `is_asked`."""
    if design.groups is None or not (is_asked or design.has_enough_groups) or dataset.is_weighted:
        return None
    return places_in_groups(design.groups) if is_asked and dataset.times is None else dataset.times


def is_locked(dataset: Dataset, time: Ints, groups: Ints) -> bool:
    """Whether the columns take like courses in pairs of trials, within the strata.

    The test is lenient, since allowing for time when there is no need costs only some power.
    """
    step = math.ceil(groups.max() / MAX_COMPARED_TRIALS)
    rows, z_scores = (time >= 0) & (groups % step == 0), []
    trials = np.unique(groups[rows], return_inverse=True)[1]
    places = trials, joint_codes([dataset.strata[rows], time[rows]])
    classes = joint_codes([groups, dataset.strata])  # A stratum's own mean is no course in time.
    for column in dataset.columns_and_target:
        courses = sparse.csr_array((about_means(column, classes)[rows], places))
        agreements = sparse.triu(courses @ courses.T, 1).data
        z_scores.append(agreements.sum() / (np.linalg.norm(agreements) + 1e-12))
        if len(dataset.columns_and_target) * special.ndtr(-z_scores[-1]) < LEVEL:
            return True
    return bool(special.ndtr(-sum(z_scores) / len(z_scores) ** 0.5) < LEVEL)
