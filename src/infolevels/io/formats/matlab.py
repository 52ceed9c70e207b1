"""MATLAB's MAT files, versions 5 and 7.3."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from infolevels._core import limits
from infolevels._core.errors import InputError
from infolevels.io.arrays import array_format, choose_arrays
from infolevels.io.formats import register
from infolevels.io.source import Source

_SIGNATURES = (b"MATLAB 5.0 MAT-file", b"MATLAB 7.3 MAT-file")


def _read_mat(source: Source, names: Sequence[str]) -> dict[str, Any]:
    import pymatreader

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
        for name, array in choose_arrays(dict(_numeric(content)), names, source).items()
    }


def _variable_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    import h5py
    from scipy.io import whosmat

    if not h5py.is_hdf5(path):
        return {name: shape for name, shape, _ in whosmat(path)}
    with h5py.File(path) as file:
        return {name: getattr(file[name], "shape", ()) for name in file if name[0] != "#"}


def _unsqueezed(array: np.ndarray, path: Path, name: str) -> np.ndarray:
    """Restore the axes of length 1 that pymatreader drops, so that axes keep their numbers."""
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
    """Every array of numbers, with a struct's fields named as in "struct.field"."""
    for key, value in struct.items():
        if isinstance(value, Mapping):
            yield from _numeric(value, f"{prefix}{key}.")
        elif getattr(value, "ndim", 0) and all(value.shape) and value.dtype.kind in "biuf":
            yield prefix + key, value


register(
    array_format(
        name="MAT",
        recognises=lambda source: source.start.startswith(_SIGNATURES),
        suffixes={".mat"},
        options={"array"},
        load=lambda stream, source, names: _read_mat(source, names),
    )
)
