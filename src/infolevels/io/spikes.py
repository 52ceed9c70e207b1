"""Tables of spike times, binned into one column a unit."""

import math
import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd

from infolevels._core import limits
from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError, warn
from infolevels._core.phrases import counted, listing
from infolevels.data.table import GROUP_LEVEL, as_table
from infolevels.io.selection import matching

_SUFFIX = r"s?([\W_]*(id|ids|no|nr|num|number|index|idx|name|label))?"
_TIME_UNIT = r"([\W_]+(s|sec|seconds|ms|us|samples)\W?)?"
_HEADINGS = {
    "unit": rf"(spike[\W_]*)?(unit|neuron|cluster|cell|channel){_SUFFIX}|id",
    "time": rf"(spike[\W_]*)?(t|times?|timestamps?|spikes?){_TIME_UNIT}",
    "trial": rf"(trial|rep|repeat|repetition|sweep){_SUFFIX}",
}
# With fewer spikes, a column can hold the units even though its values hardly repeat.
MIN_SPIKES = 20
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


def refuse_unbinned(names: Sequence[Hashable]) -> None:
    """Refuse to take columns headed like spike times for variables."""
    roles = _by_heading(names)
    if len(roles) == len(names) and {"unit", "time"} <= roles.keys() and roles["unit"] != "id":
        raise InputError(
            f"The columns {listing(names)} look like spike times. Bin them with --bin WIDTH, in "
            "the times' unit, or take them as variables with --keep '*'."
        )


def binned_spikes(
    table: pd.DataFrame, binning: Binning, carried: Collection[str]
) -> tuple[pd.DataFrame, str]:
    """The raster, and how it was made. Trials become its groups.

    Columns named in `carried`, such as a stimulus, have one value a trial and stay.
    """
    if len(binning.columns) > 3:  # Such as a trial's number and its session.
        parts = matching("spike", binning.columns[2:], as_table(table).names)
        trial = " and ".join(map(str, parts))
        table = table.assign(**{trial: table.groupby(parts[::-1]).ngroup().mask(lambda n: n < 0)})
        binning = replace(binning, columns=[*binning.columns[:2], trial])
    roles = _roles(table, binning.columns)
    if n_untimed := int(table[roles["time"]].isna().sum()):
        warn(f"Left out {counted(n_untimed, 'row')} with no spike time.")
        table = table.dropna(subset=[roles["time"]])
    times = _checked_times(table, roles)
    units, unit_names = _coded(table[roles["unit"]])
    trials, trial_names = np.zeros_like(units), None
    if "trial" in roles:
        trials, trial_names = _coded(table[roles["trial"]])
    bins, lengths, span = _bins(times, trials, binning)
    limits.check_shape("The raster", lengths.sum(dtype=np.float64), len(unit_names))

    inside = (bins >= 0) & (bins < lengths[trials])
    if not inside.any():
        raise InputError(
            f"No spike is inside --window: they run from {times.min():g} to {times.max():g}."
        )
    starts, n_rows = np.cumsum(lengths) - lengths, int(lengths.sum())
    rows = (starts[trials] + bins)[inside]
    cells, counts = np.unique(units[inside] * n_rows + rows, return_counts=True)
    counts = np.minimum(counts, 1) if binning.binary else counts
    raster = np.zeros((len(unit_names), n_rows), np.min_scalar_type(counts.max()))
    raster.flat[cells] = counts
    frame = pd.DataFrame(raster.T, columns=unit_names, copy=False)
    if trial_names is not None:
        within = np.arange(n_rows) - np.repeat(starts, lengths)
        levels = [trial_names.repeat(lengths), within]
        frame.index = pd.MultiIndex.from_arrays(levels, names=[GROUP_LEVEL, "row"])
    for name in (name for name in table if isinstance(name, str) and name in carried):
        by_trial = table[name].groupby(trials)
        if by_trial.nunique().max() > 1:
            raise InputError(f"Column {name!r} varies within a trial, so a bin has no one value.")
        frame = pd.concat([frame, by_trial.first().repeat(lengths).set_axis(frame.index)], axis=1)
    _warn_of_pause(np.unique(rows), n_rows)
    in_trials = "" if trial_names is None else f" in {counted(len(trial_names), 'trial')}"
    return frame, (
        f"{counted(len(rows), 'spike')} by {listing(list(roles.values()))}{in_trials}, "
        f"{'marked' if binning.binary else 'counted'} in bins of {binning.width:g} {span}"
    )


def _by_heading(names: Sequence[Hashable]) -> dict[str, Hashable]:
    """The column of the unit, the time and the trial, each where exactly one heading fits."""
    found = {
        role: [name for name in names if re.fullmatch(pattern, str(name), re.IGNORECASE)]
        for role, pattern in _HEADINGS.items()
    }
    return {role: matches[0] for role, matches in found.items() if len(matches) == 1}


