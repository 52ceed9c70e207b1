"""The default `decompose`, now and at an earlier commit, each warm and in a process of its own.

Usage: python -m benchmarks.against_release COMMIT [--data FOLDER]
"""

import argparse
import io
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import infolevels as il
from benchmarks.timing import machine

ROOT = Path(__file__).parents[1]
# The first run may compile. A long call is timed just once more.
TIMER = """
import sys, timeit, pandas, infolevels
table = pandas.read_pickle(sys.argv[1])
run = lambda: infolevels.decompose(table, rng=0, progress=False)
print(min(timeit.repeat(run, number=1, repeat=2 if table.size > 10**7 else 4)))
"""


def tables(data: Path | None) -> Iterator[tuple[str, pd.DataFrame]]:
    yield (
        "1,000 × 60 fair bits",
        pd.DataFrame(np.random.default_rng(0).integers(2, size=(1000, 60))),
    )
    if data is not None:
        yield "bfi.csv", il.read_table(data / "tables/bfi.csv")
        retina = data / "spikes/bint_fishmovie32_100.mat"
        yield "The retina, by repeat", il.read_table(retina, variable_axis=1)


def seconds(source: Path, pickled: Path) -> float:
    words, env = [sys.executable, "-c", TIMER, pickled], os.environ | {"PYTHONPATH": str(source)}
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
        for name, table in tables(options.data):
            table.attrs = {}  # An earlier commit may lack the classes that they hold.
            table.to_pickle(pickled := Path(folder, "table.pickle"))
            then, now = (seconds(Path(root, "src"), pickled) for root in (folder, ROOT))
            print(f"| {name} | {then:.2f} s | {now:.2f} s | {then / now:.1f} |", flush=True)


if __name__ == "__main__":
    main()
