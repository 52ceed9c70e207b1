"""Whether trials are aligned, and whether the rows are locked to the time in them."""

import numpy as np
from scipy import special

from infolevels._core.arrays import Ints
from infolevels.data.dataset import Dataset
from infolevels.inference.design import RowDesign
from infolevels.inference.significance import LEVEL
from infolevels.inference.time_order import about_means


def time_in_trial(dataset: Dataset, design: RowDesign, *, is_asked: bool) -> Ints | None:
    """Each row's place in its group, if most have one length or aligning them `is_asked`."""
    if design.groups is None or not (is_asked or design.has_enough_groups) or dataset.is_weighted:
        return None
    sizes = np.bincount(design.groups)
    length = int(np.bincount(sizes).argmax())
    if not is_asked and (length < 2 or np.mean(sizes == length) <= 0.5):
        return None
    places = np.argsort(np.argsort(design.groups, kind="stable"))
    return places - (np.cumsum(sizes) - sizes)[design.groups]


def is_locked(dataset: Dataset, time: Ints, groups: Ints) -> bool:
    """Whether the columns' mean course in half of the trials is like that in the others.

    The test is lenient, since allowing for time when there is no need costs only some power.
    """
    is_odd, z_scores = groups % 2 == 1, []
    for column in dataset.columns_and_target:
        values = about_means(column, groups)
        course = np.bincount(time, values * is_odd)
        agreement = np.bincount(groups, values * course[time])[::2]
        z_scores.append(agreement.sum() / (np.linalg.norm(agreement) + 1e-12))
    pooled = special.ndtr(-sum(z_scores) / len(z_scores) ** 0.5)
    return bool(min(pooled, len(z_scores) * special.ndtr(-max(z_scores))) < LEVEL)
