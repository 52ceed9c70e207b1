"""An ensemble in words and tables. `members` is the table of `Ensemble.to_frame`."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from infolevels._core.phrases import listing
from infolevels.report.summary import Grid, Section, number

N_LISTED = 5

GUIDE = [
    "The distance between two hierarchies is their HVI: the information that only one of them "
    "has. Eccentricity is the mean distance to all of them, and the centre has the least.",
    "The figure draws the centre three times. A split is firm if it shares much information with "
    "the other hierarchies (left) and that amount varies little from one to the next (right).",
]


def headline(members: pd.DataFrame, unit: str, names: Sequence[str] | None = None) -> str:
    """Without `names`, hierarchies go by their numbers."""
    n, eccentricity = len(members), members["eccentricity"]
    if not eccentricity.any():
        return f"All {n:,} hierarchies agree at every level."
    if members["central"].all():
        return f"The {n:,} hierarchies differ, and none is more central than the rest."
    if names is None:
        names = [f"number {i}" for i in range(n)]
    center, farthest = members["central"].idxmax(), eccentricity.idxmax()
    return (
        f"Of {n:,} hierarchies, {names[center]} is the most typical, at a mean distance of "
        f"{eccentricity[center]:.3g} {unit} from them. The least typical is {names[farthest]}, at "
        f"{eccentricity[farthest]:.3g}."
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


def split_section(node_statistics: pd.DataFrame) -> Section:
    nodes = node_statistics.query("mean > 0").nlargest(N_LISTED, "mean")
    rows = [
        [
            str(node),
            f"{row['size']:,}",
            *map(number, row[["mean", "std", "relative_std"]]),
            str(row["first_element"]),
        ]
        for node, row in nodes.iterrows()
    ]
    headings = ["Node", "Size", "Mean", "Deviation", "Relative", "First element"]
    return Section(
        "The centre's most informative splits, and what they share with the ensemble",
        Grid(headings, rows, text=["First element"]),
    )
