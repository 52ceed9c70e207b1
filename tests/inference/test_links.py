"""A scan's models of grades and of counts, against the distributions that made the data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats

import infolevels as il
from benchmarks import scan_cases
from infolevels.inference.interactions.log_link import log_link_scores
from infolevels.inference.interactions.thresholds import Noise, fitted_thresholds
from infolevels.inference.lower_order.design_matrix import DesignMatrix


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def design_of(features):
    return DesignMatrix(sparse.csr_array(features), np.zeros(len(features), np.intp), 1)


def test_the_noise_has_the_derivatives_that_it_reports(rng):
    log_slopes, x, small = rng.normal(0, 0.5, 5), np.linspace(-6, 6, 25)[None], 1e-7
    below, density, by_shape = Noise(log_slopes).at(x)
    assert_allclose(density, (Noise(log_slopes).at(x + small)[0] - below) / small, atol=1e-6)
    for step, expected in zip(small * np.eye(5), by_shape, strict=True):
        assert_allclose(expected, (Noise(log_slopes + step).at(x)[0] - below) / small, atol=1e-6)
    assert_allclose(Noise(np.zeros(5)).at(x)[0], stats.logistic.cdf(x))


@pytest.mark.parametrize("noise", [stats.norm, stats.gumbel_l, stats.laplace, stats.t(4)])
def test_thresholds_recover_the_chances_of_each_grade(noise, rng):
    features, cuts = rng.normal(size=(20_000, 3)), np.array([-1.5, 0, 0.5, 2])
    trait = features @ [1, -0.7, 0]
    grades = np.digitize(trait + noise.rvs(size=len(trait), random_state=rng), cuts)
    model = fitted_thresholds(design_of(features), grades, np.ones(len(trait)))
    expected = np.diff(noise.cdf(cuts[:, None] - trait), axis=0, prepend=0, append=1)
    assert np.abs(model.probabilities() - expected).mean() < 0.006
    assert np.mean(model.scores**2) == pytest.approx(model.variances().mean(), rel=0.03)


@pytest.mark.parametrize("share_seen", [1, 0.5])
def test_the_log_link_has_the_variance_of_counts_with_extra_zeros(share_seen, rng):
    features = rng.uniform(-1, 1, size=(50_000, 2))
    rates = np.exp(1 + features @ [0.8, -0.4])
    counts = rng.poisson(rates) * (rng.random(len(rates)) < share_seen)
    scores, variances = log_link_scores(design_of(features), counts.astype(float))
    means, dispersions = share_seen * rates, 1 + (1 - share_seen) * rates
    assert_allclose(variances, means / dispersions, rtol=0.1)
    assert np.abs(scores - (counts - means) / dispersions).mean() < 0.03


def test_the_log_link_reaches_a_few_rows_with_vast_counts(rng):
    is_burst = (np.arange(5000) < 10).astype(float)
    counts = rng.poisson(0.5 + 500 * is_burst).astype(float)
    _, variances = log_link_scores(design_of(is_burst[:, None]), counts)
    assert variances[0] == pytest.approx(500, rel=0.3)


def test_the_log_link_takes_values_with_no_noise(rng):
    scores, _ = log_link_scores(design_of(rng.normal(size=(100, 1))), np.ones(100))
    assert_allclose(scores, 0)


def test_grades_give_one_result_however_they_are_named(rng):
    frame = pd.DataFrame(scan_cases.ratings(rng, scan_cases.THIRDS)[:, :6])
    numbered = il.scan(frame, target=0, order=2, rng=0).to_frame()
    frame[0] = np.array(["mild", "severe", "grave"])[frame[0]]
    named = il.scan(frame, target=0, order=2, rng=0).to_frame()
    assert numbered["p_value"].min() > 0.05
    assert_allclose(named["p_single"], numbered["p_single"])


def test_a_pair_that_acts_only_together_is_not_put_down_to_thresholds(rng):
    bits = rng.integers(2, size=(2000, 8))
    grades = np.digitize(1.2 * bits[:, 0] * bits[:, 1] + rng.normal(size=2000), [-0.2, 0.8])
    for options in ({}, {"continuous": [0]}):
        hits = il.scan(np.column_stack([grades, bits]), target=0, order=2, rng=0, **options)
        leader = hits.to_frame().loc[1]
        assert (leader["variables"], leader["p_value"] < 1e-6) == ((1, 2), True)
