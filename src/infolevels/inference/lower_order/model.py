"""The lower-order model of a whole table: a regression for each variable, or for the target.

Without main effects it is the model of independence, given any covariates. With them, and no
target, the regressions are the conditional distributions of the pairwise maximum-entropy model.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels._core.options import new_seed
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels.estimators import budgets
from infolevels.inference.lower_order.fitter import Fit, Fitter, room_for_features
from infolevels.inference.lower_order.near_copies import originals
from infolevels.inference.lower_order.regression import (
    ExponentialFamily,
)
from infolevels.inference.lower_order.sample import Sample
from infolevels.inference.lower_order.variables import Variable

# Where not all main effects can be fitted, they enter in this many rounds, at this p-value.
SELECTION_ROUNDS, ENTRY_LEVEL = 3, 0.01
# With no more strata than this, each has its own main effects even if those must then be selected.
FEW_STRATA = 4
VARYING_ROUNDS = 3  # With more strata, terms for main effects that vary enter in so many rounds.
MAX_KEPT_REFITS = 8  # A limit on memory. One that is dropped is fitted again, to the same result.
# With fewer values in a pass, threads would mostly wait for the interpreter's lock.
MIN_THREADED_VALUES = 20_000

Item = TypeVar("Item")
Found = TypeVar("Found")


class _Choice(NamedTuple):
    """What a later fit of the same response takes over."""

    predictors: Sequence[int]
    is_crossed: bool
    guess: Floats | None


class LowerOrderModel:
    def __init__(
        self, sample: Sample, *, has_main_effects: bool, runner: Runner, rng: np.random.Generator
    ) -> None:
        self.sample, self.has_main_effects, self._seed = sample, has_main_effects, new_seed(rng)
        self.originals: Ints = np.arange(len(sample.variables))
        if has_main_effects and not sample.has_target:
            self.originals = originals(sample.variables, rng)
        self._fitter = Fitter(sample, has_main_effects=has_main_effects, seed=self._seed)
        self._chosen: dict[int, _Choice] = {}
        self._runner, self._fits = runner, dict[int, Fit]()
        self._fill_gaps(rng)

    @lazy
    def fits(self) -> dict[int, Fit]:
        responses = self.sample.responses
        fits = self.for_each("Fitting lower orders", self.fit_of, responses)
        return dict(zip(responses, fits, strict=True))

    def for_each(
        self, label: str, function: Callable[[Item], Found], items: Sequence[Item]
    ) -> list[Found]:
        """For work that takes a few passes over the rows and their features."""
        n_rows, n_entries, runner = self.sample.n_rows, self._fitter.n_entries, self._runner
        if (n_rows + n_entries) * self._n_statistics < MIN_THREADED_VALUES:
            runner = runner.one_at_a_time()
        charge = self._n_statistics * budgets.regression_charge(n_entries, n_rows)
        work = Workload.charged(len(items), charge)
        parts = runner.map(label, lambda i, j: [*map(function, items[i:j])], work) if items else ()
        return [each for part in parts for each in part]

    @lazy
    def _n_statistics(self) -> float:
        return float(np.mean([*map(self._fitter.n_statistics, self.sample.responses)]))

    def fit_of(self, response: int) -> Fit:
        if response not in self._fits:
            fit = self._with_varying_slopes(response, self._fitted(response))
            self._fits.setdefault(response, fit)
        return self._fits[response]

    def possible_predictors(self, response: int) -> list[int]:
        """A variable is not predicted from its own copies, though they are from it."""
        sources = np.arange(len(self.sample.sources))
        return sources[(sources != response) & (self.originals[sources] != response)].tolist()

    def lacks(self, response: int, members: Sequence[int]) -> bool:
        """Whether some of these variables' main effects were not selected."""
        return self.has_main_effects and not {*members} <= {*self.fit_of(response).predictors}

    def including(self, response: int, members: Sequence[int]) -> Fit:
        """The response's fit, made again if it lacks these variables' main effects."""
        fit = self.fit_of(response)
        if not self.lacks(response, members):
            return fit
        return self._refit(response, tuple(sorted({*fit.predictors, *members})))

    @lazy
    def _refit(self) -> Callable[[int, tuple[int, ...]], Fit]:
        fitter, fits = self._fitter, self._fits  # Not `self`, which would then outlive its use.

        @lru_cache(MAX_KEPT_REFITS)
        def refit(response: int, predictors: tuple[int, ...]) -> Fit:
            fit = fits[response]
            return fitter.fit_on(response, predictors, fit.is_crossed, fit.varying, fit.as_guess)

        return refit

    def _with_varying_slopes(self, response: int, fit: Fit) -> Fit:
        if fit.is_crossed or self.sample.n_strata == 1 or not self.has_main_effects:
            return fit
        is_allowed = self._fitter.features_of(self.possible_predictors(response))
        for _ in range(VARYING_ROUNDS):
            residuals = fit.family.residuals[:, : fit.family.n_tested]
            if (missed := self._fitter.slope_scores.missed(residuals, is_allowed)) is None:
                break
            varying = missed.joined(fit.varying)
            fit = self._fitter.fit_on(response, fit.predictors, False, varying, fit.as_guess)
        return fit

    def _fill_gaps(self, rng: np.random.Generator) -> None:
        """By chained equations. A row that lacks a variable is pairwise only once that is drawn."""
        sample = self.sample
        shares = {at: 1 - v.is_present.mean() for at, v in enumerate(sample.variables)}
        gappy = [at for at, share in shares.items() if share]
        if not gappy or not (self._fitter.n_entries or sample.n_strata > 1):
            return
        # Each round leaves about the share of the error that gaps take of the worst triple.
        # That goes on until the error is as small as the noise.
        lost = 1 - np.prod(np.sort([1 - share for share in shares.values()])[:3])
        n_rounds = math.ceil(math.log(sample.n_rows) / -2 / math.log(min(lost, 0.9)))
        n_rounds = min(n_rounds, budgets.MAX_FILLING_ROUNDS) if self.has_main_effects else 1
        for rounds_left in range(n_rounds, 0, -1):
            for at in gappy:
                self._runner.advance("Filling gaps", 0)  # That is where a side lane can stop.
                fit = self._fitted(at, to_fill=True)
                if rounds_left <= 2:  # So little moves from here on that the choice stands.
                    self._chosen[at] = _Choice(fit.predictors, fit.is_crossed, fit.as_guess)
                variables = list(self.sample.variables)
                variables[at] = _redrawn(variables[at], fit.family, rng)
                self.sample = replace(self.sample, variables=tuple(variables))
                self._fitter = Fitter(
                    self.sample, has_main_effects=self.has_main_effects, seed=self._seed
                )

    def _fitted(self, response: int, *, to_fill: bool = False) -> Fit:
        if not self.has_main_effects:
            return self._fitter.fit_on(response, [], False)
        possible = self.possible_predictors(response)
        if to_fill:
            possible = [other for other in range(len(self.originals)) if other != response]
        if (last := self._chosen.get(response)) and {*last.predictors} <= {*possible}:
            return self._fitter.fit_on(
                response, last.predictors, last.is_crossed, guess=last.guess, is_rough=to_fill
            )
        is_possible = np.zeros(len(self.originals), bool)
        is_possible[possible] = True
        room = room_for_features(self.sample.variables[response], self.sample.units)
        n_strata = self.sample.n_strata
        starts = self._fitter.starts
        sizes, n_entries = np.diff(starts), np.diff(self._fitter.features.indptr[starts])
        is_crossed = 1 < n_strata <= max(FEW_STRATA, room / max(1, sizes[is_possible].sum()))
        # Each predictor's share of what the rows can bear, and of what the budget allows.
        costs = np.array(
            [sizes * n_strata**is_crossed / room, n_entries / self._most_entries(response)]
        )
        if costs[:, is_possible].sum(axis=1).max() <= 1:
            return self._fitter.fit_on(response, possible, is_crossed, is_rough=to_fill)

        chosen: list[int] = []
        fit = self._fitter.fit_on(response, chosen, is_crossed)
        for rounds_left in range(SELECTION_ROUNDS, 0, -1):
            p_values = self._fitter.entry_p_values(fit.family.residuals[:, : fit.family.n_tested])
            is_waiting = is_possible & (p_values < math.log(ENTRY_LEVEL))
            is_waiting[chosen] = False
            waiting = sorted(np.flatnonzero(is_waiting).tolist(), key=p_values.__getitem__)
            spare = 1 - costs[:, chosen].sum(axis=1, keepdims=True)
            used = np.cumsum(costs[:, waiting], axis=1)
            # The best always enters if it can. The rest share the room with later rounds.
            fits = (used <= spare / np.where(np.arange(len(waiting)), rounds_left, 1)).all(axis=0)
            if not fits.any():
                if chosen and not to_fill:
                    fit = self._fitter.fit_on(response, chosen, is_crossed, guess=fit.as_guess)
                break
            chosen = sorted(chosen + waiting[: fits.sum()])
            is_rough = to_fill or rounds_left > 1
            fit = self._fitter.fit_on(response, chosen, is_crossed, None, fit.as_guess, is_rough)
        return fit

    def _most_entries(self, response: int) -> float:
        sample = self.sample
        n_statistics = self._fitter.n_statistics(response)
        return budgets.regression_entries(sample.n_rows, len(sample.responses), n_statistics)


