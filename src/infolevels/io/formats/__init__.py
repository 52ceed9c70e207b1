"""The formats of table files.

Each module here describes a format as a `TableFormat` and passes it to `register`. All of them are
imported when the first file is read, so a library that only one format needs is imported inside
that format's reader.
"""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from infolevels._core.registry import Registry
from infolevels.io.layout.grid import Grid
from infolevels.io.options import TableFileOptions
from infolevels.io.source import Source
from infolevels.io.variants import GenotypeFile

TEXT = "text"


@dataclass(frozen=True)
class FileTable:
    """What a format's reader returns. Most readers give only the first two attributes.

    Attributes
    ----------
    frame
        The table. Spike times have a row for each spike, and are binned afterwards.
    description
        How the file was understood, such as "commas, no header".
    is_oriented
        The reader has applied `options.axis`. If not, it is applied afterwards.
    left_out
        The columns that the reader skipped, if it has applied `options.columns_to_read` and
        `options.missing` itself. If None, they are applied afterwards.
    may_be_transposed
        False if the format fixes that rows are samples, so that a wide table needs no warning.
    is_binned
        The reader has applied `options.binning`, as one that knows the trials' spans must.
    annotations
        The columns that describe the rows, such as a cell's type or a trial's stimulus. They are
        not variables, so the frame has only those that were named.
    """

    frame: pd.DataFrame
    description: str
    is_oriented: bool = False
    left_out: Sequence[Hashable] | None = None
    may_be_transposed: bool = True
    is_binned: bool = False
    annotations: Sequence[Hashable] = ()


@dataclass(frozen=True, kw_only=True)
class TableFormat:
    """A kind of file, or of folder, that holds a table.

    Attributes
    ----------
    name
        What messages call it.
    recognises
        Whether the content is in this format. No two formats may claim the same content.
    suffixes
        Endings, in lower case, that decide the format when no format recognises the content.
    options
        Which of "sheet", "array", "layer", "delimiter", "decimal", "encoding", "header", "min_maf"
        and "max_missing" the reader uses. The others are refused. The remaining `TableFileOptions`
        apply to every format.
    read
        The reader. An error raised inside `with source.open()` is reported as a damaged file.
    read_cells, read_arrays
        For hierarchies, which are otherwise taken from the frame that `read` gives: the cells
        with a description, or the file's arrays by name.
    read_levels
        For hierarchies, if the file keeps its rows' labels apart from its table: those labels,
        indexed by the rows' names.
    read_genotypes
        What reads the same table packed. See `genotype_format`.
    """

    name: str
    recognises: Callable[[Source], bool]
    suffixes: Collection[str] = ()
    options: Collection[str] = ()
    read: Callable[[Source, TableFileOptions], FileTable]
    read_cells: Callable[[Source, TableFileOptions], tuple[Grid, str]] | None = None
    read_arrays: Callable[[Source, TableFileOptions], dict[str, Any]] | None = None
    read_levels: Callable[[Source, TableFileOptions], FileTable] | None = None
    read_genotypes: Callable[[Source, TableFileOptions], GenotypeFile] | None = None


def genotype_format(
    name: str,
    recognises: Callable[[Source], bool],
    read: Callable[[Source, TableFileOptions], GenotypeFile],
) -> TableFormat:
    def unpacked(source: Source, options: TableFileOptions) -> FileTable:
        file = read(source, options)
        frame = file.genotypes.to_frame()
        return FileTable(frame, file.description, True, file.left_out, may_be_transposed=False)

    filters = {"min_maf", "max_missing"}
    return TableFormat(
        name=name, recognises=recognises, options=filters, read=unpacked, read_genotypes=read
    )


TABLE_FORMATS: Registry[TableFormat] = Registry(__name__)


def register(table_format: TableFormat) -> None:
    TABLE_FORMATS.add(table_format.name, table_format)
