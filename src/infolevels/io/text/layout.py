"""How a table is laid out in a text, judged from its two ends."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from typing import TypeAlias

from infolevels._core.errors import InputError
from infolevels.io.text.decoding import Text
from infolevels.io.text.fields import (
    REMARK,
    Row,
    checked_delimiter,
    find_delimiter,
    ragged,
    records,
)
from infolevels.io.text.footer import SUMMARIES, TOTALS, n_footer_lines
from infolevels.io.text.numbers import is_gap
from infolevels.io.text.spaces import respaced
from infolevels.io.text.top import Top

Numbered: TypeAlias = list[tuple[int, Row]]  # Each row after the number of its last line.

SAMPLE_ROWS = 500
SAMPLE_CELLS = 10_000
MIN_SAMPLE_ROWS = 40


@dataclass(frozen=True)
class Layout:
    text: Text
    delimiter: str
    names: Row | None
    width: int
    n_unused_columns: int  # to the left of the table, and counted in its width
    lines_before_data: int
    lines_after_data: int
    sample: list[Row]  # the first rows of data
    recurring_header: Row | None = None  # if a later copy of it is surely not data

    @cached_property
    def sample_values(self) -> list[set[str]]:
        columns = zip(*self.sample, strict=True) if self.sample else [()] * self.width
        return [{cell for cell in set(cells) if not is_gap(cell)} for cells in columns]

    def body(self) -> str:
        lines = self.text.whole().split("\n", self.lines_before_data)
        body = "".join(lines[self.lines_before_data :])
        if self.lines_after_data:
            body = body.rstrip("\n").rsplit("\n", self.lines_after_data)[0]
        return body

    def refuse_ragged_rows(self) -> None:
        for line, row in records(self.body(), self.delimiter):
            if len(row) != self.width and any(row):
                raise ragged(self.lines_before_data + line, len(row), self.width)


def find_layout(
    text: Text,
    delimiter: str | None,
    header: bool | None,
    *,
    nested: bool = False,
    turned: bool = False,
) -> Layout:
    """`nested` says that the table holds a hierarchy, and `turned` that it is to be transposed."""
    if not text.head.strip():
        raise InputError("The file is empty. Check that it is the one you meant.")
    delimiter = find_delimiter(text.head) if delimiter is None else checked_delimiter(delimiter)
    rows = _first_rows(text, delimiter)
    width = _usual_width(rows)
    summaries = None if turned else TOTALS if nested else SUMMARIES
    full_rows = [row for _, row in rows if len(row) == width and not REMARK.match(row[0])]
    n_after = n_footer_lines(text.tail, delimiter, full_rows or [rows[0][1]], summaries)
    if n_after and text.head == text.tail:  # The first rows reach the footer.
        n_kept = text.head.rstrip("\n").count("\n") + 1 - n_after
        rows = [(end, row) for end, row in rows if end <= n_kept] or rows[:1]
    remarks, rows = _parted(rows)
    if delimiter == " " and len({len(row) for _, row in rows}) > 1:
        table = text.whole().rstrip("\n").rsplit("\n", n_after)[0]
        if with_tabs := respaced(table, nested=nested):
            return find_layout(Text.of(with_tabs), "\t", header, nested=nested, turned=turned)

    unused = min(next(i for i, cell in enumerate(row) if cell) for _, row in rows)
    cells, ends = [row[unused:] for _, row in rows], [end for end, _ in rows]
    top = Top(cells, ends, width - unused, nested, turned, spaced=delimiter == " ")
    commented = _commented_header(remarks[-1][1], delimiter, width - unused) if remarks else None
    names, recurring, start = _names(top, header, commented)
    names, recurring = (row and [""] * unused + row for row in (names, recurring))
    before = max((end for end, _ in remarks + rows[:start]), default=0)
    sample = [row for _, row in rows[start:] if len(row) == width and row != recurring]
    return Layout(text, delimiter, names, width, unused, before, n_after, sample, recurring)


def _names(
    top: Top, header: bool | None, commented: Row | None
) -> tuple[Row | None, Row | None, int]:
    """Any names, any header whose later copies are not data, and where the values start."""
    start = top.n_titles()
    commented = None if start or header is False else commented
    if not (top.is_header(start) if header is None or commented else header):
        return commented, None, start
    first = top.candidate(start)
    if len(first.row) != top.width:
        raise ragged(top.ends[start], len(top.rows[start]), top.width)
    names, last = top.headings(start, one_row=bool(header))
    return names, first.row if first.is_foreign else None, last + 1


def _parted(rows: Numbered) -> tuple[Numbered, Numbered]:
    """The leading remarks, and the rest. If every row starts with "#", none is a remark."""
    n_remarks = len(list(takewhile(lambda row: REMARK.match(row[1][0]), rows))) % len(rows)
    return rows[:n_remarks], rows[n_remarks:]


def _first_rows(text: Text, delimiter: str) -> Numbered:
    filled = (record for record in records(text.head, delimiter) if any(record[1]))
    if not (rows := list(islice(filled, MIN_SAMPLE_ROWS))):
        raise InputError("The table has no values. Check that it is the one you meant.")
    n_rows = min(SAMPLE_ROWS, SAMPLE_CELLS // len(rows[-1][1]))
    return rows + list(islice(filled, max(0, n_rows - len(rows))))


def _usual_width(rows: Numbered) -> int:
    return Counter(len(row) for _, row in reversed(_parted(rows)[1])).most_common(1)[0][0]


def _commented_header(row: Row, delimiter: str, width: int) -> Row | None:
    """NumPy, PLINK and QIIME write the header as the last comment."""
    if not row[0].startswith("#"):
        return None
    if row[0] != "#":
        row = [row[0].removeprefix("#").strip(), *row[1:]]
    elif delimiter == " ":
        row = row[1:]
    return row if len(row) == width and any(row[1:] or row) else None
