"""The plain measures of a single column, against closed forms."""

import math
from functools import partial

import numpy as np
import pandas as pd
import pytest

import infolevels as il

N = 4000
_rng = np.random.default_rng(0)
NOISE, CAUSE, OTHER = _rng.normal(size=(3, N))
COIN = _rng.integers(2, size=N)
COUNTERS = ["auto", "plugin", "miller-madow", "grassberger", "tapered", "chao-shen", "nsb"]


def gaussian_entropy(variance):
    return 0.5 * math.log(2 * math.pi * math.e * variance)


def assert_near(found, truth, n_resamples):
    assert found == pytest.approx(truth, abs=0.04)
    if n_resamples:
        assert found.low - 0.01 <= truth <= found.high + 0.01
        assert found.high - found.low < 0.15


@pytest.mark.parametrize("n_resamples", [None, 19])
@pytest.mark.parametrize("given", [None, COIN, CAUSE], ids=["alone", "discrete", "continuous"])
def test_gaussian_entropy(given, n_resamples):
    column = 2 * NOISE + (0 if given is None else 3 * given)
    found = il.entropy(column, estimator="gaussian", given=given, n_resamples=n_resamples, rng=0)
    assert_near(found, gaussian_entropy(4), n_resamples)


@pytest.mark.parametrize("hold", [list, pd.Series, pd.DataFrame, lambda x: x[:, None]])
def test_the_call_that_the_message_recommends(hold):
    with pytest.raises(il.InputError, match='estimator="gaussian"'):
        il.entropy(hold(NOISE))
    found = il.entropy(hold(NOISE), estimator="gaussian", exact=True)
    assert found == pytest.approx(gaussian_entropy(NOISE.var()))


@pytest.mark.parametrize("n_resamples", [None, 19])
@pytest.mark.parametrize("given", [None, COIN], ids=["alone", "given"])
@pytest.mark.parametrize("estimator", COUNTERS)
def test_counted_entropy(estimator, given, n_resamples):
    column = (NOISE > 0) + 2 * COIN
    found = il.entropy(column, estimator=estimator, given=given, n_resamples=n_resamples, rng=0)
    assert_near(found, math.log(4 if given is None else 2), n_resamples)


@pytest.mark.parametrize("n_resamples", [None, 19])
@pytest.mark.parametrize("given", [None, COIN, CAUSE], ids=["alone", "discrete", "continuous"])
@pytest.mark.parametrize("estimator", ["gaussian", "copula"])
def test_information_about_a_target(estimator, given, n_resamples):
    options = {"estimator": estimator, "given": given, "n_resamples": n_resamples, "rng": 0}
    for measure in (il.mutual_information, partial(il.cohesion, k=1)):
        assert_near(measure(NOISE, target=NOISE + OTHER, **options), math.log(2) / 2, n_resamples)


@pytest.mark.parametrize(
    "measure",
    [
        il.total_correlation,
        il.dual_total_correlation,
        il.o_information,
        il.s_information,
        il.tse_complexity,
        partial(il.cohesion, k=1),
    ],
)
def test_dependence_needs_two_columns(measure):
    with pytest.raises(il.InputError, match="needs at least 2"):
        measure(NOISE, estimator="gaussian")
