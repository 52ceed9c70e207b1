"""Workbooks, Parquet, arrays and PLINK, as data tables and as level tables."""

import gzip
import io
import os
import pickle
import tracemalloc
import zipfile

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.io import savemat

import infolevels as il
from tests.io.test_forms import LEVELS, TABLES
from tests.tables import estimates

MIXED, RANKS, BITS = TABLES["mixed"], LEVELS["ranks"], TABLES["bits"].to_numpy()
TAXONOMY = il.Hierarchy.from_labels(RANKS.set_index("species"))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_v73(path, matrix):
    """As MATLAB lays it out: HDF5 after a header, with the axes reversed."""
    with h5py.File(path, "w", userblock_size=512) as file:
        if sparse.issparse(matrix):
            stored, matrix = file.create_group("x"), sparse.csc_array(matrix, dtype=float)
            stored.attrs["MATLAB_sparse"] = np.uint64(matrix.shape[0])
            stored["data"] = matrix.data
            stored["ir"], stored["jc"] = matrix.indices.astype("u8"), matrix.indptr.astype("u8")
        else:
            stored = file.create_dataset("x", data=matrix.T.astype(float))
        stored.attrs["MATLAB_class"] = np.bytes_("double")
    with open(path, "r+b") as file:  # noqa: PTH123
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize("method", ["to_excel", "to_parquet"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_frames_are_known_by_their_content(method, pack):
    def saved(frame):
        getattr(frame, method)(stream := io.BytesIO(), index=False)
        return io.BytesIO(pack(stream.getvalue()))

    assert_frame_equal(il.read_table(saved(MIXED)), MIXED, check_dtype=False)
    assert il.read_hierarchy(saved(RANKS)) == TAXONOMY


def test_sheets():
    with pd.ExcelWriter("book.xlsx", engine="openpyxl") as book:
        pd.DataFrame(["Read me", "Exported on Monday"]).to_excel(book, index=False, header=False)
        MIXED.to_excel(book, sheet_name="data", index=False, startrow=3, startcol=2)
        book.sheets["data"]["C1"] = "Table 2. Doses"
    assert_frame_equal(il.read_table("book.xlsx"), MIXED, check_dtype=False)
    with pd.ExcelWriter("book.xlsx", mode="a") as book:
        RANKS.set_index(["order", "genus"]).to_excel(book, sheet_name="taxa")  # Merges cells.
    with pytest.raises(il.InputError, match=r"'data'.*'taxa'.*--sheet"):
        il.read_table("book.xlsx")
    with pytest.raises(il.InputError, match="Did you mean 'taxa'"):
        il.read_table("book.xlsx", sheet="Taxon")
    assert len(il.read_table("book.xlsx", sheet=1)) == len(MIXED)
    assert il.read_hierarchy("book.xlsx", sheet="taxa") == TAXONOMY


def test_numbers_in_a_sheet_name_the_same_elements_as_in_text():
    LEVELS["numbers"].to_excel("a.xlsx", index=False)
    LEVELS["numbers"].to_csv("a.csv", index=False)
    assert il.read_hierarchy("a.xlsx") == il.read_hierarchy("a.csv")


def test_a_stray_cell_in_the_far_corner_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save("far.xlsx")
    with pytest.raises(il.InputError, match="limit exceeded"):
        il.read_table("far.xlsx")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("x.npy", np.save),
        ("x.npz", lambda path, x: np.savez_compressed(path, x=x, rate=50, about={"rig": 3})),
        ("x.npz", lambda path, x: sparse.save_npz(path, sparse.csr_array(1.0 * x))),
        ("x.mat", lambda path, x: savemat(path, {"x": x, "rate": 50})),
        ("x.mat", lambda path, x: savemat(path, {"x": sparse.csc_array(1.0 * x)})),
        ("x.mat", save_v73),
        ("x.mat", lambda path, x: save_v73(path, sparse.csc_array(x))),
    ],
)
def test_arrays(name, save):
    save(name, BITS)
    assert_array_equal(il.read_table(name), BITS)
    assert_array_equal(il.read_table(name, drop=[0, 4]), BITS[:, 1:4])
    save(name, BITS.T)
    assert_array_equal(il.read_table(name, transpose=True), BITS)
    with pytest.raises(il.InputError, match="--transpose"):
        il.read_table(name)


