"""Figures 4 and 5 on hierarchies: agreement by chance, and its decay under shuffling."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import infolevels as il
from reproduce.lab import Cell, Lab

CURVES = {
    "Entropy": "o",
    "HMI": "x",
    "EHMI, exact": "",
    "EHMI, sampled": "+",
    "EHMI with itself": "s",
    "EHMI / entropy": "d",
}
N_FRACTIONS = 8


def chance(lab: Lab) -> None:
    sizes, n_pairs = lab.size(((4, 8, 16, 32, 64, 128, 256), 1000), ((4, 8), 5))
    found = lab.run({n: Cell(chance_levels, n=n, n_pairs=n_pairs, seed=0) for n in sizes})
    rows: list[dict[str, object]] = [
        {"n": n} | {curve: f"{found[n][curve]:.3f}" for curve in CURVES} for n in sizes
    ]
    caption = f"Means over {n_pairs:,} pairs of unrelated random hierarchies, in nats."
    lab.table("hierarchies_chance", caption, rows)
    figure, axes = plt.subplots(figsize=(6, 4), layout="constrained")
    for curve, marker in CURVES.items():
        values = [found[n][curve] for n in sizes]
        line = "" if marker in ("x", "+") else "-"
        axes.plot(sizes, values, marker=marker, linestyle=line, fillstyle="none", label=curve)
    axes.set_xscale("log", base=2)
    axes.set(xlabel="Elements, n", ylabel="Nats, or the ratio")
    axes.legend(frameon=False)
    lab.figure("hierarchies_figure_4", figure)


def chance_levels(n: int, n_pairs: int, seed: int) -> dict[str, Any]:
    rng, values = np.random.default_rng(seed), []
    for _ in range(n_pairs):
        a, b = (il.random_hierarchy(n, rng=rng) for _ in "ab")
        entropy = (il.hierarchical_entropy(a) + il.hierarchical_entropy(b)) / 2
        sampled = il.ehmi(a, b, method="monte-carlo", rng=rng)
        values.append([entropy, il.hmi(a, b), il.ehmi(a, b), sampled, il.ehmi(a, a)])
    means = np.mean(values, axis=0).tolist()
    return dict(zip(CURVES, [*means, means[2] / means[0]], strict=True))


def shuffling(lab: Lab) -> None:
    sizes, n_trees = lab.size(((8, 32, 128), 1000), ((8,), 5))
    found = lab.run({n: Cell(decay, n=n, n_trees=n_trees, seed=0) for n in sizes})
    rows: list[dict[str, object]] = []
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    for n, result in found.items():
        for axes, name in zip(panels, ("HMI", "AHMI"), strict=True):
            (line,) = axes.plot(np.array(result["k"]) / n, result[name], "o-", label=f"n = {n}")
            axes.set(xlabel="Share of the elements shuffled, k / n", ylabel=name)
        panels[0].axhline(result["EHMI"], color=line.get_color(), linestyle=":")
        ends = {"HMI, k = 0": result["HMI"][0], "k = n": result["HMI"][-1], "EHMI": result["EHMI"]}
        ends |= {f"AHMI, k = {k}": result["AHMI"][i] for k, i in (("0", 0), ("n/2", 4), ("n", -1))}
        rows.append({"n": n} | {name: f"{value:z.3f}" for name, value in ends.items()})
    panels[0].set_ylabel("HMI (nats); the EHMI is dotted")
    panels[1].legend(frameon=False)
    caption = (
        f"Means over {n_trees:,} random hierarchies, each against itself with k elements shuffled. "
        "Those that no shuffle changes are left out."
    )
    lab.table("hierarchies_shuffling", caption, rows)
    lab.figure("hierarchies_figure_5", figure)


def decay(n: int, n_trees: int, seed: int) -> dict[str, Any]:
    """Hierarchies that no shuffle changes are drawn again: their AHMI is 0/0."""
    rng, values, levels = np.random.default_rng(seed), list[list[list[float]]](), []
    counts = [n * i // N_FRACTIONS for i in range(N_FRACTIONS + 1)]
    while len(values) < n_trees:
        tree = il.random_hierarchy(n, rng=rng)
        if (level := il.ehmi(tree, tree)) < il.hierarchical_entropy(tree) - 1e-9:
            copies = [il.shuffle_elements(tree, k, rng=rng) for k in counts]
            values.append([[il.hmi(tree, copy), il.ahmi(tree, copy)] for copy in copies])
            levels.append(level)
    hmi, ahmi = np.mean(values, axis=0).T.tolist()
    return {"k": counts, "HMI": hmi, "AHMI": ahmi, "EHMI": float(np.mean(levels))}
