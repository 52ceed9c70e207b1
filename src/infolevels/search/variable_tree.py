"""The result of clustering variables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from infolevels._core.versions import versions
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.display.result import TableResult
from infolevels.display.summary import Section, Summary
from infolevels.search.summaries import TREE_GUIDE, tree_grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class VariableTree(TableResult):
    """The most central of the trees from the table and from halves of its rows.

    `hierarchy` is a dendrogram, so it can be `cut`. Its nodes are labelled with their support.
    """

    title = "A tree of variables"

    hierarchy: Hierarchy
    _statistics: pd.DataFrame
    _usage: pd.DataFrame
    headline: str
    n_rows: int
    unit: str
    settings: Mapping[str, Any]
    notes: tuple[str, ...]

    def node_statistics(self) -> pd.DataFrame:
        """Each node's `variables`, and its `support`: the share of resampled trees that have it.

        With resamples there are also the columns of `Ensemble.node_statistics`.
        """
        return self._statistics.copy()

    def to_newick(self) -> str:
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
        from infolevels.plot.support import plot_support

        return plot_support(self.hierarchy, self._statistics["support"].to_numpy(), self.describe())

    def to_dict(self) -> dict[str, Any]:
        """The tree and its inner nodes, as plain values. Names are text."""
        nodes = [
            {
                "variables": [str(name) for name in row.variables],
                "support": None if pd.isna(row.support) else row.support,
            }
            for row in self._statistics[~self._statistics["is_leaf"]].itertuples()
        ]
        return {
            "headline": self.headline,
            "newick": self.to_newick(),
            "nodes": nodes,
            "n_rows": self.n_rows,
            "treatments": self._treatment_records(),
            "notes": list(self.notes),
            "settings": dict(self.settings),
            "versions": versions(),
        }

    def summary(self) -> Summary:
        return Summary(self.headline, [Section(self.describe(), tree_grid(self._statistics))])

    def _guide(self) -> list[str]:
        return TREE_GUIDE

    def __repr__(self) -> str:
        return "\n".join([self.headline, self.describe(), self.to_newick(), *self.notes])
