"""A comparison in words and tables. `levels` and `elements` come from `Comparison.to_frame`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.phrases import counted
from infolevels.data.trees.hierarchy import Alignment
from infolevels.report.summary import Grid, Section, number

MAX_LEVELS_LISTED = 12
N_ELEMENTS_IN_SUMMARY, N_ELEMENTS_IN_REPORT = 5, 30

SAME_BY_SIZE_NOTE = "The trees differ, but only in the order of splits that fall in one size level."
GUIDE = [
    "AHMI is the number to quote. It is 1 for identical hierarchies, and 0 on average for "
    "unrelated ones of the same shapes. NHMI does not allow for chance, and so reads higher.",
    "HMI is the information that the two share, level by level from the root. Chance is its mean "
    "over all relabellings of the elements. HVI is the information that only one of them has.",
    "In the figure, each line links an element's places in the two trees. Blue splits and "
    "elements agree, and red ones do not.",
]
_ALIGNMENTS_EXPLAINED = (
    "By depth, splits agree only at equal depths; by size, at similar sizes. A much higher score "
    "by size means like groups at shifted depths."
)
_REASONS_FOR_ALIGNMENT = {
    "size": "the depths of a dendrogram or phylogeny mean nothing",
    "depth": "these hierarchies have levels",
}
_SCORE_HEADINGS = {"ahmi": "AHMI", "nhmi": "NHMI", "hmi": "HMI", "ehmi": "Chance", "hvi": "HVI"}


def headline(
    levels: pd.DataFrame, *, n_elements: int, ahmi: float, hvi: float, p_value: float | None
) -> str:
    subject = f"The two hierarchies of {counted(n_elements, 'element')}"
    if hvi == 0:
        return f"{subject} agree at every level (AHMI {ahmi:z.2f})."
    evidence = f"AHMI {ahmi:z.3f}"
    if p_value is not None:
        evidence += f", p = {p_value:.2g}"
    if round(ahmi, 2) <= 0:
        return f"{subject} agree no more than chance would have them ({evidence})."
    # Hierarchies that differ must not be rounded up to 100%.
    share = f"{np.floor(100 * ahmi):.0f}%" if ahmi > 0.99 else f"{ahmi:.0%}"
    finding = (
        f"{subject} reach {share} of the agreement that is possible beyond chance ({evidence})."
    )
    if len(levels) < 2:
        return finding
    return f"{finding} {_where_they_differ(levels, hvi)}"


def _where_they_differ(levels: pd.DataFrame, hvi: float) -> str:
    hvi_by_level = levels["entropy_a"] + levels["entropy_b"] - 2 * levels["hmi"]
    beyond_rounding = hvi_by_level > 1e-9 * hvi
    first, worst = beyond_rounding.idxmax(), hvi_by_level.idxmax()
    sentence = f"They first differ at level {first} of {len(levels):,}"
    if worst != first:
        sentence += f", and most at level {worst}"
    return f"{sentence}."


def score_sections(
    alignments: Sequence[tuple[Alignment, Mapping[str, Any]]], unit: str
) -> list[Section]:
    """A row for each alignment and its `Comparison.scores`. The first is the one that was used."""
    headings = ["Aligned by", *_SCORE_HEADINGS.values()]
    if alignments[0][1]["p_value"] is not None:
        headings.append("p")
    rows = []
    for align, scores in alignments:
        row = [align, *(number(scores[name]) for name in _SCORE_HEADINGS)]
        if scores["p_value"] is not None:
            row.append(f"{scores['p_value']:.3g}")
        rows.append(row)
    explanation = []
    if len(alignments) > 1:
        rows[0][0] += " (used)"
        explanation.append(Section(_ALIGNMENTS_EXPLAINED))
    grid = Grid(headings, rows, text=["Aligned by"])
    return [Section(f"Scores, with information in {unit}", grid), *explanation]


def level_section(levels: pd.DataFrame, align: Alignment, *, automatic: bool) -> Section:
    """The deepest of many levels share one row. An `automatic` alignment is given its reason."""
    listed, rest = levels[:MAX_LEVELS_LISTED], levels[MAX_LEVELS_LISTED:]
    rows = [[str(level), *map(number, row)] for level, *row in listed.itertuples()]
    if len(rest):
        rows.append([f"{MAX_LEVELS_LISTED + 1}-{len(levels)}", *map(number, rest.sum())])
    caption = f"Levels by {align}"
    if automatic:
        caption += f", since {_REASONS_FOR_ALIGNMENT[align]}"
    return Section(caption, Grid(["Level", "HMI", "Chance", "Entropy of A", "Entropy of B"], rows))


def misplaced_names(elements: pd.DataFrame, hvi: float) -> list[Section]:
    """A line that names the elements placed most differently, if any stand out."""
    misplaced = _misplaced(elements, hvi)
    if misplaced.empty:
        return []
    named, rest = misplaced.iloc[:N_ELEMENTS_IN_SUMMARY], misplaced.iloc[N_ELEMENTS_IN_SUMMARY:]
    line = f"Placed most differently: {', '.join(map(repr, named.index.tolist()))}"
    if n_tied := int((rest == named.iloc[-1]).sum()):
        line += f" (tied with {n_tied:,} more)"
    return [Section(line)]


def misplaced_table(elements: pd.DataFrame, hvi: float) -> list[Section]:
    """A report's longer list of those elements, with their shares of the HVI."""
    misplaced = _misplaced(elements, hvi).iloc[:N_ELEMENTS_IN_REPORT]
    if misplaced.empty:
        return []
    rows = [[str(element), f"{part / hvi:.2%}"] for element, part in misplaced.items()]
    grid = Grid(["Element", "Share of the HVI"], rows, text=["Element"])
    return [Section("The elements that add most to the disagreement", grid)]


def _misplaced(elements: pd.DataFrame, hvi: float) -> pd.Series:
    """The elements' parts of the HVI, largest first, without those that tie for the smallest."""
    parts = elements["hvi"].round(12)  # So that rounding error breaks no tie.
    if hvi == 0:
        return parts.iloc[:0]
    return parts[parts > parts.min()].sort_values(ascending=False, kind="stable")
