"""Columns of up to three states, held four rows to a byte as PLINK holds genotypes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from infolevels._core.arrays import Ints
from infolevels.data.columns import GAP, Column

Packed = NDArray[np.uint8]

_FIELDS = np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3
_UNPACKED_BYTES = np.where(_FIELDS == 3, GAP, _FIELDS).astype(np.int8).view(np.uint32)[:, 0]


def pack(codes: Ints) -> Packed:
    """Along the last axis. The codes are 0, 1, 2 and `GAP`."""
    padded = np.zeros((*codes.shape[:-1], -(-codes.shape[-1] // 4) * 4), np.int8)
    np.bitwise_and(codes, 3, out=padded[..., : codes.shape[-1]])
    words = padded.view(np.uint32)
    words *= np.uint32(0x01041040)  # This gathers the four fields in the top byte.
    return (words >> 24).astype(np.uint8)


def unpack(packed: Packed, n_rows: int) -> Ints:
    return _UNPACKED_BYTES.take(packed).view(np.int8)[..., :n_rows]


class PackedColumn(Column):
    """It takes its `codes` either packed or not, and unpacks them each time that they are read."""

    packed: Packed

    @property
    def codes(self) -> Ints:
        return unpack(self.packed, self.n_rows)

    @codes.setter
    def codes(self, codes: Ints) -> None:
        vars(self)["packed"] = codes if codes.dtype == np.uint8 else pack(codes)


def stacked_codes(columns: Sequence[Column]) -> Ints:
    """By [column, row], in a new array."""
    packed = [column.packed for column in columns if isinstance(column, PackedColumn)]
    if len(packed) < len(columns):
        return np.array([column.codes for column in columns])
    return np.ascontiguousarray(unpack(np.array(packed), columns[0].n_rows))
