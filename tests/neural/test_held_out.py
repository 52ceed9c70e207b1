"""Rows that the user holds out, and where the first order comes from."""

import numpy as np
import pandas as pd
import pytest

import infolevels as il
from infolevels.analyses.decompose import from_networks
from infolevels.inference.order_tests.claims import Claims

RNG = np.random.default_rng(0)
PARTS = RNG.permutation(np.repeat(["train", "valid", "test"], [600, 200, 400]))
IS_TEST = PARTS == "test"
# The copy is right nine times in ten, but only eight in the test rows.
X = RNG.integers(2, size=1200)
TABLE = pd.DataFrame({"x": X, "y": X ^ (RNG.random(1200) < np.where(IS_TEST, 0.2, 0.1))})


@pytest.fixture(scope="module")
def neural(neural):
    return lambda data, **options: neural(data, **{"effort": 0.001} | options)


def test_the_entropy_is_the_loss_on_the_given_rows(neural):
    profile = neural(TABLE.assign(part=PARTS), held_out="part")
    errs = (TABLE["x"] != TABLE["y"]).groupby(PARTS).mean()
    loss = -errs["test"] * np.log(errs["train"]) - (1 - errs["test"]) * np.log(1 - errs["train"])
    assert profile.mean_entropies()[2] == pytest.approx(np.log(2) + loss, abs=0.02)
    assert "Fitted on 600 rows, stopped on 200 and scored on 400, held out as given" in repr(
        profile
    )
    assert profile.by_variable().index.tolist() == ["x", "y"]
    assert "given" not in profile.describe()


def test_the_loss_follows_the_marginals_of_the_given_rows(neural):
    table = np.random.default_rng(1).random((1200, 2)) < np.where(IS_TEST, 0.4, 0.1)[:, None]
    shares = table.mean(0)
    loss = -np.log(np.where(table[IS_TEST], shares, 1 - shares)).mean()
    assert neural(table, held_out=IS_TEST).mean_entropies()[1] == pytest.approx(loss)


def test_flags_follow_their_rows_through_gaps_and_weights(neural):
    target = TABLE["y"].mask(np.arange(1200) < 300)
    weights = 1 + np.arange(1200) % 2
    profile = neural(TABLE[["x"]], target=target, weights=weights, held_out=IS_TEST.tolist())
    assert f"scored on {weights[300:][IS_TEST[300:]].sum()}," in repr(profile)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"held_out": "fold"}, "fold"),
        ({"held_out": IS_TEST[1:]}, "held_out vector has 1,199 values"),
        ({"held_out": np.arange(1200) % 3}, "True or False in every row"),
        ({"held_out": np.where(IS_TEST, 1, np.nan)}, "True or False in every row"),
        ({"held_out": np.zeros(1200, bool)}, "leaves 1,200 and 0"),
        ({"held_out": IS_TEST, "groups": np.arange(1200) // 100}, "divides a group"),
        (
            {"held_out": np.arange(1200) < 100, "groups": np.arange(1200) // 100},
            "2 held-out groups",
        ),
    ],
)
def test_bad_parts(neural, options, message):
    with pytest.raises(il.InputError, match=message):
        neural(TABLE, **options)


def test_counting_holds_nothing_out():
    with pytest.raises(il.InputError, match='held_out is for estimator="neural"'):
        il.decompose(TABLE, held_out=IS_TEST)


def test_the_first_order_is_the_tests_even_if_the_bound_misses_it(neural):
    table = np.random.default_rng(0).integers(2, size=(1200, 3))
    table[IS_TEST, 0] = table[IS_TEST, 1]
    profile = neural(table, held_out=IS_TEST, n_resamples=None)
    assert profile.to_frame()["cumulative"].max() < 0.05
    assert (profile.first_order, profile.carriers) == (2, (0, 1))
    assert profile.headline.startswith("Dependence shows from order 2 (p < 0.001)")


def test_a_bound_that_the_tests_missed_leaves_lower_orders_open(neural, monkeypatch):
    monkeypatch.setattr(from_networks, "claims_of_a_sample", lambda *_: Claims())
    profile = neural(il.datasets.parity(3, n_rows=400, rng=0), n_resamples=None)
    assert profile.headline.startswith("The networks find dependence at order 3 or below")


def test_fmri_shows_from_pairs(neural, shared):
    table = pd.read_csv(shared / "signals" / "fmri_timeseries.csv").iloc[:, 3:11]
    profile = neural(table, n_resamples=None)
    assert profile.first_order == 2
    assert profile.to_frame()["cumulative"].min() > 0
