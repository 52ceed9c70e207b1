"""What surrounds a table's header and values: titles, further headings, totals and footnotes."""

import re
from dataclasses import dataclass
from itertools import accumulate

from infolevels._core.errors import warn
from infolevels._core.phrases import listing
from infolevels.io.text.fields import REMARK, Row, records
from infolevels.io.text.headers import Candidate, has_empty_corner
from infolevels.io.text.numbers import is_gap, is_number

MAX_TITLE_ROWS = 40
MAX_FOOTER_LINES = 12
_SUMMARY = re.compile(
    r"((grand )?totals?|sum(me)?|gesamt|mean|average|median|sd|std|stdev)\W*", re.IGNORECASE
)
_UNIT = re.compile(r"[(\[].*|\W*|[kcmµμn]?(g|m|s|l|v|hz|mol)(/.*)?|min|h|years?|°c", re.IGNORECASE)


@dataclass(frozen=True)
class Top:
    """The first rows that hold anything, the line on which each ends, and their usual width."""

    rows: list[Row]
    ends: list[int]
    width: int
    nested: bool
    turned: bool  # Each row is a variable, and may be unlike all the others.

    def candidate(self, position: int) -> Candidate:
        below = [row for row in self.rows[position + 1 :] if len(row) == self.width]
        return Candidate(self._fitted(self.rows[position], below), below, self.nested)

    def n_titles(self) -> int:
        start = 0
        for position in range(1, min(MAX_TITLE_ROWS, len(self.rows)) * (self.width > 1)):
            above = self.candidate(position - 1)
            if above.is_like_the_values:
                break
            is_next = start == position - 1
            if self._heads_better(position, start) or (is_next and self._is_phrase(position - 1)):
                start = position
        return start

    def is_header(self, position: int) -> bool:
        """Further headings below a header hide the numbers that would show it to be one."""
        candidate = self.candidate(position)
        if len(candidate.row) != self.width:
            return False
        return candidate.is_header or (
            candidate.is_foreign and len(candidate.below) > 2 and self._is_subheading(position + 1)
        )

    def headings(self, position: int) -> tuple[Row, int]:
        """The names that start at this row, and the position of the last row of headings."""
        names = self.candidate(position).row
        if position and len(above := self.rows[position - 1]) == self.width and _repeats(names):
            names = _joined(list(accumulate(above, _carried_right)), names)
        while position + 1 < len(self.rows) and self._is_subheading(position + 1):
            position += 1
            row = self.rows[position]
            if _repeats(names):
                names = _joined(names, row)
                continue
            if _could_be_names(row):
                names, row = row, names
            warn(f"Skipped a second row of headings: {listing(list(filter(None, row)), 3)}.")
        return names, position

    def _fitted(self, row: Row, below: list[Row]) -> Row:
        """A header can lack an empty heading, or have one too many."""
        if len(row) > self.width and not any(row[self.width :]):
            return row[: self.width]
        if len(row) != self.width - 1 or not below:
            return row
        if not any(other[-1] for other in below):  # The rows end in a delimiter.
            return [*row, ""]
        has_row_names = has_empty_corner(Candidate(["", *row], below, self.nested))  # As R writes.
        is_short_row = Candidate(row, below, self.nested).is_like_the_values and is_number(row[-1])
        return ["", *row] if has_row_names and not is_short_row else row

    def _n_headings(self, position: int) -> int:
        candidate = self.candidate(position)
        if len(candidate.row) != self.width:
            return 0
        return self.width if has_empty_corner(candidate) else sum(map(bool, candidate.row))

    def _is_set_apart(self, position: int) -> bool:
        """Whether a blank line follows this row."""
        following = self.rows[position + 1]
        n_lines = 1 + sum(cell.count("\n") for cell in following)
        return self.ends[position + 1] - self.ends[position] > n_lines

    def _heads_better(self, position: int, start: int) -> bool:
        """Whether this row is a header, and those from `start` up to it are too sparse to be."""
        candidate, apart = self.candidate(position), self._is_set_apart(position - 1)
        own, most = self._n_headings(position), max(map(self._n_headings, range(start, position)))
        if own < max(most, 1) or not candidate.body:
            return False
        if candidate.is_surely_header:
            return own > most or apart
        if own == most or (most and self.candidate(start).is_surely_header):
            return False
        return (apart or most <= self.width / 2) and candidate.is_header

    def _is_phrase(self, position: int) -> bool:
        """A title, even with no header to follow. Spreadsheets pad one with empty cells."""
        row, candidate = self.rows[position], self.candidate(position)
        words = [cell for cell in row if not is_gap(cell) and not is_number(cell)]
        if not words or any(cell in values for cell, values in candidate.columns if cell in words):
            return False
        apart = self._is_set_apart(position)
        if len(candidate.row) != self.width:
            return apart or len(row) <= max(1, self.width // 2)
        return sum(map(bool, row)) == 1 and bool(row[0]) and (apart or candidate.is_surely_header)

    def _is_subheading(self, position: int) -> bool:
        """Such as units: words that never recur, above every column of numbers that it names."""
        candidate = self.candidate(position)
        if self.turned or len(candidate.row) != self.width or len(candidate.body) < 2:
            return False
        if candidate.is_surely_header and candidate.is_foreign and len(candidate.columns) > 1:
            return True
        numeric = [cell for cell, values in candidate.columns if all(map(is_number, values))]
        return (
            bool(numeric)
            and not self.nested
            and not any(is_number(cell) or cell in values for cell, values in candidate.columns)
        )


def n_footer_lines(
    tail: str, delimiter: str, width: int, sample: list[Row], *, turned: bool
) -> int:
    """How many of the last lines are remarks, footnotes or summaries."""
    lines = tail.rstrip("\n").split("\n")[1:][-MAX_FOOTER_LINES:]
    rows = [next((row for _, row in records(line, delimiter)), []) for line in lines]
    n_lines = 0
    for position in reversed(range(len(rows))):
        row = rows[position]
        if not any(row):
            continue
        is_remark = REMARK.match(row[0]) and (
            len(row) != width or row[0] == "#" or not any(row[1:])
        )
        if not turned and _is_summary(row, width, sample):
            warn(f"Skipped the row {row[0]!r} at the end, which sums up the others.")
        elif _is_footnote(rows[: position + 1], width, sample, spaced=delimiter == " "):
            warn(f"Skipped the footnote {lines[position].strip(delimiter)[:40]!r}.")
        elif not is_remark or width == 1:
            break
        n_lines = len(rows) - position
    return n_lines


def _is_summary(row: Row, width: int, sample: list[Row]) -> bool:
    if len(row) != width or width == 1 or not _SUMMARY.fullmatch(row[0]):
        return False
    others = [other for other in sample if other != row]
    figures = [(i, cell) for i, cell in enumerate(row) if i and cell]
    return (
        all(is_number(cell) for _, cell in figures)
        and not any(other[0] == row[0] for other in others)
        and (not figures or any(all(other[i] != cell for other in others) for i, cell in figures))
    )


def _is_footnote(rows: list[Row], width: int, sample: list[Row], *, spaced: bool) -> bool:
    """Whether the last row is among lines of words that a blank line sets apart from the table."""
    for row in reversed(rows):
        if not any(row):
            return width > 1
        known = {cell for other in sample if other != row for cell in other if cell}
        is_words = not is_number(row[0]) and row[0] not in known
        if spaced:  # Any sentence can have a word for each column.
            is_words &= len(row) > 2 and known.isdisjoint(row) and not is_number(row[-1])
        elif len(row) == width:
            is_words &= " " in row[0] and not any(row[1:])
        if not is_words:
            break
    return False


def _repeats(names: Row) -> bool:
    filled = list(filter(None, names))
    return len(set(filled)) < len(filled)


def _carried_right(left: str, cell: str) -> str:
    return cell or left


def _joined(upper: Row, lower: Row) -> Row:
    return [f"{above} {below}".strip() for above, below in zip(upper, lower, strict=True)]


def _could_be_names(row: Row) -> bool:
    """Rather than units or descriptions."""
    return not _repeats(row) and not any(_UNIT.fullmatch(cell) or " " in cell for cell in row)
