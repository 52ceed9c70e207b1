"""`Ensemble`, the result of `ensemble`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels.data.trees.hierarchy import Alignment, Hierarchy
from infolevels.hierarchies.ensemble import wording
from infolevels.report.result import Result
from infolevels.report.summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Ensemble(Result):
    """Hierarchies of the same elements, and the most central of them. `ensemble` returns it.

    Attributes
    ----------
    hierarchies
        In the order given, on the elements that were compared.
    align
        The alignment that was used: "depth" or "size".
    distances
        The matrix of their HVIs, in `unit`.
    eccentricity
        Each one's mean distance to all of them, itself included.
    tied_indices
        The positions of all that have the least eccentricity.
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
        """The position of the centre: the first of `tied_indices`."""
        return self.tied_indices[0]

    @property
    def center(self) -> Hierarchy:
        """The hierarchy with the least eccentricity."""
        return self.hierarchies[self.center_index]

    @property
    def headline(self) -> str:
        """Which hierarchies are the most and the least typical, in a sentence or two."""
        return wording.headline(self.to_frame(), self.unit)

    def node_statistics(self) -> pd.DataFrame:
        """For each node of the centre, the information that it shares with the hierarchies.

        Returns
        -------
        pandas.DataFrame
            The columns of `Hierarchy.nodes`, and over the hierarchies, the `mean`, `std` and
            `relative_std` (std / mean) of the HMI of the node's own split. The means sum to the
            centre's mean HMI. The `subtree_` columns include the splits below the node. A relative
            deviation is NaN where the mean is 0, as at leaves.
        """
        return self.center.nodes().join(self._statistics)

    def to_frame(self) -> pd.DataFrame:
        """One row per hierarchy.

        Returns
        -------
        pandas.DataFrame
            Its `eccentricity`, its `hvi_to_center`, and whether it is `central`.
        """
        columns = {
            "eccentricity": self.eccentricity,
            "hvi_to_center": self.distances[self.center_index],
            "central": np.isin(np.arange(len(self.hierarchies)), self.tied_indices),
        }
        return pd.DataFrame(columns).rename_axis("hierarchy")

    def plot(self, *, subtrees: bool = False) -> "Figure":
        """Draw the centre three times, coloured by its `node_statistics`.

        Parameters
        ----------
        subtrees
            Colour a node by all the splits in its subtree, as the paper does, and not just its own.

        Returns
        -------
        matplotlib.figure.Figure
            A panel each for the mean, the deviation and the relative deviation.
        """
        from infolevels.hierarchies.ensemble.figure import plot_ensemble

        statistics = self._statistics
        if subtrees:
            own = [name for name in statistics if not name.startswith("subtree_")]
            statistics = statistics.assign(**{name: statistics[f"subtree_{name}"] for name in own})
        return plot_ensemble(
            self.center, statistics, align=self.align, unit=self.unit, title=self.describe()
        )

    def describe(self) -> str:
        """What was compared.

        Returns
        -------
        str
            One line, with the numbers of hierarchies and elements, the alignment and the centre.
        """
        return (
            f"{len(self.hierarchies):,} hierarchies of {len(self.center):,} elements, aligned by "
            f"{self.align}. The centre is number {self.center_index}"
        )

    def summary(self, *, names: Sequence[str] | None = None) -> Summary:
        """The headline and the main tables, as the terminal and a notebook show them.

        Parameters
        ----------
        names
            What to call each hierarchy, such as its file. By default they go by their positions.

        Returns
        -------
        Summary
            The hierarchies ranked by eccentricity, and the centre's most informative splits.
        """
        members = self.to_frame()
        sections = [
            wording.ranking_section(self._caption(), members, names),
            wording.split_section(self.node_statistics()),
        ]
        return Summary(wording.headline(members, self.unit, names), sections)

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

    def _guide(self) -> list[str]:
        return wording.GUIDE

    def _caption(self) -> str:
        return f"{self.describe()}. Distances are HVIs, in {self.unit}"

    def _text(self) -> str:
        return self.to_frame().to_string(float_format="{:z.4f}".format, max_rows=20)
