from itertools import product

import numpy as np
import pytest
from scipy import special

import infolevels as il
from benchmarks import known
from infolevels._kernels.gibbs import gibbs_sweep
from infolevels.estimators import budgets
from infolevels.inference.gibbs import GibbsSampler, _pair_counts


def pair_counts(codes, n_states):
    """Of items: by [column and state from 1, column and state from 1], singles on the diagonal."""
    items = np.array([c == s for c, q in zip(codes, n_states, strict=True) for s in range(1, q)])
    return items.astype(np.float32) @ items.T.astype(np.float32)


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
    for seeds in rng.integers(2**64, size=(20_000, 2), dtype=np.uint64):
        gibbs_sweep(table, first_item, first_free, None, couplings, fields, stiffness, seeds)
        visits[tuple(table.ravel())] += 1
    assert np.abs(np.array([*visits.values()]) / 20_000 - expected).max() < 0.015


def test_a_wide_sparse_row_gets_independent_draws_at_their_own_odds():
    rng, n_rows, n_states = np.random.default_rng(0), 200_000, np.tile([2, 2, 4], 25)
    first_item, table = np.cumsum([0, *(n_states - 1)]), np.zeros((n_rows, 75), np.int8)
    fields = rng.uniform(-5, 0.5, first_item[-1]).astype(np.float32)
    couplings = np.zeros((len(fields), len(fields)), np.float32)
    totals = 1 + np.add.reduceat(np.exp(fields), first_item[:-1]).repeat(n_states - 1)
    chances, owners = np.exp(fields) / totals, np.arange(75).repeat(n_states - 1)
    expected = n_rows * np.where(np.eye(len(fields)), chances, np.outer(chances, chances))
    can_meet = (owners[:, None] < owners) | np.eye(len(fields), dtype=bool)
    for _ in range(2):  # From all zeros, and then from a table that has items.
        seeds = rng.integers(2**64, size=n_rows, dtype=np.uint64)
        gibbs_sweep(table, first_item, 0, None, couplings, fields, 0.0, seeds)
        z_scores = (pair_counts(table.T, n_states) - expected) / np.sqrt(expected + 1)
        assert np.abs(z_scores[can_meet]).max() < 5.5
        assert 0.85 < z_scores[can_meet].std() < 1.05


@pytest.mark.parametrize(("active", "first_free"), [(0.02, 0), (0.9, 0), (0.02, 4), (0.9, 4)])
def test_pairs_of_states_are_counted_on_the_rows_that_have_both(active, first_free):
    rng, n_states = np.random.default_rng(0), [2, 4, 1, 3, 2]
    table = rng.integers(n_states, size=(900, 5)) * (rng.random((900, 5)) < active)
    gaps = rng.random(table.shape) < 0.01
    held = np.array(
        [(table[:, c] == s) & ~gaps[:, c] for c in range(5) for s in range(n_states[c])], int
    )
    starts = np.cumsum([0, *n_states])
    counts, together = _pair_counts(table, starts, first_free, gaps)
    np.testing.assert_array_equal(counts, held.sum(axis=1))
    np.testing.assert_array_equal(together, held @ held[starts[first_free] :].T)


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


@pytest.mark.parametrize(("large", "n_draws"), [(np.inf, (20, 39)), (0, (4, 21))])
def test_the_expected_value_holds_when_resamples_see_few_subsets(large, n_draws, monkeypatch):
    for name, value in [("RESAMPLE", 1e5), ("RESAMPLE_PER_CELL", 0), ("LARGE_RESAMPLE", large)]:
        monkeypatch.setattr(budgets, name, value)
    rng = np.random.default_rng(1)
    profile = il.decompose(known.ising(rng, 14, 0.2).draw(rng, 10_000), max_order=8, rng=0)
    assert (profile.settings["n_pairwise_surrogates"], profile.settings["n_surrogates"]) == n_draws
    frame = profile.to_frame().loc[3:]
    errors = (frame["pairwise_expected"] / frame["local_difference"] - 1).abs()
    assert errors.loc[:5].max() < 0.01
    assert errors.max() < 0.2  # Past order 5, the sampled subsets add a noise of about 5%.


def test_a_model_too_large_to_draw_from_is_still_tested(monkeypatch):
    monkeypatch.setattr(budgets, "MAX_PAIRWISE_PARAMETERS", 4)
    profile = il.decompose(il.datasets.parity(3, n_rows=200, rng=0), rng=0)
    assert profile.higher_order == 3
    assert "no pairwise_expected" in profile.notes[0]
