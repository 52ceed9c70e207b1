"""For a network: separate rows for fitting, for stopping and for the reported numbers."""

from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.phrases import counted
from infolevels.data.dataset import MIN_GROUPS, Dataset, take_rows
from infolevels.data.scores import places
from infolevels.inference.design import NullChoice, row_design
from infolevels.inference.time_order import TimeOrder
from infolevels.inference.wraparound import series_memory

FITTING, STOPPING, SCORING = range(3)
MIN_ROWS, MIN_PART_ROWS = 50, 8
SCORING_SHARE = 0.2
# A tenth of a small table would be too few rows to tell a gain from noise.
STOPPING_SHARES, ENOUGH_STOPPING_ROWS = (0.1, 0.2), 2000
# In multiples of the columns' memory: the stopping rows between the other parts, and a unit.
MEMORIES_APART, MEMORIES_PER_UNIT = 2, 4
MAX_SCORED_STRETCHES = 20
MAX_UNITS = 100
N_DEALS, MAX_GROUPS_DEALT_AGAIN = 20, 1000
# A value that more of the rows share is a point mass, such as 0, and not a copied sample.
MAX_COPIED_SHARE = 0.02
AS_GIVEN = (
    "as given. Entropies are the losses on the scored rows, and the bounds hold only if those are "
    "independent of the others"
)
HELD_OUT = {
    "rows": "at random",
    "groups": "by whole groups",
    "stretches": "in stretches, since neighbouring rows are alike. If they are merely sorted, "
    'null="permute" (--null permute) will find more',
    "copies": "with the copies of a row kept together",
}


@dataclass(frozen=True)
class Holdout:
    parts: Ints  # Each row's part.
    units: Ints  # Rows of different units are independent, and no unit spans two parts.
    kept_whole: str  # "rows", "groups", "stretches" or "copies"
    is_chosen: bool = False  # By the user, so that the parts need not be alike.

    def rows(self, part: int) -> Ints:
        return np.flatnonzero(self.parts == part)

    def describe(self) -> str:
        fitting, stopping, scoring = np.bincount(self.parts, minlength=3)
        return (
            f"Fitted on {fitting:,} rows, stopped on {stopping:,} and scored on {scoring:,}, held "
            f"out {AS_GIVEN if self.is_chosen else HELD_OUT[self.kept_whole]}."
        )


def memory_is_too_long(dataset: Dataset, null: NullChoice) -> bool:
    """As in random walks. Held-out rows then share the chance agreement of the fitted ones."""
    design = row_design(dataset, null)
    has_order = design.time_order is not None
    return has_order and series_memory(dataset, design, is_in_order=False).is_too_long


def hold_out(
    dataset: Dataset, rng: np.random.Generator, *, null: NullChoice = "auto", scoring: bool = True
) -> Holdout:
    """As the rows' design allows. Each sample must be a row of its own."""
    n_rows = len(dataset.counts)
    if n_rows < MIN_ROWS:
        raise InputError(
            f"A network needs at least {MIN_ROWS} rows, and the table has {n_rows}. If the rows "
            "are a whole distribution, count it with exact=True (--exact)."
        )
    stopping = np.clip(ENOUGH_STOPPING_ROWS / n_rows, *STOPPING_SHARES)
    shares = np.array([1 - stopping - SCORING_SHARE * scoring, stopping, SCORING_SHARE * scoring])
    design = row_design(dataset, null, for_prediction=True)
    if design.groups is not None:
        return _deal(design.groups, shares, rng, "groups")
    if (order := design.time_order) is not None:
        split = _stretches(order, shares)
        if _has_every_part(split, shares):
            return split
        return _deal(order.runs, shares, rng, "stretches")  # They are too short to cut.
    if (copies := _copies(dataset)) is not None:
        return _deal(copies, shares, rng, "copies")
    return _deal(np.arange(n_rows), shares, rng, "rows")


