"""The default `decompose`, now and at an earlier commit, each warm and in a process of its own.

Usage: python -m benchmarks.against_release COMMIT [--data FOLDER]
"""

import argparse
import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import machine

ROOT = Path(__file__).parents[1]
# By name: code that makes the table, and how many runs to take the best of.
MADE = {"1,000 × 60 fair bits": ("np.random.default_rng(0).integers(2, size=(1000, 60))", 3)}
READ = {
    "bfi.csv": ("il.read_table(data + '/tables/bfi.csv')", 3),
    "The retina, by repeat": (
        "il.read_table(data + '/spikes/bint_fishmovie32_100.mat', variable_axis=1)",
        1,
    ),
}
TIMER = """
import sys, timeit, numpy as np, infolevels as il
data = sys.argv[1]
table = {table}
print(min(timeit.repeat(lambda: il.decompose(table, rng=0), number=1, repeat={n_runs})))
"""


def seconds(source: Path, table: str, n_runs: int, data: Path | None) -> float:
    """With one more run, for any compiling."""
    words = [sys.executable, "-c", TIMER.format(table=table, n_runs=n_runs + 1), str(data)]
    env = os.environ | {"PYTHONPATH": str(source)}
    return float(subprocess.run(words, env=env, check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.against_release", description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--data", type=Path, help="with tables/bfi.csv and the retina in spikes/")
    options = parser.parse_args()
    archive = subprocess.check_output(["git", "archive", options.commit, "src"], cwd=ROOT)
    print(f"{machine()}\n\n| Table | Then | Now | Ratio |\n|---|--:|--:|--:|", flush=True)
    with TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        for name, case in (MADE | (READ if options.data else {})).items():
            then, now = (seconds(Path(root, "src"), *case, options.data) for root in (folder, ROOT))
            print(f"| {name} | {then:.2f} s | {now:.2f} s | {then / now:.1f} |", flush=True)


if __name__ == "__main__":
    main()
