"""Transfer: the sources' past, given the target's own."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, special

import infolevels as il
from benchmarks import known


def lagged_xor(rng, lag, n_rows=3000, noise=0.1):
    table = pd.DataFrame(rng.integers(2, size=(n_rows, 2)), columns=["a", "b"])
    return table.assign(y=np.roll(table["a"] ^ table["b"], lag) ^ (rng.random(n_rows) < noise))


@pytest.mark.parametrize("lag", [1, 3])
def test_a_lagged_xor_is_at_order_2_with_its_true_value(lag):
    table = lagged_xor(np.random.default_rng(0), lag)
    profile = il.decompose(table, target="y", lag=lag, rng=0)
    truth, orders = np.log(2) - special.entr([0.1, 0.9]).sum(), profile.to_frame()
    assert (profile.first_order, profile.higher_order, profile.carriers) == (2, 2, ("a", "b"))
    assert orders["low"][2] < truth < orders["high"][2] < truth + 0.05
    assert abs(orders["local_difference"][1]) < 0.002
    assert profile.headline.startswith("Transfer to the target shows from order 2")
    assert abs(il.mutual_information(table, "y", lag=2, history=0, n_resamples=0)) < 0.003


def test_it_equals_a_table_shifted_by_hand_and_never_crosses_an_edge():
    rng = np.random.default_rng(1)
    table = lagged_xor(rng, 2, 600).assign(trial=np.arange(600) // 6)
    table.loc[rng.random(600) < 0.05, "y"] = np.nan
    by_trial = table.groupby("trial")
    shifted = by_trial[["a", "b"]].shift(2).assign(y=table["y"], past=by_trial["y"].shift(1))
    options = {"target": "y", "n_resamples": 0}
    expected = il.decompose(shifted.dropna(), given="past", **options)
    interleaved = table.iloc[np.argsort(np.arange(600) % 6, kind="stable")]
    for rows in (table, interleaved):
        found = il.decompose(rows, groups="trial", lag=2, history=1, **options)
        assert found.n_rows == expected.n_rows
        pd.testing.assert_frame_equal(found.by_variable(), expected.by_variable())


def test_even_two_trials_of_an_index_keep_their_edge():
    table = lagged_xor(np.random.default_rng(2), 1, 200)
    table.index = pd.MultiIndex.from_product([range(2), range(100)], names=["group", "row"])
    assert il.decompose(table, target="y", lag=1, n_resamples=0).n_rows == 198


@pytest.mark.parametrize("estimator", ["auto", "copula"])
def test_an_echo_of_a_series_that_follows_its_own_past_transfers_nothing(estimator):
    rng = np.random.default_rng(3)
    own = signal.lfilter([1], [1, -1.2, 0.6], rng.normal(size=800))
    table = pd.DataFrame({"echo": np.roll(own, 1) + 0.3 * rng.normal(size=800), "y": own})
    options = {"target": "y", "lag": 1, "estimator": estimator, "rng": 0, "n_resamples": 39}
    profile = il.decompose(table, **options)
    assert (profile.first_order, profile.settings["given"]) == (None, ["y[t-1]", "y[t-2]"])
    assert il.decompose(table, history=1, **options).first_order == 1


def test_labels_get_the_history_that_they_need():
    rng = np.random.default_rng(4)
    own = known.switching(rng, (700, 3), 0.1).ravel()  # Each value follows the third before it.
    table = pd.DataFrame({"echo": np.roll(own, 2), "y": own})
    profile = il.decompose(table, target="y", lag=1, rng=0)
    assert (profile.first_order, profile.settings["given"]) == (None, ["y[t-1]", "y[t-3]"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lag": 0}, "lag must be a whole number"),
        ({"lag": 1, "target": None}, "transfer to a target"),
        ({"history": 2}, "for use with lag"),
        ({"lag": 1, "weights": np.full(60, 2)}, "no order in time"),
        ({"lag": 3, "groups": np.arange(60) // 3}, "never crosses"),
        ({"lag": 1, "groups": np.arange(60) // 6, "null": "trials"}, "its own past"),
        ({"lag": 1, "estimator": "neural"}, "lag is for counting"),
    ],
)
def test_what_cannot_be_lagged_is_refused(options, message):
    with pytest.raises(il.InputError, match=message):
        il.decompose(lagged_xor(np.random.default_rng(0), 1, 60), **{"target": "y"} | options)


def test_many_short_trials_resolve_the_transfer():
    """Swapping only the trials that have the same past would leave the target as it is."""
    rng = np.random.default_rng(5)
    source = rng.random((200, 8)) < rng.choice([0.1, 0.7], (200, 1))
    target = np.roll(source, 1, axis=1) & (rng.random((200, 8)) < 0.6)
    options = {"target": target.ravel(), "groups": np.arange(1600) // 8, "lag": 1, "history": 1}
    orders = il.decompose(source.ravel(), rng=0, **options).to_frame()
    plain = il.decompose(source.ravel(), n_resamples=0, **options).to_frame()
    assert orders["local_difference"][1] == pytest.approx(plain["local_difference"][1], abs=0.005)
