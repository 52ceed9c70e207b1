"""A file's text."""

import re
import unicodedata

import numpy as np
import pyarrow as pa

from infolevels._core.errors import InputError, warn
from infolevels.io.source import START_BYTES, Source

# What spreadsheets and scripts write. Among all code pages, short files get exotic guesses.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
SAMPLE_BYTES = 200_000
_ACCENT = re.compile(rb"[\x80-\xff]")
# Western languages seldom have four letters with accents in a row.
_GARBLED = re.compile(rb"(?:[\xc2-\xc5][\x80-\xbf]){4,12}")


def read_utf8(source: Source, encoding: str | None = None) -> bytes:
    """The content as UTF-8, with plain newlines."""
    content = source.content()
    name = encoding or _encoding_of(content)
    try:
        if name == "utf-8" and not encoding:  # Checked where it lies, since it may be vast.
            ends = pa.py_buffer(np.array([0, len(content)], np.int64))
            pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(content)).validate(full=True)
        elif encoding or name != "ascii":
            content = content.decode(name or "utf-8").lstrip("\ufeff").encode()
    except LookupError:
        raise InputError(f"Unknown encoding {name!r}. Name one such as cp1251 or gbk.") from None
    except (UnicodeError, pa.ArrowInvalid):
        raise InputError(
            f"{source.name} is not all text in {name or 'a known encoding'}. Save it as UTF-8, or "
            "name its encoding with --encoding."
        ) from None
    if (nul := content.find(b"\0")) >= 0:
        line = 1 + content.count(b"\n", 0, nul)
        raise InputError(f"Line {line:,} of {source.name} holds a NUL byte, which is not text.")
    if not encoding and name == "cp1252" and (odd := _GARBLED.search(content, 0, SAMPLE_BYTES)):
        warn(f"Read {odd[0].decode()!r} as Western European. If it is garbled, set --encoding.")
    if b"\r" in content and b"\r" in (content := content.replace(b"\r\n", b"\n")):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content


def _encoding_of(content: bytes) -> str | None:
    import chardet

    # The encodings agree up to the first accent, however far down that is.
    accent = None if content.isascii() else _ACCENT.search(content)
    return chardet.detect(
        content,
        max_bytes=accent.end() + SAMPLE_BYTES if accent else START_BYTES,
        include_encodings=ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )["encoding"]


def read_text(source: Source, encoding: str | None = None) -> str:
    """With one spelling of each accented letter."""
    return unicodedata.normalize("NFC", read_utf8(source, encoding).decode())


def tidy(cell: str) -> str:
    """With one spelling of each space and accent, and no space at either end."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\u00a0", " ").lstrip("\ufeff")
    return cell.strip()
