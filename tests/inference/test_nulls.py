from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import infolevels as il
from benchmarks import known
from infolevels._kernels import shuffling
from infolevels.data.rows import Rows
from infolevels.inference import nulls, rearranging
from infolevels.inference.significance import NullTest
from tests.tables import dependent_table, estimates

TRIALS = np.repeat(np.arange(30), 60)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("fewest", [2, shuffling.FEWEST_BY_KERNEL])
@pytest.mark.parametrize("n", [0, 1, 2, 3, 4, 5, 100, 4096, 4097, 9001])
def test_the_shuffle_is_numpys_and_leaves_the_generator_as_that_does(n, fewest, monkeypatch):
    monkeypatch.setattr(shuffling, "FEWEST_BY_KERNEL", fewest)
    ours, theirs, values = np.random.default_rng(n), np.random.default_rng(n), np.arange(n)
    shuffling.shuffle(values, ours)
    assert_array_equal(values, theirs.permutation(n))
    assert ours.bit_generator.state == theirs.bit_generator.state


def numbered(n_rows, strata=None):
    return Rows(np.tile(np.arange(n_rows), (2, 1)), np.ones(n_rows, np.int64), strata)


def locked_to_a_stimulus(rng, shared_noise=0.0):
    drive = 2 * np.sin(np.arange(len(TRIALS)) % 60 / 4) + shared_noise * rng.normal(size=1800)
    return rng.logistic(size=(1800, 4)) < drive[:, None]


def test_a_shift_deals_out_groups_and_rotates_them(rng):
    groups = np.arange(60) % 6  # They need not be adjacent.
    for column in rearranging.shifts(numbered(60), False, groups, any_length=False)(rng).values:
        assert sorted(column) == list(range(60))
        assert (np.diff(column.reshape(10, 6), axis=0) % 60 == 6).all()


def test_swapped_trials_keep_their_timing(rng):
    sources, target = rearranging.trial_swaps(numbered(1800), True, TRIALS)(rng).values
    assert_array_equal(sources, range(1800))
    assert_array_equal(target % 60, sources % 60)
    assert sorted(target) == sorted(sources) != target.tolist()


@pytest.mark.parametrize("covariate", ["by trial", "by time", "at random"])
@pytest.mark.parametrize("shifted", [False, True])
def test_nothing_leaves_its_stratum(rng, covariate, shifted):
    strata = {
        "by trial": TRIALS % 3,
        "by time": np.arange(1800) % 60 // 20,
        "at random": rng.integers(3, size=1800),
    }[covariate]
    rows = numbered(1800, strata)
    draw = rearranging.permutations(rows, False)
    if shifted:
        draw = rearranging.shifts(rows, False, TRIALS, any_length=False)
    values = draw(rng).values
    assert (strata[values] == strata).all()
    assert np.mean(values[0] == values[1]) < 0.2


def test_gaps_stay_in_place(rng):
    values = known.with_gaps(rng, rng.normal(size=(2, 1800)), 0.2)
    rows = Rows(values, np.ones(1800, np.int64))
    for draw in (
        rearranging.permutations(rows, False),
        rearranging.shifts(rows, False, TRIALS, any_length=False),
    ):
        drawn = draw(rng).values
        assert_array_equal(np.isnan(drawn), np.isnan(values))
        assert np.mean(drawn == values) < 0.1


@pytest.mark.parametrize(("shared_noise", "beyond_locking"), [(0, False), (1.5, True)])
def test_locking_to_the_stimulus(rng, shared_noise, beyond_locking, short_pairwise_fit):
    table, options = locked_to_a_stimulus(rng, shared_noise), {"groups": TRIALS, "rng": 0}
    shifted, swapped = (il.decompose(table, null=null, **options) for null in ("auto", "trials"))
    conditioned = il.decompose(
        table, given=np.arange(1800) % 60, max_order=2, n_resamples=39, **options
    )
    assert shifted.settings["null"] == "shift"
    assert shifted.to_frame().loc[2, "p_value"] < 0.01
    assert "null: swap trials" in swapped.describe()
    assert "beyond trial locking" in swapped.headline
    assert swapped.to_frame().loc[2, "null_low"] > 0.02
    for profile in (swapped, conditioned):
        assert (profile.to_frame().loc[2, "p_value"] < 0.01) == beyond_locking


