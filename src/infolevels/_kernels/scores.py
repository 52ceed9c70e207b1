"""Scores of groups of variables, from their tables."""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._kernels.lattice import sum_out
from infolevels._kernels.maxent import effective_freedom, fit_margins
from infolevels._kernels.partition import CountTerms
from infolevels._kernels.tables import summed_entropy

u64 = np.uint64

# A SUM is a weighted sum of the joint entropy, those with one column left out, and the columns'.
CONNECTED, GAIN, INFORMATION, SUM, SIZE_OF_SUM = range(5)
# A group is unresolved if more of its rows than this have a pattern seen once, or it has too few.
MAX_SEEN_ONCE, MIN_ROWS = 0.1, 20


@kernel
def score_groups(
    codes: Ints, n_states: Ints, counts: Ints, groups: Ints, has_target: bool, kind: int,
    weights: Floats, terms: CountTerms, deviances: Floats, judged: bool, max_cells: int,
    floor: float,
) -> Floats:  # fmt: skip
    """Each group's score and its number of complete rows. A target is the last of every group.

    A score under `floor` may be any number that is. If `judged`, an unresolved group's is NaN.
    Connected information needs plug-in `terms`, and is corrected if there are `deviances`.
    """
    n_axes = groups.shape[1]
    found = np.empty((2, len(groups)), np.float64)
    cells, shape = np.empty(len(counts), np.int32), np.empty(n_axes, np.int64)
    tables, fitted = np.empty(3 * max_cells + 1, np.int64), np.empty(max_cells, np.float64)
    strides, without = np.empty(n_axes, np.int64), np.empty(n_axes, np.float64)
    for group in range(len(groups)):
        for row in range(u64(len(counts))):
            cells[row] = 0
        end = 1
        for axis in range(n_axes):
            column, radix = codes[groups[group, axis]], np.int32(n_states[groups[group, axis]])
            shape[axis], end = radix, end * int(radix)
            for row in range(u64(len(counts))):
                cell, code = cells[row], np.int32(column[row])
                cells[row] = np.int32(cell * radix + code) if (cell | code) >= 0 else np.int32(-1)
        end += 1
        for cell in range(u64(end)):  # Index 0 collects the gaps.
            tables[cell] = 0
        for row in range(u64(len(counts))):
            tables[u64(cells[row] + 1)] += counts[row]
        total, once = 0, 0
        for cell in range(u64(1), u64(end)):
            total += tables[cell]
            once += tables[cell] == 1
        found[0, group], found[1, group] = np.nan, total
        if not total or (judged and (total < MIN_ROWS or once > MAX_SEEN_ONCE * total)):
            continue
        score = (
            _from_entropies(
                tables, end, shape, total, has_target, kind, weights, terms, strides, without
            )
            / total
        )
        if kind == CONNECTED and score >= floor:
            score = fit_margins(tables[1:end], shape, fitted, floor, judged)
            if len(deviances) and score >= floor:
                score -= effective_freedom(fitted[: end - 1], shape, deviances) / (2 * total)
        found[0, group] = score
    return found


@helper
def _from_entropies(
    tables: Ints, end: int, shape: Ints, total: int, has_target: bool, kind: int, weights: Floats,
    terms: CountTerms, strides: Ints, without: Floats,
) -> float:  # fmt: skip
    """The score times the rows. For connected information, a bound: any pair's least gain."""
    n_axes, stride = len(shape), 1
    all_without, all_alone = 0.0, 0.0
    joint, least = summed_entropy(tables, 1, end, total, terms), np.inf
    for one in range(n_axes - 1, -1, -1):
        strides[one], stride = stride, stride * shape[one]
        for cell in range(u64(end), u64(end + shape[one])):
            tables[cell] = 0
        for cell in range(0 if kind == CONNECTED else end - 1):
            tables[end + cell // strides[one] % shape[one]] += tables[1 + cell]
        alone = summed_entropy(tables, end, end + shape[one], total, terms)
        middle = sum_out(tables, 1, end, shape[one], strides[one])
        without[one] = summed_entropy(tables, end, middle, total, terms)
        all_without, all_alone = all_without + without[one], all_alone + alone
        if kind == INFORMATION:  # The target comes first.
            return alone + without[one] - joint
        if kind == GAIN and not has_target:
            least = min(least, alone + without[one] - joint)
        elif kind in (CONNECTED, GAIN):
            for other in range(one + 1 if kind == CONNECTED else max(one + 1, n_axes - 1), n_axes):
                far = sum_out(tables, end, middle, shape[other], strides[other])
                context = summed_entropy(tables, middle, far, total, terms)
                least = min(least, (without[one] - joint) + (without[other] - context))
    summed = weights[0] * joint + weights[1] * all_without + weights[2] * all_alone
    return summed if kind == SUM else abs(summed) if kind == SIZE_OF_SUM else least
