"""A contrast in words, and its tables as text."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from infolevels._core.phrases import amount, counted, in_words, variables_in_words
from infolevels.analyses.decompose.headline import MAX_NAMED, N_LEADING
from infolevels.analyses.decompose.summary import shown_p_value
from infolevels.analyses.measures.measuring import BY_COPULA
from infolevels.inference.significance import LEVEL, p_in_words
from infolevels.report.summary import Grid, number

COLUMNS = ["a", "b", "difference", "low", "high", "p_value"]
# Where no order differs, variables are a second look at the data, and get a fifth of the level.
LEVEL_OF_VARIABLES_ALONE = LEVEL / 5

GUIDE = [
    "Each side's value is the mean over its subjects, and the difference is the second less the "
    "first. With one table a side, they are those tables' own values.",
    "A small p is evidence that the sides differ there. It allows for having looked at every row "
    "of its table. An interval is for its own row alone, so it can exclude 0 where p is not small.",
]
GUIDE_TO_ORDERS = (
    "An order is a number of variables taken together. Each spills into those above it, so a "
    "difference in pairs shows at the higher orders too. The lowest that differs says the most."
)


def headline(
    table: pd.DataFrame,
    by_variable: pd.DataFrame | None,
    *,
    subject: str,
    names: tuple[str, str],
    unit: str,
) -> str:
    """`subject` is what was compared, such as "dependence"."""
    known, between = table.dropna(subset="difference"), f"between {names[0]} and {names[1]}"
    if known.empty:
        return (
            f"The data cannot tell whether {subject} differs: the rows are too few to measure it."
        )
    scope = "" if by_variable is None else f" at {_orders(known.index)}"
    if known["p_value"].isna().all():
        return f"No test was run of whether {subject} differs {between}{scope}."
    if (differing := known[known["p_value"] < LEVEL]).empty:
        sentence = f"No evidence that {subject} differs {between}{scope}"
        moved = _differing(by_variable, LEVEL_OF_VARIABLES_ALONE)
        sentence += f" ({p_in_words(known['p_value'].min())})."
        return f"{sentence} It does for {_named(moved)}." if moved else sentence

    first = differing.iloc[0]
    is_alike = np.sign(differing["difference"]) == np.sign(first["difference"])
    way, other_way = ("higher", "lower")[:: 1 if first["difference"] > 0 else -1]
    values = f"{amount(first['b'], '', 3)}against {amount(first['a'], unit, 3)}"
    sentence = f"{subject[0].upper()}{subject[1:]} is {way} in {names[1]} than in {names[0]}"
    sentence += "" if by_variable is None else f" at order {differing.index[0]}"
    sentence += f" ({values}, {p_in_words(first['p_value'])})"
    if is_alike.sum() > 1:
        sentence += f", and at {_orders(differing.index[is_alike][1:])}"
    if not is_alike.all():
        sentence += f", but {other_way} at {_orders(differing.index[~is_alike])}"
    moved = _differing(by_variable, LEVEL)
    return f"{sentence}. The difference shows in {_named(moved)}." if moved else f"{sentence}."


def clearest(by_variable: pd.DataFrame) -> pd.DataFrame:
    """Each variable's row with the most evidence, the clearest first."""
    clarity = by_variable["difference"].abs() / (by_variable["high"] - by_variable["low"])
    ranked = by_variable.iloc[np.lexsort((-clarity, by_variable["p_value"]))]
    return ranked[~ranked.index.get_level_values("variable").duplicated()]


def _differing(by_variable: pd.DataFrame | None, level: float) -> list[Hashable]:
    if by_variable is None:
        return []
    best = clearest(by_variable)
    return best.index.get_level_values("variable")[best["p_value"] < level].tolist()


def _named(names: Sequence[Hashable]) -> str:
    if len(names) <= MAX_NAMED:
        return variables_in_words(names)
    return f"{len(names):,} variables, most clearly {in_words(names[:N_LEADING])}"


def _orders(orders: pd.Index) -> str:
    if len(orders) == 1:
        return f"order {orders[0]}"
    is_run = len(orders) > 2 and orders[-1] - orders[0] == len(orders) - 1
    return f"orders {orders[0]} to {orders[-1]}" if is_run else f"orders {in_words(orders)}"


def notes(
    units: str,
    *,
    is_corrected: bool,
    is_by_t: bool,
    unresolved: Sequence[Hashable],
    is_binned: bool,
    n_too_slow: int,
) -> list[str]:
    found = []
    if units != "subjects":
        found.append(
            f"With one table a side, the units are its {units}. The result holds for these two "
            "tables, and says nothing of other subjects."
        )
    if is_corrected:
        found.append("Each value has lost the bias that its own trials or time order give it.")
    if n_too_slow:
        found.append(
            f"In {counted(n_too_slow, 'table')} the series are short beside their memory, so that "
            "correction is rough."
        )
    if is_by_t:
        found.append(
            "The units are too few to permute, so the p-values are from Student's t with "
            "Bonferroni's correction, and assume that the values are about normal."
        )
    if unresolved:
        where = f"from order {unresolved[0]} on" if isinstance(unresolved[0], int) else "for it"
        advice = BY_COPULA if is_binned else ""
        found.append(f"The shortest table has too few rows to give a number {where}.{advice}")
    return found


def grid(table: pd.DataFrame, names: Sequence[str], labels: Mapping[str, Sequence[str]]) -> Grid:
    """`labels` are the leading columns, by heading. With no `names`, the means are left out."""
    rows = [
        [
            *label,
            *[number(row.a), number(row.b)][: len(names)],
            number(row.difference) or "unresolved",
            number(row.low) and f"{number(row.low)} to {number(row.high)}",
            shown_p_value(row.p_value),
        ]
        for *label, row in zip(*labels.values(), table.itertuples(), strict=True)
    ]
    headings = [*labels, *names, "Difference", "95% interval", "p"]
    return Grid(headings, rows, text=[heading for heading in labels if heading != "Order"])
