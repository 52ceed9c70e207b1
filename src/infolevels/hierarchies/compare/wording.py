"""A comparison in words and tables. `levels` and `elements` come from `Comparison.to_frame`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.phrases import counted
from infolevels.hierarchies.measures.matching import Align
from infolevels.hierarchies.measures.paired import PairedTrees
from infolevels.report.summary import Grid, Section, number

MAX_LEVELS_LISTED, MAX_LEVELS_NAMED = 12, 4
N_GROUPS_IN_SUMMARY, N_GROUPS_IN_REPORT = 8, 30
N_ELEMENTS_IN_SUMMARY, N_ELEMENTS_IN_REPORT = 5, 30

SAME_BY_SIZE_NOTE = "The trees differ, but only in the order of splits that fall in one size level."
FINER_TREE_NOTE = (
    "A tree's splits within the other's finest groups count against it. To score just those "
    "groups, cut a dendrogram into as many clusters (--cut, Hierarchy.cut), or see matches()."
)
GUIDE = [
    "AHMI is the number to quote. It is 1 for identical hierarchies, and 0 on average for "
    "unrelated ones of the same shapes. NHMI does not allow for chance, and so reads higher.",
    "HMI is the information that the two share, level by level from the root. Chance is its mean "
    "over all relabellings of the elements. HVI is the information that only one of them has.",
    "A group's overlap with its best match is the share of their elements that both hold.",
    "In an alluvial diagram, each ribbon is the elements that two groups share. In a tanglegram, "
    "each line links an element's places in the two trees, and red ones disagree.",
]
_ALIGNMENTS_EXPLAINED = (
    "By depth, splits agree only at equal depths; by size, at similar sizes; and by levels, at the "
    "levels that agree best. A low score by depth alone means like groups at shifted depths."
)
_REASONS_FOR_ALIGNMENT = {
    "size": "the depths of a dendrogram or phylogeny mean nothing",
    "depth": "these hierarchies have levels",
}
_SCORE_HEADINGS = {"ahmi": "AHMI", "nhmi": "NHMI", "hmi": "HMI", "ehmi": "Chance", "hvi": "HVI"}


def side_name(paired: PairedTrees, side: int) -> str:
    return paired.hierarchies[side].name or f"Hierarchy {'AB'[side]}"


def level_label(paired: PairedTrees, side: int, level: int) -> str:
    return paired.level_name(side, level) or f"level {level}"


def hvi_by_level(levels: pd.DataFrame) -> pd.Series:
    return levels["entropy_a"] + levels["entropy_b"] - 2 * levels["hmi"]


def headline(
    levels: pd.DataFrame,
    paired: PairedTrees,
    *,
    n_elements: int,
    ahmi: float,
    hvi: float,
    p_value: float | None,
) -> str:
    subject = f"The two hierarchies of {counted(n_elements, 'element')}"
    evidence = f"AHMI {ahmi:z.3f}" + ("" if p_value is None else f", p = {p_value:.2g}")
    if hvi == 0:
        which = "paired level" if any(paired.left_over) else "level"
        caveat = ", but not in every clade" * paired.differ_within_size_levels
        sentences = [f"{subject} agree at every {which} (AHMI {ahmi:z.2f}){caveat}."]
    elif round(ahmi, 2) <= 0:
        return f"{subject} agree no more than chance would have them ({evidence})."
    else:
        # Hierarchies that differ must not be rounded up to 100%.
        share = f"{np.floor(100 * ahmi):.0f}%" if ahmi > 0.99 else f"{ahmi:.0%}"
        sentences = [
            f"{subject} reach {share} of the agreement that is possible beyond chance ({evidence})."
        ]
        sentences += [_where_they_differ(levels, paired, hvi)] * (len(levels) > 1)
    return " ".join([*sentences, *_pairing(paired)])


def _where_they_differ(levels: pd.DataFrame, paired: PairedTrees, hvi: float) -> str:
    def names(level: int) -> str:
        found = map(paired.level_name, (0, 1), paired.level_pairs[level - 1])
        shown = " and ".join(map(repr, dict.fromkeys(filter(None, found))))
        return shown and f" ({shown})"

    by_level = hvi_by_level(levels)
    first, worst = (by_level > 1e-9 * hvi).idxmax(), by_level.idxmax()
    kind = "level" if paired.is_by_depth or paired.pairing is None else "paired level"
    sentence = f"They first differ at {kind} {first} of {len(levels):,}{names(first)}"
    if worst != first:
        sentence += f", and most at {kind} {worst}{names(worst)}"
    return f"{sentence}."


def _pairing(paired: PairedTrees) -> list[str]:
    """Sentences on the levels that are left over, and on the pair if there is just one."""

    def listed(side: int, levels: Sequence[int]) -> str:
        names = [paired.level_name(side, level) for level in levels]
        shown = [
            f"level {n}" if name is None else repr(name)
            for name, n in zip(names, levels, strict=True)
        ]
        more = f" and {len(shown) - MAX_LEVELS_NAMED} more" * (len(shown) > MAX_LEVELS_NAMED)
        return f"{'AB'[side]}'s {', '.join(shown[:MAX_LEVELS_NAMED])}{more}"

    left_over = [listed(side, levels) for side, levels in enumerate(paired.left_over) if levels]
    if not left_over:
        return []
    (a, b), *others = paired.level_pairs
    only = [] if others else [f"{listed(0, [a])} best matches {listed(1, [b])}."]
    return [*only, f"Left over, and not scored: {'; '.join(left_over)}."]


def score_sections(
    alignments: Sequence[tuple[Align, Mapping[str, Any]]], unit: str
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


def level_section(
    levels: pd.DataFrame, paired: PairedTrees, align: Align, *, automatic: bool
) -> Section:
    """The deepest of many levels share one row. An `automatic` alignment is given its reason."""
    listed, rest = levels[:MAX_LEVELS_LISTED], levels[MAX_LEVELS_LISTED:]
    pairs = paired.level_pairs[:MAX_LEVELS_LISTED]
    is_named = any(paired.level_name(side, pair[side]) for pair in pairs for side in (0, 1))
    sides = (0, 1) if is_named or align == "levels" else ()
    rows = [
        [str(level), *(level_label(paired, side, pair[side]) for side in sides), *map(number, row)]
        for (level, *row), pair in zip(listed.itertuples(), pairs, strict=True)
    ]
    if len(rest):
        span = f"{MAX_LEVELS_LISTED + 1}-{len(levels)}"
        rows.append([span, *[""] * len(sides), *map(number, rest.sum())])
    caption = "Levels, paired to agree best" if align == "levels" else f"Levels by {align}"
    if automatic and align in _REASONS_FOR_ALIGNMENT:
        caption += f", since {_REASONS_FOR_ALIGNMENT[align]}"
    names = ["Of A", "Of B"][: len(sides)]
    headings = ["Level", *names, "HMI", "Chance", "Entropy of A", "Entropy of B"]
    return Section(caption, Grid(headings, rows, text=names))


def disagreement_sections(groups: pd.DataFrame | None) -> list[Section]:
    """`groups` are rows of `Comparison.matches`."""
    if groups is None or groups.empty:
        return []
    rows = [
        [g.name_a, f"{g.size_a:,}", g.relation, g.name_b, f"{g.size_b:,}", f"{g.overlap:.2f}"]
        for g in groups.itertuples()
    ]
    headings = ["Group of A", "Size", "Is", "Best match in B", "Its size", "Overlap"]
    grid = Grid(headings, rows, text=["Group of A", "Is", "Best match in B"])
    brief = replace(grid, rows=rows[:N_GROUPS_IN_SUMMARY])
    return [Section("The largest disagreements", grid, brief)]


def disagreement_lines(groups: pd.DataFrame | None) -> list[str]:
    return [
        f"{g.name_a!r} ({g.size_a:,}) is {g.relation}: its best match is {g.name_b!r} "
        f"({g.size_b:,}), with overlap {g.overlap:.2f}."
        for g in (() if groups is None else groups[:N_GROUPS_IN_SUMMARY].itertuples())
    ]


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
