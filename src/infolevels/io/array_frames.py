"""Arrays as a DataFrame with one row per sample."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from infolevels._core import limits
from infolevels._core.errors import InputError
from infolevels.data.table import GROUP_LEVEL
from infolevels.io.numerals import MAX_EXACT_FLOAT
from infolevels.io.options import TableFileOptions
from infolevels.io.selection import matching


def from_arrays(arrays: Mapping[str, Any], axis: int | None) -> pd.DataFrame:
    """Set the arrays side by side. A vector becomes a column with the vector's name."""
    n_tables = sum(array.ndim > 1 for array in arrays.values())
    frames = {}
    for name, array in arrays.items():
        frame = _from_array(array, axis)
        if array.ndim < 2 and name and not array.dtype.names:
            frame.columns = [name]
        frames[name] = frame.add_prefix(f"{name} ") if n_tables > 1 and array.ndim > 1 else frame
    if len(frames) == 1:
        return frame
    index = max((frame.index for frame in frames.values()), key=len)
    return pd.concat([_on_rows(name, frame, index) for name, frame in frames.items()], axis=1)


def checked_axis(axis: int | None, shape: tuple[int, ...]) -> int:
    """The axis of the variables, counted from 0. By default they are the columns."""
    if axis is None and len(shape) > 2:
        raise InputError(
            f"The array has shape {shape}. Say which axis holds the variables with "
            "--variable-axis, counting from 0."
        )
    if axis is not None and not -len(shape) <= axis < len(shape):
        raise InputError(
            f"There is no axis {axis} in shape {shape}. Set --variable-axis to a number from 0 to "
            f"{len(shape) - 1}."
        )
    return (1 if axis is None else axis) % len(shape)


def refuse_if_wide(values: Any) -> None:
    """Refuse an unnamed table with more varying columns than rows: it may be transposed."""
    n_rows, n_columns = values.shape
    if n_columns <= n_rows:
        return
    if sparse.issparse(values):
        n_varying = len(np.unique(values.tocoo().col))
    else:
        values = np.asarray(values)
        n_varying = (values != values[:1]).any(axis=0).sum()
    if n_varying > n_rows:  # Constant columns are left out.
        raise InputError(
            f"The table has {n_rows:,} rows and {n_columns:,} columns, so it may have one row per "
            "variable. If so, pass --transpose; if not, --variable-axis 1."
        )


def as_asked(frame: pd.DataFrame, options: TableFileOptions) -> pd.DataFrame:
    """With the gaps of `missing`, and the `verbatim` columns as categories."""
    frame = mask_missing(frame, options.missing)
    verbatim = matching("--verbatim", options.verbatim, frame.columns.tolist())
    return frame.astype(dict.fromkeys(verbatim, "category")) if verbatim else frame


def mask_missing(frame: pd.DataFrame, missing: Collection[str]) -> pd.DataFrame:
    """Put a gap in the cells that equal one of `missing`, as text or as a number."""
    if not missing or frame.empty:
        return frame
    numbers = [pd.to_numeric(text, errors="coerce") for text in missing]
    marked = frame.isin([*missing, *filter(pd.notna, numbers)])
    frame = frame.copy(deep=False)
    for place in np.flatnonzero(marked.any()):
        column = frame.iloc[:, place]
        if isinstance(column.dtype, pd.SparseDtype):
            column = column.sparse.to_dense()
        if column.dtype.kind in "iu" and column.astype(float).abs().max() >= MAX_EXACT_FLOAT:
            column = column.convert_dtypes()
        frame.isetitem(place, column.mask(marked.iloc[:, place].to_numpy(bool)).array)
    return frame


def transposed(frame: pd.DataFrame) -> pd.DataFrame:
    """A first column of distinct labels names the variables, unless the index already does."""
    first = frame.iloc[:, 0]
    is_unnamed = isinstance(frame.index, pd.RangeIndex)
    if is_unnamed and first.is_unique and pd.api.types.is_string_dtype(first.astype(object)):
        frame = frame.iloc[:, 1:].set_axis(first.tolist())
    dtypes = set(frame.dtypes)
    if len(dtypes) == 1 and isinstance(frame.dtypes.iloc[0], np.dtype):
        return frame.T.infer_objects()
    # Through objects, or a common type would round large integers and make numbers of categories.
    cells = frame.astype(object).mask(frame.isna(), np.nan).T
    if all(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
        return cells.astype("category")
    typed = cells.infer_objects()
    is_changed = (typed.astype(object).to_numpy() != cells.to_numpy()) & cells.notna().to_numpy()
    for place in np.flatnonzero(is_changed.any(axis=0)):
        typed.isetitem(place, cells.iloc[:, place].array)
    return typed


def _from_array(values: Any, axis: int | None) -> pd.DataFrame:
    if not all(values.shape):
        raise InputError(f"The array is empty: its shape is {values.shape}. Save one with rows.")
    if values.ndim < 2:
        values = values.toarray() if sparse.issparse(values) else values
        return pd.DataFrame(_in_native_byte_order(values).ravel())
    position = checked_axis(axis, values.shape)
    if axis is None:
        refuse_if_wide(values)
    limits.COLUMNS.check("The array", values.shape[position])
    if sparse.issparse(values):
        return _from_sparse(sparse.csc_array(values if position else values.T))
    by_variable = np.moveaxis(_in_native_byte_order(values), position, 0)
    frame = pd.DataFrame(by_variable.reshape(len(by_variable), -1).T, copy=False)
    if values.ndim > 2:
        n_groups = by_variable.shape[1]
        levels = [range(n_groups), range(len(frame) // n_groups)]
        frame.index = pd.MultiIndex.from_product(levels, names=[GROUP_LEVEL, "row"])
    return frame


def _from_sparse(matrix: Any) -> pd.DataFrame:
    """Small whole numbers, such as spike counts, become dense bytes. Other values stay sparse."""
    matrix.sum_duplicates()
    with np.errstate(invalid="ignore"):
        small = matrix.data.real.astype(np.int8)
    if np.array_equal(small, matrix.data):
        return pd.DataFrame(matrix.astype(np.int8).toarray(order="F"), copy=False)
    columns = (matrix[:, [i]].toarray().ravel() for i in range(matrix.shape[1]))
    return pd.DataFrame(
        {i: pd.arrays.SparseArray(column, fill_value=0) for i, column in enumerate(columns)}
    )


def _in_native_byte_order(values: np.ndarray) -> np.ndarray:
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def _on_rows(name: str, frame: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    """Give `frame` the rows in `index`. One value a trial is repeated over that trial's rows."""
    if isinstance(index, pd.MultiIndex) and len(frame) == len(index.levels[0]) < len(index):
        frame = frame.iloc[index.codes[0]]
    if len(frame) != len(index):
        raise InputError(
            f"The array {name!r} has {len(frame):,} rows, and another has {len(index):,}. Choose "
            "arrays with one row per sample."
        )
    return frame.set_axis(index)