def _redrawn(variable: Variable, fit: ExponentialFamily, rng: np.random.Generator) -> Variable:
    """Each gap gets a state from the model, and then the value of some row in that state."""
    if fit.sharp_means is not None:  # That model is blurred, so take the row predicted most alike.
        donors = np.flatnonzero(fit.counts)
        donors = donors[np.argsort(fit.sharp_means[donors], kind="stable")]
        means, wanted = fit.sharp_means[donors], fit.sharp_means[~variable.is_present]
        first, end = (np.searchsorted(means, wanted, side) for side in ("left", "right"))
        reach = 2 * (end == first)  # Any of those that tie, or else of the nearest four.
        places = rng.integers(first - reach, end + reach)
        return variable.filled(variable.codes[donors[places.clip(0, len(donors) - 1)]])
    probabilities = fit.distribution().probabilities[:, ~variable.is_present]
    drawn = np.sum(probabilities.cumsum(axis=0)[:-1] < rng.random(probabilities.shape[1]), axis=0)
    donors = np.flatnonzero(fit.counts)
    donors = donors[np.argsort(fit.response.states[donors], kind="stable")]
    bounds = np.searchsorted(fit.response.states[donors], np.arange(len(probabilities) + 1))
    places = bounds[drawn] + (rng.random(len(drawn)) * np.diff(bounds)[drawn]).astype(int)
    return variable.filled(variable.codes[donors[places.clip(max=len(donors) - 1)]])
