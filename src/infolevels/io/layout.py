"""How a table is laid out in a text file, judged from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

import clevercsv

from infolevels._core.errors import InputError

DELIMITERS = [",", ";", "\t", "|", " "]
SAMPLE_ROWS = 500
SAMPLE_CHARACTERS = 2_000_000
DELIMITER_SAMPLE_LINES = 60
DELIMITER_SAMPLE_CHARACTERS = 20_000
# Joined files repeat their header, but far more rarely than this.
MAX_REPEATED_HEADER_SHARE = 0.05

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
    sample: list[list[str]]  # the first rows of data
    header_may_recur: bool = False  # whether a later copy of the header is surely not data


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


def _find_delimiter(sample: str) -> str:
    lines = [line.strip(" ") for line in sample.split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    lines = [re.sub(" +", " ", line) for line in lines[:DELIMITER_SAMPLE_LINES]]

    # Cells such as "0|1" or "(0.5, 2]" split evenly too, but then the header does not fit.
    def n_fitting(delimiter: str) -> int:
        widths = Counter(len(row) for _, row in records("\n".join(lines), delimiter))
        width, n_rows = widths.most_common(1)[0]
        return n_rows if width > 1 else 0

    fits = {delimiter: n_fitting(delimiter) for delimiter in DELIMITERS}
    best = [delimiter for delimiter, n in fits.items() if n == max(fits.values())]
    if len(best) == 1 or "\t" in best:
        return "\t" if "\t" in best else best[0]
    n_lines = max(2, DELIMITER_SAMPLE_CHARACTERS // len(lines[-1]))
    dialect = clevercsv.Detector().detect("\n".join(lines[-n_lines:]), delimiters=best)
    if dialect is None or not dialect.delimiter:
        raise InputError("Cannot tell what separates the columns. Name it with --delimiter.")
    return dialect.delimiter


def find_layout(text: str, delimiter: str | None, header: bool | None) -> Layout:
    sample = text if len(text) < SAMPLE_CHARACTERS else _first_lines(text)
    if not sample.strip():
        raise InputError("The file is empty. Check that it is the one you meant.")
    delimiter = delimiter or _find_delimiter(sample)
    rows = [(end, row) for end, row in islice(records(sample, delimiter), SAMPLE_ROWS) if any(row)]
    if not rows:
        raise InputError("The table has no values. Check that it is the one you meant.")
    comments = list(takewhile(lambda numbered: numbered[1][0].startswith("#"), rows))
    comments = comments if len(comments) < len(rows) else []
    rows = rows[len(comments) :]
    width = Counter(len(row) for _, row in reversed(rows)).most_common(1)[0][0]
    start = _n_title_rows([row for _, row in rows], width)
    above, rows = comments + rows[:start], rows[start:]
    (first_end, first), body = rows[0], [row for _, row in rows[1:] if len(row) == width]
    if len(first) == width - 1 and len({row[0] for row in body}) == len(body):
        first = ["", *first]  # R writes no heading above its row names.

    others = [row for row in body if row != first]
    rare = len(body) - len(others) <= max(1, MAX_REPEATED_HEADER_SHARE * len(body))
    foreign = rare and not any(a == b for row in others for a, b in zip(first, row, strict=False))
    foreign &= not any(map(is_number, first))
    body = others if foreign else body
    commented = _commented_header(above[-1][1], delimiter) if comments and not start else []
    if header is None or (header and len(commented) == width):
        has_own = len(first) == width and _is_header(first, body)
    else:
        has_own = header
    if has_own and len(first) != width:
        raise ragged(first_end, len(first), width)
    if has_own:
        return Layout(delimiter, first, width, first_end, body, header_may_recur=foreign)
    names = commented if len(commented) == width and header is not False else None
    return Layout(delimiter, names, width, above[-1][0] if above else 0, body)


def _commented_header(row: list[str], delimiter: str) -> list[str]:
    """NumPy, PLINK and QIIME write the header as the last comment."""
    if row[0] == "#":
        return row[1:] if delimiter == " " else row
    return [row[0].removeprefix("#").strip(), *row[1:]]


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
    """Lines of words that come before the table's first full row."""
    for position, (row, following) in enumerate(pairwise(rows)):
        filled = [cell for cell in row if cell]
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
    row_labels = {row[0] for row in body}
    if not first[0] and all(first[1:]) and all(row_labels) and len(row_labels) == len(body) > 2:
        return True  # The empty corner above a column of row labels.
    unlike = []
    for cell, *column in zip(first, *body, strict=True):
        values = [value for value in column if value.lower() not in GAP_WORDS]
        if not values or cell.lower() in GAP_WORDS:
            continue
        if not is_number(cell) and all(map(is_number, values)):
            return True
        recurring = len(values) >= 10 and min(Counter(values).values()) > 1
        if recurring and not is_number(cell) and cell not in values:
            return True  # Every other word in the column comes again.
        if len(set(values)) <= len(values) / 2 or not is_number(cell):
            unlike.append(cell not in values)

    # Programs number unnamed columns from 0 or 1, perhaps after a column of row labels.
    labels = first if first[0] else first[1:]
    if labels and any(labels == [str(i + base) for i in range(len(labels))] for base in (0, 1)):
        if any(unlike):
            return True
        if len(labels) > 2:
            raise InputError(
                f"The first row, {', '.join(labels[:3])}..., could be column numbers or data. Say "
                "which with --header or --no-header."
            )
    return len(set(first)) == len(first) and sum(unlike) > len(unlike) / 2
