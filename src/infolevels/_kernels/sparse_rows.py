"""Moments row by row: each row adds to those of all the small sets of its own items.

Where rows have few items, that is less work than ANDing bitmaps that are mostly zeros. `moments`
defines what is counted, and `bitmaps` the items and how rows are packed.
"""

import numpy as np

from infolevels._core.arrays import Ints, Words
from infolevels._core.jit import bare_kernel
from infolevels._kernels.masks import lowest_bit
from infolevels._kernels.stretches import shift_counts

u64 = np.uint64

# Moments are scattered over memory. Listing this many before adding to them lets the reads overlap.
PLACES_AT_ONCE = 2048


@bare_kernel
def add_moments(
    packed: Words, weights: Ints, labels: Ints, first_of_size: Ints, choose: Ints, counts: Ints,
    items: Ints, places: Ints, start: int, stop: int,
) -> None:  # fmt: skip
    """Add some rows to `counts`, which is that of `Moments` made flat, for all but the empty set.

    `items` is scratch space for a row's items. `places` is for those of its moments, after up to
    `PLACES_AT_ONCE` of earlier rows', and needs a vector to spare.
    """
    end = 1
    for row in range(u64(start), u64(stop)):
        n_items = u64(0)
        for word in range(u64(len(packed))):
            mask = packed[word, row]
            while mask:
                items[n_items] = word * u64(64) + u64(lowest_bit(mask))
                n_items, mask = n_items + u64(1), mask & (mask - u64(1))

        # In rank order, the sets that end in an item extend the first sets of the size below.
        places[0], smaller = np.int64(labels[row]) * first_of_size[-1], 0
        for below in range(u64(len(first_of_size) - 2)):
            size, first = below + u64(1), end
            step = first_of_size[size] - first_of_size[below]
            for at in range(below, n_items):
                n_sets = choose[below, at]
                shift_counts(places, end, smaller, step + choose[size, u64(items[at])], n_sets)
                end += n_sets
            smaller = first

        weight, following = np.int32(weights[row]), row + u64(1)
        if end > PLACES_AT_ONCE or following == u64(stop) or weights[following] != weight:
            for at in range(u64(1), u64(end)):
                counts[u64(places[at])] += weight
            end = 1
