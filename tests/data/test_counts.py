"""Ordered counts are binned as far as the rows need, and whole numbers that are labels never."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import infolevels as il
from infolevels.data.columns import encode


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def share_ordered(draw, n_tables=20):
    return np.mean([encode("x", draw()).is_ordered for _ in range(n_tables)])


def correlated_counts(rng, n_rows, mean=8):
    normal = rng.multivariate_normal(np.zeros(4), 0.4 + 0.6 * np.eye(4), n_rows)
    return stats.poisson.ppf(stats.norm.cdf(normal), mean).astype(int)


def treatments(table, **options):
    return set(il.decompose(table, n_resamples=0, rng=0, **options).treatments.values())


@pytest.mark.parametrize("n_rows", [300, 20_000])
@pytest.mark.parametrize("mean", [1, 8, 100])
def test_counts_are_ordered(rng, mean, n_rows):
    for draw in (
        lambda: rng.poisson(mean, n_rows),
        lambda: rng.negative_binomial(2, 2 / (2 + mean), n_rows),
        lambda: rng.poisson(mean, n_rows) * (rng.random(n_rows) < 0.7),
    ):
        assert share_ordered(draw) >= 0.85


@pytest.mark.parametrize("n_rows", [100, 20_000])
@pytest.mark.parametrize("n_symbols", [7, 11])
def test_symbols_are_not(rng, n_symbols, n_rows):
    assert not share_ordered(lambda: rng.integers(n_symbols, size=n_rows))
    assert not share_ordered(lambda: rng.choice(rng.permutation(60)[:n_symbols], n_rows))


def test_other_labels_are_not(rng):
    assert not share_ordered(lambda: rng.binomial(2, 0.1, 500))
    assert not share_ordered(lambda: rng.choice(5, 2000, p=[0.4, 0.25, 0.15, 0.12, 0.08]))
    assert not share_ordered(lambda: rng.permutation(40)[rng.poisson(8, 2000)])
    assert not share_ordered(lambda: pd.Categorical(rng.poisson(8, 500)))


def test_few_rows_of_counts_show_their_dependence(rng):
    profile = il.decompose(correlated_counts(rng, 200), rng=0, n_resamples=99)
    assert set(profile.treatments.values()) == {"3 quantile bins"}
    assert profile.to_frame().loc[2, "resolved"]
    assert profile.to_frame().loc[2, "p_value"] <= 0.05


def test_counts_keep_the_values_that_the_rows_support(rng):
    table = correlated_counts(rng, 10_000)
    assert treatments(table) == {"5 quantile bins"}
    assert treatments(table[:, :2]) == {"discrete"}
    assert treatments(correlated_counts(rng, 5000, mean=1)) == {"discrete"}
    bits = rng.integers(2, size=(2000, 10))
    assert treatments(bits, target=bits.sum(axis=1), max_order=1) == {"discrete"}


def test_bins_apply_to_counts(rng):
    table = correlated_counts(rng, 10_000)[:, :2]
    assert treatments(table, bins=4) == {"4 quantile bins"}
    assert treatments(table, bins={0: 4}) == {"4 quantile bins", "discrete"}
    assert treatments(rng.integers(7, size=(500, 2)), bins=4) == {"discrete"}


def test_what_never_bins_counts(rng):
    table = correlated_counts(rng, 200)
    for options in ({"exact": True}, {"discrete": range(4)}, {"estimator": "plugin"}):
        assert treatments(table, **options) == {"discrete"}
    assert "discrete" in treatments(table, exact=True, bins={0: 2})
    counts = rng.poisson(30, 1000)
    assert il.entropy(counts) == pytest.approx(stats.poisson(30).entropy(), abs=0.1)
