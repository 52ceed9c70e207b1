"""Small recordings, as NWB files and Phy folders."""

from datetime import UTC, datetime

import numpy as np
from pynwb import NWBHDF5IO, NWBFile

WIDTH = 0.1
COUNTS = np.random.default_rng(0).poisson(0.8, (6, 20, 4))  # by [trial, bin, unit]
COUNTS[:, [0, -1], 0] = 1
COUNTS[2], COUNTS[:, :, 3] = 0, 0  # A silent trial, and a silent unit.
STARTS = 3600.03 + 7.31 * np.arange(6)
IDS = [12, 7, 30, 31]


def train(counts, start=0.0):
    """Every spike is on the edge of its bin, where rounding could move it."""
    return start + WIDTH * np.repeat(np.arange(len(counts)), counts)


def write_nwb(path, *, stops=STARTS + 2, invalid=(), **unit_columns):
    """Each unit but the last also fires between the trials. With no `stops`, there are none."""
    nwb = NWBFile("test", "test", datetime(2020, 1, 1, tzinfo=UTC))
    for name in unit_columns.keys() - {"obs_intervals"}:
        nwb.add_unit_column(name, name)
    for unit, number in enumerate(IDS):
        times = [*map(train, COUNTS[:, :, unit], STARTS), STARTS[: 5 * (unit < 3)] + 4]
        own = {name: values[unit] for name, values in unit_columns.items()}
        nwb.add_unit(id=number, spike_times=np.sort(np.concatenate(times)), **own)
    if len(stops):
        nwb.add_trial_column("cue", "cue")
    for trial, stop in enumerate(stops):
        nwb.add_trial(STARTS[trial], float(stop), cue="ab"[trial % 2], tags=["x"] * (1 + trial))
    for start, stop in invalid:
        nwb.add_invalid_time_interval(start, stop)
    with NWBHDF5IO(path, "w") as file:
        file.write(nwb)
    return path


def write_phy(folder, counts):
    """At 30 kHz, with the vectors' second axis of length 1. Every spike has template 0."""
    folder.mkdir()
    steps, units = np.repeat(np.indices(counts.shape).reshape(2, -1), counts.ravel(), axis=1)
    np.save(folder / "spike_times.npy", 3000 * steps.astype(np.uint64)[:, None])
    np.save(folder / "spike_clusters.npy", np.take(IDS, units).astype(np.int32))
    np.save(folder / "spike_templates.npy", np.zeros((len(units), 1), np.uint32))
    lines = ["dat_path = 'D:\\raw.bin'", "sample_rate = 30000. # Hz", "raise SystemExit"]
    (folder / "params.py").write_text("\r\n".join(lines))
    return folder
