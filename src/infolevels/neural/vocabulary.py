"""The states and scales of the columns that a model was fitted to, for reading new rows alike."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError, warn
from infolevels._core.phrases import counted, listing
from infolevels.data.columns import GAP, Column, encode
from infolevels.data.labels import respell
from infolevels.data.table import as_table
from infolevels.neural.variables import CONTINUOUS

MAX_STATES = 1000


@dataclass(frozen=True)
class Vocabulary:
    """Continuous columns are standardised, not ranked, so that densities keep the data's units."""

    names: list[Hashable]
    states: list[pd.Index | None]  # None for a continuous column.
    centres: Floats
    spreads: Floats

    @classmethod
    def of(cls, columns: list[Column]) -> "Vocabulary":
        if many := [c.name for c in columns if c.n_states > MAX_STATES and not c.looks_continuous]:
            raise InputError(
                f"There are more than {MAX_STATES:,} states in {listing(many)}. Bin them first."
            )
        numbers = [_numbers(c) if c.looks_continuous else np.array([-1, 1]) for c in columns]
        return cls(
            [column.name for column in columns],
            [None if column.looks_continuous else pd.Index(column.states) for column in columns],
            np.array([np.nanmean(values) for values in numbers]),
            np.array([np.nanstd(values) for values in numbers]),
        )

    @property
    def n_states(self) -> Ints:
        return np.array([CONTINUOUS if states is None else len(states) for states in self.states])

    def read(self, data: object) -> NDArray[np.float32]:
        """Columns go by name, and further ones are ignored."""
        table = as_table(data)
        if absent := [name for name in self.names if name not in table.names]:
            raise InputError(
                f"The model was fitted to columns that this table lacks: {listing(absent)}."
            )
        return self.values([encode(n, table.column(table.names.index(n))) for n in self.names])

    def values(self, columns: list[Column]) -> NDArray[np.float32]:
        values = np.empty((len(columns[0].codes), len(columns)), np.float32)
        for i, (column, states) in enumerate(zip(columns, self.states, strict=True)):
            if states is None:
                values[:, i] = (_numbers(column) - self.centres[i]) / self.spreads[i]
            else:
                values[:, i] = _codes(column, states)
        return values


def _numbers(column: Column) -> Floats:
    if column.n_states and not (column.is_numeric and np.isfinite(column.states).all()):
        raise InputError(f"Column {column.name!r} is continuous, so it must hold finite numbers.")
    return np.append(column.states.astype(float), np.nan)[column.codes]


def _codes(column: Column, known: pd.Index) -> Floats:
    # As objects, True is 1 and 1.0 is 1, as they are everywhere else.
    position = {state: code for code, state in enumerate(known.astype(object))}
    states = pd.Index(column.states).astype(object)
    # Another spelling of a label may be the commonest in these rows.
    unseen = [state for state in states if state not in position]
    labels = respell([*position, *unseen]).labels[len(position) :] if unseen else []
    position |= {
        s: position[label] for s, label in zip(unseen, labels, strict=True) if label in position
    }
    codes = np.array([*(position.get(state, np.nan) for state in states), np.nan])[column.codes]
    if n_new := int((np.isnan(codes) & (column.codes != GAP)).sum()):
        new = [state for state in states if state not in position]
        if len(new) == len(states):
            raise InputError(
                f"Column {column.name!r} holds {listing(new, 3)}, but the model was fitted to "
                f"{listing(list(known), 3)}. Spell the states alike."
            )
        warn(
            f"Treated {counted(n_new, 'cell')} of {column.name!r} as missing, since the model "
            f"never saw {listing(new, 3)}."
        )
    return codes
