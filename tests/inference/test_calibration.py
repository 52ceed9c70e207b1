"""Small versions of the calibration benchmark, with room for their own noise."""

import numpy as np
import pandas as pd
import pytest

import infolevels as il
from benchmarks import known

N_TABLES = 30


@pytest.fixture
def no_draws_from_pairs(monkeypatch):
    """They take much of the time, and these tests do not read them."""
    monkeypatch.setattr("infolevels.estimators.budgets.MAX_PAIRWISE_PARAMETERS", 0)


def frames(draw, **options):
    rng = np.random.default_rng(0)
    options = {"rng": rng, "n_jobs": 1, "n_resamples": 39} | options
    joined = pd.concat(il.decompose(draw(rng), **options).to_frame() for _ in range(N_TABLES))
    return joined[joined["resolved"]]


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random((1500, 6)) < 0.04,
        lambda rng: known.with_gaps(rng, rng.integers(3, size=(400, 4)), 0.15),
        lambda rng: known.switching(rng, (1000, 5), 0.05),
    ],
    ids=["sparse", "gaps", "switching"],
)
def test_noise_reads_as_noise(draw, no_draws_from_pairs):
    frame = frames(draw, max_order=3)
    assert len(frame) == 2 * N_TABLES
    assert np.mean(frame["p_value"] < 0.05) < 0.12
    assert np.mean(frame["low"] > 0) < 0.08


@pytest.mark.parametrize("in_time", [False, True])
def test_intervals_cover_the_truth_and_little_more(in_time, no_draws_from_pairs, intervals_only):
    source = known.dirichlet(np.random.default_rng(0), 4, 2, 1)
    frame = frames(lambda rng: known.held(rng, source.draw(rng, 1500), 0.25 if in_time else 1))
    truth = source.truth()[frame.index - 2]
    assert np.mean((frame["low"] <= truth) & (truth <= frame["high"])) > 0.87
    needed = 2 * 1.96 * np.sqrt(np.mean((frame["local_difference"] - truth) ** 2))
    assert 0.7 < np.mean(frame["high"] - frame["low"]) / needed < 1.4


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_pairwise_data_is_rarely_called_more(gaps, claims_only):
    frame = frames(lambda rng: known.with_gaps(rng, known.ising(rng, 4, 0.6).draw(rng, 1000), gaps))
    assert np.mean(frame["p_beyond_pairs"].dropna() < 0.05) < 0.12
    assert frame["p_beyond_pairs"].min() < 0.3


def test_plain_measures_give_intervals_when_asked():
    rng = np.random.default_rng(0)
    source = known.dirichlet(rng, 4, 2, 1)
    truth = il.o_information(source.patterns, weights=source.probabilities, exact=True)
    found = [il.o_information(source.draw(rng, 1000), n_resamples=39, rng=rng) for _ in range(40)]
    assert np.mean([value.low <= truth <= value.high for value in found]) > 0.85
    assert np.mean([value.high - value.low for value in found]) < 1.4 * 2 * 1.96 * np.std(found)
    assert max(value.p_value for value in found) < 0.05
    assert np.isnan(il.o_information(source.draw(rng, 1000)).low)
