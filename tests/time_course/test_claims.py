"""The spans that are found, and those that must not be."""

from itertools import product

import numpy as np
import pytest

import infolevels as il
from benchmarks.time_course import Experiment
from infolevels._core.runner import INLINE
from infolevels.data.prepare import prepare
from infolevels.inference.over_time.clusters import ClusterTest, Family, RunningMass
from infolevels.inference.over_time.contrasts import Contrasts, Trials
from infolevels.inference.over_time.sign_flips import Search, SignFlips

ROLES = {"time": "t", "groups": "trial", "rng": 0}


def spans(course):
    return course.clusters()[["order", "start", "stop"]].to_numpy().tolist()


def test_a_main_effect_and_an_xor_are_each_placed_at_their_order(trials):
    table = trials(n_times=10)
    table.loc[table["t"].between(1, 2), "c"] = table["y"]
    table.loc[table["t"].between(6, 8), "a"] = table["b"] ^ table["y"]
    course = il.time_course(table, target="y", **ROLES)
    assert spans(course) == [[1, 1, 2], [2, 6, 8]]
    assert course.clusters()["carriers"].tolist() == [("c",), ("a", "b")]
    assert course.clusters()["higher_order"].isna().all()
    assert "order 2 somewhere in times 6 to 8" in course.headline
    is_small = course.to_frame()["p_value"].unstack() < 0.05
    assert np.flatnonzero(is_small[1]).tolist() == [1, 2]
    assert np.flatnonzero(is_small[2]).tolist() == [1, 2, 6, 7, 8]


def test_an_xor_is_found_within_the_span_of_a_pair(trials):
    table = trials(n_columns=5).drop(columns="y")
    window = table["t"].between(3, 5)
    table.loc[window, "e"] = table["d"]
    table.loc[window, "a"] = table["b"] ^ table["c"]
    (span,) = il.time_course(table, **ROLES).clusters().itertuples()
    assert (span.order, span.carriers) == (2, ("d", "e"))
    assert (span.higher_order, span.higher_carriers) == (3, ("a", "b", "c"))


def test_tuning_that_changes_within_a_span_is_no_interaction():
    rng = np.random.default_rng(0)
    case = Experiment(target="random", effect="moving", n_trials=120, n_times=40, n_columns=5)
    table = case.table(rng).query("16 <= t <= 24")
    (span,) = il.time_course(table, target="y", max_order=2, **ROLES).clusters().itertuples()
    assert span.p_beyond_pairs > 0.05


def test_a_covariate_removes_what_it_causes_and_not_what_it_reverses(trials):
    table = trials(n_trials=120, n_times=4)
    noise = np.random.default_rng(1).random((2, len(table))) < 0.1
    table["a"], table["b"] = table["y"].to_numpy() ^ noise
    assert il.time_course(table, max_order=2, **ROLES).first_order == 2
    assert il.time_course(table, given="y", max_order=2, **ROLES).first_order is None
    table["c"] = table["d"] ^ table["y"]
    reversed_by_y = il.time_course(table, given="y", max_order=2, **ROLES)
    assert reversed_by_y.clusters()["carriers"].tolist() == [("c", "d")]


def test_a_shared_drift_is_no_evidence_unless_it_is_ignored():
    case = Experiment(drift="trend", kind="reals", n_times=6)
    allowed = case.run(np.random.default_rng(0), max_order=2)
    assert (allowed.first_order, allowed.settings["n_blocks"]) == (None, 12)
    assert case.run(np.random.default_rng(0), max_order=2, drift=False).first_order == 2


def test_two_long_blocks_can_be_tested_only_without_drift():
    roles = {"target": "halves", "kind": "reals", "n_times": 6}
    drifting = Experiment(drift="walk", **roles).run(np.random.default_rng(0))
    assert drifting.headline.startswith("The data cannot tell")
    assert drifting.to_frame()["p_value"].isna().all()
    steady = Experiment(effect="main", **roles).run(np.random.default_rng(0), max_order=1)
    assert steady.first_order == 1


