"""One view of the kinds of table that users pass: frames, arrays and sparse matrices."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from infolevels._core import limits
from infolevels._core.errors import InputError, unknown_name
from infolevels._core.phrases import listing
from infolevels.data.arrow import plain_column
from infolevels.data.cells import annotations_of, is_anndata, layer_of, loaded
from infolevels.data.containers import row_coordinates, unwrapped
from infolevels.data.genotypes import Genotypes
from infolevels.data.lookalikes import AS_WEIGHTED_ROWS

# The level of a frame's index that says which trial or subject a row belongs to.
GROUP_LEVEL = "group"


@dataclass(frozen=True)
class Table:
    names: list[Hashable]
    n_rows: int
    column: Callable[[int], Any]
    index: pd.Index | None = None
    named: bool = False
    array: np.ndarray | None = None  # By [row, column], if the table was given as one.
    genotypes: Genotypes | None = None  # Likewise.
    # The last so many columns describe the rows. They can take a role, but are never variables.
    n_annotations: int = 0

    @property
    def n_variables(self) -> int:
        return len(self.names) - self.n_annotations

    def position(self, role: str, name: Hashable) -> int:
        if name not in self.names:
            likeliest_first = self.names[self.n_variables :] + self.names[: self.n_variables]
            raise unknown_name(f"{role} column", name, likeliest_first)
        _refuse_repeated([other for other in self.names if other == name])
        return self.names.index(name)

    def names_a_column(self, argument: object) -> bool:
        """Whether an argument that is a column's name or a vector is the former."""
        if isinstance(argument, tuple):
            return argument in self.names
        return not pd.api.types.is_list_like(argument)

    def alongside(self, role: str, data: object) -> "Table":
        """Further columns for the same rows."""
        other = as_table(data, role)
        if other.n_rows != self.n_rows:
            raise InputError(
                f"The {role} has {other.n_rows:,} values but the table has {self.n_rows:,} rows. "
                "Give one value per row."
            )
        if _shuffled(self.index, other.index):
            raise InputError(
                f"The {role} has the table's row labels in another order. Align it with "
                ".loc[data.index], or pass .to_numpy() to match rows by position."
            )
        return other


def as_table(data: object, role: str = "table") -> Table:
    """Rows are samples. A vector is one column."""
    if is_anndata(data):
        return _from_anndata(data, role)
    return _annotated(_from_plain(unwrapped(data, role), role), row_coordinates(data), role)


def _from_plain(data: object, role: str) -> Table:
    if isinstance(data, pd.Series):
        data = data.to_frame(role if data.name in (None, "") else data.name)
    if isinstance(data, pd.DataFrame):
        table = _from_frame(data)
    elif isinstance(data, pd.Categorical | pd.CategoricalIndex):  # An array would lose its kind.
        table = replace(_from_frame(pd.DataFrame({0: data})), index=None, named=False)
    elif isinstance(data, Genotypes):
        table = _from_genotypes(data)
    elif sparse.issparse(data):
        table = _from_sparse(data)
    else:
        table = _from_array(data, role)
    if table.n_rows == 0 or not table.names:
        raise InputError(
            f"The {role} is empty: {table.n_rows:,} rows and {len(table.names):,} columns. "
            "Give one row per sample and one column per variable."
        )
    return table


def _from_anndata(adata: Any, role: str) -> Table:
    if role not in ("table", "target"):
        raise InputError(
            f"The {role} is a whole AnnData. Pass the columns that you mean, as in "
            f"adata.obs[[...]], from {listing(adata.obs.columns.tolist()) or 'its annotations'}."
        )
    matrix, genes = layer_of(adata)
    table = _from_plain(loaded(matrix), role)
    table = replace(table, names=genes.tolist(), index=adata.obs_names, named=True)
    return _annotated(table, annotations_of(adata), role)


def _annotated(table: Table, annotations: pd.DataFrame | None, role: str) -> Table:
    """Only the main table's columns can take a role."""
    if annotations is None or role != "table":
        return table
    extra, first = _from_frame(annotations), len(table.names)
    return replace(
        table,
        names=table.names + extra.names,
        column=lambda i: table.column(i) if i < first else extra.column(i - first),
        n_annotations=len(extra.names),
    )


def _from_frame(frame: pd.DataFrame) -> Table:
    names = list(frame.columns)
    _refuse_repeated(names)
    return Table(
        names, len(frame), lambda i: plain_column(frame.iloc[:, i]), frame.index, named=True
    )


def _from_genotypes(genotypes: Genotypes) -> Table:
    names, samples = genotypes.columns.tolist(), genotypes.samples
    _refuse_repeated(names)

    def column(place: int) -> Any:
        variant = place - samples.shape[1]
        return samples.iloc[:, place] if variant < 0 else genotypes.dosages(variant)

    return Table(names, len(samples), column, samples.index, named=True, genotypes=genotypes)


def _refuse_repeated(names: list[Hashable]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is named {listing(repeated)}. Rename or drop them.")


def _from_sparse(data: Any) -> Table:
    n_rows, n_columns = (*data.shape, 1)[:2]
    if data.ndim > 2:
        raise InputError(f"The sparse array has shape {data.shape}, not rows × variables.")
    limits.check_shape("The table", n_rows, n_columns)
    matrix = sparse.csc_array(data.reshape(-1, 1) if data.ndim == 1 else data)
    return Table(list(range(n_columns)), n_rows, lambda i: matrix[:, [i]].toarray().ravel())


def _from_array(data: Any, role: str) -> Table:
    if isinstance(data, np.ma.MaskedArray):
        data = np.where(np.ma.getmaskarray(data), np.array(None), data.data)
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise InputError(f"The {role}'s rows differ in length. Mark gaps with None.") from error
    if array.dtype.kind in "US" and not isinstance(data, np.ndarray):
        array = np.array(data, dtype=object)  # Or NaN among words would become the word "nan".
    if array.dtype.names:
        refuse_nested_records(array, f"The {role}")
        return _from_frame(pd.DataFrame(array))
    if array.ndim == 0:
        raise InputError(
            f"The {role} must be a DataFrame, an array or a sparse matrix, not "
            f"{type(data).__name__}. To open a file, use infolevels.read_table."
        )
    if array.ndim > 2:
        raise InputError(
            f"The {role} has shape {array.shape}, not rows × variables. Move the variables' axis "
            "last before reshaping: np.moveaxis(data, axis, -1).reshape(-1, data.shape[axis]). "
            + AS_WEIGHTED_ROWS
        )
    limits.check_shape(f"The {role}", *(*array.shape, 1)[:2])
    array = array[:, None] if array.ndim == 1 else array
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder()
    dtype = np.dtype(np.float32) if dtype == np.float16 else dtype  # Types that pandas can hash.
    names: list[Hashable] = list(range(array.shape[1]))
    return Table(names, len(array), lambda i: np.ascontiguousarray(array[:, i], dtype), array=array)


def refuse_nested_records(array: np.ndarray, subject: str) -> None:
    fields = [array.dtype[name] for name in array.dtype.names or ()]
    if fields and (array.ndim != 1 or any(field.shape for field in fields)):
        raise InputError(f"{subject} has records that hold arrays. Give one value per cell.")


def _shuffled(index: pd.Index | None, other: pd.Index | None) -> bool:
    if index is None or other is None or index.equals(other):
        return False
    return bool(index.isin(other).all() and other.isin(index).all())
