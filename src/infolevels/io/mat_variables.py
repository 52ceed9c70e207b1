"""The variables of a MAT file, alike for versions 5 and 7.3.

Arrays keep their axes of length 1. A struct is a dict, and a cell array is an array of objects, as
is each field of an array of structs. Text is a `str`, and an object of a class is an `Instance`.
"""

import math
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from scipy import sparse

from infolevels._core import limits

_NUMERIC = ("double", "single", "logical", "int", "uint")


@dataclass(frozen=True)
class Instance:
    """Only MATLAB can read it."""

    is_table: bool = False


def load(stream: IO[bytes], names: Collection[str] = ()) -> dict[str, Any]:
    """By default all of them: in the order saved or, for version 7.3, which has none, by name."""
    from scipy.io import loadmat
    from scipy.io.matlab import matfile_version

    if matfile_version(stream)[0] < 2:
        with warnings.catch_warnings(action="ignore"):  # SciPy may give all instances one name.
            content = loadmat(stream, variable_names=list(names) or None)
        return {name: _from_v5(value) for name, value in content.items() if name[:2] != "__"}
    import h5py

    with h5py.File(stream) as file:
        wanted = [name for name in sorted(file) if name[0] != "#" and (not names or name in names)]
        return {name: _from_v73(file[name]) for name in wanted}


def _is_table(class_name: object) -> bool:
    name = class_name.decode("latin-1") if isinstance(class_name, bytes) else class_name
    return isinstance(name, str) and name in ("table", "timetable", "dataset")


def _from_v5(value: Any) -> Any:
    if sparse.issparse(value):
        return sparse.csc_array(value)
    if type(value) is not np.ndarray:  # A function, or an object whose record has its class.
        return Instance(any(map(_is_table, np.asarray(value).ravel().tolist()[0] or ())))
    if value.dtype.names:
        fields = {name: _from_v5(value[name]) for name in value.dtype.names}
        return {name: cell.item() for name, cell in fields.items()} if value.size == 1 else fields
    if value.dtype.kind == "U":
        return "\n".join(value.ravel())
    return _each(_from_v5, value) if value.dtype == object else value


def _from_v73(node: Any) -> Any:
    kind = np.bytes_(node.attrs.get("MATLAB_class", "")).decode()
    if "MATLAB_sparse" in node.attrs:
        parts = [_numbers(np.asarray(node.get(part, ()))) for part in ("data", "ir", "jc")]
        return sparse.csc_array(tuple(parts), (int(node.attrs["MATLAB_sparse"]), len(parts[2]) - 1))
    if "MATLAB_empty" in node.attrs:
        return "" if kind == "char" else np.empty((0, 0))
    if not hasattr(node, "shape"):
        if kind not in ("struct", ""):
            return Instance(_is_table(kind))
        listed = [b"".join(name).decode() for name in node.attrs.get("MATLAB_fields", ())]
        return {name: _from_v73(node[name]) for name in listed or sorted(node)}
    if node.dtype != object and kind != "char" and not kind.startswith(_NUMERIC):
        return Instance(_is_table(kind))
    limits.CELLS.check(repr(node.name.lstrip("/")), math.prod(node.shape))
    values = node[()].T
    if values.dtype == object:
        file = node.file
        return _each(lambda reference: _from_v73(file[reference]), values)
    if kind == "char":
        return values.astype("<u2").tobytes().decode("utf-16-le", "replace")
    return _numbers(values)


def _numbers(values: np.ndarray) -> np.ndarray:
    return values["real"] + 1j * values["imag"] if values.dtype.names else values


def _each(convert: Any, cells: np.ndarray) -> np.ndarray:
    return np.fromiter(map(convert, cells.flat), object, cells.size).reshape(cells.shape)
