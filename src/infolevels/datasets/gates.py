"""Small logic circuits on fair bits."""

from collections.abc import Callable

import pandas as pd

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.options import Seed, choose, generator, whole_number
from infolevels.datasets.inputs import uniform_symbols

# The number of fair bits, and the sources and target made of them. A pair of bits is 2a + b.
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
    """One of the `GATES` in Tables 6 and 7 of Reing, Ver Steeg and Galstyan.

    The sources are columns x1, x2 and, for names that end in 3, x3. The target is y.

    >>> gate("and")["y"].tolist()
    [0, 0, 0, 1]
    """
    n_bits, circuit = choose("gate", name, _CIRCUITS)
    *sources, target = circuit(*uniform_symbols(n_bits, 2, n_rows, rng))
    return pd.DataFrame({f"x{i + 1}": source for i, source in enumerate(sources)} | {"y": target})


def full_adder(
    *, n_rows: int | None = None, noise: float = 0.0, n_unrelated: int = 0, rng: Seed = None
) -> pd.DataFrame:
    """Three bits, their sum and carry, and `n_unrelated` other fair bits.

    In samples, each output is flipped with probability `noise`.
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
