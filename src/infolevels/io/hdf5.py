"""What the formats that are stored in HDF5 share."""

from collections.abc import Callable
from typing import Any

from infolevels.io.source import Source

_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def is_hdf5_with(has_marks: Callable[[Any], bool]) -> Callable[[Source], bool]:
    """Recognises the HDF5 files whose root group `has_marks`. Others do not load h5py."""

    def recognises(source: Source) -> bool:
        if not source.start.startswith(_SIGNATURE):
            return False
        import h5py

        with source.open() as stream, h5py.File(stream) as file:
            return has_marks(file)

    return recognises
