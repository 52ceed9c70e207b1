"""The orders and carriers that a profile names, on tables whose truth is known."""

import gc
import json
from itertools import accumulate

import numpy as np
import pandas as pd
import pytest

import infolevels as il
from benchmarks import calibration, cases, known
from infolevels.estimators import budgets
from infolevels.inference.lower_order.covariate_terms import jumps
from infolevels.inference.lower_order.model import LowerOrderModel
from infolevels.inference.lower_order.sample import Sample
from infolevels.inference.order_tests.orders import OrderTests

pytestmark = pytest.mark.usefixtures("short_pairwise_fit")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def claims(profile):
    return profile.first_order, profile.higher_order, set(profile.carriers)


def outcomes(column, case, n_tables):
    return (calibration.outcome(case, number)[column].iloc[0] for number in range(n_tables))


def at_least(n, successes):
    """It stops at the nth, since no later table could change the answer."""
    return n in accumulate(map(int, successes))


@pytest.mark.parametrize("case", cases.PLANTED[1:], ids=lambda case: case.name)
def test_what_is_planted_is_found(case, claims_only):
    assert at_least(3, outcomes("is_all_right", case, 4))


@pytest.mark.parametrize("case", cases.PAIRWISE, ids=lambda case: case.name)
def test_pairwise_tables_are_rarely_called_more(case, claims_only):
    assert at_least(4, (not claim for claim in outcomes("claims_higher", case, 5)))


@pytest.mark.parametrize("target", [None, 0])
@pytest.mark.parametrize(("n", "k", "n_rows"), [(5, 2, 1000), (7, 3, 3000), (9, 8, 2000)])
def test_a_code_starts_at_its_own_order(rng, n, k, n_rows, target, claims_only):
    tables = (known.code(rng, n, k, n_rows) for _ in range(4))
    found = (il.decompose(table, target=target, rng=0).first_order for table in tables)
    assert at_least(3, (order == k + (target is None) for order in found))


def test_an_unresolved_order_is_still_tested(rng):
    profile = il.decompose(known.code(rng, 14, 13, 2000), rng=0)
    assert claims(profile) == (14, 14, set(range(14)))
    assert not profile.to_frame().loc[14, "resolved"]
    assert "from order 14 (p < 0.001); the rows are too few to say how much" in profile.headline


def test_one_triple_among_sixty_bits_tells_one_story(rng, claims_only):
    table = known.with_xor(rng, rng.integers(2, size=(1000, 57)), 0.1)
    profile = il.decompose(table, max_order=4, rng=0)
    assert claims(profile) == (3, 3, {57, 58, 59})
    assert (profile.to_frame()["p_value"] < 0.05).tolist() == [False, True, True]
    assert set(profile.excess_by_variable().nlargest(3).index) == {57, 58, 59}


def test_many_weak_pairs_are_found_where_no_one_of_them_is(rng, claims_only):
    table = rng.random((1000, 40)) < 0.5 + 0.08 * rng.choice([-1, 1], (1000, 1))
    assert claims(il.decompose(table, max_order=3, rng=0))[:2] == (2, None)


@pytest.mark.parametrize("unit", ["nats", "bits"])
def test_the_excess_is_what_the_triple_holds(rng, unit):
    table = known.with_xor(rng, known.markov_chain(rng, (10_000, 4), 2), 0.1)
    profile = il.decompose(pd.DataFrame(table, columns=[*"pqrsabc"]), unit=unit, rng=0)
    nats = np.log(2) + 0.1 * np.log(0.1) + 0.9 * np.log(0.9)
    expected = np.repeat([0, nats], [4, 3]) / (np.log(2) if unit == "bits" else 1)
    np.testing.assert_allclose(profile.excess_by_variable(), expected, atol=0.02)
    assert profile.headline.endswith(f"{unit} per variable, carried by a, b and c.")
    stored = json.loads(json.dumps(profile.to_dict(), allow_nan=False))
    assert (stored["first_order"], stored["higher_order"]) == (2, 3)
    assert (stored["carriers"], stored["beyond_locking"]) == ([*"abc"], None)


def test_a_duplicated_bit_is_significant_everywhere_but_only_pairwise(rng):
    profile = il.decompose(rng.integers(2, size=(1000, 5))[:, [0, 0, 1, 2, 3, 4]], rng=0)
    assert (profile.to_frame()["p_value"] < 0.01).all()
    assert claims(profile) == (2, None, {0, 1})
    assert profile.headline.endswith("variables 0 and 1. There is no evidence beyond pairs.")


