import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import AgglomerativeClustering

import infolevels as il
from infolevels import Hierarchy
from tests.reference.hierarchies import relabelled
from tests.trees import chain, random_pair

nested = Hierarchy.from_nested
POINTS = np.random.default_rng(0).normal(size=(40, 3))


@pytest.mark.parametrize("seed", range(10))
def test_round_trips(seed):
    lists = random_pair(seed)[0]
    tree = nested(lists)
    assert tree.to_nested() == lists
    assert Hierarchy.from_labels(tree.to_labels()) == tree
    assert pickle.loads(pickle.dumps(tree)) == tree


def test_equality_is_of_the_partitions():
    assert nested([[1, 2], [3]]) == nested([[[3]], [2, 1]])
    assert hash(nested([[1, 2], [3]])) == hash(nested([[[3]], [2, 1]]))
    for other in ([[1, 3], [2]], [[[1, 2], [3]]], [[[1], [2]], [3]], [[1, 2], [4]], [[1, 2]]):
        assert nested([[1, 2], [3]]) != nested(other)


def test_it_cannot_be_changed():
    tree = nested([[1], [2]])
    with pytest.raises(ValueError, match="read-only"):
        tree.tree.order[0] = 1
    with pytest.raises(AttributeError):
        tree.elements = None


def as_containers(node, kind):
    return kind([as_containers(x, kind) if isinstance(x, list) else x for x in node])


@pytest.mark.parametrize(
    "name", [lambda i: i + 1, "e{}".format, lambda i: divmod(i, 5), lambda i: (i, str(i))]
)
def test_the_kind_of_element_does_not_matter(name):
    a, b = random_pair(3, n=20)
    names = [name(i) for i in range(20)]
    assert il.ahmi(relabelled(a, names), relabelled(b, names)) == il.ahmi(a, b)


def test_the_kind_of_container_does_not_matter():
    lists = random_pair(3)[0]
    assert nested(as_containers(lists, tuple)) == nested(lists)
    for blocks in ([(0, 1), (2, 3)], [{0, 1}, range(2, 4)], np.array([[0, 1], [2, 3]])):
        assert nested(blocks) == nested([[0, 1], [2, 3]])
    assert len(nested([[(0, 1)], [(2, 3)]], tuples_are_elements=True)) == 2


def test_a_label_is_local_to_its_parent():
    rows = [["A", "uncultured"], ["A", "x"], ["B", "uncultured"], ["B", "uncultured"]]
    expected = nested([[[0], [1]], [[2, 3]]])
    assert Hierarchy.from_labels(rows) == Hierarchy.from_paths(map(";".join, rows)) == expected


def test_an_element_stops_at_its_last_named_rank():
    lineages = {"a": "f__F;g__;s__", "b": "f__F; g__; s__", "c": "f__F;g__G;s__", "d": "f__H;;s__S"}
    expected = [[["c"], ["a", "b"]], [[["d"]]]]
    assert Hierarchy.from_paths(lineages).to_nested() == expected
    table = pd.DataFrame([text.split(";") for text in lineages.values()], index=list(lineages))
    assert (
        Hierarchy.from_labels(table)
        == Hierarchy.from_labels(table.replace("", None))
        == nested(expected)
    )


