"""At which order does each layer of a trained classifier hold its label?

The label is the parity of the signs of three of five inputs. Training should bring it from order 3
in the inputs down to order 1 in the last layer, where a linear read-out can use it.

Usage: python examples/classifier_layers.py [EFFORT]
"""

import sys

import pandas as pd
import torch
from torch import nn

import infolevels as il

N_ROWS, N_INPUTS, N_UNITS = 6000, 5, 12


def examples(n_rows: int) -> tuple[torch.Tensor, torch.Tensor]:
    inputs = torch.randn(n_rows, N_INPUTS)
    return inputs, (inputs[:, :3] > 0).sum(dim=1) % 2


def trained_classifier() -> nn.Sequential:
    model = nn.Sequential(
        nn.Sequential(nn.Linear(N_INPUTS, N_UNITS), nn.Tanh()),
        nn.Sequential(nn.Linear(N_UNITS, N_UNITS), nn.Tanh()),
        nn.Linear(N_UNITS, 2),
    )
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(1000):
        inputs, labels = examples(256)
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(inputs), labels).backward()
        optimizer.step()
    return model


def by_layer(effort: float = 1.0) -> pd.DataFrame:
    """Bits about the label, by layer and order."""
    torch.manual_seed(0)
    model = trained_classifier().requires_grad_(False)
    inputs, labels = examples(N_ROWS)  # The classifier has never seen these.
    print(f"Accuracy: {(model(inputs).argmax(dim=1) == labels).float().mean():.1%}")
    gains = {}
    for depth, name in enumerate(["inputs", "layer 1", "layer 2"]):
        units = pd.DataFrame(model[:depth](inputs).numpy()).add_prefix("unit")
        explained = il.explain(
            units, target=labels.numpy(), max_order=3, unit="bits", effort=effort, rng=0
        )
        print(f"{name}: {explained.headline}")
        gains[name] = {**explained.to_frame()["gain"], "rest": explained.remainder}
    return pd.DataFrame(gains).T


if __name__ == "__main__":
    print(by_layer(*map(float, sys.argv[1:])).to_string(float_format="{:z.2f}".format))
