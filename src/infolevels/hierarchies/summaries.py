"""Comparisons and ensembles in words and tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from infolevels._core.phrases import counted
from infolevels.report.summary import Grid, Section, Summary, number

if TYPE_CHECKING:
    from infolevels.hierarchies.comparison import Comparison
    from infolevels.hierarchies.group import Ensemble

MAX_LEVELS = 12
N_LISTED, N_REPORTED = 5, 30
_REASONS = {
    "size": "the depths of a dendrogram or phylogeny mean nothing",
    "depth": "these hierarchies have levels",
}
COMPARISON_GUIDE = [
    "AHMI is the number to quote. It is 1 for identical hierarchies, and 0 on average for "
    "unrelated ones of the same shapes. NHMI does not allow for chance, and so reads higher.",
    "HMI is the information that the two share, level by level from the root. Chance is its mean "
    "over all relabellings of the elements. HVI is the information that only one of them has.",
    "In the figure, each line links an element's places in the two trees. Blue splits and "
    "elements agree, and red ones do not.",
]
ENSEMBLE_GUIDE = [
    "The distance between two hierarchies is their HVI: the information that only one of them "
    "has. Eccentricity is the mean distance to all of them, and the centre has the least.",
    "The figure draws the centre three times. A split is firm if it shares much information with "
    "the other hierarchies (left) and that amount varies little from one to the next (right).",
]


def comparison_headline(result: "Comparison") -> str:
    subject = f"The two hierarchies of {counted(len(result.a), 'element')}"
    if not result.hvi:
        return f"{subject} agree at every level (AHMI {result.ahmi:z.2f})."
    evidence = f"AHMI {result.ahmi:z.3f}"
    evidence += "" if result.p_value is None else f", p = {result.p_value:.2g}"
    if round(result.ahmi, 2) <= 0:
        return f"{subject} agree no more than chance would have them ({evidence})."
    share = f"{np.floor(100 * result.ahmi):.0f}%" if result.ahmi > 0.99 else f"{result.ahmi:.0%}"
    finding = (
        f"{subject} reach {share} of the agreement that is possible beyond chance ({evidence})"
    )
    levels = result.to_frame()
    if len(levels) < 2:
        return f"{finding}."
    unshared = levels["entropy_a"] + levels["entropy_b"] - 2 * levels["hmi"]
    first = (unshared > 1e-9 * result.hvi).idxmax()
    where = f"They first differ at level {first} of {len(levels):,}"
    most = "" if unshared.idxmax() == first else f", and most at level {unshared.idxmax()}"
    return f"{finding}. {where}{most}."


def comparison_summary(chosen: "Comparison", others: Sequence["Comparison"]) -> Summary:
    """`others` are the same pair under other alignments."""
    tested = chosen.p_value is not None
    rows = [
        [c.align, *map(number, (c.ahmi, c.nhmi, c.hmi, c.ehmi, c.hvi))]
        + ([] if c.p_value is None else [f"{c.p_value:.3g}"])
        for c in (chosen, *others)
    ]
    rows[0][0] += " (used)" * bool(others)
    headings = ["Aligned by", "AHMI", "NHMI", "HMI", "Chance", "HVI", *["p"] * tested]
    sections = [
        Section(f"Scores, with information in {chosen.unit}", Grid(headings, rows, headings[:1]))
    ]
    if others:
        sections.append(
            Section(
                "By depth, splits agree only at equal depths; by size, at similar sizes. A much "
                "higher score by size means like groups at shifted depths."
            )
        )

    levels = chosen.to_frame()
    rows = [[str(level), *map(number, row)] for level, *row in levels[:MAX_LEVELS].itertuples()]
    if len(levels) > MAX_LEVELS:
        rows.append([f"{MAX_LEVELS + 1}-{len(levels)}", *map(number, levels[MAX_LEVELS:].sum())])
    reason = f", since {_REASONS[chosen.align]}" * (chosen.settings["align"] == "auto")
    grid = Grid(["Level", "HMI", "Chance", "Entropy of A", "Entropy of B"], rows)
    sections.append(Section(f"Levels by {chosen.align}{reason}", grid))

    if len(misplaced := _misplaced(chosen)["hvi"]):
        worst = misplaced[:N_LISTED]
        n_tied = int((misplaced[N_LISTED:] == worst.iloc[-1]).sum())
        names = ", ".join(map(repr, worst.index.tolist()))
        tie = f" (tied with {n_tied:,} more)" if n_tied else ""
        sections.append(Section(f"Placed most differently: {names}{tie}"))
    return Summary(chosen.headline, sections)


def comparison_details(result: "Comparison") -> list[Section]:
    misplaced = _misplaced(result)[:N_REPORTED]
    rows = [[str(row.Index), f"{row.hvi / result.hvi:.2%}"] for row in misplaced.itertuples()]
    grid = Grid(["Element", "Share of the HVI"], rows, text=["Element"])
    return [Section("The elements that add most to the disagreement", grid)] if rows else []


def _misplaced(result: "Comparison") -> pd.DataFrame:
    """Worst first, and without those that are placed as well as any."""
    elements = result.to_frame("element").round(12)
    worse = elements[(elements["hvi"] > elements["hvi"].min()) & bool(result.hvi)]
    return worse.sort_values("hvi", ascending=False, kind="stable")


def ensemble_summary(group: "Ensemble", sources: Sequence[str] | None) -> Summary:
    ranking, brief = _ranking(group, sources), None
    if len(rows := ranking.rows) > 2 * N_LISTED:
        brief = replace(ranking, rows=[*rows[:N_LISTED], ["..."], *rows[-N_LISTED:]])
    nodes = group.node_statistics().query("mean > 0").nlargest(N_LISTED, "mean")
    splits = [
        [
            str(node),
            f"{row['size']:,}",
            *map(number, row[["mean", "std", "relative_std"]]),
            str(row["first_element"]),
        ]
        for node, row in nodes.iterrows()
    ]
    headings = ["Node", "Size", "Mean", "Deviation", "Relative", "First element"]
    return Summary(
        ensemble_headline(group, sources),
        [
            Section(f"{group.describe()}. Distances are HVIs, in {group.unit}", ranking, brief),
            Section(
                "The centre's most informative splits, and what they share with the ensemble",
                Grid(headings, splits, text=headings[-1:]),
            ),
        ],
    )


def ensemble_headline(group: "Ensemble", sources: Sequence[str] | None = None) -> str:
    n, center = len(group.hierarchies), group.center_index
    if not group.distances.any():
        return f"All {n:,} hierarchies agree at every level."
    farthest = int(group.eccentricity.argmax())
    first, last = (f"number {i}" if sources is None else sources[i] for i in (center, farthest))
    if len(group.tied_indices) == n:
        return f"The {n:,} hierarchies differ, and none is more central than the rest."
    mean, worst = group.eccentricity[[center, farthest]]
    return (
        f"Of {n:,} hierarchies, {first} is the most typical, at a mean distance of {mean:.3g} "
        f"{group.unit} from them. The least typical is {last}, at {worst:.3g}."
    )


def _ranking(group: "Ensemble", sources: Sequence[str] | None) -> Grid:
    ranked = group.to_frame().sort_values(["central", "eccentricity"], ascending=[False, True])
    rows = [
        [
            str(row.Index),
            *([] if sources is None else [sources[row.Index]]),
            number(row.eccentricity),
            number(row.hvi_to_center),
        ]
        for row in ranked.itertuples()
    ]
    headings = ["Number", *["Source"] * (sources is not None), "Eccentricity", "To the centre"]
    return Grid(headings, rows, text=["Source"])
