"""From a table to its claims: the same tests of orders, against ever larger models.

Independence comes first, then main effects, then main effects and the time in the trial. Each null
holds the one before, so no claim has a smaller p-value than the one that it builds on.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.lazy import lazy
from infolevels._core.options import spawn
from infolevels._core.runner import Runner
from infolevels._core.workload import SECONDS_PER_CHARGED_ROW
from infolevels._kernels.activity import count_active
from infolevels.estimators import budgets
from infolevels.estimators.encoding import Encoding
from infolevels.estimators.identities import first_order
from infolevels.inference.locking import is_locked, time_in_trial
from infolevels.inference.lower_order.covariate_terms import covariate_terms
from infolevels.inference.lower_order.model import LowerOrderModel
from infolevels.inference.lower_order.sample import Sample, as_variable
from infolevels.inference.lower_order.variables import N_POLYNOMIALS
from infolevels.inference.order_tests.claims import Claim, Claims
from infolevels.inference.order_tests.excess import excess, spread_carriers
from infolevels.inference.order_tests.leads import p_value_of_leads
from infolevels.inference.order_tests.orders import OrderTests, order_shares
from infolevels.inference.order_tests.search import Term
from infolevels.inference.resampler import Resampler
from infolevels.inference.significance import LEVEL, SMALLEST_SHOWN
from infolevels.inference.units import Units, dependent_units, independent_units


def tested_claims(
    encoding: Encoding, resampler: Resampler, top: int, rng: np.random.Generator, runner: Runner
) -> Claims:
    """Up to order `top`, for a sample of columns that are counted."""
    dataset, design = encoding.dataset, resampler.design
    tester = _of_sample(encoding, resampler, top, rng, runner)
    swaps_trials = resampler.null.name == "trials"
    time = time_in_trial(dataset, design, is_asked=swaps_trials)

    claims = tester.pooled_claims()
    beyond = claims.beyond_pairs
    if beyond.order is not None and time is not None and design.groups is not None:
        p_value = beyond.p_value
        if is_locked(dataset, time, design.groups):
            p_value = max(p_value, tester.p_beyond_pairs_within(time, beyond.order, beyond.leads))
        claims = replace(claims, p_beyond_locking=p_value)
    if swaps_trials:
        claims = replace(claims, dependence=tester.dependence(tester.of_independence(time)))
    return claims


def independence_p_value(
    encoding: Encoding, resampler: Resampler, top: int, runner: Runner
) -> float:
    """Of the first test alone."""
    swaps_trials = resampler.null.name == "trials"
    time = (
        time_in_trial(encoding.dataset, resampler.design, is_asked=True) if swaps_trials else None
    )
    tester = _of_sample(encoding, resampler, top, spawn(resampler.rng, 1)[0], runner)
    return min(tester.of_independence(time).p_values.values())


def expected_seconds(encoding: Encoding) -> float:
    """Roughly, for the progress bar: the tests stop as soon as they find something."""
    values = encoding.rows.values
    n_responses = len(values) if encoding.dataset.target is None else 1
    most_rows = budgets.modelled_rows([1] * n_responses, n_ordered=0, has_target=False)
    n_rows = min(values.shape[1], most_rows)
    per_row = np.count_nonzero(values) / values.shape[1]
    fit = budgets.regression_charge(int(per_row * n_rows), n_rows)
    fits = min(3 * n_responses * fit, 2 * budgets.REGRESSIONS)  # Main effects are then selected.
    # Measurements have dense features, and several statistics.
    n_entries = budgets.ORDERED_FEATURES * np.count_nonzero(encoding.bins) * N_POLYNOMIALS
    dense = min(budgets.REGRESSIONS, n_responses * n_rows * float(n_entries) ** 2 / 2)
    return SECONDS_PER_CHARGED_ROW * (fits + dense + budgets.SAMPLED_SEARCH[0])


def _of_sample(
    encoding: Encoding, resampler: Resampler, top: int, rng: np.random.Generator, runner: Runner
) -> "_Tester":
    dataset, design = encoding.dataset, resampler.design
    rows = resampler.expanded(np.arange(len(dataset.counts)))
    if resampler.is_exchangeable or design.units is None:
        units = independent_units(len(rows), rng)
    else:
        units = dependent_units(dataset, design, rng).take(rows)
    return _Tester(encoding=encoding, rows=rows, units=units, top=top, runner=runner, rng=rng)


def exact_claims(encoding: Encoding, dependence: Claim, top: int, runner: Runner) -> Claims:
    """For a whole distribution, whose first order is known.

    Its rows are written out in proportion. Rounding is far less than the noise that the tests allow
    for, so they find only what is there.
    """
    counts, rng = encoding.dataset.counts, np.random.default_rng(0)
    n_rows = budgets.EXACT_ROWS
    rows = np.searchsorted(np.cumsum(counts / counts.sum()), (np.arange(n_rows) + 0.5) / n_rows)
    if len(counts) > n_rows:  # Even steps through a long list could keep time with its patterns.
        rows = rng.choice(len(counts), n_rows, p=counts / counts.sum())
    units = independent_units(n_rows, rng)
    tester = _Tester(
        encoding=encoding, rows=rows, units=units, top=top, runner=runner, rng=rng, is_exact=True
    )
    return tester.beyond_pairs(dependence)


@dataclass(frozen=True, kw_only=True)
class _Tester:
    encoding: Encoding
    rows: Ints  # the dataset's row behind each one that is written out
    units: Units
    top: int
    runner: Runner
    rng: np.random.Generator
    is_exact: bool = False

    @property
    def first(self) -> int:
        return first_order(self.encoding.dataset.target is not None)

    @lazy
    def _n_active(self) -> Ints:
        """By row: the variables outside their commonest state."""
        values = self.encoding.rows.values
        return count_active(values, len(values))[1][self.rows]

    def pooled_claims(self) -> Claims:
        """Pairs too weak to survive their own search may lie in a larger term that does.

        So its pairs are tested again, with the share of the level that the lower orders did not
        use. If main effects explain the term, it was no higher order, and they get the whole level.
        """
        tests = self.of_independence(None)
        dependence = self.dependence(tests)
        if dependence.order in (None, self.first):
            del tests  # Its residuals are as large as the next model's.
        claims = self.beyond_pairs(dependence)
        if (order := dependence.order) is None or order == self.first:
            return claims
        share = tests.share_from(order) if claims.beyond_pairs.order == order else 1
        pairs = {pair: p / share for pair, p in tests.pairs_in_best_term(order).items()}
        p_value = max(dependence.p_value, min(pairs.values()))
        if p_value >= LEVEL:
            return claims
        p_values = {order: min(p, p_value) for order, p in dependence.p_values.items()}
        carriers = {at for pair, p in pairs.items() if p < LEVEL for at in pair.variables}
        carriers &= {*tests.model.sample.sources}
        return replace(claims, dependence=self._claim(tests, p_values, carriers))

    def of_independence(self, time: Ints | None) -> OrderTests:
        return self._tests(self._model(time, has_main_effects=False), self._orders(False))

    def dependence(self, tests: OrderTests) -> Claim:
        carriers = set[int]()
        if (order := Claim(tests.p_values).order) is not None:
            carriers = spread_carriers(tests, order, tests.in_significant_terms(order))
        return self._claim(tests, tests.p_values, carriers)

    def beyond_pairs(self, dependence: Claim) -> Claims:
        if dependence.order is None or self.top == self.first:
            p_values = {order: p for order, p in dependence.p_values.items() if order > self.first}
            nothing = np.zeros(len(self.encoding.dataset.columns)) if p_values else None
            return Claims(dependence, Claim(p_values), nothing)
        start = max(self.first + 1, dependence.order)
        tests = self._tests(self._model(None, has_main_effects=True), range(start, self.top + 1))
        p_values = {order: dependence.at(order) for order in range(self.first + 1, start)}
        p_values |= {order: max(p, dependence.at(order)) for order, p in tests.p_values.items()}
        order = Claim(p_values).order
        missed = excess(tests, order or start, order is not None)
        claim = self._claim(tests, p_values, missed.carriers)
        if order is not None and tests.by_order[order].is_complete:
            claim = replace(claim, leads=tuple(tests.candidates(order)))
        return Claims(dependence, claim, missed.by_variable)

    def p_beyond_pairs_within(self, time: Ints, order: int, leads: Sequence[Term]) -> float:
        model = self._model(time, has_main_effects=True)
        share = order_shares(self._orders(True))[order]
        if (p_value := p_value_of_leads(model, leads, share)) < SMALLEST_SHOWN:
            return p_value
        return self._tests(model, range(order, order + 1)).p_values[order]

    def _model(self, time: Ints | None, *, has_main_effects: bool) -> LowerOrderModel:
        sample, runner, rng = self._sample(time, has_main_effects), self.runner, self.rng
        return LowerOrderModel(sample, has_main_effects=has_main_effects, runner=runner, rng=rng)

    def _orders(self, has_main_effects: bool) -> range:
        return range(self.first + has_main_effects, self.top + 1)

    def _tests(self, model: LowerOrderModel, tested: range) -> OrderTests:
        orders = self._orders(model.has_main_effects)
        return OrderTests(model, orders, tested, runner=self.runner, rng=self.rng)

    def _claim(self, tests: OrderTests, p_values: dict[int, float], carriers: set[int]) -> Claim:
        sampled = [order for order, test in tests.by_order.items() if not test.is_complete]
        n_rows = tests.model.sample.n_rows
        return Claim(
            p_values,
            frozenset(carriers),
            sampled_from=min(sampled, default=None),
            n_rows=n_rows if n_rows < len(self.rows) else None,
        )

    def _sample(self, time: Ints | None, has_main_effects: bool) -> Sample:
        """Any functions of independent columns are independent, so that test can read the bins."""
        encoding, dataset, rng = self.encoding, self.encoding.dataset, self.rng
        reads_values = (
            has_main_effects or bool(dataset.continuous_covariates)
        ) and not self.is_exact
        columns = (dataset if reads_values else encoding.binned).columns_and_target
        are_ordered = [
            reads_values and (column.is_ordered or n_bins > 0)
            for column, n_bins in zip(columns, encoding.bins, strict=True)
        ]
        n_rows = budgets.modelled_rows(
            [
                N_POLYNOMIALS if o else c.n_states - 1
                for c, o in zip(columns, are_ordered, strict=True)
            ],
            n_ordered=sum(are_ordered) * has_main_effects,
            has_target=dataset.target is not None,
        )
        kept = np.arange(len(self.rows)) if time is None else np.flatnonzero(time[self.rows] >= 0)
        if n_rows < len(kept):
            kept = np.sort(rng.choice(kept, n_rows, replace=False))
        if not any(are_ordered) and not dataset.continuous_covariates:
            # Loops over a row's features run far faster if they are as long as the row before's.
            kept = kept[np.argsort(self._n_active[kept], kind="stable")]
        rows = self.rows[kept]
        strata = dataset.strata[rows].astype(np.int64)
        if time is not None:
            strata = strata * (time.max() + 1) + time[rows]
        return Sample(
            tuple(as_variable(c, rows, o, rng) for c, o in zip(columns, are_ordered, strict=True)),
            has_target=dataset.target is not None,
            strata=np.unique(strata, return_inverse=True)[1],
            covariates=covariate_terms(dataset, rows, rng),
            units=self.units.take(kept),
        )
