"""`read_table`: a file as a DataFrame with one row per sample."""

from collections.abc import Collection
from os import PathLike

import numpy as np
import pandas as pd

from infolevels._core.errors import InputError
from infolevels.data.table import GROUP_LEVEL
from infolevels.io.arrays import read_mat, read_npy
from infolevels.io.delimited import parse_table
from infolevels.io.text import existing_file, read_text


def read_table(
    path: str | PathLike[str],
    *,
    variable_axis: int | None = None,
    transpose: bool = False,
    array: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    missing: Collection[str] = (),
) -> pd.DataFrame:
    """Read delimited text (also gzipped), a .npy file or a MAT file.

    Parameters
    ----------
    variable_axis
        The axis along which the variables lie, counting from 0. The other axes become the rows,
        and the first of them is kept as the index level "group". Needed for three or more axes,
        and for an unnamed table with more columns than rows.
    transpose
        The file has one row per variable. The same as `variable_axis=0`.
    array
        Which array of a MAT file to read, if it has several.
    delimiter, header
        The field separator, and whether the first row holds names. Both are detected by default.
    missing
        Further cell texts that mean "no value", such as "-9", or "NA" among words.
    """
    path = existing_file(path)
    if transpose and variable_axis not in (None, 0):
        raise InputError("--transpose means --variable-axis 0. Give only one of them.")
    axis = 0 if transpose else variable_axis
    missing = [missing] if isinstance(missing, str) else list(missing)

    suffix = path.suffix.lower()
    if suffix in (".npy", ".mat"):
        values = read_npy(path) if suffix == ".npy" else read_mat(path, array)
        return _without_marked(_from_array(values, axis), missing)
    frame = parse_table(read_text(path), delimiter=delimiter, header=header, missing=missing)
    if _checked_axis(axis, frame.shape) == 0:
        return _transposed(frame)
    if axis is None:
        _refuse_if_wide(frame)
    return frame


def _checked_axis(axis: int | None, shape: tuple[int, ...]) -> int:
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


def _from_array(values: np.ndarray, axis: int | None) -> pd.DataFrame:
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    if values.ndim < 2:
        return pd.DataFrame(values.ravel())
    if not values.size:
        raise InputError(f"The array is empty: its shape is {values.shape}. Save one with rows.")
    by_variable = np.moveaxis(values, _checked_axis(axis, values.shape), 0)
    frame = pd.DataFrame(by_variable.reshape(len(by_variable), -1).T, copy=False)
    if values.ndim > 2:
        n_groups = by_variable.shape[1]
        levels = [range(n_groups), range(len(frame) // n_groups)]
        frame.index = pd.MultiIndex.from_product(levels, names=[GROUP_LEVEL, "row"])
    if axis is None:
        _refuse_if_wide(frame)
    return frame


def _without_marked(frame: pd.DataFrame, missing: list[str]) -> pd.DataFrame:
    if not missing:
        return frame
    numbers = pd.to_numeric(pd.Series(missing), errors="coerce").dropna()
    return frame.mask(frame.isin([*missing, *numbers]))


def _transposed(frame: pd.DataFrame) -> pd.DataFrame:
    first = frame.iloc[:, 0]
    if isinstance(frame.index, pd.RangeIndex) and first.dtype.kind == "O" and first.is_unique:
        frame = frame.iloc[:, 1:].set_axis(first.tolist())
    return frame.T.infer_objects()


def _refuse_if_wide(frame: pd.DataFrame) -> None:
    """Without names, nothing but the shape tells which way round a table is."""
    if not isinstance(frame.columns, pd.RangeIndex) or frame.shape[1] <= len(frame):
        return
    values = frame.to_numpy()
    if (values != values[:1]).any(axis=0).sum() > len(frame):  # Constant columns are left out.
        raise InputError(
            f"The table has {len(frame):,} rows and {frame.shape[1]:,} columns, so it may have one "
            "row per variable. If so, pass --transpose; if not, --variable-axis 1."
        )
