"""Dividing a long table, or a file for each subject, into the two sides of a contrast."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from infolevels._core.errors import InputError, unknown_name, warn
from infolevels._core.phrases import counted, listing
from infolevels.data.columns import GAP, Column, encode
from infolevels.data.scores import reals

DEFAULT_EXTREMES = 0.25
# A number with more values than this, such as age, is compared at its ends.
MAX_CONDITIONS = 8
OF_FILES = {"folder": lambda path: path.resolve().parent.name, "file": lambda path: path.stem}


@dataclass(frozen=True)
class Conditions:
    """Each side's tables, by subject."""

    names: tuple[str, str]
    a: dict[Hashable, pd.DataFrame]
    b: dict[Hashable, pd.DataFrame]

    def checked_pairing(self, paired: bool) -> bool:
        """Two tables of one subject are not independent, but numbers may restart in each group."""
        if (
            not paired
            and len(self.a) > 1
            and (shared := [name for name in self.a if name in self.b])
        ):
            warn(
                f"Both sides have {counted(len(shared), 'subject')} of the same name: "
                f"{listing(shared, 3)}. If they are the same subjects, pass --paired."
            )
        return paired


def divided(
    frames: Mapping[Path, object],
    *,
    by: str,
    subject: str | None,
    between: tuple[str, str] | None,
    extremes: float | None,
) -> Conditions:
    """With no column of subjects, each file is one, known by its name."""
    tables, conditions, subjects = [], [], []
    for path, frame in frames.items():
        if not isinstance(frame, pd.DataFrame):
            raise InputError(
                "A contrast needs a table of many rows for each subject, not genotypes."
            )
        names = {str(name): name for name in frame.columns}
        for role, typed, others in (("--by", by, [*OF_FILES]), ("--subject", subject, [None])):
            if typed not in (*names, *others):
                raise unknown_name(f"{role} column in {path.name}:", typed, [*names])
        own = "all" if by == "file" and by not in names else path.stem
        conditions.append(
            frame[names[by]] if by in names else pd.Series(OF_FILES[by](path), frame.index)
        )
        subjects.append(pd.Series(own, frame.index) if subject is None else frame[names[subject]])
        tables.append(frame.drop(columns=[names[name] for name in (by, subject) if name in names]))
    files = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    condition, owner = encode(by, pd.concat(conditions)), encode(subject, pd.concat(subjects))
    if n_unknown := np.count_nonzero((condition.codes == GAP) | (owner.codes == GAP)):
        warn(f"Left out {counted(int(n_unknown), 'row')} with no condition or no subject.")
    sides = _sides(condition, owner, between, extremes)

    starts, found = np.searchsorted(files, np.arange(len(tables))), []
    for in_side in sides.values():
        by_subject: dict[Hashable, pd.DataFrame] = {}
        for code in pd.unique(owner.codes[in_side & (owner.codes != GAP)]):
            rows, name = np.flatnonzero(in_side & (owner.codes == code)), _text(owner.states[code])
            if np.ptp(files[rows]):
                raise InputError(
                    f"Subject {name!r} has rows of one side in more than one file. Rename one, or "
                    "join them and name their runs with --groups."
                )
            by_subject[name] = tables[files[rows[0]]].iloc[rows - starts[files[rows[0]]]]
        found.append(by_subject)
    first, second = sides
    return Conditions((first, second), *found)


def _sides(
    condition: Column, owner: Column, between: tuple[str, str] | None, extremes: float | None
) -> dict[str, np.ndarray]:
    """Each one's name, and which rows it has. Unasked, the one that comes first is first."""
    is_number = condition.is_numeric and (
        extremes is not None or condition.n_states > MAX_CONDITIONS
    )
    if extremes is not None and (between is not None or not is_number or not 0 < extremes <= 0.5):
        raise InputError(
            "--extremes is a share up to 0.5 of a column of numbers, without --between."
        )
    if is_number and between is None:
        return _ends(condition, owner, extremes or DEFAULT_EXTREMES)
    codes = {_text(condition.states[c]): c for c in pd.unique(condition.codes) if c != GAP}
    for name in between or ():
        if name not in codes:
            raise unknown_name(f"value of {condition.name!r}", name, [*codes])
    if len({*(between or codes)}) != 2:
        raise InputError(
            f"A contrast needs two values of {condition.name!r}, but it has {listing([*codes])}. "
            "Choose two different ones with --between."
        )
    prefix = f"{condition.name} " * condition.is_numeric
    return {prefix + name: condition.codes == codes[name] for name in between or codes}


def _ends(condition: Column, owner: Column, share: float) -> dict[str, np.ndarray]:
    """Each subject's value counts once, however many rows it has."""
    values = reals(condition)
    counted_once = pd.DataFrame({"value": values, "owner": owner.codes}).dropna().drop_duplicates()
    low, high = np.quantile(counted_once["value"], [share, 1 - share])
    below, above = values <= low, (values >= high) & (values > low)
    if not above.any():
        raise InputError(f"Most subjects have the same {condition.name!r}. Choose with --between.")
    return {
        f"{condition.name} up to {values[below].max():g}": below,
        f"{condition.name} from {values[above].min():g}": above,
    }


def _text(value: object) -> str:
    """A whole number reads as one, though gaps made its column fractions."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
