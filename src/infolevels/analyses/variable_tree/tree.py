"""The result of clustering variables."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from infolevels.analyses.variable_tree.summary import TREE_GUIDE, tree_grid
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.report.result import TableResult
from infolevels.report.summary import Section, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class VariableTree(TableResult):
    """The most central of the trees from the table and from halves of its rows.

    `variable_tree` returns it.

    Attributes
    ----------
    hierarchy
        A dendrogram, so it can be `cut`. Its nodes are labelled with their support.
    """

    title = "A tree of variables"

    hierarchy: Hierarchy
    _statistics: pd.DataFrame
    _headline: str

    @property
    def headline(self) -> str:
        return self._headline

    def node_statistics(self) -> pd.DataFrame:
        """Each node's `variables`, and its `support`: the share of halves of the rows that find it.

        With resamples there are also the columns of `Ensemble.node_statistics`.
        """
        return self._statistics.copy()

    def to_frame(self) -> pd.DataFrame:
        """The same as `node_statistics`."""
        return self.node_statistics()

    def to_newick(self) -> str:
        """With each node's support as its label."""
        return self.hierarchy.to_newick()

    def describe(self) -> str:
        n_trees = self.settings["n_resamples"]
        source = f"central among {n_trees:,} resampled trees" if n_trees else "not resampled"
        return (
            f"{len(self.hierarchy):,} variables, by interactions up to order "
            f"{self.settings['max_order']} ({self.n_rows:,} rows, {source})"
        )

    def plot(self) -> "Figure":
        """The tree, with each fork coloured by its support."""
        from infolevels.analyses.variable_tree.figure import plot_support

        return plot_support(self.hierarchy, self._statistics["support"].to_numpy(), self.describe())

    def _entries(self) -> dict[str, Any]:
        nodes = [
            {
                "variables": [str(name) for name in row.variables],
                "support": None if pd.isna(row.support) else row.support,
            }
            for row in self._statistics[~self._statistics["is_leaf"]].itertuples()
        ]
        return {
            "newick": self.to_newick(),
            "nodes": nodes,
        }

    def summary(self) -> Summary:
        return Summary(self.headline, [Section(self.describe(), tree_grid(self._statistics))])

    def _caption(self) -> str:
        return self.describe()

    def _guide(self) -> list[str]:
        return TREE_GUIDE

    def _text(self) -> str:
        return self.to_newick()
