"""Error-correcting codes: dependence with nothing below a known order."""

import math
from itertools import count

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.options import Seed, whole_number
from infolevels.datasets.inputs import uniform_symbols


def parity(n: int, *, n_rows: int | None = None, rng: Seed = None) -> pd.DataFrame:
    """`n` fair bits with an even sum. Any n - 1 of them are independent.

    >>> parity(3).to_numpy().tolist()
    [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]
    """
    bits = uniform_symbols(whole_number("n", n, minimum=2) - 1, 2, n_rows, rng)
    return _frame(np.vstack([bits, bits.sum(axis=0) % 2]))


def reed_solomon(
    n: int, k: int, *, q: int | None = None, n_rows: int | None = None, rng: Seed = None
) -> pd.DataFrame:
    """The MDS code of length `n` in which any `k` symbols are independent and fix the rest.

    A row is a polynomial of degree below `k` at 0, ..., n - 1, modulo a prime `q`. That is by
    default the smallest one that is at least `n`.
    """
    k = whole_number("k", k, minimum=1)
    n = whole_number("n", n, minimum=max(k, 2))
    q = next(filter(_is_prime, count(n))) if q is None else whole_number("q", q, minimum=n)
    if not _is_prime(q):
        raise InputError(f"q must be a prime, such as {next(filter(_is_prime, count(q)))}.")
    coefficients = uniform_symbols(k, q, n_rows, rng)
    symbols = np.zeros((n, coefficients.shape[1]), np.int64)
    for coefficient in coefficients:
        symbols = (symbols * np.arange(n)[:, None] + coefficient) % q
    return _frame(symbols)


def _is_prime(number: int) -> bool:
    return all(number % divisor for divisor in range(2, math.isqrt(number) + 1))


def _frame(symbols: Ints) -> pd.DataFrame:
    return pd.DataFrame(symbols.T, columns=[f"x{i + 1}" for i in range(len(symbols))])
