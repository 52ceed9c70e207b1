"""Tables 6 and 7: directed local differences beside partial information decompositions."""

import pandas as pd

import infolevels as il
from reproduce import published
from reproduce.lab import Cell, Lab
from reproduce.pid import three_source_terms, two_source_terms, two_source_terms_by_dit

# The paper prints three or four decimals.
TOLERANCE = 1e-3
ORACLE_TOLERANCE = 1e-4


def gates(lab: Lab) -> None:
    for number, paper in ((6, published.TWO_SOURCES), (7, published.THREE_SOURCES)):
        names = lab.size(list(paper), [name for name in paper if name.startswith("and")])
        found = lab.run({name: Cell(gate_terms, name=name) for name in names})
        rows: list[dict[str, object]] = [
            {"Gate": name}
            | {
                term: f"{round(value, 3) + 0:g}"
                + f" [{printed}]" * (abs(value - printed) > TOLERANCE)
                for (term, value), printed in zip(
                    found[name]["terms"].items(), paper[name], strict=True
                )
            }
            for name in names
        ]
        caption = f"Table {number}, in bits. The paper's value is in brackets where it differs."
        lab.table(f"nid_table_{number}", caption, rows)


def gate_terms(name: str) -> dict[str, dict[str, float]]:
    table = il.datasets.gate(name)
    orders = il.decompose(table, target="y", exact=True, unit="bits").to_frame()
    pid = checked_terms(table) if len(orders) == 2 else three_source_terms(table)
    terms = {f"Order {k}": value for k, value in orders["local_difference"].items()} | pid
    return {"terms": {term: float(value) for term, value in terms.items()}}


def checked_terms(table: pd.DataFrame) -> dict[str, float]:
    terms, oracle = two_source_terms(table), two_source_terms_by_dit(table)
    if any(abs(terms[term] - oracle[term]) > ORACLE_TOLERANCE for term in terms):
        raise RuntimeError(f"il.pid gives {terms}, and dit gives {oracle}.")
    return terms