def hold_out_as_chosen(
    dataset: Dataset, parts: Ints, rng: np.random.Generator, *, null: NullChoice
) -> Holdout:
    """If `parts` has no stopping rows, they are taken from the fitting rows in the usual way."""
    n_rows = np.bincount(parts, minlength=3)
    if n_rows[FITTING] < MIN_ROWS or n_rows[SCORING] < MIN_PART_ROWS:
        raise InputError(
            f"held_out must leave at least {MIN_ROWS} rows to fit and {MIN_PART_ROWS} to score, "
            f"but leaves {n_rows[FITTING]:,} and {n_rows[SCORING]:,}."
        )
    if 0 < n_rows[STOPPING] < MIN_PART_ROWS:
        raise InputError(f"held_out must mark at least {MIN_PART_ROWS} rows as valid, or none.")
    design = row_design(dataset, null, for_prediction=True)
    labels: Ints = np.arange(len(parts))
    kept_whole = "rows"
    if design.groups is not None:
        labels, kept_whole = design.groups, "groups"
    elif design.units is not None:
        labels, kept_whole = design.units, "stretches"
    elif (copies := _copies(dataset)) is not None:
        labels, kept_whole = copies, "copies"
    is_scored = parts == SCORING
    if kept_whole in ("groups", "copies") and np.isin(labels[is_scored], labels[~is_scored]).any():
        raise InputError(
            f"held_out divides {'a group' if kept_whole == 'groups' else 'the copies of a row'}, "
            "so memory would pass for dependence. Hold out all of those rows or none."
        )
    if len(np.unique(labels[is_scored])) < 2:
        if kept_whole != "stretches":
            raise InputError(f"An error bar takes at least 2 held-out {kept_whole}.")
        labels[is_scored] = np.arange(n_rows[SCORING]) * 2 // n_rows[SCORING]
    if not n_rows[STOPPING]:
        parts, rest = parts.copy(), take_rows(dataset, ~is_scored)
        parts[~is_scored] = hold_out(rest, rng, null=null, scoring=False).parts
    units = parts * MAX_UNITS
    for part in (FITTING, STOPPING, SCORING):
        units[parts == part] += np.unique(labels[parts == part], return_inverse=True)[1] % MAX_UNITS
    return Holdout(parts, units, kept_whole, is_chosen=True)


def _stretches(order: TimeOrder, shares: Floats) -> Holdout:
    """Cycles of fitting, stopping, scoring, stopping and fitting rows, as many as memory allows.

    So scored rows never neighbour fitted ones, and under drift they still stand for the whole.
    """
    cycle_rows = 2 * MEMORIES_APART * order.memory / shares[STOPPING]
    n_cycles = np.clip(np.bincount(order.runs) // cycle_rows, 1, MAX_SCORED_STRETCHES)
    centrality = 1 - np.abs(2 * (places(order.runs) * n_cycles[order.runs] % 1) - 1)
    parts = np.digitize(centrality, np.cumsum(shares)[:2] + 1e-9)
    units = np.zeros(len(parts), np.intp)
    for part in np.unique(parts):
        size = np.count_nonzero(parts == part)
        n_units = max(size // (MEMORIES_PER_UNIT * order.memory), n_cycles.max(), 2)
        units[parts == part] = part * MAX_UNITS + np.arange(size) * min(n_units, MAX_UNITS) // size
    return Holdout(parts, units, "stretches")


def _copies(dataset: Dataset) -> Ints | None:
    """Equal rows are copies of one sample if some value in them is fine enough to name it."""
    columns, n_rows = dataset.columns_and_target, len(dataset.counts)
    finest = max(columns, key=lambda column: column.n_states * column.looks_continuous)
    if not finest.looks_continuous or finest.n_states == n_rows - finest.n_gaps:
        return None
    codes = np.column_stack([column.codes for column in columns])
    _, patterns, counts = np.unique(codes, axis=0, return_inverse=True, return_counts=True)
    if not len(counts) < n_rows or finest.n_states + finest.n_gaps < 0.9 * len(counts):
        return None
    is_copy = counts[patterns.ravel()] <= max(2, MAX_COPIED_SHARE * n_rows)
    return np.where(is_copy, patterns.ravel(), n_rows + np.arange(n_rows))


def _deal(labels: Ints, shares: Floats, rng: np.random.Generator, kept_whole: str) -> Holdout:
    """Deal whole groups at random. An error bar takes two."""
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    n_groups = len(sizes)
    n_scoring = max(2, round(shares[SCORING] * n_groups)) if shares[SCORING] else 0
    n_stopping = max(1, round(shares[STOPPING] * n_groups))
    parts = np.digitize(range(n_groups), [n_groups - n_scoring - n_stopping, n_groups - n_scoring])

    def unevenness(ranks: Ints) -> float:
        return np.abs(np.bincount(parts[ranks], sizes, 3) / len(groups) - shares).sum()

    n_deals = N_DEALS if n_groups <= MAX_GROUPS_DEALT_AGAIN else 1
    ranks = min((rng.permutation(n_groups) for _ in range(n_deals)), key=unevenness)[groups]
    split = Holdout(parts[ranks], parts[ranks] * MAX_UNITS + ranks % MAX_UNITS, kept_whole)
    if n_groups < MIN_GROUPS or not _has_every_part(split, shares):
        raise InputError(
            f"Holding out whole groups takes at least {MIN_GROUPS} of similar size, but the rows "
            f"form {counted(n_groups, 'group')} of {sizes.min():,} to {sizes.max():,}. Give finer "
            "groups, such as trials, or none."
        )
    return split


def _has_every_part(split: Holdout, shares: Floats) -> bool:
    return bool(np.bincount(split.parts, minlength=3)[shares > 0].min() >= MIN_PART_ROWS)
