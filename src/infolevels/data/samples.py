"""A validated table of samples: the only form of data that the estimators see."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Flags, Ints
from infolevels._core.errors import InputError, unknown_name
from infolevels._core.phrases import counted, listing
from infolevels.data.columns import GAP, Column, encode
from infolevels.data.table import GROUP_LEVEL, Table, as_table
from infolevels.data.weights import as_counts

# Fewer rows than this support no estimate.
MIN_ROWS = 20
# Enough to fit on two, stop on one and score on two.
MIN_GROUPS = 5
MIN_STRATUM_ROWS, MAX_RARE_SHARE = 10, 0.05


@dataclass(frozen=True)
class Samples:
    """Coded columns, and how often each row occurs. `target` and `given` have no gaps."""

    columns: tuple[Column, ...]
    target: Column | None
    counts: Ints
    n_columns_given: int
    notes: tuple[str, ...]
    groups: Ints | None = None
    given: Column | None = None

    @property
    def columns_and_target(self) -> list[Column]:
        return [*self.columns, *([] if self.target is None else [self.target])]

    @property
    def strata(self) -> Ints:
        """The covariate's codes, or with none, zeros."""
        return np.zeros(len(self.counts), np.int8) if self.given is None else self.given.codes

    def as_labels(self) -> "Samples":
        return replace(self, columns=tuple(column.as_labels() for column in self.columns))

    def codes(self) -> Ints:
        """By [column, row], with the target last."""
        return np.array([column.codes for column in self.columns_and_target])

    @property
    def names(self) -> list[Hashable]:
        return [column.name for column in self.columns]

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def has_gaps(self) -> bool:
        return any(column.n_gaps for column in self.columns)


def as_samples(
    data: object,
    *,
    target: object = None,
    weights: object = None,
    groups: object = None,
    given: object = None,
    discrete: object = (),
    continuous: object = (),
    exact: bool = False,
    min_columns: int = 1,
    complete_rows: bool = False,
) -> Samples:
    """Validate and code a table. `target`, `weights`, `groups` and `given` are names or vectors.

    `discrete` and `continuous` name columns to treat so, whatever they look like.
    """
    table = as_table(data)
    variables = list(range(len(table.names)))
    counts: Ints = np.ones(table.n_rows, np.int64)
    if weights is not None:
        weight_table = _take("weights", weights, table, variables)
        if len(weight_table.names) > 1:
            raise InputError("The weights must be a vector, with one number per row.")
        counts = as_counts(weight_table.column(0), exact=exact)
    target_table = None if target is None else _take("target", target, table, variables)
    given_table = None if given is None else _take("covariate", given, table, variables)
    group_codes = _groups(groups, table, variables)
    if len(variables) < min_columns:
        raise InputError(
            f"The table has {counted(len(variables), 'column')} to analyse; this needs at least "
            f"{min_columns}. Give one column per variable and one row per sample."
        )

    samples = Samples(
        columns=tuple(encode(table.names[i], table.column(i)) for i in variables),
        target=None if target_table is None else _encode_jointly("target", target_table, exact),
        counts=counts,
        n_columns_given=len(variables),
        notes=(),
        groups=group_codes,
        given=None if given_table is None else _encode_jointly("covariate", given_table, exact),
    )
    samples = _overridden(samples, _names(discrete, table), _names(continuous, table))
    if not exact:
        _refuse_unusable_kinds(samples)
    samples = _without_identifiers(samples, min_columns, exact)
    samples = _keep_rows(samples, counts > 0)
    samples = _without_unusable_rows(samples, min_columns, complete_rows)
    if not exact:
        samples = _without_constants(_without_rare_strata(samples), min_columns)
    return samples


def _take(role: str, given: Any, table: Table, variables: list[int]) -> Table:
    """The vector or column that `given` stands for. A column stops being a variable."""
    if not table.names_a_column(given):
        return table.alongside(role, given)
    position = table.position(role, given)
    if position not in variables:
        raise InputError(
            f"Column {given!r} already has a role, so cannot be the {role}. Choose another."
        )
    variables.remove(position)
    return Table([given], table.n_rows, lambda _: table.column(position), named=True)


def _groups(given: object, table: Table, variables: list[int]) -> Ints | None:
    """Unasked, groups come from the index level that `read_table` gives a 3-D array."""
    if given is None:
        if table.index is None or GROUP_LEVEL not in table.index.names:
            return None
        found = encode("groups", table.index.get_level_values(GROUP_LEVEL))
        return found.codes if found.n_states >= MIN_GROUPS and not found.n_gaps else None
    labels = _take("groups", given, table, variables)
    column = encode("groups", labels.column(0))
    if len(labels.names) > 1 or column.n_gaps:
        raise InputError("The groups must be a vector with no gaps. Give every row one label.")
    return column.codes