@pytest.mark.parametrize(
    "disguise",
    [
        lambda rng, table: known.with_gaps(rng, table, 0.1),
        lambda rng, table: table + rng.normal(0, 0.3, table.shape),
        lambda rng, table: np.column_stack([table[:, :-1], rng.poisson(4 + 8 * table[:, -1])]),
    ],
    ids=["gaps", "continuous", "bits and counts"],
)
def test_a_triple_is_found_in_any_kind_of_column(rng, disguise, claims_only):
    table = disguise(rng, known.with_xor(rng, known.ising(rng, 4, 0.4).draw(rng, 1500), 0.05))
    assert claims(il.decompose(table, rng=0)) == (2, 3, {4, 5, 6})


def test_a_target_is_held_against_main_effects(rng):
    table = known.with_logistic_target(rng, known.markov_chain(rng, (3000, 5), 2))
    assert "no evidence beyond main effects" in il.decompose(table, target=0, rng=0).headline
    table = np.column_stack([table, rng.integers(2, size=(3000, 2))])
    table[:, 0] ^= table[:, 6] & table[:, 7] & (rng.random(3000) < 0.8)
    profile = il.decompose(table, target=0, rng=0)
    assert profile.higher_order == 2
    assert {6, 7} <= set(profile.carriers)


def test_pairs_that_change_with_the_covariate_are_pairs_given_it(rng):
    table = known.with_xor(rng, rng.integers(2, size=(1000, 1)), 0)
    assert claims(il.decompose(table, rng=0)) == (3, 3, {1, 2, 3})
    assert claims(il.decompose(table, given=1, rng=0)) == (2, None, {2, 3})


def test_weak_pairs_in_few_groups_are_not_put_at_a_higher_order(rng, claims_only):
    subjects, found = np.arange(1200) // 200, []
    for _ in range(20):
        table = rng.normal(size=(1200, 6)) + 0.7 * rng.normal(size=(6, 6))[subjects]
        table[:, :2] += 1.2 * rng.normal(size=(1200, 1))
        found.append(il.decompose(table > 0, groups=subjects, max_order=4, rng=0).first_order)
    assert found.count(2) >= 10
    assert found.count(2) + found.count(None) >= 18


@pytest.mark.parametrize("kind", ["steep drifts", "rhythms", "spreads"])
def test_independent_series_are_rarely_called_dependent(kind, claims_only):
    (case,) = (case for case in cases.INDEPENDENT if kind in case.name)
    assert at_least(17, (not claim for claim in outcomes("claims_dependence", case, 20)))


@pytest.mark.parametrize(
    "effect",
    [
        lambda a, b, bit: 3 * a * b,
        lambda a, b, bit: 3 * a * (2 * bit - 1),
        lambda a, b, bit: 2 * np.sin(9 * a),
        lambda a, b, bit: 4 * (a > 0.37),
    ],
    ids=["product", "by stratum", "cycles", "jump"],
)
def test_what_covariates_cause_is_not_dependence(rng, effect, claims_only):
    def finds_nothing():
        given = [*rng.uniform(-1, 1, (2, 1500)), rng.integers(2, size=1500)]
        table = effect(*given)[:, None] + rng.normal(size=(1500, 3))
        return il.decompose(table, given=given, rng=0).first_order is None

    assert at_least(4, (finds_nothing() for _ in range(5)))


@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_jump_in_a_rounded_covariate_is_found_at_its_value(rng, is_sorted):
    for edge in rng.integers(20, 180, size=5):
        values = rng.integers(200, size=50_000)
        bits = rng.random((50_000, 3)) < np.where(values >= edge, 0.7, 0.2)[:, None]
        rows = np.argsort(is_sorted * bits.sum(axis=1), kind="stable")
        steps = jumps(values[rows] / 10, bits[rows].astype(float)).toarray()
        np.testing.assert_array_equal(steps[:, 0], values[rows] >= edge)


