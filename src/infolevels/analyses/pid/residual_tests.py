"""A second test that a claim must pass where rows depend on one another, or columns were binned.

"a tells of the target once b is known" means that their residuals given b covary, as in Shah and
Peters, "The Hardness of Conditional Independence Testing and the Generalised Covariance Measure".

- The variance of those covariances is taken among the groups or stretches of time. The statistic
  is scaled by it and referred to F, as in Thomas and Rao, "Small-Sample Comparisons of Level and
  Power for Simple Goodness-of-Fit Statistics under Cluster Sampling".
- The residuals are given b as it was measured. Two noisy copies of a measurement place it within
  its bin, which is synergy among the bins and none among the columns.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._core.workload import Workload
from infolevels._kernels.pair_tables import count_pairs
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.pid import budgets
from infolevels.analyses.pid.estimates import Evidence
from infolevels.analyses.pid.residuals import (
    LEAST_VARIANCE,
    Products,
    RowResiduals,
    is_tied,
    table_products,
)
from infolevels.estimators.encoding import Encoding
from infolevels.inference.persistence import Band
from infolevels.inference.units import Units, dependent_units, independent_units

SYNERGY, INFORMATION = 0, 1


def confirmed_p_values(analysis: Analysis, pairs: Ints, evidence: Evidence) -> Floats:
    """By [claim, pair]: the larger of the family-wise p-values of the two tests."""
    encoding, p_values = analysis.encoding, evidence.p_values.copy()
    design, n_tested = analysis.resampler.design, np.count_nonzero(~np.isnan(p_values[0]))
    has_cut_covariates = encoding.rows.is_discrete and bool(encoding.dataset.continuous_covariates)
    is_doubtful = np.full(p_values.shape, design.units is not None or has_cut_covariates)
    if encoding.has_bins:
        is_doubtful[SYNERGY] |= np.take(encoding.bins, pairs).any(axis=1)
    are_tied = [is_tied(encoding, source) for source in range(len(encoding.dataset.columns))]
    is_doubtful[SYNERGY] |= np.take(are_tied, pairs).any(axis=1)
    if not (is_doubtful & (p_values < 1)).any():
        return p_values
    if design.units is None:
        units = independent_units(len(encoding.rows.counts), analysis.rng)
    else:
        units = dependent_units(encoding.dataset, design, analysis.rng)
    tester = _Tester(encoding, units)

    def confirm(claim: int, ordered: Ints) -> None:
        own = np.flatnonzero(is_doubtful[claim] & (p_values[claim] < 1))
        if not (batches := [own[places] for places in tester.batches(claim, ordered[own])]):
            return

        def task(start: int, stop: int) -> Floats:
            parts = ((ordered[some], evidence.ratios[claim, some]) for some in batches[start:stop])
            return np.concatenate([tester.p_values(claim, *part) for part in parts])

        work = Workload.charged(len(batches), tester.charge * len(own) / len(batches))
        own, found = np.concatenate(batches), np.concatenate([*runner.map("Testing", task, work)])
        p_values[claim, own] = (n_tested * found).clip(p_values[claim, own], 1)

    n_tests = np.sum(is_doubtful & (p_values < 1), axis=1) @ [2, 1]
    with analysis.workers.running(Workload.charged(n_tests, tester.charge).seconds) as runner:
        confirm(SYNERGY, pairs)
        confirm(SYNERGY, pairs[:, ::-1])
        confirm(INFORMATION, pairs)
    return p_values


class _Tester:
    """For synergy, the first of a pair is known and the second is tested. Otherwise both are."""

    def __init__(self, encoding: Encoding, units: Units) -> None:
        self._encoding, self._rows, self._units = encoding, encoding.rows, units
        self._by_row = RowResiduals(encoding, units)
        self._has_tables = self._rows.is_discrete and not encoding.dataset.continuous_covariates
        self._n_states = [column.n_states for column in encoding.binned.columns_and_target]
        strata = encoding.dataset.strata
        self._n_strata = int(strata.max()) + 1
        self._parts = units.labels.astype(np.intp) * self._n_strata + strata
        is_quick = self._has_tables and not encoding.has_bins
        self.charge = budgets.residual_test_charge(len(strata), by_table=is_quick)

    def batches(self, claim: int, pairs: Ints) -> Iterator[Ints]:
        """Pairs whose tables have one shape, and whose rows are alike for as long, go together."""
        alike: dict[tuple[int, int, Band], list[int]] = defaultdict(list)
        for at, (a, b) in enumerate(pairs.tolist()):
            band = self._units_of(a, b).band
            if self._is_counted(claim, a):
                alike[self._n_states[a], self._n_states[b], band].append(at)
            else:
                yield np.array([at])
        for (n_a, n_b, _), own in alike.items():
            size = self._units.n_units * self._n_strata * n_a * n_b * self._n_states[-1]
            step = max(1, budgets.CELLS_AT_ONCE // size)
            yield from (np.array(own[at : at + step]) for at in range(0, len(own), step))

    def p_values(self, claim: int, batch: Ints, ratios: Floats) -> Floats:
        a, b = batch[0].tolist()
        if self._is_counted(claim, a):
            products = table_products(self._tables(claim, batch))
        elif claim == SYNERGY:
            products = self._by_row.products([b], known=a)
        else:
            products = self._by_row.products([a, b], known=None)
        if self._rows.is_discrete or (claim == SYNERGY and is_tied(self._encoding, a)):
            # G may owe much to the bins, and Pearson's statistic to effects with no synergy.
            ratios = np.minimum(ratios, _pearson_ratios(products))
        return _f_tests(products, ratios, self._units_of(a, b))

    def _is_counted(self, claim: int, first: int) -> bool:
        return self._has_tables and not (claim == SYNERGY and self._encoding.bins[first])

    def _units_of(self, a: int, b: int) -> Units:
        return self._units.for_variables([a, b, len(self._n_states) - 1])

    def _tables(self, claim: int, pairs: Ints) -> Floats:
        n_a, n_b, n_y = (self._n_states[column] for column in (*pairs[0], -1))
        tables = np.zeros((len(pairs), self._units.n_units * self._n_strata, n_a, n_b, n_y))
        count_pairs(self._rows.values, pairs, self._parts, self._rows.counts, tables)
        n_tested = n_b if claim == SYNERGY else n_a * n_b
        return tables.reshape(len(pairs), self._units.n_units, -1, n_tested, n_y)


def _n_products(products: Products) -> Floats:
    return np.count_nonzero(products.sums.any(axis=1), axis=1).clip(1)


def _pearson_ratios(products: Products) -> Floats:
    return np.sum(products.sums.sum(axis=1) ** 2, axis=1) / _n_products(products)


def _f_tests(products: Products, ratios: Floats, units: Units) -> Floats:
    """`ratios` are the statistics, over their mean for independent rows."""
    n_rows, sums = products.sizes.sum(axis=1), products.sums
    # With gaps, each pair's units have sizes of their own.
    errors = sums - (products.sizes / n_rows[:, None])[..., None] * sums.sum(axis=1, keepdims=True)
    replicates = units.replicates(errors.swapaxes(0, 1)).swapaxes(0, 1)
    n_replicates = replicates.shape[1]
    smaller = replicates if n_replicates < replicates.shape[2] else replicates.mT
    covariances = smaller @ smaller.mT / n_replicates
    variances = np.einsum("pii->p", covariances).clip(LEAST_VARIANCE)
    design_effects = variances / _n_products(products)
    # Fitting shrinks the residuals. A cell's own terms each cost an independent row.
    spent = products.n_fitted * design_effects.clip(1) + products.n_slices
    statistics = ratios.clip(0) * (1 - spent / n_rows).clip(0) / design_effects
    squares = np.sum(covariances**2, axis=(1, 2)).clip(LEAST_VARIANCE**2)
    freedom = variances**2 / squares  # Satterthwaite's
    return special.fdtrc(freedom, freedom * n_replicates, statistics)
