"""Tables that hold a hierarchy: columns of levels or of lineages, or a merge matrix."""

from dataclasses import replace
from typing import Any

import pandas as pd
from scipy import sparse

from infolevels.io.array_frames import from_arrays
from infolevels.io.formats import TableFormat
from infolevels.io.options import HierarchyOptions, TableFileOptions
from infolevels.io.reading import LEFT_OUT_BY_REQUEST
from infolevels.io.selection import Selection, as_texts
from infolevels.io.source import Source
from infolevels.io.text.decoding import Text
from infolevels.io.text.frames import transposed, word_frame
from infolevels.io.text.layout import find_layout
from infolevels.io.trees.formats import TABLE, FileHierarchies, HierarchyFormat, register
from infolevels.io.trees.level_tables import from_table
from infolevels.io.trees.lineages import lineage_delimiter
from infolevels.io.trees.matrices import dendrogram_in, from_array
from infolevels.io.trees.table_columns import warn_if_header_is_doubtful

_COLUMN_OPTIONS = {"levels", "drop", "element_column", "header", "transpose"}


def read_text(text: str, options: HierarchyOptions) -> FileHierarchies:
    return _from_cells(Text.of(text), options.delimiter or lineage_delimiter(text), options)


def read_other_table(
    source: Source, table_format: TableFormat, options: HierarchyOptions
) -> tuple[FileHierarchies, set[str]]:
    """Read a table that is not text, such as a workbook. Also name the options that applied."""
    file_options = TableFileOptions(
        sheet=options.sheet,
        array=as_texts(options.array),
        delimiter=options.delimiter,
        encoding=options.encoding,
        header=options.header,
    )
    used = {*table_format.options, *_COLUMN_OPTIONS}
    if table_format.read_cells is not None:
        cells, description = table_format.read_cells(source, file_options)
        found = _from_cells(cells, "\t", options)
        return replace(found, description=f"{description}: {found.description}"), used
    if table_format.read_arrays is None:
        return _from_frame(table_format.read(source, file_options).frame, options), used
    arrays = table_format.read_arrays(source, file_options)
    first, *others = arrays.values()
    if others or first.dtype.names:  # Then the columns have names.
        return _from_frame(from_arrays(arrays, None), options), used
    return _from_one_array(first, options), {*table_format.options, "transpose"}


def _from_one_array(array: Any, options: HierarchyOptions) -> FileHierarchies:
    array = array.toarray() if sparse.issparse(array) else array
    hierarchy = from_array(array.T if options.transpose else array)
    description = "merge matrix" if hierarchy.is_dendrogram else "array of levels"
    return FileHierarchies([hierarchy], description)


def _from_frame(frame: pd.DataFrame, options: HierarchyOptions) -> FileHierarchies:
    has_row_labels = not isinstance(frame.index, pd.RangeIndex)
    cells = Text.of(frame.to_csv(sep="\t", index=has_row_labels))
    return _from_cells(cells, "\t", replace(options, header=True))


def _from_cells(text: Text, delimiter: str | None, options: HierarchyOptions) -> FileHierarchies:
    header = False if options.transpose else options.header
    layout = find_layout(text, delimiter, header, nested=True, turned=options.transpose)
    table = word_frame(transposed(layout, nested=True) if options.transpose else layout)
    kept = Selection(drop=options.drop).flags(table.columns.tolist())
    dropped = dict.fromkeys(table.columns[[not flag for flag in kept]], LEFT_OUT_BY_REQUEST)
    table = table.loc[:, kept]
    if not options.levels and (dendrogram := dendrogram_in(table)):
        return FileHierarchies([dendrogram], "merge matrix", dropped)
    hierarchy, description, roles = from_table(table, options.levels, options.element_column)
    if options.header is None:
        warn_if_header_is_doubtful(table)
    return FileHierarchies([hierarchy], description, roles | dropped)


register(
    HierarchyFormat(
        name=TABLE,
        recognises=lambda text: False,  # A table has no signature: it is what remains.
        options={"delimiter", *_COLUMN_OPTIONS},
        read=read_text,
    )
)
