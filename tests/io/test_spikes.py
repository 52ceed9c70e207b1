import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import infolevels as il

COUNTS = np.random.default_rng(0).poisson(0.8, (6, 30, 12))  # trial, bin, unit
COUNTS[:, [0, -1], 0] = 1


def spike_list(counts, offsets=0.0):
    """Every spike is on the edge of its bin, where rounding could move it."""
    trial, step, unit = np.repeat(np.indices(counts.shape).reshape(3, -1), counts.ravel(), axis=1)
    time = (step * 0.1 + offsets * (1 + trial)).round(6)
    return pd.DataFrame({"unit": unit, "time": time, "trial": trial}).sample(frac=1, random_state=0)


def binned(spikes, header=True, **options):
    text = io.StringIO(spikes.to_csv(index=False, header=header))
    return il.read_table(text, **{"bin": 0.1} | options)


@pytest.mark.parametrize("offsets", [0, 3600], ids=["from each trial's start", "on one clock"])
@pytest.mark.parametrize("header", [True, False])
def test_trials_become_groups(offsets, header):
    raster = binned(spike_list(COUNTS, offsets), header)
    assert_array_equal(raster, COUNTS.reshape(-1, 12))
    assert_array_equal(raster.index.get_level_values("group"), np.repeat(range(6), 30))


@pytest.mark.parametrize("start", [0, -1.5, 1.7e9])
def test_time_before_the_recording_is_not_shared_silence(start):
    assert_array_equal(binned(spike_list(COUNTS[:1], start).drop(columns="trial")), COUNTS[0])


def test_a_short_lead_in_is_kept():
    counts = COUNTS[:1].copy()
    counts[0, [0, 7, 8]] = 0
    assert_array_equal(binned(spike_list(counts)), counts[0])


def test_options():
    spikes = spike_list(COUNTS)
    assert_array_equal(binned(spikes, binary=True), COUNTS.reshape(-1, 12) > 0)
    assert_array_equal(binned(spikes, bin=0.3), COUNTS.reshape(-1, 3, 12).sum(axis=1))
    assert_array_equal(binned(spikes, window=(0.5, 2.05)), COUNTS[:, 5:20].reshape(-1, 12))
    cued = binned(spikes.assign(cue=spikes["trial"] % 2), keep=["cue", "1*"])
    assert list(cued) == [1, 10, 11, "cue"]
    assert_array_equal(cued["cue"], np.repeat([0, 1, 0, 1, 0, 1], 30))


def test_columns_are_found_by_name():
    spikes = spike_list(COUNTS)
    spikes = spikes.assign(unit="n" + spikes["unit"].astype(str), depth=spikes["unit"] * 20)
    raster = binned(spikes.set_axis(["Neuron ID", "spike_time (s)", "Repeat", "depth"], axis=1))
    assert list(raster) == [f"n{i}" for i in range(12)]
    odd = spikes.rename(columns={"trial": "run"})
    with pytest.raises(il.InputError, match="--spike-columns"):
        binned(odd)
    assert_array_equal(binned(odd, spike_columns=["unit", "time", "run"]), raster)


def test_trials_are_never_piled_up():
    spikes = spike_list(COUNTS)
    spikes = spikes.assign(trial=spikes["trial"] % 3, session=spikes["trial"] // 3)
    with pytest.raises(il.InputError, match="--spike-columns"):
        binned(spikes)
    raster = binned(spikes, spike_columns=["unit", "time", "trial", "session"])
    assert_array_equal(raster, COUNTS.reshape(-1, 12))


def test_late_times_in_single_precision_stay_in_their_bins(tmp_path):
    times = (1000.0006 + 0.001 * np.arange(50) + 0.0002).astype(np.float32)
    np.savez(tmp_path / "a.npz", spike_times=times[:, None], spike_clusters=np.zeros(50, int))
    assert (
        il.read_table(tmp_path / "a.npz", bin=0.001, window=(1000, 1000.05))[0].tolist() == [1] * 50
    )


def test_vectors_of_single_precision(tmp_path):
    spikes = spike_list(COUNTS[:1])
    times, units = spikes["time"].astype(np.float32), spikes["unit"].astype(float)
    np.savez(tmp_path / "a.npz", spike_times=times, spike_clusters=units)
    assert_array_equal(il.read_table(tmp_path / "a.npz", bin=0.1), COUNTS[0])


def test_a_pause_is_pointed_out():
    with pytest.warns(il.ResultWarning, match="No unit fires for 970 bins"):
        binned(spike_list(COUNTS[:2], 100).drop(columns="trial"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bin": None}, "--bin WIDTH"),
        ({"bin": 0}, "above 0"),
        ({"bin": 1e-12}, "wider bins"),
        ({"bin": None, "binary": True}, "Add --bin"),
        ({"window": (50, 60)}, "No spike is inside"),
        ({"window": (2, 1)}, "later stop"),
        ({"spike_columns": ["time", "unit"]}, "are fractions"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(il.InputError, match=message):
        binned(spike_list(COUNTS), **options)
