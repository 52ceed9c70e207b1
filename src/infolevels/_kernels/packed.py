"""Entropies of all subsets of one size, from bitmaps.

An *item* is a variable in one of its states other than the commonest. The *moment* of a set of
items is the number of rows that have them all. A subset's table follows from the moments of its
items by inclusion-exclusion, and only those that involve every one of its variables are new: the
rest were stored at lower orders. So a binary subset costs one AND and popcount pass, over just the
words in which its *prefix* (all of its variables but the lowest) has a row.

With a target, rows fall into *classes*, each with its own moments. Without, there is one class.
Indices in hot loops are unsigned, which spares Numba's check for negative ones.
"""

from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Floats, Ints, Words
from infolevels._core.jit import kernel
from infolevels._kernels.popcount import LANES, count_block
from infolevels._kernels.subsets import advance, subset_at

u64 = np.uint64


class Bitmaps(NamedTuple):
    bits: Words  # [item // LANES, word, item % LANES]
    first_item: Ints  # variable v has items first_item[v] to first_item[v + 1]
    class_bits: Words  # [class, word]


class Moments(NamedTuple):
    counts: Ints  # [class, first_of_size[size] + the set's rank among sets of items]
    first_of_size: Ints
    choose: Ints


@kernel
def sum_scores(
    data: Bitmaps,
    moments: Moments,
    terms: Floats,
    order: int,
    start: int,
    stop: int,
    max_cells: int,
    max_masks: int,
    directed: bool,
    each: Floats,
) -> Floats:
    """For each variable, the summed score of its subsets whose prefixes rank in [start, stop).

    The score is Σ `terms[count]` over the subset's cells: its entropy, or if `directed`, the
    target's given it. Moments of this order are stored if `moments` has room for them, and
    every subset's score, in rank order, if `each` has.
    """
    bits, first_item, class_bits = data
    n_variables, n_classes = len(first_item) - 1, len(class_bits)
    depth = order - 1
    binary = True
    for variable in range(n_variables + 1):
        binary &= first_item[variable] == variable

    # At each depth: for each class and choice of one item per variable so far, its non-empty words.
    words = np.empty((depth + 1, max_masks + 1), np.int32)
    masks = np.empty((depth + 1, max_masks + 1), np.uint64)
    bounds = np.zeros((depth + 1, n_classes * max_cells + 1), np.int64)
    n_lists = np.full(depth + 1, n_classes, np.int64)
    _list_classes(class_bits, words[0], masks[0], bounds[0])

    tables = np.empty((n_classes + 1) * max_cells * (first_item[-1] + 1) + LANES, np.int32)
    ranks = np.zeros((max_cells, 3), np.int64)
    scores = np.empty(n_variables, np.float64)
    sums = np.zeros(n_variables, np.float64)
    members = subset_at(start, depth, moments.choose)
    prefix = np.empty(depth, np.int64)
    unchanged, n_listed = 0, 0
    for _ in range(start, stop):
        for position in range(depth):
            prefix[position] = members[position] + 1  # Variable 0 has none below it.
        for level in range(unchanged, depth):
            variable = prefix[depth - 1 - level]
            low, high = first_item[variable], first_item[variable + 1]
            _narrow(bits, low, high, level, n_lists[level], words, masks, bounds)
            n_lists[level + 1] = n_lists[level] * (high - low)

        n_last = prefix[0] if depth else n_variables
        width = first_item[n_last] + 1
        n_cells = _rank_cells(prefix, first_item, moments, ranks)
        _gather_moments(bits, moments, depth, words, masks, bounds, ranks, n_cells, width, tables)
        size = n_cells * width
        _moments_to_counts(tables, n_classes * size, width, prefix, first_item)

        for last in range(n_last):
            scores[last] = 0.0
        _add_scores(tables, 0, n_classes * n_cells, first_item, n_last, binary, terms, 1.0, scores)
        if directed:
            at = _pool_classes(tables, n_classes, size)
            _add_scores(tables, at, n_cells, first_item, n_last, binary, terms, -1.0, scores)
        prefix_sum = 0.0
        for last in range(n_last):
            sums[last] += scores[last]
            prefix_sum += scores[last]
        for last in range(n_last if len(each) else 0):
            each[u64(n_listed + last)] = scores[last]
        n_listed += n_last
        for position in range(depth):
            sums[prefix[position]] += prefix_sum
        unchanged = advance(members)
    return sums


@kernel
def _list_classes(class_bits: Words, words: Ints, masks: Words, bounds: Ints) -> None:
    end = 0
    for label in range(len(class_bits)):
        for word in range(class_bits.shape[1]):
            if class_bits[label, word]:
                words[end], masks[end] = word, class_bits[label, word]
                end += 1
        bounds[label + 1] = end


