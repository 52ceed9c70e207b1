"""Tables of results as files."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from infolevels._core.files import replacing

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")


def write_table(table: "pd.DataFrame | str", path: Path) -> None:
    """Write a table as CSV or TSV, by the path's suffix. Text, such as Newick, is written as is."""
    if isinstance(table, str):
        with replacing(path) as draft:
            draft.write_text(f"{table}\n", encoding="utf-8")
        return
    table = table.reset_index()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(_kept_as_text)
    with replacing(path) as draft:
        table.to_csv(draft, sep="\t" if path.suffix.lower() == ".tsv" else ",", index=False)


def _kept_as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula, unless an apostrophe leads."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
