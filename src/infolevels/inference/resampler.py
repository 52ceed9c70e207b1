"""A table's rows together with their design and the null hypotheses that suit it."""

from typing import TypeVar, cast

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.lazy import lazy
from infolevels._core.parallel import Workers
from infolevels.data.columns import joint_codes
from infolevels.data.dataset import Dataset
from infolevels.data.rows import Rows
from infolevels.inference import nulls
from infolevels.inference.design import NullChoice, row_design
from infolevels.inference.rearranging import Draw
from infolevels.inference.wraparound import SeriesMemory, series_memory

ByRow = TypeVar("ByRow", bound=Ints | None)

TOO_FEW_UNITS = (
    "The rows hold too few independent stretches or groups. A longer recording or more groups "
    'would help. If the rows are merely sorted, pass null="permute" (--null permute).'
)
TOO_MANY_TO_REARRANGE = "There are no p-values: the weights stand for too many rows to rearrange."


class Resampler:
    """All that `infer` needs besides a statistic. Building one draws nothing at random."""

    def __init__(
        self,
        dataset: Dataset,
        rows: Rows,
        *,
        null: NullChoice,
        custom: Draw | None,
        workers: Workers,
        rng: np.random.Generator,
    ) -> None:
        self.rows, self.has_target = rows, dataset.target is not None
        self.workers, self.rng = workers, rng
        self.design = design = row_design(dataset, null)
        self._choice, self._custom = null, custom
        self.is_exchangeable = null == "permute" or (design.units is None and design.groups is None)
        self._target_is_by_group = _is_constant_in_groups(dataset, design.groups)
        self._outside_strata = _outside_strata(dataset)
        self._is_in_order, self.memory = False, SeriesMemory()
        if not (self.is_exchangeable or self._target_is_by_group):
            # With groups, the repeats of a weighted row have no place in time.
            self._is_in_order = not rows.is_weighted or design.groups is None
            self.memory = series_memory(dataset, design, is_in_order=self._is_in_order)

    @lazy
    def independence(self) -> nulls.Null:
        """The way to make the columns independent that keeps the rows' design."""
        rows, groups = self.expanded_rows, self.expanded(self.design.groups)
        if self.is_exchangeable:
            return nulls.Permutation(rows, self.has_target)
        if self._target_is_by_group:
            return nulls.GroupPermutation(rows, groups)
        if self._outside_strata is not None:
            return nulls.SourceShift(rows, groups, self._outside_strata, self.memory.loss)
        return nulls.Shift(rows, self.has_target, groups, self.memory.loss)

    @lazy
    def null(self) -> nulls.Null:
        """What p-values are against."""
        if self._custom is not None:
            return nulls.CustomNull(self._custom)
        if self._choice == "trials" and self.design.groups is not None:
            return nulls.TrialSwap(self.rows, self.has_target, self.design.groups, self.memory.loss)
        return self.independence

    @lazy
    def expanded_rows(self) -> Rows:
        """With each repeat of a weighted row written out, if there are not too many."""
        if self._expansion is None:
            return self.rows
        return self.rows.take(self._expansion, np.ones(len(self._expansion), np.int64))

    def expanded(self, by_row: ByRow) -> ByRow:
        """The same for any array whose last axis is the rows."""
        if by_row is None or self._expansion is None:
            return by_row
        return cast(ByRow, by_row.take(self._expansion, axis=-1))

    def typical_surrogate(self) -> Rows:
        """A table to plan resamples on. None has more distinct rows than an independent one."""
        return (
            self.independence.draw(np.random.default_rng(0)) if self.rows.can_expand else self.rows
        )

    @lazy
    def _expansion(self) -> Ints | None:
        if not (self.rows.is_weighted and self.rows.can_expand):
            return None
        rows = np.repeat(np.arange(len(self.rows.counts)), self.rows.counts)
        return rows if self._is_in_order else self.rng.permutation(rows)


def _outside_strata(dataset: Dataset) -> Ints | None:
    """Those of the discrete covariates other than the target's own past. None if it has none."""
    if not dataset.n_past:
        return None
    labels = [c.codes for c in dataset.covariates[: -dataset.n_past] if not c.is_measurement]
    return joint_codes([np.zeros_like(dataset.counts), *labels])


def _is_constant_in_groups(dataset: Dataset, groups: Ints | None) -> bool:
    if groups is None or dataset.target is None:
        return False
    codes, first_rows = dataset.target.codes, np.unique(groups, return_index=True)[1]
    return bool((codes == codes[first_rows][groups]).all())
