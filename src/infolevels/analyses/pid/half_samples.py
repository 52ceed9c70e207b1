"""Balanced half-samples, whose mean excess over the whole table is its bias.

This is the correction of `inference.halves`, arranged for thousands of quantities. The rows, or the
groups or blocks that they form, are dealt into a few *lots*, so that each pair is counted once.
The halves are the rows of a Hadamard matrix and their complements. For a quadratic error, those
give just the mean over all the ways to halve the lots: see McCarthy, "Pseudo-Replication: Half
Samples".
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from infolevels._core.arrays import Floats, Ints
from infolevels.data.rows import Rows


@dataclass(frozen=True)
class HalfSamples:
    rows: Rows  # A weighted row may be listed once for each lot that has some of it.
    lots: Ints  # by row
    members: Floats  # by [half, lot]: 1 or 0

    @classmethod
    def none(cls, rows: Rows) -> "HalfSamples":
        return cls(rows, np.zeros(len(rows.counts), np.intp), np.empty((0, 1)))

    @classmethod
    def deal(
        cls, rows: Rows, units: Ints | None, most_lots: int, rng: np.random.Generator
    ) -> "HalfSamples":
        """`units` are kept whole. `most_lots` is a power of 2."""
        n_units = rows.total if units is None else int(units.max()) + 1
        n_lots = min(most_lots, 2 ** (n_units.bit_length() - 1))
        if units is not None:
            lots = rng.permutation(n_units)[units] % n_lots
        elif rows.is_weighted:
            counts = rng.multinomial(rows.counts, np.full(n_lots, 1 / n_lots))
            listed, lots = np.nonzero(counts)
            rows = rows.take(listed, counts[listed, lots])
        else:
            lots = rng.permutation(n_units) % n_lots
        signs = linalg.hadamard(n_lots)[1:]
        return cls(rows, lots, np.vstack([signs > 0, signs < 0]).astype(float))

    def __len__(self) -> int:
        return len(self.members)

    def half(self, at: int) -> Rows:
        return self.rows.with_counts(self.rows.counts * (self.members[at, self.lots] > 0))


def excess(whole: Floats, halves: Floats, n_rows: Floats) -> Floats:
    """By [pair, quantity], from `halves` by [pair, half, quantity], weighted by their rows."""
    weights = n_rows[..., None] * ~np.isnan(halves)
    summed = np.sum(weights * np.nan_to_num(halves - whole[:, None]), axis=1)
    return summed / weights.sum(axis=1).clip(1)
