"""Training runs as cells, and their results over seeds."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from reproduce.fits import fit
from reproduce.lab import Cell, DataFile, Lab
from reproduce.models.base import Budget
from reproduce.tables import Code, retina

Key = TypeVar("Key", bound=Hashable)
Runs = list[dict[str, Any]]

# Learning rates. In pilot runs MADE did better at the first, and NID at the second.
FAST, SLOW = 0.01, 0.003
NID_OPTIONS = {"n_layers": 5, "width": 32, "pooling": "mean"}
BATCH_SIZE, RETINA_BATCH_SIZE = 128, 32


def on_code(
    table: str, n_rows: int, model: str, steps: int, rate: float, seed: int, **options: Any
) -> dict[str, Any]:
    split = Code.named(table).split(n_rows, seed)
    return fit(split, model, Budget(steps, BATCH_SIZE, rate), seed, **options)


def on_retina(
    file: DataFile, n_rows: int | None, n_scored: int, model: str, steps: int, seed: int,
    **options: Any,
) -> dict[str, Any]:  # fmt: skip
    split = retina(file.path, n_rows, n_scored)
    return fit(split, model, Budget(steps, RETINA_BATCH_SIZE, SLOW), seed, **options)


def code_cell(lab: Lab, table: str, model: str, **changes: Any) -> Cell:
    """A cell of Tables 1 and 3, less its seed. Other experiments share those that they can."""
    rate = SLOW if model.startswith(("NID", "AE", "VAE")) else FAST
    options = (NID_OPTIONS if model == "NID" else {}) | {"probe": model in ("NID", "AE-MLP")}
    usual = {"n_rows": lab.size(100_000, 500), "steps": lab.steps, "rate": rate, **options}
    return Cell(on_code, table=table, model=model, **usual | changes)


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


def seeds_phrase(lab: Lab) -> str:
    if lab.n_seeds == 1:
        return "One seed"
    return f"Mean ± standard deviation over {lab.n_seeds} seeds"
