"""Rows of cells, whatever file they are in, and the place of a table among them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from infolevels._core.errors import InputError

Row: TypeAlias = list[str]  # as its cells are shown
Numbered: TypeAlias = tuple[int, Row]  # after the number of its last line

# Comments (not #N/A, #1 or a colour), the fences around pasted code, and Excel's "sep=" line.
REMARK = re.compile(r'"?(#(?!N/A|[A-Z/0]+[!?]|\d|[\da-fA-F]{6}\b)|%(?![^\s%])|```|sep=.\W*$)')
# Of a wider row, this many cells tell enough.
MAX_CELLS = 500


@dataclass(frozen=True)
class Layout:
    grid: "Grid"
    names: Row | None
    width: int
    n_unused_columns: int  # to the left of the table, and counted in its width
    lines_before_data: int
    lines_after_data: int
    sample: list[Row]  # the first rows of data
    recurring_header: Row | None = None  # if a later copy of it is surely not data
    has_comments: bool = False  # As in QIIME's files, any row that starts with "#" is one.


@dataclass(frozen=True, kw_only=True)
class Typing:
    """How to read the values. Columns go by position."""

    names: Mapping[int, Hashable]  # of the columns that are wanted
    as_text: Collection[int] = ()
    decimal: str | None = None
    missing: Collection[str] = ()


class Grid(ABC):
    """Layout rules look at how its first and last rows are shown, and never alter its values."""

    is_spaced = False  # Spaces part the cells, so any sentence can have one for each column.

    @property
    @abstractmethod
    def n_lines(self) -> int | None:
        """Up to the last that is not empty, or None if `first_rows` stop far short of that."""

    @abstractmethod
    def first_rows(self) -> Iterator[Numbered]: ...

    @abstractmethod
    def last_rows(self) -> Iterator[Row]:
        """One for each line, from the last that is not empty upwards."""

    @abstractmethod
    def values_by_row(self, layout: Layout) -> Sequence[Sequence[Any]]:
        """The rows of data that hold anything."""

    @abstractmethod
    def values_by_column(self, layout: Layout, typing: Typing) -> pd.DataFrame: ...

    @abstractmethod
    def holding(self, rows: Sequence[Sequence[Any]]) -> "Grid":
        """Another of the same kind."""

    def realigned(self, n_footer_lines: int, *, nested: bool) -> "Grid | None":
        """Where rows differ in width, any better way to cut them into cells."""
        return None


def ragged(line: int, n_fields: int, width: int) -> InputError:
    return InputError(
        f"Line {line:,} has {n_fields} fields, but the table has {width} columns. Mend or delete "
        "that line; a missing value needs an empty field or NA."
    )
