"""A large table's columns of a few small whole numbers, coded together and on threads.

They come out just as `encode` gives them, which is far slower.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from infolevels._core.arrays import Flags, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels.coding import MAX_SPAN, MISSING, recode, transpose_bytes
from infolevels.data.columns import Column
from infolevels.data.table import Table

# A smaller table is coded sooner than the kernels are loaded.
MIN_CELLS = 10**6
CELLS_AT_ONCE = 2**18
SECONDS_PER_CELL = 0.4e-9


def coded_in_bulk(table: Table, positions: Sequence[int], runner: Runner) -> dict[int, Column]:
    """Those of these columns that qualify."""
    if table.n_rows * len(positions) < MIN_CELLS:
        return {}
    if table.array is not None and table.array.flags.c_contiguous:
        positions = range(len(table.names))
        values, dtypes = _from_rows(table.array, runner)
    else:
        values, dtypes = _from_columns(table, positions, runner)
    states, masses = np.zeros((2, len(values), MAX_SPAN), np.int64)
    may_miss = any(dtype is not None and dtype.kind == "f" for dtype in dtypes)
    if any(dtype is not None for dtype in dtypes):
        work = Workload(len(values), SECONDS_PER_CELL * values.size)
        list(runner.map("Reading", partial(recode, values, may_miss, states, masses), work))
    n_states, n_present = np.count_nonzero(masses, axis=1).tolist(), masses.sum(axis=1).tolist()
    return {
        position: Column(
            table.names[position],
            codes=values[at],
            states=states[at, : n_states[at]].astype(dtype),
            frequencies=masses[at, : n_states[at]],
            n_gaps=table.n_rows - n_present[at],
            is_numeric=dtype.kind != "b",
        )
        for at, (position, dtype) in enumerate(zip(positions, dtypes, strict=True))
        if dtype is not None
        and n_present[at] > MAX_SPAN  # With fewer values, it may be taken for an identifier.
        # Whole numbers have no gaps, so any that were found are values equal to the gap's marker.
        and (dtype.kind == "f" or n_present[at] == table.n_rows)
    }


def _from_rows(array: np.ndarray, runner: Runner) -> tuple[Ints, list[np.dtype | None]]:
    """By [column, row], and the type of each column that lost nothing."""
    if not _may_fit(array[:100]):
        return np.empty((array.shape[1], 0), np.int8), [None] * array.shape[1]
    values = np.empty(array.shape[::-1], np.int8)
    at_once = 8 * max(1, CELLS_AT_ONCE // (8 * array.shape[1]))

    def task(start: int, stop: int) -> Flags:
        fits = np.ones(len(values), bool)
        for first in range(start, stop, at_once):
            block, block_fits = _narrowed(array[first : min(first + at_once, stop)])
            transpose_bytes(block, values, first)
            fits &= block_fits
        return fits

    work = Workload(len(array), SECONDS_PER_CELL * array.size)
    fits = np.all(list(runner.map("Reading", task, work)), axis=0)
    return values, [array.dtype if column_fits else None for column_fits in fits]


def _from_columns(
    table: Table, positions: Sequence[int], runner: Runner
) -> tuple[Ints, list[np.dtype | None]]:
    values = np.zeros((len(positions), table.n_rows), np.int8)

    def narrowed(at: int) -> np.dtype | None:
        column = table.column(positions[at])
        if not isinstance(column.dtype, np.dtype) or not _may_fit(np.asarray(column)[:100]):
            return None
        values[at], fits = _narrowed(np.asarray(column))
        return column.dtype if fits else None

    work = Workload(len(values), SECONDS_PER_CELL * values.size)
    chunks = runner.map("Reading", lambda start, stop: [*map(narrowed, range(start, stop))], work)
    return values, [dtype for chunk in chunks for dtype in chunk]


def _may_fit(some_rows: np.ndarray) -> bool:
    dtype = some_rows.dtype
    is_plain = dtype.kind in "biuf" and dtype.isnative and dtype != np.float16
    return is_plain and bool(np.any(_narrowed(some_rows)[1]))


def _narrowed(block: np.ndarray) -> tuple[Ints, Flags | bool]:
    """As bytes, and whether each column's values are still told apart."""
    if block.itemsize == 1:
        return np.array(block.view(np.int8), order="C"), True
    with np.errstate(invalid="ignore"):
        small = block.astype(np.int8, order="C")
    same = small == block
    if block.dtype.kind == "f":
        same &= small != MISSING
        same |= (gaps := np.isnan(block))
        np.copyto(small, MISSING, where=gaps)
    return small, same.all(axis=0)
