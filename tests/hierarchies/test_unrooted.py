"""Where an unrooted tree's Newick starts is an accident, and changes no result."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal

import infolevels as il
from tests.trees import newick, pruned, random_edges, read_all, regrafted


def related(n, rng, n_trees):
    edges = random_edges(n, rng)
    return [
        regrafted(edges, [f"t{rng.integers(n)}" for _ in range(2)], rng) for _ in range(n_trees)
    ]


def written(trees, rng):
    return read_all(newick(edges, rng) for edges in trees)


@pytest.mark.parametrize("n", [4, 5, 6, 8, 13, 40])
def test_one_tree_scores_1_from_any_node(n):
    rng = np.random.default_rng(n)
    first, *others = written([random_edges(n, rng)] * 8, rng)
    on_a_branch = read_all(["[&U]" + others[0].reroot("t1").to_newick().removeprefix("[&R]")])
    for other in [*others, *on_a_branch]:
        for align in ("auto", "depth"):
            found = il.compare(first, other, align=align)
            assert (found.ahmi, found.notes, found.a.to_nested()) == (1, (), found.b.to_nested())


@pytest.mark.parametrize("seed", range(12))
def test_no_rerooting_changes_a_comparison(seed):
    rng = np.random.default_rng(seed)
    a, b = related(int(rng.integers(6, 30)), rng, 2)
    b = pruned(b, "t1")[0] if seed % 2 else b
    options = {"common": True, "n_permutations": 9, "rng": 0}
    one, other = (il.compare(*written([a, b], rng), **options) for _ in range(2))
    assert (one.to_dict(), repr(one)) == (other.to_dict(), repr(other))
    for by in ("node", "element", "match"):
        assert_frame_equal(one.to_frame(by), other.to_frame(by), check_exact=True)


@pytest.mark.parametrize(("n_trees", "n_missing"), [(9, 0), (70, 0), (9, 1)])
@pytest.mark.parametrize("n", [8, 17])
def test_no_rerooting_changes_an_ensemble(n, n_trees, n_missing):
    rng = np.random.default_rng(n)
    trees = related(n, rng, n_trees)
    trees = [pruned(edges, f"t{rng.integers(n)}")[0] if n_missing else edges for edges in trees]
    one, other = (il.ensemble(written(trees, rng)) for _ in range(2))
    assert_allclose(one.distances, other.distances, atol=1e-12)
    assert one.headline == other.headline
    assert_frame_equal(one.node_statistics(), other.node_statistics())
    assert_frame_equal(one.coordinates(), other.coordinates(), atol=1e-8)
    assert_series_equal(one.instability(), other.instability())
    for threshold in (0, 0.5):
        assert one.consensus(threshold).to_newick() == other.consensus(threshold).to_newick()


def test_roots_count_as_the_files_or_the_user_say():
    rooted, elsewhere, unrooted = read_all(
        ["(a,(b,(c,(d,e))));", "(e,(d,(c,(b,a))));", "(a,b,(c,(d,e)));"]
    )
    assert (
        il.compare(rooted, elsewhere).ahmi < 1 == il.compare(rooted, elsewhere, rooted=False).ahmi
    )
    mixed = il.compare(elsewhere, unrooted)
    assert mixed.ahmi == 1 and "--outgroup" in mixed.notes[0]
    assert il.compare(elsewhere, unrooted, rooted=True).ahmi < 1
    with pytest.warns(il.ResultWarning, match="as it is written"):
        assert il.ahmi(elsewhere, unrooted) < 1
    with pytest.raises(il.InputError, match="rooted must be"):
        il.compare(rooted, rooted, rooted="yes")


def test_lengths_and_labels_stay_with_their_branches():
    (tree,) = read_all(["(a:1,b:2,(c:3,(d:4,((e:5,f:6)70:7,g:8)80:9)X:10)90:11);"])
    center = il.compare(tree, tree).a
    nodes = center.nodes()[1:]
    found = {"".join(center.members(v)): (own.label, own.length) for v, own in nodes.iterrows()}
    assert (found["ab"], found["abc"], found["efg"]) == (("90", 11), ("all but X", 10), ("80", 9))
    assert nodes["length"].sum() == 66


def test_a_taxonomy_with_one_large_group_against_its_unrooted_tree():
    (tree,) = read_all(["[&U](a,(b,c,d,e,f),g);"])
    found = il.compare(tree, [[[x] for x in "bcdef"], [["a"], ["g"]]])
    assert found.ahmi == 1
    assert il.compare(tree, [list("bcdef"), ["a", "g"]]).b.to_nested() == [
        ["a", "g"],
        list("bcdef"),
    ]


def test_an_unmarked_tree_with_a_polytomy_gets_a_note():
    trees = read_all(["(a,b,(c,(d,(e,f,g))));", "(e,f,g,(d,(c,(a,b))));"])
    assert "--unrooted" in il.compare(*trees).notes[0]
    assert il.compare(*trees, rooted=False).ahmi == 1
