"""The ways to rearrange a table's columns, each by itself, that the nulls draw with.

With a target, only the target moves. Nothing leaves its stratum of the covariate.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.errors import InputError
from infolevels._kernels.segments import copy_segments
from infolevels._kernels.shuffling import shuffle
from infolevels.data.rows import Rows

Draw: TypeAlias = Callable[[np.random.Generator], Rows]

# Groups swap with others whose log-length is within about this of their own.
LENGTH_TOLERANCE = 0.5


def permutations(rows: Rows, has_target: bool) -> Draw:
    """Gaps stay where they are, since their overlap sets how noisy each estimate is."""
    strata = list(rows.by_stratum().values())
    places = {
        column: strata if present is None else [members[present[members]] for members in strata]
        for column, present in _moving(rows, has_target).items()
    }

    def draw(rng: np.random.Generator) -> Rows:
        values = rows.values.copy()
        for column, parts in places.items():
            for members in parts:
                if len(members) == values.shape[1]:
                    shuffle(values[column], rng)
                else:
                    shuffle(moved := values[column].take(members), rng)
                    values[column][members] = moved
        return rows.with_values(values)

    return draw


def shifts(rows: Rows, has_target: bool, groups: Ints | None, *, any_length: bool) -> Draw:
    """Each column's groups are shuffled among those of like length, and rotated in time."""
    groups = np.zeros(len(rows.counts), np.intp) if groups is None else groups
    if rows.strata is not None and _covariate_follows_time(rows.strata, groups):
        return trial_swaps(rows, has_target, groups)  # A rotation would leave the strata.
    strata = np.zeros_like(groups) if rows.strata is None else rows.strata
    order, n_groups = np.lexsort((groups, strata)), int(groups.max()) + 1

    def cut(members: Ints) -> tuple[Ints, Ints, Ints, Ints]:
        """Into *segments* of one group and stratum: their rows, bounds, strata and groups."""
        changes = (np.diff(strata[members]) != 0) | (np.diff(groups[members]) != 0)
        bounds = np.concatenate([[0], np.flatnonzero(changes) + 1, [len(members)]])
        return members, bounds, strata[members[bounds[:-1]]], groups[members[bounds[:-1]]]

    whole = cut(order)
    segments = {
        column: whole if present is None else cut(order[present[order]])
        for column, present in _moving(rows, has_target).items()
    }
    is_rewritten = sum(own is whole for own in segments.values()) == len(rows.values)

    def draw(rng: np.random.Generator) -> Rows:
        values = np.empty_like(rows.values) if is_rewritten else rows.values.copy()
        for column, (members, bounds, classes, owners) in segments.items():
            sizes = np.zeros(len(classes)) if any_length else np.log(np.diff(bounds))
            donors = _donors(classes, sizes, rng)
            # All the segments of a group turn by the same share, so that they stay in step.
            phases = rng.random(n_groups)[owners[donors]]
            copy_segments(rows.values[column], values[column], members, bounds, donors, phases)
        return rows.with_values(values)

    return draw


def source_shifts(rows: Rows, groups: Ints | None, strata: Ints) -> Draw:
    """The sources move together, as one column would, and stay only within these `strata`."""
    places = Rows(np.arange(len(rows.counts), dtype=np.float64)[None], rows.counts, strata)
    shifted = shifts(places, True, groups, any_length=False)

    def draw(rng: np.random.Generator) -> Rows:
        values = rows.values.take(shifted(rng).values[0].astype(np.intp), axis=1)
        values[-1] = rows.values[-1]
        return rows.with_values(values)

    return draw


def trial_swaps(rows: Rows, has_target: bool, groups: Ints) -> Draw:
    """Each column's whole trials are shuffled, among those of the same length and covariate."""
    order, bounds = np.argsort(groups, kind="stable"), np.append(0, np.cumsum(np.bincount(groups)))
    classes = _covariate_sequences(
        np.zeros_like(groups) if rows.strata is None else rows.strata, groups
    )
    if not _mostly_shared(classes):
        raise InputError(
            'null="trials" swaps trials of the same length and covariate, and most of these have '
            "no such partner. Cut the trials to one length, and fill or drop them whole."
        )
    still, moving = np.zeros(len(classes)), _moving(rows, has_target)

    def draw(rng: np.random.Generator) -> Rows:
        values = rows.values.copy()
        for column in moving:
            donors = _donors(classes, still, rng)
            copy_segments(rows.values[column], values[column], order, bounds, donors, still)
        return rows.with_values(values)

    return draw


def _moving(rows: Rows, has_target: bool) -> dict[int, Flags | None]:
    """The columns to rearrange, and for those with gaps, where they have values."""
    moving = {}
    for column in range(len(rows.values) - 1 if has_target else 0, len(rows.values)):
        present = rows.is_present(column)
        moving[column] = None if present.all() else present
    return moving


def _donors(classes: Ints, sizes: Floats, rng: np.random.Generator) -> Ints:
    """The segment that fills each one: a random one of its class, and of like size."""
    donors = np.empty(len(classes), np.intp)
    jitter = LENGTH_TOLERANCE * rng.random(len(sizes))
    donors[np.lexsort((sizes, classes))] = np.lexsort((sizes + jitter, classes))
    return donors


def _covariate_sequences(strata: Ints, groups: Ints) -> Ints:
    """Numbers each group by its sequence of covariate values."""
    ends = np.cumsum(np.bincount(groups))[:-1]
    sequences = np.split(strata[np.argsort(groups, kind="stable")], ends)
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(part.tobytes(), len(numbers)) for part in sequences])


def _mostly_shared(classes: Ints) -> bool:
    return bool(np.mean(np.bincount(classes)[classes] > 1) > 0.5)


def _covariate_follows_time(strata: Ints, groups: Ints) -> bool:
    """Whether the covariate changes within the groups, and alike in most of them."""
    varies = (strata != strata[np.unique(groups, return_index=True)[1]][groups]).any()
    return bool(varies) and _mostly_shared(_covariate_sequences(strata, groups))
