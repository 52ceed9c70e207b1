"""The rows that a lower-order model is fitted to: written out, without gaps, and in units."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from infolevels._core.arrays import Ints
from infolevels._core.lazy import lazy
from infolevels.data.columns import GAP, Column
from infolevels.inference.lower_order.variables import Variable
from infolevels.inference.units import Units

# Ordered values with no more states than this have as few parameters when taken as labels.
MAX_STATES_AS_LABELS = 5


@dataclass(frozen=True)
class Sample:
    variables: tuple[Variable, ...]  # Any target is last.
    has_target: bool
    strata: Ints  # numbered from 0, with none skipped
    covariates: sparse.csr_array  # by [row, term], for the continuous ones
    units: Units

    @property
    def n_rows(self) -> int:
        return len(self.strata)

    @lazy
    def n_strata(self) -> int:
        return int(self.strata.max()) + 1

    @property
    def sources(self) -> range:
        return range(len(self.variables) - self.has_target)

    @property
    def responses(self) -> range:
        """The variables that are predicted."""
        return range(len(self.sources) if self.has_target else 0, len(self.variables))


def as_variable(
    column: Column,
    rows: Ints,
    is_ordered: bool,
    rng: np.random.Generator,
    most_labels: int = MAX_STATES_AS_LABELS,
) -> Variable:
    """On these rows. Gaps are filled from the column's other cells, until a model does better."""
    codes = column.codes.take(rows).astype(np.intp)
    is_present = codes != GAP
    if not is_present.any():
        return Variable(np.zeros(len(rows), np.int8), ~is_present)
    present = codes if is_present.all() else codes[is_present]
    if len(present) < len(codes):
        codes[~is_present] = rng.choice(present, len(codes) - len(present))
    frequencies = np.bincount(present)
    seen, values = np.flatnonzero(frequencies), None
    if is_ordered and len(seen) > most_labels:
        seen = seen[np.argsort(column.states[seen])]
        values = column.states[seen].astype(np.float64)
    else:
        seen = seen[np.argsort(-frequencies[seen], kind="stable")]
    places = np.zeros(len(frequencies), np.min_scalar_type(-len(seen) - 1))
    places[seen] = np.arange(len(seen))
    return Variable(places.take(codes), is_present, values)
