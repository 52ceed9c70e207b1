"""Which column of a table names the elements."""

import re

import pandas as pd

from infolevels._core.errors import InputError, unknown_name, warn
from infolevels._core.phrases import listing
from infolevels.io.layout.headers import HEADING_WORD
from infolevels.io.numerals import is_gap, is_number

_ELEMENT_HEADING = re.compile(r"(.*[_. ])?(id|name|element|node|cell|barcode)", re.IGNORECASE)
# A column can name the elements if at least this share of its values are distinct.
MIN_DISTINCT_NAMES = 0.9
SAMPLE_ROWS = 200


def warn_if_header_is_doubtful(table: pd.DataFrame) -> None:
    """Warn if the first row, taken as a header, could as well be an element and its labels."""
    headings = [name for name in table if isinstance(name, str)]
    if (
        headings
        and isinstance(table.index, pd.RangeIndex)
        and not any(HEADING_WORD.search(name) or is_numeric(table[name]) for name in headings)
    ):
        warn(f"Took the first row, {listing(headings, 3)}, as a header. If not, pass --no-header.")


def element_column(table: pd.DataFrame, given: str | None, levels: list[str]) -> str | None:
    """The column that names the elements. None if the index names them, or nothing does."""
    if given is not None:
        if given not in table:
            raise unknown_name("element column", given, list(table))
        return given
    labelled = not isinstance(table.index, pd.RangeIndex)
    # R and pandas write row numbers by default, even beside a column of names.
    if labelled and not is_numeric(table.index.to_series()):
        return None
    first, last = table.columns[[0, -1]]
    if table.shape[1] == 1:
        if not (labelled or levels) and table[first].is_unique:
            raise InputError(
                "This is a list of names, not a hierarchy. To name the elements of a merge matrix "
                "or of nested blocks, pass it with --labels."
            )
        return None

    others = [name for name in table if name not in levels]
    distinct = [name for name in others if table[name].nunique() >= MIN_DISTINCT_NAMES * len(table)]
    candidates = [name for name in distinct if _ELEMENT_HEADING.fullmatch(name)]
    candidates += [first] if first in distinct else []
    unique = [name for name in distinct if table[name].is_unique]
    candidates += [name for name in unique if not is_numeric(table[name])]
    if not (candidates or labelled) and last in unique and len(table) > 2:
        raise InputError(
            f"No number repeats in the last column, {last!r}, so it could name the elements or be "
            "the finest level. Say which with --element-column or --levels."
        )
    return candidates[0] if candidates else None


def is_numeric(column: pd.Series) -> bool:
    return all(is_number(cell) or is_gap(cell) for cell in map(str, column.dropna()[:SAMPLE_ROWS]))
