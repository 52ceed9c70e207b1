import gzip
import io

import numpy as np
import pytest
from scipy import sparse

import infolevels as il
from infolevels._core import limits


def test_vast_shapes_are_refused_before_anything_is_built(tmp_path):
    with (tmp_path / "claim.npy").open("wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (10**9, 1000)}
        np.lib.format.write_array_header_1_0(file, header)
    empty = sparse.coo_array((10**9, 1000))
    sparse.save_npz(tmp_path / "empty.npz", empty)
    for call in (
        lambda: il.read_table(tmp_path / "claim.npy"),
        lambda: il.read_table(tmp_path / "empty.npz"),
        lambda: il.decompose(empty),
        lambda: il.decompose(np.broadcast_to(0, (10**9, 1000))),
    ):
        with pytest.raises(il.InputError, match="over 4,000,000,000 cells"):
            call()
    with pytest.raises(il.InputError, match="1,000,000 columns"):
        il.decompose(np.broadcast_to(0, (2, 10**6 + 1)))
    with pytest.raises(il.InputError, match="1,000,000 levels"):
        il.read_hierarchy(io.StringIO("(" * (10**6 + 1) + "a"))
    with pytest.raises(il.InputError, match="20,000 hierarchies"):
        il.ensemble([[1, 2]] * 20_001)


@pytest.mark.parametrize(
    ("limit", "call"),
    [
        (limits.BYTES, lambda: il.read_table(io.BytesIO(gzip.compress(b"0,1\n" * 1000)))),
        (limits.STATES, lambda: il.entropy(np.arange(400) % 101, exact=True)),
        (limits.TREE_VARIABLES, lambda: il.variable_tree(np.eye(200, 101))),
    ],
)
def test_the_other_limits(limit, call, monkeypatch):
    monkeypatch.setattr(limit, "most", 100)
    with pytest.raises(il.InputError, match=f"over 100 {limit.unit}"):
        call()
