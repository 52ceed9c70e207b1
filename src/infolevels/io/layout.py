"""How a table is laid out in a text file, judged from its first lines."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice, takewhile

from infolevels._core.errors import InputError
from infolevels.io.fields import find_delimiter, ragged, records
from infolevels.io.headers import Row, commented_header, is_foreign, is_header, n_title_rows

SAMPLE_ROWS = 500
SAMPLE_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: Row | None
    width: int
    lines_before_data: int
    sample: list[Row]  # the first rows of data
    header_may_recur: bool = False  # whether a later copy of the header is surely not data


def find_layout(
    text: str, delimiter: str | None, header: bool | None, *, nested: bool = False
) -> Layout:
    """`nested` says that the columns are the levels of a hierarchy."""
    sample = _first_lines(text)
    if not sample.strip():
        raise InputError("The file is empty. Check that it is the one you meant.")
    delimiter = "\t" if delimiter == r"\t" else delimiter or find_delimiter(sample)
    if len(delimiter) != 1:
        raise InputError(f"The delimiter must be one character, not {delimiter!r}.")
    rows = [(end, row) for end, row in islice(records(sample, delimiter), SAMPLE_ROWS) if any(row)]
    if not rows:
        raise InputError("The table has no values. Check that it is the one you meant.")

    # If every row starts with "#", none is a comment.
    n_comments = len(list(takewhile(lambda row: row[1][0].startswith("#"), rows))) % len(rows)
    cells = [row for _, row in rows[n_comments:]]
    width = Counter(map(len, reversed(cells))).most_common(1)[0][0]
    start = n_comments + n_title_rows(cells, width, nested=nested)
    (first_end, first), body = rows[start], [r for _, r in rows[start + 1 :] if len(r) == width]
    if len(first) == width - 1 and len({row[0] for row in body}) == len(body):
        first = ["", *first]  # R writes no heading above its row names.
    if foreign := is_foreign(first, body):
        body = [row for row in body if row != first]

    commented = commented_header(rows[start - 1][1], delimiter) if start == n_comments > 0 else []
    names = commented if len(commented) == width and header is not False else None
    if header is None or names:
        header = len(first) == width and is_header(first, body, nested=nested)
    if not header:
        return Layout(delimiter, names, width, rows[start - 1][0] if start else 0, body)
    if len(first) != width:
        raise ragged(first_end, len(first), width)
    return Layout(delimiter, first, width, first_end, body, header_may_recur=foreign)


def _first_lines(text: str) -> str:
    """Whole lines, and a few of them even if they are very long."""
    end = SAMPLE_CHARACTERS
    for _ in range(4):
        end = text.find("\n", end) + 1 or len(text)
    return text[:end]
