"""Leaving out the rows and columns that cannot be used, with a note of each."""

from collections.abc import Collection, Hashable
from dataclasses import replace

import numpy as np

from infolevels._core.arrays import Flags
from infolevels._core.errors import InputError
from infolevels._core.phrases import counted, listing
from infolevels.data.columns import GAP, Column
from infolevels.data.samples import MIN_ROWS, Samples, take_rows

MIN_STRATUM_ROWS, MAX_RARE_SHARE = 10, 0.05


def cleaned(
    samples: Samples,
    min_columns: int,
    pedigree: Collection[Hashable],
    *,
    exact: bool,
    complete_rows: bool,
) -> Samples:
    samples = _keep_columns(
        samples, [name not in pedigree for name in samples.names], "PLINK sample column"
    )
    samples = _without_identifiers(samples, min_columns, exact)
    samples = _keep_rows(samples, samples.counts > 0)
    samples = _without_unusable_rows(samples, min_columns, complete_rows)
    if not exact:
        samples = _without_constants(_without_rare_strata(samples), min_columns)
    return samples


def _without_identifiers(samples: Samples, min_columns: int, exact: bool) -> Samples:
    kept = [not column.looks_like_identifier for column in samples.columns]
    if all(kept) or not any(kept):  # If no column repeats a value, they are the data.
        return samples
    names = [column.name for column in samples.columns if column.looks_like_identifier]
    if not exact and sum(kept) >= min_columns:
        return _keep_columns(samples, kept, "identifier column")
    if exact or samples.counts.max() > 1:  # A distribution can list each state of a variable once.
        note = f"Hardly a value repeats in {listing(names)}. If it labels the rows, --drop it."
        return replace(samples, notes=(*samples.notes, note))
    raise InputError(
        f"Hardly a value repeats in {listing(names)}, and without such identifiers too few columns "
        "remain. Name measurements as continuous= (--continuous), or pass exact=True (--exact) "
        "for a known distribution."
    )


def _without_rare_strata(samples: Samples) -> Samples:
    """They tell nothing, and would leave every order unresolved. If they are many, so be it."""
    rare = np.bincount(samples.strata, samples.counts)[samples.strata] < MIN_STRATUM_ROWS
    if samples.counts[rare].sum() > MAX_RARE_SHARE * samples.total:
        return samples
    return _keep_rows(samples, ~rare, "with a rare covariate value")


def _without_constants(samples: Samples, min_columns: int) -> Samples:
    kept = np.array([column.n_states > 1 for column in samples.columns])
    # With too few varying columns the answer is 0, and constants that stay in give just that.
    kept[np.flatnonzero(~kept)[: max(0, min_columns - kept.sum())]] = True
    return _keep_columns(samples, kept.tolist(), "constant column")


def _without_unusable_rows(samples: Samples, min_columns: int, complete_rows: bool) -> Samples:
    if samples.target is not None and samples.target.n_gaps:
        samples = _keep_rows(samples, samples.target.codes != GAP, "with no target value")
    if samples.given is not None and samples.given.n_gaps:
        samples = _keep_rows(samples, samples.given.codes != GAP, "with no covariate value")
    samples = _keep_columns(samples, [c.n_states > 0 for c in samples.columns], "empty column")
    enough = min(MIN_ROWS, samples.total / 4)
    filled = [
        not c.n_gaps or samples.counts[c.codes != GAP].sum() >= enough for c in samples.columns
    ]
    samples = _keep_columns(samples, filled, "nearly empty column")
    if len(samples.columns) < min_columns:
        raise InputError(f"{samples.notes[-1]} Too few remain: check how the table was read.")
    if not samples.has_gaps:
        return samples
    if complete_rows:
        # A constant column tells nothing, so its gaps should not cost any rows.
        gaps = [c.codes == GAP for c in samples.columns if c.n_states > 1]
        columns = [c if c.n_states > 1 else _filled(c) for c in samples.columns]
        complete = ~np.logical_or.reduce([np.zeros(len(samples.counts), bool), *gaps])
        return _keep_rows(replace(samples, columns=tuple(columns)), complete, "with missing cells")
    blank = np.logical_and.reduce([column.codes == GAP for column in samples.columns])
    return _keep_rows(samples, ~blank, "with no values")


def _filled(constant: Column) -> Column:
    codes = np.zeros_like(constant.codes)
    return replace(constant, codes=codes, frequencies=np.array([len(codes)]), n_gaps=0)


def _keep_columns(samples: Samples, kept: list[bool], kind: str) -> Samples:
    dropped = [name for name, keep in zip(samples.names, kept, strict=True) if not keep]
    if not dropped:
        return samples
    return replace(
        samples,
        columns=tuple(c for c, keep in zip(samples.columns, kept, strict=True) if keep),
        notes=(*samples.notes, f"Left out {counted(len(dropped), kind)}: {listing(dropped)}."),
        set_aside=(*samples.set_aside, *((name, "left out", kind) for name in dropped)),
    )


def _keep_rows(samples: Samples, kept: Flags, reason: str = "") -> Samples:
    if kept.all():
        return samples
    if not kept.any():
        raise InputError(f"The table has only rows {reason}. Leave out the columns with most gaps.")
    n_kept = int(kept.sum())
    note = f"Left out {counted(len(kept) - n_kept, 'row')} {reason}, and used {n_kept:,}."
    notes = (*samples.notes, note) if reason else samples.notes
    return replace(take_rows(samples, kept), notes=notes)
