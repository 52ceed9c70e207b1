"""Counting by partition refinement: any number of states, any order, any weights, and gaps.

The rows start as one cell, and each variable in turn splits every cell by its states.
"""

import math
from collections.abc import Sequence
from copy import copy
from functools import partial

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels import histograms, walks
from infolevels._kernels.partition import RowLists, new_partitions, refine, row_lists
from infolevels._kernels.subsets import binomials
from infolevels.data.rows import Rows
from infolevels.estimators.counting.coded_table import CodedTable
from infolevels.estimators.counting.formulas import Formula

# Predicted on one core. They choose kernels and size chunks, and change no result.
SECONDS_PER_SPLIT = 100e-9
SECONDS_PER_VISITED_ROW = 2.5e-9
SECONDS_PER_COPIED_ROW = 0.15e-9
SECONDS_PER_LISTED_VALUE = 0.15e-9
# Many states scatter the visits. Past this many rows they miss the cache, and cost up to 8 times.
CACHED_ROWS, SCATTERING_STATES, MAX_SLOWDOWN = 100_000, 16, 8
# What a split costs on top under each formula that needs whole histograms.
SECONDS_PER_HISTOGRAM = {None: 0.0, histograms.CHAO_SHEN: 10e-6, histograms.NSB: 300e-6}
# Equal rows are merged if that leaves at most this share of them.
WORTH_MERGING = 0.9

NO_TARGET = -1


