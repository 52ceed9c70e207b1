"""What stands above a table's values: titles, and one or more rows of headings."""

import re
from dataclasses import dataclass
from itertools import accumulate

from infolevels._core.errors import warn
from infolevels._core.phrases import listing
from infolevels.io.layout.grid import MAX_CELLS, Row
from infolevels.io.layout.headers import Candidate
from infolevels.io.numerals import is_gap, is_number

MAX_TITLE_ROWS = 40
_UNIT = re.compile(r"[(\[].*|\W*|[kcmµμn]?(g|m|s|l|v|hz|mol)(/.*)?|min|h|years?|°c", re.IGNORECASE)


@dataclass(frozen=True)
class Top:
    """The first rows that hold anything, the line on which each ends, and their usual width."""

    rows: list[Row]
    ends: list[int]
    width: int
    nested: bool
    turned: bool
    spaced: bool  # Spaces part the cells, so any sentence can have one for each column.

    def candidate(self, position: int) -> Candidate:
        below = [row for row in self.rows[position + 1 :] if len(row) == self.width]
        return Candidate(self._fitted(self.rows[position], below), below, self.nested, self.turned)

    def n_titles(self) -> int:
        start = 0
        if self.width == 1:  # Any line fits one column, so only a phrase above a sure header is.
            return int(" " in self.rows[0][0] and len(self.rows) > 2 and self._is_title_of_a_list())
        for position in range(1, min(MAX_TITLE_ROWS, len(self.rows))):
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
        return candidate.is_header or (candidate.is_foreign and self._is_subheading(position + 1))

    def has_names_above_numbers(self, position: int) -> bool:
        cells = self.candidate(position).cells
        return any(cell.is_word_above_numbers for cell in cells) and not any(
            is_number(cell.text) or cell.could_be_value for cell in cells
        )

    def headings(self, position: int, *, one_row: bool) -> tuple[Row, int]:
        """The names that start at this row, and the position of the last row of headings."""
        names, above = self.candidate(position).row, self.rows[position - 1] if position else []
        if _repeats(names) and len(above) == self.width and sum(map(bool, above)) > 1:
            names = _joined(list(accumulate(above, _carried_right)), names)
        while not one_row and self._is_subheading(position + 1):
            position += 1
            if _repeats(names):
                names = _joined(names, self.rows[position])
            else:
                skipped = listing(list(filter(None, self.rows[position])), 3)
                warn(f"Skipped a second row of headings, {skipped}. To keep it, pass --header.")
        return names, position

    def _fitted(self, row: Row, below: list[Row]) -> Row:
        """A header can lack an empty heading, or have one too many."""
        if len(row) > self.width and not any(row[self.width :]):
            return row[: self.width]
        if len(row) != self.width - 1 or not below:
            return row
        if not any(other[-1] for other in below):  # The rows end in a delimiter.
            return [*row, ""]
        has_row_names = Candidate(["", *row], below).has_empty_corner  # As R writes them.
        return ["", *row] if has_row_names else row

    def _n_headings(self, position: int) -> int:
        candidate = self.candidate(position)
        if len(candidate.row) != self.width:
            return 0
        return self.width if candidate.has_empty_corner else sum(map(bool, candidate.row))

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
            return own > most or apart or self._is_sentence_above(candidate, position - 1)
        if own == most or (most and self.candidate(start).is_surely_header):
            return False
        return (apart or most <= self.width / 2) and candidate.is_header

    def _is_title_of_a_list(self) -> bool:
        return self._is_set_apart(0) and self.candidate(1).is_surely_header

    def _is_phrase(self, position: int) -> bool:
        """A title, even with no header to follow. Spreadsheets pad one with empty cells."""
        row, candidate = self.rows[position], self.candidate(position)
        words = [cell for cell in row[:MAX_CELLS] if not is_gap(cell) and not is_number(cell)]
        if not words or any(cell.could_be_value for cell in candidate.cells if cell.text in words):
            return False
        apart = self._is_set_apart(position)
        if len(candidate.row) != self.width:
            return apart or len(row) <= max(1, self.width // 2)
        is_padded = bool(candidate.row[0]) and not any(candidate.row[1:])
        return is_padded and (apart or candidate.is_surely_header)

    def _is_sentence_above(self, header: Candidate, position: int) -> bool:
        """Whether that row is a title whose commas or spaces happen to give it a cell a column."""
        is_sentence = (
            self.width > 2 if self.spaced else re.search(r" .* | \d", self.rows[position][0])
        )
        are_names = not _repeats(header.row) and not any(map(_is_note, header.row))
        return bool(is_sentence) and are_names and not any(c.could_be_value for c in header.cells)

    def _is_subheading(self, position: int) -> bool:
        """Units or descriptions above numbers, or else the names under a row of groups."""
        if self.turned or position + 2 >= len(self.rows):
            return False
        candidate = self.candidate(position)
        if len(candidate.row) != self.width or any(c.could_be_value for c in candidate.cells):
            return False
        are_notes = all(map(_is_note, candidate.row))
        return (are_notes or _repeats(self.rows[position - 1])) and (
            any(cell.is_word_above_numbers for cell in candidate.cells)
            or (_repeats(candidate.row) and self._is_subheading(position + 1))
        )


def _is_note(cell: str) -> bool:
    return _UNIT.fullmatch(cell) is not None or cell.count(" ") > 1 or cell.endswith(("?", "}"))


def _repeats(names: Row) -> bool:
    filled = list(filter(None, names))
    return len(set(filled)) < len(filled)


def _carried_right(left: str, cell: str) -> str:
    return cell or left


def _joined(upper: Row, lower: Row) -> Row:
    """A heading that is merged down both rows stands in each."""
    return [" ".join(dict.fromkeys(pair)).strip() for pair in zip(upper, lower, strict=True)]
