"""A file's text."""

import re
import unicodedata

from infolevels._core.errors import InputError, warn
from infolevels.io.source import START_BYTES, Source

# What spreadsheets and scripts write. Among all code pages, short files get exotic guesses.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def read_utf8(source: Source, encoding: str | None = None) -> bytes:
    """The content as UTF-8, with plain newlines."""
    import chardet

    content = source.content()
    name = encoding or chardet.detect(
        content,
        max_bytes=START_BYTES if content.isascii() else len(content),
        include_encodings=ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    ).get("encoding")
    try:
        if encoding or name not in ("ascii", "utf-8"):
            content = content.decode(name or "utf-8").lstrip("\ufeff").encode()
    except LookupError:
        raise InputError(f"Unknown encoding {name!r}. Name one such as cp1251 or gbk.") from None
    except UnicodeError:
        raise InputError(
            f"{source.name} is not text in {encoding or 'a known encoding'}. Save it as UTF-8, or "
            "name its encoding with --encoding."
        ) from None
    if (nul := content.find(b"\0")) >= 0:
        line = 1 + content.count(b"\n", 0, nul)
        raise InputError(f"Line {line:,} of {source.name} holds a NUL byte, which is not text.")
    is_western = not encoding and name == "cp1252"
    if is_western and (
        odd := re.search(r"[^\0-\x7f]{4,12}", content[: 10**6].decode(errors="ignore"))
    ):
        warn(f"Read {odd[0]!r} as Western European. If it is garbled, set --encoding.")
    if b"\r" in content and b"\r" in (content := content.replace(b"\r\n", b"\n")):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content


def read_text(source: Source, encoding: str | None = None) -> str:
    """With one spelling of each accented letter."""
    return unicodedata.normalize("NFC", read_utf8(source, encoding).decode())


def tidy(cell: str) -> str:
    """With one spelling of each space and accent, and no space at either end."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\u00a0", " ").lstrip("\ufeff")
    return cell.strip()