class Refiner:
    def __init__(self, table: CodedTable, formula: Formula) -> None:
        rows, n_variables, n_states = table.rows, table.n_variables, table.n_states
        self.rows, self.n_variables, self.n_states, activity = (
            rows,
            n_variables,
            n_states,
            table.activity,
        )
        self.target = n_variables if table.has_target else NO_TARGET
        self.terms = formula.count_terms(rows.total)
        self._merges = activity.n_distinct <= WORTH_MERGING * len(rows.counts)
        n_rows = activity.n_distinct if self._merges else len(rows.counts)
        self.active_rows = activity.active_rows[:n_variables]
        visits = self.active_rows * (activity.distinct_share if self._merges else 1)
        scatter = np.minimum(n_states[:n_variables] / SCATTERING_STATES, 1)
        slowdown = np.minimum(1 + scatter * n_rows / CACHED_ROWS, MAX_SLOWDOWN)
        self._split_seconds = SECONDS_PER_SPLIT + SECONDS_PER_VISITED_ROW * slowdown * visits
        self._split_seconds += SECONDS_PER_HISTOGRAM[formula.method]
        self._copy_seconds = SECONDS_PER_COPIED_ROW * n_rows
        self.set_up_seconds = SECONDS_PER_LISTED_VALUE * rows.values.size
        self.set_up_seconds += SECONDS_PER_VISITED_ROW * activity.active_rows.sum()
        self._built: list[RowLists] = []  # Shared with copies for other formulas.

    def with_formula(self, formula: Formula) -> "Refiner":
        other = copy(self)
        other.terms = formula.count_terms(self.rows.total)
        return other

    def with_rows(self, rows: Rows) -> "Refiner":
        """For a resample, which is taken to cost what the table does."""
        other = copy(self)
        other.rows, other._built = rows, []
        return other

    @property
    def lists(self) -> RowLists:
        if not self._built:
            self._built.append(self._merged_lists() if self._merges else self._row_lists(self.rows))
        return self._built[0]

    def joint(self, variables: Sequence[int]) -> tuple[float, Ints]:
        """The joint entropy of these variables, and the counts of their patterns."""
        entropy, _, masses = self._cells(self.lists, variables)
        return entropy, masses

    def entropy_workload(self, order: int) -> Workload:
        n = self.n_variables
        n_subsets = math.comb(n, order)
        # Each subset is a leaf of the walk; the prefixes above it are shared with its neighbours.
        prefixes_per_subset = order / (n - order + 1)
        n_walks = 1 if self.target == NO_TARGET else 2
        prefix = 1.5 * self._split_seconds + self._copy_seconds
        seconds = n_walks * (self._split_seconds + prefixes_per_subset * prefix)
        return _workload(n_subsets, seconds)

    def entropy_sums(self, order: int, runner: Runner) -> Floats:
        """Per variable, the summed entropy of its subsets, or of the target given them."""
        choose = binomials(self.n_variables, order)
        walk = partial(walks.sum_entropies, self.lists, self.terms, choose, self.n_variables)
        target = self.target

        def task(start: int, stop: int) -> Floats:
            alone = walk(order, NO_TARGET, start, stop)
            return alone if target == NO_TARGET else walk(order, target, start, stop) - alone

        return runner.sum(f"Order {order}", task, self.entropy_workload(order))

    def gain_workload(self, order: int) -> Workload:
        """For `mean_gains`, which adds each variable to each context of each focus."""
        n_foci, n_others, n_context = self._gain_shape(order)
        n_steps = n_foci * math.comb(n_others, n_context) * n_others
        leaves = (n_others - n_context) / (2 if self.target == NO_TARGET else 1)
        contexts = (n_others + 1) / (n_others - n_context + 1)
        context = 1.5 * self._split_seconds + self._copy_seconds
        return _workload(
            n_steps, 2 * (leaves * self._split_seconds + contexts * context) / n_others
        )

    def mean_gains(self, order: int, runner: Runner) -> Floats:
        """Per variable, its mean conditional mutual information at this order, gaps and all."""
        n_foci, n_others, n_context = self._gain_shape(order)
        task = partial(
            walks.sum_gains,
            self.lists,
            self.terms,
            binomials(n_others, n_context),
            self.n_variables,
            n_context,
            self.target,
        )
        sums = runner.sum(f"Order {order}", task, self.gain_workload(order))
        return sums / (max(n_foci - 1, 1) * math.comb(n_others - 1, n_context))

    def chain_seconds(self, length: int) -> float:
        return float(3 * length * self._split_seconds.mean() + 2 * self._copy_seconds)

    def chain_walk(self) -> "partial[tuple[Floats, Floats]]":
        return partial(walks.chain_gains, self.lists, self.terms)

    def _gain_shape(self, order: int) -> tuple[int, int, int]:
        """For I(focus; other | context): the numbers of foci, of others, and in a context."""
        n = self.n_variables
        return (n, n - 1, order - 2) if self.target == NO_TARGET else (1, n, order - 1)

    def _cells(self, lists: RowLists, variables: Sequence[int]) -> tuple[float, Ints, Ints]:
        """The joint entropy, each row's cell and each cell's mass, not counting the gaps' cell."""
        parts = new_partitions(lists.counts, 1)
        entropy = 0.0
        for variable in variables:  # In Python, so that Ctrl-C is heard between variables.
            if parts.n_cells[0] <= len(lists.counts) or self.terms.method is not None:
                entropy += refine(parts, 0, 0, lists, variable, self.terms, True, False)
        return entropy, parts.labels[0] - 1, parts.masses[0, 1 : parts.n_cells[0]].copy()

    def _row_lists(self, rows: Rows) -> RowLists:
        return row_lists(rows.values, self.n_states, rows.counts)

    def _merged_lists(self) -> RowLists:
        """Lists over the distinct rows, found by refining with gaps as one more state."""
        rows = self.rows
        lists = self._row_lists(rows)
        gap_lists = lists.first_list[:-1]
        gaps_as_states = lists._replace(
            first_list=lists.first_list + np.arange(len(lists.first_list)),
            bounds=np.insert(lists.bounds, gap_lists, lists.bounds[gap_lists]),
        )
        _, labels, masses = self._cells(gaps_as_states, range(len(rows.values)))
        if len(masses) > WORTH_MERGING * len(labels):
            return lists
        examples = np.empty(len(masses), np.int64)
        examples[labels] = np.arange(len(labels))
        return self._row_lists(rows.take(examples, masses))


def _workload(n_steps: int, seconds_by_variable: Floats) -> Workload:
    # Counts of subsets can be too large for a float; any such cost is out of reach anyway.
    seconds = min(n_steps, 10**100) * float(seconds_by_variable.mean())
    return Workload(n_steps, seconds, float(seconds_by_variable.max()))
