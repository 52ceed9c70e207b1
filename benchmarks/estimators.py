"""Each counting estimator's error in the local differences, over the orders that are resolved.

Usage: python -m benchmarks.estimators
"""

import math
from collections.abc import Callable

import joblib
import numpy as np

import infolevels as il
from benchmarks import known
from benchmarks.known import Distribution

ESTIMATORS = ["plugin", "miller-madow", "chao-shen", "nsb", "grassberger", "tapered"]
N_TABLES = 200


def independent(n_columns: int, shares: list[float]) -> Distribution:
    every = known.patterns(n_columns, len(shares))
    return Distribution(every, np.prod(np.array(shares)[every] / sum(shares), axis=1))


def with_common_drive(n_columns: int) -> Distribution:
    quiet, driven = (independent(n_columns, [1 - rate, rate]) for rate in (0.02, 0.25))
    return Distribution(quiet.patterns, 0.9 * quiet.probabilities + 0.1 * driven.probabilities)


# A name, a maker of distributions and the number of rows.
CASES: list[tuple[str, Callable[[np.random.Generator], Distribution], int]] = [
    ("Uniform: 8 fair bits", lambda r: independent(8, [1, 1]), 500),
    ("Uniform: 8 coupled spins", lambda r: known.ising(r, 8, 0.2), 1000),
    ("Skewed: 6 independent trits", lambda r: independent(6, [7, 2, 1]), 2000),
    ("Skewed: 7 bits, Dirichlet(0.5)", lambda r: known.dirichlet(r, 7, 2, 0.5), 1000),
    ("Sparse: 8 independent, 4% on", lambda r: independent(8, [96, 4]), 3000),
    ("Sparse: 8 with a common drive", lambda r: with_common_drive(8), 3000),
    ("Many states: 4 independent, 10 each", lambda r: independent(4, [1] * 10), 3000),
    ("Many states: 3 of 10, Dirichlet(2)", lambda r: known.dirichlet(r, 3, 10, 2), 5000),
]


def errors(case: int, number: int) -> np.ndarray:
    """By [estimator, order], NaN where unresolved."""
    _, make, n_rows = CASES[case]
    rng = np.random.default_rng([case, number])
    source = make(rng)
    table, found = source.draw(rng, n_rows), []
    for estimator in ESTIMATORS:
        frame = il.decompose(table, estimator=estimator, n_resamples=0, n_jobs=1).to_frame()
        found.append(frame["local_difference"].where(frame["resolved"]))
    return np.array(found) - source.truth()


def main() -> None:
    print("Root mean square error (mean error), in thousandths of a nat\n")
    print(f"| Columns | Rows | {' | '.join(ESTIMATORS)} |\n|---|{'--:|' * (len(ESTIMATORS) + 1)}")
    ratios = []
    for case, (name, _, n_rows) in enumerate(CASES):
        tasks = (joblib.delayed(errors)(case, number) for number in range(N_TABLES))
        found = 1000 * np.array(joblib.Parallel(-1)(tasks))
        spread, bias = np.sqrt(np.nanmean(found**2, (0, 2))), np.nanmean(found, (0, 2))
        cells = [f"{s:.1f} ({b:+z.1f})" for s, b in zip(spread, bias, strict=True)]
        print(f"| {name} | {n_rows:,} | {' | '.join(cells)} |", flush=True)
        ratios.append(spread / spread.min())
    worst = [f"{math.ceil(10 * ratio) / 10:.1f}" for ratio in np.max(ratios, axis=0)]
    print(f"| Worst ratio to the best | | {' | '.join(worst)} |")


if __name__ == "__main__":
    main()
