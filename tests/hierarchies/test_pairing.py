"""Which levels `compare` and `ensemble` set against each other."""

import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import adjusted_mutual_info_score

import infolevels as il
from infolevels import Hierarchy
from infolevels._kernels.partitions import best_pairs

ROW = np.arange(96)
RANKS = pd.DataFrame(
    {rank: [f"{rank[0]}__{i}" for i in ROW // size] for rank, size in
     {"domain": 96, "phylum": 48, "class": 16, "order": 8, "family": 2}.items()}
)  # fmt: skip


def ranks(*names):
    return Hierarchy.from_labels(RANKS[list(names or RANKS)])


def random_levels(n, branching, rng):
    return Hierarchy.from_labels(
        rng.integers(branching, size=(n, len(branching))), finest_first=False
    )


def test_a_domain_that_all_share_is_no_level():
    found = il.compare(ranks(), ranks("phylum", "class", "order", "family"))
    assert (found.ahmi, found.levels_left_over) == (1, ([], []))
    assert found.level_pairs == [(2, 1), (3, 2), (4, 3), (5, 4)]
    assert "agree at every level" in found.headline
    assert il.compare(found.a, found.b, align="depth").ahmi == il.ahmi(found.a, found.b) < 0.1


def test_a_missing_top_rank_is_named():
    lineages = Hierarchy.from_paths(RANKS.agg(";".join, axis=1))
    found = il.compare(lineages, ranks("class", "order", "family"))
    assert (found.ahmi, found.level_pairs) == (1, [(3, 1), (4, 2), (5, 3)])
    assert "Left over, and not scored: A's 'phylum'." in found.headline


def test_levels_that_clearly_have_no_counterpart_on_either_side():
    found = il.compare(ranks("phylum", "class", "order"), ranks("class", "order", "family"))
    assert (found.ahmi, found.level_pairs) == (1, [(2, 1), (3, 2)])
    assert "A's 'phylum'; B's 'family'" in found.headline


def test_a_level_that_merely_disagrees_is_kept():
    other = RANKS[["phylum"]].assign(part=np.random.default_rng(0).integers(3, size=96))
    a, b = ranks("phylum", "class"), Hierarchy.from_labels(other)
    found = il.compare(a, b)
    assert (found.level_pairs, found.align, found.ahmi) == (
        [(1, 1), (2, 2)],
        "depth",
        il.ahmi(a, b),
    )
    assert "level 2 of 2 ('class' and 'part')" in found.headline


@pytest.mark.parametrize("share_astray", [0, 0.15])
@pytest.mark.parametrize("which", range(5))
def test_an_annotation_finds_its_resolution(which, share_astray):
    rng, position = np.random.default_rng(which), np.arange(600) / 600
    columns = {
        f"res.{k}": np.where(
            rng.random(600) < share_astray, rng.integers(k, size=600), position * k // 1
        )
        for k in (2, 4, 8, 16, 32)
    }
    clusterings = pd.DataFrame(columns).astype(int)
    annotation = ("type " + clusterings.iloc[:, which].astype(str)).rename("cell_type")
    found = il.compare(annotation, Hierarchy.from_labels(clusterings))
    assert (found.ahmi, found.level_pairs) == (1, [(1, which + 1)])
    assert f"A's 'cell_type' best matches B's '{clusterings.columns[which]}'" in found.headline
    assert set(found.matches()["relation"]) == {"same"}


def test_each_of_seurats_resolutions_finds_itself(shared):
    table = pd.read_csv(shared / "hierarchies/sc_example_seurat.csv").filter(like="res.")
    clusterings = Hierarchy.from_labels(table, finest_first=False)
    for name in table.columns[table.nunique() > 1]:
        assert il.compare(table[name], clusterings).ahmi == 1, name


@pytest.mark.parametrize("seed", range(8))
def test_the_score_is_that_of_the_paired_levels_alone(seed):
    rng = np.random.default_rng(seed)
    a, b = random_levels(60, [2, 2, 2, 2], rng), random_levels(60, [3, 3], rng)
    found = il.compare(a, b)
    paired = [
        Hierarchy.from_labels(h.to_labels()[list(levels)], finest_first=False)
        for h, levels in zip((a, b), zip(*found.level_pairs, strict=True), strict=True)
    ]
    alone = il.compare(*paired, align="depth")
    assert (found.hmi, found.hvi) == pytest.approx((alone.hmi, alone.hvi))
    assert found.ehmi > alone.ehmi
    totals = [found.hmi, found.ehmi, found.entropy_a, found.entropy_b]
    assert_allclose(found.to_frame().sum(), totals)
    assert_allclose(found.to_frame("node")[["hmi", "entropy"]].sum(), totals[::2])
    expected = [
        [adjusted_mutual_info_score(x, y) for _, y in b.to_labels().items()]
        for _, x in a.to_labels().items()
    ]
    assert_allclose(found.level_agreement(), expected, atol=1e-9)

    # Neither the order of the two, nor that of their elements, changes the allowance.
    shuffled = Hierarchy.from_labels(
        a.to_labels().sample(frac=1, random_state=0), finest_first=False
    )
    assert il.compare(b, shuffled).ahmi == pytest.approx(found.ahmi, abs=1e-12)
    assert il.ensemble([a, b]).distances[0, 1] == pytest.approx(found.hvi)


@pytest.mark.parametrize("seed", range(10))
def test_the_best_pairs_of_all_the_shallower_levels(seed):
    scores = np.random.default_rng(seed).random((3, 6))
    best = max(combinations(range(6), 3), key=lambda columns: scores[[0, 1, 2], columns].sum())
    assert best_pairs(scores, 3).tolist() == list(map(list, enumerate(best)))
    assert best_pairs(scores.T.copy(), 3)[:, 0].tolist() == list(best)


def test_choosing_gives_unrelated_hierarchies_nothing():
    rng = np.random.default_rng(0)
    deep, flat = random_levels(24, [2, 2, 2, 2], rng), rng.integers(3, size=24)

    pairing = il.compare(deep, flat)._paired.pairing
    allowance, (_, scores) = pairing.allowance(), pairing.relabelled_scores(3000, rng)
    assert allowance > 0.03
    assert abs(np.mean((scores - allowance) / (1 - allowance))) < 0.01


def test_p_values_allow_for_the_choice():
    rng = np.random.default_rng(0)
    deep, flat = random_levels(2000, [2, 2, 2, 2, 2], rng), rng.integers(3, size=2000)
    found = [il.compare(deep, rng.permutation(flat), n_permutations=9, rng=rng) for _ in range(150)]
    assert np.mean([each.p_value <= 0.2 for each in found]) < 0.3
    assert abs(np.mean([each.ahmi for each in found])) < 0.001


def test_an_ensemble_pairs_levels_and_its_centre_is_not_the_shallowest():
    trees = [ranks("phylum"), ranks(), ranks("phylum", "class", "order", "family"), ranks()]
    moved = [il.shuffle_elements(ranks(), 6, rng=seed) for seed in range(3)]
    assert not il.ensemble(trees[1:]).distances.any()
    group = il.ensemble(trees + moved)
    assert group.eccentricity.argmin() == 0 != group.center_index


def test_levels_and_hierarchies_keep_their_names(tmp_path):
    RANKS.to_csv(path := tmp_path / "taxa.csv", index=False)
    read = il.read_hierarchy(path)
    assert (read.name, read.level_names) == ("taxa.csv", tuple(RANKS))
    assert read.restrict(range(9)).level_names == tuple(RANKS)
    assert il.compare(read, read).describe().startswith("taxa.csv (A) and taxa.csv (B)")
    modules = il.read_hierarchy(
        io.StringIO('1:1:1 0.5 "ann" 1\n1:2:1 0.3 "bo" 2\n2:1 0.2 "cy" 3\n')
    )
    names = il.compare(modules, modules).matches()["name_a"]
    assert names.tolist() == ["all", "1 (ann)", "1:1 (ann)", "1:2 (bo)", "2 (cy)"]


def test_a_level_that_is_left_over_does_not_cut_up_an_imperfect_match():
    row = np.arange(600)
    clusterings = Hierarchy.from_labels(pd.DataFrame({"coarse": row % 2, "fine": row // 100}))
    annotation = (row // 100 + (row % 7 == 0)) % 6
    found = il.compare(annotation, clusterings)
    assert found.ahmi == pytest.approx(
        adjusted_mutual_info_score(annotation, row // 100), abs=0.003
    )
    assert set(found.matches()["relation"]) == {"same"}
    assert il.ensemble([annotation, clusterings]).distances[0, 1] == pytest.approx(found.hvi)


def test_a_taxonomy_with_empty_ranks_agrees_with_its_own_column():
    table = RANKS.assign(family=RANKS["family"].mask(ROW % 8 < 4))
    found = il.compare(table["family"], Hierarchy.from_labels(table))
    assert (found.ahmi, found.level_pairs) == (1, [(1, 5)])
