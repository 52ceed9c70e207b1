"""Newick: any number of trees, one after another."""

import re
from typing import Any

from infolevels.io.options import HierarchyOptions
from infolevels.io.trees.formats import FileHierarchies, HierarchyFormat, register
from infolevels.io.trees.formats.nexus import is_nexus
from infolevels.io.trees.newick.forest import Forest
from infolevels.io.trees.newick.text import BLANKS, MaskedText

# Lines of "#" comments, and then the line on which PHYLIP or PAML counts the trees.
_PREAMBLE = re.compile(r"(?:\s*+#.*+\n)*+(?:\s*+\d++[ \t]*+\d*+[ \t]*+\n)?")
_FIRST_LINE = re.compile(rf"{BLANKS}(.*+)(\s*+[^:;])?")
_ANNOTATION = re.compile(r"\s*\[\s*&")  # such as [&R]
# A first cell such as "(none)", "(1, 2)" or "(0, 5]", or a "(" that nothing closes.
_CELL = re.compile(r"\((?:[^()\n]*+\)(?!;\s*\()|[^()\[\]\n]*+\]|[^();]*+\Z)")
_LAST_BRACKET = re.compile(rf"\)[^\t(),;\[]*+{BLANKS}[^\t(),;\[]*+;{BLANKS}$")
# A tree after its name, or one that has lost its start.
_LATE_START = re.compile(r"[^\t(),;]*+\([^(),;]*+[(,]|[^();]*+(?:\)|\(\()")

# Before a tree, ape writes its name. One cut out of a Nexus file may keep "tree name =", and the
# "end;" of its block.
_BEFORE_TREE = re.compile(rb"(?:;\s*end\s*;|[\s;])*+(?:[^\n(),:;\]]++(?=\())?", re.IGNORECASE)


def is_newick(text: str) -> bool:
    """Malformed trees count too, or they could pass for a table."""
    start = _end_of(_PREAMBLE, text)
    if is_nexus(text) or (first := _FIRST_LINE.match(text, start)) is None:
        return False
    line, has_more_rows = first[1], first[2] is not None
    if _ANNOTATION.match(text, start):
        return True
    if line.startswith("("):
        is_table = has_more_rows and _CELL.match(text, first.start(1))
        return not is_table or _LAST_BRACKET.search(line) is not None
    return bool(_LATE_START.match(line) and _LAST_BRACKET.search(line))


def read(text: str, options: HierarchyOptions) -> FileHierarchies:
    if start := _end_of(_PREAMBLE, text):
        text = "\n" * text.count("\n", 0, start) + text[start:]  # The lines keep their numbers.
    masked = MaskedText(text, "Newick")
    at, end = 0, len(masked.content)
    forest = Forest(masked, at, end)
    while (start := _end_of(_BEFORE_TREE, masked.mask, at)) < end:
        at = forest.read_tree(at, start)
    return FileHierarchies(forest.hierarchies(), "Newick")


def _end_of(pattern: re.Pattern[Any], text: str | bytearray, start: int = 0) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


register(HierarchyFormat(name="newick", recognises=is_newick, read=read))
