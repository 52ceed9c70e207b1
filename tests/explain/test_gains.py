"""Gains against closed forms, and nothing where nothing is."""

import numpy as np
import pandas as pd
import pytest

import infolevels as il
from benchmarks import known
from benchmarks.explain import gaussian_gain, ising_model, noisy_parity


def gains(explained):
    return {order: gain for order, gain in explained.to_frame()["gain"].items() if gain}


def assert_covers(explained, order, truth, shortfall=0.0):
    """Within four standard errors, but for a share that the fit may lose."""
    row = explained.to_frame().loc[order]
    margin = 2 * (row["high"] - row["gain"])
    assert (1 - shortfall) * truth - margin <= row["gain"] <= truth + margin


@pytest.mark.parametrize(("n", "k", "n_rows"), [(12, 11, 4000), (5, 3, 2500)])
def test_a_code_gains_only_at_its_order(explain, n, k, n_rows):
    explained = explain(known.code(np.random.default_rng(n), n, k, n_rows))
    truth = n * np.log(2 if k == n - 1 else n)
    assert gains(explained) == {k + 1: pytest.approx(truth, rel=0.04)}
    assert explained.remainder == pytest.approx(0, abs=0.02 * truth)


def test_planted_orders_have_their_sizes_and_variables(explain):
    rng = np.random.default_rng(0)
    (spins, of_2), (triple, of_3) = ising_model(4, 0.5, 6000, rng), noisy_parity(3, 0.1, 6000, rng)
    five, of_5 = noisy_parity(5, 0.05, 6000, rng)
    explained = explain(np.hstack([spins, triple, five, rng.integers(2, size=(6000, 4))]))
    assert gains(explained).keys() == {2, 3, 5}
    for order, truth in {2: of_2, 3: of_3, 5: of_5}.items():
        assert_covers(explained, order, truth, shortfall=0.02)
    parts, terms = explained.by_variable(), explained.terms().groupby("order").first()
    assert list(parts.index[parts[3] != 0]) == list(terms.loc[3, "variables"]) == [4, 5, 6]
    assert list(parts.index[parts[5] != 0]) == list(terms.loc[5, "variables"]) == [7, 8, 9, 10, 11]
    assert parts.sum().to_numpy() == pytest.approx(explained.to_frame()["gain"].to_numpy())


@pytest.mark.parametrize(("noise", "warp"), [(1, None), (1e-3, None), (0.01, np.exp)])
def test_gaussians_are_pairwise_however_sharp(explain, noise, warp):
    rng = np.random.default_rng(1)
    covariance = np.eye(4) - 1 / 4 + noise * np.eye(4)  # The four nearly sum to 0.
    table = rng.multivariate_normal(np.zeros(4), covariance, 2000)
    explained = explain(warp(table) if warp else table)
    assert gains(explained).keys() == {2}
    assert_covers(explained, 2, gaussian_gain(covariance), shortfall=0.03)


def test_many_weak_pairs_are_found_by_the_network(explain):
    rng = np.random.default_rng(2)
    sources = rng.choice([-1, 1], (6000, 24))
    factors = rng.choice([-1, 1], (24, 2))
    products = np.prod(sources @ factors, axis=1) - factors[:, 0] @ factors[:, 1]
    target = rng.logistic(size=6000) < 0.05 * products
    explained = explain(sources, target=target, max_order=2, effort=0.2)
    chances = 1 / (1 + np.exp(-0.05 * products))
    truth = np.log(2) + np.mean(chances * np.log(chances) + (1 - chances) * np.log1p(-chances))
    assert "network" in explained.to_frame().loc[2, "found_by"]
    assert_covers(explained, 2, truth, shortfall=0.4)


def test_a_target_s_gain_is_divided_among_its_sources(explain):
    rng = np.random.default_rng(3)
    table = pd.DataFrame(rng.integers(2, size=(4000, 5)), columns=list("abcde"))
    explained = explain(table, target=2 * table["a"] + (table["b"] ^ table["c"]), unit="bits")
    expected = {1: [1, 0, 0, 0, 0], 2: [0, 0.5, 0.5, 0, 0]}
    for order, parts in expected.items():
        assert explained.by_variable()[order].to_numpy() == pytest.approx(parts, abs=0.03)
    assert explained.headline.endswith("The gain beyond main effects is carried by b and c.")


def test_an_additive_measurement_has_only_main_effects(explain):
    """On its own scale and with heavy-tailed noise, which normal scores would bend."""
    rng = np.random.default_rng(4)
    sources = np.column_stack([rng.lognormal(size=3000), rng.normal(size=(3000, 2))])
    target = sources[:, 0] + sources[:, 1] ** 2 + 0.3 * rng.standard_t(3, 3000)
    assert gains(explain(sources, target=target)).keys() == {1}


