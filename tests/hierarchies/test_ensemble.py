from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.cluster.hierarchy import linkage

import infolevels as il
from infolevels._core import workload


@pytest.fixture
def trees():
    base = il.random_hierarchy(40, rng=3)
    return [il.shuffle_elements(base, 8, rng=seed).to_nested()[::-1] for seed in range(9)]


@pytest.mark.parametrize("align", ["depth", "size"])
def test_an_ensemble_is_its_pairwise_comparisons(trees, align):
    group = il.ensemble(trees, align=align, unit="bits")
    distances = np.array([[il.hvi(a, b, align=align, unit="bits") for b in trees] for a in trees])
    assert_allclose(group.distances, distances, atol=1e-12)
    assert_allclose(group.eccentricity, distances.mean(axis=1))
    assert group.tied_indices == (distances.mean(axis=1).argmin(),)

    comparisons = [il.compare(group.center, tree, align=align, unit="bits") for tree in trees]
    shared = np.array([comparison.by_node() for comparison in comparisons])
    nodes = group.node_statistics()
    assert_allclose(nodes["mean"], shared.mean(axis=0), atol=1e-12)
    assert_allclose(nodes["std"], shared.std(axis=0), atol=1e-12)
    assert_allclose(nodes["relative_std"], nodes["std"] / nodes["mean"])
    totals = [comparison.hmi for comparison in comparisons]
    assert_allclose(
        nodes.loc[0, ["subtree_mean", "subtree_std"]].tolist(), [np.mean(totals), np.std(totals)]
    )


def test_results_are_identical_for_any_n_jobs(trees, monkeypatch):
    monkeypatch.setattr(workload, "TYPICAL_CHUNK_SECONDS", 1e-5)
    one, many = (il.ensemble(trees, n_jobs=n_jobs) for n_jobs in (1, 4))
    assert_array_equal(one.distances, many.distances)
    assert_frame_equal(one.node_statistics(), many.node_statistics(), check_exact=True)


def test_ties_are_reported(trees):
    copies = il.ensemble([trees[1], trees[0], trees[0]])
    assert (copies.center_index, copies.tied_indices) == (1, (1, 2))
    assert "all the same" in copies.notes[0]
    assert "They differ" in il.ensemble(trees[:2]).notes[0]
    assert not il.ensemble([trees[0]] * 3).node_statistics()["std"].any()


def test_bad_ensembles(trees):
    with pytest.raises(il.InputError, match="at least two"):
        il.ensemble(trees[:1])
    with pytest.raises(il.InputError, match="only in hierarchy 2"):
        il.ensemble([*trees[:2], [*trees[2], [99]]])


def test_the_paper_s_animals(shared):
    animals = pd.read_csv(shared / "hierarchies/animals.csv", index_col=0)
    gaps, fillings = animals.isna().to_numpy(), list(product([1, 2], repeat=5))
    trees = []
    for filling in fillings:
        features = animals.to_numpy(copy=True)
        features[gaps] = filling
        trees.append(il.Hierarchy.from_linkage(linkage(features, "average", "cityblock")))
    group = il.ensemble(trees, align="depth")
    assert np.sort(group.eccentricity)[:2] == pytest.approx([1.849534, 1.858199], abs=1e-6)
    assert fillings[group.center_index] == (1, 2, 2, 1, 1)  # Yes for the lion and the lobster.
