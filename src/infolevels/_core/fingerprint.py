"""Telling whether arrays and settings are the same as before."""

import hashlib
from collections.abc import Iterable

import numpy as np


def fingerprint(arrays: Iterable[np.ndarray], settings: object = None) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
