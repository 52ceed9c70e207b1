"""Each row's chance of having a value, by logistic regression on the columns that predict that.

Terms are added one at a time while they are significant: a label's classes; a measurement's line,
parabola or step; or the products of two columns. Only rows that have every chosen predictor count.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import special

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels.data.columns import GAP, Column
from infolevels.data.scores import ranks, reals
from infolevels.inference.gaps.logistic import Logistic, fit
from infolevels.inference.gaps.screening import MAX_LABELS, Candidates, classes, is_ordered
from infolevels.inference.significance import LEVEL

# These bound the work: the terms of a model, and the features of a product.
MAX_TERMS, MAX_PRODUCT_FEATURES = 16, MAX_LABELS


@dataclass(frozen=True)
class Presence:
    predictors: list[int]  # their places among the columns
    chances: Floats
    weights: Floats  # the rows' counts, or 0 where the chance is not known
    extremes: Floats  # each row's largest squared normal score, among ordered predictors

    @property
    def strength(self) -> float:
        """About Pearson's statistic for the predictors."""
        mean = np.average(self.chances, weights=self.weights)
        return float(self.weights @ (self.chances - mean) ** 2 / (mean * (1 - mean)))


@dataclass(frozen=True)
class Term:
    columns: tuple[int, ...]
    features: Floats  # by [feature, row]
    n_searched: float = 1  # how many independent tests it is the best of


class Predictors:
    """A table's columns as features. `units` are its independent stretches or groups, if any."""

    def __init__(self, columns: Sequence[Column], counts: Ints, units: Ints | None) -> None:
        self._columns, self._counts, self._units = columns, counts, units

    def presence(self, present: Flags, candidates: Candidates, rows: Flags) -> Presence:
        """Among some `rows`. It has no predictors if none is significant."""
        model = fit(np.ones((1, len(present))), present, self._counts * rows.astype(float))
        places = list(dict.fromkeys([*candidates.columns, *(candidates.pair or ())]))
        plain = {place: self._plain(place) for place in places}
        chosen: dict[int, list[Floats]] = {}  # with the features that each has by itself
        for _ in range(MAX_TERMS if places else 0):
            terms = list(self._terms(model, plain, chosen, candidates.pair))
            # A new predictor was picked from the whole table. A new shape is one of a few.
            levels = [
                LEVEL / len(terms) if chosen.keys() >= set(term.columns) else candidates.level
                for term in terms
            ]
            if (added := self._best_addition(model, terms, levels)) is None:
                break
            term, model = added
            for place in term.columns:
                chosen.setdefault(place, [])
            if len(term.columns) == 1:
                chosen[term.columns[0]] += list(term.features)
        squares = [plain[place][0] ** 2 for place in chosen if is_ordered(self._columns[place])]
        extremes = np.max([np.zeros(len(present)), *squares], axis=0)
        return Presence(list(chosen), model.chances, model.weights, extremes)

    def _best_addition(
        self, model: Logistic, terms: list[Term], levels: list[float]
    ) -> tuple[Term, Logistic] | None:
        """Scores choose it. The likelihood ratio confirms it, since its tail is truer."""
        tested = []
        for term, level in zip(terms, levels, strict=True):
            known = np.all([self._columns[place].codes != GAP for place in term.columns], axis=0)
            # Predictors already in the model are not given up on most rows for a weaker one.
            if (
                len(model.features) > 1
                and 2 * model.weights @ (known & model.outcomes) < model.weights @ model.outcomes
            ):
                continue
            statistic, freedom, effect = model.on(known).score_test(term.features, self._units)
            if freedom and self._p_value(statistic / effect, freedom) * term.n_searched < level:
                # The Schwarz criterion, which goes on ranking where p-values underflow.
                merit = statistic - freedom * np.log(self._counts.sum()) - np.log(term.n_searched)
                tested.append((merit, term, level, known, freedom, effect))
        # Large scores are rough, so the best few are fitted. An exact term leaves none to follow.
        fitted = []
        for _, term, level, known, freedom, effect in sorted(tested, key=lambda test: -test[0])[:3]:
            weights = model.weights * known
            before = model if known.all() else fit(model.features, model.outcomes, weights)
            after = fit(
                np.vstack([model.features, term.features]), model.outcomes, weights, before.slopes
            )
            statistic = max(0, 2 * (after.log_likelihood - before.log_likelihood))
            if self._p_value(statistic / effect, freedom) * term.n_searched < level:
                merit = statistic - freedom * np.log(self._counts.sum()) - np.log(term.n_searched)
                fitted.append((merit, term, after))
        return max(fitted, key=lambda test: test[0])[1:] if fitted else None

    def _p_value(self, statistic: float, freedom: int) -> float:
        if self._units is None:
            return float(special.chdtrc(freedom, statistic))
        return float(special.fdtrc(freedom, self._units.max(), statistic / freedom))

    def _terms(
        self,
        model: Logistic,
        plain: dict[int, Floats],
        chosen: dict[int, list[Floats]],
        pair: tuple[int, int] | None,
    ) -> Iterator[Term]:
        bases = dict(plain)
        for place, features in plain.items():
            if not is_ordered(self._columns[place]):
                yield from [] if chosen.get(place) else [Term((place,), features)]
                continue
            scores, values, upper_half = features
            for shape in ([scores], [values], [scores, scores**2]):
                yield Term((place,), np.array(shape))
            yield self._best_step(model, place)
            bases[place] = np.array(chosen.get(place) or [scores, upper_half])
        for both in combinations(bases, 2):
            first, second = (np.vstack([model.features[0], bases[place]]) for place in both)
            is_wanted = not chosen.keys().isdisjoint(both) or set(both) == set(pair or ())
            if is_wanted and len(first) * len(second) <= MAX_PRODUCT_FEATURES:
                yield Term(both, (first[:, None] * second).reshape(-1, first.shape[1])[1:])

    def _plain(self, place: int) -> Floats:
        """A label's classes, or a measurement's normal scores, values and upper half."""
        column = self._columns[place]
        if not is_ordered(column):
            labels = classes(column)
            return (labels == np.arange(1, labels.max() + 1)[:, None]).astype(float)
        order = ranks(column)
        masses = np.bincount(order[order != GAP], self._counts[order != GAP])
        middles = special.ndtri((np.cumsum(masses) - masses / 2) / masses.sum())
        scores, values = np.append(middles, 0)[order], reals(column)
        values[~np.isfinite(values)] = np.nan
        values /= np.nanmax(np.abs(values))  # Squares of very large values would overflow.
        values = np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values))
        return np.array([scores, values, scores > 0])

    def _best_step(self, model: Logistic, place: int) -> Term:
        """At the value that best parts the residuals, as in a rule such as "adults only"."""
        order = ranks(self._columns[place])
        residuals, variances = (
            np.cumsum(np.bincount(order + 1, by_row)[1:])
            for by_row in (model.residuals, model.variances)
        )
        shares = variances / max(variances[-1], 1e-300)
        # One is added so that a few rows at either end cannot win by having no variance.
        merits = (residuals - shares * residuals[-1]) ** 2 / (variances * (1 - shares) + 1)
        # The standardised sums are an Ornstein-Uhlenbeck process over a span of 2 ln n, so their
        # largest exceeds z about z² ln n times as often as any one does. Here z is near 3.
        n_searched = min(len(merits), 9 * np.log(len(merits)))
        return Term((place,), (order > merits.argmax())[None].astype(float), n_searched)
