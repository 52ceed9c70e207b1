"""Table 2: local differences, exact and estimated, and what n subsets miss."""

from typing import Any

import numpy as np

import infolevels as il
from infolevels._core.arrays import Floats
from infolevels.estimators.identities import local_differences
from reproduce import published
from reproduce.fits import DEFAULT_NID
from reproduce.lab import Cell, Lab
from reproduce.models.subsets import subset_scores
from reproduce.runs import code_cell, over_seeds, scores, seeds_phrase, spread
from reproduce.tables import Code

ORDERS = (2, 3, 4, 5)
N_HIDING = 12


def differences(lab: Lab) -> None:
    tables = {"5-parity": il.datasets.parity(5), "MDS(7,3)": il.datasets.reed_solomon(7, 3)}
    models = (DEFAULT_NID, "Masked estimator", "n subsets")
    runs = over_seeds(lab, {(m, t): code_cell(lab, t, m) for m in models for t in tables})
    rows = []
    for table, whole in tables.items():
        exact = il.decompose(whole, exact=True).to_frame()["local_difference"]
        layers = scores(runs[DEFAULT_NID, table], "by_layer")
        estimates = {
            "exact": [exact.tolist()],
            "NID's layers": [layer_differences(nll, Code.named(table).n) for nll in layers],
            **{model: scores(runs[model, table], "differences") for model in models[1:]},
        }
        for source, values in estimates.items():
            paper = published.DIFFERENCES[table] if source == "NID's layers" else [None] * 4
            rows.append(_row(table, source, values, paper))

    hiding, n_rows = f"4-parity among {N_HIDING}", lab.size(100_000, 500)
    whole = _hidden_parity(None, 0)
    exact = il.decompose(whole, exact=True, max_order=ORDERS[-1]).to_frame()["local_difference"]
    found = over_seeds(lab, {hiding: Cell(subsets_of_hidden_parity, n_rows=n_rows)})[hiding]
    rows.append(_row(hiding, "exact", [exact.tolist()], [None] * 4, scale=1000))
    rows.append(_row(hiding, "n subsets", scores(found, "differences"), [None] * 4, scale=1000))
    caption = f"Table 2: local differences in nats. {seeds_phrase(lab)}; the paper's in brackets."
    lab.table("nid_table_2", caption, rows)


def layer_differences(summed_nll: list[float], n_variables: int) -> Floats:
    """The paper's Eq. 4, with layer l for order l + 1. The NLLs start with the marginals'."""
    return local_differences(-np.diff(summed_nll) / n_variables, n_variables, has_target=False)


def subsets_of_hidden_parity(n_rows: int, seed: int) -> dict[str, Any]:
    fitting, held_out = np.split(_hidden_parity(n_rows, seed), [round(0.7 * n_rows)])
    return subset_scores(fitting, held_out, 2, np.random.default_rng(seed))


def _hidden_parity(n_rows: int | None, seed: int) -> np.ndarray:
    rows = il.datasets.parity(N_HIDING, n_rows=n_rows, rng=seed).to_numpy(np.int64, copy=True)
    rows[:, -1] = rows[:, :3].sum(axis=1) % 2
    return rows


def _row(table: str, source: str, by_seed: Any, paper: Any, scale: int = 1) -> dict[str, object]:
    values = scale * np.array(by_seed)
    cells = {f"Order {k}": spread(values[:, k - 2], paper[k - 2]) for k in ORDERS}
    return {"Table": table + f", × {scale:,}" * (scale > 1), "Source": source, **cells}
