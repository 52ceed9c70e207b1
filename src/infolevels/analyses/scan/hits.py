"""The result of a scan."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from infolevels.inference.significance import LEVEL
from infolevels.report.result import TableResult
from infolevels.report.summary import Grid, Section, Summary, joined, number, probability

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NEGLIGIBLE = 1e-7
GUIDE = [
    "Each group is scored by how much its variables depend on one another, or tell about the "
    "target. The default score, connected information, is 0 if smaller groups explain that.",
    "A p-value allows for every group that was searched. If nothing is there, fewer than 1 table "
    "in 20 has any group with p under 0.05. The list shows the best groups, significant or not.",
    "A significant group need not act together: a common cause outside it can give the same score.",
]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Hits(TableResult):
    """The best groups of variables of one size. `scan` returns it.

    Attributes
    ----------
    order
        How many variables a group has, not counting the target.
    n_groups
        How many groups of that size there are.
    score_title
        What they were ranked by, in words.
    threshold
        Only 5% of surrogate tables have a group above this. Among gaps, it is for a group's score
        times its share of complete rows. None if no surrogates were searched, or if it is 0.
    """

    title = "Groups of variables that interact"

    _table: pd.DataFrame
    _can_reject: bool
    order: int
    n_groups: int
    score_title: str
    threshold: float | None

    def to_frame(self) -> pd.DataFrame:
        """Best first: `variables`, `score`, the family-wise `p_value` and the complete `n_rows`."""
        return self._table.copy()

    @property
    def headline(self) -> str:
        if self._table.empty:
            return "The data cannot tell: the rows are too few for any group of this size."
        best = self._table.iloc[0]
        names = joined(best["variables"])
        if self.settings["exact"] and (self._table["score"].abs() < NEGLIGIBLE).all():
            return "Every group scores 0."
        if self._table["p_value"].isna().all():
            return f"The best group is {names}; no test was run."
        found = self._table[self._table["p_value"] < LEVEL]
        if not self._can_reject:
            return "The data cannot tell: too few surrogates for any p under 0.05."
        if found.empty:
            return f"No group stands out from chance, given that {self.n_groups:,} could have."
        first = found.iloc[0]
        lead = f"{joined(first['variables'])} (p = {first['p_value']:.2g})"
        if len(found) == 1:
            return f"One group stands out: {lead}."
        share = "All" if len(found) == len(self._table) else f"{len(found)} of the"
        return f"{share} {len(self._table)} groups listed stand out, led by {lead}."

    def describe(self) -> str:
        search = self.settings["search"]
        scope = "All" if search == "exhaustive" else f"Not exhaustive: {search} search among"
        about = "" if self.target is None else f" with {self.target!r}"
        return f"{scope} {self.n_groups:,} groups of {self.order}{about}, by {self.score_title}"

    def plot(self) -> "Figure":
        """The scores as bars, above a matrix of which variables each group holds."""
        from infolevels.analyses.scan.figure import plot_hits

        return plot_hits(
            self._table,
            threshold=self.threshold,
            unit=self.unit,
            headline=self.headline,
            description=self.describe(),
        )

    def _entries(self) -> dict[str, Any]:
        groups = [
            {
                "variables": [str(name) for name in row.variables],
                "score": row.score,
                "p_value": None if pd.isna(row.p_value) else row.p_value,
                "n_rows": row.n_rows,
            }
            for row in self._table.itertuples()
        ]
        return {
            "groups": groups,
            "order": self.order,
            "n_groups": self.n_groups,
            "threshold": self.threshold,
        }

    def summary(self) -> Summary:
        rows = [
            [str(row.Index), number(row.score), probability(row.p_value), joined(row.variables)]
            for row in self._table.itertuples()
        ]
        grid = Grid(["Rank", "Score", "p", "Variables"], rows, text=["Variables"])
        return Summary(self.headline, [Section(self._caption(), grid)])

    def _guide(self) -> list[str]:
        return GUIDE

    def _text(self) -> str:
        return self._table.to_string(formatters={"score": "{:z.4f}".format}, max_rows=40)
