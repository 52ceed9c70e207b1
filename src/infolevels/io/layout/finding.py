"""A table's layout, judged from its two ends."""

import re
from collections import Counter
from itertools import islice, takewhile

from infolevels._core.errors import InputError
from infolevels.io.layout.footer import SUMMARIES, TOTALS, n_footer_lines
from infolevels.io.layout.grid import REMARK, Grid, Layout, Numbered, Row, ragged
from infolevels.io.layout.top import Top

SAMPLE_ROWS = 500
SAMPLE_CELLS = 10_000
MIN_SAMPLE_ROWS = 40
# As QIIME 2 writes the columns' types under the header, and as R prints them.
_TYPES = re.compile(r"#q2:.*|(<[\w.]+> ?){2,}")
_MARKED_NAME = re.compile(r"#[^\s#]")


def find_layout(
    grid: Grid, header: bool | None, *, nested: bool = False, turned: bool = False
) -> Layout:
    """`nested` says that the table holds a hierarchy, and `turned` that it is to be transposed."""
    rows = _first_rows(grid)
    width = Counter(len(row) for _, row in reversed(_parted(rows)[1])).most_common(1)[0][0]
    summaries = None if turned else TOTALS if nested else SUMMARIES
    full_rows = [row for _, row in rows if len(row) == width and not REMARK.match(row[0])]
    n_after = n_footer_lines(grid, full_rows or [rows[0][1]], summaries)
    if n_after and (n_lines := grid.n_lines):
        rows = [(end, row) for end, row in rows if end <= n_lines - n_after] or rows[:1]
    remarks, rows = _parted(rows)
    type_lines = [end for end, row in rows[1:10] if _TYPES.fullmatch(" ".join(row))]
    rows = [(end, row) for end, row in rows if end not in type_lines]
    is_uneven = len({len(row) for _, row in rows}) > 1
    if is_uneven and not type_lines and (realigned := grid.realigned(n_after, nested=nested)):
        return find_layout(realigned, header, nested=nested, turned=turned)

    unused = min(next(i for i, cell in enumerate(row) if cell) for _, row in rows)
    commented, is_marked = _commented_header([row for _, row in remarks], width, grid.is_spaced)
    unused = 0 if commented else unused
    cells, ends = [row[unused:] for _, row in rows], [end for end, _ in rows]
    top = Top(cells, ends, width - unused, nested, turned, spaced=grid.is_spaced)
    names, recurring, start = _names(top, header, commented, is_marked)
    names, recurring = (row and [""] * unused + row for row in (names, recurring))
    above = [end for end, _ in remarks + rows[:start]]
    above += [end for end in type_lines if start and all(end < own for own in ends[start:])]
    sample = [row for _, row in rows[start:] if len(row) == width and row != recurring]
    before, has_comments = max(above, default=0), bool(is_marked or type_lines)
    return Layout(grid, names, width, unused, before, n_after, sample, recurring, has_comments)


def _names(
    top: Top, header: bool | None, commented: Row | None, is_marked: bool
) -> tuple[Row | None, Row | None, int]:
    """Any names, any header whose later copies are not data, and where the values start."""
    if is_marked and header is not False and not top.has_names_above_numbers(0):
        return commented, None, 0
    start = top.n_titles()
    commented = None if start or header is False else commented
    if not (top.is_header(start) if header is None or commented else header):
        return commented, None, start
    first = top.candidate(start)
    if len(first.row) != top.width:
        raise ragged(top.ends[start], len(top.rows[start]), top.width)
    names, last = top.headings(start, one_row=bool(header))
    return names, first.row if first.is_foreign else None, last + 1


def _parted(rows: list[Numbered]) -> tuple[list[Numbered], list[Numbered]]:
    """The leading remarks, and the rest. If every row starts with "#", none is a remark."""
    n_remarks = len(list(takewhile(lambda row: REMARK.match(row[1][0]), rows))) % len(rows)
    return rows[:n_remarks], rows[n_remarks:]


def _first_rows(grid: Grid) -> list[Numbered]:
    filled, rows = (record for record in grid.first_rows() if any(record[1])), []
    for record in filled:  # Comments can run on for longer than any sample.
        rows.append(record)
        if not REMARK.match(record[1][0]):
            break
    if not (rows := rows + list(islice(filled, MIN_SAMPLE_ROWS))):
        raise InputError("The table has no values. Check that it is the one you meant.")
    n_rows = min(SAMPLE_ROWS, SAMPLE_CELLS // len(rows[-1][1]))
    return rows + list(islice(filled, max(0, n_rows - MIN_SAMPLE_ROWS)))


def _commented_header(remarks: list[Row], width: int, is_spaced: bool) -> tuple[Row | None, bool]:
    """Names in a comment, and whether they are plainly names and not a sentence.

    NumPy and MATLAB scripts put them in the last comment. PLINK and QIIME put "#" straight before
    the first name, and QIIME lets further comments follow.
    """
    remarks = [row for row in remarks if not _TYPES.fullmatch(row[0])]
    marked = [row for row in remarks if _MARKED_NAME.match(row[0]) and len(row) == width]
    marked = [row for row in marked if all(row[:2])]
    if marked and width > 1 and (not is_spaced or marked[-1] is remarks[-1]):
        row = marked[-1] if is_spaced else marked[0]
        is_prose = not row[0].isupper() if is_spaced else 2 * sum(" " in c for c in row) >= width
        return [row[0].removeprefix("#"), *row[1:]], not is_prose
    if not remarks or (row := remarks[-1])[0][0] not in "#%":
        return None, False
    if is_spaced and not row[0].strip("#%"):
        row = row[1:]
    else:  # A heading can start with "%".
        row = [row[0].removeprefix("#").strip(), *row[1:]]
    if len(row) != width or not any(row[1:] or row) or row[0].endswith(":"):
        return None, False
    return row, width > 1 and not is_spaced and not any(" " in cell for cell in row)
