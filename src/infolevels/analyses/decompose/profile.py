"""The result of a decomposition."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from infolevels._core.errors import InputError
from infolevels._core.versions import versions
from infolevels.analyses.decompose.summary import guide, orders_grid, share_sections
from infolevels.report.result import TableResult
from infolevels.report.summary import Section, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NULL_NAMES = {
    "permute": "permute rows",
    "shift": "shift in time",
    "groups": "permute the target by group",
    "trials": "swap trials",
    "custom": "custom",
}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Profile(TableResult):
    """How much dependence sits at each interaction order, and which variables carry it.

    `headline` is the answer in a sentence, `treatments` says what form each column was given, and
    `notes` what was left out or limited.
    """

    title = "Information by interaction order"

    _orders: pd.DataFrame
    _shares: pd.DataFrame
    _entropies: pd.Series
    _headline: str
    _learning_curve: pd.DataFrame | None = None

    @property
    def headline(self) -> str:
        return self._headline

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
        p_value            against the null, which by default is independence
        null_low, _high    the 5th and 95th percentiles under that null
        pairwise_expected  the local difference that pairs, or main effects, alone would give
        p_beyond_pairs     whether the local difference is above that
        resolved           whether the rows can support this order
        sampled            whether subsets were sampled
        n_subsets          how many subsets were counted, or drawn with replacement
        kernel             how: see the manual's page on performance; "none" if not computed
        =================  ===================================================================

        The neural estimator has no p-values, and its interval is for what its networks achieve. It
        adds `cumulative_error`, the standard error of the lower bound.
        """
        return self._orders.copy()

    def by_variable(self) -> pd.DataFrame:
        """Variables × orders. Each column sums to that order's local difference."""
        return self._shares.copy()

    def mean_entropies(self) -> pd.Series:
        """The `mean_entropy` column, starting from subsets of size 0."""
        return self._entropies.copy()

    def plot(self) -> "Figure":
        """The local differences as bars, beside the leading variables' shares."""
        from infolevels.analyses.decompose.figure import plot_profile

        return plot_profile(self._orders, self._shares, self.unit, self.headline, self.describe())

    def learning_curve(self) -> pd.DataFrame:
        """Each network's gain over the marginals as it trained, in nats per variable."""
        if self._learning_curve is None:
            raise InputError('Only estimator="neural" (--estimator neural) has a learning curve.')
        return self._learning_curve.copy()

    def plot_learning_curve(self) -> "Figure":
        from infolevels.neural.figure import plot_learning_curve

        return plot_learning_curve(self.learning_curve())

    def describe(self) -> str:
        """What was decomposed, in a line."""
        size = f"{len(self._shares):,} variables"
        subject = f"Dependence among {size}"
        if self.target is not None:
            subject = f"Information about {self.target!r} in {size}"
        if (given := self.settings["given"]) is not None:
            subject += f" given {given!r}"
        if self.settings["exact"]:
            return f"{subject} (exact distribution)"
        estimator = self.settings["estimator_used"]
        method = "neural lower bound" if estimator == "neural" else f"{estimator} estimator"
        null = NULL_NAMES.get(self.settings["null"])
        return f"{subject} ({self.n_rows:,} rows, {method}{f', null: {null}' if null else ''})"

    def _entries(self) -> dict[str, Any]:
        shares = _with_none(self._shares)
        return {
            "orders": _with_none(self._orders.reset_index()).to_dict("records"),
            "by_variable": [
                {"variable": str(name), "shares": values}
                for name, values in zip(shares.index, shares.to_numpy().tolist(), strict=True)
            ],
            "n_variables": len(shares),
        }

    def summary(self) -> Summary:
        grid = orders_grid(self._orders, self._shares, has_target=self.target is not None)
        return Summary(self.headline, [Section(f"{self.describe()}, in {self.unit}", grid)])

    def _guide(self) -> list[str]:
        neural = self._learning_curve is not None
        return guide(self._orders, has_target=self.target is not None, neural=neural)

    def _figures(self) -> list["Figure"]:
        return [
            self.plot(),
            *([] if self._learning_curve is None else [self.plot_learning_curve()]),
        ]

    def _details(self) -> list[Section]:
        return share_sections(self._shares.loc[:, self._orders["resolved"]], self.unit)

    def _text(self) -> str:
        shown = self._orders[
            ["local_difference", "low", "high", "p_value", "pairwise_expected", "p_beyond_pairs",
             "cumulative", "resolved"]
        ]  # fmt: skip
        shown = shown.loc[:, shown.notna().any() | (shown.columns == "local_difference")]
        return shown.to_string(float_format="{:z.4f}".format, max_rows=40)

    def _versions(self) -> dict[str, str | int]:
        return versions(neural=self._learning_curve is not None)


def _with_none(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(object).where(frame.notna(), None)
