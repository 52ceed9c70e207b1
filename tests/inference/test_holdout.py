import numpy as np
import pandas as pd
import pytest
from scipy import signal

import infolevels as il
from infolevels.data.prepare import prepare
from infolevels.inference.holdout import FITTING, SCORING, STOPPING, hold_out


def split(table, **options):
    return hold_out(prepare(table, **options), np.random.default_rng(0))


def noise(n_rows, memory=0.0):
    white = np.random.default_rng(0).normal(size=(n_rows, 3))
    return pd.DataFrame(signal.lfilter([1], [1, -memory], white, axis=0), columns=list("abc"))


@pytest.mark.parametrize(
    ("n_rows", "sizes"), [(50, [30, 10, 10]), (10**5, [70_000, 10_000, 20_000])]
)
def test_the_three_parts(n_rows, sizes):
    assert np.bincount(split(noise(n_rows)).parts).tolist() == sizes


@pytest.mark.parametrize("n_groups", [5, 12, 700])
def test_groups_stay_whole(n_groups):
    table = noise(5000).assign(trial=np.random.default_rng(1).integers(n_groups, size=5000))
    found = split(table, groups="trial")
    assert table.assign(unit=found.units).groupby("trial")["unit"].nunique().max() == 1
    assert pd.Series(found.parts).groupby(found.units).nunique().max() == 1
    assert set(found.parts) == {FITTING, STOPPING, SCORING}
    assert len(set(found.units[found.parts == SCORING])) >= 2


def test_the_trials_of_an_array_are_its_groups(tmp_path):
    np.save(tmp_path / "spikes.npy", np.random.default_rng(0).integers(2, size=(10, 3, 40)))
    found = split(il.read_table(tmp_path / "spikes.npy", variable_axis=1))
    assert found.kept_whole == "groups"
    assert np.ptp(found.parts.reshape(10, 40), axis=1).max() == 0


@pytest.mark.parametrize("memory", [0.5, 0.99])
@pytest.mark.parametrize("n_rows", [300, 30_000])
@pytest.mark.parametrize(
    "form",
    [
        lambda x: x,
        lambda x: x > 0.5,
        lambda x: x.assign(clock=np.arange(len(x)) * 0.02),
        lambda x: x.assign(stamp=np.random.default_rng(0).exponential(size=len(x)).cumsum()),
    ],
)
def test_scored_rows_never_neighbour_fitted_ones_in_a_time_series(form, n_rows, memory):
    found = split(form(noise(n_rows, memory)))
    assert found.kept_whole == "stretches"
    assert np.abs(np.diff(found.parts)).max() == 1
    assert np.mean(found.parts == SCORING) == pytest.approx(0.2, abs=0.02)
    # They are centred on the recording, so that drift does not favour them.
    assert found.rows(SCORING).mean() == pytest.approx(n_rows / 2, rel=0.02)
    nearest = np.abs(found.rows(FITTING) - found.rows(SCORING)[0]).min()
    assert nearest >= min(1 / (1 - memory), n_rows / 20)


def test_each_condition_of_a_recording_is_in_every_part():
    table = noise(3000, 0.9).assign(condition=np.repeat(["rest", "task", "sleep"], 1000))
    found = split(table, target="condition")
    assert found.kept_whole == "stretches"
    assert pd.crosstab(table["condition"], found.parts).min(axis=None) >= 200


@pytest.mark.parametrize("keys", [[], ["label"], ["a"], ["label", "b"], ["label", "sign"]])
def test_sorted_rows_are_not_a_time_series(keys):
    table = noise(3000)
    table = table.assign(label=np.digitize(table["a"], [-1, 1]), sign=table["a"] + table["c"] > 0)
    assert split(table.sort_values(keys)).kept_whole == "rows"


def test_rows_sorted_by_something_not_in_the_table_are_not_a_time_series():
    table = noise(3000)
    assert split(table.iloc[np.argsort(table.sum(axis=1))]).kept_whole == "rows"


def test_copies_of_a_continuous_row_stay_together_but_zeros_do_not():
    originals = np.random.default_rng(0).integers(600, size=3000)
    found = split(noise(600).mul(np.arange(600) < 300, axis=0).iloc[originals])
    n_parts = pd.Series(found.parts).groupby(originals.clip(0, 300)).nunique()
    assert n_parts.tolist()[-1:] + list(set(n_parts[:-1])) == [3, 1]
    assert split(noise(3000).round(1)).kept_whole == "rows"


def test_groups_are_dealt_by_their_rows():
    groups = np.repeat(np.arange(10), [2000, 2000, *[100] * 8])
    assert len(split(noise(4800), groups=groups).rows(FITTING)) > 2000
    with pytest.raises(il.InputError, match="5 groups of 1 to 1,496"):
        split(noise(1500), groups=np.arange(1500).clip(0, 4))


def test_rare_events_that_happen_to_be_neighbours_are_not_a_time_series():
    assert split(np.random.default_rng(0).random((1000, 300)) < 0.005).kept_whole == "rows"
