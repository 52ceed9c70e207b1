"""Which cells to hide, and with what chance, so that complete rows are a fair sample.

A value whose chance of being present was p is kept with chance c / p, for one level c. This is
inverse probability weighting by rejection. It leaves plain rows, so every estimator, interval and
test applies as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels.data.columns import GAP, Column
from infolevels.inference.gaps.level import even_level, fewest_values, is_uneven
from infolevels.inference.gaps.presence import Predictors, Presence
from infolevels.inference.gaps.screening import FALSE_ALARM_RATE, Candidates

# Gaps that correlate by r make a class with chance p too common, in the rows that have both
# columns, by a share r (1 - p) / p. Below this r, hiding them together costs more than it mends.
MIN_SHARED_GAPS = 0.1


@dataclass(frozen=True)
class Uneven:
    """One set of gaps that is predicted, and what to do about it. Columns are given by place."""

    columns: list[int]  # One, or all with gaps if only complete rows count.
    predictors: list[int]
    keep: Floats | None = None  # Each value's own chance of staying. None leaves the gaps alone.
    # A value also goes where one of these columns has none, or has lost it.
    needs: list[int] = field(default_factory=list)
    fewest_values: float = 0.0
    share_beyond_reach: float = 0.0
    singled_out: list[int] = field(default_factory=list)  # Of several, those uneven by themselves.

    def left_alone(self) -> "Uneven":
        return replace(self, keep=None, needs=[], share_beyond_reach=1.0)


class Planner:
    def __init__(self, columns: Sequence[Column], counts: Ints, units: Ints | None) -> None:
        self._columns, self._counts = columns, counts
        self._predictors = Predictors(columns, counts, units)
        self._everywhere = np.ones(len(counts), bool)

    def for_rows(
        self, gappy: list[int], candidates: Candidates, alone: list[Uneven]
    ) -> list[Uneven]:
        """One chance for a row to be complete, which costs fewer rows than one for each column."""
        complete = self._present(gappy)
        presence = self._predictors.presence(complete, candidates, self._everywhere)
        if not is_uneven(presence.chances, presence.weights):
            return []
        return [replace(self._uneven(gappy, presence), singled_out=[u.columns[0] for u in alone])]

    def for_columns(self, screened: dict[int, Candidates]) -> list[Uneven]:
        found: dict[int, Uneven] = {}
        residuals: dict[int, Floats] = {}  # of the evened columns, with length 1
        presences, allowed = self._one_way(screened)
        for place in sorted(presences, key=lambda place: self._columns[place].n_gaps):
            presence = presences[place]
            own = np.sqrt(presence.weights) * (self._present([place]) - presence.chances)
            own /= max(float(np.linalg.norm(own)), 1.0)
            found[place] = self._uneven([place], presence)
            if found[place].keep is None:
                continue
            if (leader := self._sharing_gaps(own, residuals)) is not None:
                found[place] = self._following(leader, found[place], allowed[place])
            residuals[place] = own
        return self._affordable(found)

    def affordable_for_rows(self, gappy: list[int], found: list[Uneven]) -> list[Uneven]:
        """The same, unless the columns' losses together leave too few complete rows."""
        complete = self._counts * self._present(gappy)
        kept = np.prod([complete, *(u.keep for u in found if u.keep is not None)], axis=0).sum()
        if kept >= min(complete.sum() / 2, fewest_values(complete.sum())):
            return found
        return [uneven.left_alone() for uneven in found]

    def _one_way(
        self, screened: dict[int, Candidates]
    ) -> tuple[dict[int, Presence], dict[int, Candidates]]:
        """The uneven ones, and their candidates. Of two that predict each other, the stronger.

        If y goes missing where x is seen to be 1, the rows that have y make x's gaps look
        predicted too. To even both would bring the bias back.
        """

        def uneven(place: int, candidates: Candidates) -> Presence | None:
            fitted = self._predictors.presence(self._present([place]), candidates, self._everywhere)
            return fitted if is_uneven(fitted.chances, fitted.weights) else None

        found = {place: p for place, some in screened.items() if (p := uneven(place, some))}
        kept: dict[int, Presence] = {}
        allowed = {}
        for place in sorted(found, key=lambda place: -found[place].strength):
            predicted = {other for other, p in kept.items() if place in p.predictors}
            allowed[place] = screened[place].without(predicted)
            if predicted.isdisjoint(found[place].predictors):
                kept[place] = found[place]
            elif refitted := uneven(place, allowed[place]):
                kept[place] = refitted
        return kept, allowed

    def _uneven(self, columns: list[int], presence: Presence) -> Uneven:
        present = self._present(columns)
        n_values = float(presence.weights @ present)
        level = even_level(presence, n_values)
        uneven = Uneven(columns, presence.predictors, share_beyond_reach=level.share_beyond_reach)
        if level.chance is None:
            return uneven
        # Where a predictor is missing, the chance may depend on its unseen value, so those rows go
        # too. If they hold most of the values they stay, which assumes that it does not.
        gappy = [place for place in presence.predictors if self._columns[place].n_gaps]
        keep = level.chance / presence.chances.clip(level.chance)
        return replace(
            uneven,
            keep=np.where(presence.weights > 0, keep, 1),
            needs=gappy if 2 * n_values >= self._counts @ present else [],
            fewest_values=level.fewest_values,
        )

    def _sharing_gaps(self, own: Floats, residuals: dict[int, Floats]) -> int | None:
        """The column whose gaps coincide most with these, beyond what their predictors explain."""
        if not residuals:
            return None
        correlation, place = max((float(own @ other), at) for at, other in residuals.items())
        by_chance = -special.ndtri(FALSE_ALARM_RATE / len(residuals)) / self._counts.sum() ** 0.5
        return place if correlation > max(MIN_SHARED_GAPS, by_chance) else None

    def _following(self, leader: int, alone: Uneven, candidates: Candidates) -> Uneven:
        """Evened among the leader's values. Evened apart, shared gaps would be mended twice."""
        rows = self._present([leader])
        presence = self._predictors.presence(self._present(alone.columns), candidates, rows)
        within = self._uneven(alone.columns, presence)
        return replace(
            alone,
            keep=np.ones(len(rows)) if within.keep is None else within.keep,
            needs=[leader, *within.needs],
        )

    def _affordable(self, found: dict[int, Uneven]) -> list[Uneven]:
        """Each with all that it needs, however indirectly, unless that leaves too few values."""
        keeps = {place: u.keep for place, u in found.items() if u.keep is not None}
        planned = []
        for place, uneven in found.items():
            chain = [place]
            for needed in chain:
                chain += (
                    [i for i in found[needed].needs if i not in chain] if needed in found else []
                )
            kept = self._counts * self._present(chain)
            n_kept = np.prod([kept, *(keeps[i] for i in chain if i in keeps)], axis=0).sum()
            is_affordable = n_kept >= uneven.fewest_values * (len(chain) > 1)
            planned.append(
                replace(uneven, needs=chain[1:]) if is_affordable else uneven.left_alone()
            )
        return planned

    def _present(self, places: list[int]) -> Flags:
        return np.all([self._columns[place].codes != GAP for place in places], axis=0)
