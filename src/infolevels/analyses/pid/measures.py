"""The measures of redundancy, on tables of counts by [..., stratum, a, b, y].

With I(y; a), I(y; b) and I(y; a, b), one more number fixes all four atoms. Here it is the *union*
information: what the sources tell without their synergy. Given covariates, all are means over the
strata.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats
from infolevels._kernels import union_information
from infolevels.estimators.counting.formulas import PLUGIN, Formula


@dataclass(frozen=True)
class Measure:
    title: str
    # From tables, their plug-in informations and a tolerance: the union, and how far off it may be.
    union: Callable[[Floats, Floats, float], tuple[Floats, Floats]]


def informations(tables: Floats, formula: Formula = PLUGIN) -> Floats:
    """I(y; a), I(y; b) and I(y; a, b) along a last axis, in nats. They are 0 for an empty table."""
    *batch, n_strata, n_a, n_b, n_y = tables.shape
    joints = [*_margins(tables), tables.reshape(*batch, n_strata, n_a * n_b, n_y)]
    of_target = _summed_entropy(np.einsum("...ay->...y", joints[0]), formula)
    summed = [
        of_target
        + _summed_entropy(np.einsum("...y->...", joint), formula)
        - _summed_entropy(joint.reshape(*batch, n_strata, -1), formula)
        for joint in joints
    ]
    return np.stack(summed, axis=-1) / totals(tables).clip(1)[..., None]


def totals(tables: Floats) -> Floats:
    return np.einsum("...saby->...", tables)


def _margins(tables: Floats) -> tuple[Floats, Floats]:
    return np.einsum("...aby->...ay", tables), np.einsum("...aby->...by", tables)


def _summed_entropy(counts: Floats, formula: Formula) -> Floats:
    """Of counts by [..., stratum, cell]: each stratum's entropy times its rows, summed."""
    n_rows = np.einsum("...c->...", counts)
    if formula is PLUGIN:  # In shares, since an exact distribution's counts are huge.
        shares = counts / n_rows.clip(1)[..., None]
        return np.einsum("...sc,...s->...", special.entr(shares), n_rows)
    whole_numbers = counts.clip(1).astype(np.int64)
    if (largest := int(whole_numbers.max())) < counts.size:  # Then a look-up table is quicker.
        logs = formula.cell(np.arange(1, largest + 1))[whole_numbers - 1]
    else:
        logs = formula.cell(whole_numbers)
    cells = np.einsum("...c,...c->...", counts, logs)
    entropies = n_rows * formula.whole(n_rows.clip(1).astype(np.int64)) - cells
    return np.sum(entropies * (np.count_nonzero(counts, axis=-1) > 1), axis=-1)


def _broja(tables: Floats, plain: Floats, tolerance: float) -> tuple[Floats, Floats]:
    n_rows = np.einsum("...aby->...", tables)
    margins = [margin / n_rows.clip(1)[..., None, None] for margin in _margins(tables)]
    first, second = (
        np.ascontiguousarray(margin.reshape(-1, *margin.shape[-2:]))
        for margin in sorted(margins, key=lambda margin: -margin.shape[-2])
    )
    space = union_information.scratch(first.shape[1], *second.shape[1:])
    brackets = np.empty((len(first), 2))
    union_information.bracket_by_newton(first, second, tolerance, *space, brackets)
    low, high = brackets.T.reshape(2, *n_rows.shape)
    of_target = special.entr(margins[0].sum(axis=-2)).sum(axis=-1)
    shares = n_rows / totals(tables).clip(1)[..., None]
    union, gap = (np.sum(shares * part, axis=-1) for part in (of_target - low, np.abs(high - low)))
    # Where a known bound is within the bracket, an atom is taken to be exactly 0.
    least = plain[..., :2].max(axis=-1)
    most = np.minimum(plain[..., 2], plain[..., 0] + plain[..., 1])
    return np.where(union - least <= tolerance, least, np.minimum(union, most)), gap


def _i_min(tables: Floats, plain: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """For each value of the target, the larger of the two specific informations."""

    def specific(joint: Floats) -> Floats:
        by_state, by_class = joint.sum(axis=-1, keepdims=True), joint.sum(axis=-2, keepdims=True)
        expected = by_state * by_class / by_class.sum(axis=-1, keepdims=True).clip(1)
        return special.rel_entr(joint, expected).sum(axis=-2)

    larger = np.maximum(*map(specific, _margins(tables)))
    return larger.sum(axis=(-2, -1)) / totals(tables).clip(1), np.zeros(plain.shape[:-1])


def _mmi(tables: Floats, plain: Floats, tolerance: float) -> tuple[Floats, Floats]:
    return plain[..., :2].max(axis=-1), np.zeros(plain.shape[:-1])


BROJA, I_MIN, MMI = Measure("BROJA", _broja), Measure("I_min", _i_min), Measure("MMI", _mmi)
MEASURES = {"broja": BROJA, "imin": I_MIN, "mmi": MMI}
