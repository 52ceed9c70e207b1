"""Terms that counting finds and fits: one response, and the table of a few other variables.

A small table gets a parameter for each cell. A large one is a few products of its halves' patterns,
from the singular vectors of the residuals' sums. Each step is a Newton step on the fitting rows,
and the stopping rows say how far to take it.
"""

import math
import time
from dataclasses import replace

import numpy as np
import torch
from scipy import sparse

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.blas import one_blas_thread
from infolevels._core.runner import Runner
from infolevels.inference.cell_passes import Singles
from infolevels.inference.half_tables import leading_factors, patterns
from infolevels.inference.holdout import FITTING, STOPPING
from infolevels.inference.lower_order.design_matrix import sums_by
from infolevels.inference.lower_order.forecasts import MAX_STATES
from infolevels.inference.order_tests.search import Term
from infolevels.inference.term_search import TermSearch
from infolevels.neural.ladder.evidence import Judge, row_gains
from infolevels.neural.ladder.responses import Model, Responses, singles
from infolevels.neural.ladder.table import Table

# With this many rows a parameter, overfitting costs a table under 0.005 nats.
ROWS_PER_PARAMETER = 100
# A measurement is cut into an even number of cells, so that its median is an edge.
SEARCH_CELLS, MAX_CELLS = 4, 16
# A single measurement is then cut ever finer, for as long as that helps.
CURVE_CELLS, ROWS_PER_CURVE_CELL = (32, 64, 192), 8
# Newton's step falls short of a rule with no noise, and overshoots where the halves are dependent.
STEP_LENGTHS = (0.125, 0.25, 0.5, 1, 2, 4, 8)
MAX_STEPS, LEAST_PROGRESS = 4, 0.02
# Terms of one size are tried until so many have failed, or have added under this share of the mean
# gain of a response. Networks take the rest, since they share parameters among many weak terms.
PATIENCE, MATERIAL_SHARE = 20, 0.1
EVERY_SIZE_TO = 6
# A response of which less than this share of the variance is left has nothing more to show.
SOLVED = 1e-3


