"""Where the bytes come from: a file, a folder, a pipe or a gzipped file."""

import gzip
import hashlib
import io
import os
import sys
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TypeAlias

from infolevels._core import limits
from infolevels._core.errors import InputError
from infolevels._core.files import STANDARD_INPUT

File: TypeAlias = str | os.PathLike[str] | IO[Any]

BLOCK_BYTES = 2**20
START_BYTES = 512
# No more than this of a pipe or a gzipped file is held before it is known to be within the limit.
UNCHECKED_BYTES = 2**28
_RAW_RECORDINGS = (".bin", ".cbin", ".dat")
_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
# VCF and BCF. Their library unpacks them as it reads, which matters, since they can be very large.
VARIANT_CALLS = (b"##fileformat=VCF", b"BCF\x02")


@dataclass(frozen=True)
class Source:
    """A file or folder at `path`, or what came through a pipe. Gzip is unpacked when it is read."""

    name: str
    path: Path | None = None
    piped: IO[bytes] | None = None

    @classmethod
    def of(cls, file: File) -> "Source":
        if hasattr(file, "read"):
            return _from_pipe("the stream", file)  # type: ignore[arg-type]
        if not isinstance(file, str | os.PathLike):
            raise InputError(f"Give a path or an open file, not {type(file).__name__}.")
        if os.fspath(file) != STANDARD_INPUT:
            return _from_path(Path(file))
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a file in, or name one.")
        return _from_pipe("standard input", sys.stdin.buffer)

    @property
    def plain_file(self) -> Path | None:
        """The path, if another library can read it as it is: not piped, and not gzipped."""
        return None if self._is_gzipped else self.path

    @property
    def folder(self) -> Path | None:
        return self.path if self.path is not None and self.path.is_dir() else None

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def start(self) -> bytes:
        """The first bytes, in which most formats have a signature. A folder has none."""
        return b"" if self.folder is not None else self.first_bytes(START_BYTES)

    @cached_property
    def archive_members(self) -> list[str]:
        """The names in a zip archive, such as a workbook or a .npz. Other files have none."""
        if not self.start.startswith(_ZIP):
            return []
        with self.open() as stream, zipfile.ZipFile(stream) as archive:
            members = archive.infolist()
        limits.BYTES.check(f"Unpacked, {self.name}", sum(member.file_size for member in members))
        return [member.filename for member in members]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the content, and report any error in the block as a damaged file.

        Parsers raise errors of all kinds on damaged files, so no narrower class can be caught.
        """
        if self._is_gzipped and self.start.startswith(VARIANT_CALLS):
            stream = self._unpacking()
        elif self.plain_file is None:
            stream = nullcontext(io.BytesIO(self.content()))  # type: ignore[assignment]
        else:
            stream = self._stored()
        with self._reporting_damage(), stream as opened:
            yield opened

    def first_bytes(self, size: int) -> bytes:
        with self._unpacking() as stream:
            return stream.read(size)

    def content(self) -> bytes:
        if self._is_gzipped:
            return self._unpacked
        with self._reporting_damage(), self._stored() as stream:
            limits.BYTES.check(self.name, stream.seek(0, os.SEEK_END))
            stream.seek(0)
            return stream.read()

    def checksum(self) -> str:
        """What `sha256sum` prints for the file, or for a pipe's unpacked content.

        For a folder, it is the checksum of what `sha256sum` prints for the files under it, less
        raw recordings, which are vast and are not read.
        """
        if self.folder is not None:
            lines = [
                f"{Source(path.name, path).checksum()}  {path.relative_to(self.folder)}\n"
                for path in sorted(self.folder.rglob("*"))
                if path.is_file() and path.suffix not in _RAW_RECORDINGS
            ]
            return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()
        with io.BytesIO(self.content()) if self.path is None else self.path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    @cached_property
    def _is_gzipped(self) -> bool:
        if self.folder is not None:
            return False
        with self._reporting_damage(), self._stored() as stream:
            return stream.read(len(_GZIP)) == _GZIP

    @cached_property
    def _unpacked(self) -> bytes:
        with self._unpacking() as stream:
            content = stream.read(UNCHECKED_BYTES)
            while True:
                limits.BYTES.check(f"Unpacked, {self.name}", stream.tell())
                if not stream.read(BLOCK_BYTES):
                    break
            size = stream.tell()
        return content if size == len(content) else self.first_bytes(size)

    @contextmanager
    def _stored(self) -> Iterator[IO[bytes]]:
        if self.piped is not None:
            self.piped.seek(0)
            yield self.piped
        elif self.path is None or self.folder is not None:
            raise _no_file_at(self.path)
        else:
            with self.path.open("rb") as stream:
                yield stream

    @contextmanager
    def _unpacking(self) -> Iterator[Any]:
        is_gzipped = self._is_gzipped
        with self._reporting_damage(), self._stored() as stream:
            try:
                with gzip.open(stream) if is_gzipped else nullcontext(stream) as unpacked:
                    yield unpacked
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise InputError(
                    f"{self.name} is not a whole gzip file ({error}). Fetch it again."
                ) from error

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except (InputError, MemoryError, Warning):
            raise
        except PermissionError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror}.") from error
        except Exception as error:
            cause = str(error).partition("\n")[0][:200]
            raise InputError(
                f"Cannot read {self.name} ({cause}). It may be damaged, incomplete or not what its "
                "name says: save or fetch it again."
            ) from error


def _from_path(path: Path) -> Source:
    try:
        # Path.expanduser fails on names such as "~$book.xlsx".
        path = Path(os.path.expanduser(path))  # noqa: PTH111
        if path.is_file() or path.is_dir():
            return Source(path.name, path)
        pipe = path.open("rb")
    except (OSError, ValueError) as error:
        raise _no_file_at(path) from error
    with pipe:
        return _from_pipe(path.name, pipe)


def _from_pipe(name: str, pipe: IO[Any]) -> Source:
    source = Source(name, piped=(copy := SpooledTemporaryFile(UNCHECKED_BYTES)))  # noqa: SIM115
    weakref.finalize(source, copy.close)
    while block := pipe.read(BLOCK_BYTES):
        copy.write(block.encode() if isinstance(block, str) else block)
        limits.BYTES.check(name, copy.tell())
    return source


def _no_file_at(path: Path | None) -> InputError:
    return InputError(f"There is no file at {path}. Check the path.")
