"""Variables that predict one another so well that they would hide all else about each other."""

from collections.abc import Sequence

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels.inference.lower_order.variables import Variable

# Two variables that differ in D of N rows leave D rows to show an interaction, which is a z-score
# of up to √D. Ignoring one of them distorts the other's model by a z-score of at most D / √N. So
# they are copies while D is under this many times √N, and under this share of the rows.
MOST_DISTORTION, MAX_SHARE = 3, 0.15
# Copies reach twice this, in the correlation by which pairs are picked to be compared.
LEAST_LIKENESS = 0.35
MAX_SCREENED_CELLS = 20_000_000


def originals(variables: Sequence[Variable], rng: np.random.Generator) -> Ints:
    """For each variable, the first of which it is a near-copy, or else itself."""
    n_rows = len(variables[0].codes)
    rows = rng.permutation(n_rows)[: max(1000, MAX_SCREENED_CELLS // len(variables))]
    signatures = np.array([_signature(variable, rows) for variable in variables], np.float32)
    found = np.arange(len(variables))
    for later, earlier in np.argwhere(
        np.tril(np.abs(signatures @ signatures.T), -1) > LEAST_LIKENESS
    ):
        is_free = found[later] == later and found[earlier] == earlier
        if is_free and _are_copies(variables[earlier], variables[later]):
            found[later] = earlier
    return found


def _signature(variable: Variable, rows: Ints) -> Floats:
    """For labels, whether successive rows agree, which does not depend on how they are coded."""
    is_known = None if variable.is_present.all() else variable.is_present.take(rows)
    if variable.is_ordered:
        values = variable.normal_scores.take(rows).astype(np.float32)
    else:
        values = ((codes := variable.codes.take(rows)) == np.roll(codes, 1)).astype(np.float32)
        is_known = None if is_known is None else is_known & np.roll(is_known, 1)
    if is_known is None:
        centred = values - values.mean()
    else:
        centred = (values - values[is_known].sum() / max(1, int(is_known.sum()))) * is_known
    return centred / max(float(np.linalg.norm(centred)), 1e-9)


def _are_copies(one: Variable, other: Variable) -> bool:
    both = one.is_present & other.is_present
    if one.is_ordered != other.is_ordered:
        return False
    if one.is_ordered:
        first, second = one.normal_scores[both], other.normal_scores[both]
        with np.errstate(invalid="ignore", divide="ignore"):
            n_varying, share = both.sum(), 1 - np.corrcoef(first, second)[0, 1] ** 2
    else:
        n_first, n_second = int(one.cells.max()) + 1, int(other.cells.max()) + 1
        cells = one.cells * np.intp(n_second) + other.cells
        table = np.bincount(cells, both, n_first * n_second).reshape(n_first, n_second)
        # Only rows outside the commonest state count, or any two sparse columns would be copies.
        n_varying = max(1, table.sum() - max(table.sum(axis=0).max(), table.sum(axis=1).max()))
        share = (table.sum() - min(table.max(axis=0).sum(), table.max(axis=1).sum())) / n_varying
    return bool(share <= min(MAX_SHARE, MOST_DISTORTION / n_varying**0.5))
