"""The result of `explain`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from infolevels._core.versions import versions
from infolevels.analyses.explain import wording
from infolevels.report.result import TableResult, plain_values
from infolevels.report.summary import Section, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Amount(NamedTuple):
    """With its 95% interval."""

    gain: float
    low: float
    high: float


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Explanation(TableResult):
    """How much each order of interaction explains, and which variables and terms carry it.

    `explain` returns it.
    """

    title = "What each order explains"

    _orders: pd.DataFrame
    _by_variable: pd.DataFrame
    _terms: pd.DataFrame
    _total: Amount
    _remainder: Amount

    @property
    def headline(self) -> str:
        tables, max_order = (
            (self._rows(), self._by_variable, self._terms),
            self.settings["max_order"],
        )
        return wording.headline(*tables, unit=self.unit, is_capped=max_order is not None)

    @property
    def total(self) -> float:
        """The gain of the best model of any order, which is a lower bound."""
        return self._total.gain

    @property
    def total_interval(self) -> tuple[float, float]:
        """A 95% interval for `total`."""
        return self._total.low, self._total.high

    @property
    def remainder(self) -> float:
        """`total` less the last `cumulative`: what no order in the table was found to explain."""
        return self._remainder.gain

    @property
    def remainder_interval(self) -> tuple[float, float]:
        """A 95% interval for `remainder`."""
        return self._remainder.low, self._remainder.high

    def to_frame(self) -> pd.DataFrame:
        """One row per order: 2 to K, or 1 to K with a target.

        ====================  ================================================================
        gain                  how much this order lowers the held-out loss; 0 if not clearly
        low, high             a 95% interval for what the fitted model gains
        cumulative            the sum of the gains so far, which is a lower bound
        share                 `gain` / `total`, or NaN unless the total is clearly above 0
        found_by              which of regression, counting and a network added to it
        connected             the connected information, if the system is small enough
        connected_low, _high  a 95% interval for that
        ====================  ================================================================
        """
        return self._orders.copy()

    def by_variable(self) -> pd.DataFrame:
        """Variables × orders. Each column sums to that order's gain.

        Returns
        -------
        pandas.DataFrame
            How much better each variable is predicted. With a target, its gain is divided among
            the sources.
        """
        return self._by_variable.copy()

    def terms(self) -> pd.DataFrame:
        """The strongest terms of each order.

        Returns
        -------
        pandas.DataFrame
            Each term's `order` and `variables`, and the `gain` of adding it alone to the orders
            below, with an interval (`low`, `high`). Terms overlap, so their gains do not add up.
        """
        return self._terms.copy()

    def plot(self) -> "Figure":
        """Each order's gain, beside the variables that carry them."""
        from infolevels.analyses.explain.figure import plot_explanation

        titles = self.headline, self.describe()
        return plot_explanation(self._rows(), self._by_variable, unit=self.unit, titles=titles)

    def describe(self) -> str:
        """What was explained, in a line."""
        size = f"{len(self._by_variable):,} variables"
        subject = f"Held-out gain in predicting each of {size} from the others"
        if self.target is not None:
            subject = f"Held-out gain in predicting {self.target!r} from {size}"
        if given := self._given():
            subject += f", given {given}"
        return f"{subject} ({self.n_rows:,} rows)"

    def summary(self) -> Summary:
        sections = [Section(self._caption(), wording.orders_grid(self._rows()))]
        sections += wording.connected_sections(self._rows(), self.unit)
        return Summary(self.headline, sections + wording.term_sections(self._terms, self.unit))

    def _rows(self) -> pd.DataFrame:
        """The orders, then the remainder and the total."""
        more = pd.DataFrame([self._remainder, self._total], [wording.REMAINDER, wording.TOTAL])
        more["share"] = more["gain"] / (self.total if self._total.low > 0 else float("nan"))
        return pd.concat([self._orders.drop(columns="cumulative"), more]).fillna({"found_by": ""})

    def _entries(self) -> dict[str, Any]:
        names = self._terms["variables"].map(lambda variables: [str(name) for name in variables])
        return {
            "total": self._total._asdict(),
            "remainder": self._remainder._asdict(),
            "orders": plain_values(self._orders.reset_index()).to_dict("records"),
            "by_variable": [
                {"variable": str(name), "gains": gains.tolist()}
                for name, gains in self._by_variable.iterrows()
            ],
            "terms": self._terms.assign(variables=names).to_dict("records"),
            "n_variables": len(self._by_variable),
        }

    def _text(self) -> str:
        shown = self._rows()[["gain", "low", "high", "share", "connected"]].rename_axis("order")
        shown = shown.dropna(axis=1, how="all")
        return shown.to_string(float_format="{:z.4f}".format, na_rep="", max_rows=40)

    def _guide(self) -> list[str]:
        return wording.guide(self._rows())

    def _details(self) -> list[Section]:
        return wording.variable_sections(self._by_variable, self.unit)

    def _versions(self) -> dict[str, str | int]:
        return versions(neural=True)
