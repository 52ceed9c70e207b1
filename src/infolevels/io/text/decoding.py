"""A file's text."""

import codecs
import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path

import charset_normalizer

from infolevels._core import limits
from infolevels._core.errors import InputError, warn
from infolevels.io.source import Source

# What spreadsheets and scripts write, likeliest first.
# Among all code pages, short files get exotic guesses.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "utf_16_le", "utf_16_be"]
END_SIZE = 1_000_000
MIN_END_LINES = 4
# From this size, a UTF-8 file is parsed in place and never held as text.
LARGE_BYTES = 10_000_000


@dataclass(frozen=True)
class Text:
    """Whole lines from each end, and the rest on demand. `file` can be parsed in its place."""

    head: str
    tail: str
    whole: Callable[[], str]
    file: Path | None = None

    @classmethod
    def of(cls, text: str) -> "Text":
        end, start = END_SIZE, max(0, len(text) - END_SIZE)
        for _ in range(MIN_END_LINES):
            end = text.find("\n", end) + 1 or len(text)
            start = max(0, text.rfind("\n", 0, start))
        return cls(text[:end], text[start:], lambda: text)

    @classmethod
    def read(cls, source: Source, encoding: str | None) -> "Text":
        whole, file = partial(read_text, source, encoding), source.plain_file
        if file is not None and encoding is None and (ends := _ends_if_large_and_plain(source)):
            return cls(*ends, cache(whole), file)
        return cls.of(whole())


def read_text(source: Source, encoding: str | None = None) -> str:
    try:
        allowed = ENCODINGS if encoding is None else [codecs.lookup(encoding).name]
    except LookupError:
        raise InputError(
            f"Unknown encoding {encoding!r}. Name one such as cp1251 or gbk."
        ) from None
    matches = charset_normalizer.from_bytes(
        source.content(), cp_isolation=allowed, threshold=10, preemptive_behaviour=False
    )
    # Its own ranking goes by how much the text is like prose, which garbles UTF-8 with symbols.
    ranked = sorted(matches, key=lambda match: allowed.index(match.encoding) if allowed[1:] else 0)
    if (match := next((found for found in ranked if _is_text(found)), None)) is None:
        raise InputError(
            f"{source.name} is not text in {encoding or 'a known encoding'}. Unpack it if it is "
            "compressed, save it as UTF-8, or name its encoding with --encoding."
        )
    is_guess = encoding is None and match.encoding == "cp1252"
    if is_guess and (odd := re.search(r"[^\0-\x7f]{4,12}", str(match)[:END_SIZE])):
        warn(f"Read {odd[0]!r} as Western European. If it is garbled, set --encoding.")
    return tidied(str(match))


def _is_text(match: charset_normalizer.CharsetMatch) -> bool:
    """Almost any bytes pass for UTF-16, but then they make no lines."""
    has_lines = match.encoding not in ("utf_16_le", "utf_16_be") or re.search("[\r\n]", str(match))
    return bool(has_lines) and "\0" not in str(match)


def tidied(text: str) -> str:
    """With plain newlines and one spelling of each accented letter."""
    text = unicodedata.normalize("NFC", text)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text


def without_comments(text: str) -> str:
    """Leading "#" lines become empty, so that the others keep their numbers."""
    return re.sub(r"\A(#.*\n)+", lambda comments: "\n" * comments[0].count("\n"), text)


def _ends_if_large_and_plain(source: Source) -> tuple[str, str] | None:
    with source.open() as stream:
        if (size := stream.seek(0, os.SEEK_END)) < LARGE_BYTES:
            return None
        limits.BYTES.check(source.name, size)
        stream.seek(0)
        head = stream.read(END_SIZE) + b"".join(islice(stream, MIN_END_LINES))
        stream.seek(max(0, size - len(head)))
        tail = stream.read()
    ends = head.decode("utf-8-sig", "replace"), tail.decode("utf-8-sig", "ignore")
    # pandas miscounts the lines that it skips if they end in a bare carriage return.
    is_plain = not any(sign in ends[0].replace("\r\n", "") for sign in "\ufffd\0\r")
    return (tidied(ends[0]), tidied(ends[1])) if is_plain else None
