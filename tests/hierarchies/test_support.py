"""Supports, the consensus, the map and the elements that move, against DendroPy and by hand."""

import io
from itertools import combinations

import dendropy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

import infolevels as il
from infolevels.hierarchies.ensemble import distances, scaling
from tests.trees import newick, pruned, random_edges, read_all, regrafted, resamples


def clades(tree):
    return [frozenset(tree.members(node)) for node in range(tree.n_nodes)]


def splits(tree, supports):
    """Each by its side without the first tip."""
    tips = frozenset(tree.elements)
    sides = (side if min(tips) not in side else tips - side for side in clades(tree))
    return {
        s: share for s, share in zip(sides, supports, strict=True) if 1 < len(s) < len(tips) - 1
    }


def assert_as_dendropy(trees, theirs):
    def by_side(tree):
        tips = frozenset(tip.taxon.label for tip in tree.leaf_node_iter())
        for node in tree.internal_nodes(exclude_seed_node=True):
            side = frozenset(tip.taxon.label for tip in node.leaf_iter())
            if 1 < len(side) < len(tips) - 1:
                yield side if min(tips) not in side else tips - side, node

    group, frequencies = il.ensemble(trees), theirs.split_distribution()
    expected = {side: node.support for side, node in by_side(theirs.consensus(min_freq=0.500001))}
    consensus = group.consensus()
    assert splits(consensus, consensus.nodes()["support"]) == pytest.approx(expected)
    (again,) = read_all([consensus.to_newick()])
    assert splits(again, again.nodes()["label"].astype(float)) == pytest.approx(expected, abs=1e-4)
    center = by_side(theirs[group.center_index])
    expected = {side: frequencies[node.edge.bipartition.split_bitmask] for side, node in center}
    assert splits(group.center, group.node_statistics()["support"]) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_supports_and_the_consensus_are_dendropys(seed):
    texts = resamples(30, 12 + seed, 2, np.random.default_rng(seed))
    assert_as_dendropy(read_all(texts), dendropy.TreeList.get(data="".join(texts), schema="newick"))


@pytest.mark.parametrize("name", ["cetaceans.raxml.bootstraps.trees", "pythonidae.mb.run1.t"])
def test_public_trees_too(shared, name):
    path, options = shared / "hierarchies" / name, {"preserve_underscores": True}
    theirs = dendropy.TreeList.get(path=path, schema="nexus", rooting="force-unrooted", **options)
    assert_as_dendropy(il.read_hierarchies(path), theirs)


def test_a_clade_in_28_percent_of_the_trees():
    common = "(((a,b),c),(d,e));", "(((a,c),b),(d,e));", "(((b,c),a),(d,e));", "((a,b,c),(d,e));"
    trees = read_all(np.repeat(common, [28, 25, 24, 23]))
    greedy = il.ensemble(trees).consensus(0)
    assert (
        dict(zip(clades(greedy), greedy.nodes()["support"], strict=True))[frozenset("ab")] == 0.28
    )
    assert greedy == trees[0]
    assert il.ensemble(trees).consensus() == il.ensemble(trees).consensus(1) == trees[-1]


@pytest.mark.parametrize("rooted", [True, False])
@pytest.mark.parametrize("n_missing", [0, 2])
@pytest.mark.parametrize("seed", range(3))
def test_supports_and_distances_by_their_definitions(seed, n_missing, rooted):
    rng = np.random.default_rng(seed)
    edges, texts = random_edges(15, rng), []
    for _ in range(12):
        own = regrafted(edges, [f"t{tip}" for tip in rng.integers(15, size=3)], rng)
        for tip in rng.choice(15, n_missing, replace=False):
            own = pruned(own, f"t{tip}")[0]
        texts.append(newick(own, rng))
    trees = read_all(texts)
    group, all_clades = il.ensemble(trees, rooted=rooted), [*map(clades, trees)]
    for clade, (_, row) in zip(
        clades(group.center), group.node_statistics().iterrows(), strict=True
    ):
        held, transfers = [], []
        for tree, its_clades in zip(trees, all_clades, strict=True):
            tips = frozenset(tree.elements) & frozenset(group.center.elements)
            own, others = clade & tips, [other & tips for other in its_clades]
            smaller = min(len(own), len(tips - own))
            if len(own) > 1 and smaller > (not rooted):
                held.append(own in others or (not rooted and tips - own in others))
                moves = min(min(len(own ^ other), len(tips - (own ^ other))) for other in others)
                transfers.append(1 - moves / (smaller - 1) if smaller > 1 else held[-1])
        assert row["support"] == pytest.approx(np.mean(held or [1]))
        assert row["transfer_support"] == pytest.approx(np.mean(transfers or [1]))
    for align in ("size", "depth"):
        options = {"rooted": rooted, "align": align, "common": True}
        expected = [il.compare(a, b, **options).hvi for a, b in combinations(trees[:6], 2)]
        assert_allclose(
            squareform(il.ensemble(trees[:6], **options).distances), expected, atol=1e-12
        )


