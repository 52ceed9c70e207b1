"""Which columns may predict which gaps: G-tests of them all, as if the rows were independent.

A predictor counts only where it has a value. Gaps that merely coincide bias nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels.data.columns import GAP, Column
from infolevels.data.scores import reals

# The most often that a table whose gaps nothing predicts passes the screen.
FALSE_ALARM_RATE = 0.01
# These bound the work and the memory. Past them the screen reads a sample of the rows, leaves out
# pairs of predictors, pools rarer labels, and keeps the best predictors.
MAX_PRODUCTS, MAX_CELLS, MIN_SAMPLED_ROWS = 10**10, 10**7, 1000
MAX_LABELS, MAX_CANDIDATES = 64, 12
# Numbers with more values than this are cut into this many classes, by their order.
ORDERED_CLASSES = 6
CELLS_AT_ONCE = 2**19  # The size of a block of work. It changes no result.


@dataclass(frozen=True)
class Candidates:
    """Places of the columns that may predict one set of gaps."""

    columns: list[int]
    pair: tuple[int, int] | None  # The two that do so best together, if significantly.
    level: float  # What one test's p-value must be under, given how many were made.

    def without(self, places: set[int]) -> "Candidates":
        pair = self.pair if places.isdisjoint(self.pair or ()) else None
        return Candidates([i for i in self.columns if i not in places], pair, self.level)


def is_ordered(column: Column) -> bool:
    return column.is_numeric and column.n_states > ORDERED_CLASSES


def classes(column: Column, rows: Ints | slice = slice(None)) -> Ints:
    """The labels, or for ordered values their quantile bins, numbered from 0. A gap is `GAP`."""
    if not is_ordered(column):
        return np.minimum(column.codes[rows], min(column.n_states, MAX_LABELS) - 1)
    values = reals(column)[rows]
    present = values[~np.isnan(values)]
    some = np.sort(present[:: 1 + len(present) // MIN_SAMPLED_ROWS])
    cuts = np.unique(some[np.arange(1, ORDERED_CLASSES) * len(some) // ORDERED_CLASSES][:, None])
    return np.where(np.isnan(values), GAP, np.sum([values > cut for cut in cuts], axis=0))


def screen(
    gaps: Sequence[Flags], columns: Sequence[Column], counts: Ints, rng: np.random.Generator
) -> dict[int, Candidates]:
    """By their place in `gaps`, for those that anything seems to predict."""
    sizes = np.array(
        [ORDERED_CLASSES if is_ordered(c) else min(c.n_states, MAX_LABELS) for c in columns]
    )
    n_classes, starts = int(sizes.sum()), np.cumsum(sizes) - sizes
    most = max(MIN_SAMPLED_ROWS, min(MAX_CELLS, MAX_PRODUCTS // len(gaps)) // n_classes)
    rows = slice(None) if len(counts) <= most else np.sort(rng.choice(len(counts), most, False))
    # Single precision is exact up to 2^24, and twice as quick.
    weights: np.ndarray = counts[rows].astype(
        np.float32 if counts[rows].sum() < 2**24 else np.float64
    )
    members = np.empty((n_classes, len(weights)), bool)
    for column, start, size in zip(columns, starts, sizes, strict=True):
        labels = np.arange(size, dtype=np.int8)[:, None]
        np.equal(classes(column, rows), labels, out=members[start : start + size])
    gaps = [flags[rows] for flags in gaps]

    n_products = n_classes**2 * (len(weights) + sum(int(np.count_nonzero(flags)) for flags in gaps))
    has_pairs = len(columns) > 1 and n_products <= MAX_PRODUCTS
    has_pairs &= n_classes**2 * len(gaps) <= MAX_CELLS
    level = FALSE_ALARM_RATE / (len(gaps) * len(columns) * (1 + has_pairs))
    pair_level = 2 * level / max(1, len(columns) - 1)
    tabulate = _pair_tallies if has_pairs else _tallies
    tables = tabulate(members, weights, [np.ones(len(weights), bool), *gaps])
    totals = next(tables)
    test_columns = _g_tests(totals.diagonal() if has_pairs else totals, starts)
    test_pairs, found = _g_tests(totals, starts), {}
    for at, tallies in enumerate(tables):
        statistics, freedom = test_columns(tallies.diagonal() if has_pairs else tallies)
        p_values = _p_values(statistics, freedom)
        pair = _best_pair(*test_pairs(tallies), pair_level) if has_pairs else None
        if pair is not None or p_values.min() < level:
            best = np.lexsort((-statistics, p_values))[:MAX_CANDIDATES].tolist()
            # Among few columns, one that shows nothing alone is worth trying beside the others.
            best = [i for i in best if p_values[i] < level or len(columns) <= MAX_CANDIDATES]
            found[at] = Candidates([i for i in best if freedom[i] > 0], pair, level)
    return found


def _tallies(members: Flags, weights: Floats, selections: list[Flags]) -> Iterator[Floats]:
    """For each selection of rows, how often they have each class. `members` is [class, row]."""
    by_row, at_once = members.astype(weights.dtype).T, 1 + MAX_CELLS // len(members)
    for first in range(0, len(selections), at_once):
        weighted = np.array(selections[first : first + at_once]) * weights
        yield from (weighted @ by_row).astype(np.float64)


def _pair_tallies(members: Flags, weights: Floats, selections: list[Flags]) -> Iterator[Floats]:
    """Likewise for each two classes."""
    by_row = np.ascontiguousarray(members.T)
    for rows in map(np.flatnonzero, selections):
        total = np.zeros((len(members), len(members)))
        for some in np.array_split(rows, 1 + len(rows) * len(members) // CELLS_AT_ONCE):
            held, weight = by_row[some].astype(weights.dtype), weights[some, None]
            # A matrix times itself takes half the work.
            total += held.T @ (held if (weight == 1).all() else held * weight)
        yield total


def _best_pair(statistics: Floats, freedom: Floats, level: float) -> tuple[int, int] | None:
    p_values = _p_values(np.triu(statistics, 1), freedom)
    if p_values.min() >= level:
        return None
    best = np.lexsort((-statistics.ravel(), p_values.ravel()))[0]
    first, second = divmod(int(best), len(statistics))
    return first, second


def _g_tests(totals: Floats, starts: Ints) -> Callable[[Floats], tuple[Floats, Floats]]:
    """From the gaps' tallies, the statistic and degrees of freedom of each column or pair."""

    def summed(values: Floats) -> Floats:
        for axis in range(values.ndim):
            values = np.add.reduceat(values, starts, axis)
        return values

    def log_likelihood(gaps: Floats, rows: Floats) -> Floats:
        one, other = (n * np.log(n.clip(1) / rows.clip(1)) for n in (gaps, rows - gaps))
        return one + other

    def test(missing: Floats) -> tuple[Floats, Floats]:
        gain = summed(log_likelihood(missing, totals)) - log_likelihood(summed(missing), n_rows)
        return 2 * gain, freedom

    n_rows, freedom = summed(totals), summed(np.sign(totals)) - 1
    return test


def _p_values(statistics: Floats, freedom: Floats) -> Floats:
    """1 where the statistic is no more than its mean, which saves most of the work."""
    p_values, is_large = np.ones(statistics.shape), (statistics > freedom) & (freedom > 0)
    p_values[is_large] = special.chdtrc(freedom[is_large], statistics[is_large])
    return p_values
