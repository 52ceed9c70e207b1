"""For the `packed` counter: counting every moment row by row, where that beats the bitmaps.

Both ways give the same integers, so the choice is made for each table and is not remembered.
"""

import math

import numpy as np
from scipy import special

from infolevels._core.arrays import Ints, Words
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels.moments import Moments
from infolevels._kernels.sparse_rows import PLACES_AT_ONCE, add_moments
from infolevels._kernels.stretches import COUNTS_AT_ONCE

# Each thread counts into a copy of its own, at random places, so it must fit the last cache.
MAX_MOMENTS = 2**22
# Quicker bitmaps do not repay the wait for one more kernel to compile. Longer work is left to them
# too, since theirs goes into checkpoints and out to clusters.
MIN_SECONDS, MAX_SECONDS = 0.02, 5.0

# Predicted on one core, as in `pivots`.
SECONDS_PER_ROW, SECONDS_PER_WORD, SECONDS_PER_SET, SECONDS_PER_MOMENT = 35e-9, 3e-9, 0.5e-9, 2e-9


def workload_if_quicker(
    packed: Words, n_items: int, n_classes: int, order: int, bitmap_seconds: float
) -> Workload | None:
    """For all the moments up to this order. A step is a row."""
    n_moments = n_classes * sum(math.comb(n_items, size) for size in range(order + 1))
    if bitmap_seconds < MIN_SECONDS or n_moments > MAX_MOMENTS:
        return None
    by_activity = np.bincount(np.bitwise_count(packed).sum(axis=0, dtype=np.int32))
    n_rows, sizes = packed.shape[1] - 1, np.arange(1, order + 1)[:, None]
    n_sets = (special.comb(np.arange(len(by_activity)), sizes) @ by_activity).sum()
    seconds = SECONDS_PER_ROW * n_rows + SECONDS_PER_WORD * packed.size + SECONDS_PER_SET * n_sets
    set_up = SECONDS_PER_MOMENT * n_moments
    if seconds + set_up > min(bitmap_seconds, MAX_SECONDS):
        return None
    return Workload(n_rows, float(seconds), chunk_set_up_seconds=set_up)


def count_by_rows(
    packed: Words, weights: Ints, labels: Ints, moments: Moments, work: Workload, runner: Runner
) -> None:
    """Fill in `moments`, for every size that it has room for but that of the empty set."""
    stored, first_of_size, first_item, choose = moments[:4]

    def task(start: int, stop: int) -> Ints:
        counts, items = np.zeros(stored.size, np.int32), np.empty(first_item[-1], np.int32)
        places = np.empty(PLACES_AT_ONCE + first_of_size[-1] + COUNTS_AT_ONCE, np.int32)
        add_moments(
            packed, weights, labels, first_of_size, choose, counts, items, places, start, stop
        )
        return counts.reshape(stored.shape)

    for counts in runner.map("Counting", task, work):
        stored += counts
