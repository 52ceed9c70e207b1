"""Parquet files."""

import pandas as pd

from infolevels._core import limits
from infolevels.io.source import Source


def read_parquet(source: Source) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile  # It is slow to import.

    with source.open() as stream:
        file = ParquetFile(stream)
        limits.check_shape(source.name, file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas(split_blocks=True, self_destruct=True)
    if isinstance(frame.columns, pd.MultiIndex):
        frame.columns = [" ".join(map(str, parts)).strip() for parts in frame.columns]
    return frame
