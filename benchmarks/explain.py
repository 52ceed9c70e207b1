"""`explain` against known answers, with default settings.

Usage: python -m benchmarks.explain [CASE...] [--retina FILE.mat] [--rows N] [--seed S] [--jobs J]
"""

import argparse
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import infolevels as il
from benchmarks import known
from benchmarks.timing import machine, peak_memory

# A name, a table, the true gain of each order that has any, and the options of the call.
Case = tuple[str, Any, dict[int, float], dict[str, Any]]
Cases = Callable[[int, np.random.Generator], Iterator[Case]]


def noisy_parity(
    size: int, flips: float, n_rows: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """With its gain."""
    bits = il.datasets.parity(size, n_rows=n_rows, rng=rng).to_numpy(copy=True)
    bits[:, 0] ^= rng.random(n_rows) < flips
    return bits, size * (np.log(2) - special.entr([flips, 1 - flips]).sum())


def ising_model(
    n: int, spread: float, n_rows: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Exact draws, with their gain."""
    model = known.ising(rng, n, spread)
    chances = model.probabilities
    joint, gain = chances.reshape([2] * n), -n * special.entr(chances).sum()
    for axis in range(n):
        own = np.moveaxis(joint, axis, 0).reshape(2, -1)
        gain += special.entr(own.sum(0)).sum() + special.entr(own.sum(1)).sum()
    return model.draw(rng, n_rows), gain


def gaussian_gain(covariance: np.ndarray) -> float:
    return np.log(np.diag(covariance) * np.diag(np.linalg.inv(covariance))).sum() / 2


def codes(n_rows: int, rng: np.random.Generator) -> Iterator[Case]:
    for n in (5, 10, 15, 20):
        yield f"{n}-parity", known.code(rng, n, n - 1, n_rows), {n: n * np.log(2)}, {}
    for n, k in ((7, 3), (7, 5), (11, 3), (11, 5)):
        yield f"MDS({n},{k})", known.code(rng, n, k, n_rows), {k + 1: n * np.log(n)}, {}


def ising(n_rows: int, rng: np.random.Generator) -> Iterator[Case]:
    for spread in (0.2, 0.8):
        table, gain = ising_model(14, spread, n_rows, rng)
        yield f"Ising, couplings of SD {spread}", table, {2: gain}, {}


def gaussian(n_rows: int, rng: np.random.Generator) -> Iterator[Case]:
    factors = rng.normal(size=(8, 3))
    for name, noise, warp in (
        ("", 2, None),
        (", sharp", 1e-3, None),
        (", sharp and warped", 0.01, np.exp),
    ):
        covariance = factors @ factors.T + noise * np.eye(8)
        table = rng.multivariate_normal(np.zeros(8), covariance, n_rows)
        yield f"Gaussian{name}", warp(table) if warp else table, {2: gaussian_gain(covariance)}, {}


def independent(n_rows: int, rng: np.random.Generator) -> Iterator[Case]:
    yield "20 fair bits", rng.integers(2, size=(n_rows, 20)), {}, {}
    yield "20 sparse bits", rng.random((n_rows, 20)) < 0.04, {}, {}
    yield "7 seven-state columns", rng.integers(7, size=(n_rows, 7)), {}, {}
    yield "6 skewed continuous columns", rng.lognormal(size=(n_rows, 6)), {}, {}


def planted(n_rows: int, rng: np.random.Generator) -> Iterator[Case]:
    (spins, of_2), (triple, of_3) = (
        ising_model(10, 0.3, n_rows, rng),
        noisy_parity(3, 0.1, n_rows, rng),
    )
    five, of_5 = noisy_parity(5, 0.05, n_rows, rng)
    names = [
        f"{kind}{at}" for kind, n in (("s", 10), ("t", 3), ("f", 5), ("c", 12)) for at in range(n)
    ]
    table = pd.DataFrame(
        np.hstack([spins, triple, five, rng.integers(2, size=(n_rows, 12))]), columns=names
    )
    yield (
        "10 spins, 3- and 5-parity, 12 coins",
        table[rng.permutation(names)],
        {2: of_2, 3: of_3, 5: of_5},
        {},
    )


CASES: dict[str, Cases] = {c.__name__: c for c in (codes, ising, gaussian, independent, planted)}


def run(case: Case, **options: Any) -> None:
    name, table, truth, own = case
    start = time.perf_counter()
    explained = il.explain(table, **own, **options)
    seconds, gains = time.perf_counter() - start, explained.to_frame()["gain"]
    found = [f"{gains.get(order, 0):.3f} of {gain:.3f} at {order}" for order, gain in truth.items()]
    elsewhere = gains.drop(list(truth), errors="ignore").abs().sum() + abs(explained.remainder)
    print(f"{name}: {', '.join([*found, f'{elsewhere:.4f} elsewhere'])}, {seconds:.0f} s")
    print(f"    {explained.headline}", flush=True)


def retina(path: str, **options: Any) -> None:
    table = il.read_table(path, variable_axis=1)
    for given in (None, table.groupby(level="group").cumcount().rename("time")):
        start = time.perf_counter()
        explained = il.explain(table, given=given, **options)
        print(f"{explained}\n{time.perf_counter() - start:.0f} s, {peak_memory()}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--retina", help="the salamander recording, bint_fishmovie32_100.mat")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"unknown cases: {', '.join(unknown)}")
    print(machine())
    options = {"rng": arguments.seed, "n_jobs": arguments.jobs}
    for name in arguments.cases or CASES:
        for case in CASES[name](arguments.rows, np.random.default_rng(arguments.seed)):
            run(case, **options)
    if arguments.retina is not None:
        retina(arguments.retina, **options)


if __name__ == "__main__":
    main()
