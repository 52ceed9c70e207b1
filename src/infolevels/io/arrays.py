"""The arrays in .npy, .npz and MAT files."""

import math
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import sparse

from infolevels._core import limits
from infolevels._core.errors import InputError, unknown_name
from infolevels.data.table import refuse_nested_records
from infolevels.io.source import Source

_SPARSE_PARTS = {"format", "shape", "data"}


def read_arrays(source: Source, names: Sequence[str]) -> dict[str, Any]:
    """Those named. Unasked, the only one with rows and columns, or else all vectors of a length."""
    with source.open() as stream:
        if source.kind == ".npy":
            found = {"": _read_npy(stream, source)}
        elif source.kind == ".npz":
            found = _read_npz(stream, source, names)
        else:
            found = _read_mat(source, names)
    for name, array in found.items():
        limits.CELLS.check(name or source.name, math.prod(array.shape))
        if sparse.issparse(array):
            with source.open():  # SciPy's compiled code trusts the indices that a file gives it.
                found[name] = _checked(array)
        else:
            refuse_nested_records(array, source.name)
    return found


def _read_npy(stream: IO[bytes], source: Source) -> np.ndarray:
    shape, dtype = _header(stream)
    if dtype.hasobject:
        raise InputError(
            f"{source.name} holds Python objects, which could run any code and so are never "
            "loaded. Save numbers or strings."
        )
    limits.CELLS.check(source.name, math.prod(shape))
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


def _header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    formats = np.lib.format
    stream.seek(0)
    is_short = formats.read_magic(stream) == (1, 0)
    read = formats.read_array_header_1_0 if is_short else formats.read_array_header_2_0
    shape, _, dtype = read(stream)
    return shape, dtype


def _read_npz(stream: IO[bytes], source: Source, names: Sequence[str]) -> dict[str, Any]:
    with zipfile.ZipFile(stream) as archive:
        present = [name.removesuffix(".npy") for name in archive.namelist()]
        if _SPARSE_PARTS.issubset(present):
            stream.seek(0)
            return {"": sparse.load_npz(stream)}
        arrays = {}
        for name in names if names and set(names) <= set(present) else present:
            with archive.open(f"{name}.npy") as member:
                # Objects beside a table, such as its settings, are passed over unless asked for.
                if name in names or len(present) == 1 or not _header(member)[1].hasobject:
                    arrays[name] = _read_npy(member, source)
    # Kilosort's vectors have a second axis of length 1.
    vectors = {name: array[:, 0] for name, array in arrays.items() if array.shape[1:] == (1,)}
    return _chosen(arrays | vectors, names, source)


def _read_mat(source: Source, names: Sequence[str]) -> dict[str, Any]:
    import pymatreader  # It is slow to import.

    if (path := source.plain_file) is None:
        raise InputError("A MAT file cannot be piped or gzipped. Unpack it, and give its path.")
    shapes = _variable_shapes(path)
    wanted = {name.split(".")[0] for name in names}
    wanted = wanted if wanted and wanted <= shapes.keys() else set(shapes)
    for name in wanted:
        limits.CELLS.check(f"{name!r} in {source.name}", math.prod(shapes[name]))
    content = pymatreader.read_mat(str(path), variable_names=list(wanted))
    return {
        name: array if sparse.issparse(array) or array.ndim < 2 else _unsqueezed(array, path, name)
        for name, array in _chosen(dict(_numeric(content)), names, source).items()
    }


def _variable_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    import h5py
    from scipy.io import whosmat

    if not h5py.is_hdf5(path):
        return {name: shape for name, shape, _ in whosmat(path)}
    with h5py.File(path) as file:
        return {name: getattr(file[name], "shape", ()) for name in file if name[0] != "#"}


def _unsqueezed(array: np.ndarray, path: Path, name: str) -> np.ndarray:
    """pymatreader drops axes of length 1, which would renumber the others."""
    import h5py
    from scipy.io import loadmat

    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            return array.reshape(file[name.replace(".", "/")].shape[::-1])
    variable, *fields = name.split(".")
    if not fields:
        return array.reshape(_variable_shapes(path)[name])
    value = loadmat(path, variable_names=[variable])[variable]
    for field in fields:
        value = value[field].item()
    return array.reshape(value.shape)


def _numeric(struct: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in struct.items():
        if isinstance(value, Mapping):
            yield from _numeric(value, f"{prefix}{key}.")
        elif getattr(value, "ndim", 0) and all(value.shape) and value.dtype.kind in "biuf":
            yield prefix + key, value


def _chosen(arrays: dict[str, Any], names: Sequence[str], source: Source) -> dict[str, Any]:
    arrays = {name: array for name, array in arrays.items() if math.prod(array.shape) > 1}
    if not arrays:
        raise InputError(
            f"{source.name} has no array of values. Save one: Python objects, and MATLAB's tables "
            "and cell arrays, are never loaded."
        )
    if unknown := [name for name in names if name not in arrays]:
        raise unknown_name("array", unknown[0], list(arrays))
    tables = [name for name, array in arrays.items() if array.ndim > 1]
    if not names and (len(tables) > 1 or (not tables and len({*map(len, arrays.values())}) > 1)):
        shapes = ", ".join(f"{name} {array.shape}" for name, array in list(arrays.items())[:20])
        raise InputError(f"{source.name} has several arrays: {shapes}. Choose with --array.")
    return {name: arrays[name] for name in names or tables or arrays}


def _checked(matrix: Any) -> Any:
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return matrix
