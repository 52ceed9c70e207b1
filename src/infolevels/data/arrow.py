"""Arrow's tables and pandas's own column types, with every cell's type and value kept."""

from typing import Any

import numpy as np
import pandas as pd


def frame_from_arrow(table: Any) -> pd.DataFrame:
    """What `to_pandas` gives, less its losses."""
    metadata = table.schema.pandas_metadata or {}
    # Parquet has categories only of text. Of numbers, it keeps just pandas's word for it.
    categorical = {
        column.get("field_name", column["name"])
        for column in metadata.get("columns", [])
        if column["pandas_type"] == "categorical"
    }
    for place, values in enumerate(table.columns):
        if (mended := _with_gaps_out_of_dictionary(values)) is not values:
            table = table.set_column(place, table.field(place).name, mended)
    columns = [
        (name, values)
        for name, values in zip(table.column_names, table.columns, strict=True)
        if name not in metadata.get("index_columns", [])
    ]
    frame = table.to_pandas(split_blocks=True)
    for place, (name, values) in enumerate(columns):
        if values.null_count or name in categorical:
            column = column_from_arrow(values).array
            frame.isetitem(place, column.astype("category") if name in categorical else column)
    return frame


def column_from_arrow(values: Any) -> pd.Series:
    """Integers with a null stay integers. As floats, those past 2**53 would merge."""
    from pyarrow import types

    if values.null_count and types.is_integer(values.type):
        return pd.Series(
            pd.arrays.IntegerArray(
                np.array(values.fill_null(0)), np.array(values.is_null(), dtype=bool)
            )
        )
    if values.null_count and types.is_boolean(values.type):
        return values.to_pandas().astype("boolean")
    return _with_gaps_out_of_dictionary(values).to_pandas()


def _with_gaps_out_of_dictionary(values: Any) -> Any:
    """Null and NaN can be entries of Arrow's dictionaries, but not categories in pandas."""
    from pyarrow import compute, types

    chunks = getattr(values, "chunks", [values]) if types.is_dictionary(values.type) else []
    if not any(chunk.dictionary.is_null(nan_is_null=True).true_count for chunk in chunks):
        return values
    plain = values.cast(values.type.value_type)
    return compute.if_else(plain.is_null(nan_is_null=True), None, plain).dictionary_encode()


def plain_column(column: pd.Series) -> pd.Series:
    """In a type that pandas can hash, and in which NaN is a gap and not a value beside null."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = column_from_arrow(column.array.__arrow_array__())
    if isinstance(column.dtype, pd.Float32Dtype | pd.Float64Dtype):
        return pd.Series(column.to_numpy(column.dtype.numpy_dtype, na_value=np.nan))
    return column.astype(np.float32) if column.dtype == np.float16 else column