def test_a_fine_curve_is_a_main_effect(explain):
    rng = np.random.default_rng(1)
    own = rng.normal(size=2000)
    explained = explain(
        np.column_stack([own, own + rng.normal(0, 0.3, 2000)]), target=np.sin(6 * own) > 0
    )
    assert gains(explained) == {1: pytest.approx(np.log(2), rel=0.25)}


def test_a_plain_slope_is_found_in_few_rows(explain):
    rng = np.random.default_rng(0)
    sources = rng.normal(size=(100, 40))
    assert gains(explain(sources, target=sources[:, 0] + rng.normal(0, 0.5, 100))).keys() == {1}


def test_a_product_of_signs_is_a_triple_of_measurements(explain):
    table = np.random.default_rng(5).normal(size=(3000, 3))
    table[:, 2] = np.abs(table[:, 2]) * np.sign(table[:, 0] * table[:, 1])
    assert gains(explain(table)) == {3: pytest.approx(3 * np.log(2), rel=0.3)}


def independent_tables():
    rng = np.random.default_rng(6)
    subjects, dose = rng.integers(150, size=1500), rng.normal(size=1500)
    by_subject = rng.logistic(size=(1500, 6)) < 2 * rng.normal(size=150)[subjects, None]
    by_dose = np.exp(dose / 2)[:, None] * rng.normal(size=(1500, 3)) + np.sin(2 * dose)[:, None]
    censored = rng.normal(size=(2000, 3))
    censored[censored[:, 0] > 0, 1] = np.nan
    scarce = rng.normal(size=(2000, 3))
    scarce[150:, 1] = np.nan
    return {
        "sparse": (rng.random((1500, 10)) < 0.05, {}),
        "skewed": (rng.lognormal(size=(600, 3)), {}),
        "mostly gaps": (known.with_gaps(rng, rng.integers(2, size=(1500, 6)), 0.6), {}),
        "gaps that a measurement decides": (censored, {}),
        "mostly gaps, given sex": (scarce, {"given": rng.integers(2, size=2000)}),
        "constant": (np.zeros((300, 3), int), {}),
        "slow": (known.switching(rng, (3000, 5), 0.05), {}),
        "given small strata": (by_subject, {"given": pd.Categorical(subjects)}),
        "given a dose": (by_dose, {"given": dose}),
    }


@pytest.mark.parametrize("name", list(independent_tables()))
def test_independent_columns_gain_nothing(explain, name):
    table, options = independent_tables()[name]
    explained = explain(table, **options)
    assert explained.total <= 0
    assert gains(explained).keys() <= ({2} if name == "slow" else set())
    assert "no dependence is claimed" in explained.headline
    assert explained.to_frame()["share"].isna().all()


def test_gaps_leave_a_pairwise_system_pairwise(explain):
    rng = np.random.default_rng(7)
    table, truth = ising_model(6, 0.5, 5000, rng)
    explained = explain(known.with_gaps(rng, table, 0.15))
    assert gains(explained).keys() == {2}
    assert_covers(explained, 2, truth, shortfall=0.05)


def test_copies_do_not_hide_an_interaction(explain):
    table = il.datasets.parity(3, n_rows=2000, rng=0)
    explained = explain(table.join(table.add_prefix("copy of ")), unit="bits")
    assert gains(explained) == {2: pytest.approx(3, abs=0.05), 3: pytest.approx(3, abs=0.05)}


def test_what_lies_above_max_order_is_the_remainder(explain):
    explained = explain(il.datasets.parity(5, n_rows=2000, rng=0), max_order=3, unit="bits")
    assert list(explained.to_frame().index) == [2, 3]
    assert explained.headline.startswith("Models beyond order 3 explain 100%")
    assert explained.remainder == explained.total == pytest.approx(5, abs=0.05)


def test_hidden_classes_leave_a_remainder(explain):
    rng = np.random.default_rng(8)
    chances = rng.choice([0.03, 0.8], (12, 14), p=[0.7, 0.3])
    table = rng.random((5000, 14)) < chances[rng.integers(12, size=5000)]
    explained = explain(table, max_order=2)
    likelihoods = np.where(table[:, None], chances, 1 - chances)
    joint = likelihoods.prod(axis=2, keepdims=True)
    given_others = np.log(joint.sum(axis=1) / (joint / likelihoods).sum(axis=1))
    marginal = np.log(np.where(table, table.mean(axis=0), 1 - table.mean(axis=0)))
    assert explained.remainder_interval[0] > 0
    assert explained.total == pytest.approx((given_others - marginal).sum(axis=1).mean(), rel=0.08)
