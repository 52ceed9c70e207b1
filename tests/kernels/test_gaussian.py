"""The Gaussian kernels against NumPy's determinants, and the estimator against closed forms."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import infolevels as il
from infolevels._core import runner, workload
from infolevels._kernels import logs, minors, pair_minors, schur
from infolevels._kernels.subsets import binomials
from infolevels.data import covariance
from tests.reference.orders import GaussianReference
from tests.tables import estimates, estimator_for

TOLERANCE = {"rtol": 0, "atol": 1e-9}


def correlated(seed, n_rows, n_columns, gaps=0.0):
    rng = np.random.default_rng(seed)
    table = 5 + rng.normal(size=(n_rows, n_columns)) @ rng.normal(size=(n_columns, n_columns))
    table[:, :-1][rng.random((n_rows, n_columns - 1)) < gaps] = np.nan
    return table


@pytest.mark.parametrize("chunk", [1, 3, 1000])
@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("target", [None, 5])
@pytest.mark.parametrize("top", [2, 3, 5])
def test_every_subset(monkeypatch, chunk, gaps, target, top):
    monkeypatch.setattr(workload.Workload, "chunk_size", lambda self: chunk)
    table, exact = correlated(chunk, 60, 6, gaps), top == 3
    expected = GaussianReference(table, not exact).shares(range(6 - bool(target)), target)
    profile = estimates(table, target=target, max_order=top, estimator="gaussian", exact=exact)
    shares = profile.by_variable()
    assert set(profile.to_frame()["kernel"]) == {"cholesky" if gaps else "schur"}
    assert_allclose(shares, np.array(expected)[:, : shares.shape[1]], **TOLERANCE)


@pytest.mark.parametrize(("chunk", "n_tail"), [(1, 1), (3, 2), (5, 3), (1000, 6)])
@pytest.mark.parametrize("target", [None, 7])
def test_the_whole_lattice(monkeypatch, chunk, n_tail, target):
    monkeypatch.setattr(workload.Workload, "chunk_size", lambda self: chunk)
    monkeypatch.setattr(minors, "MAX_TAIL", n_tail)
    monkeypatch.delattr(schur, "sum_log_minors")
    table = correlated(chunk, 60, 8)
    expected = GaussianReference(table).shares(range(8 - bool(target)), target)
    assert_allclose(
        estimates(table, target=target, estimator="gaussian").by_variable(), expected, **TOLERANCE
    )


@pytest.mark.parametrize("first", [0, 1])
def test_the_lattice_and_the_walk_agree_up_to_singular_sizes(first):
    covariance = np.corrcoef(np.random.default_rng(0).normal(size=(14 + first, 9)))
    subtree = np.cumsum(binomials(14, 13), axis=0)
    walked = schur.sum_log_minors(covariance, first, subtree, None, 0, 2**14 - 1)
    whole = minors.sum_all_minors(covariance, first, minors.MAX_TAIL, 0, 2**14 >> minors.MAX_TAIL)
    assert_allclose(whole[:7], walked[:7], rtol=1e-9)
    assert np.isnan(whole[11:]).all()


@pytest.mark.parametrize(
    ("n", "top", "chunk"), [(33, 3, 10**4), (11, 3, 7), (12, 4, 41), (9, 6, 23)]
)
@pytest.mark.parametrize("target", [None, 0])
def test_the_last_two_levels_at_once(monkeypatch, n, top, chunk, target):
    monkeypatch.setattr(workload.Workload, "chunk_size", lambda self: chunk)
    monkeypatch.setattr("infolevels.estimators.gaussian.MIN_SAVED_SECONDS", -math.inf)
    monkeypatch.setattr(minors, "MAX_TAIL", n)
    estimator = estimator_for(correlated(n, 200, n), "gaussian", target)
    matrix, n = estimator._covariance, estimator.n_variables

    def half_log_minors(subsets):
        return np.linalg.slogdet(matrix[subsets[:, :, None], subsets[:, None]])[1] / 2

    found = estimator._log_minor_sums(top, runner.Runner(1, lambda *_: None))
    for size in range(1, top + 1):
        subsets = np.array(list(combinations(range(n), size)))
        scores = half_log_minors(subsets)
        if target is not None:
            scores = half_log_minors(estimator.with_target(subsets)) - scores
        assert_allclose(found[size], np.bincount(subsets.ravel(), scores.repeat(size)), **TOLERANCE)


@pytest.mark.parametrize("first", [0, 1])
def test_products_of_tiny_variances_do_not_vanish_and_lost_ones_are_nan(first):
    n, subtree = 40, np.cumsum(binomials(40, 2), axis=0)
    for noise, is_lost in (1e-10, False), (1e-13, True):
        matrix, n_steps = 1 + noise * np.eye(n + first), subtree[-1, :n].sum()
        plain, paired = (
            schur.sum_log_minors(matrix, first, subtree, pairs, 0, n_steps)
            for pairs in (None, pair_minors.new_scratch(n + first))
        )
        assert_allclose(paired, plain, rtol=1e-6, atol=1e-8)
        assert np.isnan(paired[3]).all() == is_lost


def test_logs_are_right_to_rounding():
    values = np.append(np.geomspace(1e-200, 1e200, 999), np.linspace(0.7, 1.5, 999))
    found = values.copy()
    logs.half_logs(found, 0.0)
    assert_allclose(found, np.log(values) / 2, rtol=1e-15, atol=1e-17)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_chains(gaps):
    table, rng = correlated(0, 80, 5, gaps), np.random.default_rng(0)
    estimator, reference = estimator_for(table, "gaussian"), GaussianReference(table)
    chains = estimator.chains(7, 5, rng)
    expected = [
        [reference.conditional_mi(c[0], c[k], c[1:k]) for k in range(1, 5)] for c in chains.tolist()
    ]
    assert_allclose(estimator.chain_gains(chains, runner.INLINE), expected, **TOLERANCE)


def test_plain_measures():
    table = correlated(0, 50, 6)
    reference, options = GaussianReference(table), {"estimator": "gaussian"}
    h = [reference.mean_entropy(range(6), k) for k in range(7)]
    assert_allclose(estimates(table, **options).mean_entropies(), h, **TOLERANCE)
    assert il.entropy(table, **options) == pytest.approx(h[6])
    assert il.o_information(table, **options) == pytest.approx(6 * h[1] - 6 * h[5] + 4 * h[6])
    assert il.cohesion(table, 3, **options) == pytest.approx(2 * h[3] - h[6])
    differences = reference.directed_differences(range(5), 5)
    for k in range(1, 6):
        assert il.cohesion(table, k, target=5, **options) == pytest.approx(
            sum(differences[k - 1 :])
        )


@pytest.mark.parametrize("estimator", ["gaussian", "copula"])
def test_the_correction_leaves_no_bias(estimator):
    rng = np.random.default_rng(0)
    tables = rng.normal(size=(150, 60, 8))
    values = [il.total_correlation(table, estimator=estimator) for table in tables]
    assert abs(np.mean(values)) < 3 * np.std(values) / 150**0.5 < 0.02  # Uncorrected: 0.25.


def test_a_copula_is_blind_to_monotone_warps():
    table = correlated(0, 3000, 3) + np.random.default_rng(1).normal(0, 0.3, (3000, 3))
    warped = np.column_stack([np.exp(table[:, 0]), -(table[:, 1] ** 3), table[:, 2]])
    ours = il.total_correlation(warped, estimator="copula")
    assert ours == pytest.approx(il.total_correlation(table, estimator="copula"))
    assert ours == pytest.approx(il.total_correlation(table, estimator="gaussian"), rel=0.05)


@pytest.mark.parametrize("most_cells", [10**6, 100])
def test_a_covariance_matrix_is_as_good_as_its_rows(monkeypatch, most_cells):
    monkeypatch.setattr(covariance, "MAX_CELLS", most_cells)
    table = pd.DataFrame(correlated(0, 300, 4), columns=[*"abcd"])
    rows = il.decompose(table, target="c", estimator="gaussian", rng=0)
    matrix = il.decompose(il.Covariance(table.cov(), n_rows=300), target="c", rng=0)
    assert_allclose(matrix.by_variable(), rows.by_variable(), **TOLERANCE)
    assert_allclose(matrix.mean_entropies(), rows.mean_entropies(), **TOLERANCE)
    widths = [(p.to_frame()["high"] - p.to_frame()["low"]).sum() for p in (rows, matrix)]
    assert widths[1] == pytest.approx(widths[0], rel=0.4)


def test_a_covariance_matrix_without_rows_is_exact():
    matrix = np.cov(correlated(0, 20, 4).T)
    expected = np.linalg.slogdet(2 * np.pi * np.e * matrix)[1] / 2
    assert il.entropy(il.Covariance(matrix)) == pytest.approx(expected)
    assert il.decompose(il.Covariance(matrix)).to_frame()["p_value"].isna().all()


@pytest.mark.parametrize("estimator", ["gaussian", "copula"])
def test_a_gaussian_model_never_claims_more_than_pairs(estimator):
    table = np.random.default_rng(0).normal(size=(500, 3))
    table[:, 2] += 3 * (table[:, 0] + table[:, 1])
    profile = il.decompose(table, estimator=estimator, rng=0)
    assert profile.to_frame()[["pairwise_expected", "p_beyond_pairs"]].isna().all(axis=None)
    assert "sees only pairs" in profile.headline
    assert "only on pairwise covariances" in profile.notes[0]
