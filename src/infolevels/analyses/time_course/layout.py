"""Each row's trial and time, from columns, vectors or the index that the readers give."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.phrases import counted
from infolevels.data.dataset import MIN_ROWS, places_in_groups
from infolevels.data.table import GROUP_LEVEL, Table

# The level of the index in which the readers number a trial's rows.
ROW_LEVEL = "row"
TRIAL_HEADING = re.compile(r"(trial|repeat|repetition|sweep|epoch)s?[\W_]*(id|no|number)?", re.I)
# Times that differ by less than this share of a step differ by rounding, even in single precision.
ROUNDING = 1e-3


@dataclass(frozen=True)
class Layout:
    trials: Ints  # numbered in the order of recording
    times: Ints  # places among the `labels`, or -1 if the row has no time
    offsets: Floats  # each row's own time less its label
    labels: pd.Index
    time_name: Hashable | None  # None unless the user named it
    columns: dict[Hashable, str]  # those of the table that gave the trials and times, by role
    notes: tuple[str, ...]


def layout_of(table: Table, time: object, groups: object) -> Layout:
    notes, levels = [], [] if table.index is None else list(table.index.names)
    if groups is None and GROUP_LEVEL not in levels:
        groups = _heading_of_trials(table)
        notes.append(f"The trials are those of column {groups!r}.")
    is_named = time is not None and table.names_a_column(time)
    if is_named and table.names_a_column(groups) and time == groups:
        raise InputError(f"Column {time!r} cannot give both the trials and the times in them.")
    names = _vector(table, "groups", GROUP_LEVEL if groups is None else groups, groups is None)
    trials = _in_recorded_order(names)
    if time is not None:
        values = _vector(table, "time", time)
    elif ROW_LEVEL in levels and groups is None:
        values = _vector(table, "time", ROW_LEVEL, True)
    else:
        values = pd.Series(places_in_groups(trials))
    times, labels = _numbered(values)
    if n_untimed := int(np.count_nonzero(times < 0)):
        notes.append(f"Left out {counted(n_untimed, 'row')} with no time.")
    _refuse_repeats(trials, times, names, values)
    offsets = np.zeros(len(times))
    if labels.dtype.kind in "iuf":
        times, labels, offsets = _aligned(trials, times, labels)
    if offsets.any():
        notes.append(
            "The trials' times differ a little, so each was moved to the nearest of "
            f"{len(labels):,} shared ones, by up to {np.abs(offsets).max():.2g}."
        )
    if _are_scattered(trials, times):
        raise InputError(
            "The trials share hardly any times. Count time from each trial's own start or "
            "stimulus, and round it to a common step, with one row a trial at each."
        )
    named = {
        name: role
        for role, name in (("groups", groups), ("time", time))
        if name is not None and table.names_a_column(name) and name in table.names
    }
    return Layout(trials, times, offsets, labels, time if is_named else None, named, tuple(notes))


def _heading_of_trials(table: Table) -> Hashable:
    found = [name for name in table.names if TRIAL_HEADING.fullmatch(str(name))]
    if len(found) != 1:
        raise InputError(
            "A time course compares trials, so it needs each row's trial. Name that column with "
            "groups= (--groups)."
        )
    return found[0]


def _vector(table: Table, role: str, argument: Any, is_level: bool = False) -> pd.Series:
    if not table.names_a_column(argument):
        other = table.alongside(role, argument)
        if len(other.names) > 1:
            raise InputError(f"The {role} must be a vector, with one value a row.")
        return pd.Series(other.column(0)).reset_index(drop=True).infer_objects()
    index = table.index
    if index is not None and argument in index.names and (is_level or argument not in table.names):
        return pd.Series(index.get_level_values(argument))
    return pd.Series(table.column(table.position(role, argument))).reset_index(drop=True)


def _in_recorded_order(names: pd.Series) -> Ints:
    """Numbers give the order, as in 7 or "trial7". Other names are taken as they first appear."""
    try:
        codes, distinct = pd.factorize(names)
    except TypeError as error:
        raise InputError("The groups hold lists. Give every row one label.") from error
    if (codes < 0).any():
        raise InputError("The groups must be a vector with no gaps. Give every row one label.")
    distinct = pd.Index(np.asarray(distinct), tupleize_cols=False).infer_objects()
    if distinct.dtype.kind in "iufmM":
        return np.argsort(distinct.argsort())[codes]
    pieces = [re.split(r"(\d+)", str(name)) for name in distinct]
    if len({tuple(piece[::2]) for piece in pieces}) > 1:
        return codes
    # Of several numbers, as in "stim2_rep7", none need give the order that the file is in.
    n_varying = sum(len({*numbers}) > 1 for numbers in zip(*(p[1::2] for p in pieces), strict=True))
    if n_varying > 1 and (np.diff(codes) >= 0).all():
        return codes
    order = sorted(range(len(pieces)), key=lambda at: [int(n) for n in pieces[at][1::2]])
    return np.argsort(order)[codes]


def _numbered(values: pd.Series) -> tuple[Ints, pd.Index]:
    is_ordered = isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered
    if not is_ordered and values.dtype.kind not in "iufmM":
        try:
            values = pd.to_numeric(values.astype(object))
        except (TypeError, ValueError) as error:
            raise InputError(
                "The times must be numbers, or an ordered Categorical: words have no order. "
                "Number them."
            ) from error
    times, labels = pd.factorize(values, sort=True)
    if labels.empty:
        raise InputError("No row has a time. Choose another column for time= (--time).")
    if is_ordered:
        return times, pd.CategoricalIndex(labels)
    labels = pd.Index(labels.to_numpy())
    if labels.dtype.kind == "c" or (labels.dtype.kind == "f" and np.isinf(labels).any()):
        raise InputError("The times must be finite, real numbers. Mend them, or make them gaps.")
    return times, labels


def _refuse_repeats(trials: Ints, times: Ints, names: pd.Series, values: pd.Series) -> None:
    is_repeat = pd.Index(trials * (times.max() + 2) + times).duplicated() & (times >= 0)
    if is_repeat.any():
        row = is_repeat.argmax()
        raise InputError(
            f"Trial {names[row]} has more than one row at time {values[row]}. Give each trial one "
            "row a time. If trials are numbered afresh for each subject or condition, give every "
            "trial a label of its own."
        )


def _are_scattered(trials: Ints, times: Ints) -> bool:
    """Whether most rows have a time that few trials share, among many more times than any has."""
    known = times[times >= 0]
    is_rare = np.bincount(known)[known] < min(MIN_ROWS, (trials.max() + 1) / 2)
    return bool(is_rare.mean() > 0.5 and known.max() + 1 > np.bincount(trials).max())


def _aligned(trials: Ints, times: Ints, labels: pd.Index) -> tuple[Ints, pd.Index, Floats]:
    """Join times that differ by rounding or, if trials share few, by under half a step."""
    unchanged = times, labels, np.zeros(len(times))
    known, points = times >= 0, labels.to_numpy(np.float64)
    values = pd.Series(points[times[known]])
    steps = values.sort_values().groupby(pd.Series(trials[known])).diff().dropna()
    if steps.empty:
        return unchanged
    step = steps.median()
    reach = step / 2 if _are_scattered(trials, times) else ROUNDING * steps.min()
    places = np.append(0, np.cumsum(np.diff(points) > reach / 2))
    by_place = values.groupby(places[times[known]])
    joined = np.where(known, places[times], -1)
    has_repeats = pd.Index((trials * len(points) + joined)[known]).has_duplicates
    if (
        places[-1] + 1 == len(points)
        or has_repeats
        or (by_place.max() - by_place.min()).max() > reach
    ):
        return unchanged
    centres = by_place.median().to_numpy().round(3 - int(np.floor(np.log10(step)))) + 0.0
    offsets = np.where(known, points[times] - centres[joined], 0)
    return joined, pd.Index(centres), offsets * (np.abs(offsets).max() > ROUNDING * step)
