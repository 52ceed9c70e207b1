"""The figure of a profile."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from infolevels.analyses.decompose.findings import Findings
from infolevels.analyses.decompose.headline import lower_orders
from infolevels.report.style import (
    BLUE,
    GREY,
    ORANGE,
    PALE_BLUE,
    add_titles,
    new_figure,
    short_label,
)

MAX_VARIABLES = 20


def plot_profile(
    orders: pd.DataFrame,
    shares: pd.DataFrame,
    findings: Findings,
    *,
    unit: str,
    titles: tuple[str, str],
) -> Figure:
    balances = orders[orders["resolved"]].iloc[1:]  # The first order's is 0 by definition.
    figure = new_figure((12 if len(balances) else 9, 4.6))
    widths = [3, 3, 2][: 2 + bool(len(balances))]
    left, right, *last = figure.subplots(1, len(widths), width_ratios=widths)
    add_titles(figure, *titles)
    _draw_orders(left, orders, unit, findings.highest.order)
    _mark_findings(left, findings, lower_orders(orders))
    if findings.higher.order is None:
        _draw_shares(right, shares.loc[:, orders["resolved"]], unit)
    else:
        _draw_excess(right, findings, lower_orders(orders), unit)
    for axes in last:
        _draw_o_information(axes, balances, unit)
    for letter, axes in zip("abc", (left, right, *last), strict=False):
        axes.set_title(letter, loc="left", fontweight="bold")
    return figure


def _mark_findings(axes: Axes, findings: Findings, lower: str) -> None:
    """Under the bars, so that a finding shows even where its order has no number."""
    first, higher = findings.first.order, findings.higher.order
    marks = [(first, "first order", "black", 0.075 if first == higher else 0.035)]
    marks += [(higher, f"beyond {lower}", ORANGE, 0.035)]
    for order, label, colour, height in marks:
        if order is not None:
            axes.plot(
                order, height, "^", color=colour, label=label, transform=axes.get_xaxis_transform()
            )
    legend = axes.legend(
        frameon=False, fontsize="small", loc="upper left", ncols=2, columnspacing=1
    )
    (bottom, top), n_lines = axes.get_ylim(), (len(legend.get_texts()) + 1) // 2
    axes.set_ylim(bottom - 0.16 * (top - bottom), top + 0.11 * n_lines * (top - bottom))


def _draw_excess(axes: Axes, findings: Findings, lower: str, unit: str) -> None:
    """The carriers, and after them the variables that come nearest."""
    assert findings.excess is not None
    ranks = {name: rank for rank, name in enumerate(findings.higher.carriers)}
    ranked = sorted(
        findings.excess.items(), key=lambda item: (ranks.get(item[0], len(ranks)), -item[1])
    )
    names, values = zip(*ranked[: min(MAX_VARIABLES, max(10, len(ranks) + 3))], strict=True)
    axes.barh(
        range(len(names)), values, color=[ORANGE if name in ranks else GREY for name in names]
    )
    axes.set_yticks(range(len(names)), [short_label(name) for name in names], parse_math=False)
    axes.tick_params(axis="y", labelsize="small")
    axes.set_ylim(max(len(names), 6) - 0.4, -0.6)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    scope = "" if len(names) == len(ranked) else f" ({len(names)} of {len(ranked):,})"
    axes.set(xlabel=f"Excess over {lower}, at least ({unit})", title=f"What {lower} miss{scope}")
    axes.spines[["top", "right"]].set_visible(False)
    if len(names) > len(ranks):
        handles = [Patch(color=ORANGE, label="carrier"), Patch(color=GREY, label="other")]
        axes.legend(handles=handles, frameon=False, fontsize="small", loc="lower right")


def _draw_evidence(axes: Axes, orders: pd.DataFrame) -> None:
    if len(band := orders.dropna(subset="null_high")):
        height = band["null_high"] - band["null_low"]
        # The edge keeps a band visible when the bars dwarf it.
        bars = axes.bar(
            band.index,
            height,
            1,
            band["null_low"],
            label="null, 5% to 95%",
            color="#66666655",
            edgecolor="#666666",
            linewidth=0.6,
        )
        for bar in bars:
            bar.sticky_edges.y.clear()
    if len(known := orders.dropna(subset="low")):
        axes.vlines(known.index, known["low"], known["high"], "black", label="95% interval")
    elif len(sampled := orders[orders["sampled"]]):
        value, error = sampled["local_difference"], sampled["sampling_error"]
        axes.vlines(
            sampled.index, value - error, value + error, "black", label="± 1 standard error"
        )
    if len(expected := orders["pairwise_expected"].dropna()):
        label = f"from {lower_orders(orders)} alone"
        axes.hlines(expected, expected.index - 0.4, expected.index + 0.4, ORANGE, lw=2, label=label)


def _draw_orders(axes: Axes, orders: pd.DataFrame, unit: str, claimed: int | None) -> None:
    resolved, sampled = orders["resolved"], orders["sampled"]
    values = orders["local_difference"]
    source = "held-out rows" if (orders["kernel"] == "neural").any() else "sampled subsets"
    for label, rows, colour in (
        ("every subset", resolved & ~sampled, BLUE),
        (source, resolved & sampled, PALE_BLUE),
        ("unresolved, so unreliable", ~resolved & values.notna(), GREY),
    ):
        if rows.any():
            axes.bar(orders.index[rows], values[rows], color=colour, label=label)
    _draw_evidence(axes, orders)

    blank = orders.index[values.isna()]
    last = orders.index[-1]
    if len(blank):  # A long run of orders with no number would squeeze those that have one.
        last = min(last, blank[0] + max(1, len(orders.index[values.notna()]) // 4))
        last = max(last, claimed or 0)
        label = f"unresolved from order {blank[0]}"
        axes.axvspan(blank[0] - 0.5, last + 0.5, fc="#eeeeee", ec="#bbbbbb", lw=0.5, label=label)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set(xlabel="Order", ylabel=f"Local difference ({unit})", title="By order")
    axes.set_xlim(orders.index[0] - 0.6, last + 0.5)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)


def _draw_o_information(axes: Axes, orders: pd.DataFrame, unit: str) -> None:
    axes.plot(orders.index, orders["o_information"], "o-", color=BLUE, markersize=4)
    axes.vlines(orders.index, orders["o_information_low"], orders["o_information_high"], "black")
    axes.axhline(0, color="black", linewidth=0.8)
    bottom, top = axes.get_ylim()
    axes.set_ylim(bottom - 0.12 * (top - bottom), top + 0.12 * (top - bottom))
    for text, height, side in (("redundant", 0.99, "top"), ("synergistic", 0.01, "bottom")):
        axes.text(0.04, height, text, va=side, color="#555555", transform=axes.transAxes)
    axes.set(xlabel="Order", ylabel=f"Mean O-information ({unit})", title="Balance")
    axes.set_xlim(orders.index[0] - 0.6, orders.index[-1] + 0.6)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)


def _draw_shares(axes: Axes, shares: pd.DataFrame, unit: str) -> None:
    if shares.empty:
        axes.text(0.5, 0.5, "No order is resolved", ha="center", transform=axes.transAxes)
        axes.set_axis_off()
        return
    leading = np.sort(np.argsort(-shares.sum(axis=1).to_numpy(), kind="stable")[:MAX_VARIABLES])
    shown = shares.iloc[leading]
    image = axes.imshow(
        shown,
        cmap="Blues",
        vmin=0,
        vmax=max(shown.max(axis=None), 1e-9),
        aspect="auto",
        extent=(shown.columns[0] - 0.5, shown.columns[-1] + 0.5, len(shown) - 0.5, -0.5),
    )
    axes.figure.colorbar(image, ax=axes, label=f"Share of the local difference ({unit})")
    axes.set_yticks(
        range(len(shown)), [short_label(name) for name in shown.index], parse_math=False
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    scope = "" if len(shown) == len(shares) else f" ({len(shown)} of {len(shares):,})"
    axes.set(xlabel="Order", title=f"By variable{scope}")
