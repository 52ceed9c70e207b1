"""A profile's tables as text, and a guide to reading them."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from infolevels.analyses.decompose.headline import N_LEADING, leading, lower_orders
from infolevels.inference.significance import LEVEL
from infolevels.report.summary import DECIMALS, Grid, Section, number, probability

MAX_ORDERS_BY_VARIABLE = 10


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
            "p is how often surrogate tables, made under the null named in the table's caption, "
            "reach the same value. The finding above allows for having looked at every order."
        )
    if known["p_beyond_pairs"]:
        lines.append(
            f"“From {_heading(has_target)}” is what {lower} alone would give. A "
            f"small “p beyond” is the evidence that {lower} do not explain an order."
        )
    if neural:
        lines.append(
            "The values come from networks scored on rows that they never saw. Their sums are "
            "lower bounds: an interaction that the networks failed to learn is missed."
        )
    if not orders["resolved"].all():
        lines.append(
            "An unresolved order has too few rows for its patterns. Nothing is known of it, and it "
            "should not be read as 0."
        )
    return lines


def orders_grid(orders: pd.DataFrame, shares: pd.DataFrame, *, has_target: bool) -> Grid:
    blank = orders["local_difference"].isna()
    cells = _cells(orders[~blank], _heading(has_target))
    rows = [
        [str(row.Index), *(cell(row) for cell in cells.values()), _leading(row, shares[row.Index])]
        for row in orders[~blank].itertuples()
    ]
    if blank.any():
        first, last = orders.index[blank][[0, -1]]
        rows.append([str(first) if first == last else f"{first}-{last}", "unresolved"])
    return Grid(["Order", *cells, "Largest shares"], rows, text=["Largest shares"])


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


def _cells(orders: pd.DataFrame, lower: str) -> dict[str, Callable[[Any], str]]:
    """By heading. Evidence takes the place of the details, so that the table fits a terminal."""
    known = orders.notna().any()
    if not known["low"]:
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
        "95% interval": lambda row: f"{number(row.low)} to {number(row.high)}",
    }
    if known["p_value"]:
        cells["p"] = lambda row: probability(row.p_value)
    if not known["p_beyond_pairs"]:
        return cells | {"Cumulative": lambda row: number(row.cumulative)}
    return cells | {
        f"From\n{lower}": lambda row: number(row.pairwise_expected),
        "p\nbeyond": lambda row: probability(row.p_beyond_pairs),
    }


def _leading(row: Any, shares: pd.Series) -> str:
    """Nothing, for an order that may be noise."""
    if not row.resolved:
        return "(unresolved)"
    if round(shares.sum(), DECIMALS) <= 0 or row.p_value >= LEVEL:
        return ""
    if (names := leading(shares)) is None:
        return "all equal"
    return ", ".join(names if len(names) <= N_LEADING else [*names[: N_LEADING - 1], "..."])
