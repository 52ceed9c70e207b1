"""The kernels of a scan against the model, beside plain regressions on written-out designs."""

from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

from infolevels._core.runner import INLINE
from infolevels._kernels.interactions import likelihood_ratio, lower_order_fit, rough_scores
from infolevels.inference.interactions.classes import like_rows
from infolevels.inference.interactions.screen import Cells, Classes, Screen, _bitmaps


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def lower_orders(shape):
    """By [cell, term]: the indicators of every margin that lacks one member."""
    cells = np.array(list(product(*map(range, shape))))
    margins = [np.delete(cells, axis, axis=1) for axis in range(len(shape))]
    labels = [np.unique(margin, axis=0, return_inverse=True)[1].ravel() for margin in margins]
    return np.hstack([np.eye(own.max() + 1)[own] for own in labels])


def best_likelihood(design, states, offsets):
    def loss(flat):
        logits = special.log_softmax(offsets + design @ flat.reshape(design.shape[1], -1), axis=1)
        errors = np.exp(logits) - np.eye(offsets.shape[1])[states]
        return -logits[np.arange(len(states)), states].sum(), (design.T @ errors).ravel()

    start = np.zeros(design.shape[1] * offsets.shape[1])
    return -optimize.minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-13).fun


@pytest.mark.parametrize("shape", [(4,), (3, 3), (2, 5), (2, 3, 2), (2, 2, 2, 2)])
def test_the_fit_of_lower_order_is_least_squares(rng, shape):
    design, means = lower_orders(shape), rng.normal(size=np.prod(shape))
    weights = rng.exponential(size=len(means)) ** 4 * (rng.random(len(means)) < 0.9)
    roots = np.sqrt(weights)
    expected = design @ np.linalg.lstsq(roots[:, None] * design, roots * means)[0]
    assert_allclose(
        roots * lower_order_fit(means, weights, np.array(shape)), roots * expected, atol=0.01
    )


@pytest.mark.parametrize(
    ("shape", "n_states"), [((3, 3), 2), ((2, 2, 3), 2), ((3, 2), 4), ((3,), 3)]
)
def test_the_likelihood_ratio_is_that_of_two_regressions(rng, shape, n_states):
    n_cells = np.prod(shape)
    cells = rng.choice(n_cells, 600, p=rng.dirichlet(np.full(n_cells, 2))).astype(np.int32)
    offsets = 1.5 * rng.normal(size=(600, n_states))
    logits = offsets + rng.normal(size=(n_cells, n_states))[cells]
    states = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)
    cells[:50] = -1
    probabilities = special.softmax(offsets, axis=1).T.copy()
    g, freedom, (observed, expected, _) = likelihood_ratio(
        cells, np.array(shape), states, probabilities
    )
    lower, full = (
        best_likelihood(design[cells[50:]], states[50:], offsets[50:])
        for design in (lower_orders(shape), np.eye(n_cells))
    )
    assert g == pytest.approx(2 * (full - lower), abs=0.02)
    assert (freedom, observed.sum()) == (np.prod(np.subtract(shape, 1)), 550)
    assert_allclose(expected @ lower_orders(shape), observed @ lower_orders(shape), atol=0.1)


def test_a_parity_gains_all_its_entropy_and_copies_have_no_freedom():
    cells, even = np.arange(400, dtype=np.int32) % 4, np.full((2, 400), 0.5)
    g, freedom, _ = likelihood_ratio(cells, np.array([2, 2]), np.isin(cells, [1, 2]) * 1, even)
    assert (g, freedom) == (pytest.approx(800 * np.log(2), abs=0.01), 1)
    assert likelihood_ratio(cells // 2 * 3, np.array([2, 2]), cells % 2 * np.int64(1), even)[1] == 0


def naive_bound(codes, moments, skews, n_states):
    complete, skews = (codes >= 0).all(axis=0), np.atleast_1d(skews)
    sums = np.zeros((2 * len(skews), *[n_states] * len(codes)))
    for own, values in zip(sums, moments[complete].T, strict=True):
        np.add.at(own, tuple(codes[:, complete]), values)

    def explained(sums):
        totals, variances = sums[::2].T, sums[1::2].T
        scales = np.maximum(variances + skews * totals / 3, variances / 2) + 0.25
        return np.array([np.sum(totals**2 / scales), np.sum(variances / scales)])

    gains = [explained(sums) - explained(sums.sum(axis=1 + at)) for at in range(len(codes))]
    return min(np.sqrt(max(0, gain)) - np.sqrt(max(0, freedom)) for gain, freedom in gains)


@pytest.mark.parametrize(("head", "gaps"), [((), 0), ((), 0.2), ((70,), 0.1), ((68, 71), 0)])
def test_bitmaps_give_the_bounds_that_rows_do(rng, head, gaps):
    codes = rng.integers([[2], [3]] * 36, size=(72, 300)).astype(np.int8)
    codes[::3][rng.random((24, 300)) < gaps] = -1
    labels, values = np.arange(300) % 3, np.array([[-0.3, 0.8, -0.5], [0.2, 0.15, 0.25]])
    rows = np.concatenate(
        [np.pad(np.arange(at, 300, 3), (0, 28), constant_values=-1) for at in range(3)]
    )
    classes = Classes(
        rows, _bitmaps(rows >= 0), np.arange(0, 7, 2, dtype=np.int32), values, np.array([0.4])
    )
    screen = Screen.of(Cells(codes.__getitem__, 3, (codes < 0).any(axis=1)), 72, classes, INLINE)
    scratch, found = screen.new_scratch(2 + len(head)), {}
    for pairs, bounds in screen.above(np.array(head, int), range(2), 67, lambda: -np.inf, scratch):
        found |= dict(zip(map(tuple, pairs.tolist()), bounds, strict=True))
    assert found.keys() == {*combinations(range(67), 2)}
    some = list(found)[::11]
    expected = [naive_bound(codes[[*pair, *head]], values.T[labels], 0.4, 3) for pair in some]
    assert_allclose([found[pair] for pair in some], expected, atol=2e-3)


def test_a_rough_score_is_near_the_likelihood_ratio(rng):
    codes = rng.integers(3, size=(2, 5000)).astype(np.int8)
    states = (rng.random(5000) < 0.1 + 0.08 * (codes[0] == codes[1])) * 1
    risk, cells, shape = states.mean(), 3 * np.int32(codes[0]) + codes[1], np.array([3, 3])
    moments = np.column_stack([states - risk, np.full(5000, risk * (1 - risk))]).astype(np.float32)
    (rough,) = rough_scores(codes, shape, np.array([[0, 1]]), moments, np.array([1 - 2 * risk]), 9)
    g = likelihood_ratio(cells, shape, states, np.repeat([[1 - risk], [risk]], 5000, axis=1))[0]
    assert (rough + 2) ** 2 == pytest.approx(g, rel=0.03)


def test_classes_part_clusters_of_unequal_size(rng):
    clusters = rng.random(1000) < 0.1
    classes = like_rows((20 * clusters + rng.normal(size=1000))[:, None], 6)
    assert len({*zip(classes, clusters, strict=True)}) == 6
    assert like_rows(clusters[:, None] * 1.0, 6, 1e-9).max() == 1
