"""Files that list their units and trials, so that the silent ones are known too."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from infolevels._core.arrays import Flags, Floats
from infolevels._core.errors import InputError, warn
from infolevels._core.phrases import counted, listing
from infolevels.io.array_frames import as_asked
from infolevels.io.formats import FileTable
from infolevels.io.options import TableFileOptions
from infolevels.io.rasters import (
    Binning,
    Bins,
    Spikes,
    bin_numbers,
    bins_around,
    described,
    raster,
    warn_of_pause,
)

# The share of a bin by which it may cross an interval's edge, through rounding.
SLACK = 1e-3


@dataclass(frozen=True)
class Recording:
    """Intervals are by [interval, start or stop].

    Attributes
    ----------
    spikes
        With their trials, unless `periods` gives those.
    trials
        What is known of each trial, indexed by its name.
    periods
        Each trial's interval, on the spikes' clock.
    observed
        By unit, the intervals in which it was recorded. If it has none, it always was.
    invalid
        Intervals that are not to be analysed.
    noise
        By unit, whether the sorter or its curator labelled it so.
    """

    spikes: Spikes
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)
    periods: Floats | None = None
    observed: Sequence[Floats] = ()
    invalid: Floats | None = None
    noise: Flags | None = None


def binning_for(name: str, options: TableFileOptions, unit: str = "seconds") -> Binning:
    """For a file that holds nothing but spike times. Ask before the work of reading them."""
    if options.binning is None:
        raise InputError(f"{name} holds spike times. Bin them with --bin WIDTH, in {unit}.")
    if options.spike_columns or options.axis is not None:
        raise InputError(
            f"{name} has one layout. Leave out --spike-columns, --transpose and --variable-axis."
        )
    return options.binning


def binned_recording(
    recording: Recording, binning: Binning, options: TableFileOptions, description: str
) -> FileTable:
    spikes, trials, annotations = recording.spikes, recording.trials, [*recording.trials]
    if not len(spikes.times) or not np.isfinite(spikes.times).all():
        raise InputError("The file has no spikes, or spike times that are not finite numbers.")
    wanted, asked = options.columns_and_annotations(spikes.unit_names.tolist(), annotations)
    left_out, is_kept = spikes.unit_names[~np.array(wanted)].tolist(), np.array(wanted)
    if recording.noise is not None and (noise := is_kept & recording.noise).any():
        names = spikes.unit_names[noise].tolist()
        warn(f"Left out {counted(len(names), 'cluster')} labelled noise: {listing(names)}.")
        is_kept &= ~noise
    if not is_kept[spikes.units].any():
        raise InputError("The units that remain have no spikes. Choose others with --keep.")

    if recording.periods is None:
        bins = bins_around(spikes, binning)
    else:
        spikes, bins = _in_periods(spikes, recording.periods, trials.index, binning)
    # Units are left out only now, so that which are kept does not move the bins.
    is_own = is_kept[spikes.units]
    spikes = replace(
        spikes,
        times=spikes.times[is_own],
        units=(np.cumsum(is_kept) - 1)[spikes.units[is_own]],
        unit_names=spikes.unit_names[is_kept],
        trials=spikes.trials[is_own],
    )
    bins = replace(bins, of_spikes=bins.of_spikes[is_own])
    frame = raster(spikes, bins, binning, as_asked(trials[asked], options))
    if len(recording.observed) or recording.invalid is not None:
        observed = [own for own, kept in zip(recording.observed, is_kept, strict=False) if kept]
        frame = _where_recorded(frame, bins, binning.width, observed, recording.invalid)
    if not left_out:  # A few units can well be silent together.
        warn_of_pause(frame.iloc[:, : len(spikes.unit_names)])
    how = described(spikes, bins, binning, f"of {counted(len(spikes.unit_names), 'unit')}")
    return FileTable(
        frame,
        f"{description}, {how}",
        is_oriented=True,
        left_out=left_out,
        is_binned=True,
        annotations=annotations,
    )


def _in_periods(
    spikes: Spikes, periods: Floats, names: pd.Index, binning: Binning
) -> tuple[Spikes, Bins]:
    """Bins from each trial's start. A spike is listed once for each trial that it falls in."""
    width, (starts, stops) = binning.width, periods.T
    span = "from each trial's start to its stop"
    if binning.window is not None:
        starts, stops = starts + binning.window[0], starts + binning.window[1]
        span = "from {:g} to {:g} after each trial's start".format(*binning.window)
    if not (is_timed := np.isfinite(starts) & np.isfinite(stops) & (starts <= stops)).all():
        warn(f"Left out {counted(int((~is_timed).sum()), 'trial')} with no start or no later stop.")
    # All units are silent before a recording and after it, which would look like dependence.
    is_outside = is_timed & ((stops < spikes.times.min()) | (starts > spikes.times.max()))
    if is_outside.any() and not is_outside[is_timed].all():
        warn(
            f"Kept {counted(int(is_outside.sum()), 'silent trial')} from before the first spike or "
            "after the last. If nothing was recorded then, that silence is false dependence."
        )
    starts, stops = np.where(is_timed, [starts, stops], 0.0)
    lengths = bin_numbers(stops, starts, width)
    in_order = np.argsort(starts)[lengths[np.argsort(starts)] > 0]
    ends = (starts + lengths * width)[in_order]
    if (starts[in_order][1:] < ends[:-1] - SLACK * width).any():
        warn("Some trials overlap, so their shared spikes count twice. Set a shorter --window.")

    by_time = np.argsort(spikes.times, kind="stable")
    firsts, lasts = np.searchsorted(spikes.times[by_time], [starts - width, stops + width])
    chosen = np.concatenate([by_time[a:b] for a, b in zip(firsts, lasts, strict=True)])
    times, trials = spikes.times[chosen], np.repeat(np.arange(len(starts)), lasts - firsts)
    bins = Bins(bin_numbers(times, starts[trials], width), starts, lengths, span)
    return Spikes(times, spikes.units[chosen], spikes.unit_names, trials, names), bins


