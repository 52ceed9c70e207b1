"""Moments row by row: each row adds to those of all the small sets of its own items.

Where rows have few items, that is less work than ANDing bitmaps that are mostly zeros. `moments`
defines what is counted, and `bitmaps` the items and how rows are packed.
"""

import numpy as np

from infolevels._core.arrays import Ints, Words
from infolevels._core.jit import bare_kernel
from infolevels._kernels.masks import lowest_bit
from infolevels._kernels.moments import Moments

u64 = np.uint64


@bare_kernel
def add_moments(
    packed: Words, weights: Ints, labels: Ints, moments: Moments, items: Ints, ranks: Ints,
    start: int, stop: int,
) -> None:  # fmt: skip
    """Add some rows to the moments of their classes, from single items to the largest sets.

    The scratch space is for a row's items, and by size for the ranks of its sets but the largest.
    It must start as zeros.
    """
    counts, first_of_size, _, choose = moments[:4]
    top = u64(len(ranks))
    for row in range(u64(start), u64(stop)):
        n_items, label, weight = u64(0), u64(labels[row]), np.int32(weights[row])
        for word in range(u64(len(packed))):
            mask = packed[word, row]
            while mask:
                items[n_items] = word * u64(64) + u64(lowest_bit(mask))
                n_items, mask = n_items + u64(1), mask & (mask - u64(1))

        # In rank order, the sets that end in an item extend the first sets of the size below.
        for size in range(u64(1), top + u64(1)):
            below, first, n_listed = size - u64(1), u64(first_of_size[size]), u64(0)
            for at in range(below, n_items):
                added, n_sets = u64(choose[size, u64(items[at])]), u64(choose[below, at])
                if size < top:
                    for smaller in range(n_sets):
                        rank = added + u64(ranks[below, smaller])
                        counts[label, first + rank] += weight
                        ranks[size, n_listed] = rank
                        n_listed += u64(1)
                else:
                    for smaller in range(n_sets):
                        counts[label, first + added + u64(ranks[below, smaller])] += weight
