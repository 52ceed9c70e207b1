"""How many dependent rows tell as much about a class as one independent row does."""

from functools import partial

import numpy as np
import scipy
from scipy import fft

from infolevels._core.arrays import Floats, Ints
from infolevels.data.columns import joint_codes
from infolevels.data.rows import Rows
from infolevels.inference.design import RowDesign

MAX_COLUMNS, MAX_CLASSES = 32, 32  # limits on work
# The spectrum at a cosine is a mean over so many neighbours, beyond those that the classes took.
N_NEIGHBOURS = 5
# A filter can leave hardly any noise as slow as the classes, but no row is worth more than ten.
LEAST_EFFECT = 0.1


def class_design_effects(rows: Rows, design: RowDesign) -> tuple[float, float]:
    """About its means, and about its covariance, for real rows whose last holds the classes."""
    if design.units is None or rows.is_weighted:
        return 1.0, 1.0
    classes = rows.values[-1].astype(np.intp)
    cells = classes if rows.strata is None else joint_codes([classes, rows.strata])
    sources = rows.values[:-1][:: -(-(len(rows.values) - 1) // MAX_COLUMNS)]
    residuals = np.array([_about_means(values, cells) for values in sources])
    squares = np.array([_about_means(values**2, cells) for values in residuals])
    members = classes == np.unique(classes)[:MAX_CLASSES, None]
    members = members - members.mean(axis=1, keepdims=True)
    if not (members.any() and residuals.any()):
        return 1.0, 1.0
    runs = np.zeros_like(classes) if design.groups is None else design.groups
    effect = partial(_among_groups if design.has_enough_groups else _in_time, members, runs, cells)
    of_means = max(LEAST_EFFECT, effect(residuals))
    return of_means, max(1.0, of_means, effect(squares))


def _about_means(values: Floats, cells: Ints) -> Floats:
    """Of length 1, with 0 for a gap."""
    is_present, filled = ~np.isnan(values), np.nan_to_num(values)
    means = np.bincount(cells, filled) / np.bincount(cells, is_present).clip(1)
    residuals = (filled - means[cells]) * is_present
    return residuals / max(float(np.linalg.norm(residuals)), 1e-9)


def _among_groups(members: Floats, groups: Ints, cells: Ints, residuals: Floats) -> float:
    """The clustered variance of the scores, over that of independent rows."""
    sums = np.array([np.bincount(groups, own * each) for own in members for each in residuals])
    # Each fitted mean takes up one of the pieces that the groups cut its rows into.
    n_pieces = joint_codes([groups, cells]).max() + 1
    n_left = n_pieces - len(np.unique(cells))
    if not n_left:
        return float(len(groups) / n_pieces)
    independent = max(float(np.sum(members**2 @ residuals.T**2)), 1e-12)
    return max(1.0, float(np.sum(sums**2) / independent * n_pieces / n_left))


def _in_time(members: Floats, runs: Ints, cells: Ints, residuals: Floats) -> float:
    """The noise's spectrum, averaged over the frequencies at which the classes change."""
    in_order = np.argsort(runs, kind="stable")
    powers = np.mean(fft.dct(residuals[:, in_order], norm="ortho") ** 2, axis=0)[1:]
    axes, sizes, _ = np.linalg.svd(members[:, in_order].T, full_matrices=False)
    leverages = np.sum(fft.dct(axes[:, sizes > 1e-6].T, norm="ortho") ** 2, axis=0)[1:]
    # Fitting the classes' means took that share of each cosine out of the residuals.
    width = 2 * (N_NEIGHBOURS // 2 + int(np.count_nonzero(leverages > 0.5))) + 1
    near, left = (scipy.ndimage.uniform_filter1d(each, width) for each in (powers, 1 - leverages))
    spectrum = near / left.clip(1e-9)
    return float(np.average(spectrum, weights=leverages) / max(spectrum.mean(), 1e-12))