def test_locking_and_a_slow_rare_condition_seldom_give_a_span():
    case = Experiment(target="rare", memory="condition", lengths=True, n_times=10, n_columns=3)
    rng = np.random.default_rng(0)
    found = [case.run(rng, max_order=1, n_resamples=199).first_order for _ in range(12)]
    assert found.count(1) <= 2


def test_flips_give_the_masses_of_a_plain_loop():
    rng, n_trials, n_times = np.random.default_rng(0), 30, 5
    values = rng.permuted(np.tile(np.arange(n_trials) % 2, (n_times, 4, 1)), axis=2)
    times, trials = np.divmod(np.arange(n_times * n_trials), n_trials)
    dataset = prepare(values.transpose(0, 2, 1).reshape(-1, 4))
    contrasts = Contrasts(dataset, Trials(trials, times, 0.0 * times, n_times), np.arange(n_times))
    signs, subsets = rng.choice([-1.0, 1.0], (n_trials, 40)), np.array([[0, 1, 2], [1, 2, 3]])
    flips = SignFlips(contrasts, contrasts.slices(), None, signs)
    (family,) = flips.families(Search(3, subsets, contrasts.widths, 1.0), INLINE)

    expected = np.zeros(40)
    for flip, subset in product(range(40), subsets):
        mass = 0
        for at_one_time in 2 * values - 1:
            excess = (at_one_time[subset].prod(axis=0) @ signs[:, flip]) ** 2 / n_trials - 3.841459
            mass = mass + excess if excess > 0 else 0
            expected[flip] = max(expected[flip], mass)
    assert expected.any()
    assert family.null == pytest.approx(expected, abs=1e-3)


def test_flips_vary_as_much_as_the_sums_of_centred_columns():
    """Without the allowance for leverage they would fall short by the share of rows fitted."""
    rng, n_trials = np.random.default_rng(0), 40
    dataset = prepare(rng.integers(2, size=(n_trials, 60)), given=np.arange(n_trials) % 4)
    trials = Trials(np.arange(n_trials), np.zeros(n_trials, int), np.zeros(n_trials), 1)
    contrasts = Contrasts(dataset, trials, np.arange(1))
    signs, pairs = rng.choice([-1.0, 1.0], (n_trials, 200)), np.transpose(np.triu_indices(60, 1))
    flips = SignFlips(contrasts, contrasts.slices(), None, signs)
    _, summed = flips.families(Search(2, pairs, contrasts.widths, 1.0, is_summed=True), INLINE)
    assert summed.excess.item() == 0


def test_a_weak_edge_does_not_widen_a_strong_span():
    excess = np.array([[0, 0, 9, 9, 0, 0, 0], [0, 1, 8, 8, 0, 0, 4]], float)
    assert RunningMass.of(excess).tolist() == [18, 17]
    family = Family(2, 1.0, excess, np.linspace(0.05, 4.95, 99), np.array([[0, 1], [2, 3]]))
    (span,), p_values = ClusterTest([family]).spans([2])
    assert (span.first, span.last, span.carriers) == (2, 3, (0, 1, 2, 3))
    assert p_values[:, 0] == pytest.approx([1, 0.81, 0.01, 0.01, 1, 1, 0.21])


def test_orders_share_the_level():
    rng, excess = np.random.default_rng(0), np.array([[0.97]])
    one, other = (Family(k, 1.0, excess * (k == 2), rng.random(9999), None) for k in (2, 3))
    assert ClusterTest([one]).spans([2])[1][0, 0] == pytest.approx(0.03, abs=0.005)
    assert ClusterTest([one, other]).spans([2, 3])[1][0, 0] == pytest.approx(0.06, abs=0.01)


def test_wide_tables_say_that_subsets_were_sampled(trials, monkeypatch):
    monkeypatch.setattr("infolevels.analyses.time_course.budgets.SCORED_ROWS", 1)
    monkeypatch.setattr("infolevels.analyses.time_course.budgets.MIN_SCORES", 12)
    table, options = trials(n_times=2, n_columns=5), ROLES | {"target": "y", "max_order": 3}
    table["a"] += 2 * table["b"]
    assert any("subsets of order 2 and 3" in n for n in il.time_course(table, **options).notes)
    assert not any("subsets" in n for n in il.time_course(table, exhaustive=True, **options).notes)
