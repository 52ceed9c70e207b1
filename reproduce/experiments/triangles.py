"""Figures 2 and 3 on hierarchies: the slack of the triangle inequality, over all triples."""

import math
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

import infolevels as il
from infolevels._core.arrays import Floats
from reproduce.lab import Cell, Lab

DECIMALS = 9
MEASURES = {"hvi": "the HVI (nats)", "distance": "d_n", "distance_nats": "d_n from nats"}


def triangles(lab: Lab) -> None:
    sizes = lab.size((2, 3, 4, 5), (2, 3, 4))
    found = lab.run({n: Cell(slacks, n=n) for n in sizes})
    rows: list[dict[str, object]] = []
    for n, result in found.items():
        values, counts = map(np.array, result["hvi"])
        rows.append(
            {
                "n": n,
                "Hierarchies": f"{result['n_hierarchies']:,}",
                "Triples": f"{counts.sum():,}",
                "Least HVI slack": f"{values[0]:z.4f}",
                "Largest": f"{values[-1]:.4f}",
                "Share below 0": f"{counts[values < 0].sum() / counts.sum():.3%}",
                "Least d_n slack": f"{result['distance'][0][0]:z.4f}",
                "The same, V in nats": f"{result['distance_nats'][0][0]:z.4f}",
            }
        )
    lab.table("hierarchies_triangles", "The slack V(T,S) + V(S,R) - V(T,R), in nats.", rows)
    for number, measure in ((2, "hvi"), (3, "distance")):
        lab.figure(f"hierarchies_figure_{number}", _figure(found, measure))


def slacks(n: int) -> dict[str, Any]:
    hvi = il.ensemble(il.all_hierarchies(n), align="depth", n_jobs=1, progress=False).distances
    # The paper's Eq. 15, with V in bits and, as in its authors' code, in nats.
    matrices = hvi, -np.expm1(-n / 2 * hvi), -np.expm1(-n / 2 * math.log(2) * hvi)
    return {
        "n_hierarchies": len(hvi),
        **dict(zip(MEASURES, map(slack_counts, matrices), strict=True)),
    }


def slack_counts(distances: Floats) -> tuple[list[float], list[int]]:
    """The distinct slacks in order, and how many triples have each. (T,S,R) is also (R,S,T)."""
    _, firsts, codes = np.unique(distances.round(DECIMALS), return_index=True, return_inverse=True)
    values, codes = distances.flat[firsts], codes.reshape(distances.shape)
    shape, (t, r) = (len(values),) * 3, np.triu_indices(len(distances))
    counts = np.zeros(math.prod(shape), np.int64)
    for to_middle in codes:
        np.add.at(counts, np.ravel_multi_index((to_middle[t], to_middle[r], codes[t, r]), shape), 1)
    first, second, direct = np.unravel_index(met := np.flatnonzero(counts), shape)
    slack = (values[first] + values[second] - values[direct]).round(DECIMALS)
    distinct, which = np.unique(slack, return_inverse=True)
    return distinct.tolist(), np.bincount(which, counts[met]).astype(int).tolist()


def _figure(found: dict[int, dict[str, Any]], measure: str) -> Figure:
    figure, axes = plt.subplots(figsize=(6, 4), layout="constrained")
    for n, result in found.items():
        values, counts = map(np.array, result[measure])
        axes.step(values, np.cumsum(counts[::-1])[::-1] / counts.sum(), label=f"n = {n}")
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set(xlabel=f"Triangle slack of {MEASURES[measure]}", yscale="log")
    axes.set_ylabel("Share of triples with at least this slack")
    axes.legend(frameon=False)
    return figure
