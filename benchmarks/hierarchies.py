"""Construction plus `compare`, against scikit-learn's flat AMIs and against its own size.

Usage: python -m benchmarks.hierarchies
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score

import infolevels as il
from benchmarks.timing import best_seconds, machine, peak_memory

N_LEVELS = 4
ELEMENTS_PER_LEAF = 5
N_REPEATS = 5


def label_pair(n: int, share_moved: float, *, local: bool = False) -> list[np.ndarray]:
    """Labels that are unique to their level or, if `local`, only to their parent."""
    rng, branching = np.random.default_rng(0), (n / ELEMENTS_PER_LEAF) ** (1 / N_LEVELS)
    sizes = [round(branching)] * (N_LEVELS - 1)
    sizes.append(round(n / ELEMENTS_PER_LEAF / np.prod(sizes)))
    a = rng.integers(sizes, size=(n, N_LEVELS))
    b = np.where(rng.random((n, 1)) < share_moved, rng.integers(sizes, size=(n, N_LEVELS)), a)
    if not local:
        for level in range(1, N_LEVELS):
            for labels in (a, b):
                labels[:, level] += labels[:, level - 1] * sizes[level]
    return [a, b]


def compare_labels(pair: Sequence[np.ndarray]) -> float:
    return il.compare(*map(il.Hierarchy.from_labels, pair), progress=False).ahmi


def labels_task(n: int, *, share_moved: float, local: bool) -> Callable[[], float]:
    return partial(compare_labels, label_pair(n, share_moved, local=local))


def chains_task(n: int) -> Callable[[], float]:
    merges = [[0, *range(n, 2 * n - 2)], range(1, n), range(1, n), range(2, n + 1)]
    linkage, shuffled = np.array(merges, float).T, np.random.default_rng(0).permutation(n)

    def task() -> float:
        chains = (il.Hierarchy.from_linkage(linkage, names) for names in (None, shuffled))
        return il.compare(*chains, align="depth", progress=False).ahmi

    return task


def against_scikit_learn(n: int) -> None:
    a, b = label_pair(n, 0.3)
    flat = adjusted_mutual_info_score(a[:, 1], b[:, 1])
    np.testing.assert_allclose(compare_labels([a[:, 1], b[:, 1]]), flat, rtol=0, atol=1e-9)
    theirs = best_seconds(lambda: list(map(adjusted_mutual_info_score, a.T, b.T)))
    ours = best_seconds(lambda: compare_labels([a, b]), N_REPEATS)
    print(
        f"{n:,} elements: {ours * 1e3:.1f} ms against {theirs:.2f} s, {theirs / ours:.0f} times\n"
    )


def growth(name: str, make_task: Callable[[int], Callable[[], float]], sizes: list[int]) -> None:
    seconds = [best_seconds(make_task(n), N_REPEATS) for n in sizes]
    cells = [f"{seconds[0] * 1e3:.1f} ms"]
    cells += [f"{t * 1e3:,.0f} ms ({t / s:.1f} ×)" for s, t in pairwise(seconds)]
    print(
        f"| {name} | {' | '.join(cells + [''] * (4 - len(cells)))} | {peak_memory()} |", flush=True
    )


def main() -> None:
    print(f"{machine()}\n")
    print("| Workload | 1,000 | 10,000 | 100,000 | 1,000,000 | Peak memory |")
    print("|---|--:|--:|--:|--:|--:|")
    sizes = [10**3, 10**4, 10**5, 10**6]
    growth("Chains, by depth", chains_task, sizes[:3])
    growth("Four levels, 30% moved", partial(labels_task, share_moved=0.3, local=False), sizes)
    growth(
        "Four levels, unrelated, local labels",
        partial(labels_task, share_moved=1, local=True),
        sizes,
    )
    print()
    against_scikit_learn(20_000)


if __name__ == "__main__":
    main()