def _roles(table: pd.DataFrame, typed: Sequence[str]) -> dict[str, Hashable]:
    """The columns of the unit, the time and any trial: as `typed`, by position or by heading."""
    names = as_table(table).names
    if typed:
        chosen = matching("spike", typed, names)
        roles = dict(zip(_HEADINGS, chosen, strict=False)) if len(chosen) in (2, 3) else {}
    elif isinstance(table.columns, pd.RangeIndex) and len(names) in (2, 3):
        roles = dict(zip(_HEADINGS, names, strict=False))
        if len(names) == 2 and _has_fractions(table[0]):
            roles = {"unit": 1, "time": 0}
    else:
        roles = _by_heading(names)
        # If an unrecognised column holds the trials, ignoring it would superimpose them. So ask.
        others = [name for name in names if name not in roles.values()]
        if {"unit", "time"} <= roles.keys() and any(
            _may_be_trials(table, n, roles) for n in others
        ):
            roles = {}
    is_whole = {"unit", "time"} <= roles.keys()
    if not is_whole or not (typed or _recurs(table[roles["unit"]]) or len(table) < MIN_SPIKES):
        raise InputError(
            f"Cannot tell which of {listing(names)} hold the unit, the time and any trial. Name "
            "them in that order, as in --spike-columns neuron,t,repeat,session."
        )
    return roles


def _may_be_trials(table: pd.DataFrame, name: Hashable, roles: dict[str, Hashable]) -> bool:
    """Whether the column has repeated labels that vary within one unit and one known trial.

    A unit's channel or a trial's stimulus would be constant there.
    """
    known = [roles[role] for role in ("unit", "trial") if role in roles]
    varies = table.groupby(known)[name].nunique().max() > 1
    return bool(varies and _recurs(table[name]) and not _has_fractions(table[name]))


def _recurs(column: pd.Series) -> bool:
    return bool(column.nunique() < 0.8 * len(column))


def _has_fractions(column: pd.Series) -> bool:
    return column.dtype.kind == "f" and bool((column.dropna() % 1 != 0).any())


def _checked_times(table: pd.DataFrame, roles: dict[str, Hashable]) -> np.ndarray:
    times = table[roles["time"]]
    if times.empty or times.dtype.kind not in "iuf" or not np.isfinite(times).all():
        odd = times[~np.isfinite(pd.to_numeric(times, errors="coerce").astype(float))].tolist()
        raise InputError(
            f"The spike times in {roles['time']!r} must be finite numbers, not "
            f"{listing(odd, 3) or times.dtype}. Mend them."
        )
    for role, name in roles.items():
        if table[name].hasnans:
            raise InputError(f"A spike has no {role} in {name!r}. Fill it in, or delete that row.")
    return np.asarray(times, np.float32 if times.dtype == np.float32 else np.float64)


def _coded(labels: pd.Series) -> tuple[Ints, pd.Index]:
    """Each label's number, and the distinct labels in natural order: unit2 before unit10.

    An array that also holds times stores the label 3 as 3.0, which is turned back into 3.
    """
    if labels.dtype.kind == "f":
        if _has_fractions(labels):
            raise InputError(
                f"The units or trials in {labels.name!r} are fractions. Name the unit, time and "
                "trial columns in that order with --spike-columns."
            )
        labels = labels.astype(np.int64)
    names = pd.Index(sorted(labels.unique().tolist(), key=_natural_sort_key))
    return names.get_indexer(labels), names


def _natural_sort_key(label: object) -> list[object]:
    parts = re.split(r"(\d+)", str(label))
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def _bins(times: np.ndarray, trials: Ints, binning: Binning) -> tuple[Ints, Ints, str]:
    """Each spike's bin within its trial, each trial's number of bins, and their span in words."""
    width, n_trials = binning.width, int(trials.max()) + 1
    start, stop = binning.window or (0.0, None)
    # Allow for rounding at a bin's edge: in floating point, 0.3 / 0.1 is just under 3.
    rounding = np.finfo(times.dtype).eps * np.maximum(np.abs(times), abs(start)).astype(float)
    slack = np.minimum(2 * rounding, width / 1000)
    with np.errstate(over="ignore"):
        positions = np.floor((times.astype(float) - start + slack) / width + 1e-9)
    limits.CELLS.check("The raster", np.ptp(positions) if stop is None else (stop - start) / width)
    if rounding.max() > width / 4:
        warn(f"The times are stored only to about {rounding.max():.1g}, which blurs such bins.")
    bins = positions.clip(-(2**62), 2**62).astype(np.int64)
    if stop is not None:
        # A partial last bin is left out, since it would hold too few spikes.
        n_bins = math.floor((stop - start) / width + 1e-9)
        return bins, np.full(n_trials, n_bins), f"from {start:g} to {start + n_bins * width:g}"

    ranges = pd.Series(bins).groupby(trials).agg(["min", "max"])
    firsts, lasts = ranges["min"].to_numpy(), ranges["max"].to_numpy()
    order = np.argsort(firsts)
    # Trials that do not overlap share one clock, so each gets a span of its own.
    if n_trials > 1 and (firsts[order][1:] >= lasts[order][:-1]).all():
        return (
            bins - firsts[trials],
            lasts - firsts + 1,
            "from each trial's first spike to its last",
        )
    # Empty bins before the recording began would look like dependence, as all units share them.
    # So start at 0 only if the wait for the first spike is no longer than some later silence.
    first, last = int(firsts.min()), int(lasts.max())
    if 0 < first <= np.diff(np.unique(bins)).max(initial=0):
        first = 0
    span = f"from {first * width:.10g} to {(last + 1) * width:.10g}"
    return bins - first, np.full(n_trials, last - first + 1), span


def _warn_of_pause(active_rows: Ints, n_rows: int) -> None:
    longest = int(np.diff(active_rows, prepend=-1, append=n_rows).max()) - 1
    if longest > max(PAUSE_BINS, PAUSE_SHARE * n_rows):
        warn(
            f"No unit fires for {longest:,} bins in a row, and shared silence is dependence. If "
            "the recording was paused, give its parts as trials, or set --window."
        )
