"""The factors of a designed table: columns whose values were laid out by plan, and not observed.

Series in time dwell on their patterns, and so fill a table less evenly than independent rows would.
A design does the opposite, in one of three ways that are each tested against independent rows.
"""

import itertools
import math

import numpy as np
from scipy import special

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels.data.columns import Column

FALSE_ALARM_RATE = 1e-3
# No table that fits in memory has every combination of more factors.
MAX_CANDIDATES = 32
# A design that lacks some of its rows at random keeps about that share of the unevenness of chance.
# One that has lost most of them is a sample.
MAX_MISSING_SHARE = 0.5
# This saves time, and changes no result.
SCREENED_ROWS = 1000


def design_factors(columns: list[Column]) -> list[Column]:
    """Two or more, or none. A column that the others fix, as in a fraction, may be left out."""
    # A factor's levels are equally frequent or, if a second replicate is cut short, up to 2 to 1.
    candidates = [
        column
        for column in columns
        if 1 < column.n_states <= len(column.codes) / 2
        and not column.n_gaps
        and column.frequencies[0] * MAX_MISSING_SHARE <= column.frequencies[-1]
    ]
    candidates.sort(key=lambda column: column.frequencies[0] / column.frequencies[-1])
    candidates = candidates[:MAX_CANDIDATES]
    if len(candidates) < 2:
        return []
    associations = np.zeros((len(candidates),) * 2)
    for (i, one), (j, other) in itertools.combinations(enumerate(candidates), 2):
        associations[i, j] = associations[j, i] = _unevenness(one.codes, other)
    # Derived columns go with several factors, and factors with none, so this puts factors first.
    order = np.argsort(associations.sum(axis=1), kind="stable")
    candidates, associations = [candidates[i] for i in order], associations[np.ix_(order, order)]
    found = (_enumerated(candidates), _crossed(candidates), _orthogonal(candidates, associations))
    places = {place for factors in found if len(factors) > 1 for place in factors}
    return [candidates[place] for place in sorted(places)]


def _enumerated(columns: list[Column]) -> list[int]:
    """Factors that turn like an odometer's wheels, however often it goes round."""
    changes = [np.append(True, column.codes[1:] != column.codes[:-1]) for column in columns]
    return max((_wheels(columns, changes, slowest) for slowest in range(len(columns))), key=len)


def _wheels(columns: list[Column], changes: list[Flags], slowest: int) -> list[int]:
    """Each next wheel turns within most runs of those before it, and there never turns back.

    Two unrelated rhythms may do that too. But a wheel also starts again when the one before moves.
    """
    factors, starts, log_chance, restarts = [slowest], changes[slowest], 0.0, False
    n_changes = [np.count_nonzero(own) for own in changes]
    while True:
        lengths = np.diff(np.flatnonzero(starts), append=len(starts))
        fewest_turns = MAX_MISSING_SHARE * np.count_nonzero(lengths > 1)
        n_turns = [np.count_nonzero(own & ~starts) for own in changes]
        turning = (p for p in np.argsort(n_turns).tolist() if n_turns[p] > fewest_turns)
        place = next((p for p in turning if _is_wheel(columns[p], changes[p], starts)), None)
        if place is None:
            break
        # The chance of so few changes in every run, were they scattered over the rows.
        most = np.minimum(lengths, columns[place].n_states) - 1
        log_chance += np.log(special.bdtr(most, lengths - 1, n_changes[place] / len(starts))).sum()
        restarts |= n_changes[place] - n_turns[place] > MAX_MISSING_SHARE * len(lengths)
        factors, starts = [*factors, place], starts | changes[place]
    return factors if restarts and log_chance < math.log(FALSE_ALARM_RATE / len(columns)) else []


def _is_wheel(column: Column, changes: Flags, starts: Flags) -> bool:
    """Most columns change too often within one of the first runs, which is quick to see."""
    runs = np.cumsum(starts[:SCREENED_ROWS])
    turns = np.bincount(runs, (changes[:SCREENED_ROWS] & ~starts[:SCREENED_ROWS]))
    return bool(turns.max() < column.n_states) and splits_runs(column, starts)


