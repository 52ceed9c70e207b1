"""How a table is laid out in a text file, judged from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import clevercsv

from infolevels._core.errors import InputError

DELIMITERS = [",", ";", "\t", "|", " "]
SAMPLE_ROWS = 500
SAMPLE_CHARACTERS = 2_000_000
DELIMITER_SAMPLE_LINES = 40
DELIMITER_SAMPLE_CHARACTERS = 20_000

# Among numbers these mean "no value". Among words they are categories like any other.
GAP_WORDS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", ".", "-"}
GAP_WORDS |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}  # Spreadsheets' errors
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|[+-]?inf|true|false", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: list[str] | None
    width: int
    lines_before_data: int


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty lines, each with the number of its last line."""
    lines = (line.strip(" \n") + "\n" for line in io.StringIO(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if row:
                yield reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(
            f"Cannot read line {reader.line_num:,}: {error}. Look for a quote that is not closed."
        ) from error


def find_delimiter(text: str) -> str:
    """Judged on the last lines, which no title or comment can mislead."""
    lines = [line.strip(" ") for line in text[-SAMPLE_CHARACTERS:].split("\n") if line.strip()]
    lines = lines[len(lines) > 2 :][-DELIMITER_SAMPLE_LINES:]
    n_lines = max(2, DELIMITER_SAMPLE_CHARACTERS // len(lines[-1]))
    sample = re.sub(" +", " ", "\n".join(lines[-n_lines:]))
    dialect = clevercsv.Detector().detect(sample, delimiters=DELIMITERS)
    if dialect is None:
        raise InputError("Cannot tell what separates the columns. Name it with --delimiter.")
    return dialect.delimiter or ","


def find_layout(text: str, delimiter: str, header: bool | None) -> Layout:
    sample = text if len(text) < SAMPLE_CHARACTERS else _first_lines(text)
    rows = [(end, row) for end, row in islice(records(sample, delimiter), SAMPLE_ROWS) if any(row)]
    if not rows:
        raise InputError("The table is empty. Give one row per sample and one column per variable.")
    width = Counter(len(row) for _, row in reversed(rows)).most_common(1)[0][0]
    start = _n_title_rows([row for _, row in rows], width)
    (first_end, first), body = rows[start], [row for _, row in rows[start + 1 :]]
    body = [row for row in body if len(row) == width]
    if len(first) == width - 1 and len({row[0] for row in body}) == len(body):
        first = ["", *first]  # R writes no heading above its row names.
    if header is None:
        header = len(first) == width and _is_header(first, body)
    if not header:
        return Layout(delimiter, None, width, rows[start - 1][0] if start else 0)
    if len(first) != width:
        raise ragged(first_end, len(first), width)
    return Layout(delimiter, first, width, first_end)


def ragged(line: int, n_fields: int, width: int) -> InputError:
    return InputError(
        f"Line {line:,} has {n_fields} fields, but the table has {width} columns. Mend or delete "
        "that line; a missing value needs an empty field or NA."
    )


def _first_lines(text: str) -> str:
    """Whole lines, and a few of them even if they are very long."""
    end = SAMPLE_CHARACTERS
    for _ in range(4):
        end = text.find("\n", end) + 1 or len(text)
    return text[:end]


def _n_title_rows(rows: list[list[str]], width: int) -> int:
    """Comments, and lines of words that come before the table's first full row."""
    for position, (row, following) in enumerate(pairwise(rows)):
        filled = [cell for cell in row if cell]
        if len(row) != width and row[0].startswith("#"):
            continue
        if all(is_number(cell) or cell.lower() in GAP_WORDS for cell in filled):
            return position
        if len(row) == width:
            # Spreadsheets pad a title with empty cells. Unlike data, it never recurs.
            padded = width > 1 and filled == row[:1] and sum(r[0] == row[0] for r in rows) == 1
            if not padded:
                return position
        # With no other header to come, a row of about the right width must be it.
        elif (
            len(row) > max(1, width // 2)
            and len(following) == width
            and not _is_header(following, rows[position + 2 :])
        ):
            return position
    return len(rows) - 1


def _is_header(first: list[str], body: list[list[str]]) -> bool:
    """Names are unlike the values below them: words above numbers, or values that never recur."""
    body = [row for row in body if len(row) == len(first)]
    if not body:
        return not all(is_number(cell) for cell in first)
    unlike = []
    for cell, *column in zip(first, *body, strict=True):
        values = [value for value in column if value.lower() not in GAP_WORDS]
        if not values or cell.lower() in GAP_WORDS:
            continue
        if not is_number(cell) and all(map(is_number, values)):
            return True
        if len(set(values)) <= len(values) / 2 or not is_number(cell):
            unlike.append(cell not in values)

    # Programs number unnamed columns from 0 or 1, perhaps after a column of row labels.
    labels = first if first[0] else first[1:]
    if labels and any(labels == [str(i + base) for i in range(len(labels))] for base in (0, 1)):
        if any(unlike) or (not first[0] and all(row[0] for row in body)):
            return True
        if len(labels) > 2:
            raise InputError(
                f"The first row, {', '.join(labels[:3])}..., could be column numbers or data. Say "
                "which with --header or --no-header."
            )
    return len(set(first)) == len(first) and sum(unlike) > len(unlike) / 2
