"""Parquet files."""

import pandas as pd

from infolevels._core import limits
from infolevels.io.formats import FileTable, TableFormat, register
from infolevels.io.options import TableFileOptions
from infolevels.io.source import Source


def read(source: Source, options: TableFileOptions) -> FileTable:
    from pyarrow.parquet import ParquetFile

    with source.open() as stream:
        file = ParquetFile(stream)
        limits.check_shape(source.name, file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas(split_blocks=True, self_destruct=True)
    if isinstance(frame.columns, pd.MultiIndex):
        frame.columns = [" ".join(map(str, parts)).strip() for parts in frame.columns]
    return FileTable(frame, "Parquet")


register(
    TableFormat(
        name="Parquet",
        recognises=lambda source: source.start.startswith(b"PAR1\x15"),
        suffixes={".parquet"},
        read=read,
    )
)
