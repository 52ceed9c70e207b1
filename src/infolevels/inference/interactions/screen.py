"""The arrays that `_kernels/interaction_screen.py` reads, for one response."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints, Words, aligned
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels.interaction_screen import STRIP, Planes, Scratch, new_scratch, screen_strip
from infolevels._kernels.popcount import LANES
from infolevels.data.columns import GAP
from infolevels.estimators import budgets
from infolevels.inference.interactions.classes import like_rows
from infolevels.inference.interactions.fitted import Residuals
from infolevels.inference.lower_order.design_matrix import sums_by

# What the classes leave of the residuals can then add no more than this to any statistic.
TOLERATED_STATISTIC = 4


@dataclass(frozen=True)
class Cells:
    """The variables that are screened. Where gaps have no plane, they count as the first state."""

    read: Callable[[slice], Ints]  # by [variable, row]
    n_states: int
    have_gap_planes: Flags


@dataclass(frozen=True)
class Classes:
    """The rows in order of their residuals' class, with each class padded to whole words."""

    rows: Ints
    is_row: Words  # a bitmap that leaves out the padding
    first_word: Ints
    moments: Floats  # by [moment, class]
    skews: Floats

    @classmethod
    def of(cls, residuals: Residuals) -> "Classes":
        used = np.flatnonzero(residuals.regression.counts)
        moments = residuals.moments[used].astype(np.float64)
        values = moments[:, ::2] / np.sqrt(moments[:, 1::2].mean(axis=0) + 1e-12)
        most = budgets.n_residual_classes(len(used), len(residuals.skews))
        labels = like_rows(values, most, TOLERATED_STATISTIC)
        sizes = np.bincount(labels)
        first_word = np.cumsum([0, *-(-sizes // 64)])
        padding = np.repeat(64 * first_word[:-1] - (np.cumsum(sizes) - sizes), sizes)
        rows = np.full(64 * first_word[-1], -1, np.int32)
        rows[np.arange(len(used)) + padding] = used[np.argsort(labels, kind="stable")]
        means = sums_by(labels, len(sizes), moments).T / sizes
        return cls(rows, _bitmaps(rows >= 0), first_word.astype(np.int32), means, residuals.skews)

    def rows_and_labels(self) -> tuple[Ints, Ints]:
        """Without the padding."""
        labels = np.arange(len(self.first_word) - 1).repeat(64 * np.diff(self.first_word))
        return self.rows[self.rows >= 0], labels[self.rows >= 0]


class Screen:
    """Over some variables, which are numbered here by their places among themselves."""

    def __init__(self, planes: Planes, is_row: Words) -> None:
        self._planes, self._is_row = planes, is_row

    @classmethod
    def of(cls, cells: Cells, n_variables: int, classes: Classes, runner: Runner) -> "Screen":
        n_strips, n_words = -(-n_variables // STRIP), len(classes.is_row)
        states = [*range(1, cells.n_states), *[GAP] * bool(cells.have_gap_planes.any())]
        bits = aligned((n_strips, len(states) * LANES, n_words, LANES), np.uint64)

        def task(start: int, stop: int) -> None:
            for strip in range(start, stop):
                own = slice(STRIP * strip, min(STRIP * (strip + 1), n_variables))
                codes = cells.read(own).take(classes.rows, axis=1)
                planes = np.zeros((len(states), STRIP, n_words), np.uint64)
                for plane, state in zip(planes, states, strict=True):
                    plane[: len(codes)] = _bitmaps(codes == state) & classes.is_row
                    if state == GAP:
                        plane[: len(codes)][~cells.have_gap_planes[own]] = 0
                bits[strip] = planes.reshape(-1, LANES, n_words).swapaxes(1, 2)

        list(runner.map("Packing", task, Workload.charged(n_strips, STRIP * len(classes.rows))))
        is_used = bits.reshape(n_strips, len(states), -1).max(axis=2) > 0
        moments, skews = (
            np.array(a, np.float32, order="C") for a in (classes.moments, classes.skews)
        )
        planes = Planes(bits, is_used, classes.first_word, moments, skews, cells.n_states)
        return cls(planes, classes.is_row)

    def new_scratch(self, size: int) -> Scratch:
        return new_scratch(self._planes, self._planes.n_states ** (size - 2), size)

    def above(
        self, head: Ints, strips: range, n_below: int, floor: Callable[[], float], scratch: Scratch
    ) -> Iterator[tuple[Ints, Floats]]:
        """For each strip of seconds: the pairs that may reach the floor, and their bounds."""
        planes, heads = self._planes, self._is_row[None]
        for variable in head.tolist():
            strip, place = divmod(variable, STRIP)
            rarer = planes.bits[strip, place // LANES :: LANES, :, place % LANES]
            states = np.vstack([~np.bitwise_or.reduce(rarer), rarer[: planes.n_states - 1]])
            heads = (heads[:, None] & states).reshape(-1, len(self._is_row))
        counts = np.add.reduceat(np.bitwise_count(heads), planes.first_word[:-1], 1, np.float32)
        side = planes.is_used.shape[1] + 1
        shape = np.array([*[planes.n_states] * len(head), side, side])
        totals = planes.moments @ counts.T
        for strip in strips:
            n_found = screen_strip(planes, heads, totals, shape, strip, n_below, floor(), scratch)
            if n_found:
                yield scratch.pairs[:n_found], scratch.scores[:n_found].astype(np.float64)


def _bitmaps(flags: np.ndarray) -> Words:
    return np.packbits(flags, axis=-1, bitorder="little").view(np.uint64)
