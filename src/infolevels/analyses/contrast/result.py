"""The result of `contrast`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from infolevels._core.errors import InputError
from infolevels._core.phrases import counted
from infolevels.analyses.contrast import wording
from infolevels.analyses.measures.definitions import MEASURES
from infolevels.inference.significance import LEVEL
from infolevels.report.result import TableResult, plain_values
from infolevels.report.summary import Grid, Section, Summary, number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_SHOWN_VARIABLES = MAX_SHOWN_ORDERS = 10


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Contrast(TableResult):
    """Whether two conditions or groups differ, where, and by how much.

    `contrast` returns it.

    Attributes
    ----------
    names
        Those of the sides `a` and `b`.
    """

    title = "A contrast of two conditions"

    names: tuple[str, str]
    _table: pd.DataFrame
    _by_variable: pd.DataFrame | None
    _by_subject: pd.DataFrame

    @property
    def headline(self) -> str:
        return wording.headline(
            self._table,
            self._by_variable,
            subject=self._subject(),
            names=self.names,
            unit=self.unit,
        )

    def to_frame(self) -> pd.DataFrame:
        """One row per order, or one for a plain measure. What is unresolved is NaN.

        ==========  ===============================================================
        a, b        each side's mean over its subjects
        difference  `b` less `a`
        low, high   a 95% interval for that
        p_value     against equal means, allowing for having looked at every order
        ==========  ===============================================================
        """
        return self._table.copy()

    def by_variable(self) -> pd.DataFrame:
        """The same for each variable's share of each order.

        Returns
        -------
        pandas.DataFrame
            Indexed by (variable, order). The p-values allow for all its rows.
        """
        if self._by_variable is None:
            raise InputError('A plain measure has no parts. Use measure="orders" (the default).')
        return self._by_variable.copy()

    def by_subject(self) -> pd.DataFrame:
        """Each subject's values, for other tests or figures.

        Returns
        -------
        pandas.DataFrame
            Indexed by (side, subject), with a column for each row of `to_frame`.
        """
        return self._by_subject.copy()

    def plot(self) -> "Figure":
        """Each subject's values, beside the differences and their intervals."""
        from infolevels.analyses.contrast.figure import plot_contrast

        label = "Local difference" if self._by_variable is not None else self._measure()
        return plot_contrast(
            self._table,
            self._by_subject,
            self.names,
            label=f"{label[0].upper()}{label[1:]} ({self.unit})",
            paired=self.settings["paired"],
            titles=(self.headline, self.describe()),
        )

    def describe(self) -> str:
        """What was compared, in a line."""
        size = counted(len(self.treatments) - (self.target is not None), "variable")
        subject = size if self.target is None else f"{size}, about {self.target!r}"
        if lag := self.settings.get("lag"):
            subject += f" at lag {lag}"
        if given := self._given():
            subject += f" given {given}"
        units = f"by {self.settings['units']}"
        if self.settings["units"] == "subjects":
            n_a, n_b = (len(self._by_subject.loc[name]) for name in self.names)
            units = (
                f"{n_a:,} subjects" if self.settings["paired"] else f"{n_a:,} and {n_b:,} subjects"
            )
        design = f"{units}{', paired' * self.settings['paired']}"
        method = f"{self.settings['estimator_used']} estimator"
        return f"{self.names[0]} against {self.names[1]} in {subject} ({design}, {method})"

    def summary(self) -> Summary:
        labels = {"Order": [*map(str, self._table.index)]}
        if self._by_variable is None:
            labels = {"Measure": [self._measure()]}
        sections = [Section(self._caption(), wording.grid(self._table, self.names, labels))]
        if self._by_variable is not None:
            best = wording.clearest(self._by_variable)
            if len(shown := best[best["p_value"] < LEVEL].head(MAX_SHOWN_VARIABLES)):
                caption = "The variables that differ most clearly, each at its clearest order"
                sections.append(Section(caption, self._variable_grid(shown, ())))
        return Summary(self.headline, sections)

    def _measure(self) -> str:
        return (
            "transfer entropy"
            if "lag" in self.settings
            else MEASURES[self.settings["measure"]].name
        )

    def _subject(self) -> str:
        if self._by_variable is None:
            return f"the {self._measure()}"
        if self.target is None:
            return "dependence"
        return (
            "transfer to the target" if "lag" in self.settings else "information about the target"
        )

    def _variable_grid(self, rows: pd.DataFrame, names: tuple[str, ...]) -> Grid:
        variables, orders = ([*map(str, rows.index.get_level_values(at))] for at in (0, 1))
        return wording.grid(rows, names, {"Variable": variables, "Order": orders})

    def _entries(self) -> dict[str, Any]:
        values = plain_values(self._by_subject).to_numpy().tolist()
        by_variable = None
        if self._by_variable is not None:
            rows = self._by_variable.reset_index()
            rows["variable"] = [*map(str, rows["variable"])]
            by_variable = plain_values(rows).to_dict("records")
        return {
            "names": list(self.names),
            "differences": plain_values(self._table.reset_index()).to_dict("records"),
            "by_variable": by_variable,
            "by_subject": [
                {"side": side, "subject": str(subject), "values": own}
                for (side, subject), own in zip(self._by_subject.index, values, strict=True)
            ],
        }

    def _text(self) -> str:
        shown = self._table.set_axis([*self.names, *self._table.columns[2:]], axis=1)
        return shown.to_string(float_format="{:z.4f}".format, max_rows=40)

    def _guide(self) -> list[str]:
        return wording.GUIDE + [wording.GUIDE_TO_ORDERS] * (self._by_variable is not None)

    def _details(self) -> list[Section]:
        shown, sections = self._by_subject.iloc[:, :MAX_SHOWN_ORDERS], []
        headings = [self._measure()] if self._by_variable is None else [f"Order {k}" for k in shown]
        rows = [[side, str(name), *map(number, own)] for (side, name), *own in shown.itertuples()]
        if self._by_variable is not None and len(self._by_variable):
            grid = self._variable_grid(wording.clearest(self._by_variable), self.names)
            sections.append(Section(f"Each variable at its clearest order, in {self.unit}", grid))
        grid = Grid(["Side", "Subject", *headings], rows, text=["Side", "Subject"])
        return [*sections, Section(f"Each subject's values, in {self.unit}", grid)]
