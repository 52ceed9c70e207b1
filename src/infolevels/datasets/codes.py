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
    """Fair bits with an even sum. Any n - 1 of them are independent.

    Parameters
    ----------
    n
        The number of bits, at least 2.
    n_rows
        How many independent rows to draw. By default, the whole distribution is listed, with every
        row equally likely, for use with `exact=True`.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    pandas.DataFrame
        Columns x1 to xn, with 1 bit of dependence, all of it at order n.

    Examples
    --------
    >>> import infolevels as il
    >>> il.datasets.parity(3).to_numpy().tolist()
    [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]

    References
    ----------
    Reing, Ver Steeg and Galstyan, "Discovering Higher-Order Interactions Through Neural
    Information Decomposition", Section 5.1.
    """
    bits = uniform_symbols(whole_number("n", n, minimum=2) - 1, 2, n_rows, rng)
    return _frame(np.vstack([bits, bits.sum(axis=0) % 2]))


def reed_solomon(
    n: int, k: int, *, q: int | None = None, n_rows: int | None = None, rng: Seed = None
) -> pd.DataFrame:
    """A code of n symbols in which any k are independent and fix the rest.

    Such a code is called maximum distance separable (MDS). A row holds the values at 0, ..., n - 1
    of a random polynomial of degree below k, modulo a prime q.

    Parameters
    ----------
    n
        The number of symbols, at least 2 and at least `k`.
    k
        How many symbols fix the rest.
    q
        The number of values of a symbol: a prime of at least `n`, and by default the smallest.
    n_rows
        How many independent rows to draw. By default, the whole distribution is listed, with every
        row equally likely, for use with `exact=True`.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    pandas.DataFrame
        Columns x1 to xn, with no dependence up to order k. The whole distribution has q^k rows.

    Examples
    --------
    >>> import infolevels as il
    >>> code = il.datasets.reed_solomon(5, 2)
    >>> code.shape, len(code[["x2", "x5"]].drop_duplicates())
    ((25, 5), 25)

    References
    ----------
    Reing, Ver Steeg and Galstyan, "Discovering Higher-Order Interactions Through Neural
    Information Decomposition", Section 5.1.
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
