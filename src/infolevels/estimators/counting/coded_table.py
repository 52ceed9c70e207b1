"""The table that the counters work on, and how sparse and repetitive it is."""

from dataclasses import dataclass, replace

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels._kernels.activity import count_active
from infolevels.data.rows import Rows


@dataclass(frozen=True)
class Activity:
    """A variable is *active* in a row if it is not in its commonest state there."""

    active_rows: Ints  # by column
    rows_by_activity: Floats  # by the number of active variables, with their weights
    n_distinct: int  # nearly, since it goes by hashes
    distinct_share: float  # of all activity, how much is left once repeated rows are merged


@dataclass(frozen=True)
class CodedTable:
    """Past the variables come any target, and then any covariate that chains will name."""

    rows: Rows
    n_states: Ints  # by column
    n_variables: int
    has_target: bool
    has_gaps: bool

    def with_rows(self, rows: Rows) -> "CodedTable":
        return replace(self, rows=rows)

    def without_target(self) -> "CodedTable":
        n = self.n_variables
        rows = self.rows.with_values(self.rows.values[:n])
        return replace(self, rows=rows, n_states=self.n_states[:n], has_target=False)

    @property
    def variable_states(self) -> Ints:
        return self.n_states[: self.n_variables]

    @property
    def n_classes(self) -> int:
        """The target's states, or 1 if there is none."""
        return int(self.n_states[self.n_variables]) if self.has_target else 1

    @lazy
    def n_codes(self) -> Ints:
        """By column, its states, and one more if it has a gap."""
        if not self.has_gaps:
            return self.n_states
        return self.n_states + (self.rows.values.min(axis=1, initial=0) < 0)

    @lazy
    def activity(self) -> Activity:
        hashes, n_active, active_rows = count_active(self.rows.values, self.n_variables)
        keys = np.sort(hashes.astype(np.uint64) << 32 | n_active)
        active_in_distinct = keys[np.append(True, keys[1:] != keys[:-1])].astype(np.uint32)
        return Activity(
            active_rows=active_rows,
            rows_by_activity=np.bincount(n_active, self.rows.counts).astype(np.float64),
            n_distinct=len(active_in_distinct),
            distinct_share=float(active_in_distinct.sum() / max(n_active.sum(), 1)),
        )
