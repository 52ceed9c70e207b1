"""Random tables whose true profile is known."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from scipy import signal

import infolevels as il


@dataclass(frozen=True)
class Case:
    """`draw(rng)` makes a table, and `options` go to `decompose`."""

    name: str
    draw: Callable[..., np.ndarray]
    n_tables: int = 200
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Distribution:
    patterns: np.ndarray
    probabilities: np.ndarray

    def draw(self, rng: np.random.Generator, n_rows: int) -> np.ndarray:
        return self.patterns[rng.choice(len(self.patterns), n_rows, p=self.probabilities)]

    def truth(self, target: int | None = None) -> np.ndarray:
        exact = il.decompose(self.patterns, weights=self.probabilities, exact=True, target=target)
        return exact.to_frame()["local_difference"].to_numpy()


@cache
def patterns(n_columns: int, n_states: int) -> np.ndarray:
    return np.array(list(product(range(n_states), repeat=n_columns)), np.int8)


def dirichlet(
    rng: np.random.Generator, n_columns: int, n_states: int, alpha: float
) -> Distribution:
    every = patterns(n_columns, n_states)
    return Distribution(every, rng.dirichlet(np.full(len(every), alpha)))


def ising(rng: np.random.Generator, n: int, coupling: float, mean: float = 0.0) -> Distribution:
    spins = 2.0 * patterns(n, 2) - 1
    couplings = np.triu(rng.normal(mean, coupling, (n, n)), 1)
    weights = np.exp(np.sum(spins @ couplings * spins, axis=1) + spins @ rng.normal(0, 0.3, n))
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
