"""Which columns of a table are taken for levels."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import infolevels as il

N = 48
rng, ROW = np.random.default_rng(0), np.arange(N)
NAMES = pd.Index([f"e{i}" for i in ROW], name="id")
RANKS = pd.DataFrame(
    {"phylum": [f"P{i // 16}" for i in ROW], "genus": [f"G{i // 4}" for i in ROW]}, NAMES
)
TAXONOMY = il.Hierarchy.from_labels(RANKS)
CLUSTERINGS = np.column_stack([ROW // 24, ROW // 8, ROW // 4])


def as_text(table):
    return il.read_hierarchy(io.StringIO(table.to_csv()))


def as_parquet(table):
    return il.read_hierarchy(io.BytesIO(table.to_parquet()))


def as_workbook(table):
    table.to_excel(file := io.BytesIO())
    return il.read_hierarchy(io.BytesIO(file.getvalue()))


@pytest.fixture(params=[as_text, as_parquet, as_workbook])
def read(request):
    return request.param


@pytest.mark.parametrize(
    "values",
    [
        0.5 + ROW / 100,
        rng.integers(1, 11, N) / 10,
        rng.integers(10, 40, N) / 10,
        rng.normal(size=N),
        rng.permutation(5000)[:N],
        rng.integers(20, 30, N),
        rng.poisson(4, N),
        [f"{x:.1f}%" for x in rng.uniform(90, 100, N)],
    ],
    ids=[
        "hundredths",
        "tenths",
        "tenths above 1",
        "reals",
        "reads",
        "ages",
        "small counts",
        "percentages",
    ],
)
def test_a_measurement_is_left_out(read, values):
    with pytest.warns(il.ResultWarning, match="'score' as measurements"):
        assert read(RANKS.assign(score=values)) == TAXONOMY


@pytest.mark.parametrize(
    "levels",
    [
        {"top": ROW // 16, "sub": ROW // 4},
        {"top": ROW // 16 + 1, "sub": ROW // 4 % 4 + 1},
        {"top": ROW // 16 + 1, "sub": ROW // 16 + 1 + (ROW // 4 % 4 + 1) / 10},
        {"top": [f"L{i}" for i in ROW // 16], "sub": ROW // 16 + (ROW // 4 % 4 * 2 + 2) / 10},
        {"top": ROW // 16 * 977 + 1224, "sub": ROW // 4 * 313 + 9606},
        {"top": ROW // 16, "sub": pd.Categorical(ROW // 4 * 7 + 100)},
    ],
    ids=["numbered", "within parents", "sub-clusters", "sublineages", "taxon ids", "categorical"],
)
@pytest.mark.filterwarnings("ignore:The levels .* do not nest")
def test_numbers_that_are_labels(read, levels):
    assert read(pd.DataFrame(levels, NAMES)) == TAXONOMY


@pytest.mark.parametrize(
    "matrix",
    [
        squareform(pdist(rng.normal(size=(N, 2)))).round(2),
        squareform(pdist(rng.integers(2, size=(N, 6)), "cityblock")).astype(int),
        rng.poisson(2, (N, 8)),
        rng.integers(2, size=(N, 8)),
        rng.poisson(200, (N, 3)),
        rng.normal(size=(N, 3)).round(1),
    ],
    ids=["distances", "whole distances", "small counts", "presence", "counts", "reals"],
)
def test_a_matrix_of_measurements_is_refused(read, matrix):
    with pytest.raises(il.InputError, match=r"distances|measurements"):
        read(pd.DataFrame(matrix, NAMES, NAMES[: matrix.shape[1]].rename(None)))


def test_unrelated_labels_among_metadata_are_not_levels(read):
    table = RANKS.assign(batch=rng.choice(list("xyz"), N), score=rng.random(N))
    with pytest.raises(il.InputError, match=r"'genus', 'batch' do not nest.*--levels"):
        read(table)


@pytest.mark.parametrize(
    "names",
    [
        ["leiden_0.25", "leiden_1", "leiden_10"],
        ["leiden_res0_25", "leiden_res0_5", "leiden_res1"],
        ["leiden_res_0.02", "leiden_res_0.50", "leiden_res_2.00"],
        ["louvain_r0.5", "louvain_r1", "louvain_r1.5"],
        ["leiden_0p5", "leiden", "leiden_2p0"],
        ["leiden-05", "leiden-08", "leiden-1"],
        ["RNA_snn_res.5e.05", "RNA_snn_res.1e-04", "RNA_snn_res.0.8"],
        ["res.0.5", "seurat_clusters", "res.2"],
        ["Resolution 0.1", "Resolution 0.6", "Resolution 1"],
        ["X0.1", "X0.5", "X1"],
        ["K2", "K6", "K12"],
        ["sc3_2_clusters", "sc3_6_clusters", "sc3_12_clusters"],
    ],
    ids=lambda names: names[0],
)
def test_every_resolution_is_taken_in_order(names):
    table = pd.DataFrame(CLUSTERINGS, NAMES, names).iloc[:, [1, 2, 0]]
    table = table.assign(n_genes=rng.integers(500, 3000, N), phase=rng.choice(["G1", "S"], N))
    with pytest.warns(il.ResultWarning, match="left out 'n_genes', 'phase'\\."):
        assert as_text(table) == il.Hierarchy.from_labels(CLUSTERINGS, NAMES)


def test_seurats_copy_of_a_clustering_is_not_a_further_level():
    table = pd.DataFrame(CLUSTERINGS, NAMES, ["res.0.1", "res.0.5", "res.1"])
    with pytest.warns(il.ResultWarning, match="left out 'seurat_clusters'"):
        assert as_text(table.assign(seurat_clusters=table["res.0.5"])).depth == 3
