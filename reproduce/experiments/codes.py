"""Tables 1 and 3: telling parity and MDS codes from noise."""

import math
from collections.abc import Sequence

import numpy as np

from reproduce import published
from reproduce.fits import DEFAULT_NID
from reproduce.lab import Lab
from reproduce.runs import code_cell, cpu_seconds, over_seeds, scores, seeds_phrase, spread
from reproduce.tables import Code

SEQUENTIAL = ("RNN", "LSTM", "GRU", "MADE", "MADE-U", "MADE-S", "n subsets", "Masked estimator")
AUTOENCODERS = ("AE-MLP", "AE-Conv", "VAE-MLP", "VAE-Conv")
# With all the variables there is just one subset.
LABELS = {"n subsets": "Lookup table"}
# For each kind of NLL: a row's label, its model, and the name of its score.
ROWS = {
    "last variable": [(LABELS.get(model, model), model, "last") for model in SEQUENTIAL],
    "joint": [
        *((LABELS.get(model, model), model, "joint") for model in SEQUENTIAL),
        *((f"{model} bound", model, "joint") for model in AUTOENCODERS[2:]),
    ],
    "leave-one-out": [
        ("NID", DEFAULT_NID, "leave-one-out"),
        ("NID + blind MLP", DEFAULT_NID, "own probe"),
        ("Masked estimator", "Masked estimator", "leave-one-out"),
    ],
    "reconstruction": [
        *((model, model, "reconstruction") for model in AUTOENCODERS),
        ("NID + MLP", DEFAULT_NID, "probe"),
    ],
}


def parity(lab: Lab) -> None:
    tables = lab.size(published.PARITIES, published.PARITIES[:1])
    _table(lab, 1, tables, list(ROWS), unpublished="joint")


def mds(lab: Lab) -> None:
    _table(lab, 3, lab.size(published.MDS_CODES, published.MDS_CODES[:1]), list(ROWS)[1:])


def _table(
    lab: Lab, number: int, tables: Sequence[str], kinds: list[str], unpublished: str = ""
) -> None:
    models = ("Masked estimator", DEFAULT_NID, *SEQUENTIAL[:-1], *AUTOENCODERS)
    runs = over_seeds(lab, {(m, t): code_cell(lab, t, m) for m in models for t in tables})
    rows: list[dict[str, object]] = []
    for kind in kinds:
        paper = {} if kind == unpublished else published.NLL
        limits = {table: _best_and_chance(Code.named(table), kind) for table in tables}
        rows.append({"NLL": f"**{kind}**", "Model": "*truth; chance*", **limits})
        for label, model, score in ROWS[kind]:
            cells = {
                t: spread(scores(runs[model, t], score), paper.get((label, t))) for t in tables
            }
            cost = cpu_seconds(*(runs[model, table] for table in tables))
            rows.append({"NLL": kind, "Model": label, **cells, "CPU s": cost})
    steps = [step for table in tables for step in scores(runs["Masked estimator", table], "steps")]
    caption = (
        f"Table {number}: held-out NLL in nats. {seeds_phrase(lab)}; the paper's in brackets. "
        f"{lab.steps:,} steps a baseline; the masked estimator averaged {np.mean(steps):,.0f}."
    )
    lab.table(f"nid_table_{number}", caption, rows)


def _best_and_chance(code: Code, kind: str) -> str:
    if kind == "last variable":
        return f"*0; {math.log(code.n_states):.2f}*"
    return f"*{f'{code.entropy:.2f}' if kind == 'joint' else 0}; {code.chance:.2f}*"
