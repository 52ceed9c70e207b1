"""Tables 4 and 5 and Figure 2: the salamander retina."""

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from scipy.special import xlogy

import infolevels as il
from infolevels._core.arrays import Floats
from reproduce import published, tables
from reproduce.experiments.codes import AUTOENCODERS
from reproduce.experiments.differences import layer_differences
from reproduce.lab import Cell, Lab
from reproduce.runs import on_retina, over_seeds, scores, seeds_phrase, spread

N_SHOWN_NEURONS = 40
MARKERS = {"AE-Conv": "s", "VAE-MLP": "D", "MADE-5": "v", "MADE-50": "^", "NID-Mean": "o"}
KINDS = {
    "joint": ("MADE-5", "MADE-50", "MADE-S", "VAE-MLP", "VAE-Conv", "Masked estimator"),
    "leave-one-out": ("NID-Maxpool", "NID-Mean", "Masked estimator"),
    "reconstruction": AUTOENCODERS,
}


def retina(lab: Lab) -> None:
    file = lab.file("bint_fishmovie32_100.mat")
    n_rows, n_scored = lab.size((None, 20_000), (8000, 64))
    cell = partial(Cell, on_retina, file=file, n_rows=n_rows, n_scored=n_scored, steps=lab.steps)
    nid = partial(cell, model="NID", n_layers=5, width=16)
    runs = over_seeds(
        lab,
        {
            "NID-Maxpool": nid(pooling="max"),
            "Masked estimator": cell(model="Masked estimator"),
            "NID-Mean": nid(pooling="mean"),
            "MADE-S": cell(model="MADE-S"),
            **{f"MADE-{k}": cell(model="MADE-S", window=k) for k in (5, 50)},
            **{model: cell(model=model) for model in AUTOENCODERS},
        },
    )
    split = tables.retina(file.path, n_rows, n_scored)
    rates = (split.fitting.sum(axis=0) + 0.5) / (len(split.fitting) + 1)
    seen = split.held_out.mean(axis=0)
    marginals = -xlogy(seen, rates) - xlogy(1 - seen, 1 - rates)

    rows: list[dict[str, object]] = [
        {"NLL": "any", "Model": "independent neurons", "Ours": spread([marginals.sum()])}
    ]
    for kind, models in KINDS.items():
        for model in models:
            paper = None if kind == "joint" and "VAE" in model else published.RETINA_NLL.get(model)
            rows.append(
                {"NLL": kind, "Model": model, "Ours": spread(scores(runs[model], kind), paper)}
            )
    steps = np.mean(scores(runs["Masked estimator"], "steps"))
    caption = (
        f"Table 4: NLL in nats on {len(split.held_out):,} bins of held-out repeats. "
        f"{seeds_phrase(lab)}; the paper's in brackets. {lab.steps:,} steps a model; the masked "
        f"estimator took {steps:,.0f}, and scored rows of its own."
    )
    lab.table("nid_table_4", caption, rows)

    layers = np.array(scores(runs["NID-Mean"], "by_layer"))
    estimates = np.array([layer_differences(nll, len(rates)) for nll in layers])
    orders = range(2, 2 + estimates.shape[1])
    counted = il.decompose(split.fitting, max_order=lab.size(orders[-1], 2), n_resamples=0, rng=0)
    by_counting = counted.to_frame()["local_difference"].dropna()
    masked = np.array(scores(runs["Masked estimator"], "differences"))
    rows = [
        {
            "Order": k,
            "NID-Mean's NLL at its layer": spread(layers[:, k - 1]),
            "Its layer difference": spread(
                estimates[:, k - 2], published.RETINA_DIFFERENCES[k - 2]
            ),
            "Masked estimator": spread(masked[:, k - 2]),
            "Counted": f"{by_counting[k]:.3f}" if k in by_counting else "",
        }
        for k in orders
    ]
    lab.table("nid_table_5", "Table 5: local differences on the retina, in nats.", rows)
    by_neuron = {model: np.mean(scores(runs[model], "by_variable"), axis=0) for model in MARKERS}
    lab.figure("nid_figure_2", _per_neuron(by_neuron, marginals))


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
