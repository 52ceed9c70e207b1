"""How often a default contrast calls a difference, where there is none and where there is one.

Usage: python -m benchmarks.contrast [--experiments N] [--jobs N] [--only TEXT]
"""

import argparse
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd

import infolevels as il
from benchmarks import known

Draw = Callable[[np.random.Generator], Any]


class Design(NamedTuple):
    name: str
    a: Draw
    b: Draw
    sizes: tuple[int, int] | None = (10, 10)  # None for one table a side
    options: dict[str, Any] | None = None


def regions(n_rows: int, rho: float, r: float, n_columns: int = 5, spread: float = 0.0) -> Draw:
    """Series that share a factor, whose strength may vary among subjects."""

    def draw(rng: np.random.Generator) -> np.ndarray:
        series = known.autoregressive(rng, (n_rows, n_columns + 1), rho)
        own = r + rng.uniform(-spread, spread)
        return (1 - own) ** 0.5 * series[:, 1:] + own**0.5 * series[:, :1]

    return draw


def xor(n_rows: int, noise: float, rate: float = 1.0) -> Draw:
    """Its rows are redrawn at `rate`."""
    return lambda rng: known.held(
        rng, known.with_xor(rng, rng.integers(2, size=(n_rows, 2)), noise), rate
    )


def trials(n_trials: int, gain: float) -> Draw:
    """Sparse cells whose rates rise and fall together from trial to trial."""

    def draw(rng: np.random.Generator) -> pd.DataFrame:
        rates = np.repeat(0.15 * np.exp(gain * rng.normal(size=n_trials)), 30)[:, None]
        fired = pd.DataFrame(rng.random((len(rates), 4)) < rates)
        return fired.assign(trial=np.arange(len(rates)) // 30)

    return draw


def tuned(n_rows: int, tuning: float) -> Draw:
    def draw(rng: np.random.Generator) -> pd.DataFrame:
        stimulus = rng.integers(3, size=n_rows)
        responses = tuning * np.eye(3)[stimulus] + rng.normal(size=(n_rows, 3))
        return pd.DataFrame(responses).assign(y=stimulus)

    return draw


switching = partial(partial, known.switching)
COPULA, TRIALS, TARGET = {"estimator": "copula"}, {"groups": "trial"}, {"target": "y"}
COPULA_TOTAL = COPULA | {"measure": "total_correlation"}
GAUSSIAN_O = {"estimator": "gaussian", "measure": "o_information"}
NULL = [
    Design("XOR, 100 against 400 rows", xor(100, 0.1), xor(400, 0.1)),
    Design("XOR, fresh against held rows", xor(400, 0.2), xor(400, 0.2, 0.2)),
    Design(
        "The same, total correlation",
        xor(400, 0.2),
        xor(400, 0.2, 0.2),
        options={"measure": "total_correlation"},
    ),
    Design(
        "Independent bits, fast against slow",
        switching(shape=(300, 4), rate=0.4),
        switching(shape=(300, 4), rate=0.08),
    ),
    Design(
        "Series, AR 0.2 and 200 rows against 0.8 and 160",
        regions(200, 0.2, 0.3),
        regions(160, 0.8, 0.3),
    ),
    Design(
        "Series, 5 slow against 15 fast subjects",
        regions(150, 0.8, 0.3),
        regions(150, 0, 0.3),
        (5, 15),
    ),
    Design(
        "Series, paired", regions(150, 0.3, 0.4), regions(150, 0.7, 0.4), (8, 8), {"paired": True}
    ),
    Design(
        "Series, 3 subjects a side",
        regions(200, 0.5, 0.3, spread=0.2),
        regions(150, 0.5, 0.3, spread=0.2),
        (3, 3),
    ),
    Design(
        "Copula, AR 0.3 against 0.9",
        regions(200, 0.3, 0.3, 8),
        regions(200, 0.9, 0.3, 8),
        options=COPULA,
    ),
    Design(
        "Copula total correlation of 20 independent series",
        regions(200, 0.5, 0, 20),
        regions(160, 0.9, 0, 20),
        options=COPULA_TOTAL,
    ),
    Design(
        "Gaussian O-information, AR 0 against 0.8",
        regions(160, 0, 0.4, 10),
        regions(160, 0.8, 0.4, 10),
        options=GAUSSIAN_O,
    ),
    Design(
        "A stimulus, 100 against 250 rows", tuned(100, 1), tuned(250, 1), options=TARGET | COPULA
    ),
    Design("One table a side, 500 against 3,000 rows", xor(500, 0.2), xor(3000, 0.2), None),
    Design(
        "One table a side, 20 against 60 trials", trials(20, 0.6), trials(60, 0.6), None, TRIALS
    ),
    Design(
        "One table a side, AR 0.3 against 0.9",
        regions(1000, 0.3, 0.4),
        regions(600, 0.9, 0.4),
        None,
    ),
    Design(
        "One short table a side, copula",
        regions(200, 0.5, 0.3, 10),
        regions(200, 0.85, 0.3, 10),
        None,
        COPULA_TOTAL,
    ),
]
PLANTED = [
    Design("XOR, noise 0.3 against 0.2", xor(400, 0.3), xor(250, 0.2, 0.5)),
    Design("Series, r = 0.2 against 0.4", regions(200, 0.2, 0.2), regions(160, 0.7, 0.4)),
    Design("The same, with the weaker slower", regions(160, 0.7, 0.2), regions(200, 0.2, 0.4)),
    Design(
        "Copula total correlation, r = 0.2 against 0.4",
        regions(200, 0.3, 0.2, 20),
        regions(160, 0.7, 0.4, 20),
        options=COPULA_TOTAL,
    ),
    Design(
        "A stimulus, tuning 0.7 against 1", tuned(150, 0.7), tuned(150, 1), options=TARGET | COPULA
    ),
    Design("One table a side, XOR noise 0.3 against 0.2", xor(1000, 0.3), xor(2000, 0.2), None),
    Design(
        "One table a side, r = 0.2 against 0.5",
        regions(1000, 0.5, 0.2),
        regions(800, 0.7, 0.5),
        None,
    ),
]


def calls(design: Design, number: int) -> tuple[bool, bool]:
    """Whether the table's p-values call a difference, and whether the headline does."""
    rng = np.random.default_rng([zlib.crc32(design.name.encode()), number])
    sides = [design.a(rng), design.b(rng)]
    if design.sizes is not None:
        sides = [
            [draw(rng) for _ in range(n)] for draw, n in zip(design[1:3], design.sizes, strict=True)
        ]
    found = il.contrast(*sides, rng=rng, n_jobs=1, progress=False, **design.options or {})
    is_called = bool(found.to_frame()["p_value"].min() < 0.05)
    return is_called, is_called or "It does for" in found.headline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--only", default="", help="just the designs whose names hold this")
    arguments = parser.parse_args()
    for title, designs, share in (("No difference", NULL, 1), ("Planted", PLANTED, 4)):
        n, rates = arguments.experiments // share, []
        print(f"\n| {title}, {n} experiments each | Some p < 0.05 | The headline |\n|---|--:|--:|")
        for design in (design for design in designs if arguments.only in design.name):
            tasks = (joblib.delayed(calls)(design, number) for number in range(n))
            rates.append(np.mean(joblib.Parallel(arguments.jobs)(tasks), axis=0))
            print(f"| {design.name} | {rates[-1][0]:.1%} | {rates[-1][1]:.1%} |", flush=True)
        if rates:
            print("| Pooled | {:.1%} | {:.1%} |".format(*np.mean(rates, axis=0)))


if __name__ == "__main__":
    main()
