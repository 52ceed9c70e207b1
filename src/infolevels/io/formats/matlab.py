"""MATLAB's MAT files, versions 5 and 7.3: their arrays, and cell arrays of spike times."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from infolevels._core.errors import InputError
from infolevels.io.array_frames import checked_axis
from infolevels.io.arrays import check_arrays, choose_arrays, table_of_arrays
from infolevels.io.formats import FileTable, TableFormat, register
from infolevels.io.mat_variables import Instance, load
from infolevels.io.options import TableFileOptions
from infolevels.io.rasters import Spikes
from infolevels.io.recordings import Recording, binned_recording, binning_for
from infolevels.io.source import Source

_SIGNATURES = (b"MATLAB 5.0 MAT-file", b"MATLAB 7.3 MAT-file")


def read(source: Source, options: TableFileOptions) -> FileTable:
    arrays = _arrays(source, options)
    chosen = _chosen(arrays, source, options)
    if not (cells := [name for name, array in chosen.items() if array.dtype == object]):
        return table_of_arrays("MAT", chosen, options)
    name, plain = cells[0], replace(options, transpose=False, variable_axis=None)
    binning = binning_for(f"The cell array {name!r}", plain, "the times' unit")
    if len(chosen) > 1:
        raise InputError(
            f"Choose only {name!r} with --array. Vectors with a value for each trial can take a "
            "role by their names."
        )
    trains = chosen[name]
    if options.transpose or checked_axis(options.variable_axis or 0, trains.shape):
        trains = trains.T
    trains = trains.reshape(-1, 1) if 1 in trains.shape else trains
    by_trial = {key: a for key, a in arrays.items() if a.shape == trains.shape[1:]}
    recording = Recording(_spikes(trains), pd.DataFrame(by_trial))
    return binned_recording(recording, binning, options, f"MAT: {name}")


def read_arrays(source: Source, options: TableFileOptions) -> dict[str, Any]:
    chosen = _chosen(_arrays(source, options), source, options)
    if cells := [name for name, array in chosen.items() if array.dtype == object]:
        raise InputError(f"{cells[0]!r} is a cell array of vectors. Save a matrix.")
    return chosen


def _arrays(source: Source, options: TableFileOptions) -> dict[str, Any]:
    """By name. An array of objects holds a vector of numbers in each cell."""

    def load_arrays(names: list[str]) -> dict[str, Any]:
        with source.open() as stream:
            return dict(_leaves(load(stream, names), "", options.bin is not None))

    # Beside spike times, any vector may describe the trials.
    names = [re.split(r"[.{]", name)[0] for name in options.array if options.bin is None]
    arrays = load_arrays(names)
    if names and not arrays.keys() >= {*options.array}:
        arrays = load_arrays([])  # For the message, which lists them.
    tables = [name for name, array in arrays.items() if isinstance(array, Instance)]
    if tables and (not options.array or {*tables} & {*options.array}):
        raise InputError(
            f"{source.name} holds a table that only MATLAB can read. Export it with writetable or "
            "writecell, or choose another array with --array."
        )
    return {name: array for name, array in arrays.items() if name not in tables}


def _chosen(arrays: dict[str, Any], source: Source, options: TableFileOptions) -> dict[str, Any]:
    """Text, which is mostly the names of things, is read only if asked for."""
    usable = {n: a for n, a in arrays.items() if a.dtype.kind != "U" or n in options.array}
    chosen = choose_arrays(usable, options.array, source)
    check_arrays(chosen, source)
    return chosen


def _leaves(value: Any, name: str, is_binning: bool) -> Iterator[tuple[str, Any]]:
    """Named as in MATLAB: "struct.field" and "cell{2}"."""
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _leaves(inner, f"{name}.{field}" if name else field, is_binning)
    elif sparse.issparse(value) or (isinstance(value, Instance) and value.is_table):
        yield name, value
    elif isinstance(value, np.ndarray) and value.size:
        if value.dtype == object:
            yield from _leaves_of_cells(value, name, is_binning)
        else:
            yield name, value.ravel() if _is_vector(value) else value


def _leaves_of_cells(cells: np.ndarray, name: str, is_binning: bool) -> Iterator[tuple[str, Any]]:
    items = cells.ravel().tolist()
    if len(items) == 1 and not (is_binning and _is_train(items[0]) and items[0].size > 1):
        yield from _leaves(items[0], name, is_binning)
    elif all(isinstance(item, str) for item in items):
        yield from _leaves(cells.astype(str), name, is_binning)
    elif all(_is_train(item) and item.size == 1 for item in items):
        yield from _leaves(np.reshape([i.item() for i in items], cells.shape), name, is_binning)
    elif cells.ndim == 2 and all(map(_is_train, items)):
        yield name, cells
    elif _is_vector(cells) and all(_are_trains(i) and i.size == items[0].size for i in items):
        yield name, np.array([item.ravel() for item in items])  # As cells{unit}{trial}.
    else:
        inner = [
            leaf
            for place, item in enumerate(cells.ravel("F"), start=1)
            for leaf in _leaves(item, f"{name}{{{place}}}", is_binning)
            if getattr(leaf[1], "shape", None) != (1,)
        ]
        # Rows of mixed numbers and words are a table. Two columns of them are usually settings.
        yield from inner if inner or min(cells.shape) <= 2 else [(name, Instance(is_table=True))]


def _is_vector(array: np.ndarray) -> bool:
    return array.size in (0, max(array.shape, default=1))


def _is_train(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.dtype.kind in "biuf" and _is_vector(item)


def _are_trains(item: Any) -> bool:
    is_cells = isinstance(item, np.ndarray) and item.dtype == object
    return is_cells and _is_vector(item) and all(map(_is_train, item.flat))


def _spikes(trains: np.ndarray) -> Spikes:
    """From cells by [unit, trial]. Both are numbered from 0, and NaN only pads a vector."""
    times = np.concatenate([train.ravel() for train in trains.flat])
    times = times if times.dtype == np.float32 else times.astype(float)
    cells = np.repeat(np.arange(trains.size), [train.size for train in trains.flat])
    n_units, n_trials = trains.shape
    units, trials = np.divmod(cells[~np.isnan(times)], n_trials)
    trial_names = pd.RangeIndex(n_trials) if n_trials > 1 else None
    return Spikes(times[~np.isnan(times)], units, pd.RangeIndex(n_units), trials, trial_names)


register(
    TableFormat(
        name="MAT",
        recognises=lambda source: source.start.startswith(_SIGNATURES),
        suffixes={".mat"},
        options={"array"},
        read=read,
        read_arrays=read_arrays,
    )
)
