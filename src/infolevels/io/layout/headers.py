"""Whether a row holds names or values."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from infolevels._core.errors import InputError
from infolevels.io.layout.grid import MAX_CELLS, Row
from infolevels.io.numerals import is_gap, is_number, marks_fitting, to_number

# Joined files repeat their header, but far more rarely than this.
MAX_REPEATED_HEADER_SHARE = 0.05
# In fewer values, a column's habits may be chance.
MIN_VALUES = 10
HEADING_WORD = re.compile(
    r"(?<![a-z])(id|name|node|element|cell|level|label|group|cluster|class|(cell)?type|lineage|rank"
    r"|tax(on|a|onomy)|species|genus|family|module|community)s?(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Cell:
    """A cell that has a value, and the values below it."""

    text: str
    values: list[str]

    @cached_property
    def is_above_numbers(self) -> bool:
        return all(map(is_number, self.values))

    @property
    def is_word_above_numbers(self) -> bool:
        return not is_number(self.text) and self.is_above_numbers

    @property
    def is_lone_word(self) -> bool:
        """Every other word in its column comes again."""
        counts = Counter([self.text, *self.values])
        is_lone = counts.pop(self.text) == 1 and not is_number(self.text)
        return is_lone and len(self.values) >= MIN_VALUES and min(counts.values()) > 1

    @cached_property
    def could_be_value(self) -> bool:
        if self.text in self.values:
            return True
        if not (is_number(self.text) and self.is_above_numbers):  # As s0 is like s1 and s2.
            return _shape(self.text) != self.text and _shape(self.text) in map(_shape, self.values)
        own, *others = _numbers([self.text, *self.values])
        if len(others) < MIN_VALUES:
            return True
        if min(Counter(others).values()) > 2:  # Every state has shown itself by now.
            return own in others
        is_only_whole = self.text.isdecimal() and own != 0 and all(x % 1 for x in others)
        return not is_only_whole and abs(own - np.median(others)) <= 3 * np.ptp(others) + 1


@dataclass(frozen=True)
class Candidate:
    """A row, and the full rows below it."""

    row: Row
    below: list[Row]
    nested: bool = False  # The columns are the levels of a hierarchy.
    turned: bool = False  # Each row is a variable, and may be unlike all the others.

    @cached_property
    def is_foreign(self) -> bool:
        """Whether its words occur nowhere but in a few exact copies of it."""
        others = [row for row in self.below if row != self.row]
        n_copies = len(self.below) - len(others)
        return (
            n_copies <= MAX_REPEATED_HEADER_SHARE * len(self.below) * (len(self.row) > 1)
            and not any(map(is_number, self.row[:MAX_CELLS]))
            and not any(
                a and a == b
                for row in others
                for a, b in zip(self.row[:MAX_CELLS], row, strict=False)
            )
        )

    @cached_property
    def body(self) -> list[Row]:
        return [row for row in self.below if row != self.row] if self.is_foreign else self.below

    @cached_property
    def cells(self) -> list[Cell]:
        return [
            Cell(text, values)
            for text, *column in zip(self.row[:MAX_CELLS], *self.body, strict=False)
            if not is_gap(text) and (values := [value for value in column if not is_gap(value)])
        ]

    @property
    def is_like_the_values(self) -> bool:
        return len(self.cells) > 1 and self._n_possible_values > len(self.cells) / 2

    @cached_property
    def has_empty_corner(self) -> bool:
        """Above a column of row labels, which are all different and not measurements."""
        row, labels = self.row, {row[0] for row in self.body}
        return (
            not row[0]
            and all(row[1:])
            and len(labels) == len(self.body) > 1
            and not any(is_gap(x) or (is_number(x) and not x.isdecimal()) for x in labels - {"NA"})
            and (
                self._n_possible_values < len(self.cells)
                or _counts_columns(row[1:])
                or (all(map(is_number, row[1:])) and not all(map(is_number, labels)))
            )
        )

    @cached_property
    def is_surely_header(self) -> bool:
        if not self.body:
            return False
        if self.turned:  # The samples' names or numbers, which never repeat.
            labels = self.row[1:]
            are_names = not any(map(is_number, labels)) and len(set(labels)) == len(labels)
            return are_names or _counts_columns(self.row) or _counts_columns(labels)
        if self.has_empty_corner or any(cell.is_word_above_numbers for cell in self.cells):
            return not (self.nested and self.is_like_the_values and self.row[0])
        if self.nested:  # A lone word there is just an element alone in its group.
            return self._has_headings_of_levels
        return any(cell.is_lone_word and not cell.could_be_value for cell in self.cells) and (
            not any(map(is_number, self.row)) and not self._starts_with_a_row_label
        )

    @property
    def is_header(self) -> bool:
        if not self.body:
            return not all(map(is_number, self.row))
        if self.is_surely_header or self.turned:
            return self.is_surely_header
        if self.nested and not all(map(is_number, self.row)):
            return self._holds_no_possible_label
        if (verdict := self._verdict_on_series()) is not None:
            return verdict
        return len(set(self.row)) == len(self.row) and self._n_possible_values < len(self.cells) / 2

    @property
    def _n_possible_values(self) -> int:
        return sum(cell.could_be_value for cell in self.cells)

    @property
    def _starts_with_a_row_label(self) -> bool:
        first = self.cells[0]
        return first.could_be_value and len(set(first.values)) == len(first.values)

    @property
    def _holds_no_possible_label(self) -> bool:
        return len(self.cells) > (len(self.row) > 1) and not any(
            cell.text in cell.values or is_number(cell.text) or re.search(";|__", cell.text)
            for cell in self.cells
        )

    @property
    def _has_headings_of_levels(self) -> bool:
        """Such as "id" above names, before further words or the levels' numbers."""
        if all(map(is_number, self.row[1:])):
            levels = _numbers(self.row[1:])
            rises = levels == sorted(set(levels)) and (len(levels) > 1 or levels in ([0], [1]))
            return rises and HEADING_WORD.fullmatch(self.row[0]) is not None
        return self._holds_no_possible_label and any(
            HEADING_WORD.search(cell.text) and not any(map(HEADING_WORD.search, cell.values))
            for cell in self.cells
        )

    def _verdict_on_series(self) -> bool | None:
        """Years, times or column numbers, evenly spaced, perhaps after the headings of labels."""
        series = [cell for cell in self.cells if is_number(cell.text)]
        texts = [cell.text for cell in series]
        steps = np.diff(_numbers(texts))
        is_even = len(steps) > 1 and steps[0] > 0 and np.allclose(steps, steps[0])
        if not (is_even or (texts == ["0", "1"] == self.row)):
            return None
        are_varied = all(len(set(cell.values)) > 3 * MIN_VALUES for cell in series)
        if are_varied or self._n_possible_values < len(self.cells):
            return not self._starts_with_a_row_label or are_varied
        if is_even and _counts_columns(self.row):
            raise InputError(
                f"The first row, {', '.join(texts[:3])}..., could be column numbers or data. Say "
                "which with --header or --no-header."
            )
        return False


def _counts_columns(row: Row) -> bool:
    """Programs number unnamed columns from 0 or 1."""
    return any(row == [str(i + base) for i in range(len(row))] for base in (0, 1))


def _numbers(cells: Row) -> list[float]:
    return [to_number(cell, max(marks_fitting(cell))) for cell in cells]


@lru_cache(maxsize=4096)
def _shape(text: str) -> str:
    return re.sub(r"\d+", "#", text)
