"""The result of comparing many hierarchies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels.data.trees.hierarchy import Alignment, Hierarchy
from infolevels.hierarchies import summaries
from infolevels.report.result import Result
from infolevels.report.summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Ensemble(Result):
    """Hierarchies of the same elements, and the most central of them.

    `distances` is their matrix of HVIs, and `eccentricity` the means of its rows. The centre has
    the least eccentricity; `tied_indices` lists all that do, and `center_index` is the first.
    """

    title = "An ensemble of hierarchies"

    hierarchies: tuple[Hierarchy, ...]
    align: Alignment
    distances: Floats
    eccentricity: Floats
    tied_indices: tuple[int, ...]
    _statistics: pd.DataFrame

    @property
    def center_index(self) -> int:
        return self.tied_indices[0]

    @property
    def center(self) -> Hierarchy:
        return self.hierarchies[self.center_index]

    @property
    def headline(self) -> str:
        return summaries.ensemble_headline(self)

    def node_statistics(self) -> pd.DataFrame:
        """For each node of the centre, the information that it shares with each hierarchy.

        `mean`, `std` and `relative_std` (their ratio) are for the node's own split, and the means
        sum to the centre's mean HMI. The `subtree_` columns add the splits below it. A relative
        deviation is NaN where the mean is 0, as at leaves.
        """
        return self.center.nodes().join(self._statistics)

    def to_frame(self) -> pd.DataFrame:
        """One row per hierarchy."""
        columns = {
            "eccentricity": self.eccentricity,
            "hvi_to_center": self.distances[self.center_index],
            "central": np.isin(np.arange(len(self.hierarchies)), self.tied_indices),
        }
        return pd.DataFrame(columns).rename_axis("hierarchy")

    def plot(self, *, subtrees: bool = False) -> "Figure":
        """The centre three times, coloured by its nodes' mean, deviation and relative deviation.

        Those are of each node's own split, or with `subtrees`, of all below it, as in the paper.
        """
        from infolevels.hierarchies.ensemble_figure import plot_ensemble

        statistics = self._statistics
        if subtrees:
            own = [name for name in statistics if not name.startswith("subtree_")]
            statistics = statistics.assign(**{name: statistics[f"subtree_{name}"] for name in own})
        return plot_ensemble(self.center, statistics, self.align, self.unit, self.describe())

    def describe(self) -> str:
        return (
            f"{len(self.hierarchies):,} hierarchies of {len(self.center):,} elements, aligned by "
            f"{self.align}. The centre is number {self.center_index}"
        )

    def _entries(self) -> dict[str, Any]:
        return {
            "center_index": self.center_index,
            "tied_indices": list(self.tied_indices),
            "center": self.center.to_newick(),
            "eccentricity": self.eccentricity.tolist(),
            "distances": self.distances.tolist(),
            "align": self.align,
            "n_elements": len(self.center),
        }

    def summary(self, *, names: Sequence[str] | None = None) -> Summary:
        return summaries.ensemble_summary(self, names)

    def _guide(self) -> list[str]:
        return summaries.ENSEMBLE_GUIDE

    def _caption(self) -> str:
        return f"{self.describe()}. Distances are HVIs, in {self.unit}"

    def _text(self) -> str:
        return self.to_frame().to_string(float_format="{:z.4f}".format, max_rows=20)
