"""The screen of a scan against the model, with a device in place of the bitmaps."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from infolevels._core.arrays import Flags, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._gpu.layout import SECONDS_PER_CHUNK, Layout, first_rank
from infolevels._kernels.subsets import binomials, subsets_at
from infolevels.analyses.scan.ranking import Batch, Ranking
from infolevels.analyses.scan.spacing import Spacing
from infolevels.estimators import budgets
from infolevels.inference.interactions.model import ScanModel
from infolevels.inference.interactions.screen import Classes
from infolevels.inference.lower_order.variables import N_TESTED_POLYNOMIALS


@dataclass(frozen=True)
class DeviceScreening:
    """With a target, a step is a prefix. Without, it is a response and all the groups below it."""

    model: ScanModel
    order: int
    variables: Ints
    have_gap_planes: Flags
    layout: Layout  # with room for any response
    device: str

    @classmethod
    def of(
        cls, model: ScanModel, order: int, variables: Ints, have_gap_planes: Flags, device: str
    ) -> Self | None:
        """None if the device cannot take it. `have_gap_planes` covers all the table's variables."""
        table, gappy = model.table, have_gap_planes[variables]
        responses = variables if table.target is None else table.target
        n_statistics = max(int(table.n_cells[responses].max()) - 1, N_TESTED_POLYNOMIALS)
        layout = Layout(
            order=order - (table.target is None),
            n_variables=len(variables),
            n_states=max(2, int(table.n_cells[variables].max())),
            has_gaps=bool(gappy.any()),
            n_rows=table.n_rows,
            n_classes=budgets.n_residual_classes(table.n_rows, n_statistics),
            n_layers=2 * n_statistics,
        )
        return (
            cls(model, order, variables, gappy, layout, device) if layout.runs_on(device) else None
        )

    @property
    def workload(self) -> Workload:
        work, size = self.layout.workload(), self.layout.order
        if size == self.order:
            return work
        n_below = np.arange(size, len(self.variables))
        shares = binomials(len(self.variables), size)[size, n_below] / math.comb(
            len(self.variables), size
        )
        seconds = SECONDS_PER_CHUNK + work.seconds * shares
        return Workload(len(seconds), seconds.sum(), stretches=(np.ones_like(n_below), seconds))

    def best(self, n_kept: int, spacing: Spacing, runner: Runner) -> Ranking:
        from infolevels._gpu.scores import ONE_SEARCH, Leaders
        from infolevels._gpu.slabs import Slabs, upload_codes

        model, table, variables, size = (
            self.model,
            self.model.table,
            self.variables,
            self.layout.order,
        )
        choose = binomials(len(variables), size)

        def leaders_for(classes: Classes, n_variables: int) -> Leaders:
            n_layers, n_classes = classes.moments.shape
            layout = replace(
                self.layout, n_variables=n_variables, n_classes=n_classes, n_layers=n_layers
            )
            slabs = Slabs(layout, codes, *classes.rows_and_labels(), classes.moments)
            return Leaders.by_interaction(slabs, classes.skews)

        def found(
            leaders: Leaders, ranks: range, response: Ints, ranking: Ranking
        ) -> Iterator[Batch]:
            for kept, scores in leaders.above(ranks, lambda: ranking.floor):
                members = variables[subsets_at(kept, size, choose)]
                groups = np.hstack([members, np.tile(response, (len(kept), 1))])
                is_allowed = spacing.allows(groups)
                yield Batch(np.sort(groups[is_allowed]), scores[is_allowed])

        def by_prefix(ranking: Ranking, start: int, stop: int) -> Iterator[Batch]:
            ranks = range(first_rank(start, size), first_rank(stop, size))
            return found(of_target, ranks, variables[:0], ranking)

        def by_response(ranking: Ranking, start: int, stop: int) -> Iterator[Batch]:
            for last in range(size + start, size + stop):
                ranks, response = range(math.comb(last, size)), variables[last : last + 1]
                yield from found(leaders_for(classes[last], last), ranks, response, ranking)

        ranking, label = (
            Ranking(n_kept, self.order),
            f"Screening groups of {self.order} on a device",
        )
        with ONE_SEARCH:
            codes = upload_codes(
                lambda some: table.cells(variables[some]),
                table.n_rows,
                self.layout.n_states,
                self.have_gap_planes,
                self.device,
            )
            if table.target is not None:
                of_target = leaders_for(
                    Classes.of(model.fitted(table.target).first), len(variables)
                )
                return ranking.fill(label, by_prefix, self.workload, runner)
            classes = model.for_each(
                variables.tolist(), lambda _, fit, __: Classes.of(fit.first), runner
            )
            # Each response has slabs of its own, and there is room for one set.
            return ranking.fill(label, by_response, self.workload, replace(runner, n_jobs=1))
