"""NWB files and Phy folders."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import infolevels as il
from tests.recordings import COUNTS, IDS, STARTS, WIDTH, write_nwb, write_phy

ROWS = COUNTS.reshape(-1, 4)


@pytest.fixture(scope="module")
def nwb(tmp_path_factory):
    path = write_nwb(tmp_path_factory.mktemp("nwb") / "session.nwb")
    return path.rename(path.with_suffix(".h5"))


@pytest.fixture
def phy(tmp_path):
    return write_phy(tmp_path / "sorted", COUNTS[0])


def test_trials_become_groups_and_silence_is_kept(nwb):
    raster = il.read_table(nwb, bin=WIDTH)
    assert list(raster) == IDS
    assert_array_equal(raster, ROWS)
    assert_array_equal(raster.index.get_level_values("group"), np.repeat(range(6), 20))


def test_a_window_counts_from_each_trial_s_start(nwb):
    raster = il.read_table(nwb, bin=WIDTH, window=(-0.3, 1.05), binary=True)
    expected = np.pad(COUNTS[:, :10], [(0, 0), (3, 0), (0, 0)])
    assert_array_equal(raster, expected.reshape(-1, 4) > 0)


def test_overlapping_trials_each_get_their_spikes(nwb):
    with pytest.warns(il.ResultWarning, match="trials overlap"):
        raster = il.read_table(nwb, bin=7.31, window=(0, 14.62), keep=7)
    totals = COUNTS[:, :, 1].sum(axis=1) + (np.arange(6) < 5)
    assert_array_equal(raster[7], np.repeat([*totals, 0], 2)[1:-1])


def test_trials_after_the_last_spike_are_pointed_out(nwb):
    with pytest.warns(il.ResultWarning, match="Kept 1 silent trial from before the first spike or"):
        assert len(il.read_table(nwb, bin=WIDTH, window=(3.5, 4.5))) == 60


def test_a_trial_s_column_is_read_by_name(nwb):
    raster = il.read_table(nwb, bin=WIDTH, keep=["3*", "cue"])
    assert list(raster) == [30, 31, "cue"]
    assert raster["cue"].tolist() == [*"a" * 20, *"b" * 20] * 3


def test_each_trial_has_its_own_length(tmp_path):
    stops = STARTS + np.array([2, 1.05, 2, np.nan, 0.5, 2])
    with pytest.warns(il.ResultWarning, match="Left out 1 trial"):
        raster = il.read_table(write_nwb(tmp_path / "a.nwb", stops=stops), bin=WIDTH)
    expected = [counts[:n] for counts, n in zip(COUNTS, [20, 10, 20, 0, 5, 20], strict=True)]
    assert_array_equal(raster, np.vstack(expected))


def test_without_trials_it_is_one_recording(tmp_path):
    names, quality = ["d", "c", "b", "a"], ["good", "noise", "mua", "good"]
    path = write_nwb(tmp_path / "a.nwb", stops=[], unit_name=names, quality=quality)
    with pytest.warns(il.ResultWarning, match="1 cluster labelled noise: 'c'"):
        raster = il.read_table(path, bin=1)
    assert raster.index.tolist() == list(range(39))
    assert raster.sum().to_dict() == {"d": ROWS[:, 0].sum() + 5, "b": ROWS[:, 2].sum() + 5, "a": 0}


def test_time_that_was_not_recorded_is_not_silence(tmp_path):
    trials = np.column_stack([STARTS, STARTS + 2])
    halves = [[STARTS[0] + 0.55, STARTS[0] + 1.25], [STARTS[0] + 1.25, STARTS[4] + 2]]
    path = write_nwb(
        tmp_path / "a.nwb",
        invalid=[(STARTS[1] + 0.25, STARTS[1] + 0.5), (STARTS[1] + 0.3, STARTS[1] + 0.4)],
        obs_intervals=[trials[:5], halves, trials[:5], trials[:5]],
    )
    with pytest.warns(il.ResultWarning, match="Left out 23 bins"):
        raster = il.read_table(path, bin=WIDTH)
    expected = ROWS[:100].astype(float)
    expected[:6, 1] = np.nan
    assert_array_equal(raster, np.delete(expected, [22, 23, 24], axis=0))


def test_the_public_recording(shared):
    raster = il.read_table(shared / "spikes" / "A8604-211122.nwb", bin=0.05)
    assert raster.sum().to_dict() == {6: 11_020, 191: 4690, 206: 5644}


def test_phy_s_clusters_are_binned_in_seconds(phy):
    raster = il.read_table(phy, bin=WIDTH)
    assert list(raster) == [7, 12, 30]
    assert_array_equal(raster, COUNTS[0][:, [1, 0, 2]])
    (phy / "spike_clusters.npy").unlink()
    assert_array_equal(il.read_table(phy, bin=WIDTH)[0], COUNTS[0].sum(axis=1))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cluster_group.tsv", "cluster_id\tgroup\n7\tgood\n12\tnoise\n99\tnoise\n"),
        ("cluster_info.tsv", "id\tKSLabel\tgroup\n7\tmua\t\n12\tgood\tnoise\n"),
    ],
)
def test_noise_is_left_out(phy, name, text):
    (phy / name).write_text(text)
    with pytest.warns(il.ResultWarning, match="1 cluster labelled noise: 12"):
        assert_array_equal(il.read_table(phy, bin=WIDTH), COUNTS[0][:, 1:3])


def test_kilosort_s_own_labels_leave_nothing_out(phy):
    (phy / "cluster_group.tsv").write_text("cluster_id\tKSLabel\n7\tgood\n12\tmua\n")
    assert list(il.read_table(phy, bin=WIDTH)) == [7, 12, 30]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("params.py", "sample_rate = 30 * 1000", "must have a line such as"),
        ("spike_clusters.npy", np.arange(3), "one sorting"),
        ("spike_times.npy", np.array([0.5, 1.5]), "whole number"),
        ("spike_times.npy", np.array([None]), "Python objects"),
    ],
)
def test_a_bad_folder(phy, name, content, message):
    (phy / name).write_text(content) if name == "params.py" else np.save(phy / name, content)
    with pytest.raises(il.InputError, match=message):
        il.read_table(phy, bin=WIDTH)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--bin WIDTH, in seconds"),
        ({"bin": 1e-13}, "wider bins"),
        ({"bin": 50, "window": (0, 1)}, "No bin of 50 fits"),
        ({"bin": WIDTH, "window": (500, 501)}, "No spike is inside --window"),
        ({"bin": WIDTH, "transpose": True}, "one layout"),
    ],
)
def test_bad_options(nwb, phy, options, message):
    for path in (nwb, phy):
        with pytest.raises(il.InputError, match=message):
            il.read_table(path, **options)


def test_a_missing_extra(nwb, monkeypatch):
    monkeypatch.setattr("infolevels._core.errors.find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r'pip install "infolevels\[spikes\]"'):
        il.read_table(nwb, bin=WIDTH)
