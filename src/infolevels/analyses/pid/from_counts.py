"""Any measure's decomposition from tables of counts, with likelihood-ratio tests.

2N · synergy is at most the G statistic for "a tells nothing more once b is known", and at most that
for the converse. One source that tells everything makes one of these true. A pair can also lack
synergy under BROJA or I_min when each source tells of another aspect of the target, but that leaves
the table no more degrees of freedom than the larger of the two G's has. So that is the reference.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels.pair_tables import count_pairs, mean_g
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.pid import budgets
from infolevels.analyses.pid.estimates import (
    MAX_BIAS_OF_DEPENDENT_ROWS,
    Estimates,
    Evidence,
    atoms_of,
    weaker_unique,
)
from infolevels.analyses.pid.from_entropies import pair_informations
from infolevels.analyses.pid.half_samples import HalfSamples, excess
from infolevels.analyses.pid.measures import BROJA, Measure, informations, totals
from infolevels.data.dataset import MIN_ROWS
from infolevels.estimators.counting.formulas import FORMULAS, TAPERED
from infolevels.estimators.counting.scoring import MAX_SEEN_ONCE

Shape = tuple[int, int, int, int]  # of one pair's table: [stratum, a, b, y]


class _Decomposed(NamedTuple):
    """By pair. Those that were not decomposed have NaN, except for their rows."""

    atoms: Floats
    n_rows: Floats
    g: Floats  # by [pair, claim], as in `Evidence`
    freedom: Floats  # likewise
    gaps: Floats


def estimates_from_counts(
    analysis: Analysis, pairs: Ints, measure: Measure, *, is_tested: bool
) -> Estimates:
    decomposer = _Decomposer(analysis, pairs, measure, is_tested)
    with analysis.workers.running(decomposer.seconds) as runner:
        found = decomposer.run(runner)
    evidence, notes = None, []
    if is_tested:
        n_tested = np.count_nonzero(~np.isnan(found.atoms[:, 0]))
        freedom = found.freedom.T.clip(1)  # With none, G is 0.
        p_values = n_tested * special.chdtrc(freedom, found.g.T.clip(0))
        evidence = Evidence(p_values.clip(max=1), found.g.T / freedom)
    if decomposer.has_skipped_pairs:
        notes.append(
            "Some pairs have too many patterns to decompose. Merge rare states, or use fewer bins "
            "or covariates."
        )
    gap = float(np.fmax.reduce(found.gaps, initial=0))
    if gap > budgets.GAP:
        notes.append(f"The solver stopped early, so an atom may be off by up to {gap:.1e} nats.")
    return Estimates(
        atoms=found.atoms,
        n_rows=found.n_rows,
        evidence=evidence,
        n_halves=len(decomposer.halves),
        duality_gap=gap if measure is BROJA else None,
        notes=tuple(notes),
    )


class _Decomposer:
    """Pairs whose tables have one shape are decomposed together."""

    def __init__(self, analysis: Analysis, pairs: Ints, measure: Measure, is_tested: bool) -> None:
        self._pairs, self._measure, self._is_tested = pairs, measure, is_tested
        self._estimator, self._withholds = analysis.estimator, analysis.withholds_unresolved
        rows, n_states = analysis.encoding.rows, self._estimator.n_states.tolist()
        n_strata = 1 if rows.strata is None else int(rows.strata.max()) + 1
        sizes, kinds = np.unique(np.take(n_states, pairs), axis=0, return_inverse=True)
        by_shape = {
            (n_strata, n_a, n_b, n_states[-1]): np.flatnonzero(kinds.ravel() == kind)
            for kind, (n_a, n_b) in enumerate(sizes.tolist())
        }
        most_cells = budgets.MAX_EXACT_CELLS if analysis.exact else budgets.MAX_CELLS
        self._by_shape = {
            shape: own for shape, own in by_shape.items() if self._fits(shape, most_cells)
        }
        self.has_skipped_pairs = len(self._by_shape) < len(by_shape)

        self.halves, self._corrects_for_rows = HalfSamples.none(rows), False
        if self._estimator.is_corrected:
            units = analysis.resampler.design.units
            charge = sum(len(own) * self._charge(shape) for shape, own in self._by_shape.items())
            self.halves = HalfSamples.deal(rows, units, budgets.n_lots(charge), analysis.rng)
            self._corrects_for_rows = units is not None and analysis.corrects_for_rows
        strata = self.halves.rows.strata
        self._parts = self.halves.lots * n_strata + (0 if strata is None else strata)

    @property
    def seconds(self) -> float:
        return sum(self._work(shape).seconds for shape in self._by_shape)

    def run(self, runner: Runner) -> _Decomposed:
        found = _blank(len(self._pairs))
        for shape, own in self._by_shape.items():
            step = max(1, budgets.CELLS_AT_ONCE // ((1 + len(self.halves)) * math.prod(shape)))

            def task(
                start: int, stop: int, shape: Shape = shape, own: Ints = own, step: int = step
            ) -> list[tuple[Ints, _Decomposed]]:
                batches = (own[at : min(at + step, stop)] for at in range(start, stop, step))
                return [(some, self._decomposed(self._pairs[some], shape)) for some in batches]

            for batches in runner.map("Decomposing", task, self._work(shape)):
                for some, parts in batches:
                    _fill(found, some, parts)
        rows = self._estimator.rows
        for at in np.flatnonzero(np.isnan(found.n_rows)):
            found.n_rows[at] = rows.counts @ rows.is_present(self._pairs[at]).all(axis=0)
        return found

    def _decomposed(self, pairs: Ints, shape: Shape) -> _Decomposed:
        rows, members = self.halves.rows, self.halves.members
        n_lots = members.shape[1]
        by_lot = np.zeros((len(pairs), n_lots * shape[0], *shape[1:]))
        count_pairs(rows.values, pairs, self._parts, rows.counts, by_lot)
        by_lot = by_lot.reshape(len(pairs), n_lots, -1)
        whole, found = by_lot.sum(axis=1), _blank(len(pairs))
        found.n_rows[:] = whole.sum(axis=1)
        is_resolved = found.n_rows >= (MIN_ROWS if self._withholds else 1)
        if self._withholds:
            is_resolved &= np.sum(whole == 1, axis=1) <= MAX_SEEN_ONCE * found.n_rows
        if is_resolved.any():
            samples = np.vstack([np.ones(n_lots), members]) @ by_lot[is_resolved]
            tables = samples.reshape(*samples.shape[:2], *shape)
            _fill(found, is_resolved, self._from_tables(pairs[is_resolved], tables))
        return found

    def _from_tables(self, pairs: Ints, tables: Floats) -> _Decomposed:
        """They are by [pair, sample, ...], and the whole table is the first sample."""
        n_rows, plain = totals(tables), informations(tables)
        union, gaps = self._measure.union(tables[:, :1], plain[:, :1], budgets.GAP)
        if len(self.halves):
            of_halves = self._measure.union(tables[:, 1:], plain[:, 1:], budgets.GAP_OF_A_HALF)[0]
            union = np.hstack([union, of_halves])

        formula = FORMULAS.get(self._estimator.name)
        if formula is None or formula.method is not None:
            corrected = pair_informations(self._estimator, pairs)[:, :3]
        else:
            corrected = informations(tables[:, 0], formula)
        if self._corrects_for_rows:
            bias = excess(corrected, informations(tables[:, 1:], TAPERED), n_rows[:, 1:])
            corrected -= bias
            corrected[bias[:, 2] > MAX_BIAS_OF_DEPENDENT_ROWS] = np.nan
        atoms = atoms_of(corrected, plain[:, 0], weaker_unique(plain, union, n_rows))

        joint = plain[:, 0, 2]
        g = 2 * n_rows[:, :1] * np.transpose([joint - union[:, 0], joint])
        g[np.isnan(atoms[:, 0])] = np.nan
        freedom = _freedom_of_claims(tables[:, 0]) if self._is_tested else np.zeros_like(g)
        return _Decomposed(atoms, n_rows[:, 0], g, freedom, gaps[:, 0])

    def _fits(self, shape: Shape, most_cells: int) -> bool:
        return math.prod(shape) <= most_cells and self._charge(shape) <= budgets.MAX_SOLVER_CHARGE

    def _charge(self, shape: Shape) -> float:
        """For one sample of one pair."""
        n_strata, n_a, n_b, n_y = shape
        solving = budgets.solver_charge(max(n_a, n_b), min(n_a, n_b), n_y)
        return n_strata * (
            budgets.table_charge(n_a * n_b * n_y) + solving * (self._measure is BROJA)
        )

    def _work(self, shape: Shape) -> Workload:
        charge = len(self.halves.lots) + (1 + len(self.halves)) * self._charge(shape)
        return Workload.charged(len(self._by_shape[shape]), charge)


def _blank(n_pairs: int) -> _Decomposed:
    widths: list[tuple[int, ...]] = [(4,), (), (2,), (2,), ()]
    return _Decomposed(*(np.full((n_pairs, *width), np.nan) for width in widths))


def _fill(found: _Decomposed, places: np.ndarray, some: _Decomposed) -> None:
    for whole, part in zip(found, some, strict=True):
        whole[places] = part


def _freedom_of_claims(tables: Floats) -> Floats:
    """By [pair, claim], for tables by [pair, stratum, a, b, y]."""
    either = [_freedom(given).sum(axis=2) for given in (tables, tables.swapaxes(2, 3))]
    joint = _freedom(tables.reshape(*tables.shape[:2], -1, tables.shape[-1]))
    return np.transpose([np.maximum(*either).sum(axis=1), joint.sum(axis=1)])


def _freedom(tables: Floats) -> Floats:
    """Of G in each two-way table. It is raised to G's mean, which is higher in thin tables."""
    margins = [tables.sum(axis=axis).reshape(-1, tables.shape[-3 - axis]) for axis in (-1, -2)]
    n_rows, n_columns = (np.count_nonzero(margin, axis=1).clip(1) for margin in margins)
    means = np.empty(len(n_rows))
    mean_g(np.ascontiguousarray(margins[0]), np.ascontiguousarray(margins[1]), means)
    return np.maximum((n_rows - 1) * (n_columns - 1), means).reshape(tables.shape[:-2])
