"""Where the bytes come from: a file, a folder, a pipe or a gzipped file."""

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
from typing import IO, Any, TypeAlias

from infolevels._core import limits
from infolevels._core.errors import InputError
from infolevels._core.files import STANDARD_INPUT

File: TypeAlias = str | os.PathLike[str] | IO[Any]

BLOCK_BYTES = 2**20
START_BYTES = 512
_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
# VCF and BCF. Their library unpacks them as it reads, which matters, since they can be very large.
VARIANT_CALLS = (b"##fileformat=VCF", b"BCF\x02")


@dataclass(frozen=True)
class Source:
    """A file or folder at `path`. The content of a pipe or a gzipped file is `held` in memory.

    Of a gzipped VCF, only the start is held.
    """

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
            source = cls("standard input", held=_read_all(sys.stdin.buffer, "Standard input"))
        else:
            source = _from_path(Path(file))
        return source._unpacked()

    @property
    def plain_file(self) -> Path | None:
        """The path, if another library can read it as it is: not piped, and not gzipped."""
        return self.path if self.held is None else None

    @property
    def folder(self) -> Path | None:
        return self.path if self.path is not None and self.path.is_dir() else None

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @cached_property
    def start(self) -> bytes:
        """The first bytes, in which most formats have a signature. A folder has none."""
        if self.folder is not None:
            return b""
        with self.open() as stream:
            return stream.read(START_BYTES)

    @cached_property
    def archive_members(self) -> list[str]:
        """The names in a zip archive, such as a workbook or a .npz. Other files have none."""
        if not self.start.startswith(_ZIP):
            return []
        with self.open() as stream, zipfile.ZipFile(stream) as archive:
            members = archive.infolist()
        limits.BYTES.check(f"Unpacked, {self.name}", sum(member.file_size for member in members))
        return [member.filename for member in members]

    def refuse_folder(self) -> None:
        if self.folder is not None:
            raise _no_file_at(self.folder)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the content, and report any error in the block as a damaged file.

        Parsers raise errors of all kinds on damaged files, so no narrower class can be caught.
        """
        self.refuse_folder()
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
        """What `sha256sum` prints for the file, or for a pipe's unpacked content.

        For a folder, it is the checksum of what `sha256sum` prints for the files directly in it.
        """
        if self.folder is not None:
            files = sorted(path for path in self.folder.iterdir() if path.is_file())
            lines = [f"{Source(path.name, path).checksum()}  {path.name}\n" for path in files]
            return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()
        with io.BytesIO(self.content()) if self.path is None else self.path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def _unpacked(self) -> "Source":
        if not self.start.startswith(_GZIP):
            return self
        with self.open() as stream, gzip.open(stream) as unpacked:
            try:
                start = unpacked.peek(START_BYTES)
                if self.path is not None and start.startswith(VARIANT_CALLS):
                    return Source(self.name, self.path, start)
                return Source(self.name, self.path, _read_all(unpacked, f"Unpacked, {self.name}"))
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise InputError(
                    f"{self.name} is not a whole gzip file ({error}). Fetch it again."
                ) from error


def _from_path(path: Path) -> Source:
    try:
        # Path.expanduser fails on names such as "~$book.xlsx".
        path = Path(os.path.expanduser(path))  # noqa: PTH111
        if path.is_file() or path.is_dir():
            return Source(path.name, path)
        with path.open("rb") as pipe:
            return Source(path.name, held=_read_all(pipe, path.name))
    except (OSError, ValueError) as error:
        raise _no_file_at(path) from error


def _no_file_at(path: Path) -> InputError:
    return InputError(f"There is no file at {path}. Check the path.")


def _read_all(stream: IO[bytes] | gzip.GzipFile, subject: str) -> bytes:
    content = io.BytesIO()
    while block := stream.read(BLOCK_BYTES):
        content.write(block)
        limits.BYTES.check(subject, content.tell())
    return content.getvalue()
