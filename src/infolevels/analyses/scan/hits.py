"""The result of a scan."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from infolevels._core.arrays import Floats
from infolevels._core.errors import InputError
from infolevels._core.options import whole_number
from infolevels._core.phrases import counted
from infolevels.analyses.scan.cells import CellTable
from infolevels.inference.significance import LEVEL
from infolevels.report.result import TableResult
from infolevels.report.summary import Grid, Section, Summary, joined, number, probability

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NEGLIGIBLE, SMALLEST_QUOTED = 1e-7, 1e-100
MAX_PRINTED = 40
GUIDE = [
    "Each group is scored by how much its variables depend on one another, or tell about the "
    "target. The default score is what the group adds to a model of all that is of lower order.",
    "A p-value allows for every group that was searched. If nothing is there, fewer than 1 table "
    "in 20 has any group with p under 0.05. The list shows the best groups, significant or not.",
    "A significant group need not act together: a common cause outside it can give the same score.",
    "In the calibration plot, groups that do not interact should lie on the diagonal or under it. "
    "If the random groups rise above the band, the model lacks something that many columns share.",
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
    baseline
        What they were tested against, in words.
    threshold
        The score at which a group like the first would have p = 0.05. With surrogates, the score
        that 5% of them reach, which among gaps is times a group's share of complete rows. None if
        there is no such test, or if it is 0.
    """

    title = "Groups of variables that interact"

    _table: pd.DataFrame
    _cells: tuple[CellTable | None, ...]
    _sampled_p_values: Floats  # `p_single` of random groups
    _can_reject: bool
    order: int
    n_groups: int
    score_title: str
    baseline: str
    threshold: float | None

    def to_frame(self) -> pd.DataFrame:
        """The groups by their rank, best first.

        Returns
        -------
        pandas.DataFrame
            `variables`, `score`, the family-wise `p_value`, the complete `n_rows`, `p_single`
            before allowing for the search, and whether two members are strongly `linked`. For
            `Genotypes`, also their `positions`.
        """
        return self._table.copy()

    def table(self, rank: int = 1) -> pd.DataFrame:
        """The cells of one group: what was `observed`, and what is `expected` from lower orders.

        Parameters
        ----------
        rank
            The group's, counting from 1.

        Returns
        -------
        pandas.DataFrame
            Counts, by the states of its variables and any target. Where a measurement is
            predicted, its means by the states of the others, with each cell's `n_rows`.
        """
        return self._cells_of(rank).to_frame()

    def plot_table(self, rank: int = 1) -> "Figure":
        """The same cells as a figure, with 95% intervals that take the rows as independent."""
        from infolevels.analyses.scan.cell_figure import plot_cells

        cells, row = self._cells_of(rank), self._table.loc[rank]
        tested = "" if pd.isna(row["p_value"]) else f" ({_in_words(row['p_value'])})"
        return plot_cells(
            cells, f"Rank {rank}: {joined(row['variables'])}{tested}", self._against()
        )

    def plot_calibration(self) -> "Figure":
        """A Q-Q plot of `p_single`, for the groups that are listed and for a random sample."""
        from infolevels.analyses.scan.calibration_figure import plot_quantiles

        if not len(self._sampled_p_values):
            raise InputError(
                "A calibration plot needs p-values of the default score. There are none."
            )
        return plot_quantiles(
            self._sampled_p_values,
            self._table["p_single"].to_numpy(),
            self.n_groups,
            self._against(),
        )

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
        lead = f"{joined(first['variables'])} ({_in_words(first['p_value'])})"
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

    def _cells_of(self, rank: int) -> CellTable:
        if whole_number("rank", rank, minimum=1) > len(self._cells):
            raise InputError(
                f"There is no rank {rank}: {counted(len(self._cells), 'group')} listed."
            )
        if (cells := self._cells[rank - 1]) is None:
            raise InputError(
                "This group has no table: its columns were not counted, or its cells are too many. "
                "Use the default score and estimator."
            )
        return cells

    def _against(self) -> str:
        return f"Tested against {self.baseline}"

    def _figures(self) -> list["Figure"]:
        figures = [self.plot()]
        if self._cells and self._cells[0] is not None and self._table["p_value"].iloc[0] < LEVEL:
            figures.append(self.plot_table())
        return [*figures, self.plot_calibration()] if len(self._sampled_p_values) else figures

    def _entries(self) -> dict[str, Any]:
        groups = [
            {
                "variables": [str(name) for name in row.variables],
                "score": row.score,
                "p_value": None if pd.isna(row.p_value) else row.p_value,
                "n_rows": row.n_rows,
                "p_single": None if pd.isna(row.p_single) else row.p_single,
                "linked": row.linked,
            }
            | ({"positions": list(row.positions)} if "positions" in self._table else {})
            for row in self._table.itertuples()
        ]
        return {
            "groups": groups,
            "order": self.order,
            "n_groups": self.n_groups,
            "baseline": self.baseline,
            "threshold": self.threshold,
        }

    def summary(self) -> Summary:
        rows = [
            [
                str(row.Index),
                number(row.score),
                probability(row.p_value),
                probability(row.p_single),
                joined(row.variables) + " (linked)" * (row.linked and self.target is not None),
            ]
            for row in self._table.itertuples()
        ]
        grid = Grid(["Rank", "Score", "p", "p single", "Variables"], rows, text=["Variables"])
        caption, brief = self._caption(), replace(grid, rows=rows[:MAX_PRINTED])
        sections = [Section(caption, grid, brief if len(rows) > MAX_PRINTED else None)]
        if self._table["p_value"].notna().any():
            sections.append(Section(f"{self._against()}."))
        return Summary(self.headline, sections)

    def _guide(self) -> list[str]:
        return GUIDE

    def _text(self) -> str:
        formats = {
            "score": "{:z.4f}".format,
            "p_value": "{:.2g}".format,
            "p_single": "{:.2g}".format,
        }
        text = self._table.to_string(formatters=formats, max_rows=MAX_PRINTED)
        return f"{text}\n{self._against()}." if self._table["p_value"].notna().any() else text


def _in_words(p_value: float) -> str:
    """Far out, a tail is not known to any digit."""
    return f"p = {p_value:.2g}" if p_value >= SMALLEST_QUOTED else f"p < {SMALLEST_QUOTED}"