def test_arrays_side_by_side():
    np.savez("a.npz", x=BITS, y=np.arange(40) % 3, trials=BITS.reshape(4, 10, 5), cue=[5, 6, 5, 7])
    assert list(il.read_table("a.npz", array=["x", "y"])) == [0, 1, 2, 3, 4, "y"]
    table = il.read_table("a.npz", array=["trials", "cue"], variable_axis=2)
    assert_array_equal(table, np.column_stack([BITS, np.repeat([5, 6, 5, 7], 10)]))
    with pytest.raises(il.InputError, match="'cue' has 4 rows"):
        il.read_table("a.npz", array=["x", "cue"])
    savemat("vectors.mat", dict(TABLES["pair"].items()))
    assert_frame_equal(il.read_table("vectors.mat"), TABLES["pair"])


def test_sparse_fractions_keep_their_zeros():
    sparse.save_npz("x.npz", sparse.csr_array(BITS / 2))
    table = il.read_table("x.npz")
    assert_array_equal(table, BITS / 2)
    assert_frame_equal(estimates(table).to_frame(), estimates(BITS).to_frame())


def test_a_sparse_raster_is_never_dense_as_floats():
    raster = sparse.random_array((100_000, 200), density=0.01, rng=0, format="csc").ceil()
    savemat("raster.mat", {"raster": raster})
    il.decompose(raster[:500, :5].tocsc(), max_order=2, n_resamples=2)  # Compiles.
    for load in (lambda: il.read_table("raster.mat"), lambda: raster):
        tracemalloc.start()
        il.decompose(load(), max_order=2, n_resamples=0, n_jobs=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 0.75 * 8 * 100_000 * 200


def test_a_linkage_from_matlab():
    matrix = linkage(np.random.default_rng(0).normal(size=(12, 2)), "average")
    savemat("z.mat", {"Z": matrix[:, :3] + [1, 1, 0], "points": np.ones((12, 2))})
    assert il.read_hierarchy("z.mat", array="Z") == il.Hierarchy.from_linkage(matrix)


def test_plink():
    header = "FID IID PAT MAT SEX PHENOTYPE rs1_A rs1_HET rs2_C\n"
    status = [-9, 0, *BITS[2:, 0] + 1]
    rows = [
        f"f{i % 4} p{i} 0 0 {i % 3} {status[i]} {x} {x} {y}\n"
        for i, (x, y) in enumerate(BITS[:, :2])
    ]
    with pytest.warns(il.ResultWarning, match="1 _HET column"):
        table = il.read_table(io.StringIO(header + "".join(rows)))
    assert table[["SEX", "PHENOTYPE"]].isna().sum().tolist() == [14, 2]
    assert list(estimates(table).treatments) == ["rs1_A", "rs2_C"]
    assert "6 PLINK sample columns" in estimates(table).notes[0]
    profile = estimates(table, target="PHENOTYPE", discrete="SEX")
    assert list(profile.treatments) == ["SEX", "rs1_A", "rs2_C", "PHENOTYPE"]


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def test_nothing_is_unpickled(tmp_path):
    objects = np.array([[Trap(), 1], [2, 3]], object)
    np.save("a.npy", objects)
    np.savez("b.npz", x=objects)
    np.savez("c.npz", x=objects, y=objects)
    (tmp_path / "d.npy").write_bytes(pickle.dumps(Trap()))
    for path in list(tmp_path.iterdir()):
        for reader in (il.read_table, il.read_hierarchy):
            with pytest.raises(il.InputError, match="never loaded"):
                reader(path)
    assert not (tmp_path / "sprung").exists()


def test_damaged_files_give_a_message(tmp_path):
    MIXED.to_excel("a.xlsx")
    MIXED.to_parquet("a.parquet")
    np.save("a.npy", BITS)
    np.savez("a.npz", x=BITS)
    savemat("a.mat", {"x": BITS})
    save_v73("b.mat", BITS)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-200])
    np.savez("wild.npz", format="csr", shape=(2, 2), data=[1], indices=[10**9], indptr=[0, 1, 1])
    for path in tmp_path.iterdir():
        with pytest.raises(il.InputError, match="may be damaged"):
            il.read_table(path)
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.csv", "a,b\n0,1\n")
    with pytest.raises(il.InputError, match="Unpack it"):
        il.read_table("a.zip")


def test_an_option_that_does_not_apply_is_refused():
    RANKS.to_csv("a.csv", index=False)
    with pytest.raises(il.InputError, match="--sheet is for workbook"):
        il.read_table("a.csv", sheet="taxa")
    with pytest.raises(il.InputError, match="--labels applies to no file"):
        il.read_hierarchy("a.csv", labels=["x"])
    with pytest.raises(il.InputError, match="--levels applies to no file"):
        il.read_hierarchy(io.StringIO("(a,b);"), levels="x")
