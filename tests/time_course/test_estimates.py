"""The local differences at each time."""

import numpy as np
import pytest

import infolevels as il

ROLES = {"time": "t", "groups": "trial", "n_resamples": 0, "rng": 0}


def at_time(table, time, **options):
    rows = table[table["t"] == time].drop(columns=["t", "trial"])
    return il.decompose(rows, n_resamples=0, **options).to_frame()["local_difference"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"target": "y", "unit": "bits"},
        {"target": "y", "given": "a", "estimator": "plugin"},
        {"target": "y", "estimator": "gaussian"},
        {"target": "a", "estimator": "copula", "given": "y"},
    ],
)
def test_each_time_has_the_profile_of_its_trials(trials, options):
    table = trials(n_trials=150, n_times=2)
    table["b"] = table["a"] ^ (table["y"] & table["t"])
    if options.get("estimator") in ("gaussian", "copula"):
        table[list("abcd")] += np.random.default_rng(1).normal(size=(len(table), 4))
    course = il.time_course(table, max_order=3, **ROLES, **options).to_frame()
    assert course.index.names == ["time", "order"]
    expected = at_time(table, 1, max_order=3, **options)
    assert expected.notna().all()
    assert course.loc[1, "local_difference"].to_dict() == pytest.approx(expected.to_dict())


@pytest.mark.parametrize("target", [None, "y"])
def test_silent_columns_do_not_change_the_scale(trials, target):
    table = trials(n_times=2)
    table.loc[table["t"] == 1, ["c", "d"]] = 0
    table["b"] = table["a"] ^ table["y"]
    options = {"target": target, "max_order": 4}
    course = il.time_course(table, estimator="plugin", **ROLES, **options).to_frame()
    with_constants = at_time(table, 1, exact=True, **options)
    assert course.loc[1, "local_difference"].to_dict() == pytest.approx(with_constants.to_dict())


def test_a_target_that_is_not_yet_shown_has_no_information(trials):
    table = trials(n_times=2)
    table["y"] = table["a"] * table["t"]
    course = il.time_course(table, target="y", **ROLES).to_frame()["local_difference"]
    assert (course[0] == 0).all()
    assert course[1, 1] == pytest.approx(np.log(2) / 4, abs=0.02)


def test_times_with_too_few_trials_are_unresolved_and_untested(trials):
    table = trials(n_times=4).query("t < 3 or trial < 10")
    course = il.time_course(table, time="t", groups="trial", max_order=2, rng=0)
    frame = course.to_frame().xs(2, level="order")
    assert frame["n_rows"].tolist() == [80, 80, 80, 10]
    for flags in (frame["resolved"], frame["local_difference"].notna(), frame["p_value"].notna()):
        assert flags.tolist() == [True, True, True, False]
    few = il.time_course(trials(n_trials=12), time="t", groups="trial")
    assert few.headline == "The data cannot tell: no time has 20 trials."
