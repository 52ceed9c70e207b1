"""From what a user passes to a `Dataset`: which column has which role, and of what kind it is."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from infolevels._core import limits
from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError, unknown_name
from infolevels._core.phrases import counted, listing
from infolevels._core.runner import INLINE, Runner
from infolevels.data.bulk import coded_in_bulk
from infolevels.data.cleaning import cleaned
from infolevels.data.columns import Column, encode, measurements_as_text
from infolevels.data.covariates import (
    encoded_covariates,
    listed_covariates,
    with_kinds_settled,
    with_quantile_cells,
)
from infolevels.data.dataset import MIN_GROUPS, Dataset, aligned_times
from infolevels.data.identifiers import is_nearly_identifier, plink_columns
from infolevels.data.lagging import Lag, lagged
from infolevels.data.lookalikes import refuse_covariances, refuse_probabilities
from infolevels.data.table import GROUP_LEVEL, Table, as_table
from infolevels.data.targets import JOINED_BINS, joined_target
from infolevels.data.weights import as_counts


def prepare(
    data: object,
    *,
    target: object = None,
    weights: object = None,
    groups: object = None,
    given: object = None,
    discrete: object = (),
    continuous: object = (),
    lag: Lag | None = None,
    exact: bool = False,
    min_columns: int = 1,
    complete_rows: bool = False,
    keeps_rare_strata: bool = False,
    even_gaps: Callable[[Dataset], Dataset] = lambda dataset: dataset,
    runner: Runner = INLINE,
) -> Dataset:
    """Validate and code a table. `target`, `weights`, `groups` and `given` are names or vectors.

    `given` may also be a list or frame of them.
    `discrete` and `continuous` name columns to treat so, whatever they look like.
    """
    table = as_table(data)
    limits.check_shape("The table", table.n_rows / (4 if table.genotypes else 1), len(table.names))
    variables = list(range(len(table.names)))
    counts: Ints = np.ones(table.n_rows, np.int64)
    if weights is not None:
        weight_table = _take("weights", weights, table, variables)
        if len(weight_table.names) > 1:
            raise InputError("The weights must be a vector, with one number per row.")
        counts = as_counts(weight_table.column(0), exact=exact)
    target_table = None if target is None else _target(target, table, variables)
    covariates = [_take("covariate", c, table, variables) for c in listed_covariates(given, table)]
    group_codes = _groups(groups, table, variables, MIN_GROUPS if lag is None else 2)
    variables = [position for position in variables if position < table.n_variables]
    if len(variables) < min_columns:
        raise InputError(
            f"The table has {counted(len(variables), 'column')} to analyse; this needs at least "
            f"{min_columns}. Give one column per variable and one row per sample."
        )

    coded = coded_in_bulk(table, variables, runner)
    parts = [] if target_table is None else _target_parts(target_table)
    dataset = Dataset(
        columns=tuple(
            _variable(coded.get(i) or encode(table.names[i], table.column(i))) for i in variables
        ),
        target=parts[0] if len(parts) == 1 else None,
        target_parts=tuple(parts) if len(parts) > 1 else (),
        counts=counts,
        n_columns_passed=len(variables),
        notes=(),
        groups=group_codes,
        times=None if group_codes is None else aligned_times(group_codes),
        covariates=encoded_covariates(covariates),
        set_aside=tuple(
            (name, role, how)
            for name, role, how in (
                (weights, "weights", "weighs the rows"),
                (groups, "groups", "keeps its rows together"),
            )
            if name is not None and table.names_a_column(name)
        ),
    )
    labels, measurements = _names(discrete, table), _names(continuous, table)
    dataset = _overridden(dataset, labels, measurements)
    if dataset.target_parts:
        joint, kept = joined_target(dataset.target_parts, counts, exact=exact)
        notes = (JOINED_BINS,) if kept and not exact else ()
        dataset = replace(dataset, target=joint, target_parts=kept, notes=notes)
    if weights is None and not labels and not measurements:
        refuse_probabilities(dataset.columns, dataset.target, exact=exact)
    refuse_covariances(dataset.columns)
    if not exact:
        _refuse_complex_numbers(dataset)
        _refuse_measurements_as_text(dataset, labels)
    dataset = with_kinds_settled(dataset if lag is None else lagged(dataset, lag), exact=exact)
    pedigree = set(plink_columns(table.names)) - {*labels, *measurements}
    dataset = cleaned(
        dataset,
        min_columns,
        pedigree,
        exact=exact,
        complete_rows=complete_rows,
        keeps_rare_strata=keeps_rare_strata,
        even_gaps=even_gaps,
    )
    return with_quantile_cells(dataset)


def _variable(column: Column) -> Column:
    return replace(column, looks_like_identifier=True) if is_nearly_identifier(column) else column


def _take(role: str, argument: Any, table: Table, variables: list[int]) -> Table:
    """The vector or column that `argument` stands for. A column stops being a variable."""
    if not table.names_a_column(argument):
        return table.alongside(role, argument)
    position = table.position(role, argument)
    if position not in variables:
        raise InputError(
            f"Column {argument!r} already has a role, so cannot be the {role}. Choose another."
        )
    variables.remove(position)
    return Table([argument], table.n_rows, lambda _: table.column(position), named=True)


def _target(argument: Any, table: Table, variables: list[int]) -> Table:
    """A list that is shorter than the table names several of its columns."""
    is_names = isinstance(argument, list) and 0 < len(argument) < table.n_rows
    if not is_names or not all(table.names_a_column(n) and n in table.names for n in argument):
        return _take("target", argument, table, variables)
    if len(set(argument)) < len(argument):
        return table.alongside("target", argument)  # A vector of the wrong length, which it says.
    parts = [_take("target", name, table, variables) for name in argument]
    return Table(argument, table.n_rows, lambda i: parts[i].column(0), named=True)


def _target_parts(table: Table) -> list[Column]:
    if len(table.names) == 1:
        return [encode(table.names[0] if table.named else "target", table.column(0))]
    names = table.names if table.named else [f"target {name}" for name in table.names]
    return [encode(name, table.column(i)) for i, name in enumerate(names)]


def _groups(argument: object, table: Table, variables: list[int], fewest: int) -> Ints | None:
    """Unasked, groups come from the index level that `read_table` gives a 3-D array."""
    if argument is None:
        if table.index is None or GROUP_LEVEL not in table.index.names:
            return None
        found = encode("groups", table.index.get_level_values(GROUP_LEVEL))
        return found.codes if found.n_states >= fewest and not found.n_gaps else None
    labels = _take("groups", argument, table, variables)
    column = encode("groups", labels.column(0))
    if len(labels.names) > 1 or column.n_gaps:
        raise InputError("The groups must be a vector with no gaps. Give every row one label.")
    return column.codes


def _names(argument: object, table: Table) -> list[Hashable]:
    if argument is None or (isinstance(argument, Iterable) and not table.names_a_column(argument)):
        return list(argument if argument is not None else ())
    return [argument]


def _overridden(dataset: Dataset, discrete: list[Hashable], continuous: list[Hashable]) -> Dataset:
    columns = (*dataset.columns_and_target, *dataset.target_parts, *dataset.covariates)
    known = [column.name for column in columns]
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
        dataset,
        columns=tuple(map(overridden, dataset.columns)),
        target=dataset.target and overridden(dataset.target),
        target_parts=tuple(map(overridden, dataset.target_parts)),
        covariates=tuple(map(overridden, dataset.covariates)),
    )


def _refuse_complex_numbers(dataset: Dataset) -> None:
    columns = dataset.columns_and_target
    if names := [c.name for c in columns if c.looks_continuous and not c.is_numeric]:
        raise InputError(f"Complex numbers have no order: split {listing(names)} into real parts.")


def _refuse_measurements_as_text(dataset: Dataset, labels: list[Hashable]) -> None:
    """As labels they would pass for identifiers, and be left out."""
    for column in (*dataset.columns_and_target, *dataset.covariates):
        if column.name not in labels and (examples := measurements_as_text(column)):
            raise InputError(
                f"Column {column.name!r} looks like measurements, but holds text such as "
                f"{listing(examples, 3)}. Make it numbers (in a workbook, with --decimal), name "
                "texts for no value with --missing, leave it out (--drop), or take it as labels "
                "with discrete= (--discrete)."
            )
