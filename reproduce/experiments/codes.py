"""Tables 1 and 3: telling parity and MDS codes from noise."""

import math
from collections.abc import Sequence

import numpy as np

from reproduce import published
from reproduce.lab import Lab
from reproduce.runs import code_cell, over_seeds, scores, seeds_phrase, spread
from reproduce.tables import Code

SEQUENTIAL = ("RNN", "LSTM", "GRU", "MADE", "MADE-U", "MADE-S", "n subsets", "Masked estimator")
AUTOENCODERS = ("AE-MLP", "AE-Conv", "VAE-MLP", "VAE-Conv")
# For each kind of NLL: a row's label, its model, and the name of its score.
ROWS = {
    "last variable": [(model, model, "last") for model in SEQUENTIAL],
    "joint": [(model, model, "joint") for model in (*SEQUENTIAL, "VAE-MLP", "VAE-Conv")],
    "leave-one-out": [
        ("NID", "NID", "leave-one-out"),
        ("NID + blind MLP", "NID", "own probe"),
        ("Masked estimator", "Masked estimator", "leave-one-out"),
    ],
    "reconstruction": [
        *((model, model, "reconstruction") for model in AUTOENCODERS),
        ("NID + MLP", "NID", "probe"),
    ],
}


def parity(lab: Lab) -> None:
    _table(lab, 1, lab.size(published.PARITIES, published.PARITIES[:1]), "last variable")


def mds(lab: Lab) -> None:
    _table(lab, 3, lab.size(published.MDS_CODES, published.MDS_CODES[:1]), "joint")


def _table(lab: Lab, number: int, tables: Sequence[str], printed_kind: str) -> None:
    """`printed_kind` is the NLL that the paper gives for its sequential models."""
    models = ("Masked estimator", "NID", *SEQUENTIAL[:-1], *AUTOENCODERS)
    runs = over_seeds(lab, {(m, t): code_cell(lab, t, m) for m in models for t in tables})
    rows: list[dict[str, object]] = []
    for kind, entries in ROWS.items():
        if kind == "last variable" != printed_kind:
            continue
        limits = {table: _best_and_chance(Code.named(table), kind) for table in tables}
        rows.append({"NLL": f"**{kind}**", "Model": "*truth; chance*", **limits})
        for label, model, score in entries:
            is_printed = model not in SEQUENTIAL or kind == printed_kind
            is_printed &= not (kind == "joint" and model in AUTOENCODERS)
            paper = published.NLL if is_printed else {}
            cells = {
                t: spread(scores(runs[model, t], score), paper.get((label, t))) for t in tables
            }
            rows.append({"NLL": kind, "Model": label, **cells})
    steps = [step for table in tables for step in scores(runs["Masked estimator", table], "steps")]
    caption = (
        f"Table {number}: held-out NLL in nats. {seeds_phrase(lab)}; the paper's in brackets. "
        f"{lab.steps:,} steps a model; the masked estimator took {np.mean(steps):,.0f} on average."
    )
    lab.table(f"nid_table_{number}", caption, rows)


def _best_and_chance(code: Code, kind: str) -> str:
    if kind == "last variable":
        return f"*0; {math.log(code.n_states):.2f}*"
    return f"*{f'{code.entropy:.2f}' if kind == 'joint' else 0}; {code.chance:.2f}*"
