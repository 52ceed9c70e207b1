"""Comparisons and ensembles as tables for the terminal."""

from infolevels._core.phrases import counted
from infolevels.cli.terminal import number, print_line, print_table
from infolevels.hierarchies.comparison import Comparison
from infolevels.hierarchies.group import Ensemble

MAX_LEVELS = 12
N_LISTED = 5
_REASONS = {
    "size": "the depths of a dendrogram or phylogeny mean nothing",
    "depth": "these hierarchies have levels",
}


def print_comparison(chosen: Comparison, other: Comparison) -> None:
    print_line(f"Two hierarchies of {counted(len(chosen.a), 'element')}, in {chosen.unit}")
    headings = ["Aligned by", "AHMI", "NHMI", "HMI", "Chance", "HVI"]
    rows = [
        [c.align, *map(number, (c.ahmi, c.nhmi, c.hmi, c.ehmi, c.hvi))]
        + ([] if c.p_value is None else [f"{c.p_value:.3g}"])
        for c in (chosen, other)
    ]
    rows[0][0] += " (used)"
    print_table(headings + ["p"] * (chosen.p_value is not None), rows, text=["Aligned by"])
    print_line(
        "AHMI is 1 if identical and 0 at chance. By depth, splits agree only at equal depths; by "
        "size, at similar sizes. A much higher score by size means like groups at shifted depths."
    )
    if chosen.settings["align"] == "auto":
        print_line(f"Below, levels are by {chosen.align}, since {_REASONS[chosen.align]}.")

    levels = chosen.to_frame()
    rows = [[str(level), *map(number, row)] for level, *row in levels[:MAX_LEVELS].itertuples()]
    if len(levels) > MAX_LEVELS:
        rows.append([f"{MAX_LEVELS + 1}-{len(levels)}", *map(number, levels[MAX_LEVELS:].sum())])
    print_table(["Level", "HMI", "Chance", "Entropy of A", "Entropy of B"], rows)

    if chosen.hvi:
        misplaced = chosen.to_frame("element")["hvi"].round(12)
        worst = misplaced[misplaced > misplaced.min()].nlargest(N_LISTED)
        if len(worst):
            n_tied = int((misplaced == worst.iloc[-1]).sum() - (worst == worst.iloc[-1]).sum())
            tie = f" (tied with {n_tied:,} more)" if n_tied else ""
            print_line(
                f"Placed most differently: {', '.join(map(repr, worst.index.tolist()))}{tie}"
            )


def print_ensemble(group: Ensemble, sources: list[str]) -> None:
    print_line(f"{group.describe()}. Distances are HVIs, in {group.unit}")
    ranked = group.to_frame().sort_values(["central", "eccentricity"], ascending=[False, True])
    rows = [
        [str(row.Index), sources[row.Index], number(row.eccentricity), number(row.hvi_to_center)]
        for row in ranked.itertuples()
    ]
    if len(rows) > 2 * N_LISTED:
        rows = [*rows[:N_LISTED], ["..."], *rows[-N_LISTED:]]
    print_table(["Number", "Source", "Eccentricity", "To the centre"], rows, text=["Source"])

    print_line("The centre's most informative splits, and what they share with the ensemble")
    nodes = group.node_statistics().query("mean > 0").nlargest(N_LISTED, "mean")
    rows = [
        [
            str(node),
            f"{row['size']:,}",
            *map(number, row[["mean", "std", "relative_std"]]),
            str(row["first_element"]),
        ]
        for node, row in nodes.iterrows()
    ]
    print_table(
        ["Node", "Size", "Mean", "Deviation", "Relative", "First element"],
        rows,
        text=["First element"],
    )
