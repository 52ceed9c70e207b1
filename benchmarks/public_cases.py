"""Public tables whose orders are known: four from PMLB, and the salamander retina."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import infolevels as il
from benchmarks.known import Case

# By file: the first and the higher order of the information about its target, and the carriers.
PMLB = {
    "parity5+5": ((5, 5), ["Bit 2", "Bit 3", "Bit 4", "Bit 6", "Bit 8"]),
    "triple_among_20": ((3, 3), ["P1", "P2", "P3"]),
    "monk1": ((1, 2), ["Head shape", "Body shape"]),
    "mux6": ((1, 2), None),
}
RETINA, N_REPEATS, N_CELLS = "bint_fishmovie32_100.mat", 297, 12


def public_cases(folder: Path) -> list[Case]:
    """Those whose files are anywhere under the folder."""
    found = [
        Case(name, partial(_as_it_is, il.read_table(path)), 20, {"target": "target"}, *answer)
        for name, answer in PMLB.items()
        for path in folder.rglob(f"{name}.tsv.gz")
    ]
    for path in folder.rglob(RETINA):
        spikes = il.read_table(path, variable_axis=1).to_numpy()
        busiest = spikes[:, np.argsort(-spikes.mean(axis=0))[: 4 * N_CELLS]]
        found.append(
            Case(
                f"{N_CELLS} retinal cells, each with its trials shuffled",
                partial(_with_trials_shuffled, busiest.reshape(N_REPEATS, -1, 4 * N_CELLS)),
                20,
                {"groups": np.arange(len(spikes)) * N_REPEATS // len(spikes)},
                orders=(2, 3),
                beyond_locking=False,
            )
        )
    return found


def _as_it_is(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return table


def _with_trials_shuffled(spikes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From spikes by [trial, time, cell]."""
    cells = rng.choice(spikes.shape[2], N_CELLS, replace=False)
    return np.column_stack([rng.permutation(spikes[:, :, cell]).ravel() for cell in cells])
