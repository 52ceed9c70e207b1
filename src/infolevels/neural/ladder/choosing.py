"""Which model of each response to go on with, as the stopping rows decide."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels.inference.holdout import FITTING, STOPPING
from infolevels.neural.ladder.evidence import Judge, row_gains
from infolevels.neural.ladder.responses import Model
from infolevels.neural.ladder.table import Table

BLENDS = (0.15, 0.3, 0.5, 0.7, 0.85, 1)


def differ(model: Model, other: Model) -> bool:
    return any(model[at] is not other[at] for at in model)


def _blended(model: Model, rival: Model, share: float) -> Model:
    """Their parameters' mean, with this share for the rival's."""
    return {
        at: rival[at]
        if share == 1 or own is rival[at]
        else replace(own, parameters=own.parameters.lerp(rival[at].parameters, share))
        for at, own in model.items()
    }


class Chooser:
    def __init__(self, table: Table) -> None:
        self._rows, rows = table.rows(STOPPING), table.split.rows(STOPPING)
        self.judge = Judge(table.split.units[rows], len(table.split.rows(FITTING)))
        self._neighbours = _neighbours(table, rows) if table.has_covariates else None

    def gains(self, model: Model) -> Floats:
        return np.hstack([row_gains(response, self._rows) for response in model.values()])

    def is_better(self, model: Model, rival: Model) -> bool:
        """As a whole."""
        return self.judge.is_clear(self.gains(rival) - self.gains(model))

    def better(self, model: Model, rival: Model, proven: Collection[int] = ()) -> Model:
        """With the rival's responses where those are better."""
        rises, are_proven = self.gains(rival) - self.gains(model), np.isin([*model], [*proven])
        return self._with(model, rival, self.judge.improved(rises, are_proven))

    def extended(self, model: Model, rival: Model) -> Model:
        """The same for a rival that only adds terms, as much of them as does best.

        Other variables can stand in for what the model has missed of the covariates. So the terms
        must also beat themselves as they are in the row whose covariates are most alike.
        """
        if not differ(model, rival):
            return model
        blend = max(BLENDS, key=lambda share: self._blended_gains(model, rival, share).sum())
        rival = _blended(model, rival, blend)
        gains = self.gains(rival)
        are_better = self.judge.improved(gains - self.gains(model))
        if self._neighbours is not None:
            borrowed = self._blended_gains(model, rival, 1, self._neighbours)
            are_better &= self.judge.improved(gains - borrowed)
        return self._with(model, rival, are_better)

    def _with(self, model: Model, rival: Model, are_taken: np.ndarray) -> Model:
        pairs = zip(model, are_taken, strict=True)
        return {at: (rival if is_taken else model)[at] for at, is_taken in pairs}

    def _blended_gains(
        self, model: Model, rival: Model, share: float, donors: Ints | slice = slice(None)
    ) -> Floats:
        gains = []
        for at, response in model.items():
            own = response.parameters[self._rows]
            added = (rival[at].parameters[self._rows] - own)[donors]
            gains.append(row_gains(response, self._rows, own + share * added))
        return np.hstack(gains)


def _neighbours(table: Table, rows: Ints) -> Ints:
    """For each of these rows, the place of the next in its stratum, by the first covariate."""
    # Rows that tie are taken at random, since the next in the table may be alike in all else too.
    ties, strata = np.random.default_rng(0).random(len(rows)), table.sample.strata[rows]
    in_order = np.lexsort((ties, *table.covariates.cpu().numpy()[rows, :1].T, strata))
    is_last = np.diff(strata[in_order], append=-1) != 0
    neighbours = np.empty_like(in_order)
    neighbours[in_order] = np.where(is_last, np.roll(in_order, 1), np.roll(in_order, -1))
    return neighbours
