"""AnnData: a matrix of cells × genes, and in `obs`, what else is known of the cells."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core import limits
from infolevels._core.errors import InputError, require_extra
from infolevels.data.cells import annotations_of, layer_of, loaded
from infolevels.io.array_frames import as_asked, from_arrays
from infolevels.io.formats import FileTable, TableFormat, register
from infolevels.io.hdf5 import is_hdf5_with
from infolevels.io.options import TableFileOptions
from infolevels.io.source import Source


def read(source: Source, options: TableFileOptions) -> FileTable:
    with _opened(source) as adata:
        return table_of(adata, options)


def read_levels(source: Source, options: TableFileOptions) -> FileTable:
    with _opened(source) as adata:
        return FileTable(
            annotations_of(adata, options.verbatim), "AnnData's obs", may_be_transposed=False
        )


def table_of(adata: Any, options: TableFileOptions) -> FileTable:
    """The wanted genes of one layer, and then the columns of `obs` that were named."""
    if options.axis not in (None, 1) or options.bin is not None:
        raise InputError(
            "An AnnData has a row for each cell. Leave out --transpose, --variable-axis and --bin."
        )
    layer, annotations = options.layer or "X", adata.obs.columns.tolist()
    matrix, genes = layer_of(adata, layer)
    wanted, asked = options.columns_and_annotations(genes.tolist(), annotations)
    kept, frame = np.flatnonzero(wanted), annotations_of(adata, options.verbatim)[asked]
    limits.check_shape("The AnnData", adata.n_obs, len(kept))
    if len(kept) and adata.n_obs:
        values = loaded(matrix, None if all(wanted) else kept)
        values = values if isinstance(values, pd.DataFrame) else from_arrays({"": values}, 1)
        frame = pd.concat(
            [values.set_axis(genes[kept], axis=1).set_axis(frame.index), frame], axis=1
        )
    return FileTable(
        as_asked(frame, options),
        f"AnnData's {layer}",
        is_oriented=True,
        left_out=genes.delete(kept).tolist(),
        may_be_transposed=False,
        annotations=annotations,
    )


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    """`X` and `raw` stay on disk, unless the file is piped or gzipped."""
    require_extra("cells", "An AnnData file needs", ["anndata"])
    with source.open() as stream:
        # Its warnings, of old encodings and repeated names, are for those who write such files.
        with warnings.catch_warnings(action="ignore"):
            from anndata import read_h5ad

            path = source.plain_file
            adata = read_h5ad(stream) if path is None else read_h5ad(path, backed="r")
        with closing(adata.file):
            yield adata


def _has_marks(file: Any) -> bool:
    if "encoding-type" in file.attrs:
        return file.attrs["encoding-type"] in ("anndata", b"anndata")
    return {"X", "obs", "var"} <= file.keys()  # Written before AnnData 0.8.


ANNDATA = TableFormat(
    name="AnnData",
    recognises=is_hdf5_with(_has_marks),
    options={"layer"},
    read=read,
    read_levels=read_levels,
)
register(ANNDATA)
