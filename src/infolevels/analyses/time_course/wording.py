"""A time course in words and in tables of text."""

import math
from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from typing import Any

import pandas as pd

from infolevels._core.phrases import counted, in_words, variables_in_words
from infolevels.analyses.decompose.summary import shown_p_value
from infolevels.data.dataset import MIN_ROWS
from infolevels.inference.significance import LEVEL, SMALLEST_SHOWN
from infolevels.report.summary import Grid, joined, number

MAX_SPANS, MAX_NAMED = 3, 4


def headline(course: pd.DataFrame, clusters: pd.DataFrame, settings: Mapping[str, Any]) -> str:
    orders = course.index.unique("order")
    subject = "dependence" if orders[0] == 2 else "information about the target"
    tested = course["p_value"].dropna().index.unique("time")
    if tested.empty:
        return _why_untested(course, settings)
    if clusters.empty:
        reach = f"up to order {orders[-1]}" if len(orders) > 1 else f"at order {orders[0]}"
        return f"No evidence of {subject} {reach} {_when(tested[0], tested[-1], 'in')}."
    # Each order's strongest span comes before any order's second.
    ranked = clusters.sort_values(["p_value", "n_times"], ascending=[True, False], kind="stable")
    turns = ranked.groupby("order").cumcount().sort_values(kind="stable")
    shown = clusters.loc[turns.index[:MAX_SPANS]].sort_index()
    claims = [
        f"from order {order} {in_words([_span(row) for row in own.itertuples()])}"
        for order, own in shown.groupby("order")
    ]
    sentences = [f"{subject.capitalize()} shows {', and '.join(claims)}."]
    if n_others := len(clusters) - len(shown):
        sentences.append(f"It also shows in {counted(n_others, 'more span')}.")
    if len(higher := ranked.dropna(subset="higher_order")):
        row = next(higher.itertuples())
        others = f", nor a higher order in {counted(len(higher) - 1, 'more span')}"
        sentences.append(
            f"{_lower(orders).capitalize()} do not explain order {row.higher_order} "
            f"{_when(row.start, row.stop)} ({_p(row.p_beyond_pairs)}, "
            f"{_named(row.higher_carriers)}){others if len(higher) > 1 else ''}."
        )
    return " ".join(sentences)


def time_text(time: object) -> str:
    if isinstance(time, pd.Timedelta):
        return f"{time / pd.Timedelta(seconds=1):.10g} s"
    return f"{time:.10g}" if isinstance(time, Real) else str(time)


def clusters_grid(clusters: pd.DataFrame) -> Grid:
    headings = ["Order", "From", "To", "p", "Mean local difference", "Carriers"]
    rows = [
        [
            str(row.order),
            time_text(row.start),
            time_text(row.stop),
            shown_p_value(row.p_value),
            number(row.mean_local_difference) or "unresolved",
            _some(row.carriers),
        ]
        for row in clusters.itertuples()
    ]
    if clusters["p_beyond_pairs"].notna().any():
        headings.append("Higher order")
        for cells, row in zip(rows, clusters.itertuples(), strict=True):
            found = f"{row.higher_order}: {_some(row.higher_carriers)}"
            found = "none found" if pd.isna(row.higher_order) else found
            is_tested = not math.isnan(row.p_beyond_pairs)
            cells.append(f"{found} ({_p(row.p_beyond_pairs)})" if is_tested else "")
    return Grid(headings, rows, text=["Carriers", "Higher order"])


def course_grid(course: pd.DataFrame) -> Grid:
    """A row for each time."""
    orders = course.index.unique("order")
    headings = ["Time", "Trials", *(h for k in orders for h in (f"Order {k}", f"p to order {k}"))]
    rows = []
    for time, own in course.groupby("time", observed=True):
        pairs = zip(own["local_difference"], own["p_value"], strict=True)
        cells = [text for value, p in pairs for text in (number(value), shown_p_value(p))]
        rows.append([time_text(time), f"{own['n_rows'].iloc[0]:,}", *cells])
    return Grid(headings, rows)


def guide(course: pd.DataFrame) -> list[str]:
    orders = course.index.unique("order")
    meaning = (
        "how much a further variable tells about the target, on average, given k - 1 others"
        if orders[0] == 1
        else "the dependence that subsets of k variables add to that of smaller ones"
    )
    return [
        f"At each time the trials are compared. The local difference of order k is {meaning}. A "
        "mean course that all trials share does not count.",
        "A span shows dependence somewhere within it, at its order or a lower one. Its ends are "
        "not an onset and an offset: more trials would widen it, and noise moves them both ways.",
        "The p-values allow for having looked at every time, subset and order. Where there is no "
        f"dependence, a span appears in about {LEVEL:.0%} of experiments.",
        "Dependence at one order spills into the local differences above it. So the spans of the "
        f"first order are tested again, for more than {_lower(orders)} explain.",
    ]


def _why_untested(course: pd.DataFrame, settings: Mapping[str, Any]) -> str:
    if course["n_rows"].max() < MIN_ROWS:
        return f"The data cannot tell: no time has {MIN_ROWS} trials."
    if settings["n_blocks"] is not None:
        return "The data cannot tell: the target changes too seldom to be told from a drift."
    if settings["n_flips"]:
        return f"The data cannot tell: too few resamples for any p under {LEVEL}."
    return "No test was run, so small values may be noise."


def _lower(orders: pd.Index) -> str:
    return "pairs" if orders[0] == 2 else "main effects"


def _when(start: object, stop: object, opening: str = "somewhere in") -> str:
    if start == stop:
        return f"at time {time_text(start)}"
    return f"{opening} times {time_text(start)} to {time_text(stop)}"


def _span(row: Any) -> str:
    carriers = f", {_named(row.carriers)}" if row.carriers else ""
    return f"{_when(row.start, row.stop)} ({_p(row.p_value)}{carriers})"


def _p(p_value: float) -> str:
    return f"p < {SMALLEST_SHOWN}" if p_value < SMALLEST_SHOWN else f"p = {p_value:.2g}"


def _named(names: Sequence[Hashable]) -> str:
    few = len(names) <= MAX_NAMED
    return f"carried by {variables_in_words(names) if few else f'{len(names):,} variables'}"


def _some(names: Sequence[Hashable]) -> str:
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return joined(names[:MAX_NAMED]) + more
