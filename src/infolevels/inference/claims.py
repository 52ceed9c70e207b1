"""What a table shows about orders: the first with dependence, and the first that pairs miss."""

from dataclasses import dataclass, field

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.options import spawn
from infolevels._core.runner import Runner
from infolevels.estimators import budgets
from infolevels.estimators.encoding import Encoding
from infolevels.estimators.identities import first_order
from infolevels.inference.locking import is_locked, time_in_trial
from infolevels.inference.lower_order.model import LowerOrderModel
from infolevels.inference.lower_order.sample import Sample, as_variable
from infolevels.inference.lower_order.variables import N_POLYNOMIALS
from infolevels.inference.order_tests.excess import excess, spread_carriers
from infolevels.inference.order_tests.orders import OrderTests
from infolevels.inference.resampler import Resampler
from infolevels.inference.significance import LEVEL
from infolevels.inference.units import dependent_units, independent_units


@dataclass(frozen=True)
class Claim:
    """The default is one that was not tested."""

    p_values: dict[int, float] = field(default_factory=dict)  # by order; they never rise
    carriers: frozenset[int] = frozenset()
    searched_in_full: int = 0  # Up to this order, no subset was left out.
    n_rows: int | None = None  # if not all were used

    @property
    def order(self) -> int | None:
        return next((order for order, p in self.p_values.items() if p < LEVEL), None)

    @property
    def p_value(self) -> float:
        """At that order, or the least."""
        return self.at(self.order or max(self.p_values, default=0))

    def at(self, order: int) -> float:
        """Evidence at one order is evidence at all above it."""
        lower = [p for tested, p in self.p_values.items() if tested <= order]
        return min(lower) if lower and (order in self.p_values or min(lower) < LEVEL) else np.nan


@dataclass(frozen=True)
class Claims:
    dependence: Claim = Claim()
    beyond_pairs: Claim = Claim()
    excess: Floats | None = None  # by variable, in nats
    p_beyond_locking: float | None = None


def find_claims(encoding: Encoding, resampler: Resampler, top: int, runner: Runner) -> Claims:
    """Up to order `top`, for columns that are counted."""
    tester = _Tester(encoding, resampler, top, runner)
    pooled = dependence = tester.dependence()
    if resampler.null.name == "trials":
        dependence = tester.dependence(within_time=True)
    if pooled.order is None or top == tester.first:
        # What no dependence at all explains, pairs explain too.
        p_values = {order: p for order, p in pooled.p_values.items() if order > tester.first}
        return Claims(dependence, Claim(p_values), np.zeros(len(encoding.dataset.columns)))
    return Claims(dependence, *tester.beyond_pairs(pooled))


class _Tester:
    def __init__(self, encoding: Encoding, resampler: Resampler, top: int, runner: Runner) -> None:
        self._encoding, self._top, self._runner = encoding, top, runner
        dataset, (self._rng,) = encoding.dataset, spawn(resampler.rng, 1)
        self.first = first_order(dataset.target is not None)
        self._rows = resampler.expanded(np.arange(len(dataset.counts)))
        if resampler.is_exchangeable or resampler.design.units is None:
            self._units = independent_units(len(self._rows), self._rng)
        else:
            self._units = dependent_units(dataset, resampler.design, self._rng).take(self._rows)
        self._groups = resampler.design.groups
        self._time = time_in_trial(dataset, resampler.design, resampler.null.name == "trials")

    def dependence(self, *, within_time: bool = False) -> Claim:
        sample, rows = self._sample(has_main_effects=False)
        if within_time and self._time is not None:
            sample = sample.within(self._time[rows])
        tests = self._tests(sample, has_main_effects=False)
        claim = Claim(tests.p_values)
        carriers = set[int]()
        if claim.order is not None:
            in_terms = {at for term in tests.significant_terms(claim.order) for at in term.variables}
            carriers = spread_carriers(tests, claim.order, in_terms)
        return self._claim(tests, claim.p_values, carriers)

    def beyond_pairs(self, dependence: Claim) -> tuple[Claim, Floats, float | None]:
        """An order with no dependence has none beyond pairs, so its p-value is at least that one."""
        sample, rows = self._sample(has_main_effects=True)
        start = max(self.first + 1, dependence.order or 0)
        tests = self._tests(sample, has_main_effects=True, start=start)
        p_values = {order: dependence.at(order) for order in range(self.first + 1, start)}
        p_values |= {order: max(p, dependence.at(order)) for order, p in tests.p_values.items()}
        order = Claim(p_values).order
        missed = excess(tests, order or start, order is not None, self._runner)
        claim = self._claim(tests, p_values, missed.carriers)
        if order is None or self._time is None or self._groups is None:
            return claim, missed.by_variable, None
        if not is_locked(self._encoding.dataset, self._time, self._groups):
            return claim, missed.by_variable, claim.p_value
        del tests  # Its residuals may be large.
        locked = sample.within(self._time[rows])
        again = self._tests(locked, has_main_effects=True, start=order, stop=order)
        return claim, missed.by_variable, max(claim.p_value, again.p_values[order])

    def _tests(
        self, sample: Sample, *, has_main_effects: bool, start: int = 0, stop: int = 0
    ) -> OrderTests:
        runner, rng = self._runner, self._rng
        model = LowerOrderModel(sample, has_main_effects=has_main_effects, runner=runner, rng=rng)
        orders = range(self.first + has_main_effects, self._top + 1)
        tested = range(start or orders.start, (stop or self._top) + 1)
        return OrderTests(model, orders, tested, runner=runner, rng=rng)

    def _claim(self, tests: OrderTests, p_values: dict[int, float], carriers: set[int]) -> Claim:
        sampled = [order for order, test in tests.by_order.items() if not test.is_complete]
        n_rows = tests.model.sample.n_rows
        return Claim(
            p_values,
            frozenset(carriers),
            searched_in_full=min(sampled, default=max(tests.by_order) + 1) - 1,
            n_rows=n_rows if n_rows < len(self._rows) else None,
        )

    def _sample(self, *, has_main_effects: bool) -> tuple[Sample, Ints]:
        """And the dataset's row behind each of its rows.

        Any function of independent columns is independent, so that test can read the bins.
        """
        encoding, dataset, rng = self._encoding, self._encoding.dataset, self._rng
        needs_values = has_main_effects or bool(dataset.continuous_covariates)
        columns = (dataset if needs_values else encoding.binned).columns_and_target
        are_ordered = [
            needs_values and (column.is_ordered or n_bins > 0)
            for column, n_bins in zip(columns, encoding.bins, strict=True)
        ]
        n_rows = budgets.modelled_rows(
            [N_POLYNOMIALS if o else c.n_states - 1 for c, o in zip(columns, are_ordered, strict=True)],
            n_ordered=sum(are_ordered) * has_main_effects,
            has_target=dataset.target is not None,
        )
        kept = np.arange(len(self._rows))
        if n_rows < len(kept):
            kept = np.sort(rng.choice(kept, n_rows, replace=False))
        rows = self._rows[kept]
        sample = Sample(
            tuple(as_variable(c, rows, o, rng) for c, o in zip(columns, are_ordered, strict=True)),
            has_target=dataset.target is not None,
            strata=np.unique(dataset.strata[rows], return_inverse=True)[1],
            covariates=tuple(as_variable(c, rows, True, rng) for c in dataset.continuous_covariates),
            units=self._units.take(kept),
        )
        return sample, rows
