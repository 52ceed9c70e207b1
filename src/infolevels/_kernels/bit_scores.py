"""The scores of a whole stem at once, where its second and last variables all have two states.

`packed` defines the parts of a subset. Each cell of the prefix is then split in two, so one look-up
in a table of *splits* serves both parts, and runs of any length cost little to start.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper
from infolevels._kernels.moments import Stem

u64 = np.uint64

# The splits of larger cells would not stay in the cache. An odd number of cache lines in a row
# keeps the rows from evicting each other.
N_SPLITS = 8 * 41
# Fewer cells, over all subsets, do not repay the wait for this to compile.
MIN_CELLS = 10**7


def new_splits(terms: Floats) -> Floats:
    """`splits[own, count]` is `terms[count] + terms[own - count]`, for counts up to `own`."""
    padded, small = np.zeros(2 * N_SPLITS - 1), terms[:N_SPLITS]
    padded[N_SPLITS - 1 :][: len(small)] = small
    return padded[N_SPLITS - 1 :] + sliding_window_view(padded, N_SPLITS)[:, ::-1]


@helper
def score_bits(
    tables: Ints, stem: Stem, first_row: int, end_row: int, sign: float, terms: Floats,
    splits: Floats, small: Ints, scores: Floats,
) -> None:  # fmt: skip
    """For some rows of `tabulate_stem`, add ± Σ `terms[count]` to the score of each pair, by rank.

    `small` is scratch space for the rows that have splits.
    """
    singles, n_small = u64(stem.singles), u64(0)
    for row in range(u64(first_row), u64(end_row)):
        start = u64(row) * u64(stem.width)
        total = u64(tables[start + singles + u64(stem.n_items)])
        if total >= N_SPLITS:
            _score_large(tables, stem, start, total, sign, terms, scores)
        elif total:
            small[n_small, 0], small[n_small, 1] = start, total
            n_small += u64(1)

    pair = u64(0)
    for second in range(u64(stem.first), u64(stem.end if n_small else 0)):
        last = u64(0)
        while last + u64(4) <= second:  # Four sums, so that no addition waits for the one before.
            a = b = c = d = 0.0
            for at in range(n_small):
                start = u64(small[at, 0])
                own = u64(tables[start + singles + second])
                cell = start + pair, start + singles + last, own, u64(small[at, 1]) - own
                a += _both_splits(tables, splits, cell, u64(0))
                b += _both_splits(tables, splits, cell, u64(1))
                c += _both_splits(tables, splits, cell, u64(2))
                d += _both_splits(tables, splits, cell, u64(3))
            scores[pair] += sign * a
            scores[pair + u64(1)] += sign * b
            scores[pair + u64(2)] += sign * c
            scores[pair + u64(3)] += sign * d
            last, pair = last + u64(4), pair + u64(4)
        while last < second:
            a = 0.0
            for at in range(n_small):
                start = u64(small[at, 0])
                own = u64(tables[start + singles + second])
                cell = start + pair, start + singles + last, own, u64(small[at, 1]) - own
                a += _both_splits(tables, splits, cell, u64(0))
            scores[pair] += sign * a
            last, pair = last + u64(1), pair + u64(1)


@helper
def _both_splits(
    tables: Ints, splits: Floats, cell: tuple[np.uint64, ...], offset: np.uint64
) -> float:
    """Of the rows with the second item, and of those without.

    `cell` has the places of a pair and of its last item, and the numbers of those rows.
    """
    pair, single, n_with, n_without = cell
    both = u64(tables[pair + offset])
    alone = u64(tables[single + offset]) - both
    return splits[n_with, both] + splits[n_without, alone]


@helper
def _score_large(
    tables: Ints, stem: Stem, pair: np.uint64, total: np.uint64, sign: float, terms: Floats,
    scores: Floats,
) -> None:  # fmt: skip
    """As `score_bits` for the one row that starts at `pair`, with a look-up for each part."""
    singles, at = pair + u64(stem.singles), u64(0)
    for second in range(u64(stem.first), u64(stem.end)):
        n_with = u64(tables[singles + second])
        n_without = total - n_with
        for last in range(second):
            both = u64(tables[pair + at])
            alone = u64(tables[singles + last]) - both
            with_it = terms[both] + terms[n_with - both]
            scores[at] += sign * (with_it + (terms[alone] + terms[n_without - alone]))
            at += u64(1)
