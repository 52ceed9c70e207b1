"""Trials and times in their many forms, and the command."""

import json

import numpy as np
import pandas as pd
import pytest

import infolevels as il

OPTIONS = {"target": "y", "max_order": 1, "rng": 0}


@pytest.fixture
def table(trials):
    table = trials(n_trials=50, n_times=5)
    table.loc[table["t"].between(2, 3), "a"] = table["y"]
    return table


def values(data, **roles):
    return il.time_course(data, **OPTIONS | roles).to_frame().to_numpy(float)


def test_every_way_to_give_trials_and_times_agrees(table):
    expected, bare = values(table, time="t", groups="trial"), table.drop(columns=["t", "trial"])
    shuffled = table.sample(frac=1, random_state=0)
    clock = 10.3 * table["trial"]
    stages = pd.Categorical.from_codes(table["t"], list("edcba"), ordered=True)
    others = [
        values(shuffled, time="t", groups="trial", n_jobs=2),
        values(shuffled.assign(trial="run" + shuffled["trial"].astype(str)), time="t"),
        values(table.set_index(["trial", "t"]), time="t", groups="trial"),
        values(table.drop(columns="t"), groups="trial"),
        values(table.to_numpy(), time=6, groups=5, target=4),
        values(bare, time=(clock + table["t"] / 10) - clock, groups=table["trial"]),
        values(bare, time=stages, groups=table["trial"]),
        values(bare, time=pd.to_timedelta(table["t"], "ms"), groups=table["trial"]),
    ]
    for found in others:
        np.testing.assert_allclose(found, expected)


def test_jittered_times_are_aligned_and_missing_ones_left_out(table):
    table["t"] += np.random.default_rng(0).uniform(-0.1, 0.1, len(table))
    table.loc[0, "t"] = np.nan
    course = il.time_course(table, time="t", **OPTIONS)
    frame = course.to_frame().xs(1, level="order")
    assert frame.index.to_numpy() == pytest.approx(range(5), abs=0.05)
    assert frame["n_rows"].tolist() == [49, 50, 50, 50, 50]
    assert "Left out 1 row with no time." in course.notes
    assert course.columns()["role"][["trial", "t"]].tolist() == ["groups", "time"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda d: pd.concat([d, d.tail(1)]), {}, "Trial 49 has more than one row at time 4"),
        (lambda d: d.assign(t=d["t"] + 5 * d["trial"]), {}, "share hardly any times"),
        (lambda d: d.assign(t=d["t"] + d["trial"] / 50), {}, "share hardly any times"),
        (lambda d: d.assign(t="at " + d["t"].astype(str)), {}, "must be numbers"),
        (lambda d: d.assign(t=d["t"].replace(4, np.inf)), {}, "finite"),
        (lambda d: d.assign(t=np.nan), {}, "No row has a time"),
        (lambda d: d.assign(trial=d["trial"].replace(4, np.nan)), {}, "no gaps"),
        (lambda d: d.drop(columns="trial"), {}, "needs each row's trial"),
        (lambda d: d.assign(y=1), {}, "only one value"),
        (lambda d: d.assign(z=d["trial"]), {"given": "z"}, "covariate"),
        (lambda d: d.assign(y=d["t"] % 2), {}, "fix the target"),
        (lambda d: d, {"time": "tt"}, "Did you mean 't'"),
        (lambda d: d, {"given": "t"}, "cannot also be"),
        (lambda d: d, {"groups": "t"}, "both"),
        (lambda d: d, {"max_order": 5}, "needs 5 variables"),
        (lambda d: d, {"estimator": "neural"}, "Unknown estimator"),
        (lambda d: d, {"drift": "yes"}, "drift must be"),
    ],
)
def test_bad_input_is_refused(table, change, options, message):
    with pytest.raises(il.InputError, match=message):
        il.time_course(change(table), **OPTIONS | {"time": "t"} | options)


def test_the_command_writes_every_output(cli, table, tmp_path):
    table.to_csv("table.csv", index=False)
    roles = "--time", "t", "--groups", "trial", "--target", "y", "--max-order", 1
    outputs = "--json", "--output", "course.csv", "--report", "course.html"
    run = cli("time-course", "table.csv", *roles, *outputs)
    printed, expected = json.loads(run.out), il.time_course(table, time="t", **OPTIONS)
    assert printed["headline"] == expected.headline
    assert [(c["start"], c["stop"], c["carriers"]) for c in printed["clusters"]] == [(2, 3, ["a"])]
    saved = pd.read_csv("course.csv", index_col=["time", "order"])
    np.testing.assert_allclose(saved.to_numpy(float), expected.to_frame().to_numpy(float))
    assert "somewhere in times 2 to 3" in (tmp_path / "course.html").read_text("utf-8")


def test_the_command_reads_an_array_of_trials(cli, table):
    spikes = table[["a", "b", "c"]].to_numpy().reshape(50, 5, 3).transpose(0, 2, 1)
    np.savez("trials.npz", spikes=spikes, y=table["y"][::5])
    arrays = "--array", "spikes", "--array", "y", "--variable-axis", 1
    run = cli("time-course", "trials.npz", *arrays, "--target", "y", "--max-order", 1)
    assert "somewhere in times 2 to 3" in " ".join(run.out.split())


def test_the_command_gives_spikes_their_own_times(cli, table):
    spikes = table.melt(["trial", "t", "y"], var_name="unit").query("value == 1")
    spikes = spikes.assign(time=spikes["t"] / 10 - 0.15)[["unit", "time", "trial", "y"]]
    spikes.to_csv("spikes.csv", index=False)
    command = "time-course", "spikes.csv", "--bin", 0.1, "--target", "y", "--max-order", 1
    timed = cli(*command, "--window", -0.2, 0.3, "--time", "time", "--groups", "trial", "--json")
    assert "somewhere in times 0 to 0.1 " in json.loads(timed.out)["headline"]
    numbered = cli(*command, "--json")
    assert "somewhere in times 2 to 3 " in json.loads(numbered.out)["headline"]
    assert "--window" in numbered.err
    assert "--spike-columns" in cli(*command, "--time", "y").err


def test_the_figure_shades_the_span(table):
    from infolevels.report.saving import drawing_for_files

    with drawing_for_files():
        (axes,) = il.time_course(table, time="t", **OPTIONS).plot().axes
    (shaded,) = axes.patches
    assert (shaded.get_x(), shaded.get_width()) == (1.5, 2)
    with drawing_for_files():
        (axes,) = il.time_course(table.query("t == 2"), time="t", **OPTIONS).plot().axes
    assert axes.get_xlim() == (1.5, 2.5)
