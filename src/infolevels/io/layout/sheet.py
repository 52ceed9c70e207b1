"""The cells of a sheet, each of which keeps its type and its value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from infolevels.io.layout.grid import Grid, Layout, Numbered, Row, Typing
from infolevels.io.numerals import MAX_EXACT_FLOAT, as_numbers, is_gap
from infolevels.io.text.decoding import tidy


class Merge(NamedTuple):
    """Merged cells, whose value is stored in the first of them only."""

    top: int
    left: int
    bottom: int
    right: int

    def fill(self, rows: list[list[Any]]) -> None:
        for row in rows[self.top : self.bottom + 1]:
            for column in range(len(row))[self.left : self.right + 1]:
                row[column] = rows[self.top][self.left]


@dataclass(frozen=True)
class Sheet(Grid):
    rows: list[list[Any]]  # An empty cell is "".
    # Those across columns. Above the values they are titles, which filling would make headings.
    unfilled: Sequence[Merge] = ()

    @classmethod
    def of(cls, rows: list[list[Any]], merges: Sequence[Merge]) -> "Sheet":
        for merge in merges:
            merge._replace(right=merge.left).fill(rows)
        return cls(rows, [merge for merge in merges if merge.left < merge.right])

    @property
    def n_lines(self) -> int:
        return len(self.rows)

    def first_rows(self) -> Iterator[Numbered]:
        return enumerate(([shown(cell) for cell in row] for row in self.rows), 1)

    def last_rows(self) -> Iterator[Row]:
        return ([shown(cell) for cell in row] for row in reversed(self.rows))

    def values_by_row(self, layout: Layout) -> list[list[Any]]:
        for merge in self.unfilled:
            spans_the_table = merge.right - merge.left + 1 >= layout.width - layout.n_unused_columns
            if merge.top >= layout.lines_before_data and not spans_the_table:
                merge.fill(self.rows)
        body = self.rows[layout.lines_before_data : len(self.rows) - layout.lines_after_data]
        header = layout.recurring_header
        return [row for row in body if row != header and row.count("") < len(row)]

    def values_by_column(self, layout: Layout, typing: Typing) -> pd.DataFrame:
        cells = np.array(self.values_by_row(layout), object).reshape(-1, layout.width)
        return pd.DataFrame({i: _column(column, i, typing) for i, column in enumerate(cells.T)})

    def holding(self, rows: Sequence[Sequence[Any]]) -> "Sheet":
        return Sheet([list(row) for row in rows])


def shown(cell: object) -> str:
    return tidy(cell) if isinstance(cell, str) else str(_whole_if_so(cell))


def _whole_if_so(cell: Any) -> Any:
    """Sheets store whole numbers as floats, and the label 7 must not become 7.0."""
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) <= MAX_EXACT_FLOAT
    return int(cell) if is_whole else cell


def _column(cells: np.ndarray, position: int, typing: Typing) -> pd.Series:
    codes, distinct = pd.factorize(cells)
    if position in typing.as_text:
        return _spread([shown(cell) or None for cell in distinct], codes)
    values = [tidy(cell) if isinstance(cell, str) else _whole_if_so(cell) for cell in distinct]
    texts = [value for value in values if isinstance(value, str)]
    read: dict[str, Any] = dict.fromkeys(["", *typing.missing])
    others = [text for text in texts if text not in read and not is_gap(text)]
    # Text that spells a number may be a code. Only the user's decimal mark says that it is not.
    numbers = as_numbers(position, others, typing.decimal) if typing.decimal and others else None
    if numbers is not None or (not others and len(texts) < len(values)):
        read = dict.fromkeys(texts) | dict(
            zip(others, map(_whole_if_so, numbers or ()), strict=True)
        )
    return _spread([read.get(v, v) if isinstance(v, str) else v for v in values], codes)


def _spread(values: list[Any], codes: np.ndarray) -> pd.Series:
    has_gaps = None in values
    is_status = pd.api.types.infer_dtype(values, skipna=True) == "boolean"
    distinct = pd.Series(values, dtype=float if has_gaps and is_status else None)
    return distinct.take(codes).reset_index(drop=True)
