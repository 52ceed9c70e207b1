"""The figure of one group's cells: what was observed, beside what lower orders expect."""

from itertools import product

import numpy as np
from matplotlib.figure import Figure

from infolevels._core.arrays import Floats
from infolevels.analyses.scan.cells import CellTable
from infolevels.report.style import BLUE, ORANGE, add_titles, new_figure, short_label

MAX_CELLS, MAX_PANELS = 64, 4
Z = 1.96

# A panel's title; the observed and expected values; and the limits of the observed ones.
Panel = tuple[str, Floats, Floats, Floats]


def plot_cells(table: CellTable, headline: str, description: str) -> Figure:
    order, n_members = table.in_order(), len(table.names) - (table.sizes is None)
    states = table.sorted_states()
    observed, expected = table.observed[order], table.expected[order]
    if table.sizes is None:
        titles = [f"{table.names[-1]} = {_text(state)}" for state in states[-1]]
        observed, expected = observed.reshape(-1, len(titles)), expected.reshape(-1, len(titles))
        sizes, panels = _shares(observed, expected, titles)
    else:
        sizes, means = table.sizes[order].ravel(), observed.ravel()
        limits = means + Z * table.spread / np.sqrt(sizes.clip(1)) * np.array([[-1], [1]])
        panels = [(f"Mean of {short_label(table.measured)}", means, expected.ravel(), limits)]
    fullest = np.argsort(-sizes, kind="stable")[: min(MAX_CELLS, np.count_nonzero(sizes))]
    shown, places = np.sort(fullest), np.arange(len(fullest))

    cells = list(product(*states[:n_members]))
    is_crowded = len(shown) * max(len(_text(s)) for own in states[:n_members] for s in own) > 110
    labels = [(", " if is_crowded else "\n").join(map(_text, cells[at])) for at in shown]
    label_height = 0.06 * max(map(len, labels)) if is_crowded else 0.2 * n_members
    figure = new_figure((max(8, 0.2 * len(shown)), 2 + 2.4 * len(panels) + label_height))
    all_axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for axes, (title, own, lower, limits) in zip(all_axes, panels, strict=True):
        axes.vlines(places, *limits[:, shown], BLUE, linewidth=1)
        axes.plot(places, own[shown], "o", color=BLUE, label="observed, with a 95% interval")
        label = "expected from lower orders"
        axes.hlines(lower[shown], places - 0.3, places + 0.3, ORANGE, linewidth=2, label=label)
        axes.set_ylabel(title, parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
    all_axes[0].legend(
        frameon=False, fontsize="small", loc="lower left", bbox_to_anchor=(0, 1), ncols=2
    )
    bottom = all_axes[-1]
    bottom.set_xticks(places, labels, parse_math=False, fontsize=8, rotation=90 * is_crowded)
    names = ", ".join(short_label(name) for name in table.names[:n_members])
    fewer = f" (the {MAX_CELLS} fullest cells)" if np.count_nonzero(sizes) > MAX_CELLS else ""
    bottom.set_xlabel(f"{names}{'' if is_crowded else ', from the top'}{fewer}", parse_math=False)
    add_titles(figure, headline, description)
    return figure


def _shares(observed: Floats, expected: Floats, names: list[str]) -> tuple[Floats, list[Panel]]:
    """By cell, of the second of two states or else of the commonest, with Wilson's intervals."""
    sizes = observed.sum(axis=1)
    n = np.where(sizes > 0, sizes, np.nan)
    panels = []
    commonest = np.argsort(-observed.sum(axis=0), kind="stable")[:MAX_PANELS]
    for state in [1] if len(names) == 2 else np.sort(commonest).tolist():
        share = observed[:, state] / n
        reach = Z * np.sqrt(n * share * (1 - share) + Z**2 / 4) * np.array([[-1], [1]])
        limits = (n * share + Z**2 / 2 + reach) / (n + Z**2)
        if sizes.sum() <= 1 + 1e-9:  # These are the probabilities of an exact distribution.
            limits = np.array([share, share])
        title = f"Share with {short_label(names[state])}"
        panels.append((title, share, expected[:, state] / n, limits))
    return sizes, panels


def _text(state: object) -> str:
    return short_label(f"{state:g}" if isinstance(state, float) else state, 22)
