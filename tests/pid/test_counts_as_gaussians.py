"""Spike counts do not fit the Gaussian estimators' model, and that must not read as a finding."""

import numpy as np

import infolevels as il


def pair(first, second, classes, estimator):
    table = np.transpose([first, second])
    found = il.pid(table, target=classes, estimator=estimator, n_resamples=39, rng=0)
    return found.to_frame().iloc[0]


def test_a_noisy_copy_of_counts_adds_nothing_but_another_cell_does():
    rng = np.random.default_rng(0)
    classes = rng.integers(2, size=2500)
    spikes, other = rng.poisson(0.2 + 2 * classes, (2, 2500))
    assert pair(spikes, spikes + 0.5 * rng.normal(size=2500), classes, "copula")["p_value"] > 0.05
    assert pair(spikes, other, classes, "copula")["p_value"] < 0.05


def test_a_pair_tells_as_much_as_either_source():
    rng = np.random.default_rng(1)
    classes = rng.integers(4, size=1000)
    spikes = rng.poisson(np.array([0.05, 1, 4, 10])[classes])
    assert pair(spikes, rng.binomial(spikes, 0.7), classes, "gaussian")["synergy"] > -0.01
