"""What the formats that hold arrays share: choosing among the arrays, and checking them."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import IO, Any

from scipy import sparse

from infolevels._core import limits
from infolevels._core.errors import InputError, unknown_name
from infolevels.data.table import refuse_nested_records
from infolevels.io.array_frames import from_arrays
from infolevels.io.formats import FileTable, TableFormat
from infolevels.io.options import TableFileOptions
from infolevels.io.source import Source


def array_format(
    *,
    name: str,
    recognises: Callable[[Source], bool],
    suffixes: Collection[str],
    options: Collection[str] = (),
    load: Callable[[IO[bytes], Source, Sequence[str]], dict[str, Any]],
) -> TableFormat:
    """A format whose arrays are set side by side as a table.

    `load(stream, source, names)` gives the arrays by name, where `names` are those asked for.
    """

    def read_arrays(source: Source, given: TableFileOptions) -> dict[str, Any]:
        with source.open() as stream:
            arrays = load(stream, source, given.array)
        check_arrays(arrays, source)
        return arrays

    def read(source: Source, given: TableFileOptions) -> FileTable:
        return table_of_arrays(name, read_arrays(source, given), given)

    return TableFormat(
        name=name,
        recognises=recognises,
        suffixes=suffixes,
        options=options,
        read=read,
        read_arrays=read_arrays,
    )


def table_of_arrays(name: str, arrays: dict[str, Any], options: TableFileOptions) -> FileTable:
    shapes = [f"{key} {' × '.join(map(str, a.shape))}".strip() for key, a in arrays.items()]
    description = f"{name}: {', '.join(shapes[:4])}"
    return FileTable(from_arrays(arrays, options.axis), description, is_oriented=True)


def choose_arrays(arrays: dict[str, Any], names: Sequence[str], source: Source) -> dict[str, Any]:
    """The arrays named. By default, the only one with rows and columns, or else all the vectors."""
    # An array of objects holds arrays, so its shape does not tell its size.
    sizes = {n: math.inf if a.dtype == object else math.prod(a.shape) for n, a in arrays.items()}
    arrays = {name: array for name, array in arrays.items() if sizes[name] > 1}
    if not arrays:
        raise InputError(f"{source.name} has no array of values. Save one, of numbers.")
    if unknown := [name for name in names if name not in arrays]:
        raise unknown_name("array", unknown[0], list(arrays))
    tables = [name for name, array in arrays.items() if array.ndim > 1]
    if tables:  # A matrix beside longer vectors, such as of channels' positions, is no table.
        is_clear = len(tables) == 1 and sizes[tables[0]] == max(sizes.values())
    else:
        is_clear = len({sizes[name] for name in arrays}) == 1
    if not names and not is_clear:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in list(arrays.items())[:20])
        raise InputError(f"{source.name} has several arrays: {shapes}. Choose with --array.")
    return {name: arrays[name] for name in names or tables or arrays}


def check_arrays(arrays: dict[str, Any], source: Source) -> None:
    for name, array in arrays.items():
        limits.CELLS.check(name or source.name, math.prod(array.shape))
        if not sparse.issparse(array):
            refuse_nested_records(array, source.name)
        elif hasattr(array, "check_format"):
            # SciPy's compiled code would follow a damaged file's indices out of bounds.
            with source.open():
                array.check_format(full_check=True)
