"""A file's bytes and text, whether or not it is gzipped."""

import gzip
import re
import unicodedata
import zlib
from os import PathLike
from pathlib import Path

import charset_normalizer

from infolevels._core.errors import InputError

# What spreadsheets and scripts write. Among all code pages, short files get exotic guesses.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
GZIP_MAGIC = b"\x1f\x8b"


def existing_file(path: str | PathLike[str]) -> Path:
    if not Path(path).is_file():
        raise InputError(f"There is no file at {path}. Check the path.")
    return Path(path)


def without_comments(text: str) -> str:
    """Leading "#" lines become empty, so that the others keep their numbers."""
    return re.sub(r"\A(#.*\n)+", lambda comments: "\n" * comments[0].count("\n"), text)


def read_bytes(path: Path) -> bytes:
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if content.startswith(GZIP_MAGIC) else content
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file ({error}). Fetch it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def read_text(path: Path) -> str:
    """The text, with plain newlines and one spelling of each accented letter."""
    match = charset_normalizer.from_bytes(
        read_bytes(path), cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(
            f"{path} is not text in a known encoding. Unpack it if it is an archive (.zip, .npz), "
            "or save it as UTF-8 text if it is a workbook or document."
        )
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")