def test_levels_may_run_finest_first():
    leaves = np.random.default_rng(0).integers(27, size=200)
    columns = np.column_stack([leaves // 9, leaves // 3, leaves])
    tree = Hierarchy.from_labels(columns)
    assert Hierarchy.from_labels(columns[:, ::-1]) == tree
    assert Hierarchy.from_labels(columns[:, ::-1], finest_first=False) != tree
    # Many modules, most of them with one part, are not finest first.
    local = np.column_stack([leaves, (leaves < 5) * np.arange(200) % 2])
    assert Hierarchy.from_labels(local) == Hierarchy.from_labels(local, finest_first=False)


@pytest.mark.parametrize(
    "rows",
    [
        [["A", "a1"], ["A", None], ["B", "b1"], ["B", None], ["C", None]],
        [[i // 10, int(i < 8)] for i in range(60)],
    ],
)
def test_sparse_lower_levels_are_not_taken_for_upper_ones(rows):
    assert Hierarchy.from_labels(rows) == Hierarchy.from_paths(rows)


def test_finest_first_with_unnamed_ranks():
    rows = [["a1", "A"], [None, "A"], ["b1", "B"], [None, "B"], [None, "C"]]
    assert Hierarchy.from_labels(rows) == Hierarchy.from_paths(row[::-1] for row in rows)


def test_parents():
    assert Hierarchy.from_parents([3, 3, 4, 4, -1]).to_nested() == [[2], [[0], [1]]]
    assert Hierarchy.from_parents([0, 0, 0], "xy").to_nested() == [["x"], ["y"]]


def test_blocks():
    blocks = [[4, 4, 1, 0], [1, 0, -1, -1, 0], [0, 0], [0]]
    assert Hierarchy.from_blocks(blocks) == nested([[[0, 1], [2]], [[3]]])


def test_the_three_forms_of_a_dendrogram_agree():
    matrix = linkage(POINTS, "ward")
    model = AgglomerativeClustering(compute_distances=True).fit(POINTS)
    merge = np.where(matrix[:, :2] < 40, -1 - matrix[:, :2], matrix[:, :2] - 39)
    tree = Hierarchy.from_linkage(matrix)
    assert tree == Hierarchy.from_children(model.children_, heights=model.distances_)
    assert tree == Hierarchy.from_hclust(merge)
    assert tree.n_nodes == 79


def test_equal_heights_make_one_node():
    matrix = [[0, 1, 0.3, 2], [2, 5, 0.1 + 0.2, 3], [3, 4, 0.3, 2], [6, 7, 1, 5]]
    tree = Hierarchy.from_linkage(matrix)
    assert tree == nested([[[0], [1], [2]], [[3], [4]]])
    assert tree.cut(n_clusters=4) == nested([[0, 1, 2], [3], [4]])
    assert Hierarchy.from_linkage(linkage(np.zeros((4, 1)))) == nested([[0], [1], [2], [3]])


@pytest.mark.parametrize("method", ["average", "single", "centroid"])
def test_cuts_agree_with_scipy(method):
    matrix = linkage(POINTS, method)
    tree, heights = Hierarchy.from_linkage(matrix), np.quantile(matrix[:, 2], [0.9, 0.6, 0.3])
    flat = np.transpose([fcluster(matrix, height, "distance") for height in heights])
    assert tree.cut(heights=heights[::-1]) == Hierarchy.from_labels(flat)
    assert tree.cut(n_clusters=[7, 2, 40]).to_labels().nunique().tolist() == [2, 7, 40]
    assert (np.diff(matrix[:, 2]) < 0).any() == (method == "centroid")


def test_restricting_keeps_depths_only_where_they_mean_something():
    assert nested([[[1], [2]], [3]]).restrict([1, 2]).to_nested() == [[[1], [2]]]
    assert chain(5).restrict([0, 1, 3]) == nested([[[0], [1]], [3]])


def test_rerooting():
    ladder = nested([["a"], [["b"], [["c"], [["d"], ["e"]]]]])
    assert ladder.reroot("e") == nested([["e"], [["d"], [["c"], [["a"], ["b"]]]]])
    assert ladder.reroot(["a", "b"]) == nested([[["a"], ["b"]], [["c"], [["d"], ["e"]]]])
    assert ladder.reroot("c").reroot("a") == ladder.reroot("a") == ladder


def self_containing():
    lists = [[1]]
    lists.append(lists)
    return lists


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nested([]), "no elements"),
        (lambda: nested([[1, 2], [2, 3]]), "more than once: 2"),
        (lambda: nested([1, [2, 3]]), r"Write \[1\]"),
        (lambda: nested("(a,b);"), "read_hierarchy"),
        (lambda: nested([[{}], [1]]), "hashable"),
        (lambda: nested(self_containing()), "inside itself"),
        (lambda: Hierarchy.from_labels([0, 1], ["a"]), "1 names for 2"),
        (lambda: Hierarchy.from_parents([-1, 2, 1, 0]), "cycle"),
        (lambda: Hierarchy.from_parents([-1, -1]), "exactly one"),
        (lambda: Hierarchy.from_linkage(POINTS), "4 columns"),
        (lambda: Hierarchy.from_linkage(linkage(POINTS)[1:]), "one tree"),
        (lambda: Hierarchy.from_blocks([[0, 5], [0]]), "finest first"),
        (lambda: nested([[1], [2]]).cut(n_clusters=2), "dendrogram"),
        (lambda: chain(5).cut(heights=1), "made with them"),
        (lambda: chain(5).cut(n_clusters=6), "cannot make 6"),
        (lambda: chain(5).reroot([0, 4]), "No branch"),
        (lambda: chain(3, {0: "a", 1: "b", 2: "c"}), "as a list"),
        (lambda: Hierarchy.from_paths(pd.DataFrame({"a": [1, 2]})), "from_labels"),
        (lambda: Hierarchy.from_paths([[[1]], [[2]]]), "not a list"),
        (lambda: Hierarchy.from_parents([[0], [1, 2]]), "node numbers"),
        (lambda: Hierarchy.from_blocks(5), "whole numbers"),
        (lambda: Hierarchy.from_children([[0, 1]], heights=["a"]), "one height"),
        (lambda: chain(5).restrict(3), "list of elements"),
        (lambda: chain(5).members(1.5), "whole number"),
        (lambda: chain(5).reroot(9), "Unknown element 9"),
        (lambda: chain(20_000).to_labels(), "too many labels"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(il.InputError, match=message):
        call()


def test_finest_first_with_a_few_strays():
    leaves = np.random.default_rng(0).integers(27, size=300)
    columns = np.column_stack([leaves // 9, leaves // 3, leaves])
    columns[:10, 2] = 99  # "uncultured", under several parents
    assert Hierarchy.from_labels(columns[:, ::-1]) == Hierarchy.from_labels(columns)
