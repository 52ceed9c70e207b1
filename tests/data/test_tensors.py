"""PyTorch's tensors and xarray's arrays."""

import warnings

import numpy as np
import pytest
import torch
import xarray as xr
from pandas.testing import assert_frame_equal

import infolevels as il
from tests.tables import estimates

FRAME = il.datasets.full_adder(n_rows=300, noise=0.1, rng=0)
CODES, ROWS = FRAME.to_numpy(), np.arange(300)
ROLES = {"target": CODES[:, 0], "given": ROWS % 2, "groups": ROWS // 10, "weights": 1 + ROWS % 3}

TENSORS = {
    "with gradients": lambda x: x.requires_grad_() * 1,
    "bfloat16": lambda x: x.bfloat16().requires_grad_(),
    "float8": lambda x: x.to(torch.float16 if x.max() > 16 else torch.float8_e4m3fn),
    "negated view": lambda x: torch.complex(x, -x).conj().imag,
    "sparse": lambda x: x.half().to_sparse(),
    "sparse rows": lambda x: x.reshape(300, -1).to_sparse_csr(),
    "list of rows": lambda x: list(x.requires_grad_()) if x.ndim > 1 else x,
}


@pytest.mark.parametrize("kind", TENSORS)
def test_tensors_in_every_role(kind):
    with warnings.catch_warnings(action="ignore"):  # Sparse rows are in beta.
        table, *roles = (
            TENSORS[kind](torch.tensor(values, dtype=torch.float32))
            for values in (CODES[:, 1:], *ROLES.values())
        )
    found = estimates(table, **dict(zip(ROLES, roles, strict=True)))
    assert_frame_equal(found.by_variable(), estimates(CODES[:, 1:], **ROLES).by_variable())


def test_a_null_function_gets_a_tensor():
    def null(tensor, rng):
        return torch.stack([column[rng.permutation(300)] for column in tensor.T], 1)

    tensor = torch.tensor(CODES, dtype=torch.float32, requires_grad=True) * 1
    assert il.total_correlation(tensor, null=null, n_resamples=19, rng=0).p_value <= 0.05


def test_a_tensor_with_no_values():
    with pytest.raises(il.InputError, match="meta"):
        il.entropy(torch.empty(30, 2, device="meta"))


@pytest.mark.parametrize("as_dataset", [False, True])
def test_coordinates_name_the_columns_and_take_roles(as_dataset):
    coords = {"wire": FRAME.columns[1:].tolist()} | {k: ("time", v) for k, v in ROLES.items()}
    array = xr.DataArray(CODES[:, 1:], coords, ("time", "wire"))
    data = array.to_dataset("wire") if as_dataset else array
    expected = estimates(FRAME.iloc[:, 1:], **ROLES).by_variable()
    for roles in ({role: role for role in ROLES}, {role: data[role] for role in ROLES}):
        assert_frame_equal(estimates(data, **roles).by_variable(), expected)
    assert estimates(data).by_variable().index.tolist() == coords["wire"]


def test_three_dimensions_are_never_guessed():
    array = xr.DataArray(CODES.reshape(30, 10, 5).swapaxes(1, 2), dims=("trial", "wire", "time"))
    for data in (array, array.to_dataset(name="bits")):
        with pytest.raises(il.InputError, match=r"\('trial', 'wire', 'time'\).*stack"):
            estimates(data)
    assert_frame_equal(
        estimates(array.stack(row=("trial", "time")).T, groups="trial").to_frame(),
        estimates(CODES, groups=ROLES["groups"]).to_frame(),
    )