@pytest.mark.parametrize("recording", ["continuous", "separate trials", "drifting"])
def test_short_trials_of_independent_series_are_not_significant(rng, recording, claims_only):
    def p_value():
        table = known.switching(rng, (2000, 12), 0.015 if recording == "drifting" else 0.1)
        if recording == "separate trials":
            table ^= rng.integers(2, size=(100, 12)).repeat(20, axis=0)
        options = {"groups": np.arange(2000) // 20, "max_order": 2, "n_resamples": 39, "rng": rng}
        return il.decompose(table, estimator="tapered", **options).to_frame().loc[2, "p_value"]

    assert sum(p_value() < 0.05 for _ in range(20)) <= 2


def test_swapping_trials_is_corrected_alike_for_every_analysis(rng, monkeypatch):
    """The chance dependence that it loses is added back, and what locking gives is not scaled."""
    table, shifts = known.switching(rng, (2000, 5), 0.03), []
    corrected = nulls.TrialSwap.corrected

    def watched(null, values, n_columns, chance):
        raised = corrected(null, values, n_columns, chance)
        shifts.append(raised - values)
        return raised

    monkeypatch.setattr(nulls.TrialSwap, "corrected", watched)
    options = {"groups": np.arange(2000) // 20, "null": "trials", "n_resamples": 3, "rng": 0}
    scan = partial(il.scan, score="connected")
    for call in (il.decompose, il.total_correlation, scan, il.variable_tree):
        call(table, **options)
        added = shifts.pop()
        assert (added > 0).all()
        assert_allclose(added, added[:1].repeat(len(added), axis=0))


def test_ties_among_whole_counts_are_no_lack_of_surrogates(rng):
    for _ in range(5):
        table = rng.random((1000, 2)) < 0.01
        scans = [il.scan(table, order=2, score=score, rng=0) for score in ("auto", "connected")]
        for result in (il.decompose(table, rng=0), *scans):
            assert "cannot tell" not in result.headline


def test_a_target_that_is_constant_within_groups(rng):
    subjects = np.repeat(np.arange(40), rng.integers(20, 80, 40))
    habits = rng.normal(size=(40, 3))
    table = rng.logistic(size=(len(subjects), 3)) < habits[subjects]
    options = {"groups": subjects, "rng": 0}
    unrelated = il.decompose(table, target=subjects % 2, **options)
    assert "permute the target by group" in unrelated.describe()
    assert unrelated.headline.startswith("No evidence")
    assert il.decompose(table, target=subjects % 2, null="permute").to_frame().loc[1, "low"] > 0
    related = il.decompose(table, target=habits[subjects, 0] > 0, **options)
    assert related.to_frame().loc[1, "p_value"] < 0.01


@pytest.mark.parametrize(("n_groups", "seed"), [(6, 6), (4, 8), (4, 1), (6, 2)])
def test_a_few_subjects_in_two_conditions_prove_nothing(n_groups, seed):
    rng, subjects = np.random.default_rng(seed), np.arange(n_groups).repeat(200)
    table = rng.random((len(subjects), 4)) < rng.uniform(0.2, 0.8, (n_groups, 4))[subjects]
    profile = il.decompose(table, target=subjects % 2, groups=subjects, rng=seed)
    assert profile.headline.startswith(("The data cannot tell", "No evidence"))
    assert not (profile.to_frame()["p_beyond_pairs"] < 0.05).any()


def test_a_test_that_cannot_reject_says_so(rng):
    subjects = np.arange(6).repeat(100)
    table = rng.random((600, 2)) < 0.1 + 0.8 * (subjects[:, None] % 2)
    too_few_surrogates = {"n_resamples": 9, "estimator": "gaussian"}
    for options in ({"target": subjects % 2, "groups": subjects}, too_few_surrogates):
        assert il.decompose(table, rng=0, **options).headline.startswith("The data cannot tell")


@pytest.mark.parametrize("kind", ["drifts", "appended twice", "interleaved", "one weight"])
def test_other_ways_for_rows_to_be_alike(rng, kind, short_pairwise_fit):
    trends = np.polynomial.legendre.legvander(np.linspace(-1, 1, 1000), 3)
    draw = {
        "drifts": lambda: trends @ rng.normal(size=(4, 4)) + rng.normal(size=(1000, 4)),
        "appended twice": lambda: np.tile(rng.integers(2, size=(500, 5)), (2, 1)),
        "interleaved": lambda: known.switching(rng, (250, 20), 0.05).reshape(1000, 5),
        "one weight": lambda: known.switching(rng, (1000, 4), 0.05),
    }[kind]
    weights = 1 + (np.arange(1000) == 0) if kind == "one weight" else None
    profiles = [il.decompose(draw(), weights=weights, rng=0, n_resamples=39) for _ in range(6)]
    assert all(profile.settings["null"] == "shift" for profile in profiles)
    assert sum("shows from" in profile.headline for profile in profiles) <= 1


@pytest.mark.parametrize("n_doses", [2, 5, 10])
def test_a_recording_before_and_after(rng, n_doses, short_pairwise_fit):
    dose = np.arange(3000) * n_doses // 3000
    noise = known.autoregressive(rng, (3000, 2), 0.5)
    assert (
        "shows from order 1" in il.decompose(noise + dose[:, None] > 1, target=dose, rng=0).headline
    )
    unrelated = (known.autoregressive(rng, (3000, 2), 0.5) > 0 for _ in range(5))
    headlines = [il.decompose(x, target=dose, rng=0, n_resamples=39).headline for x in unrelated]
    assert sum("No evidence" in headline for headline in headlines) >= 4


@pytest.mark.parametrize("estimator", ["auto", "copula"])
def test_a_shift_between_strata_changes_nothing(rng, estimator):
    strata, table = rng.integers(3, size=900), rng.normal(size=(900, 3)) + rng.normal(size=(900, 1))
    plain, shifted = (
        estimates(table + shift * strata[:, None], given=strata, estimator=estimator).by_variable()
        for shift in (0, 20)
    )
    assert_allclose(shifted, plain)
    assert plain[2].sum() > 0.1


def test_rare_covariate_values_are_left_out(rng):
    profile = estimates(rng.integers(2, size=(600, 4)), given=np.r_[2, 3, 4, np.arange(597) % 2])
    assert profile.to_frame()["resolved"].all()
    assert "3 rows with a rare covariate value" in profile.notes[0]


@pytest.mark.parametrize("estimator", ["tapered", "gaussian"])
def test_given_is_the_weighted_mean_over_its_values(rng, estimator):
    table = dependent_table(rng, 900, [3, 2, 3, 4])
    parts = [table[table[:, 0] == value, 1:] for value in range(3)]
    shares = [estimates(part, estimator=estimator).by_variable() for part in parts]
    expected = np.average(shares, axis=0, weights=[len(part) for part in parts])
    assert_allclose(estimates(table, given=0, estimator=estimator).by_variable(), expected)
    assert il.total_correlation(table, given=0, estimator=estimator) == pytest.approx(
        expected.sum()
    )


def test_a_common_cause_is_explained_away(rng):
    cause = rng.integers(3, size=2000)
    table = pd.DataFrame(rng.logistic(size=(2000, 4)) < 2 * cause[:, None] - 2).assign(cause=cause)
    profile = il.decompose(table, given="cause", rng=0)
    assert profile.headline.startswith("No evidence")
    assert "given 'cause'" in profile.describe()


def test_a_user_s_own_surrogates(rng):
    table = pd.DataFrame(rng.normal(size=(400, 1)) + rng.normal(size=(400, 3)))
    before, calls = table.copy(), []

    def keep_the_first_two_together(data, rng):
        calls.append(data.shape)
        data[2] = rng.permutation(data[2])  # In place, which must not reach the user's table.
        return data

    profile = il.decompose(table, null=keep_the_first_two_together, n_resamples=19, rng=0)
    frame = profile.to_frame()
    assert calls == [(400, 3)] * 19
    assert table.equals(before)
    assert 0.02 < frame.loc[2, "null_low"] < frame.loc[2, "null_high"] < frame.loc[2, "low"]


def test_weighted_rows_are_tested_like_the_rows_written_out(rng):
    table = dependent_table(rng, 3000, [2, 2, 3])
    rows, counts = np.unique(table, axis=0, return_counts=True)
    options = {"n_resamples": 200, "rng": 0}
    weighted = il.decompose(rows, weights=counts, **options).to_frame()
    columns = ["low", "high", "null_high", "pairwise_expected", "p_value"]
    assert_allclose(
        weighted[columns], il.decompose(table, **options).to_frame()[columns], atol=5e-3
    )
    huge = il.decompose(rows, weights=counts * 10**9)
    assert huge.to_frame().eval("high - low").between(1e-8, 1e-5).all()
    assert "no p-values" in huge.notes[0]


def test_the_family_s_p_values_allow_for_looking_many_times(rng):
    tests = [NullTest(values[0], values[1:]) for values in rng.normal(size=(400, 40, 8))]
    assert np.mean([test.p_values().min() < 0.05 for test in tests]) > 0.12
    assert 0.005 < np.mean([test.family_p_values().min() < 0.05 for test in tests]) < 0.05