def _where_recorded(
    frame: pd.DataFrame,
    bins: Bins,
    width: float,
    observed: Sequence[Floats],
    invalid: Floats | None,
) -> pd.DataFrame:
    """A unit that was not observed for a whole bin has a gap there, since it was not silent."""
    trial, place = bins.by_row()
    starts = bins.starts[trial] + place * width
    distinct = {own.tobytes(): own for own in observed}  # Most units have the same intervals.
    is_observed = {
        key: _covered(own, starts, width) > 1 - SLACK if len(own) else np.ones(len(frame), bool)
        for key, own in distinct.items()
    }
    is_valid = np.any([*is_observed.values()], axis=0) if observed else np.ones(len(frame), bool)
    if invalid is not None and len(invalid):
        is_valid &= _covered(invalid, starts, width) < SLACK
    if not is_valid.any():
        raise InputError("Every bin is in the invalid times, or outside the units' obs_intervals.")
    if n_invalid := int((~is_valid).sum()):
        warn(f"Left out {counted(n_invalid, 'bin')} in invalid times, or with no unit observed.")
        frame = frame[is_valid].copy()
    for at, own in enumerate(observed):
        if not (is_known := is_observed[own.tobytes()][is_valid]).all():
            frame.isetitem(at, np.where(is_known, frame.iloc[:, at], np.float32("nan")))
    return frame


def _covered(intervals: Floats, starts: Floats, width: float) -> Floats:
    """The share of each bin that lies in the intervals, which may overlap or be unbounded."""
    first, last = starts.min(), starts.max() + width
    opens = np.nan_to_num(intervals[:, 0], nan=first).clip(first, last)
    closes = np.nan_to_num(intervals[:, 1], nan=last).clip(opens, last)
    order = np.argsort(opens)
    # Each interval is cut to what the earlier ones leave.
    edges = np.maximum.accumulate(np.column_stack([opens, closes])[order].ravel())
    totals = np.cumsum(np.diff(edges, prepend=edges[0]) * (np.arange(len(edges)) % 2))
    return (np.interp(starts + width, edges, totals) - np.interp(starts, edges, totals)) / width
