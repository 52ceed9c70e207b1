"""Random tables whose true profile is known."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from functools import cache
from itertools import cycle, product
from typing import Any

import numpy as np
from scipy import signal, special, stats

import infolevels as il


@dataclass(frozen=True)
class Case:
    """`draw(rng)` makes a table, and `options` go to `decompose`. The rest is the right answer."""

    name: str
    draw: Callable[..., np.ndarray]
    n_tables: int = 200
    options: dict[str, Any] = field(default_factory=dict)
    orders: tuple[int | None, int | None] = (None, None)  # the first and the higher
    carriers: Collection[Hashable] | None = None  # None where several answers are right
    beyond_locking: bool | None = None


@dataclass(frozen=True)
class Distribution:
    patterns: np.ndarray
    probabilities: np.ndarray

    def draw(self, rng: np.random.Generator, n_rows: int) -> np.ndarray:
        return self.patterns[rng.choice(len(self.patterns), n_rows, p=self.probabilities)]

    def truth(self, target: int | None = None) -> np.ndarray:
        options = {"weights": self.probabilities, "exact": True, "n_resamples": 0}
        exact = il.decompose(self.patterns, target=target, **options)
        return exact.to_frame()["local_difference"].to_numpy()


@cache
def patterns(n_columns: int, n_states: int) -> np.ndarray:
    return np.array(list(product(range(n_states), repeat=n_columns)), np.int8)


def dirichlet(
    rng: np.random.Generator, n_columns: int, n_states: int, alpha: float
) -> Distribution:
    every = patterns(n_columns, n_states)
    return Distribution(every, rng.dirichlet(np.full(len(every), alpha)))


def ising(
    rng: np.random.Generator, n: int, coupling: float, mean: float = 0.0, fields: float = 0.3
) -> Distribution:
    spins = 2.0 * patterns(n, 2) - 1
    couplings = np.triu(rng.normal(mean, coupling, (n, n)), 1)
    weights = np.exp(np.sum(spins @ couplings * spins, axis=1) + spins @ rng.normal(0, fields, n))
    return Distribution(patterns(n, 2), weights / weights.sum())


def markov_chain(rng: np.random.Generator, shape: tuple[int, int], n_states: int) -> np.ndarray:
    """Each column depends on the one before, by its own random transitions."""
    columns = [rng.integers(n_states, size=shape[0])]
    for _ in range(shape[1] - 1):
        transitions = 0.5 * np.eye(n_states) + 0.5 * rng.dirichlet(np.ones(n_states), n_states)
        below = transitions.cumsum(axis=1)[columns[-1], :-1] < rng.random((shape[0], 1))
        columns.append(below.sum(axis=1))
    return np.column_stack(columns)


def switching(rng: np.random.Generator, shape: tuple[int, int], rate: float) -> np.ndarray:
    """Independent bits that each flip at `rate` from one row to the next."""
    return (np.cumsum(rng.random(shape) < rate, axis=0) + rng.integers(2, size=shape[1])) % 2


def autoregressive(rng: np.random.Generator, shape: tuple[int, int], rho: float) -> np.ndarray:
    noise = rng.normal(size=shape)
    noise[0] /= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise, axis=0)


def with_gaps(rng: np.random.Generator, table: np.ndarray, share: float) -> np.ndarray:
    return np.where(rng.random(table.shape) < share, np.nan, table)


def with_uneven_gaps(
    rng: np.random.Generator, table: np.ndarray, columns: list[int], share: float
) -> np.ndarray:
    """The columns are missing together, in this share of the rows whose first bit is 1."""
    gappy = table.astype(float)
    gappy[np.ix_(rng.random(len(table)) < share * table[:, 0], columns)] = np.nan
    return gappy


def held(rng: np.random.Generator, table: np.ndarray, rate: float) -> np.ndarray:
    """Rows that repeat until they are redrawn, at `rate`: the same distribution, in time order."""
    return table[np.maximum.accumulate(np.arange(len(table)) * (rng.random(len(table)) < rate))]


def with_xor(rng: np.random.Generator, table: np.ndarray, noise: float) -> np.ndarray:
    bits = rng.integers(2, size=(len(table), 2))
    third = bits[:, 0] ^ bits[:, 1] ^ (rng.random(len(table)) < noise)
    return np.column_stack([table, bits, third])


def with_logistic_target(rng: np.random.Generator, table: np.ndarray) -> np.ndarray:
    """The target is the first column."""
    log_odds = (table - table.mean(axis=0)) @ rng.normal(0, 1, table.shape[1])
    return np.column_stack([rng.logistic(size=len(table)) < log_odds, table])


def relabelled(rng: np.random.Generator, table: np.ndarray) -> np.ndarray:
    """Each column's symbols are shuffled, so that no arithmetic on them can help."""
    return np.column_stack([rng.permutation(table.max() + 1)[column] for column in table.T])


