"""`read_hierarchy` and `read_hierarchies`: any supported file, recognised by its content."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.errors import InputError
from infolevels._core.options import choose
from infolevels.data.trees.elements import as_elements
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.io.arrays import read_npy
from infolevels.io.delimited import parse_words
from infolevels.io.text import existing_file, read_text, without_comments
from infolevels.io.trees.infomap import NODE_LINE, parse_infomap
from infolevels.io.trees.level_tables import from_table
from infolevels.io.trees.lineages import lineage_delimiter
from infolevels.io.trees.matrices import as_dendrogram
from infolevels.io.trees.nested_json import parse_json
from infolevels.io.trees.newick import parse_trees
from infolevels.io.trees.table_columns import warn_if_header_is_doubtful

_NEWICK_START = re.compile(r"\s*(\[[^\[\]]*\]\s*)*\(")
_NEWICK_COMMENT_START = re.compile(r"\s*\[\s*&")


def read_hierarchies(
    path: str | PathLike[str],
    *,
    format: str | None = None,
    labels: str | PathLike[str] | Iterable[Hashable] | None = None,
    levels: str | Sequence[str] = (),
    element_column: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
) -> list[Hierarchy]:
    """Every hierarchy in a file, which may be gzipped.

    Parameters
    ----------
    format
        "newick", "nexus", "infomap", "json" (nested lists or blocks), "blocks" or "table" (levels,
        lineages, or a linkage or merge matrix). Recognised by default.
    labels
        Names for elements that the file only numbers: a list, or a file with one a line.
    levels
        A table's level columns, coarsest first: names, or patterns such as "res.*".
    element_column, header, delimiter
        A table's column of names, whether its first row is a header, and its field separator.
    """
    path, patterns = existing_file(path), [levels] if isinstance(levels, str) else levels
    if isinstance(labels, str | PathLike):
        labels = [line.strip() for line in read_text(Path(labels)).split("\n") if line.strip()]
    text = None if path.suffix.lower() == ".npy" else read_text(path)
    parsers = {
        "newick": lambda text: parse_trees(without_comments(text), "newick"),
        "nexus": lambda text: parse_trees(text, "nexus"),
        "infomap": lambda text: [parse_infomap(text)],
        "json": lambda text: [parse_json(text)],
        "blocks": lambda text: [parse_json(text, blocks=True)],
        "table": lambda text: [_parse_table(text, patterns, element_column, header, delimiter)],
    }
    try:
        if text is None:
            found = [_from_array(read_npy(path))]
        else:
            found = choose("format", format or _recognise(text), parsers)(text)
        if not found:
            raise InputError("It holds no tree. Check that it is the file you meant.")
        return [_named(hierarchy, labels) for hierarchy in found]
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__


def read_hierarchy(
    path: str | PathLike[str], *, index: int | None = None, **options: Any
) -> Hierarchy:
    """The hierarchy in a file, or number `index` of several. See `read_hierarchies`."""
    found = read_hierarchies(path, **options)
    if index is None and len(found) > 1:
        raise InputError(
            f"{path} holds {len(found):,} trees. Choose one with index= (--tree-a, --tree-b), or "
            "take them all with read_hierarchies (infolevels ensemble)."
        )
    if index is not None and not -len(found) <= index < len(found):
        raise InputError(f"{path} has no tree {index}. Choose from 0 to {len(found) - 1}.")
    return found[index or 0]


def _recognise(text: str) -> str:
    start = text.lstrip()
    if start[:6].upper() == "#NEXUS":
        return "nexus"
    if _NEWICK_START.match(without_comments(start)) or _NEWICK_COMMENT_START.match(start):
        return "newick"
    if start.startswith(("[", "{")):
        return "json"
    first = re.search(r"^[^#\n].*", start, re.MULTILINE)
    return "infomap" if first and NODE_LINE.fullmatch(first[0].strip()) else "table"


def _parse_table(
    text: str,
    patterns: Sequence[str],
    element_column: str | None,
    header: bool | None,
    delimiter: str | None,
) -> Hierarchy:
    table = parse_words(text, delimiter=delimiter or lineage_delimiter(text), header=header)
    if not patterns and (dendrogram := _dendrogram_in(table)):
        return dendrogram
    hierarchy = from_table(table, patterns, element_column)
    if header is None:
        warn_if_header_is_doubtful(table)
    return hierarchy


def _dendrogram_in(table: pd.DataFrame) -> Hierarchy | None:
    rows = table.itertuples(index=False)
    try:
        matrix = np.array([[float(str(cell).replace(",", ".")) for cell in row] for row in rows])
    except ValueError:
        return None
    return as_dendrogram(matrix)


def _from_array(array: Any) -> Hierarchy:
    if array.ndim == 2 and array.size and array.dtype.kind in "iuf":
        if dendrogram := as_dendrogram(array.astype(float)):
            return dendrogram
        if (array % 1 > 0).any():
            raise InputError(
                "It holds fractions, but is not a whole linkage matrix. Save it again."
            )
    return Hierarchy.from_labels(array)


def _named(hierarchy: Hierarchy, labels: Iterable[Hashable] | None) -> Hierarchy:
    if labels is None or not isinstance(hierarchy.elements, pd.RangeIndex):
        return hierarchy
    return replace(hierarchy, elements=as_elements(labels, len(hierarchy)))
