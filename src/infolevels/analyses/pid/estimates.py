"""From informations on the table and on its halves to atoms that are corrected for bias."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Floats
from infolevels.analyses.pid.half_samples import excess
from infolevels.estimators.base import ROWS_PER_CELL
from infolevels.estimators.gains import without_rounding

# The plug-in bias is about 1 / (2 · rows a cell). Dependent rows that add more than it is under
# Cochran's rule are worth too few independent ones.
MAX_BIAS_OF_DEPENDENT_ROWS = 1 / (2 * ROWS_PER_CELL)


class Evidence(NamedTuple):
    """By [claim, pair]. The claims are that a pair has synergy, and that it has any information."""

    p_values: Floats  # family-wise, if the rows are independent and nothing was binned
    ratios: (
        Floats  # a likelihood-ratio statistic, over its mean for independent rows under the null
    )


@dataclass(frozen=True, kw_only=True)
class Estimates:
    """By pair, in nats. An unresolved pair has NaN."""

    atoms: Floats  # by [pair, atom]: redundancy, the two unique informations and synergy
    n_rows: Floats
    evidence: Evidence | None
    n_halves: int
    n_surrogates: int = 0
    can_reject: bool = True  # Not with too few surrogates, or too few different ones.
    duality_gap: float | None = None  # the largest
    notes: tuple[str, ...] = ()


def weaker_unique(informations: Floats, union: Floats, n_rows: Floats) -> Floats:
    """The unique information of each pair's weaker source, less its excess in the halves.

    The arguments are by [pair, sample, ...], where the whole table is the first sample. No entropy
    formula corrects this atom, which comes from an optimum or a choice between the sources.
    """
    is_first_stronger = informations[:, :1, 0] >= informations[:, :1, 1]
    unique = union - np.where(is_first_stronger, informations[..., 0], informations[..., 1])
    bias = excess(unique[:, :1], unique[:, 1:, None], n_rows[:, 1:])[:, 0]
    return unique[:, 0] - bias


def atoms_of(informations: Floats, plain: Floats, unique: Floats) -> Floats:
    """`plain` are the informations that told `weaker_unique` which source is the weaker."""
    first, second, joint = informations.T
    union = unique + np.where(plain[:, 0] >= plain[:, 1], first, second)
    atoms = [first + second - union, union - second, union - first, joint - union]
    return without_rounding(np.transpose(atoms))