@kernel
def _narrow(
    bits: Words, low: int, high: int, level: int, n_lists: int,
    words: Ints, masks: Words, bounds: Ints,
) -> None:  # fmt: skip
    """AND each list at `level` with each of the items [low, high), into the next level."""
    end, n_done = u64(0), 0
    here, below = u64(level), u64(level + 1)
    for parent in range(n_lists):
        for item in range(low, high):
            block, lane = u64(item // LANES), u64(item % LANES)
            for t in range(u64(bounds[level, parent]), u64(bounds[level, parent + 1])):
                word = words[here, t]
                mask = masks[here, t] & bits[block, u64(word), lane]
                words[below, end], masks[below, end] = word, mask
                end += u64(mask != 0)
            n_done += 1
            bounds[below, n_done] = end


@kernel
def _rank_cells(prefix: Ints, first_item: Ints, moments: Moments, ranks: Ints) -> int:
    """Describe each cell of the prefix by its items: their number, rank, and rank above item 0."""
    choose = moments.choose
    n_cells = 1
    for variable in prefix:
        cell = n_cells
        for item in range(first_item[variable], first_item[variable + 1]):
            for earlier in range(n_cells):
                size = ranks[earlier, 0] + 1
                ranks[cell, 0] = size
                ranks[cell, 1] = ranks[earlier, 1] + choose[size, item]
                ranks[cell, 2] = ranks[earlier, 2] + choose[size + 1, item]
                cell += 1
        n_cells = cell
    return n_cells


@kernel
def _gather_moments(
    bits: Words, moments: Moments, depth: int, words: Ints, masks: Words, bounds: Ints,
    ranks: Ints, n_cells: int, width: int, tables: Ints,
) -> None:  # fmt: skip
    """One row per class and cell: its moment with each lower item, and last its own."""
    stored, first_of_size, _ = moments
    keep = first_of_size[depth + 1] < stored.shape[1]
    last_words, last_masks = words[depth], masks[depth]
    n_items = width - 1
    row, n_counted = 0, 0
    for label in range(len(stored)):
        for cell in range(n_cells):
            size = ranks[cell, 0]
            first = u64(first_of_size[size + 1] + ranks[cell, 2])
            if size < depth:
                for item in range(u64(n_items)):
                    tables[u64(row) + item] = stored[label, first + item]
            else:
                start, stop = bounds[depth, n_counted], bounds[depth, n_counted + 1]
                n_counted += 1
                # The last block spills past this row, into space that is written later.
                for block in range((n_items + LANES - 1) // LANES):
                    at = row + block * LANES
                    count_block(bits, block, last_words, last_masks, start, stop, tables, at)
                if keep:
                    for item in range(u64(n_items)):
                        stored[label, first + item] = tables[u64(row) + item]
            tables[row + n_items] = stored[label, first_of_size[size] + ranks[cell, 1]]
            row += width


@kernel
def _moments_to_counts(tables: Ints, end: int, width: int, prefix: Ints, first_item: Ints) -> None:
    """Along each prefix variable, turn "any state" into "the commonest state"."""
    stride = width
    for variable in prefix:
        n_states = first_item[variable + 1] - first_item[variable] + 1
        for base in range(0, end, stride * n_states):
            for state in range(1, n_states):
                commonest, other = u64(base), u64(base + state * stride)
                for offset in range(u64(stride)):
                    tables[commonest + offset] -= tables[other + offset]
        stride *= n_states


@kernel
def _pool_classes(tables: Ints, n_classes: int, size: int) -> int:
    """Append the sum of the classes' tables, and return where it starts."""
    pooled = u64(n_classes * size)
    for offset in range(u64(size)):
        tables[pooled + offset] = tables[offset]
    for label in range(1, n_classes):
        for offset in range(u64(size)):
            tables[pooled + offset] += tables[u64(label * size) + offset]
    return n_classes * size


@kernel
def _add_scores(
    tables: Ints, start: int, n_rows: int, first_item: Ints, n_last: int, binary: bool,
    terms: Floats, sign: float, scores: Floats,
) -> None:  # fmt: skip
    """Split each cell of the prefix by each possible last variable."""
    width = first_item[n_last] + 1
    for row in range(start, start + n_rows * width, width):
        in_cell = tables[row + width - 1]
        if in_cell == 0:
            continue
        if binary:
            for last in range(u64(n_last)):
                count = tables[u64(row) + last]
                scores[last] += sign * (terms[u64(count)] + terms[u64(in_cell - count)])
            continue
        for variable in range(n_last):
            rest, score = in_cell, 0.0
            for at in range(u64(row + first_item[variable]), u64(row + first_item[variable + 1])):
                score += terms[u64(tables[at])]
                rest -= tables[at]
            scores[variable] += sign * (score + terms[u64(rest)])
