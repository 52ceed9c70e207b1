"""NumPy's .npy and .npz files, and SciPy's sparse .npz."""

import math
import zipfile
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from scipy import sparse

from infolevels._core import limits
from infolevels._core.errors import InputError
from infolevels.io.arrays import array_format, choose_arrays
from infolevels.io.formats import register
from infolevels.io.source import Source

_SPARSE_PARTS = {"format", "shape", "data"}


def read_npy(stream: IO[bytes], source: Source) -> np.ndarray:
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
        arrays, objects = {}, []
        for name in names if names and set(names) <= set(present) else present:
            with archive.open(f"{name}.npy") as member:
                shape, dtype = _header(member)
                # Objects beside a table, such as its settings, are passed over unless asked for.
                if name in names or len(present) == 1 or not dtype.hasobject:
                    arrays[name] = read_npy(member, source)
                elif math.prod(shape) > 1:
                    objects.append(name)
    # Kilosort's vectors have a second axis of length 1.
    vectors = {name: array[:, 0] for name, array in arrays.items() if array.shape[1:] == (1,)}
    arrays |= vectors
    if objects and not names and all(array.ndim < 2 for array in arrays.values()):
        raise InputError(
            f"In {source.name}, {objects[0]!r} holds Python objects, which could run any code and "
            "so are never loaded. Save it as numbers, or choose other arrays with --array."
        )
    return choose_arrays(arrays, names, source)


def _is_npz(source: Source) -> bool:
    members = source.archive_members
    return bool(members) and all(name.endswith(".npy") for name in members)


register(
    array_format(
        name=".npy",
        recognises=lambda source: source.start.startswith(b"\x93NUMPY"),
        suffixes={".npy"},
        load=lambda stream, source, names: {"": read_npy(stream, source)},
    )
)
register(
    array_format(
        name=".npz", recognises=_is_npz, suffixes={".npz"}, options={"array"}, load=_read_npz
    )
)
