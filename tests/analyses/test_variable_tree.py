import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import infolevels as il
from benchmarks import known


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def supports(tree):
    nodes = tree.node_statistics().query("depth > 0 and not is_leaf")
    return {"".join(sorted(row.variables)): row.support for row in nodes.itertuples()}


def triples(rng, noise):
    table = np.empty((1000, 0), int)
    for _ in range(3):
        table = known.with_xor(rng, table, noise)
    return pd.DataFrame(table, columns=[*"adgbehcfi"])


@pytest.mark.parametrize("noise", [0, 0.2])
def test_three_triples_are_three_nodes(rng, noise):
    tree = il.variable_tree(triples(rng, noise).assign(z=rng.integers(2, size=1000)), rng=0)
    assert supports(tree).keys() == {"adg", "beh", "cfi"}
    assert min(supports(tree).values()) > 0.9


def test_pairs_and_higher_orders_nest(rng):
    table = il.datasets.parity(4, n_rows=2000, rng=1).set_axis([*"abcd"], axis=1)
    table = table.assign(e=table["a"] ^ (rng.random(2000) < 0.01), z=rng.integers(2, size=2000))
    assert supports(il.variable_tree(table, rng=0)).keys() == {"ae", "abcde"}


def test_the_order_of_the_columns_changes_nothing(rng):
    table = pd.DataFrame(known.markov_chain(rng, (300, 6), 2)[:, [0, 1, 2, 3, 4, 5, 0, 0]])
    one, other = (il.variable_tree(t, rng=0) for t in (table, table.sample(frac=1, axis=1)))
    assert one.to_newick() == other.to_newick()
    assert {0, 6, 7} in map(set, one.node_statistics()["variables"])


def test_a_numbered_array_s_order_changes_nothing(rng):
    table, order = known.markov_chain(rng, (300, 12), 2), rng.permutation(12)
    one, other = (il.variable_tree(t, rng=0).node_statistics() for t in (table, table[:, order]))
    assert [set(names) for names in one["variables"]] == [
        set(order[list(names)]) for names in other["variables"]
    ]


@pytest.mark.parametrize("rate", [0.5, 0.05])
def test_independent_columns_meet_only_at_the_root(rng, rate):
    tree = il.variable_tree(known.switching(rng, (2000, 8), rate), rng=0)
    assert tree.hierarchy.depth == 1
    assert "No dependence was found" in tree.notes[0]


@pytest.mark.parametrize("estimator", ["auto", "copula"])
def test_continuous_factors(rng, estimator):
    table = rng.normal(size=(600, 2)).repeat(3, axis=1) + rng.normal(size=(600, 6))
    tree = il.variable_tree(pd.DataFrame(table, columns=[*"abcxyz"]), estimator=estimator, rng=0)
    assert supports(tree)["abc"] == supports(tree)["xyz"] == 1
    assert min(supports(tree).values()) < 0.9  # Which two of three are closest is chance.


@pytest.mark.parametrize("estimator", ["auto", "gaussian"])
def test_gaps_neither_make_nor_hide_a_link(rng, estimator):
    table = pd.DataFrame(rng.normal(size=(2000, 5)), columns=[*"abcde"]).eval("d = d + c / 2")
    table.loc[:999, "a"] = table.loc[1000:, "b"] = table.loc[40:, "e"] = np.nan
    assert supports(il.variable_tree(table, estimator=estimator, rng=0)).keys() == {"cd"}


def test_plug_in_scores_are_still_tested_fairly(rng):
    tree = il.variable_tree(rng.integers(3, size=(3000, 6)), estimator="plugin", rng=0)
    assert tree.hierarchy.depth == 1


def test_an_exact_distribution_has_no_support():
    tree = il.variable_tree(il.datasets.full_adder(n_unrelated=1), exact=True)
    assert tree.node_statistics()["support"].isna().all()
    assert sorted(tree.node_statistics().query("depth == 1")["size"]) == [1, 5]


def test_the_questionnaire_s_five_factors(shared):
    items = il.read_table(shared / "tables/bfi.csv").iloc[:, 1:26]
    labels = il.variable_tree(items, rng=0).hierarchy.cut(n_clusters=5).to_labels()[1]
    assert adjusted_mutual_info_score(labels.index.str[0], labels) >= 0.8


def test_a_users_null_sets_the_chance_level():
    table = np.random.default_rng(0).integers(2, size=(400, 3))[:, [0, 1, 2, 0]]
    options = {"n_resamples": 0, "max_order": 2, "rng": 0}
    shuffled = il.variable_tree(table, null=lambda t, rng: rng.permuted(t, axis=0), **options)
    assert {0, 3} in map(set, shuffled.to_frame()["variables"])
    unmoved = il.variable_tree(table, null=lambda t, rng: t, **options)
    assert unmoved.headline.startswith("No dependence was found")


@pytest.mark.parametrize("size", [2, 3])
def test_a_group_that_only_just_beats_chance_has_little_support(size):
    """Its dependence is what chance gives a table once in some thousands."""
    table = known.patterns(6, 2).repeat(16, axis=0)
    is_odd = table[:, :size].sum(axis=1) % 2 == 1
    table[np.flatnonzero(is_odd)[::8], 0] ^= 1
    frame = pd.DataFrame(table, columns=[*"abcdef"]).sample(frac=1, random_state=0)
    found = supports(il.variable_tree(frame, rng=0))
    assert found.keys() == {"abc"[:size]}
    assert found["abc"[:size]] < 0.7


@pytest.mark.parametrize("is_continuous", [False, True])
def test_what_a_covariate_explains_links_nothing(rng, is_continuous):
    cause = rng.normal(size=3000) if is_continuous else rng.integers(-1, 2, size=3000)
    effects = rng.logistic(size=(3000, 3)) < 2 * cause[:, None]
    table = pd.DataFrame(known.with_xor(rng, effects, 0.1), columns=[*"abcxyz"])
    assert "abc" in supports(il.variable_tree(table, n_resamples=5, rng=0))
    assert supports(il.variable_tree(table, given=cause, n_resamples=5, rng=0)).keys() == {"xyz"}
