"""Tables 4 and 5 and Figure 2: the salamander retina."""

import math
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

import infolevels as il
from infolevels._core.arrays import Floats
from reproduce import published, tables
from reproduce.experiments.codes import AUTOENCODERS
from reproduce.experiments.differences import layer_differences
from reproduce.fits import DEFAULT_NID, fit
from reproduce.lab import Cell, DataFile, Lab
from reproduce.models.base import Budget
from reproduce.runs import (
    MEAN_POOLING,
    SLOW,
    Runs,
    cpu_seconds,
    over_seeds,
    scores,
    seeds_phrase,
    spread,
)

BATCH_SIZE = 32
N_SHOWN_NEURONS = 40
MARKERS = {"AE-Conv": "s", "VAE-MLP": "D", "MADE-5": "v", "MADE-50": "^", "NID-Mean": "o"}
KINDS = {
    "joint": ("MADE-5", "MADE-50", "MADE-S", "VAE-MLP", "VAE-Conv", "Masked estimator"),
    "leave-one-out": ("NID-Maxpool", "NID-Mean", DEFAULT_NID, "Masked estimator"),
    "reconstruction": AUTOENCODERS,
}


def on_retina(
    file: DataFile, n_rows: int | None, n_scored: int, model: str, steps: int, batch_size: int,
    rate: float, seed: int, **options: Any,
) -> dict[str, Any]:  # fmt: skip
    split = tables.retina(file.path, n_rows, n_scored)
    return fit(split, model, Budget(steps, batch_size, rate), seed, **options)


def counted_differences(file: DataFile, n_rows: int | None, top: int) -> dict[str, Any]:
    rows = tables.retina(file.path, n_rows, 0).fitting
    profile = il.decompose(rows, max_order=top, n_resamples=0, n_jobs=1, rng=0, progress=False)
    return {"differences": profile.to_frame()["local_difference"].dropna().tolist()}


def retina(lab: Lab) -> None:
    file = lab.file("bint_fishmovie32_100.mat")
    n_rows, n_scored = lab.size((None, 20_000), (8000, 64))
    cell = partial(
        Cell,
        on_retina,
        **lab.device_option,
        file=file,
        n_rows=n_rows,
        n_scored=n_scored,
        steps=lab.steps,
        batch_size=BATCH_SIZE,
        rate=SLOW,
    )
    nid = partial(cell, model="NID", n_layers=5, width=16)
    runs = over_seeds(
        lab,
        {
            DEFAULT_NID: cell(model=DEFAULT_NID),
            "NID-Maxpool": nid(pooling="max"),
            "Masked estimator": cell(model="Masked estimator"),
            "NID-Mean": nid(**MEAN_POOLING),
            "MADE-S": cell(model="MADE-S"),
            **{f"MADE-{k}": cell(model="MADE-S", window=k) for k in (5, 50)},
            **{model: cell(model=model) for model in AUTOENCODERS},
        },
    )
    split = tables.retina(file.path, n_rows, n_scored)
    rates = (split.fitting.sum(axis=0) + 0.5) / (len(split.fitting) + 1)
    independent = -np.log(np.where(split.held_out, rates, 1 - rates))
    _table_4(lab, runs, independent.sum(axis=1))
    counted = lab.run({0: Cell(counted_differences, file=file, n_rows=n_rows, top=lab.size(6, 2))})
    _table_5(lab, runs, counted[0]["differences"], len(rates))
    by_neuron = {model: np.mean(scores(runs[model], "by_variable"), axis=0) for model in MARKERS}
    lab.figure("nid_figure_2", _per_neuron(by_neuron, independent.mean(axis=0)))


def _table_4(lab: Lab, runs: dict[str, Runs], independent: Floats) -> None:
    """`independent` is each held-out row's NLL if the neurons were independent."""
    rows: list[dict[str, object]] = [
        {"NLL": "any", "Model": "independent neurons", "Value": spread([independent.mean()])}
    ]
    for kind, models in KINDS.items():
        for model in models:
            paper = None if kind == "joint" and "VAE" in model else published.RETINA_NLL.get(model)
            value, cost = spread(scores(runs[model], kind), paper), cpu_seconds(runs[model])
            rows.append({"NLL": kind, "Model": model, "Value": value, "CPU s": cost})
    caption = (
        f"Table 4: NLL in nats on {len(independent):,} bins of held-out repeats, whose sampling "
        f"error is at least {independent.std() / math.sqrt(len(independent)):.2f} in the first "
        f"row. {seeds_phrase(lab)}; the paper's in brackets. The true entropy is unknown."
    )
    lab.table("nid_table_4", caption, rows)


def _table_5(lab: Lab, runs: dict[str, Runs], counted: list[float], n_neurons: int) -> None:
    """The paper's values add up only as plain drops in NLL, starting from fair coins."""
    layers = np.array(scores(runs["NID-Mean"], "by_layer"))
    drops, estimates = -np.diff(layers), np.array([layer_differences(x, n_neurons) for x in layers])
    implied = (160 * math.log(2) - np.cumsum(published.RETINA_DIFFERENCES)).round(1)
    masked = np.array(scores(runs["Masked estimator"], "differences"))
    rows: list[dict[str, object]] = [
        {
            "Layer, order": f"{i + 1}, {i + 2}",
            "NID-Mean's NLL": spread(layers[:, i + 1], implied[i]),
            "Its drop": spread(drops[:, i], printed),
            "By Eq. 4": spread(estimates[:, i]),
            "Masked estimator": f"{masked[:, i].mean():.3f}",
            "Counted": f"{counted[i]:.3f}" if i < len(counted) else "",
        }
        for i, printed in enumerate(published.RETINA_DIFFERENCES)
    ]
    caption = (
        "Table 5, in nats. In brackets are the paper's values, and the NLLs that they imply. The "
        "last three columns are local differences; counting samples the subsets of high orders."
    )
    lab.table("nid_table_5", caption, rows)


def _per_neuron(by_neuron: dict[str, Floats], marginals: Floats) -> Figure:
    """Every neuron, where the paper shows 40 and leaves the rest to an appendix."""
    ranked = np.argsort(-marginals)
    parts = np.split(ranked, range(N_SHOWN_NEURONS, len(ranked), N_SHOWN_NEURONS))
    size = (11, 1 + 2.3 * len(parts))
    figure, panels = plt.subplots(len(parts), figsize=size, layout="constrained", squeeze=False)
    kinds = {model: kind for kind, models in KINDS.items() for model in models}
    for axes, neurons in zip(panels[:, 0], parts, strict=True):
        labels = list(map(str, neurons))
        axes.bar(labels, marginals[neurons], color="#e4e4e4", label="by itself")
        for model, nll in by_neuron.items():
            label = f"{model} ({kinds[model]})"
            axes.plot(labels, nll[neurons], MARKERS[model], markersize=4, label=label)
        axes.set(ylabel="NLL (nats)", xlim=(-0.7, len(neurons) - 0.3))
        axes.tick_params("x", labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("Neuron, by falling entropy")
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False
    )
    return figure
