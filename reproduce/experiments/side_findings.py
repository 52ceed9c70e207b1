"""Section 5.1's control and its remark on depth, and longer runs of what did not reproduce."""

from reproduce import published
from reproduce.fits import DEFAULT_NID
from reproduce.lab import Cell, Lab
from reproduce.runs import (
    FAST,
    LONGER,
    MEAN_POOLING,
    SLOW,
    code_cell,
    over_seeds,
    scores,
    seeds_phrase,
    spread,
)
from reproduce.tables import Code

NOISE = "10 independent bits"
DEPTH_WIDTH = 32
RETRIED = [
    ("MADE", "20-parity", "last"),
    ("MADE", "MDS(7,5)", "joint"),
    ("MADE", "MDS(11,5)", "joint"),
]


def controls(lab: Lab) -> None:
    """Independent bits are our addition: nothing can be predicted there, only read back."""
    tables = [*lab.size(published.PARITIES, published.PARITIES[:1]), NOISE]
    runs = over_seeds(
        lab, {(m, t): code_cell(lab, t, m) for m in (DEFAULT_NID, "AE-MLP") for t in tables}
    )
    columns = {
        "AE-MLP": ("AE-MLP", "reconstruction"),
        "AE-MLP + MLP": ("AE-MLP", "probe"),
        "NID": (DEFAULT_NID, "leave-one-out"),
        "NID + MLP": (DEFAULT_NID, "probe"),
        "NID + blind MLP": (DEFAULT_NID, "own probe"),
    }
    rows: list[dict[str, object]] = [
        {"Table": table, "Chance": spread([Code.named(table).chance])}
        | {label: spread(scores(runs[m, table], score)) for label, (m, score) in columns.items()}
        for table in tables
    ]
    caption = (
        f"An MLP on a frozen model's outputs: summed NLL in nats. {seeds_phrase(lab)}. NID alone "
        "and with the blind MLP is leave-one-out; the rest is reconstruction."
    )
    lab.table("nid_controls", caption, rows)


def depth(lab: Lab) -> None:
    """Under the baselines' training, since `il.neural.NID` gives a deeper network fewer steps."""
    tables, depths = lab.size((("5-parity", "10-parity"), (2, 5, 10)), (("5-parity",), (5, 6)))
    cells = {
        (t, n): code_cell(lab, t, "NID", n_layers=n, width=DEPTH_WIDTH, **MEAN_POOLING)
        for n in depths[::-1]
        for t in tables
    }
    runs = over_seeds(lab, cells)
    rows: list[dict[str, object]] = []
    for table in tables:
        by_seed = {n: scores(runs[table, n], "leave-one-out") for n in depths}
        rows.append(
            {"Table": table, "Chance": spread([Code.named(table).chance])}
            | {f"{n} layers": ", ".join(f"{x:.2f}" for x in nll) for n, nll in by_seed.items()}
        )
    lab.table("nid_depth", "NID's last-layer leave-one-out NLL in nats, for each seed.", rows)


def retries(lab: Lab) -> None:
    retried, steps = lab.size(RETRIED, RETRIED[:1]), LONGER * lab.steps
    cells = {
        (model, table, rate): code_cell(lab, table, model, steps=steps, rate=rate, probe=False)
        for model, table, _ in retried
        for rate in (SLOW, FAST)
    }
    found = lab.run({key: Cell(c.function, seed=0, **c.arguments) for key, c in cells.items()})
    rows: list[dict[str, object]] = [
        {"Model": model, "Table": table, "NLL": score, "Paper": published.NLL[model, table]}
        | {"Truth": spread([Code.named(table).entropy * (score == "joint")])}
        | {f"Rate {rate}": spread([found[model, table, rate][score]]) for rate in (SLOW, FAST)}
        for model, table, score in retried
    ]
    lab.table("nid_retries", f"With {steps:,} steps and both rates, in nats. One seed.", rows)
