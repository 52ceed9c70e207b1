"""Columns of text as numbers or as tidy labels."""

import unicodedata
from collections.abc import Collection, Hashable, Iterable

import numpy as np
import pandas as pd
import pyarrow

from infolevels._core.errors import InputError, warn
from infolevels._core.phrases import listing
from infolevels.data.columns import MAX_FRACTIONAL_STATES, MIN_ROWS_FOR_LABELS
from infolevels.io.text import numbers
from infolevels.io.text.numbers import is_gap, is_number, shared_marks, to_number
from infolevels.io.text.slips import MAX_CHECKED_LABELS, spelt_twice, warn_of_near_copies

# Past this many rows, a column of words that needs no tidying is searched for slips by sample.
MAX_CHECKED_ROWS, SAMPLED_ROWS = 200_000, 10_000
_LIKELY_GAPS = {"na", "n/a", "#n/a", "nan", "?"}
_UNTIDY = r"^\s|\s$|[^ -~]"


def decimal_mark(columns: Iterable[Collection[str]], delimiter: str) -> str | None:
    """The file's, if its numbers show it."""
    shown = {marks for cells in columns if len(marks := shared_marks(cells)) == 1}
    if shown:
        return "." if frozenset(".") in shown else ","
    return None if delimiter in ";\t" else "."


def needs_care(cells: Collection[str], mark: str | None) -> bool:
    """Whether pandas must leave a column as text, going by some of its cells."""
    if not cells or not all(map(is_number, cells)) or any(map(numbers.is_too_long, cells)):
        return True
    marks = shared_marks(cells)
    if mark is None and len(marks) == 2:
        return numbers.may_group_thousands(cells, ".")
    return marks == {","} and spelt_twice(cells, ",") is not None


def trimmed(column: pd.Series, distinct: pd.Series | None = None) -> pd.Series:
    """With one spelling of each space and accent, and no space at either end."""
    distinct = _distinct(column) if distinct is None else distinct
    untidy = distinct[distinct.str.contains(_UNTIDY).to_numpy(bool)]
    changes = {cell: neat or None for cell in untidy if (neat := tidy(cell)) != cell}
    if not changes:
        return column
    return column.where(~column.isin(list(changes)), column.map(changes))


class Converter:
    """Converts a table's columns, and remembers what the user should hear about them."""

    def __init__(self, mark: str | None, missing: Collection[str]) -> None:
        self.mark, self.missing = mark, set(missing)
        self.doubtful: dict[Hashable, list[str]] = {}

    def convert(self, name: Hashable, column: pd.Series) -> pd.Series:
        """Numbers if every cell is a number or a word for a gap; otherwise labels."""
        if len(column) > MAX_CHECKED_ROWS and letters(column).min(initial=127) > ord(" "):
            part = column.iloc[:: len(column) // SAMPLED_ROWS]
            words = set(_distinct(part)[:MAX_CHECKED_LABELS])
            if not all(map(is_gap, words)) and not any(map(is_number, _bare(list(words)))):
                self._checked(name, part, words)
                return column
        distinct = _distinct(column)
        some = [tidy(cell) for cell in distinct[:MAX_CHECKED_LABELS]]
        values = [cell for cell in some if not is_gap(cell) and cell not in self.missing]
        # Two gap words and no number, such as "None" and "-", are the categories of the column.
        may_be_numbers = shared_marks(_bare(values)) if values else len(set(some) - {""}) < 2
        if may_be_numbers and (found := self._numbers(name, distinct)) is not None:
            converted = found.to_numpy()[pd.Index(distinct).get_indexer(column)]
            converted = np.where(column.isna(), np.nan, converted)
            is_whole = (np.abs(converted) < 2**53).all() and not (converted % 1).any()
            return pd.Series(converted, column.index, np.int64 if is_whole else np.float64)
        labels = trimmed(column, distinct)
        if labels is not column and self.missing:
            labels = labels.mask(labels.isin(self.missing))
        if len(distinct) <= MAX_CHECKED_LABELS:
            labels = self._checked(name, labels, set(some) - self.missing - {""})
        return labels

    def warn(self) -> None:
        if self.doubtful:
            words = list(dict.fromkeys(word for found in self.doubtful.values() for word in found))
            warn(
                f"Read {listing(words)} in {listing(list(self.doubtful))} as categories. If they "
                "mean no value, pass each with --missing."
            )

    def _numbers(self, name: Hashable, distinct: pd.Series) -> pd.Series | None:
        """The value of each distinct cell, and a last one for gaps."""
        cells = [tidy(cell) for cell in distinct]
        present = [i for i, cell in enumerate(cells) if not (is_gap(cell) or cell in self.missing)]
        values = _bare([cells[i] for i in present])
        marks = shared_marks(values)
        if not marks or any(map(numbers.is_too_long, values)):
            return None
        mark = next(iter(marks)) if len(marks) == 1 else self.mark or _either_mark(name, values)
        # Beside decimal points, or as "1,1" beside "1,10", a few such values are lists or codes.
        is_list = mark == "," and (self.mark == "." or spelt_twice(values, mark))
        if len(values) <= MAX_FRACTIONAL_STATES and is_list:
            return None
        found = np.full(len(cells) + 1, np.nan)
        found[present] = [to_number(value, mark) for value in values]
        marked = [
            to_number(word, ".") for word in self.missing if "." in numbers.marks_fitting(word)
        ]
        return pd.Series(found).mask(np.isin(found, marked))

    def _checked(self, name: Hashable, labels: pd.Series, cells: set[str]) -> pd.Series:
        words = sorted(cell for cell in cells if not is_number(cell))
        if len(words) < len(cells) and labels.isin(words).sum() <= labels.count() / 2:
            gaps = [word for word in words if is_gap(word) and word.lower() != "none"]
            labels, doubtful = labels.mask(labels.isin(gaps)), sorted({*words} - {*gaps})
        else:
            doubtful = [word for word in words if word.lower() in _LIKELY_GAPS]
            warn_of_near_copies(name, words)
        if doubtful:
            self.doubtful[name] = doubtful
        return labels


def _either_mark(name: Hashable, cells: list[str]) -> str:
    """For cells that fit both. If the choice only scales or relabels them, they are decimals."""
    mark = "," if any("," in cell for cell in cells) else "."
    if len(cells) >= MIN_ROWS_FOR_LABELS and numbers.may_group_thousands(cells, mark):
        example = next(cell for cell in cells if mark in cell)
        raise InputError(
            f"In column {name!r}, {example!r} could be a fraction or thousands. Name the decimal "
            "mark with --decimal '.' or --decimal ','."
        )
    return mark


def _bare(cells: list[str]) -> list[str]:
    """A few values with a unit, such as doses, serve as labels just as they are."""
    return numbers.without_shared_unit(cells) if len(cells) >= MIN_ROWS_FOR_LABELS else cells


def letters(column: pd.Series) -> np.ndarray:
    """A text column's bytes, signed. Arrow keeps them end to end, where a search is quick."""
    texts = pyarrow.table({"texts": column.astype("string[pyarrow]")})["texts"]
    return np.concatenate([np.frombuffer(c.buffers()[2] or b"", np.int8) for c in texts.chunks])


def _distinct(column: pd.Series) -> pd.Series:
    return pd.Series(column.unique(), dtype=column.dtype).dropna()


def tidy(cell: str) -> str:
    cell = unicodedata.normalize("NFC", cell).replace("\r\n", "\n")
    return cell.replace("\u00a0", " ").strip().lstrip("\ufeff")
