"""What the calls take in place of a Hierarchy."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_mutual_info_score

import infolevels as il

POINTS = np.random.default_rng(0).normal(size=(30, 2))
MATRIX = linkage(POINTS, "ward")
TREE = il.Hierarchy.from_linkage(MATRIX)
CHILDREN = AgglomerativeClustering().fit(POINTS).children_
R_MERGE = np.where(CHILDREN < 30, -1 - CHILDREN, CHILDREN - 29)
COARSE, FINE = (fcluster(MATRIX, k, "maxclust") for k in (3, 7))


@pytest.mark.parametrize(
    "merges", [MATRIX, CHILDREN, R_MERGE, pd.DataFrame(MATRIX), MATRIX.tolist(), R_MERGE.tolist()]
)
def test_a_matrix_of_merges_is_a_dendrogram(merges):
    result = il.compare(merges, TREE)
    assert (result.a, result.align) == (TREE, "size")
    assert il.hmi(merges, TREE) == il.hmi(TREE, TREE)
    assert not il.ensemble([merges, TREE]).distances.any()


@pytest.mark.parametrize("kind", [np.array, np.float64, pd.Series, pd.Categorical])
def test_a_vector_is_labels(kind):
    assert il.ahmi(kind(COARSE), FINE) == pytest.approx(adjusted_mutual_info_score(COARSE, FINE))


def test_a_series_names_its_elements():
    assert il.compare(pd.Series(["x", "y", "x"], list("abc")), [["a", "c"], ["b"]]).ahmi == 1


@pytest.mark.parametrize(
    "lists", [np.arange(40).reshape(20, 2).tolist(), [[1, 3], [2, 4]], [[0, 1, 4], [2, 3, 5]]]
)
def test_nested_lists_that_could_be_merges_stay_nested_lists(lists):
    assert il.compare(lists, lists).a.to_nested() == lists


def test_a_long_list_of_merges_is_pointed_out():
    with pytest.warns(il.ResultWarning, match="from_children"):
        il.hierarchical_entropy(CHILDREN.tolist())


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.column_stack([COARSE, FINE]), "from_labels"),
        (pd.DataFrame({"coarse": COARSE, "fine": FINE}), "from_labels"),
        (np.arange(30).reshape(3, 10), "from_nested"),
        (MATRIX[1:], "no whole linkage"),
        (POINTS[:, 0], "fractions"),
        (COARSE.tolist(), "from_labels"),
        ([COARSE, FINE], "from_labels"),
    ],
)
def test_anything_else_is_refused_with_the_call_to_use(value, message):
    with pytest.raises(il.InputError, match=message):
        il.compare(value, TREE)


def test_one_matrix_is_no_ensemble():
    with pytest.raises(il.InputError, match="not a list of hierarchies"):
        il.ensemble(CHILDREN)
