"""A profile as a table for the terminal."""

import math

import pandas as pd
from rich import box
from rich.table import Table

from infolevels._core.phrases import printable
from infolevels.cli.terminal import console
from infolevels.orders.profile import Profile

N_LEADING = 3
DECIMALS = 4


def print_profile(profile: Profile) -> None:
    orders, shares = profile.to_frame(), profile.by_variable()
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in ("Order", "Local difference", "Cumulative", "Subsets"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("Largest shares", overflow="fold")

    blank = orders["local_difference"].isna()
    for row in orders[~blank].itertuples():
        difference = _number(row.local_difference)
        if row.sampled:
            difference += f" ± {_number(row.sampling_error)}"
        table.add_row(
            str(row.Index),
            difference,
            _number(row.cumulative),
            f"{row.n_subsets:,} sampled" if row.sampled else f"all {row.n_subsets:,}",
            _leading(shares[row.Index]) if row.resolved else "(unresolved)",
        )
    if blank.any():
        first, last = orders.index[blank][[0, -1]]
        table.add_row(str(first) if first == last else f"{first}-{last}", "unresolved")

    terminal = console()
    terminal.print(printable(f"{profile.describe()}, in {profile.unit}"), soft_wrap=True)
    terminal.print()
    terminal.print(table)
    terminal.print()


def _number(value: float) -> str:
    return f"{value:z.{DECIMALS}f}"


def _leading(shares: pd.Series) -> str:
    """The variables with the largest shares, without making a tie look like a ranking."""
    if round(shares.sum(), DECIMALS) <= 0:
        return ""
    ranked = shares.sort_values(ascending=False, kind="stable")
    if len(ranked) > 1 and math.isclose(ranked.iloc[0], ranked.iloc[-1], rel_tol=1e-9):
        return "all equal"
    # Beside a few that carry an order, the runner-up is noise.
    ranked = ranked[ranked >= ranked.iloc[0] / 4]
    names = ", ".join(printable(name) for name in ranked.index[:N_LEADING])
    return f"{names}, ..." if len(ranked) > N_LEADING else names
