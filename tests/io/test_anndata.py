"""AnnData, as a file and in memory."""

import gzip
import io
import tracemalloc

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse

import infolevels as il
from infolevels.data.prepare import prepare
from infolevels.io.options import TableFileOptions
from infolevels.io.recognition import format_of
from infolevels.io.source import Source
from tests.cells import COUNTS, GENES, cells, write_h5ad
from tests.tables import estimates


@pytest.fixture(params=["file", "backed", "memory", "gzipped"])
def given_as(request, tmp_path):
    def convert(adata):
        if request.param == "memory":
            return adata
        path = write_h5ad(adata, tmp_path / "cells.dat")
        if request.param == "gzipped":
            return io.BytesIO(gzip.compress(path.read_bytes()))
        return path if request.param == "file" else anndata.read_h5ad(path, backed="r")

    return convert


@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_genes_are_the_variables_and_obs_is_read_by_name(given_as, store, monkeypatch):
    monkeypatch.setattr("infolevels.data.cells.CELLS_AT_ONCE", 500)
    adata = cells(store(COUNTS))
    table = il.read_table(given_as(adata), keep=["*", "cluster"], drop=["LYZ", "depth"])
    assert list(table) == ["CD3", "CD4", "MS4A1", "cluster"]
    assert_array_equal(table.iloc[:, :3], COUNTS[:, [0, 1, 3]])
    assert table.index.tolist() == adata.obs_names.tolist()
    assert table["cluster"].dtype == "category"
    assert table["cluster"].tolist() == adata.obs["cluster"].tolist()


@pytest.mark.parametrize(
    ("layer", "names", "values"),
    [
        ("halved", GENES, COUNTS / 2),
        ("raw", [*GENES, "XIST"], np.column_stack([COUNTS, COUNTS[:, 0]])),
        ("X_pca", ["X_pca_1", "X_pca_2"], -COUNTS[:, :2]),
        ("proteins", ["CD8"], COUNTS[:, 3:]),
    ],
)
def test_other_matrices(given_as, layer, names, values):
    table = il.read_table(given_as(cells()), layer=layer)
    assert list(table) == names
    assert_array_equal(table, values)


@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix])
def test_obs_columns_take_roles(store):
    adata = cells(store(COUNTS))
    roles = {"target": "cluster", "given": ["batch"], "groups": "donor", "weights": "copies"}
    frame = pd.concat([adata.to_df(), adata.obs.drop(columns="depth")], axis=1)
    found, expected = (estimates(data, **roles) for data in (adata, frame))
    assert_frame_equal(found.by_variable(), expected.by_variable())
    assert estimates(adata).by_variable().index.tolist() == GENES
    assert estimates(adata[:200], target="CD4").by_variable().index.tolist() == [
        gene for gene in GENES if gene != "CD4"
    ]


def test_a_large_matrix_is_coded_in_bulk(monkeypatch):
    expected = estimates(cells(), target="cluster").by_variable()
    monkeypatch.setattr("infolevels.data.bulk.MIN_CELLS", 0)
    assert_frame_equal(estimates(cells(), target="cluster").by_variable(), expected)


def test_genes_that_are_left_out_are_never_dense(tmp_path):
    matrix = sparse.random_array((4000, 10_000), density=0.002, rng=0, format="csr")
    path = write_h5ad(anndata.AnnData(sparse.csr_matrix(matrix)), tmp_path / "wide.h5ad")
    tracemalloc.start()
    table = il.read_table(path, keep="1?")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(table, matrix[:, 10:20].toarray())
    assert peak < 4000 * 10_000 / 2


def test_repeated_gene_symbols_are_numbered():
    adata = cells()
    adata.var_names = ["A", "B", "A", "A"]
    assert list(il.read_table(adata)) == ["A", "B", "A-1", "A-2"]


def test_obs_holds_the_levels(tmp_path):
    adata = cells()
    source = Source.of(write_h5ad(adata, tmp_path / "cells.h5ad"))
    obs = format_of(source).read_levels(source, TableFileOptions()).frame
    levels = ["batch", "donor"]
    assert il.Hierarchy.from_labels(obs[levels]) == il.Hierarchy.from_labels(adata.obs[levels])
    with pytest.raises(il.InputError, match=r"adata\.obs\[\[.*'cluster'"):
        il.Hierarchy.from_labels(adata)


def test_a_file_from_before_encodings_were_marked(tmp_path):
    with h5py.File(tmp_path / "old.h5ad", "w") as file:
        file["X"] = COUNTS[:3]
        file["obs"] = np.array([(b"a", 1), (b"b", 2), (b"c", 1)], [("index", "S1"), ("n", int)])
        file["var"] = np.array([(gene,) for gene in GENES], [("index", "S5")])
    assert il.read_table(tmp_path / "old.h5ad", keep=["CD3", "n"]).to_dict("list") == {
        "CD3": COUNTS[:3, 0].tolist(),
        "n": [1, 2, 1],
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layer": "halve"}, "Did you mean 'halved'"),
        ({"transpose": True}, "a row for each cell"),
        ({"sheet": "a"}, "is AnnData"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(il.InputError, match=message):
        il.read_table(cells(), **options)


def test_a_name_of_both_a_gene_and_an_annotation_is_refused():
    adata = cells()
    adata.obs["CD4"] = adata.obs["batch"]
    assert list(il.read_table(adata, keep="CD*")) == ["CD3", "CD4"]
    with pytest.raises(il.InputError, match="'CD4' names a variable, and also"):
        il.read_table(adata, keep="CD4")
    with pytest.raises(il.InputError, match="More than one column is named 'CD4'"):
        estimates(adata, target="CD4")


def test_without_x_the_layers_are_listed(given_as):
    adata = cells()
    adata.X = None
    with pytest.raises(il.InputError, match=r"no X\. Choose from 'halved'"):
        il.read_table(given_as(adata))


def test_a_damaged_file_and_a_missing_extra(tmp_path, monkeypatch):
    path = write_h5ad(cells(), tmp_path / "cells.h5ad")
    with pytest.raises(il.InputError, match="may be damaged"):
        il.read_table(io.BytesIO(path.read_bytes()[:-500]))
    monkeypatch.setattr("infolevels._core.errors.find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r'pip install "infolevels\[cells\]"'):
        il.read_table(path)


def test_the_public_blood_cells(shared):
    path = shared / "cells" / "pbmc68k_reduced.h5ad"
    assert_array_equal(il.read_table(path), anndata.read_h5ad(path).X)


def test_a_word_for_a_gap_that_anndata_made_a_category(tmp_path):
    with pd.option_context("future.infer_string", False):
        obs = pd.DataFrame({"sex": 20 * ["M", "F", "NA"]}, [f"c{i}" for i in range(60)])
        anndata.AnnData(np.eye(60, 2), obs).write_h5ad(path := tmp_path / "cells.h5ad")
    assert il.read_table(path, keep="sex")["sex"].isna().sum() == 20
    assert not il.read_table(path, keep="sex", verbatim="sex")["sex"].hasnans
    assert prepare(anndata.read_h5ad(path), target="sex").total == 40
