"""What the paper proposes: at which orders a classifier's hidden units tell its label."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import torch
from matplotlib.figure import Figure

import infolevels as il
from infolevels.neural.backend import computing
from reproduce.lab import Cell, Lab
from reproduce.models.base import Budget, train
from reproduce.models.classifier import Classifier
from reproduce.runs import BATCH_SIZE, FAST, Runs, over_seeds, scores, seeds_phrase, spread

N_INPUTS, N_RELEVANT, N_UNITS = 5, 3, 8
STAGES, LAYERS = ("before", "after"), (1, 2)


def classifier(lab: Lab) -> None:
    n_rows, top = lab.size((50_000, N_UNITS), (500, 2))
    runs = over_seeds(lab, {0: Cell(hidden_profiles, steps=lab.steps, n_rows=n_rows, top=top)})[0]
    rows: list[dict[str, object]] = []
    for layer in LAYERS:
        for stage in STAGES:
            values = np.array(scores(runs, f"{stage} {layer}"))
            rows.append(
                {"Layer": layer, "Training": stage, "Accuracy": spread(scores(runs, stage))}
                | {f"Order {k}": spread(column) for k, column in enumerate(values.T, 1)}
                | {"Sum": spread(values.sum(axis=1))}
            )
    caption = (
        f"Bits about the label in each layer's units, split at their medians. {seeds_phrase(lab)}."
    )
    lab.table("classifier", caption, rows)
    lab.figure("classifier", _figure(runs))


def hidden_profiles(steps: int, n_rows: int, top: int, seed: int) -> dict[str, Any]:
    """The label is the parity of the signs of three of five Gaussian inputs."""
    inputs = np.random.default_rng(seed).normal(size=(2 * n_rows, N_INPUTS))
    labels = (inputs[:, :N_RELEVANT] > 0).sum(axis=1) % 2
    fitting, held_out = torch.tensor(np.column_stack([inputs, labels])).float().chunk(2)
    found: dict[str, Any] = {}
    with computing(1), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = Classifier(N_INPUTS, N_UNITS)
        for stage in STAGES:
            if stage == "after":
                train(network, fitting, Budget(steps, BATCH_SIZE, FAST))
            *layers, logits = (x.detach().numpy() for x in network.activations(held_out))
            found[stage] = float(np.mean((logits[:, 0] > 0) == labels[n_rows:]))
            for layer, units in zip(LAYERS, layers, strict=True):
                profile = il.decompose(
                    units, target=labels[n_rows:], bins=2, max_order=top, n_resamples=0,
                    unit="bits", n_jobs=1, rng=seed, progress=False,
                )  # fmt: skip
                found[f"{stage} {layer}"] = profile.to_frame()["local_difference"].tolist()
    return found


def _figure(runs: Runs) -> Figure:
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
    for axes, layer in zip(panels, LAYERS, strict=True):
        for stage, colour in zip(STAGES, ("#999999", "#2166ac"), strict=True):
            values = np.array(scores(runs, f"{stage} {layer}")).T
            orders = 1 + np.arange(len(values))
            axes.plot(orders, values, "o-", color=colour)[0].set_label(f"{stage} training")
        axes.set(title=f"Hidden layer {layer}", xlabel="Order", xticks=orders)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Local difference (bits)")
    panels[0].legend(frameon=False, title="One line a seed")
    return figure
