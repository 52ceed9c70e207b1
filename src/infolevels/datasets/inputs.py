"""The independent, uniform symbols that every data set is a function of."""

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.options import Seed, generator, whole_number

MAX_LISTED_ROWS = 2**22


def uniform_symbols(n_symbols: int, n_states: int, n_rows: int | None, rng: Seed) -> Ints:
    """An array of symbols × rows: random rows, or if `n_rows` is None, every possible row once."""
    if n_rows is not None:
        shape = (n_symbols, whole_number("n_rows", n_rows, minimum=1))
        return generator(rng).integers(n_states, size=shape)
    if n_states**n_symbols > MAX_LISTED_ROWS:
        raise InputError(
            f"The whole distribution has {n_states}^{n_symbols} rows, and the limit is "
            f"{MAX_LISTED_ROWS:,}. Pass n_rows to draw samples instead."
        )
    return np.indices((n_states,) * n_symbols).reshape(n_symbols, -1)
