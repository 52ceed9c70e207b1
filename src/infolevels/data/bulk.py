"""A large table's columns of a few small whole numbers, coded together and on threads.

They come out just as `encode` gives them, which is far slower.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from infolevels._core.arrays import Flags, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels.coding import MAX_SPAN, MISSING, recode, transpose_bytes
from infolevels.data.columns import Column
from infolevels.data.genotypes import Genotypes
from infolevels.data.packing import PackedColumn, pack, stacked_codes
from infolevels.data.table import Table

# A smaller table is coded sooner than the kernels are loaded.
MIN_CELLS = 10**6
CELLS_AT_ONCE = 2**18
SECONDS_PER_CELL = 0.4e-9


def coded_in_bulk(table: Table, positions: Sequence[int], runner: Runner) -> dict[int, Column]:
    """Those of these columns that qualify."""
    if table.genotypes is not None:
        return _from_genotypes(table.genotypes, table.names, positions, runner)
    if table.n_rows * len(positions) < MIN_CELLS:
        return {}
    if table.array is not None and table.array.flags.c_contiguous:
        positions = range(table.n_variables)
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


def taken_in_bulk(columns: Sequence[Column], rows: Flags | Ints) -> list[Column]:
    """What `Column.take` gives for each. Packed columns stay packed."""
    if not columns:
        return []
    n_rows, taken = columns[0].n_rows, dict[int, Column]()
    rows, is_large = np.arange(n_rows)[rows], n_rows * len(columns) >= MIN_CELLS
    for kind in (PackedColumn, Column)[: 1 + is_large]:
        places = [at for at, c in enumerate(columns) if type(c) is kind and c.n_states <= MAX_SPAN]
        for batch in _batches(places, n_rows):
            codes = stacked_codes([columns[at] for at in batch]).take(rows, axis=1)
            for at, (own, states, frequencies, n_gaps) in _recoded(batch, codes, kind):
                taken[at] = replace(
                    columns[at],
                    codes=own,
                    states=columns[at].states[states],
                    frequencies=frequencies,
                    n_gaps=n_gaps,
                    looks_like_identifier=False,
                )
    return [taken.get(at) or column.take(rows) for at, column in enumerate(columns)]


def _from_genotypes(
    genotypes: Genotypes, names: list[Hashable], positions: Sequence[int], runner: Runner
) -> dict[int, Column]:
    first = genotypes.samples.shape[1]
    batches = _batches([position for position in positions if position >= first], len(genotypes))

    def task(start: int, stop: int) -> dict[int, Column]:
        return {
            position: PackedColumn(names[position], *coded, is_numeric=True)
            for batch in batches[start:stop]
            for position, coded in _recoded(
                batch, genotypes.calls(np.array(batch) - first), PackedColumn
            )
        }

    work = Workload(len(batches), 3 * SECONDS_PER_CELL * len(genotypes) * len(positions))
    parts = runner.map("Reading", task, work) if batches else ()
    return {position: column for part in parts for position, column in part.items()}


def _batches(places: list[int], n_rows: int) -> list[list[int]]:
    size = 1 + 4 * CELLS_AT_ONCE // n_rows
    return [places[start : start + size] for start in range(0, len(places), size)]


def _recoded(
    places: list[int], codes: Ints, kind: type[Column]
) -> Iterator[tuple[int, tuple[Ints, Ints, Ints, int]]]:
    """With each place, its column's codes by frequency, states, frequencies and number of gaps."""
    values = codes & np.int8(MISSING) | np.maximum(codes, 0)  # A gap keeps only its sign bit.
    values, (states, masses) = values.astype(np.int8), np.zeros((2, len(codes), MAX_SPAN), np.int64)
    recode(values, True, states, masses, 0, len(values))
    coded = pack(values) if kind is PackedColumn else values
    n_states, n_present = np.count_nonzero(masses, axis=1).tolist(), masses.sum(axis=1).tolist()
    for at, place in enumerate(places):
        if n_present[at] > MAX_SPAN:  # With fewer values, it may be taken for an identifier.
            seen = slice(n_states[at])
            n_gaps = values.shape[1] - n_present[at]
            yield place, (coded[at], states[at, seen], masses[at, seen], n_gaps)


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

    work = Workload(len(array), SECONDS_PER_CELL * array.nbytes)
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
        # Unlike a masked copy, this vectorises.
        small = small * ~gaps | gaps * np.int8(MISSING)
    return small, bool(same.all()) or same.all(axis=0)
