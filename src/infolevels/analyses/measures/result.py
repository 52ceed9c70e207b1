"""The result of `measures`."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from infolevels._core.phrases import amount, counted
from infolevels.analyses.measures.definitions import MEASURES
from infolevels.inference.significance import LEVEL, p_in_words
from infolevels.report.result import TableResult, plain_values
from infolevels.report.summary import Grid, Section, Summary, number, probability

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEANINGS = {
    "mutual_information": "is what the variables together tell about the target",
    "total_correlation": "is all the dependence: the variables' entropies less their joint one",
    "dual_total_correlation": "is the part of the joint entropy that two or more variables share",
    "o_information": "is total less dual total correlation: above 0 if redundancy dominates, and "
    "below if synergy does. Its p is against 0, and the other p-values are against independence",
    "s_information": "is the sum of each variable's information with the rest",
    "tse_complexity": "is large if small subsets are nearly independent and the whole is not",
    "entropy": "is that of all the variables together",
}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Measures(TableResult):
    """The plain measures of one table.

    `measures` returns it.
    """

    title = "Plain measures"

    _table: pd.DataFrame

    @property
    def headline(self) -> str:
        first, name = self._table.iloc[0], self._names()[0]
        if math.isnan(first["value"]):
            return f"The data cannot tell: the {name} is unresolved."
        if first["p_value"] >= LEVEL:
            return f"No evidence that the {name} is above 0: it is {self._quoted(first)}."
        sentences = [f"The {name} is {self._quoted(first)}"]
        if "o_information" in self._table.index:
            balance = self._table.loc["o_information"]
            if balance["p_value"] < LEVEL or (self.settings["exact"] and balance["value"]):
                kind = "Redundancy" if balance["value"] > 0 else "Synergy"
                sentences.append(f"{kind} dominates: the O-information is {self._quoted(balance)}")
        return ". ".join(sentences) + "."

    def to_frame(self) -> pd.DataFrame:
        """One row per measure, under its function's name: `value`, `low`, `high` and `p_value`.

        The interval is of 95%. Each p-value is for its own measure, and allows for no others.
        """
        return self._table.copy()

    def plot(self) -> "Figure":
        """Each measure, with its interval."""
        from infolevels.report.style import BLUE, add_titles, new_figure

        table, places = self._table, range(len(self._table))
        figure = new_figure((7, 2.2 + 0.35 * len(table)))
        axes = figure.subplots()
        add_titles(figure, self.headline, self.describe())
        axes.barh(places, table["value"], 0.6, color=BLUE)
        axes.hlines(places, table["low"], table["high"], "black")
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_yticks(places, self._names())
        axes.set(xlabel=f"Value, and any 95% interval ({self.unit})", ylim=(len(table) - 0.4, -0.6))
        axes.spines[["top", "right"]].set_visible(False)
        return figure

    def describe(self) -> str:
        """What was measured, in a line."""
        subject = counted(len(self.treatments) - (self.target is not None), "variable")
        if self.target is not None:
            subject += f" and {self.target!r}"
        if given := self._given():
            subject += f" given {given}"
        source = f"{self.n_rows:,} rows, {self.settings['estimator_used']} estimator"
        return (
            f"Measures of {subject} ({'exact distribution' if self.settings['exact'] else source})"
        )

    def summary(self) -> Summary:
        rows = [
            [
                name,
                number(row.value) or "unresolved",
                number(row.low) and f"{number(row.low)} to {number(row.high)}",
                probability(row.p_value),
            ]
            for name, row in zip(self._names(), self._table.itertuples(), strict=True)
        ]
        headings = ["Measure", "Value", "95% interval", "p"][: 2 + 2 * any(row[2] for row in rows)]
        grid = Grid(headings, [row[: len(headings)] for row in rows], text=["Measure"])
        return Summary(self.headline, [Section(self._caption(), grid)])

    def _names(self) -> list[str]:
        if "lag" in self.settings:
            return [f"transfer entropy at lag {self.settings['lag']}"]
        return [MEASURES[key].name for key in self._table.index]

    def _quoted(self, row: pd.Series) -> str:
        text = amount(row["value"], self.unit, 3)
        if math.isnan(row["low"]):
            return text
        low, high = (amount(row[end], "", 3).strip() for end in ("low", "high"))
        p_value = "" if math.isnan(row["p_value"]) else f", {p_in_words(row['p_value'])}"
        return f"{text} (95% interval {low} to {high}{p_value})"

    def _entries(self) -> dict[str, Any]:
        return {"measures": plain_values(self._table.reset_index()).to_dict("records")}

    def _text(self) -> str:
        shown = self._table.loc[:, self._table.notna().any() | (self._table.columns == "value")]
        return shown.to_string(float_format="{:z.4f}".format)

    def _guide(self) -> list[str]:
        named = zip(self._table.index, self._names(), strict=True)
        return [f"The {name} {MEANINGS[key]}." for key, name in named]
