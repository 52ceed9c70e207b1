"""`decompose` against a NumPy `bincount` loop, per subset, in one run.

Usage: python -m benchmarks.orders [RETINA.mat]
"""

import math
import sys
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

import infolevels as il
from benchmarks import known
from benchmarks.timing import best_seconds, machine, peak_memory

N_BASELINE_SUBSETS = 1500
RETINA_SOURCE = "https://doi.org/10.15479/AT:ISTA:61"


def bincount_entropy(columns: np.ndarray, subset: tuple[int, ...], n_states: int) -> float:
    """The baseline at its best: contiguous columns and one-byte codes."""
    codes = columns[subset[0]]
    for variable in subset[1:]:
        codes = codes * np.uint8(n_states) + columns[variable]
    counts = np.bincount(codes)
    shares = counts[counts > 0] / len(codes)
    return float(-shares @ np.log(shares))


def measure(name: str, table: np.ndarray, order: int) -> str:
    n, n_states = table.shape[1], int(table.max()) + 1
    columns = np.ascontiguousarray(table.T)

    def ours(data: np.ndarray) -> il.Profile:
        return il.decompose(
            data,
            max_order=order,
            estimator="plugin",
            exhaustive=True,
            n_resamples=0,
            progress=False,
        )

    # Agreement first, on few enough columns for the baseline to finish.
    few = ours(table[:, :14])
    theirs = [bincount_entropy(columns, s, n_states) for s in combinations(range(14), order)]
    np.testing.assert_allclose(few.mean_entropies()[order], np.mean(theirs), rtol=0, atol=1e-9)
    kernel = ours(table).to_frame().loc[order, "kernel"]

    rng = np.random.default_rng(0)
    subsets = [tuple(rng.choice(n, order, replace=False)) for _ in range(N_BASELINE_SUBSETS)]
    baseline = best_seconds(lambda: [bincount_entropy(columns, s, n_states) for s in subsets])
    baseline /= len(subsets)
    seconds = best_seconds(lambda: ours(table))
    n_subsets = math.comb(n, order)
    return (
        f"| {name}, order {order} | {kernel} | {n_subsets:,} | {seconds:.2f} s | "
        f"{baseline * 1e6:.0f} µs | {baseline * n_subsets / seconds:,.0f} | "
        f"{peak_memory()} |"
    )


def workloads(retina: Path | None) -> Iterator[tuple[str, np.ndarray, int]]:
    if retina is None:
        print(f"To include the retina, pass its MAT file: {RETINA_SOURCE}", file=sys.stderr)
    else:
        table = il.read_table(retina, variable_axis=1).to_numpy()
        yield "Retina, 283,041 × 160", np.ascontiguousarray(table), 4
    rng = np.random.default_rng(0)
    yield "Fair bits, 100,000 × 160", rng.integers(2, size=(100_000, 160), dtype=np.uint8), 4
    yield "Three states, 100,000 × 200", rng.integers(3, size=(100_000, 200), dtype=np.uint8), 3


def default_runs(retina: Path | None) -> None:
    """With intervals and both tests, on dependent columns, so that no test stops early."""
    rng = np.random.default_rng(0)
    tables: dict[str, object] = {
        "5,000 × 12 bits": known.with_xor(rng, known.markov_chain(rng, (5000, 9), 2), 0.1),
        "5,000 × 12, four states": known.markov_chain(rng, (5000, 12), 4),
        "5,000 × 12, continuous": rng.normal(size=(5000, 12)) + rng.normal(size=(5000, 1)),
    }
    if retina is not None:
        tables["Retina"] = il.read_table(retina, variable_axis=1)
    for name, table in tables.items():
        run = partial(il.decompose, table, rng=0, progress=False)
        print(
            f"Defaults, {name}: {best_seconds(run, 1 if name == 'Retina' else 2):.1f} s", flush=True
        )


def main(retina: Path | None) -> None:
    print(f"{machine()}\n")
    print(
        "| Workload | Kernel | Subsets | Whole call | Baseline per subset | Ratio | Peak memory |"
    )
    print("|---|---|--:|--:|--:|--:|--:|")
    for workload in workloads(retina):
        print(measure(*workload), flush=True)
    default_runs(retina)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else None)
