"""The regressions and the tests of terms, against naive sums and other libraries."""

from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse, special, stats

from infolevels._kernels import regression, row_blocks
from infolevels._kernels.cell_sums import search_cells
from infolevels._kernels.logistic import logistic
from infolevels.inference.lower_order import design_matrix
from infolevels.inference.lower_order.design_matrix import DesignMatrix, Information
from infolevels.inference.lower_order.regression import CONVERGED, RIDGE, ExponentialFamily
from infolevels.inference.lower_order.variables import label_response
from infolevels.inference.order_tests.cell_tests import CellTests
from infolevels.inference.order_tests.terms import g_test_p_value
from infolevels.inference.units import independent_units


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fitted(features, labels, n_states):
    design = DesignMatrix(sparse.csr_array(features), np.zeros(len(labels), np.intp), 1)
    response = label_response(labels, np.ones(len(labels)), n_states)
    return ExponentialFamily(lambda: design, response, np.arange(len(labels)) % 2)


@pytest.mark.parametrize("least_active", [0, 2])
@pytest.mark.parametrize(
    ("n_states", "width"), [(2, 3), (5, 3), (5, 8)], ids=["full", "sparse", "padded"]
)
def test_cell_sums_are_those_of_a_dictionary(rng, n_states, width, least_active):
    n_rows, subsets = 120, np.array(list(combinations(range(4), 3)))
    codes, halves = rng.integers(n_states, size=(4, n_rows)), rng.integers(2, size=n_rows)
    residuals, variances = rng.normal(size=(n_rows, 3)).astype("f4"), np.ones(3, "f4")
    may_predict = np.array([[1, 1], [1, 1], [1, 1], [1, 0]], bool)
    padded = np.pad(residuals, [(0, 0), (0, width - 3)])
    predictions = np.zeros_like(padded)
    model = padded, variances, np.array([0, 1, 3]), may_predict, predictions
    scores = search_cells(codes, np.full(4, n_states), subsets, least_active, halves, *model)

    expected = np.zeros_like(residuals)
    for members, found in zip(subsets, scores, strict=True):
        cells = defaultdict(list)
        for row in np.flatnonzero(np.count_nonzero(codes[members], axis=0) >= least_active):
            cells[tuple(codes[members, row])].append(row)
        excess, noise = np.zeros((2, 3))
        is_used = may_predict[members].all(axis=0)[[0, 1, 1]]
        for rows in (np.array(rows) for rows in cells.values() if len(rows) > 1):
            squares = np.sum(residuals[rows] ** 2, axis=0)
            variance = squares.clip(len(rows))
            excess += (residuals[rows].sum(axis=0) ** 2 - squares) / (variance + 1)
            noise += (variance / (variance + 1)) ** 2
            for half in (0, 1):
                other = residuals[rows[halves[rows] != half]]
                mean = other.sum(axis=0) / (np.sum(other**2, axis=0).clip(len(other)) + 1)
                expected[rows[halves[rows] == half]] += is_used * mean
        z_scores = np.add.reduceat(excess, [0, 1]) / np.sqrt(2 * np.add.reduceat(noise, [0, 1]))
        assert_allclose(found, z_scores, atol=1e-4)
    assert_allclose(predictions[:, :3], expected, atol=1e-5)


