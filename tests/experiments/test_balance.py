"""The O-information by order, a target's code, and the plain measures together."""

from itertools import combinations

import numpy as np
import pytest

import infolevels as il
from benchmarks import known

TABLE = known.with_xor(
    np.random.default_rng(0), known.markov_chain(np.random.default_rng(1), (400, 2), 2), 0.1
)


def mean_o_information(size, more=()):
    sources = range(TABLE.shape[1] - len(more))
    subsets = ([*subset, *more] for subset in combinations(sources, size))
    return np.mean([il.o_information(TABLE[:, subset], exact=True) for subset in subsets])


def test_it_is_the_mean_over_the_subsets_of_each_size():
    found = il.decompose(TABLE, exact=True, n_resamples=0).to_frame()["o_information"]
    np.testing.assert_allclose(found, [*map(mean_o_information, range(2, 6))], atol=1e-12)


def test_with_a_target_it_is_what_that_adds():
    found = il.decompose(TABLE, target=4, exact=True, n_resamples=0).to_frame()["o_information"]
    sources = il.decompose(TABLE[:, :4], exact=True, n_resamples=0).to_frame()["o_information"]
    expected = [0, *(mean_o_information(size, [4]) - sources[size] for size in (2, 3, 4))]
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_the_headline_says_whether_a_code_is_redundant_or_synergistic():
    rng = np.random.default_rng(2)
    bits, flips = rng.integers(2, size=(800, 3)), rng.random((800, 3)) < 0.15
    cases = {
        ("redundant", 2): (bits[:, :1] ^ flips, bits[:, 0]),
        ("synergistic", 3): (bits, bits.sum(axis=1) % 2 ^ flips[:, 0]),
        (None, None): (bits, bits[:, 0] ^ flips[:, 0]),
    }
    for (code, order), (sources, target) in cases.items():
        profile = il.decompose(sources, target=target, rng=0)
        assert profile.code == profile.to_dict()["code"] == code
        assert (f"code is {code} at order {order}" in profile.headline) == (code is not None)
        assert (
            profile.to_frame()
            .eval("o_information_low <= o_information <= o_information_high")
            .all()
        )
    assert profile.plot().axes[2].get_title() == "Balance"


def test_the_measures_together_are_the_single_ones_with_intervals():
    found = il.measures(TABLE, rng=0, n_resamples=39)
    frame = found.to_frame()
    assert len(frame) == 6
    for name, row in frame.iterrows():
        assert row["low"] < row["value"] == getattr(il, name)(TABLE) < row["high"]
    assert "Synergy dominates" in found.headline
    assert il.measures(TABLE, target=4, rng=0).to_frame().index.tolist() == ["mutual_information"]


def test_measures_that_the_rows_cannot_support_get_no_number(tmp_path):
    table = np.random.default_rng(3).normal(size=(100, 10))
    found = il.measures(table, rng=0)
    assert found.to_frame().isna().all(axis=None)
    assert found.headline.startswith("The data cannot tell")
    assert "copula" in found.notes[-1]
    found.save_report(tmp_path / "report.html")
    assert "unresolved" in (tmp_path / "report.html").read_text("utf-8")
    by_ranks = il.measures(table, estimator="copula", rng=0)
    assert by_ranks.headline.startswith("No evidence")
    assert by_ranks.to_frame()["value"].abs().max() == pytest.approx(0, abs=0.6)
