"""`read_table` beside `pandas.read_csv`, on CSV files of 1,000,000 rows and 50 columns.

Usage: python -m benchmarks.reading

Each reading has a process of its own, so that the peak memory is that reader's.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import infolevels as il

N_ROWS, N_COLUMNS, N_DISTINCT_ROWS, N_REPEATS = 1_000_000, 50, 20_000, 5
READERS = {"pandas": pd.read_csv, "infolevels": il.read_table}


def tables() -> dict[str, pd.DataFrame]:
    rng, shape = np.random.default_rng(0), (N_DISTINCT_ROWS, N_COLUMNS)
    bits, reals = rng.integers(2, size=shape), rng.normal(size=shape).round(5)
    words = rng.choice(["yes", "no", "maybe"], shape)
    phrases = rng.choice(["très bien", "not at all", "so so"], shape)
    kinds = [bits, reals, words, bits, phrases]
    mixed = pd.DataFrame({i: kinds[i % 5][:, i] for i in range(N_COLUMNS)})
    return {
        "Bits": pd.DataFrame(bits),
        "Fractions": pd.DataFrame(reals),
        "Words": pd.DataFrame(words),
        "Mixed, with identifiers, accents and 2% gaps": mixed.mask(rng.random(shape) < 0.02),
    }


def write(table: pd.DataFrame, path: Path, *, identifiers: bool) -> None:
    header, *lines = table.add_prefix("v").to_csv(index=False).splitlines()
    lines *= N_ROWS // len(lines)
    if identifiers:
        lines = [f"S{i},{line.partition(',')[2]}" for i, line in enumerate(lines)]
    path.write_text("\n".join([header, *lines, ""]), encoding="utf-8")


def measure(reader: str, path: Path) -> tuple[float, float, int]:
    """Seconds, the gigabytes that reading added to the peak, and a digest of the table."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start = time.perf_counter()
    table = READERS[reader](path)
    seconds = time.perf_counter() - start
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return seconds, added / 1e6, int(pd.util.hash_pandas_object(table[::97]).sum())


def main() -> None:
    print("| Cells | File | pandas | Ours | Time ratio | Memory ratio |\n|---|--:|--:|--:|--:|--:|")
    processes = ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, processes:
        path = Path(folder, "table.csv")
        for name, table in tables().items():
            write(table, path, identifiers="identifiers" in name)
            runs = [
                [processes.submit(measure, reader, path).result() for reader in READERS]
                for _ in range(N_REPEATS)
            ]
            if len({digest for run in runs for *_, digest in run}) > 1:
                raise SystemExit(f"The readers disagree on: {name}")
            theirs, ours = np.array([[run[:2] for run in pair] for pair in runs]).min(axis=0)
            costs = " | ".join(
                f"{seconds:.2f} s, {size:.2f} GB" for seconds, size in (theirs, ours)
            )
            ratios = " | ".join(f"{ratio:.2f}" for ratio in ours / theirs)
            print(
                f"| {name} | {path.stat().st_size / 1e6:.0f} MB | {costs} | {ratios} |", flush=True
            )


if __name__ == "__main__":
    main()