@pytest.mark.parametrize("are_ones", [True, False])
def test_products_in_blocks_are_the_dense_ones(rng, are_ones, monkeypatch):
    monkeypatch.setattr(design_matrix, "MIN_ROWS_IN_BLOCKS", 1)
    monkeypatch.setattr(row_blocks, "ROWS_IN_BLOCK", 16)
    features = (rng.random((90, 5)) < [0.5, 0, 0.03, 1, 0.2]) * (are_ones or rng.random((90, 5)))
    design = DesignMatrix(sparse.csr_array(features, dtype=float), np.arange(90) // 40, 3)
    dense = np.hstack([features, np.eye(3)[np.arange(90) // 40]])
    by_column, by_row = rng.normal(size=(8, 1)), rng.normal(size=(90, 1))
    assert_allclose(design.times(by_column), dense @ by_column)
    assert_allclose(design.transposed_times(by_row), dense.T @ by_row)


@pytest.mark.parametrize(("size", "most_dense"), [(1, 0), (1, 1000), (3, 0)])
def test_the_information_solves_the_dense_system(rng, size, most_dense, monkeypatch):
    monkeypatch.setattr(design_matrix, "MAX_DENSE_CELLS", most_dense)
    features, strata = rng.normal(size=(90, 4)) * (rng.random((90, 4)) < 0.5), np.arange(90) % 3
    roots = rng.normal(size=(90, size, size))
    weights = (roots @ roots.swapaxes(1, 2)).astype("f4")
    design = DesignMatrix(sparse.csr_array(features), strata, 3)
    dense = design.times(np.eye(design.width))
    matrix = np.einsum("ri,rab,rj->iajb", dense, weights, dense).reshape(design.width * size, -1)
    right = rng.normal(size=(design.width, size))
    solved = Information(*design.products(weights, np.arange(90)), 1e-6).solve(right)
    assert_allclose(solved.ravel(), np.linalg.solve(matrix, right.ravel()), rtol=1e-3, atol=1e-5)
    labels, vectors = np.arange(90) % 4, roots[:, 0]
    by_label = np.einsum("rf,ra,rl->fal", dense, vectors, np.eye(4)[labels])
    assert_allclose(design.transposed_times_by(labels, 4, vectors), by_label, atol=1e-12)


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("route", ["add_by_entries", "add_by_matrices", "add_information"])
def test_each_route_adds_the_dense_products(rng, route, size, monkeypatch):
    monkeypatch.setattr(regression, "CELLS_AT_ONCE", 150)
    features = rng.normal(size=(90, 4)) * (rng.random((90, 4)) < 0.5)
    matrix = sparse.csr_array(dense := np.hstack([features, np.eye(3)[np.arange(90) % 3]]))
    roots = rng.normal(size=(90, size, size)) * (rng.random((90, 1, 1)) < 0.8)
    weights, rows = (roots @ roots.mT).astype("f4").reshape(90, -1), rng.permutation(90)[:70]
    products, intercepts = np.ones((4, 7, size**2)), np.ones((3, size**2))
    entries = matrix.indptr, matrix.indices, matrix.data
    getattr(regression, route)(*entries, weights, rows, products, intercepts)
    expected = np.einsum("ri,rj,rw->wij", dense[rows], dense[rows], weights[rows])
    assert_allclose(products - 1, np.triu(expected)[:, :4].transpose(1, 2, 0), atol=1e-11)
    assert_allclose(intercepts - 1, np.einsum("wii->iw", expected)[4:], atol=1e-11)


@pytest.mark.parametrize("n_states", [2, 4])
def test_the_fit_reaches_the_greatest_likelihood(rng, n_states):
    features = rng.normal(size=(2000, 3))
    noise = rng.gumbel(size=(2000, n_states))
    labels = np.argmax(features @ rng.normal(size=(3, n_states)) + noise, axis=1)

    def loss(flat):
        logits = np.column_stack([features, np.ones(2000)]) @ flat.reshape(4, -1)
        return -special.log_softmax(logits, axis=1)[np.arange(2000), labels].sum()

    best = -optimize.minimize(loss, np.zeros(4 * n_states)).fun
    found = fitted(features, labels, n_states).distribution().log_likelihood
    assert best - 10 * RIDGE < found <= best + 1e-6


@pytest.mark.parametrize("n_states", [2, 4])
@pytest.mark.parametrize("spread", [0.1, 30], ids=["near", "wild"])
def test_a_guess_leads_to_the_same_fit(rng, n_states, spread):
    features = rng.normal(size=(2000, 3))
    logits = features @ rng.normal(size=(3, n_states)) + rng.gumbel(size=(2000, n_states))
    plain = fitted(features, logits.argmax(axis=1), n_states)
    guess = plain.parameters + spread * rng.normal(size=plain.parameters.shape)
    guessed = ExponentialFamily(plain.design, plain.response, np.arange(2000) % 2, guess=guess)
    found, expected = (fit.distribution().log_likelihood for fit in (guessed, plain))
    assert found == pytest.approx(expected, abs=CONVERGED)


@pytest.mark.parametrize("n", [1500, 4500], ids=["numpy", "kernel"])
@pytest.mark.parametrize("most_count", [1, 3])
def test_the_logistic_function_is_scipys(rng, most_count, n):
    values, states = rng.normal(size=n) * rng.choice([0.1, 30], n), rng.integers(2, size=n)
    counts = rng.integers(most_count + 1, size=n).astype(float)
    chances, found = logistic(values, -1.5, 0.3, states, counts)
    log_odds = 0.3 - 1.5 * values
    assert_allclose(chances, special.expit(log_odds), rtol=1e-13)
    assert found == pytest.approx(counts @ special.log_expit((2 * states - 1) * log_odds), 1e-13)


def test_the_score_test_is_near_the_likelihood_ratio_test(rng):
    bits = rng.integers(2, size=(20_000, 2))
    both = bits[:, 0] * bits[:, 1]
    labels = (rng.logistic(size=20_000) < bits @ [1, -0.5] + 0.2 * both).astype(int)
    additive = fitted(bits.astype(float), labels, 2)
    ratio = 2 * additive.gain_from(both[:, None].astype(float))
    units = independent_units(20_000, rng)
    p_value = CellTests(additive, units).p_value(bits @ [2, 1], units)
    assert ratio > 5
    assert stats.chi2.isf(p_value, 1) == pytest.approx(ratio, rel=0.2)


def test_the_g_test_is_scipys_where_counts_are_large(rng):
    first = rng.integers(3, size=20_000)
    second = np.where(rng.random(20_000) < 0.02, first, rng.integers(4, size=20_000))
    table = stats.contingency.crosstab(first, second).count
    expected = stats.chi2_contingency(table, lambda_="log-likelihood").pvalue
    assert g_test_p_value(first, second) == pytest.approx(expected, rel=0.02)


def test_the_g_test_keeps_its_level_where_counts_are_small(rng):
    p_values = [g_test_p_value(*rng.integers(10, size=(2, 200))) for _ in range(400)]
    assert 0.01 < np.mean(np.less(p_values, 0.05)) < 0.075  # Uncorrected, it is about 0.25.
