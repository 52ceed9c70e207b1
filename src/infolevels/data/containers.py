"""Other libraries' containers, as frames, arrays and sparse matrices.

None of those libraries is imported for it: whoever holds such a container has done so already.
"""

import sys
from typing import Any

import pandas as pd
from scipy import sparse

from infolevels._core.errors import InputError
from infolevels.data.arrow import column_from_arrow, frame_from_arrow


def is_instance(data: object, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    return any(isinstance(data, getattr(module, name, ())) for name in classes)


def unwrapped(data: Any, role: str) -> Any:
    """Anything that is not such a container is returned as it is."""
    if is_instance(data, "torch", "Tensor"):
        return _from_tensor(data, role)
    if isinstance(data, list | tuple) and data and is_instance(data[0], "torch", "Tensor"):
        return [unwrapped(row, role) for row in data]
    if is_instance(data, "xarray", "DataArray", "Dataset"):
        return _from_xarray(data, role)
    if hasattr(data, "collect_schema") and not hasattr(data, "to_pandas"):
        raise InputError(f"The {role} is a lazy frame, with no rows yet. Pass its .collect().")
    if is_instance(data, "polars", "DataFrame", "Series"):
        return data.to_pandas(use_pyarrow_extension_array=True)
    if is_instance(data, "pyarrow", "Array", "ChunkedArray"):
        return column_from_arrow(data)
    if hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.DataFrame | pd.Series):
        import pyarrow

        return frame_from_arrow(pyarrow.table(data))
    return data.to_pandas() if hasattr(data, "to_arrow") and hasattr(data, "to_pandas") else data


def row_coordinates(data: Any) -> pd.DataFrame | None:
    """An xarray's coordinates along its rows, such as each sample's trial or stimulus."""
    if not is_instance(data, "xarray", "DataArray", "Dataset"):
        return None
    rows = tuple(data.dims)[:1]
    return pd.DataFrame({name: c.to_index() for name, c in data.coords.items() if c.dims == rows})


def _from_tensor(tensor: Any, role: str) -> Any:
    if tensor.is_meta or tensor.is_nested:
        raise InputError(f"The {role} is a meta or nested tensor. Pass rows × variables of values.")
    tensor = tensor.detach().cpu()
    # NumPy has no bfloat16 or float8, and SciPy no float16. Single precision holds them exactly.
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    elif tensor.is_floating_point() and tensor.element_size() < 4:
        tensor = tensor.float()
    if tensor.layout != sys.modules["torch"].strided and tensor.ndim == tensor.sparse_dim() == 2:
        tensor = tensor.to_sparse_coo().coalesce()
        return sparse.coo_array(
            (tensor.values().numpy(), tuple(tensor.indices().numpy())), tuple(tensor.shape)
        )
    return tensor.to_dense().numpy(force=True)


def _from_xarray(data: Any, role: str) -> pd.DataFrame | pd.Series:
    """An array's first dimension is the rows. A Dataset's variables are the columns."""
    dims = tuple(data.dims)
    if is_instance(data, "xarray", "Dataset"):
        if len(dims) != 1:
            raise InputError(
                f"The {role} is a Dataset with dimensions {dims}, and not just one for its rows. "
                "Pass one of its arrays, or if every dimension counts samples, its "
                f".stack(row={dims})."
            )
        return data.to_dataframe()[list(data.data_vars)]
    if len(dims) not in (1, 2):
        raise InputError(
            f"The {role} has dimensions {dims}, not rows × variables. Stack all but that of the "
            'variables, as in .stack(row=("trial", "time")).T, and pass groups="trial".'
        )
    return data.to_pandas()
