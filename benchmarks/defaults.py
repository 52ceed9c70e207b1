"""Runs with default settings: from the command line with an empty cache, and with resampling."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import infolevels as il
from benchmarks import known
from benchmarks.timing import best_seconds

HEADER = "| Command | First run | Later runs |\n|---|--:|--:|"
EXAMPLES = Path(__file__).resolve().parents[1] / "examples" / "data"
README_COMMANDS = [("orders", "adder.csv"), ("compare", "types.csv", "clusters.nwk")]
SMALL_TABLES = [("orders", 1000, 8), ("orders", 5000, 12), ("orders", 2000, 20), ("scan", 5000, 12)]


def start_up_rows() -> Iterator[str]:
    """The README's commands, and then bits with one exclusive or, so that no test stops early."""
    for command, *files in README_COMMANDS:
        with TemporaryDirectory() as folder:
            paths, report = [EXAMPLES / file for file in files], Path(folder, "report.html")
            yield _start_up_row(f"the README's `{command}`", [command, *paths, "--report", report])
    for command, n_rows, n_columns in SMALL_TABLES:
        rng = np.random.default_rng(0)
        table = known.with_xor(rng, rng.integers(2, size=(n_rows, n_columns - 3)), 0.1)
        with TemporaryDirectory() as folder:
            pd.DataFrame(table).add_prefix("x").to_csv(path := Path(folder, "t.csv"), index=False)
            yield _start_up_row(f"`{command}`, {n_rows:,} × {n_columns}", [command, path])


def _start_up_row(name: str, arguments: list[str | Path]) -> str:
    with TemporaryDirectory() as folder:
        # An installed package has its bytecode.
        env = os.environ | {"NUMBA_CACHE_DIR": folder, "PYTHONDONTWRITEBYTECODE": ""}
        words = [sys.executable, "-m", "infolevels", *arguments]
        run = partial(subprocess.run, words, env=env, check=True, capture_output=True)
        first, later = best_seconds(run, 1), best_seconds(run, 5)
    return f"| {name} | {first:.1f} s | {later:.2f} s |"


def resampled_runs(retina: Path | None) -> Iterator[str]:
    """With intervals and both tests, on dependent columns."""
    rng = np.random.default_rng(0)
    tables: dict[str, object] = {
        "5,000 × 12 bits": known.with_xor(rng, known.markov_chain(rng, (5000, 9), 2), 0.1),
        "5,000 × 12, four states": known.markov_chain(rng, (5000, 12), 4),
        "5,000 × 12, continuous": rng.normal(size=(5000, 12)) + rng.normal(size=(5000, 1)),
    }
    if retina is not None:
        tables["the retina"] = il.read_table(retina, variable_axis=1)
    for name, table in tables.items():
        run = partial(il.decompose, table, rng=0, progress=False)
        yield f"Defaults on {name}: {best_seconds(run, 1 if 'retina' in name else 3):.1f} s"