def code(rng: np.random.Generator, n: int, k: int, n_rows: int) -> np.ndarray:
    """Any k columns are independent and fix the rest. With k = n - 1 they are bits."""
    if k == n - 1:
        return relabelled(rng, il.datasets.parity(n, n_rows=n_rows, rng=rng).to_numpy())
    return relabelled(rng, il.datasets.reed_solomon(n, k, n_rows=n_rows, rng=rng).to_numpy())


def noisy_function(
    rng: np.random.Generator, shape: tuple[int, int], function: Callable[..., Any], noise: float
) -> np.ndarray:
    """Gaussians, the last of which is a function of the first two, plus noise."""
    table = rng.normal(size=shape)
    table[:, -1] = function(table[:, 0], table[:, 1]) + noise * table[:, -1]
    return table


def nearly_singular(rng: np.random.Generator, shape: tuple[int, int], noise: float) -> np.ndarray:
    """Gaussians with half as many factors as columns."""
    n_rows, n_columns = shape
    factors = rng.normal(size=(n_rows, n_columns // 2))
    return factors @ rng.normal(size=(n_columns // 2, n_columns)) + noise * rng.normal(size=shape)


def warped(table: np.ndarray) -> np.ndarray:
    """A different monotone function of each column, which leaves every order as it was."""
    warps = [np.exp, lambda x: x**3, np.tanh, lambda x: np.sinh(2 * x), np.cbrt]
    scaled = table / table.std(axis=0)
    return np.column_stack([warp(x) for x, warp in zip(scaled.T, cycle(warps), strict=False)])


def poisson(rng: np.random.Generator, shape: tuple[int, int], mean: float, r: float) -> np.ndarray:
    """Counts at the quantiles of Gaussians, each pair of which has correlation `r`."""
    scores = r**0.5 * rng.normal(size=(shape[0], 1)) + (1 - r) ** 0.5 * rng.normal(size=shape)
    return stats.poisson.ppf(special.ndtr(scores), mean).astype(int)


def drifting(rng: np.random.Generator, shape: tuple[int, int], size: float) -> np.ndarray:
    """Independent columns: each is noise on its own random cubic trend."""
    trends = np.polynomial.legendre.legvander(np.linspace(-1, 1, shape[0]), 3)[:, 1:]
    return size * trends @ rng.normal(size=(3, shape[1])) + rng.normal(size=shape)


def locked(rng: np.random.Generator, n_trials: int, length: int, n_cells: int) -> np.ndarray:
    """Cells that are independent given the time in the trial. Their rates follow two stimuli."""
    one, other = rng.integers(2, size=(2, length))
    rates = 0.05 + 0.7 * np.column_stack([one, other, one ^ other])[:, np.arange(n_cells) % 3]
    return (rng.random((n_trials, length, n_cells)) < rates).reshape(-1, n_cells).astype(int)


def confounded(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Bits that are independent given the first column, which is continuous."""
    cause = rng.normal(size=(shape[0], 1))
    return np.hstack([cause, rng.logistic(size=(shape[0], shape[1] - 1)) < 3 * cause])


def rhythms(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Independent noise, filtered to within a tenth of one frequency."""
    noise = rng.normal(size=(shape[0] + 1000, shape[1]))
    return signal.filtfilt(*signal.butter(2, [0.09, 0.11], "band"), noise, axis=0)[500:-500]
