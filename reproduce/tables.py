"""The tables that models are trained on, each split 70 to 30."""

import math
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import infolevels as il
from infolevels._core.arrays import Ints

FITTING_SHARE = 0.7


@dataclass(frozen=True)
class Split:
    fitting: Ints
    held_out: Ints
    n_states: int
    groups: Ints | None = None  # Of the fitting rows.


@dataclass(frozen=True)
class Code:
    """Any `k` of its `n` symbols are uniform and independent. A name is such as "MDS(7,3)"."""

    name: str
    n: int
    k: int
    n_states: int

    @classmethod
    def named(cls, name: str) -> "Code":
        n, *others = map(int, re.findall(r"\d+", name))
        if name.startswith("MDS"):
            return cls(name, n, others[0], n)
        return cls(name, n, n - name.endswith("parity"), 2)

    @property
    def entropy(self) -> float:
        return self.k * math.log(self.n_states)

    @property
    def chance(self) -> float:
        return self.n * math.log(self.n_states)

    def split(self, n_rows: int, seed: int) -> Split:
        if self.n_states > 2:
            rows = il.datasets.reed_solomon(self.n, self.k, n_rows=n_rows, rng=seed).to_numpy()
        else:  # Less its last bit, a longer parity is independent bits.
            rows = il.datasets.parity(self.k + 1, n_rows=n_rows, rng=seed).to_numpy()[:, : self.n]
        fitting, held_out = np.split(rows.astype(np.int64), [round(FITTING_SHARE * n_rows)])
        return Split(fitting, held_out, self.n_states)


@cache
def retina(path: Path, n_rows: int | None, n_scored: int) -> Split:
    """Split by repeat of the film, the same way for every seed. A sample of the rest is scored."""
    table = il.read_table(path, variable_axis=1).iloc[:n_rows]
    rows, repeats = table.to_numpy(np.int64), table.index.get_level_values("group").to_numpy()
    rng = np.random.default_rng(0)
    is_fitting = (rng.permutation(repeats.max() + 1) < FITTING_SHARE * (repeats.max() + 1))[repeats]
    held_out = rng.permutation(rows[~is_fitting])[:n_scored]
    return Split(rows[is_fitting], held_out, 2, repeats[is_fitting])