@pytest.mark.parametrize("fault", ["gaps in a covariate", "rows left out", "alternating stimuli"])
def test_locking_is_seen_in_untidy_trials(rng, fault, claims_only):
    table = pd.DataFrame(known.locked(rng, 40, 50, 6)).assign(trial=np.arange(2000) // 50)
    given, is_lost = None, rng.random(2000) < 0.007
    if fault == "gaps in a covariate":
        given = np.where(is_lost, np.nan, rng.integers(2, size=2000))
    elif fault == "rows left out":
        table = table[~is_lost]
    else:
        given = table["trial"].to_numpy() % 2
        table.loc[given == 1, range(6)] = known.locked(rng, 20, 50, 6)
    assert il.decompose(table, groups="trial", given=given, rng=0).beyond_locking is False


def test_a_faint_exact_triple_is_beyond_pairs():
    patterns = known.patterns(3, 2)
    profile = il.decompose(patterns, weights=1 + 0.02 * (-1.0) ** patterns.sum(axis=1), exact=True)
    assert claims(profile) == (3, 3, {0, 1, 2})
    np.testing.assert_allclose(profile.excess_by_variable(), 0.02**2 / 2, rtol=1e-3)


def test_the_headline_says_whether_locking_accounts_for_it(rng):
    cells = known.locked(rng, 40, 50, 6)
    locked = il.decompose(cells, rng=0, **cases.TRIALS)
    assert (locked.higher_order, locked.beyond_locking) == (3, False)
    assert "Locking to the trial can account for that" in locked.headline
    assert il.decompose(cells, rng=0).beyond_locking is None


def test_a_clear_lead_spares_the_other_fits_within_the_time(rng, monkeypatch):
    table = np.hstack([known.locked(rng, 40, 50, 9), known.with_xor(rng, np.zeros((2000, 0)), 0.1)])
    fitted, fit_of = set(), LowerOrderModel.fit_of

    def counted(model, response):
        fitted.update([response] * (model.sample.n_strata > 1))
        return fit_of(model, response)

    def outcome():
        fitted.clear()
        profile = il.decompose(table, rng=0, max_order=3, **cases.TRIALS)
        return profile.beyond_locking, len(fitted)

    monkeypatch.setattr(LowerOrderModel, "fit_of", counted)
    is_beyond, n_fitted = outcome()
    assert is_beyond
    assert n_fitted <= 8
    monkeypatch.setattr("infolevels.inference.order_tests.leads.MAX_LEADS", 0)
    assert outcome() == (True, 12)


def test_an_exact_distribution_has_claims_but_no_p_values():
    profile = il.decompose(il.datasets.parity(4), exact=True)
    assert claims(profile) == (4, 4, {"x1", "x2", "x3", "x4"})
    assert "(p" not in profile.headline
    source = known.ising(np.random.default_rng(0), 5, 0.5)
    pairwise = il.decompose(source.patterns, weights=source.probabilities, exact=True)
    assert claims(pairwise)[:2] == (2, None)


def test_without_resampling_nothing_is_claimed():
    profile = il.decompose(il.datasets.parity(3, n_rows=500, rng=0), n_resamples=0)
    assert claims(profile) == (None, None, set())
    assert profile.headline.startswith("No test was run")


def test_the_models_are_freed_without_the_garbage_collector(rng):
    gc.collect()
    gc.disable()
    try:
        il.decompose(known.locked(rng, 40, 50, 3), rng=0, **cases.TRIALS)
        assert not any(type(kept) is Sample for kept in gc.get_objects())
    finally:
        gc.enable()


def test_a_sparse_table_is_tested_within_a_budget_and_keeps_one_orders_predictions(monkeypatch):
    table, made = np.random.default_rng(1).random((2000, 40)) < 0.02, []
    monkeypatch.setattr(budgets, "TESTED_ORDERS", 10 * budgets.RESIDUAL_CHARGE * table.size)
    monkeypatch.setattr(budgets, "SAMPLED_SEARCH", (1e6,) * 4)
    monkeypatch.setattr(budgets, "WHOLE_SEARCH", (1e6,) * 4)
    start = OrderTests.__init__
    monkeypatch.setattr(
        OrderTests, "__init__", lambda self, *a, **k: (start(self, *a, **k), made.append(self))[0]
    )
    profile = il.decompose(table, rng=0, n_resamples=39)
    assert profile.first_order is None
    assert profile.to_frame()["p_value"].last_valid_index() == 11
    kept = [order for order, test in made[0].by_order.items() if test.findings.predictions]
    assert kept == [2]
