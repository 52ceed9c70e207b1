"""Small logic circuits on fair bits."""

from collections.abc import Callable

import pandas as pd

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.options import Seed, choose, generator, whole_number
from infolevels.datasets.inputs import uniform_symbols

# For each gate, its number of fair bits, and a function from them to the sources and the target.
# A variable that holds two bits a and b has the value 2a + b.
_CIRCUITS: dict[str, tuple[int, Callable[..., tuple[Ints, ...]]]] = {
    "redundant": (1, lambda a: (a, a, a)),
    "unique": (2, lambda a, b: (a, b, 2 * a + b)),
    "xor": (2, lambda a, b: (a, b, a ^ b)),
    "and": (2, lambda a, b: (a, b, a & b)),
    "red-xor": (3, lambda r, a, b: (2 * r + a, 2 * r + b, 2 * r + (a ^ b))),
    "xor-and": (2, lambda a, b: (a, b, 2 * (a ^ b) + (a & b))),
    "redundant3": (1, lambda a: (a, a, a, a)),
    "xor3": (3, lambda a, b, c: (a, b, c, a ^ b ^ c)),
    "and3": (3, lambda a, b, c: (a, b, c, a & b & c)),
    "sum3": (3, lambda a, b, c: (a, b, c, a + b + c)),
    "copy3": (3, lambda a, b, c: (a, b, c, 4 * a + 2 * b + c)),
}
GATES = tuple(_CIRCUITS)


def gate(name: str, *, n_rows: int | None = None, rng: Seed = None) -> pd.DataFrame:
    """A logic gate on fair bits, of those used to test decompositions of information.

    Parameters
    ----------
    name
        One of `GATES`. With two sources: "redundant", "unique", "xor", "and", "red-xor" or
        "xor-and". With three: "redundant3", "xor3", "and3", "sum3" or "copy3".
    n_rows
        How many independent rows to draw. By default, the whole distribution is listed, with every
        row equally likely, for use with `exact=True`.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    pandas.DataFrame
        The sources x1, x2 and perhaps x3, and the target y.

    Examples
    --------
    >>> import infolevels as il
    >>> il.datasets.gate("and").to_dict("list")
    {'x1': [0, 0, 1, 1], 'x2': [0, 1, 0, 1], 'y': [0, 0, 0, 1]}

    References
    ----------
    Reing, Ver Steeg and Galstyan, "Discovering Higher-Order Interactions Through Neural
    Information Decomposition", Tables 6 and 7.
    """
    n_bits, circuit = choose("gate", name, _CIRCUITS)
    *sources, target = circuit(*uniform_symbols(n_bits, 2, n_rows, rng))
    return pd.DataFrame({f"x{i + 1}": source for i, source in enumerate(sources)} | {"y": target})


def full_adder(
    *, n_rows: int | None = None, noise: float = 0.0, n_unrelated: int = 0, rng: Seed = None
) -> pd.DataFrame:
    """Three fair bits, and the two binary digits of their sum.

    The low digit is their parity, which no two of them tell anything about. The high digit, the
    carry, is their majority, which each one tells something about.

    Parameters
    ----------
    n_rows
        How many independent rows to draw. By default, the whole distribution is listed, with every
        row equally likely, for use with `exact=True`.
    noise
        The probability that each output is flipped. It needs `n_rows`.
    n_unrelated
        How many independent fair bits to add as further columns.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    pandas.DataFrame
        The inputs `a`, `b` and `carry_in`, the outputs `sum` and `carry_out`, and any unrelated
        bits, from `unrelated_1` on.

    Examples
    --------
    >>> import infolevels as il
    >>> il.datasets.full_adder().iloc[3].to_dict()
    {'a': 0, 'b': 1, 'carry_in': 1, 'sum': 0, 'carry_out': 1}

    References
    ----------
    Reing, Ver Steeg and Galstyan, "Discovering Higher-Order Interactions Through Neural
    Information Decomposition", Section 5.1 on parity, and Section 6 on information about a
    target.
    """
    if not 0 <= noise <= 1 or (noise and n_rows is None):
        raise InputError("noise must be a probability, and needs samples: pass n_rows too.")
    random = generator(rng)
    n_bits = 3 + whole_number("n_unrelated", n_unrelated, minimum=0)
    a, b, carry_in, *others = uniform_symbols(n_bits, 2, n_rows, random)
    carry_out, total = divmod(a + b + carry_in, 2)
    flips = random.random((2, len(a))) < noise
    return pd.DataFrame(
        {"a": a, "b": b, "carry_in": carry_in}
        | {"sum": total ^ flips[0], "carry_out": carry_out ^ flips[1]}
        | {f"unrelated_{i + 1}": bits for i, bits in enumerate(others)}
    )
