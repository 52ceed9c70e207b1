"""Parquet files, and the folders of them that Spark, Dask and partitioning write."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from infolevels._core import limits
from infolevels._core.errors import InputError
from infolevels.data.arrow import frame_from_arrow
from infolevels.io.formats import FileTable, TableFormat, register
from infolevels.io.natural_order import natural_sort_key
from infolevels.io.options import TableFileOptions
from infolevels.io.source import Source

# These keep the files of deleted rows, and a log that says which those are.
_VERSIONED = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


def read(source: Source, options: TableFileOptions) -> FileTable:
    from pyarrow.parquet import ParquetFile

    if source.folder is not None:
        frame, description = _read_folder(source.folder)
    else:
        with source.open() as stream:
            file = ParquetFile(stream)
            limits.check_shape(source.name, file.metadata.num_rows, file.metadata.num_columns)
            frame, description = frame_from_arrow(file.read()), "Parquet"
    if isinstance(frame.columns, pd.MultiIndex):
        frame.columns = [" ".join(map(str, parts)).strip() for parts in frame.columns]
    return FileTable(frame, description)


def _read_folder(folder: Path) -> tuple[pd.DataFrame, str]:
    import pyarrow
    from pyarrow import dataset, parquet

    for log, name in _VERSIONED.items():
        if (folder / log).exists():
            raise InputError(f"{folder.name} is a {name} table. Export it as plain Parquet.")
    # Rows may be in time order, so part 2 must come before part 10.
    paths = sorted(_parts(folder.absolute()), key=natural_sort_key)
    schemas: list[Any] = []
    for path in paths:
        with Source.of(path).open() as stream:
            schemas.append(parquet.read_schema(stream))
        if {*schemas[-1].names} != {*schemas[0].names}:
            raise InputError(
                f"{paths[0].name} and {path.name} have different columns, so {folder.name} is not "
                "one table. Name one file."
            )
    where = {"partitioning": "hive", "partition_base_dir": folder.absolute().as_posix()}
    files = [path.as_posix() for path in paths]
    with Source.of(paths[0]).open():
        with_keys = dataset.dataset(files, **where).schema
        # A part in which a column is all null, or has only small values, may give it another type.
        schema = pyarrow.unify_schemas([with_keys, *schemas], promote_options="permissive")
        parts = dataset.dataset(files, schema, **where)
        limits.check_shape(folder.name, parts.count_rows(), len(schema))
        frame = frame_from_arrow(parts.to_table())
    keys = [name for name in schema.names if name not in schemas[0].names and name in frame]
    return frame.astype(dict.fromkeys(keys, "category")), f"Parquet, in {len(paths):,} parts"


def _parts(folder: Path) -> Iterator[Path]:
    """Without the writers' own files, such as _SUCCESS and .part-0.crc."""
    for path in folder.iterdir():
        if not re.fullmatch(r"\..*|_[^=]*", path.name):
            yield from _parts(path) if path.is_dir() and not path.is_symlink() else [path]


def _is_parquet(source: Source) -> bool:
    if source.folder is None:
        return source.start.startswith(b"PAR1\x15")
    is_part = False
    for path in _parts(source.folder):
        # A part with no rows starts otherwise than a table does.
        is_part = path.is_file() and Source(path.name, path).start.startswith(b"PAR1")
        if not is_part:
            break
    return is_part


register(TableFormat(name="Parquet", recognises=_is_parquet, suffixes={".parquet"}, read=read))
