"""An explanation in words and tables. Its `rows` are the orders, the remainder and the total."""

from collections.abc import Hashable

import pandas as pd

from infolevels._core.phrases import amount, in_words, variables_in_words
from infolevels.analyses.decompose.headline import MAX_NAMED, N_LEADING
from infolevels.report.summary import Grid, Section, joined, number

REMAINDER, TOTAL = "remainder", "total"
NAMES = {1: "main effects", 2: "pairs", 3: "triples"}
N_BRIEF_TERMS, MAX_LISTED = 3, 200
# The variables that hold this share of a gain carry it.
CARRIED_SHARE = 0.9


def headline(
    rows: pd.DataFrame,
    by_variable: pd.DataFrame,
    terms: pd.DataFrame,
    *,
    unit: str,
    is_capped: bool,
) -> str:
    """It names only what has an interval above 0. `is_capped` says that `max_order` was given."""
    orders, total = rows.drop([REMAINDER, TOTAL]), rows.loc[TOTAL]
    first, last = orders.index[[0, -1]]
    subject = "dependence" if first == 2 else "information about the target"
    if not total["low"] > 0:
        return (
            f"The held-out rows show no clear gain, so no {subject} is claimed. They may be too "
            "few to show what is there."
        )
    shares = orders.loc[orders["low"] > 0, "share"]
    # Of the orders with very little, only the lowest beyond the first is worth its words.
    shares = shares[(shares >= 0.01) | ((shares.index > first).cumsum() <= 1)]
    parts = [(order_name(order), percent(share)) for order, share in shares.items()]
    if rows.loc[REMAINDER, "low"] > 0:
        has_more = is_capped and last < len(by_variable)
        name = f"models beyond order {last}" if has_more else "only an unrestricted model"
        parts.append((name, percent(rows.loc[REMAINDER, "share"])))
    found = f"the {subject} found ({amount(total['gain'], unit, figures=3)})"
    if not parts:
        return f"The rows are too few to divide {found} among the orders."
    (name, share), *others = parts
    verb = "explains" if name.startswith("only") else "explain"
    lead = f"{name.capitalize()} {verb} {share} of {found}"
    sentences = [in_words([lead, *map(" ".join, others)])]
    if higher := [order for order in shares.index if order > first]:
        sentences.append(_who_carries(by_variable[higher].sum(axis=1), NAMES[first]))
    elif len(by_variable) > first and (names := _clear_leader(terms[terms["order"] == first])):
        sentences.append(
            f"The strongest {'pair' if first == 2 else 'alone'} is {variables_in_words(names)}"
        )
    return ". ".join(sentences) + "."


def _clear_leader(terms: pd.DataFrame) -> list[Hashable]:
    is_clear = len(terms) and (terms["low"].iloc[0] > terms["high"].iloc[1:]).all()
    return list(terms["variables"].iloc[0]) if is_clear else []


def _who_carries(gains: pd.Series, lower: str) -> str:
    ranked = gains[gains > 0].sort_values(ascending=False, kind="stable")
    n_carriers = int((ranked.cumsum() < CARRIED_SHARE * ranked.sum()).sum()) + 1
    # Of variables with like gains, noise would decide which are left out.
    carriers = ranked[ranked > ranked.iloc[n_carriers - 1] / 2]
    start = f"The gain beyond {lower} is carried by"
    if len(carriers) <= MAX_NAMED:
        return f"{start} {variables_in_words(list(gains.index[gains.index.isin(carriers.index)]))}"
    if carriers.iloc[-1] > carriers.iloc[0] / 2:
        return f"{start} {len(carriers):,} variables"
    return (
        f"{start} {len(carriers):,} variables, led by {in_words(list(carriers.index[:N_LEADING]))}"
    )


def order_name(order: Hashable) -> str:
    return NAMES.get(order, f"{order}-way terms")  # type: ignore[call-overload]


def percent(share: float) -> str:
    if share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 - 1e-9 else f"{min(share, 1):.0%}"


def orders_grid(rows: pd.DataFrame) -> Grid:
    """A run of orders with nothing shares a row."""
    is_empty = (rows["gain"] == 0) & ~rows.index.isin([REMAINDER, TOTAL])
    lines = []
    for _, run in rows.groupby((~(is_empty & is_empty.shift(fill_value=False))).cumsum()):
        row = run.iloc[0]
        span = str(row.name) if len(run) == 1 else f"{run.index[0]}-{run.index[-1]}"
        share = "" if pd.isna(row["share"]) else f"{row['share']:z.1%}"
        interval = _interval(row["low"], row["high"])
        lines.append([span, number(row["gain"]), interval, share, row["found_by"]])
    return Grid(["Order", "Gain", "95% interval", "Share", "Found by"], lines, text=["Found by"])


def connected_sections(rows: pd.DataFrame, unit: str) -> list[Section]:
    lines = [
        [str(row.Index), number(row.connected), _interval(row.connected_low, row.connected_high)]
        for row in rows.dropna(subset="connected").itertuples()
    ]
    caption = f"Connected information, which counts each interaction once, in {unit}"
    return [Section(caption, Grid(["Order", "Connected", "95% interval"], lines))] if lines else []


def _interval(low: float, high: float) -> str:
    return f"{number(low)} to {number(high)}" if high > low else ""


def term_sections(terms: pd.DataFrame, unit: str) -> list[Section]:
    def grid(some: pd.DataFrame) -> Grid:
        lines = [
            [str(t.order), joined(t.variables), number(t.gain), _interval(t.low, t.high)]
            for t in some.itertuples()
        ]
        return Grid(["Order", "Variables", "Gain", "95% interval"], lines, text=["Variables"])

    caption = f"The strongest terms, each added alone to the orders below it, in {unit}"
    brief = terms.groupby("order").head(N_BRIEF_TERMS)
    return [Section(caption, grid(terms), grid(brief))] if len(terms) else []


def variable_sections(by_variable: pd.DataFrame, unit: str) -> list[Section]:
    found = by_variable.loc[:, by_variable.any()]
    if found.empty:
        return []
    leading = found.iloc[(-found.sum(axis=1)).to_numpy().argsort(kind="stable")[:MAX_LISTED]]
    lines = [[str(name), *map(number, gains)] for name, gains in leading.iterrows()]
    headings = ["Variable", *(f"Order {order}" for order in found.columns)]
    scope = "" if len(leading) == len(found) else f" (the leading {len(leading)})"
    return [Section(f"Each variable's part{scope}, in {unit}", Grid(headings, lines, ["Variable"]))]


def guide(rows: pd.DataFrame) -> list[str]:
    predicted = "each variable from all the others" if rows.index[0] == 2 else "the target"
    lines = [
        f"Models were fitted to predict {predicted}, and scored on rows that they never saw. An "
        "order's gain is how much better they do once their terms may hold that many variables.",
        "The gains up to any order add up to a lower bound. What a model misses at one order can "
        "turn up at a higher one, or in the remainder, which only an unrestricted model gains.",
        "An interval is for what the fitted model gains. A gain of exactly 0 means that nothing "
        "clear was found, not that nothing is there.",
    ]
    if rows["connected"].notna().any():
        lines.append(
            "Connected information divides the total correlation by order, with exact models. It "
            "counts an interaction once, where the gain counts it for each of its variables."
        )
    return lines
