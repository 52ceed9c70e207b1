"""A laid-out table as a DataFrame."""

import re
from collections.abc import Hashable
from dataclasses import replace
from itertools import compress, islice

import numpy as np
import pandas as pd

from infolevels._core import limits
from infolevels._core.errors import InputError
from infolevels.io.array_frames import checked_axis, refuse_if_wide
from infolevels.io.layout.finding import SAMPLE_CELLS, SAMPLE_ROWS, find_layout
from infolevels.io.layout.grid import Layout, Typing
from infolevels.io.numerals import MARKS, is_gap, is_number
from infolevels.io.options import TableFileOptions
from infolevels.io.selection import matching

# What heads a column of the variables' names, even if those are numbers.
_HEADS_VARIABLES = re.compile(
    r"|(.*[\W_])?(id|name|gene|entrez|feature|probe|otu)|(?-i:.*[a-z]I[dD])", re.IGNORECASE
)


def table_of(layout: Layout, options: TableFileOptions) -> tuple[pd.DataFrame, str]:
    """With a row for each sample, and what to add to the description of the file."""
    if options.decimal not in (None, *MARKS):
        raise InputError(f"The decimal mark is '.' or ',', not {options.decimal!r}.")
    quirks = ", no header" if layout.names is None else ""
    if layout.lines_before_data > (layout.names is not None):
        quirks += f", values from line {layout.lines_before_data + 1:,}"
    if checked_axis(options.axis, (len(layout.sample), layout.width)) == 0:
        layout, quirks = transposed(layout), f"{quirks}, transposed"
    names = _names(layout)
    verbatim = set(matching("--verbatim", options.verbatim, list(names.values())))
    typing = Typing(
        names=dict(compress(names.items(), options.columns_to_read(list(names.values())))),
        as_text={i for i, name in names.items() if name in verbatim},
        decimal=options.decimal,
        missing=options.missing,
    )
    frame = _named(layout.grid.values_by_column(layout, typing), layout)
    if options.axis is None and layout.names is None and not (options.keep or options.drop):
        refuse_if_wide(frame)
    return frame, quirks


def word_frame(layout: Layout) -> pd.DataFrame:
    """Every cell as text, so that the labels 1.1 and 1.10, or 7 and 007, stay apart."""
    typing = Typing(names=_names(layout), as_text=range(layout.width))
    return _named(layout.grid.values_by_column(layout, typing), layout)


def transposed(layout: Layout, *, nested: bool = False) -> Layout:
    """Cells are turned before they are converted, since each row has a kind of its own."""
    rows = [row[layout.n_unused_columns :] for row in layout.grid.values_by_row(layout)]
    header = (layout.names or [])[layout.n_unused_columns :]
    if nested and header and header[0]:
        rows.insert(0, header)
    limits.COLUMNS.check("Transposed, the table", len(rows))
    turned = [row for row in zip(*rows, strict=True) if any(cell != "" for cell in row)]
    if nested and header and not header[0]:
        turned = [(name, *row) for name, row in zip(header, turned, strict=True)]
    if not turned:
        raise InputError("The table has a header but no rows. Give one row per variable.")
    grid = layout.grid.holding(turned)
    if nested:
        return find_layout(grid, None, nested=True)
    n_sampled = 2 + min(SAMPLE_ROWS, SAMPLE_CELLS // len(rows))
    (end, first), *below = islice(grid.first_rows(), n_sampled)
    sample = [row for _, row in below]
    unnamed = Layout(grid, None, len(rows), 0, 0, 0, [first, *sample])
    are_names = len(set(first)) == len(first) and not any(is_number(c) or is_gap(c) for c in first)
    if are_names or (header and _HEADS_VARIABLES.fullmatch(header[0])):
        return replace(unnamed, names=first, lines_before_data=end, sample=sample)
    return unnamed


def _names(layout: Layout) -> dict[int, Hashable]:
    """By position."""
    if layout.names is None:
        return {i: n for n, i in enumerate(range(layout.n_unused_columns, layout.width))}
    return {i: name or f"column {i + 1}" for i, name in enumerate(layout.names)}


def _named(frame: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Without blank rows and margins. An unnamed first column labels the rows."""
    if layout.has_comments and frame[0].dtype.kind == "O":
        frame = frame[~frame[0].astype(str).str.startswith("#", na=False)].reset_index(drop=True)
    if len(blank := _blank_rows(frame)):
        frame = frame.iloc[np.delete(np.arange(len(frame)), blank)].reset_index(drop=True)
    if not len(frame):
        raise InputError("The table has a header but no rows. Give one row per sample.")
    margins = [*range(layout.n_unused_columns), layout.width - 1]
    if layout.names is not None:
        margins = [i for i, name in enumerate(layout.names) if not name]
    if empty := [i for i in margins if frame[i].isna().all()]:
        frame = frame.drop(columns=empty)
    if layout.names is None:
        return frame.set_axis(pd.RangeIndex(frame.shape[1]), axis=1)
    first, names = frame.columns[0], _names(layout)
    if frame.shape[1] > 1 and not layout.names[first] and not frame[first].hasnans:
        frame.index = pd.Index(frame.pop(first)).rename(None)
    frame.columns = [names[i] for i in frame.columns.tolist()]
    return frame


def _blank_rows(frame: pd.DataFrame) -> np.ndarray:
    rows = np.flatnonzero(frame.iloc[:, 0].isna())
    for position in range(1, frame.shape[1]):
        if not len(rows):
            break
        rows = rows[frame.iloc[:, position].take(rows).isna().to_numpy()]
    return rows
