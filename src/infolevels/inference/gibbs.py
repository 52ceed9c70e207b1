"""Draws from the pairwise maximum-entropy model, held to the table's own pair counts.

Plain draws from a fitted model would scatter around those counts, while the table sits on them,
and any misfit would read as higher-order structure. Given its pair counts, though, a table from any
pairwise model is equally likely to be each table that has them. So the Gibbs sampler starts from
the table, and a spring keeps each count within a few rows of its own. The fit only has to centre
the spring, and slow mixing costs power but cannot give a false alarm.

An *item* is a column's state other than 0. The `_model` has a coupling for each pair of items and a
field for each, and `_pull` is the model plus the spring's force.

With a target only the target is redrawn, which makes the model a logistic one with main effects.
"""

from copy import copy

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.jit import MAX_UNCOMPILED_VALUES
from infolevels._kernels.gibbs import gibbs_sweep, transpose_nonzero
from infolevels.data.columns import GAP
from infolevels.estimators.budgets import filling_sweeps

# The log-weight of a pair of states that never occurs.
FORBIDDEN = -30.0
ABSENT_STATE = -1000.0
# Among gaps, an absent pair may just be hidden, unless independence would give it this many rows.
TELLING_ABSENCE = 3
UPDATES_PER_SWEEP = 8
FIRST_STEP = 0.25
N_WINDOWS = 40
ROWS_AT_ONCE = 16_384
# With fewer of its cells outside state 0, a table's pairs are quicker counted as a sparse matrix.
SPARSE_SHARE = 0.05


