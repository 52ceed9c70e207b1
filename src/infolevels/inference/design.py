"""Which rows belong together, and so how the table may be split and scrambled."""

from dataclasses import dataclass, replace

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.options import choose
from infolevels._core.phrases import counted
from infolevels.data.columns import joint_codes
from infolevels.data.dataset import MIN_GROUPS, Dataset
from infolevels.data.serial import about_means, integrated_memory, serial_order
from infolevels.inference.wraparound import NO_SEAMS, Seams, find_seams, residual_series

NULLS = ("auto", "permute", "shift", "trials")

MEMORIES_PER_BLOCK = 10
MIN_BLOCKS, MAX_BLOCKS = 8, 500
# Series shorter than this many memories, such as random walks, defeat both blocks and shifts.
MIN_MEMORIES = 10
# Shifts also understate the chance agreement of drifts under noise, so it is at least doubled.
DRIFT_DEVIATIONS, LOST_TO_DRIFT = 3, 1.0


@dataclass(frozen=True)
class Design:
    """`scramble` makes the columns independent. It is "permute", "shift" or "groups".

    "groups" deals out a target that is constant within them.
    """

    scramble: str
    groups: Ints | None = None
    units: Ints | None = None  # The groups or blocks that a split keeps whole.
    seams: Seams = NO_SEAMS
    in_order: bool = False  # Whether the repeats of a weighted row follow one another in time.
    too_short: bool = False
    slow_target: bool = False  # Shifts then leave much of any real dependence in place.
    notes: tuple[str, ...] = ()


def check_null(null: object) -> str:
    return "custom" if callable(null) else choose("null", null, {name: name for name in NULLS})


def row_design(dataset: Dataset, null: str) -> Design:
    groups, n_rows = dataset.groups, len(dataset.counts)
    if groups is None and null == "trials":
        raise InputError('null="trials" needs groups= (--groups): the trial of each row.')
    weighted = dataset.total > n_rows
    if weighted and null in ("shift", "trials"):
        raise InputError(f"Weighted rows have no order in time, which null={null!r} needs.")
    if groups is not None:
        groups = np.unique(groups, return_inverse=True)[1]
    n_groups = 0 if groups is None else int(groups.max()) + 1

    units: Ints | None = groups
    notes = []
    if n_groups < MIN_GROUPS:
        unordered = null == "permute" or (weighted and _is_frequency_table(dataset))
        units = None if unordered else _blocks(dataset, groups, null)
        if units is not None:
            notes.append(
                f"The rows are in time order, so they were resampled in {units.max() + 1} "
                'blocks. If they are merely sorted, pass null="permute" (--null permute).'
            )
        if n_groups:
            notes.append(
                f"{counted(n_groups, 'group')} cannot show how groups vary, so the results hold "
                "for these groups only."
            )
    if null == "permute" or (units is None and groups is None):
        return Design("permute", groups, units, notes=tuple(notes))
    if groups is not None and dataset.target is not None:
        first_rows = np.unique(groups, return_index=True)[1]
        if (dataset.target.codes == dataset.target.codes[first_rows][groups]).all():
            return Design("groups", groups, units, notes=tuple(notes))

    in_order = not weighted or groups is None
    seams = find_seams(dataset, groups) if in_order else NO_SEAMS
    design = Design("shift", groups, units, seams, in_order=in_order, notes=tuple(notes))
    return design if n_groups >= MIN_GROUPS else _allowing_for_length(design, dataset)


def _allowing_for_length(design: Design, dataset: Dataset) -> Design:
    whole = np.zeros(len(dataset.counts), np.intp)
    too_slow, drifts = _slowness(residual_series(dataset, whole))
    slow_target = dataset.target is not None and bool(
        _slowness([about_means(dataset.target, whole)])[1, 0]
    )
    lost = design.seams.lost.clip(LOST_TO_DRIFT * (drifts.sum() + slow_target >= 2))
    return replace(
        design,
        seams=replace(design.seams, lost=lost),
        too_short=bool(too_slow.mean() > 0.5),
        slow_target=slow_target,
    )


def _is_frequency_table(dataset: Dataset) -> bool:
    columns = dataset.columns_and_target
    labels = [column.codes for column in columns] + [dataset.strata]
    patterns = joint_codes(labels + ([] if dataset.groups is None else [dataset.groups]))
    return patterns.max() + 1 == len(patterns) and not any(c.is_measurement for c in columns)


def _slowness(series: list[Floats]) -> Floats:
    """Whether each series is too short for its memory, and whether a slow part of it is."""
    memories = np.array([integrated_memory(values) for values in series])
    lag_one = np.array([v[1:] @ v[:-1] / (v @ v + 1e-9) for v in series])
    longest = len(series[0]) / MIN_MEMORIES
    drifts = (lag_one > DRIFT_DEVIATIONS / len(series[0]) ** 0.5) & (memories > longest * lag_one)
    return np.array([memories > longest, drifts], np.float64)


def _blocks(dataset: Dataset, groups: Ints | None, null: str) -> Ints | None:
    """Equal stretches of rows, each several memories long, or None if rows are independent."""
    order = serial_order(dataset, beyond_design=True)
    if order is None and null != "shift":
        return None
    n_rows, memory = len(dataset.counts), 1.0 if order is None else order.memory
    n_blocks = int(np.clip(n_rows / (MEMORIES_PER_BLOCK * memory), MIN_BLOCKS, MAX_BLOCKS))
    places = np.arange(n_rows) if groups is None else np.argsort(np.argsort(groups, kind="stable"))
    return places * min(n_blocks, n_rows) // n_rows
