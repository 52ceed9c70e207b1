"""Cells that are numbers, in the ways that people and spreadsheets write them."""

import math
import re
from collections.abc import Collection, Iterable
from functools import lru_cache

# Among numbers these mean "no value". Among words they are categories like any other.
GAP_WORDS = {
    "",
    "na",
    "n/a",
    "#n/a",
    "<na>",
    "nan",
    "null",
    "none",
    "?",
    ".",
    "-",
    "\u2013",
    "\u2014",
}
GAP_WORDS |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}  # Spreadsheets' errors
MARKS = (".", ",")
# A float holds this many digits. Longer whole numbers are names.
MAX_DIGITS = 15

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
_WITH_UNIT = re.compile(r"([+-]?)([$€£¥]?) ?([\d.,' +-]*\d)( ?[%$€£¥]| [^\d\s]{1,5}|)")


def is_gap(cell: str) -> bool:
    return cell.lower() in GAP_WORDS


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


def shared_marks(cells: Iterable[str]) -> frozenset[str]:
    marks = frozenset(MARKS)
    for cell in cells:
        if not (marks := marks & marks_fitting(cell)):
            break
    return marks


def to_number(cell: str, mark: str) -> float:
    if is_gap(cell):
        return math.nan
    digits = re.sub("[,' ]" if mark == "." else "[.' ]", "", _plain(cell)).replace(",", ".")
    return float({"true": "1", "false": "0"}.get(digits, digits))


def is_too_long(cell: str) -> bool:
    return len(cell) > MAX_DIGITS and cell.lstrip("-").isdecimal()


def may_group_thousands(cells: Collection[str], mark: str) -> bool:
    """Whether cells that fit either mark, such as 1,234, would rank differently by the other."""
    bare = [cell for cell in cells if mark not in cell]
    return len(bare) < len(cells) and any(len(cell.lstrip("-")) > 1 for cell in bare)


def without_shared_unit(cells: list[str]) -> list[str]:
    """
    >>> without_shared_unit(["12.5%", "-3%"]), without_shared_unit(["1 kg", "900 g"])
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
    return cell.translate(_TO_ASCII).lower()
