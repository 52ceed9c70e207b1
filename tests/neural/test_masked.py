"""The masked estimator against known answers. benchmarks/neural.py has the full-size runs."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest

import infolevels as il
from tests.tables import dependent_table

LN2 = np.log(2)


def differences(profile):
    return profile.to_frame()["local_difference"].to_numpy()


def bits(n_rows, n_columns, seed=0):
    return np.random.default_rng(seed).integers(2, size=(n_rows, n_columns))


@pytest.fixture(scope="module")
def parity(neural):
    return neural(il.datasets.parity(5, n_rows=4000, rng=0), effort=0.02)


def test_parity_is_found_at_its_own_order(parity):
    np.testing.assert_allclose(differences(parity), [0, 0, 0, LN2], atol=0.01)
    assert parity.mean_entropies()[5] == pytest.approx(4 * LN2, abs=0.01)


def test_the_result_is_a_profile_like_any_other(parity):
    counted = il.decompose(il.datasets.parity(5), exact=True)
    frame = parity.to_frame()
    assert set(frame) == {*counted.to_frame(), "low", "high", "cumulative_error"}
    assert frame.index.equals(counted.to_frame().index)
    pd.testing.assert_frame_equal(parity.by_variable(), counted.by_variable(), atol=0.005)
    assert "lower bound" in parity.describe()
    assert "finding nothing does not show" in repr(parity)
    assert json.loads(json.dumps(parity.to_dict(), allow_nan=False))["versions"]["torch"]
    assert len(parity.plot().axes[0].patches) == 4


def test_the_learning_curve_has_a_panel_for_each_network(parity):
    curve = parity.learning_curve()
    assert curve.query("network == 'shared network'")["step"].is_monotonic_increasing
    assert list(curve["network"].unique()) == ["shared network"]  # Counting left nothing to search.
    titles = [axes.get_title() for axes in parity.plot_learning_curve().axes]
    assert titles == list(parity.settings["training"])
    with pytest.raises(il.InputError, match="neural"):
        il.decompose(bits(50, 2)).learning_curve()


def test_a_code_with_categorical_symbols(neural):
    profile = neural(il.datasets.reed_solomon(4, 2, n_rows=4000, rng=0), unit="bits")
    truth = il.decompose(il.datasets.reed_solomon(4, 2), exact=True, unit="bits")
    np.testing.assert_allclose(differences(profile), differences(truth), atol=0.05)


def test_a_parity_among_distractors_belongs_to_its_variables(neural):
    table = bits(6000, 10)
    table[:, 0] = table[:, 1:4].sum(1) % 2
    profile = neural(table, effort=0.01)
    shares = profile.by_variable()
    np.testing.assert_allclose(shares.sum(axis=1), [LN2 / 4] * 4 + [0] * 6, atol=0.012)
    np.testing.assert_allclose(shares.sum(), differences(profile))
    assert np.abs(differences(profile)[:2]).max() < 0.003


@pytest.mark.parametrize("has_target", [False, True])
def test_a_skewed_table_matches_counting(neural, has_target):
    table = dependent_table(np.random.default_rng(0), 30_000, [2, 3, 4, 2, 3])
    options = {"target": 3} if has_target else {}
    found = neural(table, effort=0.002, **options)
    counted = il.decompose(table, n_resamples=0, **options)
    np.testing.assert_allclose(differences(found), differences(counted), atol=0.012)
    np.testing.assert_allclose(found.by_variable(), counted.by_variable(), atol=0.008)
    np.testing.assert_allclose(found.mean_entropies(), counted.mean_entropies(), atol=0.025)


def test_max_order_cuts_the_profile_short(neural):
    table = il.datasets.gate("xor", n_rows=1000, rng=0).assign(z=bits(1000, 1, seed=5))
    profile = neural(table, target="y", max_order=2, effort=0.1)
    assert profile.to_frame().index.tolist() == [1, 2]
    np.testing.assert_allclose(differences(profile), [0, LN2 / 3], atol=0.03)


def slow_series(rng):
    return np.cumsum(rng.random((2000, 8)) < 0.02, axis=0) % 2


def shared_gaps(rng):
    table = rng.integers(2, size=(2000, 4)).astype(float)
    table[rng.random(2000) < 0.4, :2] = np.nan
    return table


def telling_gaps(rng):
    table = rng.integers(2, size=(4000, 3)).astype(float)
    table[(table[:, 0] == 1) & (rng.random(4000) < 0.9), 1:] = np.nan
    return table


INDEPENDENT = {
    "fair": lambda rng: rng.integers(2, size=(2000, 12)),
    "sparse": lambda rng: rng.random((2000, 12)) < 0.03,
    "many states": lambda rng: rng.integers(200, size=(2000, 3)).astype(str),
    "bimodal": lambda rng: rng.normal(size=(2000, 4)) + 8 * rng.integers(2, size=(2000, 4)),
    "mostly ties": lambda rng: rng.random((2000, 3)) * (rng.random((2000, 3)) < 0.1),
    "slow": slow_series,
    "random walks": lambda rng: rng.normal(size=(2000, 4)).cumsum(0),
    "shared gaps": shared_gaps,
    "gaps that tell a value": telling_gaps,
}


@pytest.mark.parametrize("kind", INDEPENDENT)
def test_independent_columns_give_nothing(neural, kind):
    assert np.abs(differences(neural(INDEPENDENT[kind](np.random.default_rng(0))))).max() < 0.02


def test_random_walks_that_agree_by_chance_are_unresolved(neural):
    profile = neural(INDEPENDENT["random walks"](np.random.default_rng(2)))
    assert profile.headline.startswith("The data cannot tell")
    assert not profile.to_frame()["resolved"].any()


@pytest.mark.parametrize("likelihood", ["flow", "gaussian"])
def test_a_warped_gaussian_matches_the_closed_form(neural, likelihood):
    covariance = np.array([[1, 0.7, 0.2], [0.7, 1, -0.3], [0.2, -0.3, 1]])
    table = np.random.default_rng(0).multivariate_normal(np.zeros(3), covariance, 20_000)
    table[:, 0] = np.exp(3 * table[:, 0])
    pairs = itertools.combinations(range(3), 2)
    h2 = np.mean([np.log(1 - covariance[pair] ** 2) / 2 for pair in pairs])
    h3 = np.linalg.slogdet(covariance)[1] / 2
    profile = neural(table, likelihood=likelihood, effort=0.002)
    np.testing.assert_allclose(differences(profile), [-1.5 * h2, 1.5 * h2 - h3], atol=0.03)
    assert any("continuous: 0, 1, 2" in note for note in profile.notes)


def test_faint_pairwise_dependence_is_not_moved_to_higher_orders(neural):
    """With so few rows, only the high orders show a clear gain. The truth at order 2 is 0.14."""
    found = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        table = rng.normal(size=(300, 12)) + 0.53 * rng.normal(size=(300, 1))
        found.append(differences(neural(table, likelihood="gaussian", rng=seed, effort=0.001))[0])
    assert min(found) > 0
    assert np.mean(found) == pytest.approx(0.14, abs=0.1)


def test_a_flow_sees_a_two_peaked_conditional_that_a_gaussian_cannot(neural):
    """The label says whether |x| is in a middle band, which takes ln 2 nats to say."""
    x = np.random.default_rng(0).uniform(-1, 1, 6000)
    band = pd.DataFrame({"band": np.abs(np.abs(x) - 0.5) < 0.25})
    flow, gaussian = (
        neural(band, target=x, likelihood=name, effort=effort)
        .learning_curve()["stopping_gain"]
        .max()
        for name, effort in (("flow", 0.012), ("gaussian", 0.004))
    )
    assert gaussian < 0.2 < 0.5 < flow < LN2


def test_a_mixed_table_with_a_three_way_rule(neural):
    rng = np.random.default_rng(0)
    x, colour = rng.normal(size=6000), rng.choice(["red", "green", "blue", "grey"], 6000)
    table = pd.DataFrame(
        {"x": x, "colour": colour, "y": (x > 0) ^ np.isin(colour, ["red", "blue"])}
    )
    pairs, triple = differences(neural(table, effort=0.007))
    assert abs(pairs) < 0.01
    assert 0.55 < triple < LN2


def test_a_missing_cell_is_hidden(neural):
    table = il.datasets.parity(3, n_rows=8000, rng=0).astype(float)
    profile = neural(table.mask(np.random.default_rng(1).random(table.shape) < 0.1))
    np.testing.assert_allclose(differences(profile), [0, 0.9**2 * LN2], atol=0.03)
    assert any("count as hidden" in note for note in profile.notes)


def test_weights_are_rows(neural):
    profile = neural(il.datasets.parity(3), weights=[500] * 4)
    assert profile.n_rows == 2000
    np.testing.assert_allclose(differences(profile), [0, LN2], atol=0.01)


def test_sorted_rows_lose_nothing(neural):
    table = il.datasets.parity(4, n_rows=2000, rng=0)
    profile = neural(table.sort_values(list(table)), effort=0.01)
    np.testing.assert_allclose(differences(profile), [0, 0, LN2], atol=0.01)


def test_drift_does_not_lift_the_bound(neural):
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=4000)
    learnt = x ^ (rng.random(4000) < np.linspace(0.5, 0, 4000))
    table = np.column_stack([x, learnt, np.cumsum(rng.random(4000) < 0.1) % 2])
    profile = neural(table)
    assert profile.settings["held_out"] == "stretches"
    assert differences(profile).sum() == pytest.approx(
        il.total_correlation(table, n_resamples=0), abs=0.04
    )


def test_a_curve_sampled_on_a_grid_is_found(neural):
    x = np.linspace(-1, 1, 2000)
    y = x**2 + np.random.default_rng(0).normal(0, 0.05, 2000)
    assert differences(neural(x, target=y))[0] > 1.3


def test_weighted_continuous_rows_are_not_remembered(neural):
    rng = np.random.default_rng(0)
    profile = neural(rng.normal(size=(200, 4)), weights=rng.integers(1, 15, 200))
    assert differences(profile).sum() < 0.02


def test_few_groups_never_give_a_negative_bound(neural):
    for seed in range(4):
        rng, subjects = np.random.default_rng(seed), np.arange(500) % 10
        features = rng.normal(size=(10, 2))[subjects] + rng.normal(0, 0.1, (500, 2))
        profile = neural(features, target=subjects % 2, groups=subjects, rng=seed, effort=0.003)
        assert profile.to_frame()["cumulative"].min() >= -1e-9
        assert any("only 2 independent groups" in note for note in profile.notes)


def test_merged_labels_keep_their_entropy(neural):
    rng = np.random.default_rng(0)
    labels = pd.Categorical(rng.integers(500, size=5000) / 4)
    profile = neural(pd.DataFrame({"a": labels, "b": rng.random(5000) < 0.5}), effort=0.001)
    assert profile.mean_entropies()[2] == pytest.approx(np.log(1000), abs=0.02)


def test_groups_keep_copied_rows_from_passing_for_dependence(neural):
    groups = np.random.default_rng(1).integers(60, size=1000)
    table = bits(60, 10)[groups]
    assert differences(neural(table, effort=0.001)).sum() > 1
    assert abs(differences(neural(table, groups=groups)).sum()) < 0.05


def test_error_bars_match_the_spread_over_tables(neural):
    frames = []
    for seed in range(16):
        rng = np.random.default_rng(seed)
        a = rng.random(1500) < 0.2
        table = np.column_stack([a, a ^ (rng.random(1500) < 0.05)])
        frames.append(neural(table, rng=seed, effort=0.001).to_frame())
    runs = pd.concat(frames)
    truth = il.total_correlation(
        [[0, 0], [0, 1], [1, 1], [1, 0]], weights=[0.76, 0.04, 0.19, 0.01], exact=True
    )
    assert 0.6 < runs["local_difference"].std() / runs["sampling_error"].mean() < 1.5
    assert ((runs["low"] < truth) & (truth < runs["high"])).sum() >= 13


X = np.random.default_rng(0).normal(size=100)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (bits(49, 3), {}, "at least 50 rows"),
        (bits(100, 3), {"exact": True}, "exact is for counting"),
        (bits(100, 3), {"exhaustive": True}, "exhaustive is for counting"),
        (bits(100, 3), {"groups": np.arange(100) % 4}, "form 4 groups"),
        (bits(100, 3), {"groups": [None, *range(99)]}, "no gaps"),
        (bits(100, 3), {"effort": 0}, "effort must be"),
        (bits(100, 3), {"time_limit": float("nan")}, "time_limit must be"),
        (bits(100, 3), {"device": "abacus"}, "Cannot use device"),
        (bits(100, 3), {"device": "meta"}, "Cannot use device"),
        (bits(100, 3), {"likelihood": "gausian"}, "Did you mean 'gaussian'"),
        (bits(100, 3), {"checkpoint": True}, "name of a file"),
        (bits(100, 3), {"checkpoint": "no/such/folder/run"}, "folder is missing"),
        (np.column_stack([X, np.exp(-X)]), {}, "0 and 1 rank the rows alike"),
        (np.column_stack([X, [np.nan, *X[1:]]]), {"target": 1}, "rank the rows alike"),
        (np.column_stack([X, X**2]) * 1j, {}, "Complex numbers"),
    ],
)
def test_bad_input(neural, data, options, message):
    with pytest.raises(il.InputError, match=message):
        neural(data, **options)


def test_training_options_are_refused_without_training():
    with pytest.raises(il.InputError, match='time_limit is for estimator="neural"'):
        il.decompose(bits(100, 3), time_limit=5)
