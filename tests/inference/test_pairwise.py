from itertools import product

import numpy as np
import pytest
from scipy import special

import infolevels as il
from benchmarks import known
from infolevels._kernels.surrogates import gibbs_sweep
from infolevels.estimators import budgets
from infolevels.inference.gibbs import EVERY_CELL, GibbsSampler

BEYOND = "do not explain"


def pair_counts(codes, n_states):
    """Of items: by [column and state from 1, column and state from 1], singles on the diagonal."""
    items = np.array([c == s for c, q in zip(codes, n_states, strict=True) for s in range(1, q)])
    return items.astype(int) @ items.T


@pytest.mark.parametrize("first_free", [0, 1])
def test_the_sampler_visits_tables_as_often_as_their_weights_say(first_free):
    rng, n_states, stiffness = np.random.default_rng(0), [2, 3], 0.7
    start = np.array([[0, 2], [1, 1]], np.int8)
    model = np.array([[0.3, 0.8, -0.5], [0.8, -0.2, 0], [-0.5, 0, 0.4]])

    def log_weight(table):
        counts = pair_counts(table.T, n_states)
        drift = counts - pair_counts(start.T, n_states)
        return np.triu(model * counts - stiffness / 2 * drift**2).sum()

    tables = [np.reshape(cells, (2, 2)) for cells in product(*map(range, n_states * 2))]
    tables = [t for t in tables if (t[:, :first_free] == start[:, :first_free]).all()]
    expected = special.softmax([log_weight(table) for table in tables])

    couplings = (model - np.diag(np.diag(model)))[:, first_free:].astype(np.float32, order="C")
    fields, table = np.diag(model)[first_free:].astype(np.float32), start.copy()
    visits, first_item = dict.fromkeys((tuple(t.ravel()) for t in tables), 0), np.array([0, 1, 3])
    for uniforms in rng.random((20_000, 2, 2 - first_free), np.float32):
        gibbs_sweep(
            table, first_item, first_free, EVERY_CELL, couplings, fields, stiffness, uniforms
        )
        visits[tuple(table.ravel())] += 1
    assert np.abs(np.array([*visits.values()]) / 20_000 - expected).max() < 0.015


def test_draws_keep_the_pair_counts_and_lose_the_rest():
    rng = np.random.default_rng(0)
    codes = known.with_xor(rng, known.markov_chain(rng, (20_000, 3), 3), 0).T.astype(np.int8)
    n_states = np.array([3, 3, 3, 2, 2, 2])
    chain = GibbsSampler(codes, n_states, has_target=False)
    chain.fit(20, rng)
    drawn = chain.fork().draw(20, rng)
    drift = pair_counts(drawn, n_states) - pair_counts(codes, n_states)
    assert np.abs(drift).max() < 8  # Plain draws would stray by about 50.
    assert np.mean(drawn[3] ^ drawn[4] == drawn[5]) == pytest.approx(0.5, abs=0.02)


def test_the_expected_value_is_that_of_the_maximum_entropy_model():
    rng = np.random.default_rng(0)
    table = known.dirichlet(rng, 4, 2, 2).draw(rng, 20_000)
    counts = np.histogramdd(table, 2)[0]
    fitted = np.ones_like(counts)
    for _ in range(200):  # Iterative proportional fitting.
        for others in [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]:
            fitted *= counts.sum(others, keepdims=True) / fitted.sum(others, keepdims=True)
    expected = known.Distribution(known.patterns(4, 2), fitted.ravel()).truth()
    frame = il.decompose(table, rng=0, n_resamples=39).to_frame()
    np.testing.assert_allclose(frame["pairwise_expected"].loc[3:], expected[1:], atol=3e-4)
    assert frame.loc[3, "local_difference"] > expected[1] + 0.005


def test_a_duplicated_bit_is_significant_everywhere_but_only_pairwise():
    table = np.random.default_rng(0).integers(2, size=(1000, 5))[:, [0, 0, 1, 2, 3, 4]]
    profile = il.decompose(table, rng=0)
    assert (profile.to_frame()["p_value"] < 0.01).all()
    assert "no evidence beyond pairs" in profile.headline
    assert profile.headline.endswith(("0 and 1 carry the most.", "1 and 0 carry the most."))


@pytest.mark.parametrize(
    "disguise",
    [
        lambda rng, table: table,
        lambda rng, table: table[:, 5:].repeat(2, axis=1),
        lambda rng, table: known.with_gaps(rng, table, 0.1),
        lambda rng, table: known.held(rng, table, 0.3),
        lambda rng, table: table[:, 5:] + rng.normal(0, 0.3, (len(table), 4)),
    ],
    ids=["plain", "every column twice", "gaps", "in time", "continuous"],
)
def test_a_planted_triple_is_found(disguise):
    rng = np.random.default_rng(0)
    table = disguise(rng, known.with_xor(rng, known.ising(rng, 6, 0.4).draw(rng, 1500), 0.05))
    assert "pairs do not explain order 3" in il.decompose(table, rng=0, max_order=4).headline


@pytest.mark.parametrize("target", [None, 0])
def test_a_sum_of_binned_measurements_is_only_pairwise(target):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(3000, 3))
    table[:, 0] = table[:, 1] + table[:, 2] + table[:, 0] / 2
    assert "no evidence beyond" in il.decompose(table, target=target, rng=0).headline


def test_a_rule_that_resamples_would_miss_is_still_found(monkeypatch):
    monkeypatch.setattr("infolevels.estimators.budgets.RESAMPLE", 0)
    monkeypatch.setattr("infolevels.estimators.budgets.RESAMPLE_PER_CELL", 0)
    monkeypatch.setattr("infolevels.estimators.counting.pivots.MAX_STORED_BYTES", 0)
    rng = np.random.default_rng(1)
    table = known.with_xor(rng, known.markov_chain(rng, (30_000, 17), 2), 0.05)
    frame = il.decompose(table, max_order=3, rng=0, n_resamples=19).to_frame()
    assert frame.loc[3, "p_beyond_pairs"] == 1 / 20
    excess = frame.loc[3, "local_difference"] - frame.loc[3, "pairwise_expected"]
    assert excess == pytest.approx(20 / 3 / 1140 * 0.495, rel=0.2)


def test_a_target_is_held_against_main_effects():
    rng = np.random.default_rng(0)
    table = known.with_logistic_target(rng, known.markov_chain(rng, (3000, 5), 2))
    additive = il.decompose(table, target=0, rng=0)
    assert "no evidence beyond main effects" in additive.headline
    table[:, 0] ^= table[:, 1] & table[:, 4]
    assert f"main effects {BEYOND} order 2" in il.decompose(table, target=0, rng=0).headline


def test_pairs_that_change_with_the_covariate_are_pairs_given_it():
    table = il.datasets.parity(4, n_rows=1000, rng=0).to_numpy()
    table = np.column_stack([table[:, :3], table[:, 0] ^ table[:, 1]])
    assert BEYOND in il.decompose(table, rng=0).headline
    assert "no evidence beyond pairs" in il.decompose(table, given=0, rng=0).headline


def test_a_model_too_large_is_said_to_be_untested(monkeypatch):
    monkeypatch.setattr(budgets, "MAX_PAIRWISE_PARAMETERS", 4)
    profile = il.decompose(il.datasets.parity(3, n_rows=200, rng=0), rng=0)
    assert "is not tested" in profile.headline
    assert "no p_beyond_pairs" in profile.notes[0]