def _encode_jointly(role: str, table: Table, exact: bool) -> Column:
    """Several columns make one, whose states are their patterns."""
    parts = [encode(name, table.column(i)) for i, name in enumerate(table.names)]
    if len(parts) == 1:
        return replace(parts[0], name=table.names[0] if table.named else role)
    if not exact and any(part.looks_continuous for part in parts):
        raise InputError(
            f"A {role} of several columns must be discrete. Bin them first, for example with "
            "pandas.qcut."
        )
    codes = np.column_stack([part.codes for part in parts])
    patterns = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
    joint = encode(role, pd.arrays.IntegerArray(patterns, (codes == GAP).any(axis=1)))
    return replace(joint, is_numeric=False)


def _names(given: object, table: Table) -> list[Hashable]:
    if given is None or (isinstance(given, Iterable) and not table.names_a_column(given)):
        return list(given if given is not None else ())
    return [given]


def _overridden(samples: Samples, discrete: list[Hashable], continuous: list[Hashable]) -> Samples:
    given = [] if samples.given is None else [samples.given]
    known = [column.name for column in (*samples.columns_and_target, *given)]
    for name in (*discrete, *continuous):
        if name not in known:
            raise unknown_name("column", name, known)

    def overridden(column: Column) -> Column:
        if column.name not in continuous:
            return column.as_labels() if column.name in discrete else column
        if column.name in discrete or not column.is_numeric:
            raise InputError(
                f"Column {column.name!r} cannot be continuous: it must hold numbers, and not also "
                "be named as discrete."
            )
        return replace(column, looks_continuous=True, looks_like_identifier=False)

    return replace(
        samples,
        columns=tuple(map(overridden, samples.columns)),
        target=samples.target and overridden(samples.target),
        given=samples.given and overridden(samples.given),
    )


def _refuse_unusable_kinds(samples: Samples) -> None:
    columns = samples.columns_and_target
    if names := [c.name for c in columns if c.looks_continuous and not c.is_numeric]:
        raise InputError(f"Complex numbers have no order: split {listing(names)} into real parts.")
    if len(samples.counts) == len(samples.columns) and _is_symmetric(samples.columns):
        raise InputError(
            "The table is square and symmetric, like a covariance matrix. If it is one, pass "
            "infolevels.Covariance(matrix, n_rows) (--covariance --n-rows N)."
        )
    given = samples.given
    if given is not None and (given.looks_continuous or given.looks_like_identifier):
        raise InputError(
            f"The covariate {given.name!r} must be discrete, with values that repeat. Bin it "
            "first, for example with pandas.qcut, or name it as discrete= (--discrete)."
        )


def _is_symmetric(columns: tuple[Column, ...]) -> bool:
    if not all(column.is_numeric and not column.n_gaps for column in columns):
        return False
    matrix = np.array([column.states[column.codes] for column in columns], np.float64)
    return bool((matrix != matrix.round()).any() and np.allclose(matrix, matrix.T, atol=0))


def _without_identifiers(samples: Samples, min_columns: int, exact: bool) -> Samples:
    kept = [not column.looks_like_identifier for column in samples.columns]
    if all(kept) or not any(kept):  # If no column repeats a value, they are the data.
        return samples
    names = [column.name for column in samples.columns if column.looks_like_identifier]
    if not exact and sum(kept) >= min_columns:
        return _keep_columns(samples, kept, "identifier column")
    if exact or samples.counts.max() > 1:  # A distribution can list each state of a variable once.
        note = f"No value repeats in {listing(names)}. Leave it out (--drop) if it labels the rows."
        return replace(samples, notes=(*samples.notes, note))
    raise InputError(
        f"No value repeats in {listing(names)}, and without such identifiers too few columns "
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
    return replace(constant, codes=np.zeros_like(constant.codes), n_gaps=0)


def _keep_columns(samples: Samples, kept: list[bool], kind: str) -> Samples:
    dropped = [name for name, keep in zip(samples.names, kept, strict=True) if not keep]
    if not dropped:
        return samples
    return replace(
        samples,
        columns=tuple(c for c, keep in zip(samples.columns, kept, strict=True) if keep),
        notes=(*samples.notes, f"Left out {counted(len(dropped), kind)}: {listing(dropped)}."),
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


def take_rows(samples: Samples, rows: Flags | Ints) -> Samples:
    return replace(
        samples,
        columns=tuple(column.take(rows) for column in samples.columns),
        target=None if samples.target is None else samples.target.take(rows),
        counts=samples.counts[rows],
        groups=None if samples.groups is None else samples.groups[rows],
        given=None if samples.given is None else samples.given.take(rows),
    )
