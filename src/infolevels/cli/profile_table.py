"""A profile as a table for the terminal."""

import math

import pandas as pd

from infolevels.cli.terminal import DECIMALS, number, print_line, print_table
from infolevels.orders.profile import Profile

N_LEADING = 3


def print_profile(profile: Profile) -> None:
    orders, shares = profile.to_frame(), profile.by_variable()
    blank = orders["local_difference"].isna()
    rows = [
        [
            str(row.Index),
            number(row.local_difference) + f" ± {number(row.sampling_error)}" * row.sampled,
            number(row.cumulative),
            f"{row.n_subsets:,} sampled" if row.sampled else f"all {row.n_subsets:,}",
            _leading(shares[row.Index]) if row.resolved else "(unresolved)",
        ]
        for row in orders[~blank].itertuples()
    ]
    if blank.any():
        first, last = orders.index[blank][[0, -1]]
        rows.append([str(first) if first == last else f"{first}-{last}", "unresolved"])
    print_line(f"{profile.describe()}, in {profile.unit}")
    headings = ["Order", "Local difference", "Cumulative", "Subsets", "Largest shares"]
    print_table(headings, rows, text=headings[-1:])


def _leading(shares: pd.Series) -> str:
    """The variables with the largest shares, without making a tie look like a ranking."""
    if round(shares.sum(), DECIMALS) <= 0:
        return ""
    ranked = shares.sort_values(ascending=False, kind="stable")
    if len(ranked) > 1 and math.isclose(ranked.iloc[0], ranked.iloc[-1], rel_tol=1e-9):
        return "all equal"
    # Beside a few that carry an order, the runner-up is noise.
    ranked = ranked[ranked >= ranked.iloc[0] / 4]
    names = ", ".join(str(name) for name in ranked.index[:N_LEADING])
    return f"{names}, ..." if len(ranked) > N_LEADING else names
