"""A profile as a table for the terminal."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from infolevels.cli.terminal import DECIMALS, number, print_line, print_table, probability
from infolevels.orders.headline import N_LEADING, leading
from infolevels.orders.profile import Profile
from infolevels.resampling.significance import LEVEL


def print_profile(profile: Profile) -> None:
    orders, shares = profile.to_frame(), profile.by_variable()
    blank = orders["local_difference"].isna()
    cells = _cells(orders[~blank], "pairs" if profile.target is None else "singles")
    rows = [
        [str(row.Index), *(cell(row) for cell in cells.values()), _leading(row, shares[row.Index])]
        for row in orders[~blank].itertuples()
    ]
    if blank.any():
        first, last = orders.index[blank][[0, -1]]
        rows.append([str(first) if first == last else f"{first}-{last}", "unresolved"])
    print_line(profile.headline)
    print_line("")
    print_line(f"{profile.describe()}, in {profile.unit}")
    print_table(["Order", *cells, "Largest shares"], rows, text=["Largest shares"])


def _cells(orders: pd.DataFrame, lower: str) -> dict[str, Callable[[Any], str]]:
    """By heading. Evidence takes the place of the details, so that the table fits a terminal."""
    known = orders.notna().any()
    if not known["low"]:
        return {
            "Local difference": lambda row: (
                number(row.local_difference) + f" ± {number(row.sampling_error)}" * row.sampled
            ),
            "Cumulative": lambda row: number(row.cumulative),
            "Subsets": lambda row: (
                f"{row.n_subsets:,} sampled" if row.sampled else f"all {row.n_subsets:,}"
            ),
        }
    cells: dict[str, Callable[[Any], str]] = {
        "Local\ndifference": lambda row: number(row.local_difference),
        "95% interval": lambda row: f"{_amount(row.low)} to {_amount(row.high)}",
    }
    if known["p_value"]:
        cells["p"] = lambda row: probability(row.p_value)
    if not known["p_beyond_pairs"]:
        return cells | {"Cumulative": lambda row: number(row.cumulative)}
    return cells | {
        f"From\n{lower}": lambda row: _amount(row.pairwise_expected),
        "p\nbeyond": lambda row: probability(row.p_beyond_pairs),
    }


def _amount(value: float) -> str:
    return "" if math.isnan(value) else number(value)


def _leading(row: Any, shares: pd.Series) -> str:
    """Nothing, for an order that may be noise."""
    if not row.resolved:
        return "(unresolved)"
    if round(shares.sum(), DECIMALS) <= 0 or row.p_value >= LEVEL:
        return ""
    if (names := leading(shares)) is None:
        return "all equal"
    return ", ".join(names if len(names) <= N_LEADING else [*names[: N_LEADING - 1], "..."])
