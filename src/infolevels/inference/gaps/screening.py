"""Which columns may predict which gaps: G-tests of them all, as if the rows were independent.

A predictor counts only where it has a value. Gaps that merely coincide bias nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels.data.columns import GAP, Column
from infolevels.data.scores import reals
from infolevels.inference.gaps.tallies import pair_tallier, tallies

# The most often that a table whose gaps nothing predicts passes the screen.
FALSE_ALARM_RATE = 0.01
# These bound the work and the memory. Past them the screen reads a sample of the rows, leaves out
# pairs of predictors, pools rarer labels, and keeps the best predictors.
MAX_PRODUCTS, MAX_CELLS, MIN_SAMPLED_ROWS = 10**10, 10**7, 1000
MAX_LABELS, MAX_CANDIDATES = 64, 12
# Numbers with more values than this are cut into this many classes, by their order.
ORDERED_CLASSES = 6
# The largest table of n ln n, and a test's predicted cost. They change no result.
MAX_LOOKED_UP, SECONDS_PER_CELL = 2**17, 10e-9

Pair = tuple[int, int]


@dataclass(frozen=True)
class Candidates:
    """Places of the columns that may predict one set of gaps."""

    columns: list[int]
    pair: Pair | None  # The two that do so best together, if significantly.
    level: float  # What one test's p-value must be under, given how many were made.

    def without(self, places: set[int]) -> "Candidates":
        pair = self.pair if places.isdisjoint(self.pair or ()) else None
        return Candidates([i for i in self.columns if i not in places], pair, self.level)


def is_ordered(column: Column) -> bool:
    return column.is_numeric and column.n_states > ORDERED_CLASSES


def classes(column: Column, rows: Ints | None = None) -> Ints:
    """The labels, or for ordered values their quantile bins, numbered from 0. A gap is `GAP`."""
    if not is_ordered(column):
        codes = column.codes if rows is None else column.codes.take(rows)
        return codes if column.n_states <= MAX_LABELS else np.minimum(codes, MAX_LABELS - 1)
    values = reals(column) if rows is None else reals(column).take(rows)
    present = values[~np.isnan(values)]
    some = np.sort(present[:: 1 + len(present) // MIN_SAMPLED_ROWS])
    cuts = np.unique(some[np.arange(1, ORDERED_CLASSES) * len(some) // ORDERED_CLASSES][:, None])
    return np.where(np.isnan(values), GAP, np.sum([values > cut for cut in cuts], axis=0))


def screen(
    gaps: Sequence[Flags],
    columns: Sequence[Column],
    counts: Ints,
    rng: np.random.Generator,
    runner: Runner,
) -> dict[int, Candidates]:
    """By their place in `gaps`, for those that anything seems to predict."""
    sizes = np.array(
        [ORDERED_CLASSES if is_ordered(c) else min(c.n_states, MAX_LABELS) for c in columns]
    )
    n_classes, rows = int(sizes.sum()), None
    most = max(MIN_SAMPLED_ROWS, min(MAX_CELLS, MAX_PRODUCTS // len(gaps)) // n_classes)
    if len(counts) > most:
        rows = np.sort(rng.choice(len(counts), most, False))
        counts, gaps = counts.take(rows), [flags.take(rows) for flags in gaps]
    labels = np.array([classes(column, rows) for column in columns], np.int8)

    n_products = n_classes**2 * (len(counts) + sum(int(np.count_nonzero(flags)) for flags in gaps))
    has_pairs = len(columns) > 1 and n_products <= MAX_PRODUCTS
    has_pairs &= n_classes**2 * len(gaps) <= MAX_CELLS
    level = FALSE_ALARM_RATE / (len(gaps) * len(columns) * (1 + has_pairs))
    pair_level = 2 * level / max(1, len(columns) - 1)
    everything = np.ones(len(counts), bool)

    def candidates(statistics: Floats, freedom: Floats, pair: Pair | None) -> Candidates | None:
        if (p_values := _p_values(statistics, freedom)).min() >= level and pair is None:
            return None
        best = np.lexsort((-statistics, p_values))[:MAX_CANDIDATES].tolist()
        # Among few columns, one that shows nothing alone is worth trying beside the others.
        best = [i for i in best if p_values[i] < level or len(columns) <= MAX_CANDIDATES]
        return Candidates([i for i in best if freedom[i] > 0], pair, level)

    if not has_pairs:
        test = _g_tests(next(tables := tallies(labels, sizes, counts, [everything, *gaps])), sizes)
        found = [candidates(*test(missing), None) for missing in tables]
    else:
        tally, seconds = pair_tallier(labels, sizes, counts, n_products)
        test_pairs = _g_tests(totals := tally(everything), sizes)
        test = _g_tests(totals.diagonal(), sizes)

        def task(start: int, stop: int) -> list[Candidates | None]:
            return [
                candidates(*test(missing.diagonal()), _best_pair(*test_pairs(missing), pair_level))
                for missing in map(tally, gaps[start:stop])
            ]

        work = Workload(len(gaps), seconds + SECONDS_PER_CELL * totals.size * len(gaps))
        found = [each for part in runner.map("Reading", task, work) for each in part]
    return {at: some for at, some in enumerate(found) if some is not None}


def _best_pair(statistics: Floats, freedom: Floats, level: float) -> Pair | None:
    statistics = np.triu(statistics, 1)
    fewest = max(1, freedom.min(where=statistics > 0, initial=1e9))
    if statistics.max() < special.chdtri(fewest, level):  # Then no p-value is needed.
        return None
    if (p_values := _p_values(statistics, freedom)).min() >= level:
        return None
    best = np.lexsort((-statistics.ravel(), p_values.ravel()))[0]
    first, second = divmod(int(best), len(statistics))
    return first, second


def _g_tests(totals: Ints, sizes: Ints) -> Callable[[Ints], tuple[Floats, Floats]]:
    """From the gaps' tallies, the statistic and degrees of freedom of each column or pair."""
    owners = sparse.csr_array(
        (np.ones(sizes.sum()), np.arange(sizes.sum()), np.cumsum([0, *sizes]))
    )

    def summed(values: np.ndarray) -> Floats:
        return owners @ values if values.ndim == 1 else (owners @ (owners @ values).T).T

    def log_likelihood(gaps: Ints, rows: Ints) -> Floats:
        """But for a term in the rows alone."""
        return times_log(gaps) + times_log(rows - gaps)

    def test(missing: Ints) -> tuple[Floats, Floats]:
        pooled = log_likelihood(summed(missing).astype(np.int64), n_rows)
        return 2 * (summed(log_likelihood(missing, totals)) - pooled - of_rows), freedom

    n_rows, freedom = summed(totals).astype(np.int64), summed(np.sign(totals)) - 1
    times_log: Callable[..., Floats] = _times_log
    if totals.ndim == 2 and n_rows.max() < MAX_LOOKED_UP:
        times_log = _times_log(np.arange(n_rows.max() + 1)).take
    of_rows = summed(times_log(totals)) - times_log(n_rows)
    return test


def _times_log(counts: Ints) -> Floats:
    return counts * np.log(counts.clip(1))


def _p_values(statistics: Floats, freedom: Floats) -> Floats:
    """1 where the statistic is no more than its mean, which saves most of the work."""
    p_values, is_large = np.ones(statistics.shape), (statistics > freedom) & (freedom > 0)
    p_values[is_large] = special.chdtrc(freedom[is_large], statistics[is_large])
    return p_values
