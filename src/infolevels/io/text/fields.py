"""Lines of text as rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from infolevels._core.errors import InputError
from infolevels.io.text.numbers import is_number

Row: TypeAlias = list[str]

DELIMITERS = ["\t", ",", ";", "|", " "]
SAMPLE_LINES = 60
MIN_FRACTIONS = 10
SAMPLE_CHARACTERS = 20_000
# Comments (not #N/A, #1 or a colour), the fences around pasted code, and Excel's "sep=" line.
REMARK = re.compile(r'"?(#(?!N/A|[A-Z/0]+[!?]|\d|[\da-fA-F]{6}\b)|```|sep=.\W*$)')
_NAMED_DELIMITER = re.compile(r'"?sep=(.)')


def records(text: str, delimiter: str) -> Iterator[tuple[int, Row]]:
    """The rows that are not empty lines, each with the number of its last line."""
    lines = (line[0].strip(" \n") + "\n" for line in re.finditer(".*\n|.+", text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if row:
                yield reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(
            f"Cannot read line {reader.line_num:,}: {error}. Look for a quote that is not closed."
        ) from error


def tab_separated(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()


def ragged(line: int, n_fields: int, width: int) -> InputError:
    return InputError(
        f"Line {line:,} has {n_fields} fields, but the table has {width} columns. Mend or delete "
        "that line; a missing value needs an empty field or NA."
    )


def checked_delimiter(typed: str) -> str:
    delimiter = "\t" if typed in (r"\t", "tab") else typed
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise InputError(f"The delimiter must be one character, such as ';', not {typed!r}.")
    return delimiter


def find_delimiter(sample: str) -> str:
    if named := _NAMED_DELIMITER.match(sample):
        return checked_delimiter(named[1])
    lines = [line.strip(" ") for line in sample.split("\n") if line.strip()]
    lines = [line for line in lines if not REMARK.match(line)] or lines
    lines = [re.sub(" +", " ", line) for line in lines[:SAMPLE_LINES]]
    fractions = [re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines[1:]]
    if (
        "," not in lines[0]
        and all(fractions)
        and len({f and f[1] for f in fractions}) > MIN_FRACTIONS
    ):
        raise InputError(
            f"{lines[1]!r} could be one fraction under a heading, or two columns under a title. "
            "Say which with --delimiter ';' or --delimiter ','."
        )
    # CleverCSV would split cells such as "0|1" or "(0.5, 2]". The header shows which are cells.
    fits = {delimiter: _n_fitting(lines, delimiter) for delimiter in DELIMITERS}
    best = [delimiter for delimiter, n in fits.items() if n == max(fits.values())]
    if len(best) == 1 or best[0] == "\t":  # No cell holds a tab.
        return best[0]
    n_lines = max(2, SAMPLE_CHARACTERS // len(lines[-1]))
    import clevercsv  # It takes a fifth of a second to load, and most files do without.

    dialect = clevercsv.Detector().detect("\n".join(lines[-n_lines:]), delimiters=best)
    if dialect is None or not dialect.delimiter:
        raise InputError("Cannot tell what separates the columns. Name it with --delimiter.")
    return dialect.delimiter


def _are_decimal_commas(lines: list[str]) -> bool:
    """Whether they all stand in numbers that something else parts, and no header has any."""
    rows = [re.split("[ \t;|]", line) for line in lines]
    in_numbers = [all("," not in cell or is_number(cell) for cell in row) for row in rows]
    first = next(i for i in range(len(rows) + 1) if all(in_numbers[i:]))
    words = [word for line in lines[first:] for word in line.split()]
    are_all_numbers = all(is_number(word) and word[-1] != "," for word in words)
    return (
        first < len(rows) / 2
        and len(rows[len(rows) // 2]) > 1
        and (are_all_numbers or any("," not in line for line in lines[first:]))
    )


def _n_fitting(lines: list[str], delimiter: str) -> int:
    if not any(delimiter in line for line in lines):
        return 0
    if delimiter == "," and _are_decimal_commas(lines):
        return 0
    try:
        rows = [row for _, row in records("\n".join(lines), delimiter)]
    except InputError:  # A wide row makes one field that is too long.
        return 0
    width, n_rows = Counter(map(len, rows)).most_common(1)[0]
    phrases = delimiter == " " and len(rows[0]) == 1 and not any(map(is_number, rows[-1]))
    return 0 if width == 1 or phrases else n_rows
