"""What separates the cells of a text."""

import csv
import re
from itertools import filterfalse, islice
from statistics import mode

from infolevels._core.errors import InputError
from infolevels.io.layout.grid import MAX_CELLS, REMARK

# Where several fit equally, the first is taken: they are ever likelier to stand inside a cell.
DELIMITERS = "\t;,| "
SAMPLE_LINES = 60
MIN_FRACTIONS = 10
_TITLE = re.compile(r"\A[^\t;,|\n]*\n(?=\n\S.*\n.)")
_QUOTED_OR_FRACTION = re.compile(
    r'(?<![^\n\t;,| ])"(?:[^"]|"")*"|(?<= )-?\d+,\d+(?!\S)|(?<!\S)-?\d+,\d+(?= )|\[\d*,\d*\]'
)


def checked_delimiter(typed: str) -> str:
    delimiter = "\t" if typed in (r"\t", "tab") else typed
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise InputError(f"The delimiter must be one character, such as ';', not {typed!r}.")
    return delimiter


def find_delimiter(head: str) -> str:
    """A tab if there is one column."""
    if named := re.match('"?sep=(.)', head):
        return checked_delimiter(named[1])
    filled = (line[0].strip(" ") for line in re.finditer(r"(?m)^[ \t]*\S.*", _TITLE.sub("", head)))
    lines = list(islice(filterfalse(REMARK.match, filled), SAMPLE_LINES)) or head.split("\n")[:1]
    _refuse_if_fractions(lines)
    # The sniffer is shown only what could be a delimiter, since it takes apostrophes for quotes.
    bare = re.sub("  +", " ", _QUOTED_OR_FRACTION.sub("x", "\n".join(lines))).split("\n")
    shapes = list(map(_possible_delimiters, bare))
    # It gives up if one line in twenty is unlike the rest, as a title is in a short file.
    shapes += [mode(reversed(shapes))] * 20 * len(shapes)
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    try:
        return sniffer.sniff("x" + "\nx".join(shapes), DELIMITERS).delimiter
    except csv.Error:
        return "\t"


def _possible_delimiters(line: str) -> str:
    possible = "\t" if "\t" in line.strip() else DELIMITERS  # No cell holds a tab.
    return "".join(sign * min(line.count(sign), MAX_CELLS) for sign in possible)


def _refuse_if_fractions(lines: list[str]) -> None:
    fractions = [re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines[1:]]
    are_varied = all(fractions) and len({found and found[1] for found in fractions}) > MIN_FRACTIONS
    if are_varied and "," not in lines[0]:
        raise InputError(
            f"{lines[1]!r} could be one fraction under a heading, or two columns under a title. "
            "Say which with --delimiter ';' or --delimiter ','."
        )
