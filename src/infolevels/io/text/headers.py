"""Whether a row holds names or values."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from infolevels._core.errors import InputError
from infolevels.io.text.fields import Row
from infolevels.io.text.numbers import is_gap, is_number

# Joined files repeat their header, but far more rarely than this.
MAX_REPEATED_HEADER_SHARE = 0.05
MIN_ROWS_TO_RECUR = 10
HEADING_WORD = re.compile(
    r"\bid\b|_id\b|name|node|element|cell|level|label|group|clust|class|type|tax|lineage|rank"
    r"|species|genus|family|module|community",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Candidate:
    """A row, and the full rows below it. `nested` says that columns are levels of a hierarchy."""

    row: Row
    below: list[Row]
    nested: bool

    @cached_property
    def is_foreign(self) -> bool:
        """Whether its words occur nowhere but in a few exact copies of it."""
        others = [row for row in self.below if row != self.row]
        n_copies = len(self.below) - len(others)
        return (
            n_copies <= max(1, MAX_REPEATED_HEADER_SHARE * len(self.below))
            and not any(map(is_number, self.row))
            and not any(a and a == b for row in others for a, b in zip(self.row, row, strict=False))
        )

    @cached_property
    def body(self) -> list[Row]:
        return [row for row in self.below if row != self.row] if self.is_foreign else self.below

    @cached_property
    def columns(self) -> list[tuple[str, list[str]]]:
        """Each of its cells that has a value, with the values below it if there are any."""
        return [
            (cell, values)
            for cell, *column in zip(self.row, *self.body, strict=False)
            if not is_gap(cell) and (values := [value for value in column if not is_gap(value)])
        ]

    @cached_property
    def is_surely_header(self) -> bool:
        return bool(self.body) and any(sign(self) for sign in _SURE_SIGNS)

    @property
    def is_header(self) -> bool:
        if not self.body:
            return not all(map(is_number, self.row))
        if self.is_surely_header:
            return True
        if self.nested and not all(map(is_number, self.row)):
            return _holds_no_possible_label(self)
        return not _starts_row_numbers(self) and _is_unlike_the_values(self)

    @property
    def is_like_the_values(self) -> bool:
        alike = [
            cell in values or (is_number(cell) and is_number(values[0]))
            for cell, values in self.columns
        ]
        return len(alike) > 1 and sum(alike) > len(alike) / 2


def has_empty_corner(candidate: Candidate) -> bool:
    """Above a column of row labels, which are all different and not measurements."""
    row, labels = candidate.row, {row[0] for row in candidate.body}
    return (
        not row[0]
        and all(row[1:])
        and len(labels) == len(candidate.body) > 2
        and all(labels)
        and not any(is_number(label) and not label.isdecimal() for label in labels)
    )


def _has_word_above_numbers(candidate: Candidate) -> bool:
    return any(
        not is_number(cell) and all(map(is_number, values)) for cell, values in candidate.columns
    )


def _has_word_that_alone_never_recurs(candidate: Candidate) -> bool:
    """In a hierarchy, that is just an element alone in its group."""
    return (
        not candidate.nested
        and not _starts_row_numbers(candidate)
        and any(
            len(values) >= MIN_ROWS_TO_RECUR
            and not is_number(cell)
            and cell not in values
            and min(Counter(values).values()) > 1
            for cell, values in candidate.columns
        )
    )


def _has_headings_of_a_hierarchy(candidate: Candidate) -> bool:
    """Such as "id" above names, before further words or the numbers of levels."""
    return (
        candidate.nested
        and any(
            HEADING_WORD.search(cell) and not any(map(HEADING_WORD.search, values))
            for cell, values in candidate.columns
        )
        and (_holds_no_possible_label(candidate) or _numbers_levels(candidate.row))
    )


_SURE_SIGNS: tuple[Callable[[Candidate], bool], ...] = (
    has_empty_corner,
    _has_word_above_numbers,
    _has_word_that_alone_never_recurs,
    _has_headings_of_a_hierarchy,
)


def _numbers_levels(row: Row) -> bool:
    levels = [float(cell) for cell in row[1:] if re.fullmatch(r"\d+(\.\d+)?", cell, re.ASCII)]
    return (
        len(levels) == len(row) - 1
        and levels == sorted(set(levels))
        and (len(levels) > 1 or row[1:] in (["0"], ["1"]))
    )


def _holds_no_possible_label(candidate: Candidate) -> bool:
    return len(candidate.columns) > (len(candidate.row) > 1) and not any(
        cell in values or ";" in cell or "__" in cell or is_number(cell)
        for cell, values in candidate.columns
    )


def _starts_row_numbers(candidate: Candidate) -> bool:
    first = candidate.row[0]
    return first.isdecimal() and all(
        row[0] == str(int(first) + i) for i, row in enumerate(candidate.body, 1)
    )


def _is_unlike_the_values(candidate: Candidate) -> bool:
    row = candidate.row
    unlike = [
        cell not in values
        for cell, values in candidate.columns
        if len(set(values)) <= len(values) / 2 or not is_number(cell)
    ]
    # Programs number unnamed columns from 0 or 1, perhaps after a column of row labels.
    labels = row if row[0] else row[1:]
    if labels and any(labels == [str(i + base) for i in range(len(labels))] for base in (0, 1)):
        fractions = [any("." in v or "," in v for v in values) for _, values in candidate.columns]
        if any(unlike) or (len(labels) > 2 and all(fractions)):
            return True
        if len(labels) > 2:
            raise InputError(
                f"The first row, {', '.join(labels[:3])}..., could be column numbers or data. Say "
                "which with --header or --no-header."
            )
    return len(set(row)) == len(row) and sum(unlike) > len(candidate.columns) / 2
