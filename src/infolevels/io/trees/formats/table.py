"""Tables that hold a hierarchy: columns of levels or of lineages, or a merge matrix."""

from dataclasses import replace
from typing import Any

import pandas as pd
from scipy import sparse

from infolevels._core.errors import InputError
from infolevels.io.array_frames import from_arrays, transposed
from infolevels.io.formats import TableFormat
from infolevels.io.layout import frames
from infolevels.io.layout.finding import find_layout
from infolevels.io.layout.grid import Grid
from infolevels.io.layout.sheet import shown
from infolevels.io.options import HierarchyOptions, TableFileOptions
from infolevels.io.reading import LEFT_OUT_BY_REQUEST
from infolevels.io.selection import Selection, as_texts
from infolevels.io.source import Source
from infolevels.io.text.delimited import DelimitedText
from infolevels.io.trees.formats import TABLE, FileHierarchies, HierarchyFormat, register
from infolevels.io.trees.level_tables import from_table
from infolevels.io.trees.lineages import lineage_delimiter
from infolevels.io.trees.matrices import dendrogram_in, from_array
from infolevels.io.trees.table_columns import warn_if_header_is_doubtful

_COLUMN_OPTIONS = {"levels", "drop", "element_column", "transpose", "verbatim"}


def read_text(text: str, options: HierarchyOptions) -> FileHierarchies:
    grid = DelimitedText.of(text.encode(), options.delimiter or lineage_delimiter(text))
    return _from_cells(grid, options)


def read_other_table(
    source: Source, table_format: TableFormat, options: HierarchyOptions
) -> tuple[FileHierarchies, set[str]]:
    """Read a table that is not text, such as a workbook. Also name the options that applied."""
    if table_format.read_genotypes is not None:
        raise InputError(
            f"{source.name} is a {table_format.name} file of genotypes, not a hierarchy. To "
            "cluster its variants, use infolevels tree."
        )
    file_options = TableFileOptions(
        sheet=options.sheet, array=as_texts(options.array), verbatim=options.verbatim
    )
    used = {*table_format.options, *_COLUMN_OPTIONS}
    if table_format.read_cells is not None:
        cells, description = table_format.read_cells(source, file_options)
        found = _from_cells(cells, options)
        return replace(found, description=f"{description}: {found.description}"), used
    if table_format.read_levels is not None:
        frame = table_format.read_levels(source, file_options).frame
        return _from_frame(frame, options, is_metadata=True), used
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


def _from_cells(grid: Grid, options: HierarchyOptions) -> FileHierarchies:
    header = False if options.transpose else options.header
    layout = find_layout(grid, header, nested=True, turned=options.transpose)
    table = frames.word_frame(
        frames.transposed(layout, nested=True) if options.transpose else layout
    )
    found = _from_words(table, options)
    if options.header is None and not found.hierarchies[0].is_dendrogram:
        warn_if_header_is_doubtful(table)
    return found


def _from_frame(
    frame: pd.DataFrame, options: HierarchyOptions, *, is_metadata: bool = False
) -> FileHierarchies:
    """Labels are compared as a sheet shows them, so that 7.0 in one file is 7 in another."""
    frame = transposed(frame) if options.transpose else frame
    words = frame.apply(lambda column: column.map(shown, na_action="ignore"))
    categorical = [isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes]
    words = words.astype(dict.fromkeys(frame.columns[categorical], "category"))
    if not isinstance(frame.index, pd.RangeIndex):
        is_flat = frame.index.nlevels == 1
        words = words.set_axis(frame.index.map(shown)) if is_flat else words.reset_index()
    return _from_words(words, options, is_metadata=is_metadata)


def _from_words(
    table: pd.DataFrame, options: HierarchyOptions, *, is_metadata: bool = False
) -> FileHierarchies:
    kept = Selection(drop=options.drop).flags(table.columns.tolist())
    dropped = dict.fromkeys(table.columns[[not flag for flag in kept]], LEFT_OUT_BY_REQUEST)
    table = table.loc[:, kept]
    if not options.levels and not is_metadata and (dendrogram := dendrogram_in(table)):
        return FileHierarchies([dendrogram], "merge matrix", dropped)
    hierarchy, description, roles = from_table(table, options, is_metadata=is_metadata)
    return FileHierarchies([hierarchy], description, roles | dropped)


register(
    HierarchyFormat(
        name=TABLE,
        recognises=lambda text: False,  # Its reader checks that each column can be a level.
        options={"delimiter", "header", *_COLUMN_OPTIONS},
        read=read_text,
    )
)
