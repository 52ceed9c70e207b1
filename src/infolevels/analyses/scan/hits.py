"""The result of a scan."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from infolevels.analyses.variable_tree.summary import HITS_GUIDE, hits_grid
from infolevels.inference.significance import LEVEL
from infolevels.report.result import TableResult
from infolevels.report.summary import Section, Summary, joined

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NEGLIGIBLE = 1e-7


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Hits(TableResult):
    """The best groups of one size. Only 5% of surrogate tables have a group above `threshold`."""

    title = "Groups of variables that interact"

    _groups: pd.DataFrame
    order: int
    n_groups: int
    score_title: str
    threshold: float | None

    def to_frame(self) -> pd.DataFrame:
        """Best first: `variables`, `score`, the family-wise `p_value` and the complete `n_rows`."""
        return self._groups.copy()

    @property
    def headline(self) -> str:
        if self._groups.empty:
            return "The data cannot tell: the rows are too few for any group of this size."
        best = self._groups.iloc[0]
        names = joined(best["variables"])
        if self.settings["exact"] and (self._groups["score"].abs() < NEGLIGIBLE).all():
            return "Every group scores 0."
        if self._groups["p_value"].isna().all():
            return f"The best group is {names}; no test was run."
        found = self._groups[self._groups["p_value"] < LEVEL]
        if 0 < self.settings["n_surrogates"] < 1 / LEVEL:
            return "The data cannot tell: too few surrogates for any p under 0.05."
        if found.empty:
            return f"No group stands out from chance, given that {self.n_groups:,} could have."
        first = found.iloc[0]
        lead = f"{joined(first['variables'])} (p = {first['p_value']:.2g})"
        if len(found) == 1:
            return f"One group stands out: {lead}."
        share = "All" if len(found) == len(self._groups) else f"{len(found)} of the"
        return f"{share} {len(self._groups)} groups listed stand out, led by {lead}."

    def describe(self) -> str:
        search = self.settings["search"]
        scope = "All" if search == "exhaustive" else f"Not exhaustive: {search} search among"
        about = "" if self.target is None else f" with {self.target!r}"
        return f"{scope} {self.n_groups:,} groups of {self.order}{about}, by {self.score_title}"

    def plot(self) -> "Figure":
        """The scores as bars, above a matrix of which variables each group holds."""
        from infolevels.analyses.scan.figure import plot_hits

        significant = self._groups["p_value"] < LEVEL
        return plot_hits(
            self._groups, significant, self.threshold, self.unit, self.headline, self.describe()
        )

    def _entries(self) -> dict[str, Any]:
        groups = [
            {
                "variables": [str(name) for name in row.variables],
                "score": row.score,
                "p_value": None if pd.isna(row.p_value) else row.p_value,
                "n_rows": row.n_rows,
            }
            for row in self._groups.itertuples()
        ]
        return {
            "groups": groups,
            "order": self.order,
            "n_groups": self.n_groups,
            "threshold": self.threshold,
        }

    def summary(self) -> Summary:
        caption = f"{self.describe()}, in {self.unit}"
        return Summary(self.headline, [Section(caption, hits_grid(self._groups))])

    def _guide(self) -> list[str]:
        return HITS_GUIDE

    def _text(self) -> str:
        return self._groups.to_string(formatters={"score": "{:z.4f}".format}, max_rows=40)
