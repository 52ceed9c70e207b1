"""Writing Newick. Comments, which other programs skip, keep what Newick cannot say."""

import math
import re
from collections.abc import Hashable

import numpy as np

from infolevels.data.trees.tree import Tree

VERSION_COMMENT, FORMAT_VERSION = "&infolevels=", 1
UNSPLIT_COMMENT = "&unsplit"
LEVELS_COMMENT = "&levels"
_NEEDS_NO_QUOTES = re.compile(r"[A-Za-z0-9.]+")


def write_newick(tree: Tree, elements: list[Hashable], *, levels: bool, unrooted: bool) -> str:
    """`levels` says that the depths mean something, so that a reader aligns by depth."""
    tips = [_quoted(elements[position]) for position in tree.order.tolist()]
    labels = tree.marks.get("label", [None] * len(tree.parent))
    lengths = tree.marks.get("length", np.full(len(tree.parent), np.nan))
    pieces = ["[&U]" if unrooted else "[&R]", f"[{VERSION_COMMENT}{FORMAT_VERSION}]"]
    if levels:
        pieces.append(f"[{LEVELS_COMMENT}]")
    closings: list[str] = []
    columns = (lengths, tree.depth, tree.start, tree.size, tree.is_leaf)
    for label, length, depth, start, size, is_leaf in zip(
        labels, *(column.tolist() for column in columns), strict=True
    ):
        while len(closings) > depth:
            pieces.append(closings.pop())
        if depth and pieces[-1] != "(":
            pieces.append(",")
        branch = "" if math.isnan(length) else f":{length!r}"
        closing = f"){'' if label is None else _quoted(label)}{branch}"
        if not is_leaf:
            pieces.append("(")
            closings.append(closing)
        elif size == 1:
            pieces.append(tips[start] + branch)
        else:
            pieces.append(f"({','.join(tips[start : start + size])}{closing}[{UNSPLIT_COMMENT}]")
    return "".join([*pieces, *reversed(closings), ";"])


def _quoted(name: object) -> str:
    text = str(name)
    return text if _NEEDS_NO_QUOTES.fullmatch(text) else "'{}'".format(text.replace("'", "''"))
