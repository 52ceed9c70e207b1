"""Tables of spike times, binned into one column a unit."""

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError, warn
from infolevels._core.phrases import counted, listing
from infolevels.data.table import as_table
from infolevels.io.natural_order import natural_sort_key
from infolevels.io.rasters import Binning, Spikes, bins_around, described, raster, warn_of_pause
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


def refuse_unbinned(names: Sequence[Hashable]) -> None:
    """Refuse to take columns headed like spike times for variables."""
    roles = by_heading(names[: len(_HEADINGS)])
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
    by_trial = table[[n for n in table if isinstance(n, str) and n in carried]].groupby(trials)
    for name, n_values in by_trial.nunique().max().items():
        if n_values > 1:
            raise InputError(f"Column {name!r} varies within a trial, so a bin has no one value.")
    spikes = Spikes(times, units, unit_names, trials, trial_names)
    bins = bins_around(spikes, binning)
    frame = raster(spikes, bins, binning, by_trial.first())
    warn_of_pause(frame.iloc[:, : len(unit_names)])
    return frame, described(spikes, bins, binning, f"by {listing(list(roles.values()))}")


def by_heading(names: Sequence[Hashable]) -> dict[str, Hashable]:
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
        roles = by_heading(names)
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
    names = pd.Index(sorted(labels.unique().tolist(), key=natural_sort_key))
    return names.get_indexer(labels), names
