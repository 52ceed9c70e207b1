import gzip
import io
import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import infolevels as il
from infolevels._core import limits
from infolevels.io import source
from infolevels.io.formats import text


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


def peak_bytes(content):
    tracemalloc.start()
    try:
        with pytest.raises(il.InputError, match="has over"):
            il.read_table(content)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("delimiter", [b",", b"\t", b" ", b""])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_too_many_columns_show_in_the_first_lines(delimiter, pack, tmp_path, monkeypatch):
    monkeypatch.setattr(limits.COLUMNS, "most", 1000)
    monkeypatch.setattr(text, "FIRST_BYTES", 10**4)
    content = b"A title\n" + (delimiter.join([b"0"] * 1001) + b"\n") * 5000
    (tmp_path / "wide").write_bytes(pack(content))
    il.read_table(io.StringIO("a,b\n0,1\n"))  # Imports the readers.
    assert peak_bytes(tmp_path / "wide") < len(content) / 10


def test_an_oversized_gzip_is_never_held(monkeypatch):
    monkeypatch.setattr(source, "UNCHECKED_BYTES", 10**6)
    packed = gzip.compress(content := b"0,1\n" * 10**7, 1)
    assert source.Source.of(io.BytesIO(packed)).content() == content
    monkeypatch.setattr(limits.BYTES, "most", len(content) - 1)
    assert peak_bytes(io.BytesIO(packed)) < len(content) / 2
