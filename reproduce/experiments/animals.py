"""Figure 6 on hierarchies: the animals' missing values, and how row order decides them."""

from collections import Counter
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage

import infolevels as il
from reproduce.lab import Cell, DataFile, Lab

NO, YES = 1, 2
PAPER_SAYS_YES = {("lob", "gro"), ("lio", "end")}


def animals(lab: Lab) -> None:
    file, n_orders = lab.file("animals.csv"), lab.size(1000, 3)
    table = _read(file)
    gaps = [(table.index[i], table.columns[j]) for i, j in np.argwhere(table.isna())]
    group, fillings = ensemble_of_fillings(table, np.arange(len(table)))
    shuffled = lab.run({0: Cell(winners_by_order, file=file, n_orders=n_orders, seed=0)})[0]
    wins = Counter[tuple[int, ...]]()
    for winners in shuffled["winners"]:
        wins.update({tuple(filling): 1 / len(winners) for filling in winners})

    ours = fillings[group.center_index]
    yes_shares = np.average(np.array(list(wins)) == YES, axis=0, weights=list(wins.values()))
    rows: list[dict[str, object]] = [
        {
            "Animal, feature": ", ".join(gap),
            "Paper": "yes" if gap in PAPER_SAYS_YES else "no",
            "In the file's order": "yes" if ours[i] == YES else "no",
            "Yes in shuffled orders": f"{yes_shares[i]:.0%}",
        }
        for i, gap in enumerate(gaps)
    ]
    least, second = np.sort(group.eccentricity)[:2]
    caption = (
        f"The least eccentricity is {least:.6f} nats, and the next {second:.6f}. Over {n_orders:,} "
        f"shuffled row orders, with ties shared, that filling wins {wins[ours] / n_orders:.1%}; "
        f"{len(wins)} of the {len(fillings)} win at least once, and the commonest "
        f"{max(wins.values()) / n_orders:.1%}."
    )
    lab.table("hierarchies_animals", caption, rows)
    lab.figure("hierarchies_figure_6", group.plot(subtrees=True))


def ensemble_of_fillings(
    table: pd.DataFrame, order: np.ndarray
) -> tuple[il.Ensemble, list[tuple[int, ...]]]:
    """One average-linkage tree for each way to fill the gaps, with the rows in that `order`."""
    gaps = table.isna().to_numpy()
    fillings, trees = list(product([NO, YES], repeat=int(gaps.sum()))), []
    for filling in fillings:
        features = table.to_numpy(float, copy=True)
        features[gaps] = filling
        merges = linkage(features[order], "average", "cityblock")
        trees.append(il.Hierarchy.from_linkage(merges, table.index[order]))
    return il.ensemble(trees, align="depth", n_jobs=1, progress=False), fillings


def winners_by_order(file: DataFile, n_orders: int, seed: int) -> dict[str, Any]:
    table, rng, winners = _read(file), np.random.default_rng(seed), []
    for _ in range(n_orders):
        group, fillings = ensemble_of_fillings(table, rng.permutation(len(table)))
        winners.append([fillings[i] for i in group.tied_indices])
    return {"winners": winners}


def _read(file: DataFile) -> pd.DataFrame:
    table = il.read_table(file.path)
    table = table.set_index(table.columns[0]) if isinstance(table.index, pd.RangeIndex) else table
    if not table.stack().dropna().isin([NO, YES]).all() or not 0 < table.isna().sum().sum() < 10:
        raise il.InputError(f"{file.path} should hold 1 for no, 2 for yes, and a few gaps.")
    return table
