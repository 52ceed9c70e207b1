"""A table as the bare arrays that kernels and resamples work on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from infolevels._core.arrays import Ints

# Weighted rows are written out in full, where a method needs that, up to this many cells.
MAX_EXPANDED_CELLS = 10**8


@dataclass(frozen=True)
class Rows:
    """`values[column, row]` are codes with `GAP`, or reals with NaN. Any target comes last."""

    values: np.ndarray
    counts: Ints
    strata: Ints | None = None  # The code of the covariate that results are conditional on.

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def can_expand(self) -> bool:
        return self.total <= max(len(self.counts), MAX_EXPANDED_CELLS // len(self.values))

    def with_values(self, values: np.ndarray) -> "Rows":
        return Rows(values, self.counts, self.strata)

    def take(self, rows: Ints, counts: Ints) -> "Rows":
        strata = None if self.strata is None else self.strata[rows]
        return Rows(self.values.take(rows, axis=1), counts, strata)

    def with_counts(self, counts: Ints) -> "Rows":
        kept = np.flatnonzero(counts)
        return self.take(kept, counts[kept])

    def by_stratum(self) -> dict[int, Ints]:
        """The rows of each stratum that has any, in the table's order."""
        if self.strata is None:
            return {0: np.arange(len(self.counts))}
        order = np.argsort(self.strata, kind="stable")
        present, starts = np.unique(self.strata[order], return_index=True)
        return dict(zip(present.tolist(), np.split(order, starts[1:]), strict=True))
