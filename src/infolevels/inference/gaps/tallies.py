"""How often the rows of each of many selections are in each class, or in each two.

`labels[column, row]` number each column's classes, of which it has `sizes`. A gap is in none.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from infolevels._core.arrays import Flags, Ints
from infolevels._kernels.item_pairs import ItemPairs

# These bound memory and choose routes, and change no result.
CELLS_AT_ONCE, WEIGHTS_AT_ONCE = 2**19, 10**7
# Matrices take about 30 ms over so many products. Fewer are not worth compiling the bitmaps for.
MIN_PACKED_PRODUCTS = 10**9
SECONDS_PER_PRODUCT, SECONDS_PER_PACKED_PRODUCT = 20e-12, 2e-12


def tallies(labels: Ints, sizes: Ints, counts: Ints, selections: list[Flags]) -> Iterator[Ints]:
    weights = _as_floats(counts)
    by_row = _members(labels, sizes).astype(weights.dtype).T
    at_once = 1 + WEIGHTS_AT_ONCE // len(counts)
    for first in range(0, len(selections), at_once):
        weighted = np.array(selections[first : first + at_once]) * weights
        yield from (weighted @ by_row).astype(np.int64)


def pair_tallier(
    labels: Ints, sizes: Ints, counts: Ints, n_products: float
) -> tuple[Callable[[Flags], Ints], float]:
    """What tallies a selection by [class, class], and its seconds for so many products in all.

    Below the diagonal, some tallies may be left at 0.
    """
    if n_products >= MIN_PACKED_PRODUCTS and (counts == 1).all():
        among, each = ItemPairs(labels + np.int8(1), sizes + 1).among, SECONDS_PER_PACKED_PRODUCT
    else:
        by_row = np.ascontiguousarray(_members(labels, sizes).T)
        among, each = partial(_by_matrices, by_row, _as_floats(counts)), SECONDS_PER_PRODUCT
    return lambda flags: among(np.flatnonzero(flags)).astype(np.int64), each * n_products


def _by_matrices(by_row: Flags, weights: np.ndarray, rows: Ints) -> np.ndarray:
    total = np.zeros((by_row.shape[1],) * 2)
    for some in np.array_split(rows, 1 + len(rows) * len(total) // CELLS_AT_ONCE):
        held, weight = by_row[some].astype(weights.dtype), weights[some, None]
        # A matrix times itself takes half the work.
        total += held.T @ (held if (weight == 1).all() else held * weight)
    return total


def _members(labels: Ints, sizes: Ints) -> Flags:
    """By [class, row]."""
    classes = np.concatenate([np.arange(size, dtype=np.int8) for size in sizes.tolist()])
    return labels.repeat(sizes, axis=0) == classes[:, None]


def _as_floats(counts: Ints) -> np.ndarray:
    """Single precision is exact up to 2^24, and twice as quick."""
    return counts.astype(np.float32 if counts.sum() < 2**24 else np.float64)
