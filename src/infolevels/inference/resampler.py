"""A table with its sources of surrogates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.parallel import Runner, Workers
from infolevels.data.rows import Rows
from infolevels.inference import nulls as scrambles
from infolevels.inference.design import Design
from infolevels.inference.nulls import Surrogate
from infolevels.inference.pairwise_model import Reference


@dataclass(frozen=True)
class Resampler:
    """`null` names what the test of dependence is against; `custom` draws it, if the user does."""

    rows: Rows
    has_target: bool
    design: Design
    null: str
    custom: Surrogate | None
    n_resamples: int | None
    workers: Workers
    rng: np.random.Generator

    @cached_property
    def _expansion(self) -> Ints | None:
        """Weighted rows written out."""
        if self.rows.total == len(self.rows.counts) or not self.rows.can_expand:
            return None
        rows = np.repeat(np.arange(len(self.rows.counts)), self.rows.counts)
        return rows if self.design.in_order else self.rng.permutation(rows)

    def expanded(self, by_row: Ints | None) -> Ints | None:
        return by_row if by_row is None or self._expansion is None else by_row[self._expansion]

    @cached_property
    def expanded_rows(self) -> Rows:
        if self._expansion is None:
            return self.rows
        return self.rows.take(self._expansion, np.ones(len(self._expansion), np.int64))

    @cached_property
    def scramble(self) -> Surrogate:
        rows, kind = self.expanded_rows, self.design.scramble
        if kind == "permute":
            return scrambles.permutations(rows, self.has_target)
        groups = self.expanded(self.design.groups)
        return scrambles.shifts(rows, self.has_target, groups, any_length=kind == "groups")

    @cached_property
    def surrogate(self) -> Surrogate:
        if self.null == "trials":
            assert self.design.groups is not None
            return scrambles.trial_swaps(self.rows, self.has_target, self.design.groups)
        return self.custom or self.scramble

    @property
    def null_is_independence(self) -> bool:
        return self.null not in ("trials", "custom")

    def for_surrogates(self, runner: Runner) -> Runner:
        """A user's function need not be safe on two threads, nor the same in a resumed run."""
        return runner if self.custom is None else Runner(1, runner.advance)

    def dearest_rows(self) -> Rows:
        """A table to plan on. Scrambling leaves the most distinct rows, and so the most work."""
        return self.scramble(np.random.default_rng(0)) if self.rows.can_expand else self.rows

    def reference(self, fine: Ints) -> Reference:
        fine = fine if self._expansion is None else fine[:, self._expansion]
        return Reference(self.expanded_rows, fine, self.has_target)
