"""Training runs as cells, and their results over seeds."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from infolevels.neural.nid import NETWORK
from reproduce.fits import DEFAULT_NID, fit
from reproduce.lab import Cell, Lab
from reproduce.models.base import Budget
from reproduce.tables import Code

Key = TypeVar("Key", bound=Hashable)
Runs = list[dict[str, Any]]

# Learning rates. In pilot runs MADE did better at the first. MLPs on NID take the second.
FAST, SLOW = 0.01, 0.003
# Mean pooling under the baselines' training keeps the library's rate.
MEAN_POOLING = {"pooling": "mean", "rate": NETWORK.learning_rate}
BATCH_SIZE = 128
# What does not reproduce is tried again with this many times the steps.
LONGER = 4


def on_code(
    table: str, n_rows: int, model: str, steps: int, batch_size: int, rate: float, seed: int,
    **options: Any,
) -> dict[str, Any]:  # fmt: skip
    split = Code.named(table).split(n_rows, seed)
    return fit(split, model, Budget(steps, batch_size, rate), seed, **options)


def code_cell(lab: Lab, table: str, model: str, **changes: Any) -> Cell:
    """A cell of Tables 1 and 3, less its seed. Other experiments share those that they can."""
    rate = SLOW if model.startswith(("NID", "AE", "VAE")) else FAST
    options = {"probe": model in (DEFAULT_NID, "AE-MLP"), **lab.device_option}
    usual = {
        "n_rows": lab.size(100_000, 500),
        "steps": lab.steps,
        "batch_size": BATCH_SIZE,
        "rate": rate,
    }
    return Cell(on_code, table=table, model=model, **usual | options | changes)


def over_seeds(lab: Lab, cells: Mapping[Key, Cell]) -> dict[Key, Runs]:
    results = lab.run(
        {
            (key, seed): Cell(cell.function, seed=seed, **cell.arguments)
            for seed in lab.seeds
            for key, cell in cells.items()
        }
    )
    return {key: [results[key, seed] for seed in lab.seeds] for key in cells}


def spread(values: Sequence[float] | np.ndarray, published: float | None = None) -> str:
    """The mean and the standard deviation over seeds, and in brackets the paper's value."""
    text = f"{np.mean(values):z.2f}"
    if len(values) > 1 and round(deviation := np.std(values, ddof=1), 2):
        text += f" ± {deviation:.2f}"
    return text if published is None else f"{text} [{published:g}]"


def scores(runs: Runs, name: str) -> list[Any]:
    return [run[name] for run in runs]


def cpu_seconds(*groups: Runs) -> str:
    """Of a run, on average."""
    return f"{np.mean([run['seconds'] for runs in groups for run in runs]):.0f}"


def seeds_phrase(lab: Lab) -> str:
    if lab.n_seeds == 1:
        return "One seed"
    return f"Mean ± standard deviation over {lab.n_seeds} seeds"
