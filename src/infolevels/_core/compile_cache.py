"""Compiled kernels on disk, used only if they are whole and come from the present source.

Numba's own cache checks the file of the function that is called, but not the files of the functions
that it calls in turn, and pip leaves that cache behind on an upgrade. It also raises on a damaged
file or a full disk. This one keeps Numba's choice of folder, so `NUMBA_CACHE_DIR` holds, and its
serialisation. It has no index that could disagree with the data: each file checks itself.
"""

import hashlib
import pickle
import sys
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(FunctionCache):  # type: ignore[misc]
    """The cache of one kernel. A change to any module in the kernel's folder makes it stale."""

    def __init__(self, function: Callable[..., Any], options: Mapping[str, object]) -> None:
        super().__init__(function)
        origin = (
            _source_digest(Path(function.__code__.co_filename).parent),
            self._impl.locator.get_source_stamp(),  # It covers a zipped or frozen package.
            sorted(options.items()),
            numba.__version__,
            numba.config.BOUNDSCHECK,
        )
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self._cache_file = _CheckedFiles(Path(self.cache_path), name, repr(origin).encode())

    def has_files(self) -> bool:
        """Whether code was ever saved. It may be stale, or for other types."""
        return bool(self._cache_file.paths())

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(OSError):  # On a full or read-only disk, the next process compiles again.
            super().save_overload(sig, data)


class _CheckedFiles:
    """One file for each signature and processor: a checksum, and then the compiled code.

    The checksum covers the code and its `origin`, so stale and damaged files fail the same check,
    before anything is unpickled. The name leaves the origin out, so that new code replaces them.
    """

    def __init__(self, folder: Path, name: str, origin: bytes) -> None:
        self._folder, self._name, self._origin = folder, name, origin

    def load(self, key: tuple[object, ...]) -> object:
        """The code that was saved under Numba's `key`, or None."""
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, pickled = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
        if checksum != self._checksum(pickled):
            return None
        saved_key, code = pickle.loads(pickled)
        return code if saved_key == key else None

    def save(self, key: tuple[object, ...], code: object) -> None:
        path, pickled = self._path(key), dumps((key, code))
        draft = path.with_suffix(f".{uuid.uuid4().hex[:8]}")
        try:
            draft.write_bytes(self._checksum(pickled) + pickled)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def flush(self) -> None:
        for path in self.paths():
            path.unlink(missing_ok=True)

    def paths(self) -> list[Path]:
        return list(self._folder.glob(f"{self._name}-*.nbc"))

    def _path(self, key: tuple[object, ...]) -> Path:
        signature, processor, *_ = key
        variant = f"{signature} {processor} {sys.implementation.cache_tag}".encode()
        return self._folder / f"{self._name}-{hashlib.sha256(variant).hexdigest()[:16]}.nbc"

    def _checksum(self, pickled: bytes) -> bytes:
        return hashlib.sha256(self._origin + pickled).digest()


@cache
def _source_digest(folder: Path) -> str:
    """Of every module in `folder`, and of those that say how kernels are compiled and stored."""
    here = Path(__file__).parent
    paths = [*sorted(folder.glob("*.py")), here / "jit.py", here / "compile_cache.py"]
    sources = (path.read_bytes() for path in paths if path.is_file())
    return hashlib.sha256(b"\0".join(sources)).hexdigest()
