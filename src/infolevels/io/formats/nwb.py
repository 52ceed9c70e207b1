"""The sorted units of a Neurodata Without Borders file, and its trials."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels._core.errors import InputError, require_extra
from infolevels.io.formats import FileTable, TableFormat, register
from infolevels.io.hdf5 import is_hdf5_with
from infolevels.io.options import TableFileOptions
from infolevels.io.rasters import Spikes
from infolevels.io.recordings import Recording, binned_recording, binning_for
from infolevels.io.source import Source


def read(source: Source, options: TableFileOptions) -> FileTable:
    binning = binning_for(source.name, options)
    require_extra("spikes", "An NWB file needs", ["pynwb"])
    # Its warnings, of other versions of the schema, are for those who write such files.
    with source.open() as stream, warnings.catch_warnings(action="ignore"):
        import h5py
        from pynwb import NWBHDF5IO

        with h5py.File(source.plain_file or stream) as file, NWBHDF5IO(file=file) as reader:
            recording = _recording(reader.read(), source)
    return binned_recording(recording, binning, options, "NWB")


def _recording(nwb: Any, source: Source) -> Recording:
    units = nwb.units
    if units is None or "spike_times" not in units.colnames:
        raise InputError(
            f"{source.name} has no sorted units with spike times. For a time series in it, save "
            'the samples with pynwb: numpy.save("table.npy", series.data[:])'
        )
    # A ragged column is all its values in a row, and where each unit's end.
    column, about_units = units["spike_times"], _plain_columns(units)
    times = np.asarray(column.target.data[:], float)
    owners = np.repeat(np.arange(len(units)), np.diff(column.data[:].astype(np.int64), prepend=0))
    names = about_units.index
    if "unit_name" in about_units and about_units["unit_name"].is_unique:
        names = pd.Index(about_units["unit_name"].tolist())
    has_trials = nwb.trials is not None and len(nwb.trials) > 0
    observed = units["obs_intervals"][:] if "obs_intervals" in units.colnames else []
    quality = about_units.get("quality")
    return Recording(
        Spikes(times, owners, names, np.zeros_like(owners)),
        trials=_plain_columns(nwb.trials) if has_trials else pd.DataFrame(),
        periods=_intervals(nwb.trials) if has_trials else None,
        observed=[np.asarray(own, float).reshape(-1, 2) for own in observed],
        invalid=None if nwb.invalid_times is None else _intervals(nwb.invalid_times),
        noise=None if quality is None else quality.isin(["noise"]).to_numpy(),
    )


def _intervals(table: Any) -> Floats:
    return np.array([table["start_time"].data[:], table["stop_time"].data[:]], float).T


def _plain_columns(table: Any) -> pd.DataFrame:
    """Those with one number or label a row, and not lists, waveforms or references."""
    columns: dict[str, Any] = {}
    for name in table.colnames:
        column = table[name]
        if not hasattr(column, "target") and len(getattr(column.data, "shape", ())) == 1:
            values = np.asarray(column[:] if hasattr(column, "elements") else column.data[:])
            if values.dtype.kind in "biufU" or pd.api.types.infer_dtype(values) == "string":
                columns[name] = values
            elif pd.api.types.infer_dtype(values) == "bytes":
                columns[name] = [value.decode(errors="replace") for value in values]
    ids = pd.Index(table.id.data[:])
    return pd.DataFrame(columns, ids if ids.is_unique else pd.RangeIndex(len(ids)))


register(
    TableFormat(
        name="NWB", recognises=is_hdf5_with(lambda file: "nwb_version" in file.attrs), read=read
    )
)
