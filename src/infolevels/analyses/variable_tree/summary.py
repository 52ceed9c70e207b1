"""A tree of variables in words and tables."""

import pandas as pd

from infolevels._core.phrases import counted
from infolevels.report.summary import Grid, joined

MAX_INDENT = 30
FIRM_SUPPORT = 0.9
N_NAMED = 6

TREE_GUIDE = [
    "Variables that depend on one another join early, on the right. A group that is dependent "
    "only as a whole joins at once, and variables that show no dependence meet only at the root.",
    "Support is the share of random halves of the rows that, searched afresh, give the same "
    "group. It shows how stable a group is, and is not a p-value.",
]


def tree_grid(nodes: pd.DataFrame) -> Grid:
    """One row an inner node, with the variables that join it directly."""
    joining = nodes[nodes["is_leaf"]].groupby("parent")["variables"].sum()
    rows = [
        [
            "" if pd.isna(node.support) or not node.depth else f"{node.support:.2f}",
            f"{len(node.variables):,}",
            f"{'| ' * min(node.depth, MAX_INDENT)}+ {joined(joining.get(node.Index, ()))}".rstrip(),
        ]
        for node in nodes[~nodes["is_leaf"]].itertuples()
    ]
    heading = "Each group, above the groups within it"
    return Grid(["Support", "Size", heading], rows, text=[heading])


def tree_headline(nodes: pd.DataFrame, *, found_dependence: bool) -> str:
    if not found_dependence:
        return "No dependence was found, so the variables form no groups."
    groups = nodes[~nodes["is_leaf"] & (nodes["depth"] > 0)]
    if groups.empty:
        return "The variables form one group, with no smaller groups within it."
    if groups["support"].isna().all():
        return (
            f"The variables form {counted(len(groups), 'group')}, whose support was not measured."
        )
    firm = groups[groups["support"] >= FIRM_SUPPORT]
    recur = f"in at least {FIRM_SUPPORT:.0%} of resampled trees"
    if firm.empty:
        return f"The variables are dependent, but no group of them recurs {recur}."
    # A group of nearly all the variables would say little.
    half = len(nodes["variables"].iloc[0]) / 2
    names = sorted(map(str, min(firm["variables"], key=lambda group: abs(len(group) - half))))
    more = f" and {len(names) - N_NAMED:,} more" if len(names) > N_NAMED else ""
    lead = f"{joined(names[:N_NAMED])}{more}"
    if len(firm) == 1:
        return f"One group recurs {recur}: {lead}."
    share = "All" if len(firm) == len(groups) else f"{len(firm):,} of"
    return f"{share} {len(groups):,} groups recur {recur}. One of them holds {lead}."
