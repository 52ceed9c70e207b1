"""Leaving out the rows and columns that cannot be used, with a note of each."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import replace

import numpy as np

from infolevels._core.arrays import Flags
from infolevels._core.errors import InputError
from infolevels._core.phrases import counted, listing
from infolevels.data.columns import GAP, Column
from infolevels.data.covariates import MAX_RARE_SHARE, rare_rows
from infolevels.data.dataset import MIN_ROWS, Dataset, take_rows
from infolevels.data.labels import spelling_notes


def cleaned(
    dataset: Dataset,
    min_columns: int,
    pedigree: Collection[Hashable],
    *,
    exact: bool,
    complete_rows: bool,
    keeps_rare_strata: bool,
    even_gaps: Callable[[Dataset], Dataset],
) -> Dataset:
    columns = (*dataset.columns_and_target, *dataset.covariates)
    respelt = [(c.name, c.respelling) for c in columns if c.respelling and c.name not in pedigree]
    dataset = replace(dataset, notes=(*dataset.notes, *spelling_notes(respelt)))
    dataset = keep_columns(
        dataset, [name not in pedigree for name in dataset.names], "PLINK sample column"
    )
    dataset = _without_identifiers(dataset, min_columns, exact)
    dataset = _keep_rows(dataset, dataset.counts > 0)
    dataset = _without_unusable_rows(even_gaps(dataset), min_columns, complete_rows)
    if not exact:
        dataset = dataset if keeps_rare_strata else _without_rare_strata(dataset)
        dataset = _without_constants(dataset, min_columns)
    return dataset


def _without_identifiers(dataset: Dataset, min_columns: int, exact: bool) -> Dataset:
    kept = [not column.looks_like_identifier for column in dataset.columns]
    if all(kept) or not any(kept):  # If no column repeats a value, they are the data.
        return dataset
    names = [column.name for column in dataset.columns if column.looks_like_identifier]
    if not exact and sum(kept) >= min_columns:
        return keep_columns(dataset, kept, "identifier column")
    if exact or dataset.counts.max() > 1:  # A distribution can list each state of a variable once.
        note = f"Hardly a value repeats in {listing(names)}. If it labels the rows, --drop it."
        return replace(dataset, notes=(*dataset.notes, note))
    raise InputError(
        f"Hardly a value repeats in {listing(names)}, and without such identifiers too few columns "
        "remain. Name measurements as continuous= (--continuous), or pass exact=True (--exact) "
        "for a known distribution."
    )


def _without_rare_strata(dataset: Dataset) -> Dataset:
    """They would leave every order unresolved. They stay if they hold over 5% of the rows."""
    rare = rare_rows(dataset.strata, dataset.counts)
    if dataset.counts[rare].sum() > MAX_RARE_SHARE * dataset.total:
        return dataset
    return _keep_rows(dataset, ~rare, "with a rare covariate value")


def _without_constants(dataset: Dataset, min_columns: int) -> Dataset:
    kept = np.array([column.n_states > 1 for column in dataset.columns])
    # With too few varying columns the answer is 0, and constants that stay in give just that.
    kept[np.flatnonzero(~kept)[: max(0, min_columns - kept.sum())]] = True
    return keep_columns(dataset, kept.tolist(), "constant column")


def _without_unusable_rows(dataset: Dataset, min_columns: int, complete_rows: bool) -> Dataset:
    if dataset.target is not None and not dataset.target.n_states:
        raise InputError(
            f"The target {dataset.target_name!r} has no value in any row. Choose another, or take "
            "it from a second file (--phenotypes)."
        )
    if dataset.target is not None and dataset.target.n_gaps:
        dataset = _keep_rows(dataset, dataset.target.codes != GAP, "with no target value")
    if dataset.covariates:
        known = np.logical_and.reduce([column.codes != GAP for column in dataset.covariates])
        dataset = _keep_rows(dataset, known, "with no covariate value")
    dataset = keep_columns(dataset, [c.n_states > 0 for c in dataset.columns], "empty column")
    enough = min(MIN_ROWS, dataset.total / 4)
    filled = [
        len(dataset.counts) - c.n_gaps >= enough or dataset.counts[c.codes != GAP].sum() >= enough
        for c in dataset.columns
    ]
    dataset = keep_columns(dataset, filled, "nearly empty column")
    if len(dataset.columns) < min_columns:
        raise InputError(f"{dataset.notes[-1]} Too few remain: check how the table was read.")
    if not dataset.has_gaps:
        return dataset
    if complete_rows:
        # A constant column tells nothing, so its gaps should not cost any rows.
        gaps = [c.codes == GAP for c in dataset.columns if c.n_states > 1]
        columns = [c if c.n_states > 1 else _filled(c) for c in dataset.columns]
        complete = ~np.logical_or.reduce([np.zeros(len(dataset.counts), bool), *gaps])
        return _keep_rows(replace(dataset, columns=tuple(columns)), complete, "with missing cells")
    blank = np.ones(len(dataset.counts), bool)
    for column in dataset.columns:
        if not (blank := blank & (column.codes == GAP)).any():
            break
    return _keep_rows(dataset, ~blank, "with no values")


def _filled(constant: Column) -> Column:
    codes = np.zeros_like(constant.codes)
    return replace(constant, codes=codes, frequencies=np.array([len(codes)]), n_gaps=0)


def keep_columns(dataset: Dataset, kept: list[bool], kind: str, reason: str = "") -> Dataset:
    dropped = [name for name, keep in zip(dataset.names, kept, strict=True) if not keep]
    if not dropped:
        return dataset
    reason = reason and f" {reason}"
    return replace(
        dataset,
        columns=tuple(c for c, keep in zip(dataset.columns, kept, strict=True) if keep),
        notes=(
            *dataset.notes,
            f"Left out {counted(len(dropped), kind)}{reason}: {listing(dropped)}.",
        ),
        set_aside=(*dataset.set_aside, *((name, "left out", kind + reason) for name in dropped)),
    )


def _keep_rows(dataset: Dataset, kept: Flags, reason: str = "") -> Dataset:
    if kept.all():
        return dataset
    if not kept.any():
        raise InputError(f"The table has only rows {reason}. Leave out the columns with most gaps.")
    n_kept = int(kept.sum())
    note = f"Left out {counted(len(kept) - n_kept, 'row')} {reason}, and used {n_kept:,}."
    notes = (*dataset.notes, note) if reason else dataset.notes
    return replace(take_rows(dataset, kept), notes=notes)
