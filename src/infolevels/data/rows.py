"""A dataset, or a resample of it, as the bare arrays that estimators and kernels work on."""

from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.lazy import lazy
from infolevels.data.columns import GAP

# Weighted rows are written out in full, where a method needs that, up to this many cells.
MAX_EXPANDED_CELLS = 10**8
# Rows that come in runs this long, as trials and blocks do, are quicker copied a run at a time.
LONG_RUN, MAX_GATHERED_CELLS = 64, 10**5


@dataclass(frozen=True)
class Rows:
    """`values[column, row]` are codes with `GAP`, or reals with NaN. Any target comes last."""

    values: np.ndarray
    counts: Ints  # How often each row occurs.
    strata: Ints | None = None  # The code of the covariate that results are conditional on.
    terms: Floats | None = None  # By [term, row]: what covariances are to be conditional on.

    @lazy
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def is_weighted(self) -> bool:
        return self.total > len(self.counts)

    @property
    def is_discrete(self) -> bool:
        return self.values.dtype.kind != "f"

    def is_present(self, columns: Ints | int | slice) -> Flags:
        """By [column, row]: where these columns have no gap."""
        values = self.values[columns]
        return values != GAP if self.is_discrete else ~np.isnan(values)

    @property
    def can_expand(self) -> bool:
        """Whether each row can be written out as often as it occurs, as rearranging it needs."""
        return self.total <= max(len(self.counts), MAX_EXPANDED_CELLS // len(self.values))

    def with_values(self, values: np.ndarray) -> "Rows":
        return Rows(values, self.counts, self.strata, self.terms)

    def take(self, rows: Ints, counts: Ints) -> "Rows":
        strata = None if self.strata is None else self.strata[rows]
        terms = None if self.terms is None else self.terms.take(rows, axis=1)
        return Rows(_columns_at(self.values, rows), counts, strata, terms)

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


def _columns_at(values: np.ndarray, places: Ints) -> np.ndarray:
    if len(values) * len(places) <= MAX_GATHERED_CELLS:
        return values.take(places, axis=1)
    breaks = np.flatnonzero(np.diff(places) != 1)
    if LONG_RUN * (len(breaks) + 1) > len(places):
        return values.take(places, axis=1)
    firsts, lasts = (
        places[np.append(0, breaks + 1)].tolist(),
        places[np.append(breaks, -1)].tolist(),
    )
    out = np.empty((len(values), len(places)), values.dtype)
    return np.concatenate(
        [values[:, i : j + 1] for i, j in zip(firsts, lasts, strict=True)], 1, out
    )
