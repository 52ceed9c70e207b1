"""A profile's tables as text, and a guide to reading them."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import pandas as pd

from infolevels.analyses.decompose.findings import Findings
from infolevels.analyses.decompose.headline import N_LEADING, lower_orders
from infolevels.inference.significance import SMALLEST_SHOWN
from infolevels.report.summary import DECIMALS, Grid, Section, joined, number, probability

MAX_ORDERS_BY_VARIABLE = 10
# With no test to go by, a share counts as leading if it is at least this part of the largest.
LEADING_SHARE = 0.25


def guide(orders: pd.DataFrame, *, has_target: bool, neural: bool) -> list[str]:
    """Only what this profile shows is explained."""
    known, lower = orders.notna().any(), lower_orders(orders)
    subject = "information about the target" if has_target else "dependence"
    lines = [
        f"An order is a number of variables taken together. Its local difference is the {subject} "
        "that shows among that many, beyond what fewer show.",
        "The first order above 0 is the lowest at which anything is found. Each order spills into "
        "those above it, so a large value at a high order is not by itself an interaction of that "
        "order.",
    ]
    if known["p_value"]:
        lines.append(
            f"A small p is the evidence of {subject} at that order or a lower one. It allows for "
            "having looked at every order and every subset."
        )
    if known["p_beyond_pairs"]:
        lines.append(
            f"A small “p beyond” is the evidence that {lower} do not explain that order or a lower "
            "one. The carriers are the variables behind each finding."
        )
    if known["pairwise_expected"]:
        lines.append(
            f"“From {_heading(has_target)}” is what {lower} alone would give. It is a mean over "
            "all subsets, which can hide what “p beyond” finds in a few."
        )
    if orders["resolved"].sum() > 1:
        lines.append(
            "The O-information is a balance: above 0 the variables mostly repeat one another "
            "(redundancy), and below 0 they mostly tell more together than apart (synergy). Both "
            "can be there and cancel. Pairs alone can give either sign."
        )
    if neural:
        lines.append(
            "The values come from networks scored on rows that they never saw. Their sums are "
            "lower bounds: an interaction that the networks failed to learn is missed."
        )
    if not orders["resolved"].all():
        lines.append(
            "An unresolved order has too few rows for its patterns. Its size is not known, and "
            "should not be read as 0, though it may still be tested."
        )
    return lines


def orders_grid(orders: pd.DataFrame, shares: pd.DataFrame, findings: Findings) -> Grid:
    """Orders with no number share a row, unless one of them is claimed."""
    cells, is_tested = _cells(orders), orders["p_value"].notna().any()
    claimed = {finding.order: finding.carriers for finding in (findings.first, findings.higher)}
    stands_alone = orders["local_difference"].notna() | orders.index.isin(list(claimed))
    rows = []
    for _, run in orders.groupby((stands_alone | stands_alone.shift(fill_value=True)).cumsum()):
        *_, row = run.itertuples()  # The last has the p-values of them all.
        span = str(row.Index) if len(run) == 1 else f"{run.index[0]}-{row.Index}"
        texts = [cell(row) for cell in cells.values()]
        if math.isnan(row.local_difference):
            texts = (
                ["unresolved", *texts[1:]] if is_tested else ["unresolved", *[""] * len(texts[1:])]
            )
            names = _few(claimed.get(row.Index, ()))
        elif is_tested and row.resolved:
            names = _few(claimed.get(row.Index, ()))
        else:
            names = _leading(shares[row.Index]) if row.resolved else "(unresolved)"
        rows.append([span, *texts, names])
    heading = "Carriers" if is_tested else "Largest shares"
    return Grid(["Order", *cells, heading], rows, text=[heading])


def excess_sections(findings: Findings, unit: str) -> list[Section]:
    if findings.higher.order is None:
        return []
    pairs = zip(findings.higher.carriers, findings.higher.amounts, strict=True)
    grid = Grid(
        ["Variable", "Excess"], [[str(name), number(value)] for name, value in pairs], ["Variable"]
    )
    return [Section(f"What lower orders miss of each carrier, at least, in {unit}", grid)]


def share_sections(shares: pd.DataFrame, unit: str) -> list[Section]:
    """`shares` has the resolved orders only."""
    if shares.empty:
        return []
    totals, shown = shares.sum(axis=1), shares.iloc[:, :MAX_ORDERS_BY_VARIABLE]
    ranked = (-totals.to_numpy()).argsort(kind="stable")
    rows = [
        [str(name), number(total), *map(number, values)]
        for (name, *values), total in zip(
            shown.iloc[ranked].itertuples(), totals.iloc[ranked], strict=True
        )
    ]
    grid = Grid(["Variable", "All resolved", *(f"Order {k}" for k in shown)], rows, ["Variable"])
    return [Section(f"Each variable's share of each order, in {unit}, largest first", grid)]


def _heading(has_target: bool) -> str:
    """For the lower orders, short enough for a terminal's column."""
    return "singles" if has_target else "pairs"


def _cells(orders: pd.DataFrame) -> dict[str, Callable[[Any], str]]:
    """By heading. Evidence takes the place of the details, so that the table fits a terminal."""
    known = orders.notna().any()
    if not (known["low"] or known["p_value"]):
        return {
            "Local difference": lambda row: (
                number(row.local_difference)
                + (f" ± {number(row.sampling_error)}" if row.sampled else "")
            ),
            "Cumulative": lambda row: number(row.cumulative),
            "Subsets": lambda row: (
                f"{row.n_subsets:,} sampled" if row.sampled else f"all {row.n_subsets:,}"
            ),
        }
    cells: dict[str, Callable[[Any], str]] = {
        "Local\ndifference": lambda row: number(row.local_difference),
        "95% interval": lambda row: number(row.low) and f"{number(row.low)} to {number(row.high)}",
    }
    if known["p_value"]:
        cells["p"] = lambda row: shown_p_value(row.p_value)
    if not known["p_beyond_pairs"]:
        return cells | {"Cumulative": lambda row: number(row.cumulative)}
    if known["pairwise_expected"]:
        cells[f"From\n{_heading(orders.index[0] == 1)}"] = lambda row: number(row.pairwise_expected)
    return cells | {"p\nbeyond": lambda row: shown_p_value(row.p_beyond_pairs)}


def shown_p_value(p_value: float) -> str:
    return f"<{SMALLEST_SHOWN}" if p_value < SMALLEST_SHOWN else probability(p_value)


def _leading(shares: pd.Series) -> str:
    ranked = shares.sort_values(ascending=False, kind="stable")
    if round(shares.sum(), DECIMALS) <= 0:
        return ""
    if len(ranked) > 1 and math.isclose(ranked.iloc[0], ranked.iloc[-1], rel_tol=1e-9):
        return "all equal"  # A tie would look like a ranking.
    return _few(ranked.index[ranked >= LEADING_SHARE * ranked.iloc[0]])


def _few(names: Sequence[Hashable]) -> str:
    return joined(names if len(names) <= N_LEADING else [*names[: N_LEADING - 1], "..."])
