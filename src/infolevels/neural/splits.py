"""Separate rows for fitting, for stopping and for the reported numbers."""

from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.phrases import counted
from infolevels.data.samples import MIN_GROUPS, Samples
from infolevels.data.serial import serial_order

FITTING, STOPPING, SCORING = range(3)
MIN_ROWS = 50
SCORING_SHARE = 0.2
# A tenth of a small table would be too few rows to tell a gain from noise.
STOPPING_SHARES, ENOUGH_STOPPING_ROWS = (0.1, 0.2), 2000
# A run of rows that is cut into the three parts is this many times as long as the columns' memory.
MEMORIES_PER_RUN = 500
MAX_RUNS = 20
MAX_UNITS = 100


@dataclass(frozen=True)
class Split:
    parts: Ints  # Each row's part.
    units: Ints  # Rows of different units are independent, and no unit spans two parts.
    kept_whole: str  # "rows", "groups" or "stretches"

    def rows(self, part: int) -> Ints:
        return np.flatnonzero(self.parts == part)


def split_rows(samples: Samples, rng: np.random.Generator, *, scoring: bool = True) -> Split:
    """Each sample must be a row of its own."""
    n_rows = len(samples.counts)
    if n_rows < MIN_ROWS:
        raise InputError(
            f"A network needs at least {MIN_ROWS} rows, and the table has {n_rows}. If the rows "
            "are a whole distribution, count it with exact=True (--exact)."
        )
    stopping_share = float(np.clip(ENOUGH_STOPPING_ROWS / n_rows, *STOPPING_SHARES))
    scoring_share = SCORING_SHARE * scoring
    if samples.groups is not None:
        groups = np.unique(samples.groups, return_inverse=True)[1]
        _require_groups(groups.max() + 1)
        return _deal(groups, stopping_share, scoring_share, rng, "groups")
    if (order := serial_order(samples)) is None:
        return _deal(np.arange(n_rows), stopping_share, scoring_share, rng, "rows")

    # The stopping rows lie between the fitting and scoring rows, and every other run is reversed,
    # so that those two are never neighbours.
    sizes = np.bincount(order.strata)[order.strata]
    place = (np.arange(n_rows) - np.searchsorted(order.strata, order.strata) + 0.5) / sizes
    place *= np.clip(sizes // (MEMORIES_PER_RUN * order.memory), 1, MAX_RUNS)
    place = 1 - np.abs(place % 2 - 1)
    parts = np.digitize(place, [1 - scoring_share - stopping_share, 1 - scoring_share + 1e-12])
    if np.bincount(parts, minlength=3)[: 2 + scoring].min() < 2:
        return _deal(order.strata, stopping_share, scoring_share, rng, "stretches")
    units = np.zeros(n_rows, np.intp)
    for part in np.unique(parts):
        size = np.count_nonzero(parts == part)
        n_units = int(np.clip(size // (5 * order.memory), 2, MAX_UNITS))
        units[parts == part] = part * MAX_UNITS + np.arange(size) * n_units // size
    return Split(parts, units, "stretches")


def _require_groups(n_groups: int) -> None:
    if n_groups < MIN_GROUPS:
        raise InputError(
            f"Holding out whole groups takes at least {MIN_GROUPS} of them, and there "
            f"{'is' if n_groups == 1 else 'are'} {counted(n_groups, 'group')}. Give finer groups, "
            "such as trials, or none."
        )


def _deal(
    groups: Ints, stopping: float, scoring: float, rng: np.random.Generator, kept_whole: str
) -> Split:
    """Deal whole groups at random. An error bar takes two."""
    n_groups = groups.max() + 1
    n_scoring = max(2, round(scoring * n_groups)) if scoring else 0
    n_stopping = max(1, round(stopping * n_groups))
    ranks = rng.permutation(n_groups)[groups]
    parts = np.digitize(ranks, [n_groups - n_scoring - n_stopping, n_groups - n_scoring])
    return Split(parts, parts * MAX_UNITS + ranks % MAX_UNITS, kept_whole)