@pytest.mark.parametrize("n", [4, 16, 45, 300])
@pytest.mark.parametrize("rooted", [True, False])
def test_trees_side_by_side_have_the_distances_of_single_pairs(n, rooted, monkeypatch):
    rng = np.random.default_rng(n)
    trees = read_all(resamples(9, n, 5, rng))
    unsplit = il.Hierarchy.from_labels(rng.integers(3, size=n), trees[0].elements)
    walked = il.ensemble([*trees, unsplit], rooted=rooted).distances
    monkeypatch.setattr(distances, "MIN_TREES_SIDE_BY_SIDE", 2)
    monkeypatch.setattr(distances, "TREES_AT_ONCE", 4)
    assert_allclose(il.ensemble([*trees, unsplit], rooted=rooted).distances, walked, atol=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_a_rogue_tip_moves_most(seed):
    rng = np.random.default_rng(seed)
    edges, rogue = random_edges(n := 10 + 8 * seed, rng), f"t{seed}"
    moved = ([rogue, f"t{rng.integers(n)}"] for _ in range(40))
    group = il.ensemble(read_all(newick(regrafted(edges, tips, rng), rng) for tips in moved))
    assert group.instability().index[0] == rogue
    assert repr(rogue) in group.summary().sections[-1].caption


def test_the_greedy_consensus_is_resolved_and_holds_the_majority():
    group = il.ensemble(read_all(resamples(40, 20, 6, np.random.default_rng(0))))
    greedy, majority = (splits(c, c.nodes()["support"]) for c in map(group.consensus, (0, 0.5)))
    assert majority.items() < greedy.items() and len(greedy) == 17
    with pytest.raises(il.InputError, match="share from 0 to 1"):
        group.consensus(50)


def test_a_consensus_of_levels_keeps_their_names_and_one_of_trees_their_lengths():
    labels = [list("xxxyyz"), list("xxxyyy"), list("xxxzyy"), list("xxxyyz")]
    consensus = il.ensemble(list(map(np.array, labels))).consensus()
    assert (consensus.to_nested(), consensus.nodes()["label"][1]) == ([[0, 1, 2], [3, 4, 5]], "x")
    trees = read_all(["((a:1,b:1):1,c:1);", "((a:3,b:1):2,c:1);", "((a:2,c:1):9,b:1);"])
    assert il.ensemble(trees).consensus().to_newick().endswith("((a:2.0,b:1.0)0.6667:1.5,c:1.0);")


def test_gene_trees_with_no_tip_in_common():
    rng = np.random.default_rng(0)
    edges = random_edges(8, rng)
    group = il.ensemble(read_all(newick(pruned(edges, f"t{tip}")[0], rng) for tip in range(8)))
    assert not group.distances.any() and "each pair was compared" in group.notes[0]
    assert group.instability().tolist() == [0] * 8
    assert group.consensus() == group.center
    with pytest.raises(il.InputError, match="share under 2"):
        il.ensemble([[[1], [2]], [[2], [3]]], common=True)


@pytest.mark.parametrize("n_landmarks", [1000, 10])
def test_the_map_of_points_in_a_plane_is_that_plane(n_landmarks, monkeypatch):
    monkeypatch.setattr(scaling, "MAX_LANDMARKS", n_landmarks)
    apart = pdist(np.random.default_rng(0).normal(size=(40, 2)))
    assert_allclose(pdist(scaling.coordinates(squareform(apart))), apart)


def test_burn_in():
    texts = resamples(101, 6, 1, np.random.default_rng(0))
    kept = il.read_hierarchies(io.StringIO("".join(texts)), burn_in=0.25)
    assert kept == read_all(texts[25:])
    with pytest.raises(il.InputError, match="share of the trees"):
        il.read_hierarchies(io.StringIO(texts[0]), burn_in=25)


def test_a_consensus_keeps_a_tip_that_one_tree_lacks():
    trees = read_all(["[&U]((a,b),(c,d),(e,f));", *4 * ["[&U]((a,b),(c,d),(e,(f,g)));"]])
    group = il.ensemble(trees)
    assert len(group.center) == len(group.consensus()) == 7


def test_supports_replace_a_programs_node_names_and_survive_rerooting():
    trees = read_all(["((a,b)N1,c,(d,e)N2);", "((a,b)N2,d,(c,e)N1);", "((a,c)N1,b,(d,e)N3);"])
    rooted = il.ensemble(trees).consensus().reroot("d")
    nodes = rooted.nodes()
    expected = dict.fromkeys([frozenset("de"), frozenset("cde")], 2 / 3)
    assert splits(rooted, nodes["support"]) == expected
    assert set(splits(rooted, nodes["label"]).values()) == {"0.6667"}
