"""How a table is laid out in a text, judged from its two ends."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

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
    # If every row starts with "#", none is a remark.
    n_remarks = len(list(takewhile(lambda row: REMARK.match(row[1][0]), rows))) % len(rows)
    ends, cells = [end for end, _ in rows[n_remarks:]], [row for _, row in rows[n_remarks:]]
    width = _usual_width(cells)
    unused = min(next(i for i, cell in enumerate(row) if cell) for row in cells)
    summaries = None if turned else TOTALS if nested else SUMMARIES
    n_after = n_footer_lines(text.tail, delimiter, [r for r in cells if len(r) == width], summaries)
    if n_after and len(text.head) == len(text.tail):
        n_kept = text.head.rstrip("\n").count("\n") + 1 - n_after
        cells = cells[: max(1, sum(end <= n_kept for end in ends))]
    if delimiter == " " and len(set(map(len, cells))) > 1:
        table = text.whole().rstrip("\n").rsplit("\n", n_after)[0]
        if with_tabs := respaced(table, nested=nested):
            return find_layout(Text.of(with_tabs), "\t", header, nested=nested, turned=turned)
    top = Top(
        [row[unused:] for row in cells], ends, width - unused, nested, turned, delimiter == " "
    )

    start = top.n_titles()
    first, names, recurring = top.candidate(start), None, None
    if n_remarks and not start and header is not False:
        names = _commented_header(rows[n_remarks - 1][1], delimiter, width)
    one_row = bool(header)
    if header is None or names:
        header = top.is_header(start)
    if header:
        if len(first.row) != top.width:
            raise ragged(ends[start], len(cells[start]), width)
        names, last = top.headings(start, one_row=one_row)
        names, start = [""] * unused + names, last + 1
        recurring = [""] * unused + first.row if first.is_foreign else None
    before = rows[n_remarks + start - 1][0] if n_remarks + start else 0
    sample = [row for row in cells[start:] if len(row) == width and row != recurring]
    return Layout(text, delimiter, names, width, unused, before, n_after, sample, recurring)


def _first_rows(text: Text, delimiter: str) -> list[tuple[int, Row]]:
    filled = (record for record in records(text.head, delimiter) if any(record[1]))
    if not (rows := list(islice(filled, MIN_SAMPLE_ROWS))):
        raise InputError("The table has no values. Check that it is the one you meant.")
    n_rows = min(SAMPLE_ROWS, SAMPLE_CELLS // len(rows[-1][1]))
    return rows + list(islice(filled, max(0, n_rows - len(rows))))


def _usual_width(rows: list[Row]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _commented_header(row: Row, delimiter: str, width: int) -> Row | None:
    """NumPy, PLINK and QIIME write the header as the last comment."""
    if not row[0].startswith("#"):
        return None
    if row[0] != "#":
        row = [row[0].removeprefix("#").strip(), *row[1:]]
    elif delimiter == " ":
        row = row[1:]
    return row if len(row) == width and any(row[1:] or row) else None
