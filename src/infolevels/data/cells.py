"""An AnnData's matrices, each of which has a row for each cell."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError, unknown_name
from infolevels._core.phrases import listing
from infolevels.data.containers import is_instance
from infolevels.data.labels import gaps_among

CELLS_AT_ONCE = 2**26


def is_anndata(data: object) -> bool:
    return is_instance(data, "anndata", "AnnData")


def annotations_of(adata: Any, verbatim: Collection[Hashable] = ()) -> pd.DataFrame:
    """Its `obs`. AnnData makes every column of words categorical, with any word for a gap."""
    obs = adata.obs.copy(deep=False)
    for name, column in adata.obs.select_dtypes("category").items():
        if name not in verbatim and (gaps := gaps_among(column.cat.categories)):
            obs[name] = column.cat.remove_categories(gaps)
    return obs


def layer_of(adata: Any, layer: str = "X") -> tuple[Any, pd.Index]:
    """`X`, a layer, `raw` or an entry of `obsm`, which may be still on disk, and its columns."""
    layers = [name for name in adata.layers if name is not None]
    others = [*layers, *([] if adata.raw is None else ["raw"]), *adata.obsm]
    if layer in layers:
        return adata.layers[layer], _distinct(adata.var_names)
    if layer == "X":
        if (adata.isbacked and "X" not in adata.file) or adata.X is None:
            raise InputError(
                f"The AnnData has no X. Choose from {listing(others) or 'its layers'} with "
                "--layer, or read_table(adata, layer=...)."
            )
        return adata.X, _distinct(adata.var_names)
    if layer not in others:
        raise unknown_name("layer", layer, ["X", *others])
    if layer not in adata.obsm:
        return adata.raw.X, _distinct(adata.raw.var_names)
    matrix = adata.obsm[layer]
    if isinstance(matrix, pd.DataFrame):
        return matrix, matrix.columns
    if matrix.ndim != 2:
        raise InputError(f"{layer!r} has shape {matrix.shape}, not cells × variables.")
    return matrix, pd.Index([f"{layer}_{number + 1}" for number in range(matrix.shape[1])])


def loaded(matrix: Any, numbers: Ints | None = None) -> Any:
    """All columns, or those numbered, in memory. A sparse matrix stays sparse."""
    columns = slice(None) if numbers is None else numbers
    if isinstance(matrix, pd.DataFrame):
        return matrix.iloc[:, columns]
    if hasattr(matrix, "compute"):  # Dask's
        return matrix[:, columns].compute()
    if hasattr(matrix, "to_memory"):  # Sparse, and on disk.
        matrix = matrix.to_memory()
        # SciPy's compiled code would follow a damaged file's indices out of bounds.
        matrix.check_format(full_check=True)
    if sparse.issparse(matrix):
        return matrix if numbers is None else matrix[:, columns]
    if isinstance(matrix, np.ndarray):
        return matrix[:, columns]
    at_once = 1 + CELLS_AT_ONCE // matrix.shape[1]
    starts = range(0, matrix.shape[0], at_once)
    return np.vstack([matrix[start : start + at_once][:, columns] for start in starts])


def _distinct(genes: pd.Index) -> pd.Index:
    """Gene symbols can repeat. As in AnnData's `var_names_make_unique`, the second A is A-1."""
    copy = genes.to_series().groupby(level=0).cumcount().to_numpy()
    return pd.Index([f"{gene}-{n}" if n else gene for gene, n in zip(genes, copy, strict=True)])
