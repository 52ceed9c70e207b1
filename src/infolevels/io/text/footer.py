"""What stands below a table's values: remarks, footnotes and summaries."""

import re

from infolevels._core.errors import warn
from infolevels.io.text.fields import REMARK, Row, records
from infolevels.io.text.numbers import is_number

MAX_FOOTER_LINES = 12
TOTALS = "(grand )?totals?|sum(me)?|gesamt"
SUMMARIES = f"{TOTALS}|mean|average|median"
_SPREAD = re.compile(r"(sd|std|stdev|sem)\W*", re.IGNORECASE)


def n_footer_lines(tail: str, delimiter: str, sample: list[Row], summaries: str | None) -> int:
    """`sample` has full rows from the top. `summaries` is a pattern for the labels of such rows."""
    width, lines = len(sample[0]), tail.rstrip("\n").split("\n")[1:][-MAX_FOOTER_LINES:]
    rows = [next((row for _, row in records(line, delimiter)), []) for line in lines]

    def is_summary(position: int) -> bool:
        if not summaries or position < 0 or len(row := rows[position]) != width or width == 1:
            return False
        if _SPREAD.fullmatch(row[0]):  # By itself, SD is a state.
            return is_summary(position - 1)
        is_named = re.fullmatch(rf"({summaries})\W*", row[0], re.IGNORECASE)
        return bool(is_named) and _stands_alone(row, tail, delimiter, sample)

    n_lines = 0
    for position in reversed(range(len(rows))):
        if not any(row := rows[position]):
            continue
        is_remark = REMARK.match(row[0]) and (
            len(row) != width or row[0] == "#" or not any(row[1:])
        )
        if is_summary(position):
            warn(f"Skipped the row {row[0]!r} at the end as a summary. If it is not, rename it.")
        elif _is_footnote(rows[: position + 1], sample, spaced=delimiter == " "):
            warn(f"Skipped the footnote {lines[position].strip(delimiter)[:40]!r}.")
        elif not is_remark or width == 1:
            break
        n_lines = len(rows) - position
    return n_lines


def _stands_alone(row: Row, tail: str, delimiter: str, sample: list[Row]) -> bool:
    """No other row has its label, and it holds only figures, not all of them seen before."""
    starts = rf'^ *"?{re.escape(row[0])}"? *{re.escape(delimiter)}'
    others = [other for other in sample if other != row]
    figures = [(i, cell) for i, cell in enumerate(row) if i and cell]
    return (
        len(re.findall(starts, tail, re.MULTILINE)) <= 1
        and not any(other[0] == row[0] for other in others)
        and all(is_number(cell) for _, cell in figures)
        and (not figures or any(all(other[i] != cell for other in others) for i, cell in figures))
    )


def _is_footnote(rows: list[Row], sample: list[Row], *, spaced: bool) -> bool:
    """Whether the last row is among lines of words that a blank line sets apart from the table."""
    width = len(sample[0])
    for row in reversed(rows):
        if not any(row):
            return width > 1
        known = {cell for other in sample if other != row for cell in other if cell}
        is_words = not is_number(row[0]) and row[0] not in known
        if spaced:  # Any sentence can have a word for each column.
            is_words &= len(row) > 2 and known.isdisjoint(row) and not is_number(row[-1])
        elif len(row) == width:
            is_words &= " " in row[0] and not any(row[1:])
        if not is_words:
            break
    return False
