"""Scores of listed subsets, each from its own contingency table.

The kinds of score are:

CONNECTED
    The connected information, as in `maxent`.
GAIN
    The least that any one variable adds: about the target given the other variables, or without a
    target, about the other variables.
INFORMATION
    The mutual information of the subset and the target.
SUM, SIZE_OF_SUM
    A weighted sum of the joint entropy, the entropies with one variable left out, and the
    variables' own entropies; and its absolute value.
"""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._kernels.contingency import entropy_without, fill_table, next_cell, summed_entropy
from infolevels._kernels.maxent import effective_freedom, fit_margins
from infolevels._kernels.partition import CountTerms

u64 = np.uint64

CONNECTED, GAIN, INFORMATION, SUM, SIZE_OF_SUM = range(5)


@kernel
def score_subsets(
    codes: Ints, n_states: Ints, counts: Ints, subsets: Ints, has_target: bool, kind: int,
    weights: Floats, terms: CountTerms, deviances: Floats, is_sample: bool, max_cells: int,
    min_rows: int, max_seen_once: float, floor: float,
) -> Floats:  # fmt: skip
    """Each subset's score and its number of complete rows. A target is last in every subset.

    A score under `floor` may come back as any number under `floor`. If the table `is_sample`, the
    score is NaN with under `min_rows` complete rows, or with over the share `max_seen_once` of them
    alone in their cell. Connected information needs the plug-in `terms`, and its bias is corrected
    unless `deviances` is empty.
    """
    n_axes = subsets.shape[1]
    found = np.empty((2, len(subsets)), np.float64)
    cells, shape = np.empty(len(counts), np.int32), np.empty(n_axes, np.int64)
    tables, fitted = np.empty(3 * max_cells + 1, np.int64), np.empty(max_cells, np.float64)
    strides, without = np.empty(n_axes, np.int64), np.empty(n_axes, np.float64)
    for subset in range(len(subsets)):
        for row in range(u64(len(counts))):
            cells[row] = 0
        end = 1
        for axis in range(n_axes):
            variable = subsets[subset, axis]
            column, radix = codes[variable], np.int32(n_states[variable])
            shape[axis], end = radix, end * int(radix)
            for row in range(u64(len(counts))):
                cells[row] = next_cell(cells[row], np.int32(column[row]), radix)
        end += 1
        total, once = fill_table(cells, counts, tables, end), 0
        for cell in range(u64(1), u64(end)):
            once += tables[cell] == 1
        found[0, subset], found[1, subset] = np.nan, total
        if not total or (is_sample and (total < min_rows or once > max_seen_once * total)):
            continue
        score = (
            _from_entropies(
                tables, end, shape, total, has_target, kind, weights, terms, strides, without
            )
            / total
        )
        if kind == CONNECTED and score >= floor:
            # A fit that stops early can exceed the bound, and would then depend on the floor.
            score = min(score, fit_margins(tables[1:end], shape, fitted, floor, is_sample))
            if len(deviances) and score >= floor:
                score -= effective_freedom(fitted[: end - 1], shape, deviances) / (2 * total)
        found[0, subset] = score
    return found


@helper
def _from_entropies(
    tables: Ints, end: int, shape: Ints, total: int, has_target: bool, kind: int, weights: Floats,
    terms: CountTerms, strides: Ints, without: Floats,
) -> float:  # fmt: skip
    """The score times the number of rows.

    For connected information it is an upper bound, which may spare the fitting: the least gain of
    any pair given the rest.
    """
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
        without[one], middle = entropy_without(
            tables, 1, end, shape[one], strides[one], total, terms
        )
        all_without, all_alone = all_without + without[one], all_alone + alone
        if kind == INFORMATION:  # The loop starts at the target's axis.
            return alone + without[one] - joint
        if kind == GAIN and not has_target:
            least = min(least, alone + without[one] - joint)
        elif kind in (CONNECTED, GAIN):
            for other in range(one + 1 if kind == CONNECTED else max(one + 1, n_axes - 1), n_axes):
                context, _ = entropy_without(
                    tables, end, middle, shape[other], strides[other], total, terms
                )
                least = min(least, (without[one] - joint) + (without[other] - context))
    summed = weights[0] * joint + weights[1] * all_without + weights[2] * all_alone
    return summed if kind == SUM else abs(summed) if kind == SIZE_OF_SUM else least