class GibbsSampler:
    """One Markov chain over tables. `codes[column, row]` may have gaps, which draws keep."""

    def __init__(self, codes: Ints, n_states: Ints, has_target: bool) -> None:
        table = _transposed(codes)
        self._gaps: Flags | None = table == GAP if codes.min() == GAP else None
        # The spring holds the counts of every state but 0, and those of state 0 only through them.
        # That is too loose if state 0 is a minority, so such columns' codes are moved up by one.
        is_moved = (n_states > 2) & (np.array([*map(np.count_nonzero, codes)]) > len(table) / 2)
        self._code_offsets = is_moved.astype(
            np.promote_types(codes.dtype, np.min_scalar_type(-1 - n_states.max()))
        )
        self._table = table if self._gaps is None else table.clip(0)
        if is_moved.any():
            self._table = self._table + self._code_offsets
        n_states = n_states + is_moved
        self._n_states, self._first_item = n_states, np.cumsum([0, *(n_states - 1)])
        self._first_free = len(codes) - 1 if has_target else 0
        # A change moves one count for each item in its row. A stiffer spring would stop most.
        self._stiffness = 2 / (1 + np.count_nonzero(self._table) / len(table))

    def fit(self, most_sweeps: int, rng: np.random.Generator) -> None:
        """Full steps while the model keeps moving the same way, and then shrinking ones.

        The spring holds the table all the while, so these sweeps are also the burn-in.
        """
        if self._gaps is not None:
            self._fill_gaps(min(most_sweeps, filling_sweeps(self._gaps.mean(axis=0).max())), rng)
        if self._gaps is None or self._first_free:
            self._model = _initial_model(self._table, self._n_states, self._first_free, None)
        self._pull = self._model.copy()
        n_sweeps, window, last_move = 0, max(1, most_sweeps // N_WINDOWS), None
        while n_sweeps < most_sweeps / 2:
            before, n_sweeps = self._model.copy(), n_sweeps + window
            self._centre(np.full(UPDATES_PER_SWEEP * window, FIRST_STEP), self._first_free, rng)
            move = self._model - before
            if last_move is not None and np.sum(move * last_move) <= 0:
                break
            last_move = move
        settling = 1 / (1 / FIRST_STEP + np.arange(UPDATES_PER_SWEEP * n_sweeps) / (2 * window))
        self._centre(settling, self._first_free, rng)

    def fork(self) -> "GibbsSampler":
        other = copy(self)
        other._table, other._pull = self._table.copy(), self._pull.copy()
        return other

    def draw(self, n_sweeps: int, rng: np.random.Generator) -> Ints:
        for _ in range(n_sweeps):
            self._sweep(self._table, self._first_free, rng)
        table = self._table - self._code_offsets if self._code_offsets.any() else self._table
        return _transposed(table if self._gaps is None else np.where(self._gaps, GAP, table))

    def _centre(self, steps: Floats, first_free: int, rng: np.random.Generator) -> None:
        """The method of multipliers: the model takes over part of the spring's pull, repeatedly."""
        parts = np.array_split(self._table, UPDATES_PER_SWEEP)
        for update, step in enumerate(steps.tolist()):
            self._sweep(parts[update % UPDATES_PER_SWEEP], first_free, rng)
            change = step * (self._pull - self._model)
            self._model += change
            self._pull += change

    def _fill_gaps(self, n_sweeps: int, rng: np.random.Generator) -> None:
        """Stochastic EM. A row that lacks a column is pairwise only once that is filled in."""
        self._model = _initial_model(self._table, self._n_states, 0, self._gaps)
        for sweep in range(n_sweeps + 1):
            self._pull = self._model.copy()
            self._sweep(self._table, 0, rng, self._gaps)
            if sweep < n_sweeps:
                filled, self._table = self._table, self._table.copy()
                step = FIRST_STEP / max(1, sweep - n_sweeps / 2) ** 0.5
                self._centre(np.full(UPDATES_PER_SWEEP, step), 0, rng)
                self._table = filled

    def _sweep(
        self, table: Ints, first_free: int, rng: np.random.Generator, only: Flags | None = None
    ) -> None:
        """Redraw `only` some cells by the model alone, or else all of them against the spring."""
        stiffness = self._stiffness if only is None else 0.0
        for start in range(0, len(table), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            seeds = rng.integers(2**64, size=len(table[rows]), dtype=np.uint64)
            gibbs_sweep(
                table[rows],
                self._first_item,
                first_free,
                None if only is None else only[rows],
                self._pull[:-1],
                self._pull[-1],
                stiffness,
                seeds,
            )


def _initial_model(
    table: Ints, n_states: Ints, first_free: int, gaps: Flags | None
) -> NDArray[np.float32]:
    """Independent columns, less the pairs never seen: couplings by [item, free item], then fields.

    Those pairs would need infinite couplings, which a fit never reaches.
    """
    starts = np.cumsum([0, *n_states])
    owners = np.repeat(np.arange(len(n_states)), n_states)
    states = (np.arange(starts[-1]) - starts[owners]).astype(table.dtype)
    free = slice(starts[first_free], None)
    counts, together = _pair_counts(table, starts, first_free, gaps)

    absent = (together == 0) & (owners[:, None] != owners[free])
    absent &= np.outer(counts, counts[free]) > 0
    if gaps is not None:
        overlap = np.add.reduceat(np.add.reduceat(together, starts[:-1]), starts[:-1], axis=1)
        shares = counts / np.bincount(owners, counts).clip(1)[owners]
        absent &= overlap[np.ix_(owners, owners)] * np.outer(shares, shares) >= TELLING_ABSENCE
    couplings = FORBIDDEN * absent
    # An absent state must stay less likely than one that a few absent pairs forbid.
    fields = np.where(counts > 0, np.log(counts.clip(1)), ABSENT_STATE)[free]

    # Restate both relative to each column's state 0, which has no item.
    fields += couplings[starts[:-1]].sum(axis=0)
    model = np.vstack([(couplings - couplings[starts[owners]])[states > 0], fields])
    model -= model[:, starts[owners[free]] - starts[first_free]]
    return np.ascontiguousarray(model[:, states[free] > 0], np.float32)


def _pair_counts(
    table: Ints, starts: Ints, first_free: int, gaps: Flags | None
) -> tuple[Floats, Floats]:
    """The rows in each state, and by [state, free state]. A column's are numbered from `starts`."""
    n_states, free = np.diff(starts), slice(starts[first_free], starts[-1])
    # State 0's place first counts the gaps, and the last place every row.
    together = np.zeros((starts[-1] + 1, starts[-1] + 1 - free.start))
    for start in range(0, len(table), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        codes = table[rows] if gaps is None else np.where(gaps[rows], GAP, table[rows])
        places, columns = np.divmod(np.flatnonzero(codes != 0), len(n_states))
        states = starts[columns] + codes[places, columns].clip(0)
        ones = np.ones(len(places) + len(codes), np.float32)
        cells = (
            np.append(places, np.arange(len(codes))),
            np.append(states, [starts[-1]] * len(codes)),
        )
        held = sparse.coo_array((ones, cells), (len(codes), len(together)))
        held = held.tocsc() if len(places) < SPARSE_SHARE * codes.size else held.toarray()
        together += held.T @ held[:, free.start :]
    together[starts[:-1]] = together[-1] - np.add.reduceat(together[:-1], starts[:-1])
    zeros = starts[first_free:-1] - free.start
    together[:, zeros] = together[:, -1:] - np.add.reduceat(together[:, :-1], zeros, axis=1)
    return together[:-1, -1], together[:-1, :-1]


def _transposed(codes: Ints) -> Ints:
    if codes.size <= MAX_UNCOMPILED_VALUES:
        return codes.T.copy()
    out = np.zeros(codes.shape[::-1], codes.dtype)
    transpose_nonzero(np.ascontiguousarray(codes), np.empty(len(out) + 1, np.int64), out)
    return out
