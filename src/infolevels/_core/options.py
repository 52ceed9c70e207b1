"""Checks for the options that many calls share."""

import math
from collections.abc import Mapping
from copy import deepcopy
from numbers import Integral
from typing import Literal, TypeAlias, TypeVar

import numpy as np

from infolevels._core.errors import InputError, unknown_name

T = TypeVar("T")

Unit: TypeAlias = Literal["nats", "bits"]
Seed: TypeAlias = int | np.random.SeedSequence | np.random.BitGenerator | np.random.Generator | None


def choose(role: str, name: object, choices: Mapping[str, T]) -> T:
    if not isinstance(name, str) or name not in choices:
        raise unknown_name(role, name, list(choices))
    return choices[name]


def per_nat(unit: Unit) -> float:
    """The factor that turns nats into `unit`."""
    return choose("unit", unit, {"nats": 1.0, "bits": 1 / math.log(2)})


def whole_number(name: str, value: object, *, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def recorded_seed(rng: Seed) -> int | None:
    """The seed to write down, if it is a plain number."""
    return int(rng) if isinstance(rng, Integral) else None


def new_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def spawn(rng: np.random.Generator, n_generators: int) -> list[np.random.Generator]:
    """By way of a seed, since not every generator that a user can pass can spawn."""
    return np.random.default_rng(rng.integers(2**63, size=2)).spawn(n_generators)


def side_generator(rng: np.random.Generator, purpose: str) -> np.random.Generator:
    """For work that runs beside other draws. It leaves `rng` as it is, and is independent of it."""
    return np.random.default_rng([*deepcopy(rng).integers(2**63, size=2), *purpose.encode()])


def generator(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"rng must be a seed of 0 or more, a numpy.random.Generator or None, not {rng!r}."
        ) from error
