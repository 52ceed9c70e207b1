"""The analysis of the whole table, with its rows in order of time and trial."""

from dataclasses import replace

import numpy as np
import pandas as pd

from infolevels._core.errors import InputError
from infolevels.analyses.analysis import Analysis, Requirements
from infolevels.analyses.decompose.call import BINNED_COLUMNS_AT_ONCE
from infolevels.analyses.options import TableOptions
from infolevels.analyses.time_course.layout import Layout
from infolevels.data.covariates import discrete_strata
from infolevels.data.dataset import Dataset, take_rows
from infolevels.data.table import Table
from infolevels.inference.over_time.contrasts import Trials

HOW_USED = {"groups": "tells the trials apart", "time": "aligns the trials"}


def whole_analysis(
    data: object, table: Table, layout: Layout, target: object, options: TableOptions
) -> tuple[Analysis, Trials]:
    """Its rows are sorted by time and then by trial, so their order in the table has no effect."""
    roles = [name for role in (target, options["given"]) for name in _names(role, table)]
    if taken := [name for name in roles if name in layout.columns]:
        raise InputError(
            f"Column {taken[0]!r} gives the {layout.columns[taken[0]]}, so it cannot also be the "
            "target or a covariate. Each time is analysed by itself, and drift is allowed for."
        )
    if any(table.names.index(name) < table.n_variables for name in layout.columns):
        kept = {
            name: table.column(at)
            for at, name in enumerate(table.names)
            if name not in layout.columns and (at < table.n_variables or name in roles)
        }
        data = pd.DataFrame(kept, index=table.index)

    def in_order(dataset: Dataset, _: TableOptions) -> Dataset:
        rows = dataset.groups
        assert rows is not None
        order = np.lexsort((layout.trials[rows], layout.times[rows]))
        if not len(order := order[layout.times[rows[order]] >= 0]):
            raise InputError("No row has both a time and values. Check how the table was read.")
        unused = tuple((name, role, HOW_USED[role]) for name, role in layout.columns.items())
        dataset = replace(dataset, given=discrete_strata(dataset), uncut_covariates=())
        return replace(take_rows(dataset, order), set_aside=dataset.set_aside + unused)

    # As a group of its own, each row keeps its number while others are left out.
    options = options | {"groups": np.arange(table.n_rows)}
    requirements = Requirements(columns_at_once=BINNED_COLUMNS_AT_ONCE, adjust=in_order)
    analysis = Analysis(data, target, options, requirements)
    rows = analysis.dataset.groups
    trials = np.unique(layout.trials[rows], return_inverse=True)[1]
    return analysis, Trials(trials, layout.times[rows], layout.offsets[rows], len(layout.labels))


def _names(argument: object, table: Table) -> list[object]:
    """The columns that a target or `given` names."""
    is_list = isinstance(argument, list | tuple) and len(argument) <= len(table.names)
    items = list(argument) if is_list and argument not in table.names else [argument]  # type: ignore[call-overload]
    return [item for item in items if table.names_a_column(item) and item in table.names]
