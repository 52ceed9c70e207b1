"""`read_hierarchy` and `read_hierarchies`: any supported file, recognised by its content."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import pandas as pd
from scipy import sparse

from infolevels._core.errors import InputError
from infolevels._core.options import choose
from infolevels._core.phrases import counted
from infolevels.data.trees.elements import as_elements
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.io.array_frames import from_arrays
from infolevels.io.arrays import read_arrays
from infolevels.io.parquet import read_parquet
from infolevels.io.reading import Reading
from infolevels.io.selection import Patterns, Selection, as_texts
from infolevels.io.source import File, Source
from infolevels.io.text.decoding import Text, read_text, without_comments
from infolevels.io.text.frames import transposed, word_frame
from infolevels.io.text.layout import find_layout
from infolevels.io.trees.infomap import NODE_LINE, parse_infomap
from infolevels.io.trees.level_tables import from_table
from infolevels.io.trees.lineages import lineage_delimiter
from infolevels.io.trees.matrices import dendrogram_in, from_array
from infolevels.io.trees.nested_json import parse_json
from infolevels.io.trees.newick import parse_trees
from infolevels.io.trees.table_columns import warn_if_header_is_doubtful
from infolevels.io.workbooks import read_sheet

_NEWICK_START = re.compile(r"\s*(\[[^\[\]]*\]\s*)*\(")
_NEWICK_COMMENT_START = re.compile(r"\s*\[\s*&")
_TABLE_OPTIONS = {"levels", "drop", "element_column", "header", "transpose"}


def read_hierarchies(
    path: File,
    *,
    format: str | None = None,
    labels: str | PathLike[str] | Iterable[Hashable] | None = None,
    levels: Patterns = (),
    drop: Patterns = (),
    element_column: str | None = None,
    transpose: bool = False,
    sheet: str | int | None = None,
    array: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
) -> list[Hierarchy]:
    """Every hierarchy in a file.

    Parameters
    ----------
    format
        "newick", "nexus", "infomap", "json" (nested lists or blocks), "blocks" or "table" (levels,
        lineages, or a linkage or merge matrix). Recognised by default.
    labels
        Names for elements that the file only numbers: a list, or a file with one a line.
    levels
        A table's level columns, coarsest first: names, or patterns such as "res.*".
    element_column
        A table's column of names.
    transpose
        A table has a column for each element, and a row for each level.

    A table may be in any file that `read_table` takes, and the other options are as there.
    """
    reader = HierarchyReader(
        format, labels, as_texts(levels), as_texts(drop), element_column, transpose, header,
        delimiter, encoding,
    )  # fmt: skip
    found = reader.read(Source.of(path), sheet=sheet, array=array)[0]
    reader.refuse_unused(sheet=sheet, array=array)
    return found


def read_hierarchy(path: File, *, index: int | None = None, **options: Any) -> Hierarchy:
    """The hierarchy in a file, or number `index` of several. See `read_hierarchies`."""
    return one_of(read_hierarchies(path, **options), index, str(path))


def one_of(found: Sequence[Hierarchy], index: int | None, name: str) -> Hierarchy:
    if index is None and len(found) > 1:
        raise InputError(
            f"{name} holds {len(found):,} trees. Choose one with index= (--tree-a, --tree-b), or "
            "take them all with read_hierarchies (infolevels ensemble)."
        )
    if index is not None and not -len(found) <= index < len(found):
        raise InputError(f"{name} has no tree {index}. Choose from 0 to {len(found) - 1}.")
    return found[index or 0]


@dataclass(frozen=True)
class _Found:
    hierarchies: list[Hierarchy]
    form: str
    columns: dict[Hashable, str] = field(default_factory=dict)


@dataclass(frozen=True)
class HierarchyReader:
    """The options of `read_hierarchies`. Over several files, each need apply to only one."""

    format: str | None
    labels: str | PathLike[str] | Iterable[Hashable] | None
    levels: list[str]
    drop: list[str]
    element_column: str | None
    transpose: bool
    header: bool | None
    delimiter: str | None
    encoding: str | None
    _used: set[str] = field(default_factory=set, init=False)

    def read(
        self, source: Source, *, sheet: str | int | None, array: str | None
    ) -> tuple[list[Hierarchy], Reading]:
        try:
            found = self._parse(source, sheet, array)
            if not found.hierarchies:
                raise InputError("It holds no tree. Check that it is the file you meant.")
            hierarchies = self._named(found.hierarchies)
        except InputError as error:
            message = str(error) if source.name in str(error) else f"{source.name}: {error}"
            raise InputError(message) from error.__cause__
        size = counted(len(hierarchies), "tree") if hierarchies[1:] else hierarchies[0].describe()
        return hierarchies, Reading(source, size, found.form, found.columns)

    def refuse_unused(self, **others: object) -> None:
        for name, value in (vars(self) | others).items():
            is_unset = value is None or (isinstance(value, list | bool) and not value)
            if not is_unset and name not in {*self._used, "_used"}:
                raise InputError(
                    f"--{name.replace('_', '-')} applies to no file here. Leave it out."
                )

    def _parse(self, source: Source, sheet: str | int | None, array: str | None) -> _Found:
        if source.kind == "text":
            self._used.update({"format", "encoding"})
            return self._from_text(read_text(source, self.encoding))
        self._used.update({"format"} if self.format == "table" else ())
        if source.kind == "workbook":
            self._used.add("sheet")
            text, name = read_sheet(source, sheet)
            found = self._from_table(text, "\t", self.header)
            return replace(found, form=f"sheet {name!r}: {found.form}")
        if source.kind == "Parquet":
            return self._from_frame(read_parquet(source))
        self._used.update({"transpose", "array"} if source.kind != ".npy" else {"transpose"})
        arrays = read_arrays(source, as_texts(array))
        first, *others = arrays.values()
        if others or first.dtype.names:
            return self._from_frame(from_arrays(arrays, None))
        first = first.toarray() if sparse.issparse(first) else first
        hierarchy = from_array(first.T if self.transpose else first)
        return _Found([hierarchy], "merge matrix" if hierarchy.is_dendrogram else "array of levels")

    def _from_text(self, text: str) -> _Found:
        parsers = {
            "newick": lambda: _Found(parse_trees(without_comments(text), "newick"), "Newick"),
            "nexus": lambda: _Found(parse_trees(text, "nexus"), "Nexus"),
            "infomap": lambda: _Found([parse_infomap(text)], "Infomap"),
            "json": lambda: _Found([parse_json(text)], "JSON"),
            "blocks": lambda: _Found([parse_json(text, blocks=True)], "nested blocks"),
            "table": lambda: self._from_delimited(text),
        }
        return choose("format", self.format or _recognise(text), parsers)()

    def _from_delimited(self, text: str) -> _Found:
        self._used.add("delimiter")
        delimiter = self.delimiter or lineage_delimiter(text)
        return self._from_table(Text.of(text), delimiter, self.header)

    def _from_frame(self, frame: pd.DataFrame) -> _Found:
        is_labelled = not isinstance(frame.index, pd.RangeIndex)
        return self._from_table(Text.of(frame.to_csv(sep="\t", index=is_labelled)), "\t", True)

    def _from_table(self, text: Text, delimiter: str | None, header: bool | None) -> _Found:
        self._used.update(_TABLE_OPTIONS)
        layout = find_layout(
            text, delimiter, False if self.transpose else header, nested=True, turned=self.transpose
        )
        table = word_frame(transposed(layout, nested=True) if self.transpose else layout)
        kept = Selection(drop=self.drop).flags(table.columns.tolist())
        dropped = dict.fromkeys(table.columns[[not flag for flag in kept]], "left out: by request")
        table = table.loc[:, kept]
        if not self.levels and (dendrogram := dendrogram_in(table)):
            return _Found([dendrogram], "merge matrix", dropped)
        hierarchy, form, roles = from_table(table, self.levels, self.element_column)
        if header is None:
            warn_if_header_is_doubtful(table)
        return _Found([hierarchy], form, roles | dropped)

    def _named(self, hierarchies: list[Hierarchy]) -> list[Hierarchy]:
        labels, [first, *_] = self.labels, hierarchies
        if labels is None or not isinstance(first.elements, pd.RangeIndex):
            return hierarchies
        self._used.add("labels")
        if isinstance(labels, str | PathLike):
            labels = list(filter(None, map(str.strip, read_text(Source.of(labels)).split("\n"))))
        return [replace(first, elements=as_elements(labels, len(first)))]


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
