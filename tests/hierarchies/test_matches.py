"""Each group's counterpart, and what became of it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import infolevels as il
from tests.trees import chain, random_pair, read_all

TYPES = pd.Series(
    np.repeat(["B", "T", "NK", "ILC", "doublet", "mono"], [100, 100, 40, 30, 30, 100])
)
CLUSTERS = np.r_[[0] * 97, [5] * 3, [1] * 88, [2] * 12, [3] * 70, 10 * [0, 3, 5], [5] * 100]


@pytest.mark.parametrize("seed", range(12))
def test_counterparts_have_the_greatest_overlap(seed):
    found = il.compare(*random_pair(seed))
    a, b = ([set(h.members(v)) for v in range(h.n_nodes)] for h in (found.a, found.b))
    best = [
        max((len(x & y) / len(x | y) for y in b if y != b[0] or x == y), default=len(x) / len(b[0]))
        for x in a
    ]
    matches = found.matches()
    assert_allclose(matches["overlap"], best)
    assert_allclose(
        [len(x & b[v]) / len(x | b[v]) for x, v in zip(a, matches["node_b"], strict=True)], best
    )


def test_groups_are_the_same_split_merged_or_lost():
    found = il.compare(TYPES, pd.Series(CLUSTERS, name="leiden"))
    matches = found.matches().set_index("name_a")[1:]
    assert matches["relation"].tolist() == ["same", "split", "merged", "merged", "lost", "same"]
    assert matches.loc["T", ["name_b", "size_a", "size_b", "overlap"]].tolist() == [
        "1",
        100,
        88,
        0.88,
    ]
    assert "'T' (100) is split: its best match is 'leiden 1' (88)" in repr(found)


def test_the_disagreements_keep_to_the_paired_levels():
    clusters = pd.DataFrame({"coarse": np.isin(CLUSTERS, [1, 2, 3]), "fine": CLUSTERS})
    found = il.compare(TYPES.replace("NK", "T"), il.Hierarchy.from_labels(clusters))
    assert found.level_pairs == [(1, 2)]
    anywhere, paired = (found.matches(level).set_index("name_a").loc["T"] for level in (None, 1))
    assert (anywhere["depth_b"], paired["depth_b"], paired["relation"]) == (1, 2, "split")
    assert "'T' (140) is split" in repr(found)
    with pytest.raises(il.InputError, match="no level 2"):
        found.matches(2)


def test_a_clade_is_the_same_only_if_it_is_exactly_so():
    a, b = read_all(["((((a,b),c),(d,e)),((f,g),h));", "((((a,b),d),(c,f)),((e,g),h));"])
    relations = il.compare(a, b).matches().set_index("name_a")["relation"]
    assert (relations["a + b"], relations["d + e"], relations["a to c"]) == (
        "same",
        "lost",
        "split",
    )


def test_the_groups_that_lost_and_gained_elements_are_named():
    found = il.compare(TYPES.drop(range(300, 320)), TYPES.drop(range(200, 230)), common=True)
    assert found.unshared().to_numpy().tolist() == [["a", "NK", 40, 30], ["b", "mono", 100, 20]]
    assert "A that lost most elements: 'NK' (30 of 40)" in found.notes[1]
    assert "B that gained most elements: 'mono' (20 of 100)" in found.notes[2]
    assert il.compare(TYPES, TYPES).unshared().empty


def test_a_large_move_is_no_sameness_and_a_small_one_is_listed():
    types = np.repeat(["T", "B", "NK", "DC"], 100)
    found = il.compare(types, np.repeat([0, 1, 2, 3], [60, 140, 90, 110]))
    assert found.matches()["relation"][1:].tolist() == ["split", "merged", "same", "same"]
    assert [row["name_a"] for row in found.to_dict()["disagreements"]] == ["T", "B", "NK", "DC"]


def test_trees_that_differ_within_a_size_level_say_where():
    found = il.compare(chain(6), chain(6, [0, 1, 2, 3, 5, 4]))
    assert found.headline.endswith("(AHMI 1.00), but not in every clade.")
    assert [row["size_a"] for row in found.to_dict()["disagreements"]] == [5]
    assert "clade" not in il.compare(chain(6), [chain(6).to_nested()]).headline
