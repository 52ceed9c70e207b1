from itertools import product

import numpy as np
import pytest
from scipy import special

import infolevels as il
from benchmarks import known
from infolevels._kernels.surrogates import gibbs_sweep
from infolevels.estimators import budgets
from infolevels.inference.gibbs import EVERY_CELL, GibbsSampler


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


def test_the_expected_value_holds_when_resamples_see_few_subsets(monkeypatch):
    monkeypatch.setattr("infolevels.estimators.budgets.RESAMPLE", 2e6)
    monkeypatch.setattr("infolevels.estimators.budgets.RESAMPLE_PER_CELL", 0)
    rng = np.random.default_rng(1)
    frame = il.decompose(known.ising(rng, 14, 0.2).draw(rng, 10_000), max_order=4, rng=0).to_frame()
    np.testing.assert_allclose(
        frame["pairwise_expected"].loc[3:], frame["local_difference"].loc[3:], rtol=0.05
    )


def test_a_model_too_large_to_draw_from_is_still_tested(monkeypatch):
    monkeypatch.setattr(budgets, "MAX_PAIRWISE_PARAMETERS", 4)
    profile = il.decompose(il.datasets.parity(3, n_rows=200, rng=0), rng=0)
    assert profile.higher_order == 3
    assert "no pairwise_expected" in profile.notes[0]
