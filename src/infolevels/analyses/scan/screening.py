"""The first pass of a scan against the model: every group gets a rough score, or a bound on one."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.runner import INLINE, Runner
from infolevels._core.workload import Workload
from infolevels._kernels.interaction_screen import STRIP
from infolevels._kernels.subsets import binomials, subsets_at
from infolevels.analyses.scan.device_screening import DeviceScreening
from infolevels.analyses.scan.ranking import Batch, Ranking
from infolevels.analyses.scan.spacing import Spacing
from infolevels.estimators import budgets
from infolevels.inference.interactions.model import ScanModel
from infolevels.inference.interactions.screen import Cells, Classes, Screen

# Predicted on one core, for each row charged. It sizes chunks, and changes no result.
SECONDS_PER_CHARGE = 1.2e-9
GROUPS_AT_ONCE = 4096


class Screening:
    """Variables are put in order of their number of states.

    Groups of the first so many go by bitmaps, padded to the widest of those, and the others row by
    row. Without a target, a group's last variable is the response.
    A device may take the bitmaps' part.
    """

    def __init__(
        self, model: ScanModel, order: int, spacing: Spacing, device: str | None = None
    ) -> None:
        self._model, self._order, self._spacing, table = model, order, spacing, model.table
        n, self._size = table.n_variables, order - (table.target is None)
        self._have_gap_planes = table.gap_shares[:n] > budgets.FEW_GAPS
        widths = table.n_cells[:n] + self._have_gap_planes
        self._variables = np.argsort(widths, kind="stable")
        self.n_subsets = math.comb(n, order)

        def charges(n_narrow: int) -> tuple[float, float]:
            narrow, n_screened = self._variables[:n_narrow], min(math.comb(n_narrow, order), 10**99)
            width = int(table.n_cells[narrow].max(initial=2) + self._have_gap_planes[narrow].any())
            each = budgets.screened_charge(table.n_rows, width, self._size)
            n_listed = min(self.n_subsets - n_screened, 10**99)
            return n_screened and n_screened * each, float(n_listed * table.n_rows)

        ends = [0, *np.cumsum(np.unique(widths, return_counts=True)[1]).tolist()]
        self._n_narrow = min(
            ends[: len(ends) if self._size > 1 else 1], key=lambda e: sum(charges(e))
        )
        self._charges = charges(self._n_narrow)
        self.charge = sum(self._charges)
        self.seconds = SECONDS_PER_CHARGE * self.charge
        narrow, self._on_device = self._variables[: self._n_narrow], None
        if device is not None and len(narrow) >= order and self.n_subsets > budgets.MIN_SURVIVORS:
            self._on_device = DeviceScreening.of(
                model, order, narrow, self._have_gap_planes, device
            )
        if self._on_device is not None:
            self.seconds = self._on_device.workload.seconds + SECONDS_PER_CHARGE * self._charges[1]
        self.is_on_device = self._on_device is not None

    def survivors(self, n_kept: int, runner: Runner) -> Ints:
        """At least the best so many groups."""
        order, n = self._order, self._model.table.n_variables
        if self.n_subsets <= n_kept:
            every = subsets_at(np.arange(self.n_subsets), order, binomials(n, order))
            return every[self._spacing.allows(every)]
        found, n_screened = [], math.comb(self._n_narrow, order)
        if self._on_device is not None:
            found.append(self._on_device.best(n_kept, self._spacing, runner).subsets)
        elif n_screened:
            batches, work = self._by_bitmaps(runner)
            label = f"Screening groups of {order}"
            found.append(Ranking(n_kept, order).fill(label, batches, work, runner).subsets)
        if n_screened < self.n_subsets:  # The model stays here, so this cannot go to a cluster.
            work = Workload(self.n_subsets - n_screened, SECONDS_PER_CHARGE * self._charges[1])
            batches = partial(self._by_rows, n_screened, binomials(n, order))
            label, here = f"Scoring groups of {order}", replace(runner, cluster=None)
            found.append(Ranking(n_kept, order).fill(label, batches, work, here).subsets)
        return np.vstack(found)

    def _by_rows(
        self, first: int, choose: Ints, ranking: Ranking, start: int, stop: int
    ) -> Iterator[Batch]:
        model, table = self._model, self._model.table
        for low in range(first + start, first + stop, GROUPS_AT_ONCE):
            ranks = np.arange(low, min(low + GROUPS_AT_ONCE, first + stop))
            groups = self._variables[subsets_at(ranks, self._order, choose)]
            groups = groups[self._spacing.allows(groups)]
            responses = (
                groups[:, -1] if table.target is None else np.full(len(groups), table.target)
            )
            for response in np.unique(responses).tolist():
                own = groups[responses == response]
                scores = model.fitted(response).first.rough_scores(table, own[:, : self._size])
                yield Batch(np.sort(own), scores)

    def _by_bitmaps(
        self, runner: Runner
    ) -> tuple[Callable[[Ranking, int, int], Iterator[Batch]], Workload]:
        """A step is a head or, for pairs, a strip. The function holds only arrays."""
        model, table, order, n = self._model, self._model.table, self._order, self._n_narrow
        variables, allows, size = self._variables[:n], self._spacing.allows, self._size
        n_states = max(2, int(table.n_cells[variables].max()))
        gappy = self._have_gap_planes[variables]
        screen_for: Callable[[int], Screen]
        if table.target is not None:
            cells = Cells(lambda some: table.cells(variables[some]), n_states, gappy)
            screen = Screen.of(cells, n, Classes.of(model.fitted(table.target).first), runner)
            screen_for = lambda _: screen  # noqa: E731
        else:
            cells = Cells(partial(_some_rows, table.cells(variables)), n_states, gappy)
            classes = model.for_each(
                variables.tolist(), lambda _, fit, __: Classes.of(fit.first), runner
            )
            screen_for = lambda last: Screen.of(cells, last, classes[last], INLINE)  # noqa: E731
        choose = binomials(n, order)

        def batches(ranking: Ranking, start: int, stop: int) -> Iterator[Batch]:
            heads = subsets_at(
                np.arange(start, stop if order > 2 else start + 1), order - 2, choose
            )
            last, scratch = -1, None
            for head in heads:
                if (n_below := int(head.min(initial=n))) < 2:
                    continue
                if scratch is None or (size < order and head[-1] != last):
                    own = screen_for(last := int(head.max(initial=0)))
                    scratch = own.new_scratch(size)
                strips = range(-(-n_below // STRIP)) if order > 2 else range(start, stop)
                found = own.above(head[: size - 2], strips, n_below, lambda: ranking.floor, scratch)
                for pairs, scores in found:
                    groups = variables[np.hstack([pairs, np.tile(head, (len(pairs), 1))])]
                    yield Batch(np.sort(groups[kept := allows(groups)]), scores[kept])

        if order == 2:
            sizes = np.ones(-(-n // STRIP), int)
            costs = np.arange(len(sizes)) + 0.5
        else:  # By the head's highest variable.
            sizes, costs = choose[order - 3, order - 3 : n], choose[order - 1, order - 3 : n] + 1.0
        seconds = SECONDS_PER_CHARGE * self._charges[0]
        return batches, Workload(int(sizes.sum()), seconds, stretches=(sizes, costs.astype(float)))


def _some_rows(array: Ints, rows: slice) -> Ints:
    return array[rows]
