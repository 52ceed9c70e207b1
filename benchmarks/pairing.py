"""The AHMI of unrelated hierarchies whose levels are paired by choice, which should average 0.

Usage: python -m benchmarks.pairing
"""

from collections.abc import Callable
from functools import partial

import numpy as np

import infolevels as il

N_PAIRS, N_PERMUTATIONS = 1000, 19
Draw = Callable[[np.random.Generator], il.Hierarchy]


def levels(n: int, branching: list[int], rng: np.random.Generator) -> il.Hierarchy:
    labels = rng.integers(branching, size=(n, len(branching)))
    return il.Hierarchy.from_labels(labels, finest_first=False)


def resolutions(n: int, rng: np.random.Generator) -> il.Hierarchy:
    """They do not quite nest."""
    position = rng.random((n, 1)) + rng.normal(0, 0.03, (n, 5))
    return il.Hierarchy.from_labels((position * [2, 3, 5, 8, 12]).astype(int), finest_first=False)


def sampled(n: int, rng: np.random.Generator) -> il.Hierarchy:
    return il.shuffle_elements(il.random_hierarchy(n, rng=rng), n, rng=rng)


CASES: dict[str, tuple[Draw, Draw]] = {
    **{
        f"One level against four, {n} elements": (
            partial(levels, n, [3]),
            partial(levels, n, [2] * 4),
        )
        for n in (12, 50, 500)
    },
    "Two levels against five, 60 elements": (
        partial(levels, 60, [3, 3]),
        partial(levels, 60, [2] * 5),
    ),
    "Three levels against three, 30 elements": (partial(levels, 30, [2] * 3),) * 2,
    "An annotation against five resolutions, 100 elements": (
        partial(levels, 100, [5]),
        partial(resolutions, 100),
    ),
    "The paper's sampler, 30 elements": (partial(sampled, 30),) * 2,
}


def main() -> None:
    print("| Unrelated hierarchies | Mean AHMI | Its error | With p ≤ 0.05 |\n|---|--:|--:|--:|")
    for name, draws in CASES.items():
        rng = np.random.default_rng(0)
        found = [
            il.compare(*(draw(rng) for draw in draws), n_permutations=N_PERMUTATIONS, rng=rng)
            for _ in range(N_PAIRS)
        ]
        scores, called = [c.ahmi for c in found], np.mean([c.p_value <= 0.05 for c in found])
        error = np.std(scores) / N_PAIRS**0.5
        print(f"| {name} | {np.mean(scores):z.4f} | {error:.4f} | {called:.1%} |", flush=True)


if __name__ == "__main__":
    main()
