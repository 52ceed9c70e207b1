"""Cells that are numbers, in the ways that people and spreadsheets write them."""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import lru_cache

from infolevels._core.errors import InputError, warn
from infolevels.data.columns import MAX_FRACTIONAL_STATES, MIN_ROWS_FOR_LABELS
from infolevels.data.labels import GAPS_AMONG_NUMBERS

MARKS = (".", ",")
# A float holds this many digits. Longer whole numbers are names.
MAX_DIGITS = 15
MAX_EXACT_FLOAT = 2**53  # Past it, floats skip whole numbers.

_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_TO_ASCII = _FULL_WIDTH | str.maketrans("\u2212\u2019\u00a0\u202f\u2009", "-'   ")
_SIGNS = "[+-]?"
_PATTERNS = {
    mark: re.compile(
        rf"{_SIGNS}((\d+|[1-9]\d{{0,2}}([{other}' ]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
        rf"(e{_SIGNS}\d+)?|{_SIGNS}inf(inity)?|true|false",
        re.ASCII,
    )
    for mark, other in (MARKS, MARKS[::-1])
}
_PADDED = re.compile(r"0*?((?:0|[1-9]\d*)[.,]\d*[1-9](?=0*$)|[1-9]\d*$)0*")
_WITH_UNIT = re.compile(r"([+-]?)([$€£¥]?) ?([\d.,' +-]*\d)( ?[%$€£¥]| [^\d\s]{1,5}|)")


def is_gap(cell: str) -> bool:
    return cell.lower() in GAPS_AMONG_NUMBERS


@lru_cache(maxsize=4096)
def marks_fitting(cell: str) -> frozenset[str]:
    """The decimal marks under which the cell is a number.

    >>> [sorted(marks_fitting(cell)) for cell in ("1,5", "1,234.5", "1,234", "one")]
    [[','], ['.'], [',', '.'], []]
    """
    plain = _plain(cell)
    return frozenset(mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(plain))


def is_number(cell: str) -> bool:
    return bool(marks_fitting(cell))


def is_word(cell: str) -> bool:
    """Whether no column that holds it can be numbers."""
    with_unit = _WITH_UNIT.fullmatch(_plain(cell))
    return not (is_number(cell) or is_gap(cell) or (with_unit and is_number(with_unit[3])))


def is_too_long(cell: str) -> bool:
    return len(cell) > MAX_DIGITS and cell.lstrip("-").isdecimal()


def to_number(cell: str, mark: str) -> float:
    digits = _plain(cell).replace("," if mark == "." else ".", "").replace(",", ".")
    digits = digits.replace("'", "").replace(" ", "")
    return float({"true": "1", "false": "0"}.get(digits, digits))


def decimal_mark(columns: Iterable[Collection[str]], delimiter: str) -> str | None:
    """The file's, if its numbers show it."""
    fitting = (_shared_marks(cell for cell in cells if not is_gap(cell)) for cells in columns)
    if shown := {marks for marks in fitting if len(marks) == 1}:
        return "." if frozenset(".") in shown else ","
    return None if delimiter in ";\t" else "."


def as_numbers(name: Hashable, cells: list[str], file_mark: str | None) -> list[float] | None:
    """The values of a column's distinct cells, if they are all numbers."""
    if len(cells) >= MIN_ROWS_FOR_LABELS:  # A few, such as doses, serve as labels as they are.
        cells = _without_shared_unit(cells)
    if not (marks := _shared_marks(cells)) or any(map(is_too_long, cells)):
        return None
    mark = next(iter(marks)) if len(marks) == 1 else file_mark or _either_mark(name, cells)
    # Beside decimal points, or as "1,1" beside "1,10", a few such values are lists or codes.
    is_few = len(cells) <= MAX_FRACTIONAL_STATES
    if is_few and mark == "," and (file_mark == "." or _spelt_twice(cells)):
        return None
    return [to_number(cell, mark) for cell in cells]


def warn_of_merged_codes(columns: Mapping[Hashable, Collection[str]]) -> None:
    """Codes such as 250.1 and 250.10 are one number. Only the user knows if they are one state."""
    for name, cells in columns.items():
        if pair := _spelt_twice(cells):
            warn(
                f"Read {pair[0]!r} and {pair[1]!r} in {name!r} as the same number. If they are "
                "different codes, name the column with --verbatim."
            )
            return


def _spelt_twice(cells: Collection[str]) -> tuple[str, str] | None:
    for cell in sorted(cell for cell in cells if "0" in (cell[:1], cell[-1:])):
        if (padded := _PADDED.fullmatch(cell)) and padded[1] != cell and padded[1] in cells:
            return padded[1], cell
    return None


def _shared_marks(cells: Iterable[str]) -> frozenset[str]:
    marks = frozenset(MARKS)
    for cell in cells:
        if not (marks := marks & marks_fitting(cell)):
            break
    return marks


def _either_mark(name: Hashable, cells: list[str]) -> str:
    """For cells that fit both. If the choice only scales or relabels them, they are decimals."""
    mark = "," if any("," in cell for cell in cells) else "."
    marked = [cell for cell in cells if mark in cell]
    would_rank_differently = marked and any(
        mark not in cell and len(cell.lstrip("-")) > 1 for cell in cells
    )
    if len(cells) >= MIN_ROWS_FOR_LABELS and would_rank_differently:
        raise InputError(
            f"In column {name!r}, {marked[0]!r} could be a fraction or thousands. Name the decimal "
            "mark with --decimal '.' or --decimal ','."
        )
    return mark


def _without_shared_unit(cells: list[str]) -> list[str]:
    """
    >>> _without_shared_unit(["12.5%", "-3%"]), _without_shared_unit(["1 kg", "900 g"])
    (['12.5', '-3'], ['1 kg', '900 g'])
    """
    units, numbers = set(), []
    for cell in cells:
        if (match := _WITH_UNIT.fullmatch(_plain(cell))) is None:
            return cells
        units.add((match[2], match[4]))
        numbers.append(match[1] + match[3])
    return numbers if len(units) == 1 else cells


def _plain(cell: str) -> str:
    return (cell if cell.isascii() else cell.translate(_TO_ASCII)).lower()
