"""The figure of a scan: scores above a matrix of the groups' variables, as in an UpSet plot."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from infolevels.inference.significance import LEVEL
from infolevels.report.style import BLUE, GREY, ORANGE, add_titles, new_figure, short_label

MAX_HITS, MAX_VARIABLES = 25, 40


def plot_hits(
    hits: pd.DataFrame, *, threshold: float | None, unit: str, headline: str, description: str
) -> Figure:
    rows: dict[object, int] = {}
    n_shown = 0
    for variables in hits["variables"].iloc[:MAX_HITS]:
        if n_shown and len(rows.keys() | set(variables)) > MAX_VARIABLES:
            break
        for name in variables:
            rows.setdefault(name, len(rows))
        n_shown += 1
    shown, tested = hits.iloc[:n_shown], hits["p_value"].notna().any()
    matrix_height = 0.5 + 0.17 * len(rows)
    figure = new_figure((9, 4 + matrix_height))
    bars, matrix = figure.subplots(2, sharex=True, height_ratios=[2.6, matrix_height])
    add_titles(figure, headline, description)
    stands_out = (shown["p_value"] < LEVEL) | (not tested)
    for label, chosen, colour in (
        ("p < 0.05", stands_out, BLUE),
        ("not significant", ~stands_out, GREY),
    ):
        if chosen.any():
            bars.bar(shown.index[chosen], shown["score"][chosen], color=colour, label=label)
        for rank, variables in shown["variables"][chosen].items():
            places = sorted(rows[name] for name in variables)
            matrix.plot([rank] * len(places), places, "o-", color=colour, markersize=6)
    if threshold is not None:
        signs = np.unique(np.where(shown["score"] < -threshold / 2, -1, 1))
        label = "5% threshold"
        bars.hlines(threshold * signs, 0.4, n_shown + 0.6, ORANGE, linestyles="--", label=label)
    if tested:
        bars.legend(
            frameon=False, fontsize="small", loc="lower left", bbox_to_anchor=(0, 1), ncols=3
        )
    bars.set_ylabel(f"Score ({unit})")
    bars.spines[["top", "right"]].set_visible(False)
    matrix.set_yticks(
        range(len(rows)), [short_label(name) for name in rows], parse_math=False, fontsize=8
    )
    matrix.set(
        xlabel="Rank", xticks=shown.index, xlim=(0.4, n_shown + 0.6), ylim=(len(rows) - 0.4, -0.6)
    )
    matrix.grid(axis="y", color="#eeeeee")
    matrix.spines[:].set_visible(False)
    return figure
