"""Writes the manual's example files, which are all simulated.

Usage: python examples/make_data.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import infolevels as il


def spikes(rng: np.random.Generator) -> pd.DataFrame:
    """Twelve trials of 100 bins of 20 ms. Unit 3 tends to fire when just one of 1 and 2 does."""
    fired = rng.random((12, 100, 5)) < [0.4, 0.4, 0.05, 0.1, 0.1]
    fired[..., 2] |= (fired[..., 0] ^ fired[..., 1]) & (rng.random((12, 100)) < 0.8)
    trial, step, unit = np.nonzero(fired)
    time = (0.02 * (step + rng.uniform(0.05, 0.95, len(step)))).round(3)
    return pd.DataFrame({"unit": unit + 1, "time": time, "trial": trial + 1})


def main(folder: Path) -> None:
    adder = il.datasets.full_adder(n_rows=2000, noise=0.05, n_unrelated=2, rng=0)
    adder.to_csv(folder / "adder.csv", index=False)
    spikes(np.random.default_rng(0)).to_csv(folder / "spikes.csv", index=False)

    cells = np.arange(24)
    types = pd.DataFrame({"class": cells // 8, "type": cells // 4}, [f"cell{i}" for i in cells])
    types.to_csv(folder / "types.csv", index_label="cell")
    clusters = types.copy()
    clusters.iloc[[3, 12]] = types.iloc[[4, 20]]
    (folder / "clusters.nwk").write_text(f"{il.Hierarchy.from_labels(clusters).to_newick()}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
