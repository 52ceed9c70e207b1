"""The design of the rows: which of them belong together, and so must stay together in a split."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.options import choose
from infolevels._core.phrases import counted
from infolevels.data.columns import joint_codes
from infolevels.data.dataset import MIN_GROUPS, Dataset
from infolevels.inference.time_order import TimeOrder, find_time_order

NullChoice: TypeAlias = Literal["auto", "permute", "shift", "trials", "custom"]

MEMORIES_PER_BLOCK = 10
MIN_BLOCKS, MAX_BLOCKS = 8, 500


@dataclass(frozen=True)
class RowDesign:
    groups: Ints | None = None  # Each row's trial or subject, numbered from 0.
    time_order: TimeOrder | None = None  # It is looked for only if the groups are too few.
    units: Ints | None = None  # Groups or blocks, which are independent. None if the rows are.
    notes: tuple[str, ...] = ()

    @property
    def has_enough_groups(self) -> bool:
        return self.groups is not None and self.groups.max() + 1 >= MIN_GROUPS


def null_choice(null: object) -> NullChoice:
    named: dict[str, NullChoice] = {n: n for n in ("auto", "permute", "shift", "trials")}
    return "custom" if callable(null) else choose("null", null, named)


def row_design(dataset: Dataset, null: NullChoice, *, for_prediction: bool = False) -> RowDesign:
    """The user's choice of `null` says whether rows are in time order, unless it is left open.

    `for_prediction` is as in `find_time_order`.
    """
    if dataset.groups is None and null == "trials":
        raise InputError('null="trials" needs groups= (--groups): the trial of each row.')
    if dataset.is_weighted and null in ("shift", "trials"):
        raise InputError(f"Weighted rows have no order in time, which null={null!r} needs.")
    groups = None if dataset.groups is None else np.unique(dataset.groups, return_inverse=True)[1]
    if (by_group := RowDesign(groups, units=groups)).has_enough_groups:
        return by_group

    time_order, blocks, notes = None, None, []
    if null != "permute" and not (dataset.is_weighted and _is_frequency_table(dataset)):
        time_order = find_time_order(dataset, for_prediction=for_prediction)
    if time_order is None and null == "shift":
        time_order = TimeOrder(np.zeros(len(dataset.counts), np.intp), memory=1.0)
    if time_order is not None:
        blocks = _blocks(len(dataset.counts), time_order.memory, groups)
        notes.append(
            f"The rows are in time order, so they were resampled in {blocks.max() + 1} blocks. If "
            'they are merely sorted, pass null="permute" (--null permute).'
        )
    if groups is not None:
        notes.append(
            f"{counted(groups.max() + 1, 'group')} cannot show how groups vary, so the results "
            "hold for these groups only."
        )
    return RowDesign(groups, time_order, blocks, tuple(notes))


def _is_frequency_table(dataset: Dataset) -> bool:
    """Whether each pattern of labels is listed once, as in a table of counts."""
    columns = dataset.columns_and_target
    labels = [column.codes for column in columns] + [dataset.strata]
    patterns = joint_codes(labels + ([] if dataset.groups is None else [dataset.groups]))
    return patterns.max() + 1 == len(patterns) and not any(c.is_measurement for c in columns)


def _blocks(n_rows: int, memory: float, groups: Ints | None) -> Ints:
    """Equal stretches of rows, each several memories long."""
    n_blocks = int(np.clip(n_rows / (MEMORIES_PER_BLOCK * memory), MIN_BLOCKS, MAX_BLOCKS))
    places = np.arange(n_rows) if groups is None else np.argsort(np.argsort(groups, kind="stable"))
    return places * min(n_blocks, n_rows) // n_rows
