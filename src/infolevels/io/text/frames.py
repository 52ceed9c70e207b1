"""A text's table as a DataFrame."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from infolevels._core import limits
from infolevels._core.errors import InputError
from infolevels.io.text import cells
from infolevels.io.text.decoding import Text
from infolevels.io.text.fields import ragged, records, tab_separated
from infolevels.io.text.layout import SAMPLE_ROWS, Layout, find_layout
from infolevels.io.text.numbers import MARKS, is_gap, is_number
from infolevels.io.text.parsing import parse_rows
from infolevels.io.text.slips import warn_of_merged_spellings


def typed_frame(
    layout: Layout, *, decimal: str | None, missing: Collection[str],
    choose: Callable[[Sequence[Hashable]], list[bool]],
) -> pd.DataFrame:  # fmt: skip
    """Numbers and labels. `choose` picks columns by name, before anything is asked of them."""
    if decimal not in (None, *MARKS):
        raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    dataset = layout.sample_values
    mark = decimal or cells.decimal_mark(dataset, layout.delimiter)
    words = {i for i, values in enumerate(dataset) if cells.needs_care(values, mark)}
    frame = parse_rows(layout, words=words, mark=mark, missing=missing)
    names, index = _labels(frame, layout)
    kept = [i for i, keep in zip(names, choose(list(names.values())), strict=True) if keep]

    converter, dtypes = cells.Converter(mark, missing), frame.dtypes
    for position in kept:
        if dtypes[position].kind == "O":
            column = frame[position]
            if (converted := converter.convert(names[position], column)) is not column:
                frame[position] = converted
    converter.warn()
    numeric = frame.dtypes.map(lambda dtype: dtype.kind != "O")
    warn_of_merged_spellings({names[i]: dataset[i] for i in kept if numeric[i]})
    return _finished(frame, {i: names[i] for i in kept}, index)


def word_frame(layout: Layout) -> pd.DataFrame:
    """Every cell as text, so that the labels 1.1 and 1.10, or 7 and 007, stay apart."""
    frame = parse_rows(layout, words=range(layout.width)).apply(cells.trimmed)
    return _finished(frame, *_labels(frame, layout))


def transposed(layout: Layout, *, nested: bool = False) -> Layout:
    """Cells are turned before they are converted, since each row has a kind of its own."""
    rows = []
    for line, row in records(layout.body(), layout.delimiter):
        if any(row):
            if len(row) != layout.width:
                raise ragged(layout.lines_before_data + line, len(row), layout.width)
            rows.append(row[layout.n_unused_columns :])
    header = (layout.names or [])[layout.n_unused_columns :]
    if nested and header and header[0]:
        rows.insert(0, header)
    limits.COLUMNS.check("Transposed, the table", len(rows))
    first = [row[0] for row in rows]
    has_names = bool(header and not header[0]) or (
        len(set(first)) == len(first) and not any(is_number(c) or is_gap(c) for c in first)
    )
    turned = [row for row in zip(*rows, strict=True) if any(row)]
    if nested and header and not header[0]:
        turned = [(name, *row) for name, row in zip(header, turned, strict=True)]
    if not turned:
        raise InputError("The table has a header but no rows. Give one row per variable.")
    text = Text.of(tab_separated(turned))
    if nested:
        return find_layout(text, "\t", None, nested=True)
    names = list(turned[0]) if has_names else None
    return replace(
        layout, text=text, delimiter="\t", names=names, width=len(rows), n_unused_columns=0,
        lines_before_data=has_names * (1 + sum(name.count("\n") for name in names or ())),
        lines_after_data=0, sample=[list(row) for row in turned[has_names:SAMPLE_ROWS]],
        recurring_header=None,
    )  # fmt: skip


def _labels(frame: pd.DataFrame, layout: Layout) -> tuple[dict[int, Hashable], pd.Series | None]:
    """The name of each column that is used, by position, and any column of row labels."""
    headings = layout.names or [""] * layout.width
    edges = {*range(layout.n_unused_columns), layout.width - 1}
    used = [
        i
        for i, heading in enumerate(headings)
        if heading or (layout.names is None and i not in edges) or frame[i].notna().any()
    ]
    if layout.names is None:
        return {i: number for number, i in enumerate(used)}, None
    index = None
    if len(used) > 1 and not headings[used[0]]:
        unlabelled = frame[frame[used[0]].isna().to_numpy()]
        if unlabelled.isna().all(axis=None):
            index = frame[used.pop(0)]
    return {i: cells.tidy(headings[i]) or f"column {i + 1}" for i in used}, index


def _finished(
    frame: pd.DataFrame, names: dict[int, Hashable], index: pd.Series | None
) -> pd.DataFrame:
    blank = _blank_rows(frame)
    table = frame if len(names) == frame.shape[1] else frame[list(names)]
    is_numbered = list(names.values()) == list(range(len(names)))
    table.columns = pd.RangeIndex(len(names)) if is_numbered else list(names.values())
    if index is not None:
        table.index = pd.Index(index).rename(None)
    if len(blank):
        table = table.iloc[np.delete(np.arange(len(table)), blank)]
    return table.reset_index(drop=True) if index is None and len(blank) else table


def _blank_rows(frame: pd.DataFrame) -> np.ndarray:
    rows = np.flatnonzero(frame.iloc[:, 0].isna())
    for position in range(1, frame.shape[1]):
        if not len(rows):
            break
        rows = rows[frame.iloc[rows, position].isna().to_numpy()]
    return rows