def splits_runs(column: Column, starts: Flags) -> bool:
    """Whether the label changes within the runs that begin at `starts`, and never changes back."""
    firsts = starts | np.append(True, column.codes[1:] != column.codes[:-1])
    if not starts.sum() < firsts.sum() <= starts.sum() * (column.n_states + 1):
        return False
    runs = np.cumsum(starts)[firsts] * (column.n_states + 1) + column.codes[firsts]
    return len(np.unique(runs)) == len(runs)


def _crossed(columns: list[Column]) -> list[int]:
    """Factors whose combinations are too equally frequent for chance, in whatever order."""
    places = list(range(len(columns)))
    first = _most_even(columns, places)
    # A derived column that is balanced with the first few factors leads the search astray.
    others = (_most_even(columns, [p for p in places if p != left_out]) for left_out in first[2])
    evidence, factors, _ = max([first, *others], key=lambda found: found[0])
    return factors if evidence > -math.log(FALSE_ALARM_RATE) else []


def _most_even(columns: list[Column], places: list[int]) -> tuple[float, list[int], list[int]]:
    """Add the column that splits the cells most evenly, while any does so like a design.

    Returns the most evidence on the way, less that due to the choice of columns; the columns that
    gave it; and all that were added.
    """
    n_rows, path = len(columns[0].codes), places[:1]
    cells, n_cells = columns[path[0]].codes.astype(np.intp), columns[path[0]].n_states
    best: tuple[float, list[int]] = (-math.inf, [])
    while left := [
        p
        for p in places
        if p not in path and n_cells * columns[p].n_states * MAX_MISSING_SHARE <= n_rows
    ]:
        unevenness = [_unevenness(cells, columns[place]) for place in left]
        column = columns[place := left[int(np.argmin(unevenness))]]
        freedom = (n_cells - 1) * (column.n_states - 1)
        if min(unevenness) * freedom > MAX_MISSING_SHARE * special.chdtri(
            freedom, FALSE_ALARM_RATE
        ):
            break
        path = [*path, place]
        cells, n_cells = cells * column.n_states + column.codes, n_cells * column.n_states
        evidence = _log_ratio(np.bincount(cells, minlength=n_cells), [columns[p] for p in path])
        best = max(best, (evidence - math.log(math.comb(len(columns), len(path))), path))
    return (*best, path)


def _log_ratio(cell_counts: Ints, factors: list[Column]) -> float:
    """Of the rows' likelihood if drawn from a replicated factorial, to that if shuffled by column.

    By Markov's inequality, shuffled columns give a ratio above t with probability at most 1 / t.
    """
    n_rows, n_replicates = int(cell_counts.sum()), int(cell_counts.max())

    def log_draws(n_held: int, n_drawn: Ints | int) -> float:
        return float(np.sum(special.gammaln(n_held + 1) - special.gammaln(n_held - n_drawn + 1)))

    planned = log_draws(n_replicates, cell_counts) - log_draws(
        n_replicates * len(cell_counts), n_rows
    )
    shuffled = sum(
        special.gammaln(c.frequencies + 1).sum() - math.lgamma(n_rows + 1) for c in factors
    )
    return float(planned - shuffled)


def _orthogonal(columns: list[Column], associations: Floats) -> list[int]:
    """Factors of which every pair is exactly balanced, as in a Plackett-Burman design."""
    factors: list[int] = []
    for place in range(len(columns)):
        if not associations[place, factors].any():
            factors.append(place)
    # From eight rows up, a pair is so by chance about half of the time, or less.
    chance = math.comb(len(columns), len(factors)) * 0.5 ** math.comb(len(factors), 2)
    return factors if chance < FALSE_ALARM_RATE else []


def _unevenness(cells: Ints, column: Column) -> float:
    """Pearson's χ² of the column against the cells, per degree of freedom: about 1 by chance."""
    n_rows, sizes = len(cells), np.bincount(cells)
    if len(sizes) * column.n_states * MAX_MISSING_SHARE > n_rows:
        return 1.0  # Too many combinations for the rows to show that they are crossed.
    joint = cells.astype(np.intp) * column.n_states + column.codes
    observed = np.bincount(joint, minlength=len(sizes) * column.n_states)
    expected = np.outer(sizes, column.frequencies).ravel() / n_rows
    pearson = np.sum((observed - expected)[expected > 0] ** 2 / expected[expected > 0])
    return float(pearson / ((np.count_nonzero(sizes) - 1) * (column.n_states - 1)))
