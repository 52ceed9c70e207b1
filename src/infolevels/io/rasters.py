"""Spikes counted in bins, with a row for each bin and a column for each unit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from infolevels._core import limits
from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError, warn
from infolevels._core.phrases import counted
from infolevels.data.table import GROUP_LEVEL

# A silence of all units that is this long, in bins and as a share of the recording, is a pause.
PAUSE_BINS, PAUSE_SHARE = 100, 0.1


@dataclass(frozen=True)
class Binning:
    """`columns` names the unit, the time and whatever tells trials apart, in that order."""

    width: float
    window: tuple[float, float] | None = None
    binary: bool = False
    columns: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.width, Real) or not 0 < self.width < math.inf:
            raise InputError(f"--bin is a width above 0, in the times' unit, not {self.width!r}.")
        window = self.window
        if window is not None and not (len(window) == 2 and 0 < window[1] - window[0] < math.inf):
            raise InputError(f"--window is a start and a later stop, not {window!r}.")


@dataclass(frozen=True)
class Spikes:
    """Each spike's time, and its unit and trial as places among their names."""

    times: np.ndarray
    units: Ints
    unit_names: pd.Index
    trials: Ints
    trial_names: pd.Index | None = None  # None for one unbroken recording, which is trial 0.


@dataclass(frozen=True)
class Bins:
    of_spikes: Ints  # within the spike's trial, and possibly outside it
    starts: Floats  # by trial, the time at which its first bin starts
    lengths: Ints  # by trial
    span: str  # in words

    def by_row(self) -> tuple[Ints, Ints]:
        """Each bin's trial, and its place in that."""
        trials = np.repeat(np.arange(len(self.lengths)), self.lengths)
        return trials, np.arange(len(trials)) - (np.cumsum(self.lengths) - self.lengths)[trials]


def bin_numbers(times: np.ndarray, starts: Floats | float, width: float) -> Ints:
    """Allows for rounding at a bin's edge: in floating point, 0.3 / 0.1 is just under 3."""
    rounding = np.finfo(times.dtype).eps * np.maximum(np.abs(times), np.abs(starts)).astype(float)
    slack = np.minimum(2 * rounding, width / 1000)
    with np.errstate(over="ignore"):
        positions = np.floor((times.astype(float) - starts + slack) / width + 1e-9)
    return positions.clip(-(2**61), 2**61).astype(np.int64)


def bins_around(spikes: Spikes, binning: Binning) -> Bins:
    """For trials whose spans are not known: the window, or else wherever there are spikes."""
    width, trials = binning.width, spikes.trials
    n_trials = 1 if spikes.trial_names is None else len(spikes.trial_names)
    start, stop = binning.window or (0.0, None)
    bins = bin_numbers(spikes.times, start, width)
    if stop is not None:
        # A partial last bin is left out, since it would hold too few spikes.
        n_bins = bin_numbers(np.array([stop], float), start, width).item()
        span = f"from {start:g} to {start + n_bins * width:g}"
        return Bins(bins, np.full(n_trials, float(start)), np.full(n_trials, n_bins), span)

    limits.CELLS.check("The raster", float(np.ptp(bins)))
    ranges = pd.Series(bins).groupby(trials).agg(["min", "max"])
    firsts, lasts = ranges.sort_values("min").to_numpy().T
    # Trials that do not overlap share one clock, so each gets a span of its own.
    if len(ranges) > 1 and (firsts[1:] >= lasts[:-1]).all():
        firsts, lengths = np.zeros((2, n_trials), np.int64)
        firsts[ranges.index] = ranges["min"]
        lengths[ranges.index] = ranges["max"] - ranges["min"] + 1
        span = "from each trial's first spike to its last"
        return Bins(bins - firsts[trials], firsts.astype(float) * width, lengths, span)
    # Empty bins before the recording began would look like dependence, as all units share them.
    # So start at 0 only if the wait for the first spike is no longer than some later silence.
    first, last = int(firsts.min()), int(lasts.max())
    if 0 < first <= np.diff(np.unique(bins)).max(initial=0):
        first = 0
    span = f"from {first * width:.10g} to {(last + 1) * width:.10g}"
    starts, lengths = np.full(n_trials, first * width), np.full(n_trials, last - first + 1)
    return Bins(bins - first, starts, lengths, span)


def raster(spikes: Spikes, bins: Bins, binning: Binning, by_trial: pd.DataFrame) -> pd.DataFrame:
    """Trials become its groups. `by_trial` has further columns, with a row for each trial."""
    times, trials, lengths = spikes.times, spikes.trials, bins.lengths
    limits.check_shape("The raster", lengths.sum(dtype=np.float64), len(spikes.unit_names))
    if not lengths.any():
        raise InputError(f"No bin of {binning.width:g} fits in a trial or window. Lower --bin.")
    inside = (bins.of_spikes >= 0) & (bins.of_spikes < lengths[trials])
    if not inside.any():
        hint = f": they run from {times.min():g} to {times.max():g}" if len(times) else ""
        raise InputError(f"No spike is inside {'--window' if binning.window else 'a trial'}{hint}.")
    if (rounding := np.finfo(times.dtype).eps * np.abs(times).max()) > binning.width / 4:
        warn(f"The times are stored only to about {rounding:.1g}, which blurs such bins.")

    n_rows = int(lengths.sum())
    rows = ((np.cumsum(lengths) - lengths)[trials] + bins.of_spikes)[inside]
    cells, counts = np.unique(spikes.units[inside] * n_rows + rows, return_counts=True)
    values = np.minimum(counts, 1) if binning.binary else counts
    by_unit = np.zeros((len(spikes.unit_names), n_rows), np.min_scalar_type(values.max()))
    by_unit.flat[cells] = values
    frame = pd.DataFrame(by_unit.T, columns=spikes.unit_names, copy=False)
    trial, place = bins.by_row()
    if spikes.trial_names is not None:
        levels = [spikes.trial_names[trial], place]
        frame.index = pd.MultiIndex.from_arrays(levels, names=[GROUP_LEVEL, "row"])
    if len(by_trial.columns):
        frame = pd.concat([frame, by_trial.iloc[trial].set_axis(frame.index)], axis=1)
    return frame


def described(spikes: Spikes, bins: Bins, binning: Binning, source: str) -> str:
    """`source` follows the number of spikes, as in "of 3 units"."""
    n_spikes = np.count_nonzero(
        (bins.of_spikes >= 0) & (bins.of_spikes < bins.lengths[spikes.trials])
    )
    trials = "" if spikes.trial_names is None else f" in {counted(len(bins.lengths), 'trial')}"
    return (
        f"{counted(int(n_spikes), 'spike')} {source}{trials}, "
        f"{'marked' if binning.binary else 'counted'} in bins of {binning.width:g} {bins.span}"
    )


def warn_of_pause(counts: pd.DataFrame) -> None:
    active_rows = np.flatnonzero(counts.any(axis=1))
    longest = int(np.diff(active_rows, prepend=-1, append=len(counts)).max()) - 1
    if longest > max(PAUSE_BINS, PAUSE_SHARE * len(counts)):
        warn(
            f"No unit fires for {longest:,} bins in a row, and shared silence is dependence. If "
            "the recording was paused, give its parts as trials, or set --window."
        )
