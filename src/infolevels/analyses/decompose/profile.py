"""The result of a decomposition."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from infolevels._core.errors import InputError
from infolevels._core.versions import versions
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.decompose.findings import Findings
from infolevels.analyses.decompose.summary import (
    excess_sections,
    guide,
    orders_grid,
    share_sections,
    shown_p_value,
)
from infolevels.analyses.decompose.tables import Tables
from infolevels.inference.nulls import DESCRIPTIONS
from infolevels.report.result import TableResult, plain_values
from infolevels.report.summary import Section, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Profile(TableResult):
    """How much dependence sits at each interaction order, and which variables carry it.

    `decompose` returns it.
    """

    title = "Information by interaction order"

    _tables: Tables
    _findings: Findings
    _headline: str
    _learning_curve: pd.DataFrame | None = None

    @property
    def headline(self) -> str:
        return self._headline

    @property
    def first_order(self) -> int | None:
        """The lowest order with dependence, resolved or not. None with no evidence of any."""
        return self._findings.first.order

    @property
    def higher_order(self) -> int | None:
        """The lowest order that pairs, or with a target main effects, do not explain.

        It is for the pooled rows, and None if there is no evidence of one.
        """
        return self._findings.higher.order

    @property
    def beyond_locking(self) -> bool | None:
        """Whether `higher_order` survives allowing for the time in the trial.

        None without aligned trials, or without a higher order.
        """
        return self._findings.beyond_locking

    @property
    def carriers(self) -> tuple[Hashable, ...]:
        """The variables behind `higher_order` or else `first_order`.

        The largest part comes first, unless they are all within a factor of two.
        """
        return self._findings.highest.carriers

    @property
    def code(self) -> str | None:
        """With a target, "redundant" or "synergistic", at the first order that clearly is either.

        That is by the sign of `o_information`. None if no order is, or without a target.
        """
        return next((balance.kind for balance in self._findings.balances), None)

    def excess_by_variable(self) -> pd.Series:
        """Each variable's part of what pairs do not explain, up to `higher_order`.

        Returns
        -------
        pandas.Series
            How much better each variable is predicted with higher-order terms than from pairs
            alone. With a target, the gain for the target is divided among the sources. These are
            lower bounds, up to noise, and NaN if pairs were not tested.
        """
        if self._findings.excess is None:
            return pd.Series(float("nan"), self._tables.shares.index, name="excess")
        return self._findings.excess.copy()

    def to_frame(self) -> pd.DataFrame:
        """One row per order: 2 to K, or 1 to K with a target.

        =================  ===================================================================
        local_difference   the dependence that this order adds
        cumulative         the sum of the local differences so far
        conditional_mi     mean information between two variables, or between one and the
                           target, given the rest of a subset of this size
        mean_entropy       mean entropy of a subset of this size, or of the target given one
        sampling_error     standard error of `local_difference` from sampling subsets and, for
                           the neural estimator only, rows
        low, high          a 95% interval for `local_difference`
        p_value            against the null that there is no dependence up to this order
        null_low, _high    the 5th and 95th percentiles of surrogates from `null`
        pairwise_expected  the local difference that pairs, or main effects, alone would give
        p_beyond_pairs     against the null that they explain everything up to this order
        o_information      its mean over the subsets of this size, or with a target, what that
                           adds to theirs: above 0 if redundancy dominates, below if synergy
        resolved           whether the rows can support this order
        sampled            whether subsets were sampled
        n_subsets          how many subsets were counted, or drawn with replacement
        kernel             how: see the manual's page on performance; "none" if not computed
        =================  ===================================================================

        `o_information_low` and `o_information_high` are a 95% interval for `o_information`.

        The neural estimator draws no surrogates, and its interval is for what its networks achieve.
        It adds `cumulative_error`, the standard error of the lower bound.
        """
        return self._tables.orders.copy()

    def by_variable(self) -> pd.DataFrame:
        """Variables × orders. Each column sums to that order's local difference."""
        return self._tables.shares.copy()

    def mean_entropies(self) -> pd.Series:
        """The `mean_entropy` column, starting from subsets of size 0."""
        return self._tables.mean_entropies.copy()

    def plot(self) -> "Figure":
        """The local differences, each variable's excess or shares, and the O-information."""
        from infolevels.analyses.decompose.figure import plot_profile

        return plot_profile(
            self._shown_orders(),
            self._tables.shares,
            self._findings,
            unit=self.unit,
            titles=(self.headline, self.describe()),
        )

    def learning_curve(self) -> pd.DataFrame:
        """Each network's gain over the marginals as it trained, in nats per variable."""
        if self._learning_curve is None:
            raise InputError('Only estimator="neural" (--estimator neural) has a learning curve.')
        return self._learning_curve.copy()

    def plot_learning_curve(self) -> "Figure":
        """The figure of `learning_curve`."""
        from infolevels.neural.figure import plot_learning_curve

        return plot_learning_curve(self.learning_curve())

    def describe(self) -> str:
        """What was decomposed, in a line."""
        size = f"{len(self._tables.shares):,} variables"
        subject = f"Dependence among {size}"
        if self.target is not None:
            subject = f"Information about {self.target!r} in {size}"
        if lag := self.settings.get("lag"):
            subject = f"Transfer to {self.target!r} from {size} at lag {lag}"
        if given := self._given():
            subject += f" given {given}"
        if self.settings["exact"]:
            return f"{subject} (exact distribution)"
        estimator = self.settings["estimator_used"]
        method = "neural lower bound" if estimator == "neural" else f"{estimator} estimator"
        null = DESCRIPTIONS.get(self.settings["null"])
        return f"{subject} ({self.n_rows:,} rows, {method}{f', null: {null}' if null else ''})"

    def _entries(self) -> dict[str, Any]:
        shares = plain_values(self._tables.shares)
        excess = plain_values(self.excess_by_variable().to_frame())["excess"]
        return {
            "first_order": self.first_order,
            "higher_order": self.higher_order,
            "beyond_locking": self.beyond_locking,
            "code": self.code,
            "carriers": [str(name) for name in self.carriers],
            "orders": plain_values(self._tables.orders.reset_index()).to_dict("records"),
            "by_variable": [
                {"variable": str(name), "shares": values, "excess": own}
                for name, values, own in zip(
                    shares.index, shares.to_numpy().tolist(), excess, strict=True
                )
            ],
            "n_variables": len(shares),
        }

    def summary(self) -> Summary:
        grid = orders_grid(self._shown_orders(), self._tables.shares, self._findings)
        return Summary(self.headline, [Section(self._caption(), grid)])

    def _shown_orders(self) -> pd.DataFrame:
        """Without the reference values that could seem to contradict the tests.

        Independent surrogates vary less than a table with higher orders does, and a pairwise model
        of bins expects less than one of the values that were binned.
        """
        orders = self.to_frame()
        if self.settings["null"] not in ("trials", "custom"):
            orders[["null_low", "null_high"]] = float("nan")
        if any("bins" in treatment for treatment in self.treatments.values()):
            orders["pairwise_expected"] = float("nan")
        return orders

    def _guide(self) -> list[str]:
        neural = self._learning_curve is not None
        return guide(self._shown_orders(), has_target=self.target is not None, neural=neural)

    def _figures(self) -> list["Figure"]:
        return [
            self.plot(),
            *([] if self._learning_curve is None else [self.plot_learning_curve()]),
        ]

    def _details(self) -> list[Section]:
        resolved = self._tables.shares.loc[:, self._tables.orders["resolved"]]
        return excess_sections(self._findings, self.unit) + share_sections(resolved, self.unit)

    def _text(self) -> str:
        shown = self._shown_orders()[
            ["local_difference", "low", "high", "p_value", "pairwise_expected", "p_beyond_pairs",
             "cumulative", "resolved"]
        ]  # fmt: skip
        shown = shown.loc[:, shown.notna().any() | (shown.columns == "local_difference")]
        formats = dict.fromkeys(["p_value", "p_beyond_pairs"], shown_p_value)
        return shown.to_string(float_format="{:z.4f}".format, formatters=formats, max_rows=40)

    def _versions(self) -> dict[str, str | int]:
        return versions(neural=self._learning_curve is not None)


def profile_settings(analysis: Analysis, max_order: int | None) -> dict[str, Any]:
    """Those that every profile records, whatever its estimator."""
    exhaustive = analysis.options["exhaustive"]
    return {
        "exhaustive": None if exhaustive is None else bool(exhaustive),
        "max_order": None if max_order is None else int(max_order),
        "given": analysis.covariate_names,
        "null": None,
    }
