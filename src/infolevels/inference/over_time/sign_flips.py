"""The evidence for each subset at each time, and the same with each trial's sign flipped.

A *score* is a product of one contrast from each column of a subset, and of the target. Its sum over
the trials has mean 0 if those columns are independent, whatever larger subsets do. A trial keeps
one sign at all times, so the flips keep its own length, gaps and autocorrelation: unlike a
permutation, they do not need trials to be alike. See Hemerik, Goeman and Finos, "Robust Testing in
Generalized Linear Models by Sign Flipping Score Contributions".
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels.inference.over_time.clusters import Family, RunningMass
from infolevels.inference.over_time.contrasts import (
    NEGLIGIBLE,
    Contrasts,
    Slice,
    indicators,
    less,
    standardised,
)
from infolevels.inference.significance import LEVEL

# So many scores' flipped sums stay in the cache.
SCORES_AT_ONCE = 256
# For the progress bar: one score, in one row, under one flip.
SECONDS_PER_PRODUCT = 6e-11
# The chi-squared value at which a time joins a cluster, by degrees of freedom.
_FREEDOMS = np.geomspace(1, 1e6, 200)
_THRESHOLDS = special.chdtri(_FREEDOMS, LEVEL)


@dataclass(frozen=True)
class Search:
    """The subsets of one order."""

    order: int
    subsets: Ints
    widths: Ints  # how many of each column's contrasts are used
    share: float  # of the level
    is_summed: bool = False  # Whether their sum is tested too, for many weak effects.
    n_strata: int = 1  # If more, each has its own scores, so opposite effects cannot cancel.


class Scores(NamedTuple):
    """At one time, scaled so that independent columns give sums of variance 1 at most."""

    sums: Floats
    by_unit: Floats  # [score, unit]
    freedom: Floats  # by subset: the total of those variances


class SignFlips:
    def __init__(
        self, contrasts: Contrasts, slices: list[Slice], blocks: Ints | None, signs: Floats
    ) -> None:
        """`signs[unit, flip]` are for the `blocks` of trials or, if there are none, the trials."""
        self._contrasts, self._slices, self._signs = contrasts, slices, signs.astype(np.float32)
        self._values = [piece.values.astype(np.float32) for piece in slices]
        self._variances = [_mean_squares(piece, contrasts.widths) for piece in slices]
        self._members = None
        if blocks is not None:
            units = np.arange(len(signs))
            self._members = [(blocks[s.trials, None] == units).astype(np.float32) for s in slices]
        self._leverages = [_leverage_factors(piece, blocks) for piece in slices]

    def seconds(self, search: Search) -> float:
        n_rows = len(self._slices) * len(self._signs)
        return SECONDS_PER_PRODUCT * self._sizes(search).sum() * n_rows * self._signs.shape[1]

    def families(self, search: Search, runner: Runner) -> list[Family]:
        """That of the single subsets, and any of their sum."""
        sizes = self._sizes(search)
        chunks = []
        for size in np.unique(sizes):
            alike = search.subsets[sizes == size]
            n_chunks = -(-len(alike) * size // SCORES_AT_ONCE)
            chunks += np.array_split(alike, min(len(alike), n_chunks))
        parts = runner.map(
            f"Testing order {search.order}",
            lambda start, stop: [self._of_chunk(search, chunk) for chunk in chunks[start:stop]],
            Workload(len(chunks), self.seconds(search)),
        )
        excesses, largest = [], np.zeros(self._signs.shape[1])
        totals = np.zeros((2 + len(largest), self._contrasts.trials.n_times))
        for part in parts:
            for excess, masses, sums in part:
                excesses.append(excess)
                largest, totals = np.maximum(largest, masses), totals + sums
        share = search.share / (1 + search.is_summed)
        found = [Family(search.order, share, np.vstack(excesses), largest, np.vstack(chunks))]
        if search.is_summed:
            # Where rare states happen not to meet, the flips vary far less than the table could.
            tables, least = totals[:-1], np.sqrt(totals[-1]) + NEGLIGIBLE
            z_scores = (tables - tables.mean(axis=0)) / np.maximum(tables.std(axis=0), least)
            excess = np.maximum(z_scores + special.ndtri(LEVEL), 0)
            found.append(Family(search.order, share, excess[:1], RunningMass.of(excess[1:]), None))
        return found

    def _sizes(self, search: Search) -> Ints:
        """How many scores each subset has."""
        n_each = self._contrasts.target_width * search.n_strata
        return search.widths[search.subsets].prod(axis=1) * n_each

    def _of_chunk(self, search: Search, subsets: Ints) -> tuple[Floats, Floats, Floats]:
        """Subsets with equally many scores.

        Returns their excess over the threshold by [subset, time], each flip's largest cluster mass,
        and the sum of all squared scores by [table, time], with the observed table first. A last
        row has that sum's variance, were all the columns independent.
        """
        n_times, n_flips = self._contrasts.trials.n_times, self._signs.shape[1]
        factors = _factors(self._contrasts.starts[subsets], search.widths[subsets])
        excess = np.zeros((len(subsets), n_times))
        totals = np.zeros((2 + n_flips, n_times))
        running = RunningMass((len(subsets), n_flips))
        scored: Iterable[Scores] = (
            self._scores(place, search, subsets, factors) for place in range(len(self._slices))
        )
        inflation = 1.0
        if self._members is not None:
            scored = list(scored)
            inflation = _serial_inflation(np.concatenate([scores.by_unit for scores in scored]))
        for place, (observed, by_unit, freedom) in enumerate(scored):
            piece = self._slices[place]
            if place and piece.time != self._slices[place - 1].time + 1:
                running.interrupt()
            signs = self._signs if self._members is not None else self._signs[piece.trials]
            # Coincidences of rare states have a heavier tail than their variance says. This is the
            # scale of Bernstein's inequality, which allows for that, and no flip changes it.
            scales = 1 + np.maximum(np.einsum("ij,ij->i", by_unit, by_unit) - 1, 0) / 3
            if inflation > 1:  # Of the noise alone, or no true effect could outgrow its own flips.
                by_unit = by_unit + (inflation**0.5 - 1) * (by_unit - by_unit.mean(axis=1)[:, None])
            flipped = (by_unit / np.sqrt(scales)[:, None]) @ signs
            flipped *= flipped
            if search.is_summed:
                variance = 2 * freedom @ np.minimum(freedom, 1)
                totals[:, piece.time] = np.hstack([observed @ observed, scales @ flipped, variance])
            thresholds = np.interp(freedom, _FREEDOMS, _THRESHOLDS).astype(np.float32)
            statistics = (observed**2 / scales).reshape(len(subsets), -1).sum(axis=1)
            excess[:, piece.time] = np.maximum(statistics - thresholds, 0)
            if len(flipped) > len(subsets):
                flipped = flipped.reshape(len(subsets), -1, n_flips).sum(axis=1)
            flipped -= thresholds[:, None]
            running.add(flipped)
        return excess, running.largest.max(axis=0), totals

    def _scores(self, place: int, search: Search, subsets: Ints, factors: Ints) -> Scores:
        piece, values = self._slices[place], self._values[place]
        n_rows = len(piece.trials)
        scores = values[factors[0]]
        for factor in factors[1:]:
            scores *= values[factor]
        complete: np.ndarray = np.ones((1, n_rows), np.float32)
        if piece.present is not None:
            complete = np.asarray(piece.present[subsets].all(axis=1), np.float32)
            complete = np.repeat(complete, len(scores) // len(subsets), axis=0)
        n_complete = np.maximum(complete.sum(axis=1), 1)
        own = self._variances[place]
        variances = own[factors].prod(axis=0)
        if self._contrasts.has_target:
            if len(factors) > 1:  # The sources may depend on each other, so centre their product.
                scores -= complete * (scores.sum(axis=1) / n_complete)[:, None]
                centred = less(scores, piece.nuisance.astype(np.float32)) * complete
                scores = standardised(centred, n_complete)
                variances = np.einsum("ij,ij->i", scores, scores) / n_complete
            target = slice(self._contrasts.starts[-1], None)
            scores = scores[:, None] * values[target]
            variances = variances * own[target].sum()
        scores = scores.reshape(len(variances), -1, n_rows)
        if search.n_strata > 1:
            strata = indicators(piece.strata).astype(np.float32)
            strata = np.pad(strata, [(0, search.n_strata - len(strata)), (0, 0)])
            sizes = np.maximum(complete @ strata.T, 1)[:, None, :, None]
            scores = scores[:, :, None] * strata / np.sqrt(sizes)
            variances = variances * np.count_nonzero(strata.any(axis=1))
        else:
            scores /= np.sqrt(n_complete)[:, None, None]
        scores = scores.reshape(-1, n_rows)
        observed = scores.sum(axis=1)
        if self._contrasts.has_target or len(factors) == 2:
            scores *= self._leverages[place]
        by_unit = scores if self._members is None else scores @ self._members[place]
        return Scores(observed, by_unit, variances.reshape(len(subsets), -1).sum(axis=1))


def _factors(starts: Ints, widths: Ints) -> Ints:
    """By [place, score]: every choice of one contrast for each place in each subset."""
    strides = np.cumprod(widths, axis=1) // widths
    choices = np.arange(widths[0].prod())[:, None] // strides[:, None] % widths[:, None]
    return (starts[:, None] + choices).reshape(-1, widths.shape[1]).T


def _mean_squares(piece: Slice, widths: Ints) -> Floats:
    """Of each contrast, outside its gaps."""
    if piece.present is None:
        return np.mean(piece.values**2, axis=1)
    return np.sum(piece.values**2, axis=1) / np.repeat(piece.present.sum(axis=1), widths).clip(1)


def _leverage_factors(piece: Slice, blocks: Ints | None) -> Floats:
    """Residuals are negatively correlated, so a product of two varies more than its flips would.

    With M the matrix that makes residuals, the sum's variance is Σ M_ii and the flips' is Σ M_ij²
    over the pairs in one unit. With trials as the units, their ratio is 1 / (1 - leverage).
    """
    leverages = np.sum(piece.nuisance**2, axis=0)
    within = leverages**2
    if blocks is not None:
        for members in indicators(blocks[piece.trials]).astype(bool):
            basis = piece.nuisance[:, members]
            within[members] = np.sum((basis.T @ basis) ** 2, axis=0)
    ratios = (1 - leverages) / np.maximum(1 - 2 * leverages + within, NEGLIGIBLE)
    return np.sqrt(ratios.clip(0)).astype(np.float32)


def _serial_inflation(by_block: Floats) -> float:
    """The variance of a sum over blocks, relative to what independent blocks would give.

    Trials that are alike over a short range still join neighbouring blocks. The correlation comes
    from von Neumann's ratio, which a true effect does not change, pooled over scores and times.
    """
    variance = by_block.var(axis=1, ddof=1).sum()
    steps = np.mean(np.diff(by_block, axis=1) ** 2, axis=1).sum() / 2
    if variance < NEGLIGIBLE:
        return 1.0
    return float(1 + 2 * max(0, 1 - steps / variance))
