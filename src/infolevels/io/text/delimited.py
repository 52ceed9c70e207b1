"""Delimited text as rows of cells."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from infolevels._core.errors import InputError
from infolevels.io.layout.grid import REMARK, Grid, Layout, Numbered, Row, Typing, ragged
from infolevels.io.text.aligned import aligned_rows
from infolevels.io.text.columns import Body, read_columns
from infolevels.io.text.decoding import tidy
from infolevels.io.text.delimiter import checked_delimiter, find_delimiter

END_BYTES = 1_000_000
MIN_END_LINES = 4
_OPENING_QUOTE = re.compile(rb'"(?<!\w")')


@dataclass(frozen=True)
class DelimitedText(Grid):
    content: bytes  # as `read_utf8` gives it
    delimiter: str

    @classmethod
    def of(cls, content: bytes, delimiter: str | None) -> "DelimitedText":
        if not (head := head_of(content)).strip():
            raise InputError("The file is empty. Check that it is the one you meant.")
        return cls(content, checked_delimiter(delimiter) if delimiter else find_delimiter(head))

    @property
    def is_spaced(self) -> bool:  # type: ignore[override]
        return self.delimiter == " "

    @property
    def n_lines(self) -> int | None:
        is_short = len(self.content) <= _after_lines(self.content, MIN_END_LINES, END_BYTES)
        return self.content.count(b"\n", 0, self._end) + 1 if is_short else None

    def first_rows(self) -> Iterator[Numbered]:
        return self._records(head_of(self.content))

    def last_rows(self) -> Iterator[Row]:
        stop, n_lines = self._end, 0
        while (start := self.content.rfind(b"\n", 0, stop)) >= 0:
            if (n_lines := n_lines + 1) > MIN_END_LINES and self._end - stop > END_BYTES:
                break
            yield next(self._records(self.content[start + 1 : stop].decode()), (0, []))[1]
            stop = start

    def values_by_row(self, layout: Layout) -> list[Row]:
        rows = []
        for line, row in self._records(str(self._body(layout), "utf-8")):
            if len(row) == layout.width and any(row):
                rows.append(row)
            elif any(row) and not REMARK.match(row[0]):
                raise ragged(layout.lines_before_data + line, len(row), layout.width)
        return rows

    def values_by_column(self, layout: Layout, typing: Typing) -> pd.DataFrame:
        is_padded = self.is_spaced or f'{self.delimiter} "' in head_of(self.content)
        has_quotes = b'"' in self.content and _OPENING_QUOTE.search(self.content) is not None
        body = Body(self._body(layout), self.delimiter, is_padded, has_quotes)
        if (frame := read_columns(body, layout, typing)) is None:
            self.values_by_row(layout)  # This finds the number of a damaged line.
            raise InputError("Cannot read the table. Look for a quote that is not closed.")
        return frame

    def holding(self, rows: Sequence[Sequence[Any]]) -> "DelimitedText":
        text = io.StringIO()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
        return DelimitedText(text.getvalue().encode(), "\t")

    def realigned(self, n_footer_lines: int, *, nested: bool) -> "DelimitedText | None":
        if not self.is_spaced:
            return None
        lines = self.content[: self._before_lines(n_footer_lines)].decode().split("\n")
        return self.holding(rows) if (rows := aligned_rows(lines, nested=nested)) else None

    @cached_property
    def _end(self) -> int:
        """Where the last line that is not empty ends."""
        last = self.content[-END_BYTES:]
        return len(self.content) - len(last) + len(last.rstrip(b"\n"))

    def _before_lines(self, n_last_lines: int) -> int:
        stop = self._end
        for _ in range(n_last_lines):
            stop = max(0, self.content.rfind(b"\n", 0, stop))
        return stop

    def _body(self, layout: Layout) -> memoryview:
        start = _after_lines(self.content, layout.lines_before_data, 0)
        return memoryview(self.content)[start : self._before_lines(layout.lines_after_data) + 1]

    def _records(self, text: str) -> Iterator[Numbered]:
        lines = (line[0].strip(" \n") + "\n" for line in re.finditer(".*\n|.+", text))
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        try:
            for row in filter(None, reader):
                yield reader.line_num, list(map(str.strip if text.isascii() else tidy, row))
        except csv.Error as error:
            raise InputError(
                f"Cannot read line {reader.line_num:,}: {error}. Look for a quote that is not "
                "closed."
            ) from error


def head_of(content: bytes) -> str:
    """The first lines, each with its newline."""
    return content[: _after_lines(content, MIN_END_LINES, END_BYTES)].decode() + "\n"


def _after_lines(content: bytes, n_lines: int, start: int) -> int:
    for _ in range(n_lines):
        start = content.find(b"\n", start) + 1 or len(content)
    return start
