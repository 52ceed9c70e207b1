"""`read_table` beside `pandas.read_csv` and `pyarrow.csv`, on tall and wide CSV files.

Usage: python -m benchmarks.reading

Each reading has a process of its own, so that the peak memory is that reader's.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from io import BytesIO
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from pyarrow import csv

import infolevels as il

N_DISTINCT_ROWS, N_REPEATS = 20_000, 3
SHAPES = [(1_000_000, 50), (200, 50_000)]
READERS = {"pandas": pd.read_csv, "pyarrow": csv.read_csv, "infolevels": il.read_table}


def tables(n_rows: int, n_columns: int) -> dict[str, np.ndarray]:
    rng, shape = np.random.default_rng(0), (min(n_rows, N_DISTINCT_ROWS), n_columns)
    bits, reals = rng.integers(2, size=shape), rng.normal(size=shape).round(5)
    words = rng.choice(["yes", "no", "maybe"], shape)
    phrases = rng.choice(["très bien", "not at all", "so so"], shape)
    kinds = [bits, reals, words, bits, phrases]
    mixed = np.choose(np.arange(n_columns) % 5, [kind.astype(object) for kind in kinds])
    mixed[rng.random(shape) < 0.02] = ""
    return {
        "Bits": bits,
        "Fractions": reals,
        "Words": words,
        "Mixed, with identifiers, accents and 2% gaps": mixed,
    }


def write(table: np.ndarray, n_rows: int, path: Path, *, identifiers: bool) -> None:
    header = ",".join(f"v{column}" for column in range(table.shape[1]))
    lines = [",".join(map(str, row)) for row in table.tolist()] * (n_rows // len(table))
    if identifiers:
        lines = [f"S{i},{line.partition(',')[2]}" for i, line in enumerate(lines)]
    path.write_text("\n".join([header, *lines, ""]), encoding="utf-8")


def measure(reader: str, path: Path) -> tuple[float, float, int]:
    """Seconds, the gigabytes that reading added to the peak, and a digest of the table."""
    READERS[reader](BytesIO(b"a,b\n0,x\n"))  # Imports its modules.
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start = time.perf_counter()
    table = READERS[reader](path)
    seconds = time.perf_counter() - start
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    if reader == "pyarrow":  # It takes an empty cell among words for a word.
        return seconds, added / 1e6, 0
    return seconds, added / 1e6, int(pd.util.hash_pandas_object(table.iloc[::97, :99]).sum())


def main() -> None:
    print("| Shape | Cells | File | pandas | pyarrow | Ours | Time over the quicker |")
    print("|---|---|--:|--:|--:|--:|--:|")
    processes = ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, processes:
        path = Path(folder, "table.csv")
        for n_rows, n_columns in SHAPES:
            for name, table in tables(n_rows, n_columns).items():
                write(table, n_rows, path, identifiers="identifiers" in name)
                runs = [
                    [processes.submit(measure, reader, path).result() for reader in READERS]
                    for _ in range(N_REPEATS)
                ]
                if len({digest for run in runs for *_, digest in run if digest}) > 1:
                    raise SystemExit(f"The readers disagree on: {name}")
                best = np.array([[run[:2] for run in each] for each in runs]).min(axis=0)
                cells = [f"{n_rows:,} × {n_columns:,}", name, f"{path.stat().st_size / 1e6:.0f} MB"]
                cells += [f"{seconds:.2f} s, {size:.2f} GB" for seconds, size in best]
                cells.append(f"{best[-1, 0] / best[:-1, 0].min():.2f}")
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
