"""Where bytes come from, and which kind of file they make."""

import gzip
import hashlib
import io
import os
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias

from infolevels._core import limits
from infolevels._core.errors import InputError
from infolevels._core.files import STANDARD_INPUT

File: TypeAlias = str | os.PathLike[str] | IO[Any]
Kind: TypeAlias = Literal["text", "workbook", "Parquet", ".npy", ".npz", "MAT"]

BLOCK_BYTES = 2**20
_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_KINDS: dict[bytes, Kind] = {
    b"\x93NUMPY": ".npy",
    b"PAR1\x15": "Parquet",
    b"MATLAB 5.0 MAT-file": "MAT",
    b"MATLAB 7.3 MAT-file": "MAT",
    b"\xd0\xcf\x11\xe0": "workbook",
}
_SUFFIXES: dict[str, Kind] = {".npy": ".npy", ".npz": ".npz", ".mat": "MAT", ".parquet": "Parquet"}
_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


@dataclass(frozen=True)
class Source:
    """A file on disk, or what a pipe or a gzipped file held."""

    name: str
    path: Path | None = None
    held: bytes | None = None

    @classmethod
    def of(cls, file: File) -> "Source":
        if hasattr(file, "read"):
            content = file.read()
            source = cls(
                "the stream", held=content.encode() if isinstance(content, str) else content
            )
        elif not isinstance(file, str | os.PathLike):
            raise InputError(f"Give a path or an open file, not {type(file).__name__}.")
        elif os.fspath(file) == STANDARD_INPUT:
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("Nothing is piped to standard input. Pipe a file in, or name one.")
            source = cls("standard input", held=_drained(sys.stdin.buffer, "Standard input"))
        else:
            source = _at(Path(file))
        return source._unpacked()

    @property
    def plain_file(self) -> Path | None:
        """The file, if other readers would find the same bytes in it."""
        return self.path if self.held is None else None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """A damaged file fails in whichever parser meets the damage, and in any way."""
        try:
            file = self.plain_file
            with io.BytesIO(self.held or b"") if file is None else file.open("rb") as stream:
                yield stream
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

    def content(self) -> bytes:
        with self.open() as stream:
            limits.BYTES.check(self.name, stream.seek(0, os.SEEK_END))
            stream.seek(0)
            return stream.read()

    def checksum(self) -> str:
        """What `sha256sum` prints for the file, or for a pipe's unpacked content."""
        with io.BytesIO(self.content()) if self.path is None else self.path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    @cached_property
    def kind(self) -> Kind:
        start = self._start()
        if start.startswith(_PICKLES):
            raise InputError(
                f"{self.name} is a pickle, which could run any code and so is never loaded. Save "
                "the table as Parquet, CSV or .npy."
            )
        if start.startswith(_ZIP):
            return self._kind_of_archive()
        by_suffix = _SUFFIXES.get(Path(self.name).suffix.lower(), "text")
        return next((kind for magic, kind in _KINDS.items() if start.startswith(magic)), by_suffix)

    def _start(self) -> bytes:
        with self.open() as stream:
            return stream.read(32)

    def _kind_of_archive(self) -> Kind:
        with self.open() as stream, zipfile.ZipFile(stream) as archive:
            names, size = archive.namelist(), sum(part.file_size for part in archive.infolist())
        limits.BYTES.check(f"Unpacked, {self.name}", size)
        if _WORKBOOK_PARTS.intersection(names):
            return "workbook"
        if all(name.endswith(".npy") for name in names):
            return ".npz"
        raise InputError(f"{self.name} is an archive or a document, not a table. Unpack it.")

    def _unpacked(self) -> "Source":
        if not self._start().startswith(_GZIP):
            return self
        with self.open() as stream, gzip.open(stream) as unpacked:
            try:
                return Source(self.name, self.path, _drained(unpacked, f"Unpacked, {self.name}"))
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise InputError(
                    f"{self.name} is not a whole gzip file ({error}). Fetch it again."
                ) from error


def _at(path: Path) -> Source:
    try:
        path = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own fails on "~$book.xlsx")
        if path.is_file():
            return Source(path.name, path)
        with path.open("rb") as pipe:
            return Source(path.name, held=_drained(pipe, path.name))
    except (OSError, ValueError) as error:
        raise InputError(f"There is no file at {path}. Check the path.") from error


def _drained(stream: IO[bytes] | gzip.GzipFile, subject: str) -> bytes:
    content = io.BytesIO()
    while block := stream.read(BLOCK_BYTES):
        content.write(block)
        limits.BYTES.check(subject, content.tell())
    return content.getvalue()
