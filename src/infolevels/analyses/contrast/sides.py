"""The two sides of a contrast as they are given, and as one table."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.phrases import counted, listing
from infolevels.data.columns import encode
from infolevels.data.covariance import Covariance
from infolevels.data.table import GROUP_LEVEL, as_table


@dataclass(frozen=True)
class Sides:
    """The subjects of the first side come first. A single table counts as one subject."""

    names: tuple[str, str]
    subjects: list[Hashable]
    tables: list[Any]
    n_first: int
    is_paired: bool
    notes: tuple[str, ...] = ()

    @property
    def is_single(self) -> bool:
        return len(self.tables) == 2

    def split(self, by_subject: Any) -> tuple[Any, Any]:
        return by_subject[: self.n_first], by_subject[self.n_first :]

    def in_words(self, place: int) -> str:
        name = self.names[place >= self.n_first]
        return (
            f"table {name!r}" if self.is_single else f"subject {self.subjects[place]!r} of {name!r}"
        )

    @contextmanager
    def naming_errors(self, place: int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"In {self.in_words(place)}: {error}") from error


@dataclass(frozen=True)
class Joined:
    frame: pd.DataFrame
    subjects: Ints  # by row, as places in `Sides.tables`
    trials: Ints | None  # by row. One label has one number in every table.


def as_sides(a: object, b: object, names: Sequence[object], *, paired: bool) -> Sides:
    if isinstance(names, str) or len(names) != 2 or str(names[0]) == str(names[1]):
        raise InputError(f"names must be two different names, one for each side, not {names!r}.")
    first, second, notes = _by_subject(a), _by_subject(b), []
    if paired and isinstance(a, Mapping) and isinstance(b, Mapping):
        if alone := [name for name in first | second if (name in first) != (name in second)]:
            notes.append(
                f"Left out {counted(len(alone), 'subject')} with no pair: {listing(alone)}."
            )
        first = {name: table for name, table in first.items() if name in second}
        second = {name: second[name] for name in first}
        if alone and len(first) < 2:
            raise InputError(f"{notes[0]} Too few remain. Are the subjects really paired?")
    sizes = f"there are {len(first):,} and {len(second):,}"
    if paired and len(first) != len(second):
        raise InputError(f"Paired sides need the same subjects in the same order, but {sizes}.")
    if min(len(first), len(second)) < 2 and (len(first), len(second)) != (1, 1):
        raise InputError(f"Give each side one table, or each at least two subjects; {sizes}.")
    tables = [*first.values(), *second.values()]
    both = str(names[0]), str(names[1])
    return Sides(both, [*first, *second], tables, len(first), paired, tuple(notes))


def _by_subject(side: object) -> dict[Hashable, Any]:
    """A list of rows or of values is one table, as it is in any analysis."""
    if isinstance(side, Mapping):
        return dict(side)
    if isinstance(side, list | tuple) and all(map(_is_table, side)):
        return dict(enumerate(side))
    return {0: side}


def _is_table(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return len(item) > 0 and pd.api.types.is_list_like(item[0])
    return isinstance(item, pd.Series | Covariance) or len(getattr(item, "shape", ())) > 1


def joined(sides: Sides, roles: Mapping[str, object]) -> Joined:
    """`roles` are the options that name columns. That of the groups is left out of the frame."""
    frames, trials = list[pd.DataFrame](), []
    for place, data in enumerate(sides.tables):
        with sides.naming_errors(place):
            frame, own_trials = _frame(data, roles)
        if frames and (
            odd := frame.columns.symmetric_difference(frames[0].columns, sort=False).tolist()
        ):
            raise InputError(
                f"Every table needs the same columns, but only one of {sides.in_words(0)} and "
                f"{sides.in_words(place)} has {listing(odd)}."
            )
        frames.append(frame)
        trials.append(own_trials)
    subjects = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
    whole = pd.concat(frames, ignore_index=True)
    for name in whole.columns[[isinstance(kind, pd.CategoricalDtype) for kind in frames[0].dtypes]]:
        whole[name] = whole[name].astype("category")  # Unlike categories do not join as such.
    if all(labels is None for labels in trials):
        return Joined(whole, subjects, None)
    filled = (
        pd.Series(0 if t is None else t, f.index) for t, f in zip(trials, frames, strict=True)
    )
    if (labels := encode("groups", pd.concat(filled))).n_gaps:
        raise InputError("The groups must have no gaps. Give every row one label.")
    return Joined(whole, subjects, labels.codes)


def _frame(data: object, roles: Mapping[str, object]) -> tuple[pd.DataFrame, np.ndarray | None]:
    """Its variables and the columns that have roles; and each row's trial, if it has any."""
    table, named = as_table(data), set()
    for role, given in roles.items():
        names = given if isinstance(given, list) and role in ("target", "given") else [given]
        if not all(map(table.names_a_column, names)) or len(set(names)) < len(names):
            raise InputError(f"In a contrast, {role} must name a column that every table has.")
        named |= {table.position(role, name) for name in names if name is not None}
    trials = None
    places = sorted({*range(table.n_variables), *named})
    if (groups := roles["groups"]) is not None:
        places.remove(at := table.position("groups", groups))
        trials = np.asarray(table.column(at))
    elif table.index is not None and GROUP_LEVEL in table.index.names:
        trials = np.asarray(table.index.get_level_values(GROUP_LEVEL))
    frame = pd.DataFrame({at: pd.Series(table.column(at)).array for at in places})
    frame.columns = pd.Index([table.names[at] for at in places], tupleize_cols=False)
    return frame, trials
