"""The folder in which Kilosort leaves its spikes, and Phy their curated clusters."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from infolevels._core.errors import InputError
from infolevels.io.formats import FileTable, TableFormat, register
from infolevels.io.formats.numpy_files import read_npy
from infolevels.io.options import TableFileOptions
from infolevels.io.rasters import Spikes
from infolevels.io.recordings import Recording, binned_recording, binning_for
from infolevels.io.source import Source

TIMES = "spike_times.npy"
# Curation changes the clusters, and leaves the templates as the sorter found them.
CLUSTERS = ("spike_clusters.npy", "spike_templates.npy")
LABELS = ("cluster_group.tsv", "cluster_groups.csv", "cluster_info.tsv")
# params.py is Python, which could do anything, so it is searched and never run.
_SAMPLE_RATE = re.compile(
    rb"^sample_rate *= *(\d[\d_]*\.?\d*(?:[eE][+-]?\d+)?)[ \t\r;]*(?:#.*)?$", re.MULTILINE
)


def read(source: Source, options: TableFileOptions) -> FileTable:
    binning, folder = binning_for(source.name, options), source.folder
    assert folder is not None
    if (clusters_file := _first_of(folder, CLUSTERS)) is None:
        raise InputError(f"{source.name} has {TIMES}, but neither {' nor '.join(CLUSTERS)}.")
    samples, clusters = _vector(folder / TIMES), _vector(clusters_file)
    if len(samples) != len(clusters):
        raise InputError(
            f"{TIMES} has {len(samples):,} spikes, and {clusters_file.name} {len(clusters):,}. "
            "They must come from one sorting."
        )
    names, units = np.unique(clusters, return_inverse=True)
    rate = _sample_rate(folder / "params.py")
    spikes = Spikes(samples / rate, units, pd.Index(names), np.zeros_like(units))
    recording = Recording(spikes, noise=np.isin(names, _noise(_first_of(folder, LABELS))))
    return binned_recording(recording, binning, options, f"{clusters_file.name} at {rate:g} Hz")


def _first_of(folder: Path, names: tuple[str, ...]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _vector(path: Path) -> np.ndarray:
    with (source := Source.of(path)).open() as stream:
        values = read_npy(stream, source)
    is_numbers = values.dtype.kind in "iuf" and values.squeeze().ndim <= 1
    if not is_numbers or (values.dtype.kind == "f" and (values % 1 != 0).any()):
        raise InputError(
            f"{path.name} must hold a whole number for each spike, as Kilosort's does."
        )
    return values.ravel().astype(np.int64)


def _sample_rate(path: Path) -> float:
    found = _SAMPLE_RATE.findall(Source.of(path).content()) if path.is_file() else []
    if not found or not 0 < (rate := float(found[-1].replace(b"_", b""))) < np.inf:
        raise InputError(
            f"{TIMES} counts samples, so params.py beside it must have a line such as "
            "sample_rate = 30000."
        )
    return rate


def _noise(path: Path | None) -> list[int]:
    """Until Phy has saved, the file has Kilosort's own labels, of which none is noise."""
    if path is None:
        return []
    with Source.of(path).open() as stream:
        labels = pd.read_csv(stream, sep="[\t,]", engine="python")
        if "group" not in labels:
            return []
        ids = labels["cluster_id" if "cluster_id" in labels else "id"]
        return ids[labels["group"].astype(str).str.lower() == "noise"].astype(int).tolist()


register(
    TableFormat(
        name="Phy",
        recognises=lambda source: source.folder is not None and (source.folder / TIMES).is_file(),
        read=read,
    )
)
