"""Telling titles and headers from data."""

from collections import Counter
from itertools import pairwise

from infolevels._core.errors import InputError
from infolevels.io.fields import GAP_WORDS, is_number

Row = list[str]

# Joined files repeat their header, but far more rarely than this.
MAX_REPEATED_HEADER_SHARE = 0.05


def n_title_rows(rows: list[Row], width: int, *, nested: bool) -> int:
    """Lines of words that come before the table's first full row."""
    for position, (row, following) in enumerate(pairwise(rows)):
        filled = [cell for cell in row if cell]
        if all(is_number(cell) or cell.lower() in GAP_WORDS for cell in filled):
            return position
        # Spreadsheets pad a title with empty cells.
        if len(row) == width and (width == 1 or filled != row[:1]):
            return position
        if len(following) != width or not any(following[1:]):
            continue
        # With no header to come, a row of about the right width is the header, or data.
        if len(row) > max(1, width // 2) and not is_header(
            following, rows[position + 2 :], nested=nested
        ):
            above_numbers = len(row) == width and is_number(following[0])
            if not above_numbers:
                return position
    return len(rows) - 1


def is_foreign(first: Row, body: list[Row]) -> bool:
    """Whether a row's words occur nowhere but in a few exact copies of it."""
    others = [row for row in body if row != first]
    return (
        len(body) - len(others) <= max(1, MAX_REPEATED_HEADER_SHARE * len(body))
        and not any(map(is_number, first))
        and not any(a == b for row in others for a, b in zip(first, row, strict=False))
    )


def commented_header(row: Row, delimiter: str) -> Row:
    """NumPy, PLINK and QIIME write the header as the last comment."""
    if row[0] == "#":
        return row[1:] if delimiter == " " else row
    return [row[0].removeprefix("#").strip(), *row[1:]]


def is_header(first: Row, body: list[Row], *, nested: bool) -> bool:
    """Names are unlike the values below them: words above numbers, or values that never recur.

    In a `nested` table, an element alone in its group has labels that never recur either. There,
    any cell that could be a value makes the row data.
    """
    body = [row for row in body if len(row) == len(first)]
    if not body:
        return not all(is_number(cell) for cell in first)
    row_labels = {row[0] for row in body}
    if not first[0] and all(first[1:]) and all(row_labels) and len(row_labels) == len(body) > 2:
        return True  # The empty corner above a column of row labels.
    columns = [
        (cell, values)
        for cell, *column in zip(first, *body, strict=True)
        if (values := [value for value in column if value.lower() not in GAP_WORDS])
        and cell.lower() not in GAP_WORDS
    ]
    if any(not is_number(cell) and all(map(is_number, values)) for cell, values in columns):
        return True
    if nested and not all(map(is_number, first)):
        return len(columns) > (len(first) > 1) and not any(
            cell in values or ";" in cell or "__" in cell or is_number(cell)
            for cell, values in columns
        )
    if first[0].isdecimal() and all(
        row[0] == str(int(first[0]) + i) for i, row in enumerate(body, 1)
    ):
        return False  # The rows are numbered, from this one on.
    unlike = []
    for cell, values in columns:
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
    return len(set(first)) == len(first) and sum(unlike) > len(columns) / 2