class Counter:
    def __init__(self, table: Table, judge: Judge, rng: np.random.Generator) -> None:
        self.table, self._judge, self._rng = table, judge, rng
        self._fitting = rng.permutation(table.split.rows(FITTING))
        self._stopping = table.rows(STOPPING)
        self._cells = self._search_cells(SEARCH_CELLS)

    def _search_cells(self, n_cells: int) -> Ints:
        cells = [self._cut(at, n_cells)[self._fitting] for at in self.table.sample.sources]
        return np.array(cells, np.int8)

    def discover(
        self, model: Model, runner: Runner, effort: float, deadline: float
    ) -> tuple[dict[Term, float], Model]:
        """The terms that add to the model and to smaller terms, and by how much on the stopping
        rows. Also the model with them all.

        One that needs fewer members than it was found with is listed without the others.
        """
        model, found, residuals = dict(model), dict[Term, float](), self._unsolved(model)
        gain = sum(row_gains(response, self._stopping).sum() for response in model.values())
        for size in self._sizes(residuals):
            if not residuals or time.monotonic() > deadline:
                break
            # A curve that is too fine for the regression would otherwise pass for an interaction.
            cells = self._cells if size > 1 else self._search_cells(2 * MAX_CELLS)
            search, tried = TermSearch(cells, dict(residuals), self.table.sources), set(found)
            patience = effort * (PATIENCE if size <= EVERY_SIZE_TO else PATIENCE / 4)
            for wide in self._in_turns(search.best(size, runner, self._rng, effort)):
                if patience <= 0 or (at := wide.response) not in residuals:
                    continue
                if (term := search.narrowed(wide)) not in tried:
                    tried.add(term)
                    if (fit := self.fitted(term, model[at])) is not None:
                        model[at], found[term] = fit
                        del residuals[at]
                        residuals |= self._unsolved({at: model[at]})
                        gain += fit[1]
                        if fit[1] > MATERIAL_SHARE * gain / len(model):
                            continue
                patience -= 1
        return found, model

    def _sizes(self, residuals: dict[int, Singles]) -> list[int]:
        """Large terms are found within larger subsets, so those need not have every size."""
        search = TermSearch(self._cells, residuals, self.table.sources)
        # Sparse rows coincide on any number of variables, but only where those show nothing.
        most = min(
            len(self.table.sources) - (not self.table.sample.has_target),
            2 * len(self._fitting).bit_length() - 8,
        )
        size, sizes = max(filter(search.can_show, range(1, most + 1)), default=0), []
        while size:
            sizes.append(size)
            size = max(min(size - 1, EVERY_SIZE_TO), size * 4 // 5)
        return sizes[::-1]

    def leading_pairs(self, model: Model, runner: Runner) -> list[Term]:
        """The terms with one member that promise most, first."""
        if not (residuals := self._unsolved(model)):
            return []
        return list(
            TermSearch(self._cells, residuals, self.table.sources).best(1, runner, self._rng)
        )

    def is_solved(self, model: Model) -> bool:
        return not any(self._unsolved({at: response}) for at, response in model.items())

    @one_blas_thread()
    def fitted(self, term: Term, response: Responses) -> tuple[Responses, float] | None:
        """The response's model with the term, and its gain, unless that is not clearly better."""
        tables, gain = [self._halves(term, response.n_statistics)], 0.0
        if len(term.members) == 1 and term.members[0] in self.table.predictions.measurements:
            finer = (n for n in CURVE_CELLS if n * ROWS_PER_CURVE_CELL <= len(self._fitting))
            tables += [(self._cut(term.members[0], n), tables[0][1]) for n in finer]
        for halves in tables:
            response, rise = self._stepped(term, response, halves)
            gain += rise
        return (response, gain) if gain else None

    def _stepped(
        self, term: Term, response: Responses, halves: tuple[Ints, Ints]
    ) -> tuple[Responses, float]:
        is_whole = np.all([self.table.sample.variables[at].is_present for at in term.members], 0)
        start, progress = row_gains(response, self._stopping), 0.0
        for _ in range(MAX_STEPS):
            step = singles(
                is_whole[:, None] * self._step(response, halves, is_whole), self.table.device
            )
            at_stopping, own = step[self._stopping, None], response.parameters[self._stopping]
            tried = [
                row_gains(response, self._stopping, own + at_stopping * x) for x in STEP_LENGTHS
            ]
            best = int(np.argmax([gains.sum() for gains in tried]))
            rise = (tried[best] - start).sum() - progress
            if not progress and not self._judge.is_clear(tried[best] - start):
                break
            if rise <= LEAST_PROGRESS * progress:
                break
            parameters = response.parameters + STEP_LENGTHS[best] * step[:, None]
            response, progress = replace(response, parameters=parameters), progress + rise
        return response, progress

    def _in_turns(self, scores: dict[Term, float]) -> list[Term]:
        """Every response's best comes before any response's second."""
        ranks, n_seen = {}, dict.fromkeys(self.table.responses, 0)
        for term in scores:
            ranks[term] = n_seen[term.response] = n_seen[term.response] + 1
        return sorted(scores, key=ranks.__getitem__)

    def _unsolved(self, model: Model) -> dict[int, Singles]:
        """The residuals of those responses that may have more to show."""
        unsolved = {}
        for at, response in model.items():
            residuals, frequencies = (
                self._moments(response)[0],
                self.table.sample.variables[at].frequencies,
            )
            is_label = at not in self.table.predictions.measurements
            floor = SOLVED * (frequencies.sum() - frequencies.max()) / self.table.n_rows * is_label
            if np.sum(residuals**2) > floor * len(residuals):
                unsolved[at] = residuals
        return unsolved

    def _moments(self, response: Responses) -> tuple[Singles, Singles]:
        """On the fitting rows, by [row, statistic], and 0 in gaps."""
        parts = []
        for rows in torch.as_tensor(self._fitting, device=self.table.device).split(2**13):
            moments = torch.stack(response.moments(rows))[:, :, 0]
            parts.append((moments * response.is_present[rows]).cpu().numpy())
        residuals, variances = np.concatenate(parts, axis=1)
        return residuals, variances

    def _step(self, response: Responses, halves: tuple[Ints, Ints], is_whole: Flags) -> Floats:
        """By [row, statistic]. The response's statistics go with the first half."""
        size, (n_first, n_second) = response.n_statistics, (int(h.max()) + 1 for h in halves)
        residuals, variances = (
            m.astype(np.float64) * is_whole[self._fitting, None] for m in self._moments(response)
        )
        first, second = (half[self._fitting] for half in halves)
        by_first = sums_by(first, n_first, variances)
        if n_second == 1:
            steps = (sums := sums_by(first, n_first, residuals)) / (by_first + 1)
            # James and Stein's shrinkage, which spares a statistic that shows only noise.
            noise, seen = (np.sum(x, axis=0) for x in (by_first / (by_first + 1), sums * steps))
            return (steps * (1 - noise / np.maximum(seen, noise + 1e-9)))[halves[0]]
        places = (first[:, None] * size + np.arange(size)).ravel(), second.repeat(size)
        sums = sparse.csr_array((residuals.ravel(), places), (n_first * size, n_second), float)
        by_second = sums_by(second, n_second, variances.sum(axis=1))
        left, right = leading_factors(sums, by_first.ravel(), by_second)
        left = left.reshape(n_first, size, -1).astype(np.float32)
        return np.einsum("rsk,rk->rs", left[halves[0]], right.astype(np.float32)[halves[1]])

    def _halves(self, term: Term, n_statistics: int) -> tuple[Ints, Ints]:
        """Every row's pattern in each. If the table is small, the first has all the members."""
        room = len(self._fitting) / ROWS_PER_PARAMETER / n_statistics
        n_cells = 2 * int(np.clip(room ** (1 / len(term.members)) / 2, 1, MAX_CELLS / 2))
        codes = np.array([self._cut(at, n_cells) for at in term.members])
        sizes = np.log(codes.max(axis=1) + 1.0)
        if len(codes) == 1 or sizes.sum() <= math.log(room):
            return patterns(codes), patterns(codes[:0])
        in_first = np.log(n_statistics) + np.cumsum([0, *sizes[:-1]])
        middle = int(np.abs(2 * in_first - np.log(n_statistics) - sizes.sum()).argmin())
        return patterns(codes[:middle]), patterns(codes[middle:])

    def _cut(self, at: int, n_cells: int) -> Ints:
        variable = self.table.sample.variables[at]
        if not variable.is_ordered or len(variable.frequencies) <= n_cells:
            return np.minimum(
                variable.codes.astype(np.int32), n_cells if variable.is_ordered else MAX_STATES - 1
            )
        return (variable.quantiles * n_cells).astype(np.int16)[variable.codes]
