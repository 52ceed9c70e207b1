"""The result of `pid`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from infolevels._core.options import choose
from infolevels._core.phrases import counted
from infolevels.analyses.pid import wording
from infolevels.analyses.pid.measures import MEASURES
from infolevels.report.result import TableResult, plain_values
from infolevels.report.summary import Summary, joined, number, probability

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PartialInformation(TableResult):
    """What each pair of sources tells about a target: redundantly, uniquely and synergistically.

    `pid` returns it.

    Attributes
    ----------
    measure
        "broja", "imin" or "mmi".
    duality_gap
        For BROJA, the most by which the solver can have missed any pair's optimum. Otherwise None.
    """

    title = "Redundant, unique and synergistic information"

    measure: str
    duality_gap: float | None
    _table: pd.DataFrame
    _has_bins: bool

    @property
    def headline(self) -> str:
        method = MEASURES[self.measure].title + " of binned columns" * self._has_bins
        if given := self._given():
            method += f", given {given}"
        return wording.headline(self._table, method=method, unit=self.unit, is_exact=self._is_exact)

    def to_frame(self) -> pd.DataFrame:
        """One row per pair, ranked from 1 by synergy, with the significant pairs first.

        ==================  ==================================================================
        variables           the two sources
        redundancy          what either one tells
        unique_1, unique_2  what only the first tells, and only the second
        synergy             what only the two together tell
        p_value             against no synergy, allowing for the number of pairs
        information         the sum of the four: I(target; pair)
        p_information       against no information, allowing for the number of pairs
        n_rows              the rows that have both sources
        ==================  ==================================================================

        An unresolved pair has NaN, and comes last.
        """
        return self._table.copy()

    def matrix(self, column: str = "synergy") -> pd.DataFrame:
        """One column of the frame, as sources × sources.

        Parameters
        ----------
        column
            Its name, or "unique" for what the row's source tells and the column's does not.

        Returns
        -------
        pandas.DataFrame
            With NaN on the diagonal.
        """
        choices = {name: (name, name) for name in self._table.columns[1:] if "unique" not in name}
        above, below = choose("column", column, choices | {"unique": ("unique_1", "unique_2")})
        names = self._usage.index[self._usage["role"] == "variable"].rename(None)
        places = {name: place for place, name in enumerate(names)}
        first, second = ([places[pair[at]] for pair in self._table["variables"]] for at in (0, 1))
        values = np.full((len(names), len(names)), np.nan)
        values[first, second], values[second, first] = self._table[above], self._table[below]
        return pd.DataFrame(values, names, names)

    def plot(self) -> "Figure":
        """The atoms of the leading pairs, beside the synergy and redundancy of all."""
        from infolevels.analyses.pid.figure import plot_atoms

        return plot_atoms(self)

    def describe(self) -> str:
        """What was decomposed, in a line."""
        given = f", given {self._given()}" if self._given() else ""
        rows = "an exact distribution" if self._is_exact else counted(self.n_rows, "row")
        return (
            f"{MEASURES[self.measure].title} decomposition of the information about "
            f"{self.target!r} in {counted(len(self._table), 'pair')} of sources{given} ({rows})"
        )

    def summary(self) -> Summary:
        section = wording.pairs_section(self._table, self._caption(), is_exact=self._is_exact)
        return Summary(self.headline, [section])

    @property
    def _is_exact(self) -> bool:
        return bool(self.settings["exact"])

    def _entries(self) -> dict[str, Any]:
        names = self._table["variables"].map(lambda pair: [str(name) for name in pair])
        pairs = plain_values(self._table.reset_index(drop=True)).assign(variables=names.tolist())
        return {
            "measure": self.measure,
            "duality_gap": self.duality_gap,
            "pairs": pairs.to_dict("records"),
        }

    def _text(self) -> str:
        shown = wording.leading(self._table, wording.N_BRIEF, is_exact=self._is_exact)
        formats = dict.fromkeys(wording.ATOMS, number) | {"p_value": probability}
        columns = ["variables", *wording.ATOMS, *["p_value"] * int(shown["p_value"].notna().any())]
        text = shown.assign(variables=shown["variables"].map(joined))[columns].to_string(
            formatters=formats, na_rep="", index=False
        )
        n_more = len(self._table) - len(shown)
        return f"{text}\nand {n_more:,} more" if n_more else text

    def _guide(self) -> list[str]:
        return wording.guide(self.measure, is_exact=self._is_exact)
