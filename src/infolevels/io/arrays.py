"""Numeric arrays in .npy and MAT files."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from infolevels._core.errors import InputError, unknown_name
from infolevels.data.table import refuse_nested_records


def read_npy(path: Path) -> np.ndarray:
    try:
        with path.open("rb") as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
    except ValueError as error:
        raise InputError(
            f"Cannot read {path} as a NumPy array ({error}). Save numbers or strings with "
            "numpy.save; arrays of Python objects are never loaded."
        ) from error
    refuse_nested_records(array, str(path))
    return array


def read_mat(path: Path, name: str | None) -> np.ndarray:
    """The array called `name`, or the only one that has rows and columns."""
    import pymatreader  # It is slow to import.

    try:
        content = pymatreader.read_mat(str(path))
    except Exception as error:  # A damaged file fails in whichever parser meets the damage.
        raise InputError(
            f"Cannot read {path} as a MAT file ({error}). Save it again from MATLAB."
        ) from error
    arrays = dict(_tables(content))
    if not arrays:
        raise InputError(f"{path} has no numeric array with both rows and columns. Save one.")
    if name is None and len(arrays) > 1:
        shapes = ", ".join(f"{key} {array.shape}" for key, array in arrays.items())
        raise InputError(f"{path} has several arrays: {shapes}. Choose one with --array.")
    if name is not None and name not in arrays:
        raise unknown_name("array", name, list(arrays))
    name = name or next(iter(arrays))
    array = arrays[name]
    return array.toarray() if sparse.issparse(array) else array.reshape(_stored_shape(path, name))


def _stored_shape(path: Path, name: str) -> tuple[int, ...]:
    """pymatreader drops axes of length 1, which would renumber the others."""
    import h5py
    from scipy.io import loadmat, whosmat

    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            return file[name.replace(".", "/")].shape[::-1]
    variable, *fields = name.split(".")
    if not fields:
        return next(shape for found, shape, _ in whosmat(path) if found == name)
    value = loadmat(path, variable_names=[variable])[variable]
    for field in fields:
        value = value[field].item()
    return value.shape


def _tables(struct: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in struct.items():
        if isinstance(value, Mapping):
            yield from _tables(value, f"{prefix}{key}.")
        elif getattr(value, "ndim", 0) >= 2 and value.size and value.dtype.kind in "biuf":
            yield prefix + key, value
