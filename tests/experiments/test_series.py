"""Gaussian estimates lose the bias of autocorrelated rows."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import infolevels as il
from benchmarks import known

pytestmark = pytest.mark.filterwarnings("ignore::infolevels.ResultWarning")
ONE_FACTOR = -np.linalg.slogdet(0.3 + 0.7 * np.eye(12))[1] / 2


def series(rng, rho, n_columns=12):
    return known.autoregressive(rng, (200, n_columns), rho) * (1 - rho**2) ** 0.5


def means(draw, n_tables=16, call=il.total_correlation, estimator="gaussian"):
    """Corrected, and as if the rows were independent."""
    rng = np.random.default_rng(0)
    tables = [draw(rng) for _ in range(n_tables)]
    return [
        np.mean([call(table, estimator=estimator, rng=rng, n_resamples=n) for table in tables])
        for n in (None, 0)
    ]


@pytest.mark.parametrize("estimator", ["gaussian", "copula"])
def test_independent_series_share_nothing(estimator):
    corrected, raw = means(lambda rng: series(rng, 0.85), estimator=estimator)
    assert abs(corrected) < 0.08 < 0.6 < raw


def test_a_fast_factor_in_slow_noise_keeps_its_own_dependence():
    """Surrogates alone would remove only half of this bias."""
    corrected, raw = means(lambda rng: 0.3**0.5 * series(rng, 0, 1) + 0.7**0.5 * series(rng, 0.9))
    assert corrected == pytest.approx(ONE_FACTOR, rel=0.12)
    assert raw > 1.6 * ONE_FACTOR


def test_a_shared_rhythm_is_not_taken_for_chance():
    rhythm = 0.6**0.5 * np.sin(0.4 * np.arange(200))[:, None]
    corrected, _ = means(lambda rng: rhythm + 0.7**0.5 * series(rng, 0.3), 4)
    assert corrected == pytest.approx(ONE_FACTOR, rel=0.12)


def test_the_information_about_a_slow_target_is_corrected():
    def call(table, **options):
        return il.mutual_information(table, 0, **options)

    corrected, raw = means(lambda rng: series(rng, 0.85), call=call)
    assert abs(corrected) < 0.03 < 0.1 < raw


@pytest.mark.parametrize("options", [{}, {"groups": np.arange(200) // 20}])
def test_a_profile_is_corrected_too(options):
    table = series(np.random.default_rng(1), 0.85, 8)
    frames = [
        il.decompose(table, estimator="gaussian", rng=0, n_resamples=n, **options).to_frame()
        for n in (19, 0)
    ]
    assert abs(frames[0]["cumulative"][8]) < 0.12 < 0.25 < frames[1]["cumulative"][8]
    assert frames[0].eval("low <= local_difference <= high").all()


def test_regions_of_different_subjects_share_nothing(shared):
    scans = pd.read_parquet(shared / "signals" / "lifespan_fmri.parquet").groupby("subject")
    scans = [scan.to_numpy()[:160] for _, scan in scans if len(scan) >= 160]

    def mixed(rng):
        return np.transpose([scans[s][:, r] for r, s in enumerate(rng.permutation(160)[:20])])

    corrected, raw = means(mixed, 20)
    assert abs(corrected) < 0.1 < 0.9 < raw


def test_a_block_covariate_leaves_filtered_series_independent():
    def filtered(rng):
        spectra = np.fft.rfft(rng.normal(size=(200, 16)), axis=0)
        return np.fft.irfft(spectra * (np.abs(np.arange(101) - 26) < 22)[:, None], axis=0)

    corrected, raw = means(
        filtered, 8, partial(il.total_correlation, given=np.arange(200) // 20 % 2)
    )
    assert abs(corrected) < 0.15 < 0.7 < raw
