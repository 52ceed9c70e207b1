"""Lines of text as rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

import clevercsv

from infolevels._core.errors import InputError

DELIMITERS = ["\t", ",", ";", "|", " "]
SAMPLE_LINES = 60
SAMPLE_CHARACTERS = 20_000

# Among numbers these mean "no value". Among words they are categories like any other.
GAP_WORDS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", ".", "-"}
GAP_WORDS |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}  # Spreadsheets' errors
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|[+-]?inf|true|false", re.IGNORECASE)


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


def ragged(line: int, n_fields: int, width: int) -> InputError:
    return InputError(
        f"Line {line:,} has {n_fields} fields, but the table has {width} columns. Mend or delete "
        "that line; a missing value needs an empty field or NA."
    )


def find_delimiter(sample: str) -> str:
    lines = [line.strip(" ") for line in sample.split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    lines = [re.sub(" +", " ", line) for line in lines[:SAMPLE_LINES]]
    # Cells such as "0|1" or "(0.5, 2]" split evenly too, but then the header does not fit.
    fits = {delimiter: _n_fitting(lines, delimiter) for delimiter in DELIMITERS}
    best = [delimiter for delimiter, n in fits.items() if n == max(fits.values())]
    if len(best) == 1 or best[0] == "\t":  # No cell holds a tab.
        return best[0]
    n_lines = max(2, SAMPLE_CHARACTERS // len(lines[-1]))
    dialect = clevercsv.Detector().detect("\n".join(lines[-n_lines:]), delimiters=best)
    if dialect is None or not dialect.delimiter:
        raise InputError("Cannot tell what separates the columns. Name it with --delimiter.")
    return dialect.delimiter


def _n_fitting(lines: list[str], delimiter: str) -> int:
    rows = [row for _, row in records("\n".join(lines), delimiter)]
    width, n_rows = Counter(map(len, rows)).most_common(1)[0]
    phrases = delimiter == " " and len(rows[0]) == 1 and not any(map(is_number, rows[-1]))
    return 0 if width == 1 or phrases else n_rows
