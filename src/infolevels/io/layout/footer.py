"""What stands below a table's values: remarks, footnotes and summaries."""

import re
from itertools import islice

from infolevels._core.errors import warn
from infolevels.io.layout.grid import MAX_CELLS, REMARK, Grid, Row
from infolevels.io.numerals import is_number

MAX_FOOTER_LINES = 12
TOTALS = "(grand )?totals?|sum(me)?|gesamt"
SUMMARIES = f"{TOTALS}|mean|average|median"
_SPREAD = re.compile(r"(sd|std|stdev|sem)\W*", re.IGNORECASE)


def n_footer_lines(grid: Grid, sample: list[Row], summaries: str | None) -> int:
    """`sample` has full rows from the top. `summaries` is a pattern for the labels of such rows."""
    width, rows = len(sample[0]), list(islice(grid.last_rows(), MAX_FOOTER_LINES))

    def is_summary(position: int) -> bool:
        if not summaries or position == len(rows) or width == 1:
            return False
        if len(row := rows[position]) != width:
            return False
        if _SPREAD.fullmatch(row[0]):  # By itself, SD is a state.
            return is_summary(position + 1)
        is_named = re.fullmatch(rf"({summaries})\W*", row[0], re.IGNORECASE)
        return bool(is_named) and _stands_alone(row, grid, sample)

    n_lines = 0
    for position, row in enumerate(rows):
        if not any(row):
            continue
        is_remark = REMARK.match(row[0]) and (
            len(row) != width or row[0] in ("#", "%") or not any(row[1:])
        )
        if is_summary(position):
            warn(f"Skipped the row {row[0]!r} at the end as a summary. If it is not, rename it.")
        elif _is_footnote(rows[position:], sample, spaced=grid.is_spaced):
            warn(f"Skipped the footnote {' '.join(row).strip()[:40]!r}.")
        elif not is_remark or (width == 1 and not row[0].startswith("# ")):
            break
        n_lines = position + 1
    return n_lines


def _stands_alone(row: Row, grid: Grid, sample: list[Row]) -> bool:
    """No other row has its label, and it holds only figures, not all of them seen before."""
    others = [other for other in sample if other != row]
    figures = [(i, cell) for i, cell in enumerate(row) if i and cell]
    return (
        all(is_number(cell) for _, cell in figures)
        and not any(other[0] == row[0] for other in others)
        and (not figures or any(all(other[i] != cell for other in others) for i, cell in figures))
        and sum(other[:1] == row[:1] for other in grid.last_rows()) <= 1
    )


def _is_footnote(upwards: list[Row], sample: list[Row], *, spaced: bool) -> bool:
    """Whether the first row is among lines of words that a blank line sets apart from the table."""
    width = len(sample[0])
    for row in upwards:
        if not any(row):
            return width > 1
        known = {cell for other in sample if other != row for cell in other[:MAX_CELLS] if cell}
        is_words = not is_number(row[0]) and row[0] not in known
        if spaced:  # Any sentence can have a word for each column.
            is_words &= len(row) > 2 and known.isdisjoint(row) and not is_number(row[-1])
        elif len(row) == width:
            is_words &= " " in row[0] and not any(row[1:])
        if not is_words:
            break
    return False
