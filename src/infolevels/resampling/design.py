"""Which rows belong together, and so how the table may be split and scrambled."""

from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.options import choose
from infolevels._core.phrases import counted
from infolevels.data.samples import MIN_GROUPS, Samples
from infolevels.data.serial import serial_order
from infolevels.resampling.seams import NO_SEAMS, Seams, find_seams

NULLS = ("auto", "permute", "shift", "trials")

MEMORIES_PER_BLOCK = 10
MIN_BLOCKS, MAX_BLOCKS = 8, 500
# Series shorter than this many memories, such as random walks, defeat both blocks and shifts.
MIN_MEMORIES = 10


@dataclass(frozen=True)
class Design:
    """`scramble` makes the columns independent. It is "permute", "shift" or "groups".

    "groups" deals out a target that is constant within them.
    """

    scramble: str
    groups: Ints | None = None
    units: Ints | None = None  # The groups or blocks that a split keeps whole.
    seams: Seams = NO_SEAMS
    too_short: bool = False
    notes: tuple[str, ...] = ()


def check_null(null: object) -> str:
    return "custom" if callable(null) else choose("null", null, {name: name for name in NULLS})


def row_design(samples: Samples, null: str) -> Design:
    groups, n_rows = samples.groups, len(samples.counts)
    if groups is None and null == "trials":
        raise InputError('null="trials" needs groups= (--groups): the trial of each row.')
    weighted = samples.total > n_rows
    if weighted and null in ("shift", "trials"):
        raise InputError(f"Weighted rows have no order in time, which null={null!r} needs.")
    if groups is not None:
        groups = np.unique(groups, return_inverse=True)[1]
    n_groups = 0 if groups is None else int(groups.max()) + 1

    units: Ints | None = groups
    notes = []
    if n_groups < MIN_GROUPS:
        units = None if weighted or null == "permute" else _blocks(samples, groups, null)
        if units is not None:
            notes.append(
                f"The rows are in time order, so they were resampled in {units.max() + 1} "
                'blocks. If they are merely sorted, pass null="permute" (--null permute).'
            )
        if n_groups:
            notes.append(
                f"{counted(n_groups, 'group')} cannot show how groups vary, so the intervals hold "
                "for these groups only."
            )
    if null == "permute" or (units is None and groups is None):
        return Design("permute", groups, units, notes=tuple(notes))
    if groups is not None and samples.target is not None:
        first_rows = np.unique(groups, return_index=True)[1]
        if (samples.target.codes == samples.target.codes[first_rows][groups]).all():
            return Design("groups", groups, units, notes=tuple(notes))

    seams = NO_SEAMS if weighted else find_seams(samples, groups)
    too_short = n_groups < MIN_GROUPS and n_rows < MIN_MEMORIES * seams.memory
    return Design("shift", groups, units, seams, too_short, tuple(notes))


def _blocks(samples: Samples, groups: Ints | None, null: str) -> Ints | None:
    """Equal stretches of rows, each several memories long, or None if rows are independent."""
    order = serial_order(samples, beyond_design=True)
    if order is None and null != "shift":
        return None
    n_rows, memory = len(samples.counts), 1.0 if order is None else order.memory
    n_blocks = int(np.clip(n_rows / (MEMORIES_PER_BLOCK * memory), MIN_BLOCKS, MAX_BLOCKS))
    places = np.arange(n_rows) if groups is None else np.argsort(np.argsort(groups, kind="stable"))
    return places * min(n_blocks, n_rows) // n_rows
