"""A group's cells: what was observed in each, and what lower orders expect."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats, Ints
from infolevels._kernels.interactions import lower_order_fit
from infolevels.data.columns import GAP
from infolevels.data.scores import reals
from infolevels.inference.interactions.group_tests import Outcome, joint_cells
from infolevels.inference.interactions.model import ScanModel
from infolevels.inference.lower_order.ordered import least_squares


@dataclass(frozen=True)
class CellTable:
    """The arrays have an axis for each name. For counts, the last is the response."""

    names: Sequence[Hashable]
    states: Sequence[Sequence[Hashable]]
    observed: Floats
    expected: Floats
    # For the means of an ordered response: its name, each cell's rows, and their spread.
    measured: Hashable | None = None
    sizes: Floats | None = None
    spread: float = np.nan

    def to_frame(self) -> pd.DataFrame:
        order = self.in_order()
        index = pd.MultiIndex.from_product(self.sorted_states(), names=self.names)
        frame = pd.DataFrame({"observed": self.observed[order].ravel()}, index)
        frame["expected"] = self.expected[order].ravel()
        if self.sizes is not None:
            frame["n_rows"] = self.sizes[order].ravel().astype(np.int64)
        elif (frame["observed"] % 1 == 0).all():  # unless they are probabilities
            frame["observed"] = frame["observed"].astype(np.int64)
        return frame

    def in_order(self) -> tuple[Ints, ...]:
        """An index that sorts each axis by its states."""
        return np.ix_(*map(_sorting, self.states))

    def sorted_states(self) -> list[list[Hashable]]:
        ordered = ([own[at] for at in _sorting(own)] for own in self.states)
        return [[str(s) if isinstance(s, Range) else s for s in own] for own in ordered]


class Range(str):
    """The name of a cell of a measurement. Those keep the order that they were given in."""


def _sorting(states: Sequence[Hashable]) -> list[int]:
    return sorted(range(len(states)), key=lambda at: _key(states[at], at))


def _key(state: Hashable, place: int) -> tuple[int, float, str]:
    if isinstance(state, int | float):
        return 0, state, ""
    return (0, place, "") if isinstance(state, Range) else (1, 0, str(state))


def model_cells(model: ScanModel, outcomes: Sequence[Outcome]) -> list[CellTable]:
    table, errors = model.table, dict[int, Floats]()
    found = []
    for outcome in outcomes:
        members, response = list(outcome.members), outcome.response
        names = [table.columns[at].name for at in (*members, response)]
        states = [_states(model, at) for at in members]
        if outcome.counts is None:
            if response not in errors:
                errors[response] = _additive_errors(model, response)
            found.append(_means(model, outcome, errors[response], names, states))
            continue
        column, family = table.columns[response], model.fitted(response).family
        rows = np.flatnonzero(family.counts)
        firsts = rows[np.unique(family.response.states[rows], return_index=True)[1]]
        states.append(column.states[column.codes[table.rows[firsts]]].tolist())
        counts = outcome.counts[:, : len(firsts)].swapaxes(1, 2)
        found.append(CellTable(names, states, *counts.reshape(2, *map(len, states))))
    return found


def _states(model: ScanModel, at: int) -> list[Hashable]:
    names = model.table.cell_names(at)
    return [*map(Range, names)] if model.table.is_ordered(at) else names


def _additive_errors(model: ScanModel, response: int) -> Floats:
    """On the response's own scale, and 0 in its gaps."""
    family = model.fitted(response).regression
    values = _values(model, response)
    return family.counts * (
        values - least_squares(family.design(), family.counts)(values[:, None])[:, 0]
    )


def _values(model: ScanModel, response: int) -> Floats:
    values = reals(model.table.columns[response])[model.table.rows]
    finite = values[np.isfinite(values)]
    return np.nan_to_num(values.clip(finite.min(), finite.max()))


def _means(
    model: ScanModel,
    outcome: Outcome,
    errors: Floats,
    names: list[Hashable],
    states: list[list[Hashable]],
) -> CellTable:
    cells, shape = joint_cells(model, outcome.members)
    is_used = (cells != GAP) & model.table.variable(outcome.response).is_present
    cells, errors = cells[is_used], errors[is_used]
    sizes = np.bincount(cells, minlength=int(shape.prod())).astype(np.float64)
    observed, missed = (
        np.bincount(cells, values, len(sizes)) / sizes.clip(1)
        for values in (_values(model, outcome.response)[is_used], errors)
    )
    expected = observed - missed + lower_order_fit(missed, sizes, shape)
    observed, expected = np.where(sizes > 0, [observed, expected], np.nan).reshape(2, *shape)
    spread = float(np.std(errors - missed[cells]))
    return CellTable(
        names[:-1], states, observed, expected, names[-1], sizes.reshape(shape), spread
    )
