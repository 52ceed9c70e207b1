"""An ensemble in words and tables. `members` is the table of `Ensemble.to_frame`."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from infolevels._core.arrays import Floats
from infolevels._core.phrases import counted, listing
from infolevels.report.summary import Grid, Section, number

N_LISTED, N_IN_REPORT = 5, 100
# If so many copies of the centre are equal to it, so are the others at no distance from it.
MAX_CHECKED_TIES = 50
FIRM_SUPPORT = 0.95

GUIDE = [
    "The distance between two hierarchies is their HVI: the information that only one of them "
    "has. Eccentricity is the mean distance to all of them, and the centre has the least.",
    "A group's support is the share of hierarchies that hold just that group. Transfer support "
    "also gives credit for one that is a few elements off.",
    "The figure has the groups that over half of the hierarchies hold, with their supports in "
    "percent. In the map, runs that sample the same trees overlap.",
]


def headline(
    members: pd.DataFrame, unit: str, names: Sequence[str] | None, supports: Floats
) -> str:
    """Without `names`, hierarchies go by their numbers. `supports` are of the centre's groups."""
    n, eccentricity = len(members), members["eccentricity"]
    if not eccentricity.any() and (supports == 1).all():
        return f"All {n:,} hierarchies agree at every level."
    if not eccentricity.any():
        return f"All {n:,} hierarchies agree at the levels compared, but not in every group."
    if members["central"].all():
        return f"The {n:,} hierarchies differ, and none is more central than the rest."
    center, farthest = (
        f"number {at}" if names is None else names[at]
        for at in (members["central"].idxmax(), eccentricity.idxmax())
    )
    firmness = (
        f" Among its {counted(len(supports), 'group')}, the support is over 50% for "
        f"{(supports > 0.5).sum():,}, and at least {FIRM_SUPPORT:.0%} for "
        f"{(supports >= FIRM_SUPPORT).sum():,}."
    ) * bool(len(supports))
    return (
        f"Of {n:,} hierarchies, {center} is the most typical, at a mean distance of "
        f"{eccentricity[members['central']].iloc[0]:.3g} {unit} from them.{firmness} The least "
        f"typical is {farthest}, at {eccentricity.max():.3g}."
    )


def tie_note(tied_indices: list[int], *, all_equal: bool) -> str:
    likeness = "They are all the same" if all_equal else "They differ"
    return f"Hierarchies {listing(tied_indices)} tie as the centre. {likeness}; the first is used."


def ranking_section(caption: str, members: pd.DataFrame, names: Sequence[str] | None) -> Section:
    """From the most central to the least. The terminal shows only both ends of a long list."""
    ranked = members.sort_values(["central", "eccentricity"], ascending=[False, True])
    columns = {"Number": [str(i) for i in ranked.index]}
    if names is not None:
        columns["Source"] = [names[i] for i in ranked.index]
    columns["Eccentricity"] = [number(value) for value in ranked["eccentricity"]]
    columns["To the centre"] = [number(value) for value in ranked["hvi_to_center"]]
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    grid = Grid(list(columns), rows, text=["Source"])
    if len(rows) <= 2 * N_LISTED:
        return Section(caption, grid)
    both_ends = replace(grid, rows=[*rows[:N_LISTED], ["..."], *rows[-N_LISTED:]])
    return Section(caption, grid, brief=both_ends)


def support_sections(groups: pd.DataFrame) -> list[Section]:
    weakest = groups[groups["support"] < 1].nsmallest(N_IN_REPORT, "support")
    rows = [
        [str(node), name, f"{support:.3f}", f"{transfer:.3f}"]
        for node, name, support, transfer in weakest.itertuples()
    ]
    grid = Grid(["Node", "Group", "Support", "Transfer support"], rows, text=["Group"])
    brief = replace(grid, rows=rows[:N_LISTED])
    return [Section("The centre's least supported groups", grid, brief)] if rows else []


def instability_sections(instability: pd.Series) -> list[Section]:
    moving = instability[instability > instability.min()].iloc[:N_LISTED]
    named = ", ".join(f"{element!r} ({share:.2g})" for element, share in moving.items())
    return [
        Section(f"Elements that move most, by the share of branches that they break: {named}")
    ] * bool(named)
