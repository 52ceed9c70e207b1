"""`Ensemble`, the result of `ensemble`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels._core.errors import InputError
from infolevels._core.lazy import lazy
from infolevels._core.options import per_nat
from infolevels._core.parallel import Workers
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.names import node_names
from infolevels.hierarchies.ensemble import scaling, wording
from infolevels.hierarchies.ensemble.clades import Clades, collapsed
from infolevels.hierarchies.ensemble.forest import Forest
from infolevels.hierarchies.ensemble.node_information import node_information
from infolevels.hierarchies.ensemble.transfer import Transfers, instability
from infolevels.hierarchies.measures.matching import Align
from infolevels.report.result import Result
from infolevels.report.summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The distances of more would take gigabytes as JSON.
MAX_HIERARCHIES_IN_JSON = 3000


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Ensemble(Result):
    """Hierarchies of the same elements, and the most central of them. `ensemble` returns it.

    Attributes
    ----------
    hierarchies
        As they were given.
    align
        The alignment that was used: "levels", "depth" or "size".
    distances
        The matrix of their HVIs, in `unit`.
    eccentricity
        Each one's mean distance to all of them, itself included.
    tied_indices
        The positions of all that have the least eccentricity.
    """

    title = "An ensemble of hierarchies"

    hierarchies: tuple[Hierarchy, ...]
    align: Align
    distances: Floats
    eccentricity: Floats
    tied_indices: tuple[int, ...]
    _forest: Forest
    _run_options: tuple[int | None, Any]  # for what is worked out only when it is asked for

    @property
    def center_index(self) -> int:
        """The position of the centre: the first of `tied_indices`."""
        return self.tied_indices[0]

    @property
    def center(self) -> Hierarchy:
        """The hierarchy with the least eccentricity, at its centroid if roots were ignored."""
        return self._center[0]

    @property
    def headline(self) -> str:
        """Which hierarchies are the most and the least typical, and how many groups are firm."""
        return self._headline(self._names())

    def node_statistics(self) -> pd.DataFrame:
        """For each node of the centre, how far the hierarchies share it.

        Returns
        -------
        pandas.DataFrame
            The columns of `Hierarchy.nodes`, and the node's `name`. Its `support` is the share of
            hierarchies that hold its clade or, if they are unrooted, its split. `transfer_support`
            also gives credit for a clade that is a few elements off. Then come the `mean`, `std`
            and `relative_std` (std / mean) of the HMI of the node's own split, whose means sum to
            the centre's mean HMI. The `subtree_` columns include the splits below the node. These
            six are NaN if the hierarchies' elements differ, and a relative one is where the mean
            is 0, as at leaves.
        """
        return self.center.nodes().join(self._supports).join(self._information)

    def consensus(self, threshold: float = 0.5) -> Hierarchy:
        """The hierarchy of the clades, or splits, that most of them hold.

        If their elements differ, it is the most central of the fullest, without its weak branches.

        Parameters
        ----------
        threshold
            A clade needs more support than this: 0.5 gives the majority rule, and 1 the strict
            consensus. Below 0.5, the commonest clades are taken first and any that conflict with
            them are not, so 0 gives the greedy consensus.

        Returns
        -------
        Hierarchy
            Its `nodes` have their `support`, and their mean `length` where the trees have lengths.
            It is also their label, which `to_newick` writes, unless they are named ranks.
        """
        if not isinstance(threshold, Real) or not 0 <= threshold <= 1:
            raise InputError(f"The threshold is a share from 0 to 1, not {threshold!r}.")
        if self._forest.is_complete:
            return self._clades.consensus(threshold)
        fullest = self._forest.fullest(self.eccentricity / per_nat(self.unit))
        hierarchy, _ = self._forest.as_compared(fullest)
        support = Transfers.of(self._forest, fullest, self._workers).support
        tree = collapsed(hierarchy.tree, support, threshold, keeps_names=self.align != "size")
        return replace(hierarchy, tree=tree, level_names=(), name=None)

    def coordinates(self) -> pd.DataFrame:
        """A map in which similar hierarchies lie close, by classical scaling of the distances.

        Returns
        -------
        pandas.DataFrame
            `x` and `y` for each hierarchy, in `unit`.
        """
        points = scaling.coordinates(self.distances)
        return pd.DataFrame(points, columns=["x", "y"]).rename_axis("hierarchy")

    def instability(self) -> pd.Series:
        """How much each element moves from one hierarchy to another, as a rogue taxon does.

        Returns
        -------
        pandas.Series
            By element, greatest first: the share of the centre's branches that a hierarchy lacks
            because of it, on average. A branch that needs k elements moved counts 1 / k for each.
        """
        values = pd.Series(
            self._instability.round(12) + 0, self._forest.elements, name="instability"
        )
        return values.sort_values(ascending=False, kind="stable")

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

    def plot(self, *, subtrees: bool | None = None) -> "Figure":
        """Draw the consensus, beside the map of the hierarchies and the elements that move most.

        Parameters
        ----------
        subtrees
            If given, draw the paper's figure in their place: the centre three times, coloured by
            the information of each node's own split or, if True, of its whole subtree.

        Returns
        -------
        matplotlib.figure.Figure
            Of three panels.
        """
        from infolevels.hierarchies.ensemble import figure, information_figure

        if subtrees is None:
            return figure.plot_ensemble(self)
        return information_figure.plot_information(self, self._information, subtrees=subtrees)

    def plot_consensus(self, threshold: float = 0.5) -> "Figure":
        """Draw the consensus alone, with its supports.

        Parameters
        ----------
        threshold
            As in `consensus`.

        Returns
        -------
        matplotlib.figure.Figure
            With the tips' names or, among many, those of the clades.
        """
        from infolevels.hierarchies.ensemble.figure import plot_consensus

        return plot_consensus(self, threshold)

    def plot_map(self) -> "Figure":
        """Draw the `coordinates`, with a colour for each run.

        Returns
        -------
        matplotlib.figure.Figure
            A run is the trees of one file, or any hierarchies that have one `name`.
        """
        from infolevels.hierarchies.ensemble.figure import plot_map

        return plot_map(self)

    def describe(self) -> str:
        """What was compared.

        Returns
        -------
        str
            One line, with the numbers of hierarchies and elements, the alignment and the centre.
        """
        kind = "unrooted trees" if self._forest.is_unrooted else "hierarchies"
        return (
            f"{len(self.hierarchies):,} {kind} of {len(self._forest.elements):,} elements, aligned "
            f"by {self.align}. The centre is number {self.center_index}"
        )

    def summary(self, *, names: Sequence[str] | None = None) -> Summary:
        """The headline and the main tables, as the terminal and a notebook show them.

        Parameters
        ----------
        names
            What to call each hierarchy. By default they go by their own names, or their positions.

        Returns
        -------
        Summary
            The hierarchies ranked by eccentricity, the centre's least supported groups, and the
            elements that move most.
        """
        names = self._names() if names is None else names
        sections = [
            wording.ranking_section(self._caption(), self.to_frame(), names),
            *wording.support_sections(self._supports[self._is_group]),
            *wording.instability_sections(self.instability()),
        ]
        return Summary(self._headline(names), sections)

    def _names(self) -> list[str] | None:
        names = [hierarchy.name or "" for hierarchy in self.hierarchies]
        return names if all(names) else None

    def _headline(self, names: Sequence[str] | None) -> str:
        supports = self._support[self._is_group]
        return wording.headline(self.to_frame(), self.unit, names, supports)

    @property
    def _workers(self) -> Workers:
        return Workers.from_options(*self._run_options)

    @lazy
    def _center(self) -> tuple[Hierarchy, np.ndarray]:
        return self._forest.as_compared(self.center_index)

    @lazy
    def _is_group(self) -> np.ndarray:
        """The centre's nodes that a hierarchy could lack, each once."""
        tree = self.center.tree
        is_group = (tree.size > 1) & (tree.size < tree.size[tree.parent.clip(0)])
        if self._forest.is_unrooted:
            is_group &= tree.size < len(self.center) - 1
            is_group[1:2] &= tree.n_children[0] != 2  # The root's two sides are one split.
        return is_group

    @lazy
    def _clades(self) -> Clades:
        return Clades(self._forest)

    @lazy
    def _transfers(self) -> Transfers:
        return Transfers.of(self._forest, self.center_index, self._workers)

    @lazy
    def _support(self) -> Floats:
        if not self._forest.is_complete:
            return self._transfers.support
        return self._clades.supports(self.center.tree, self._center[1])

    @lazy
    def _supports(self) -> pd.DataFrame:
        columns = {
            "name": node_names(self.center, range(self.center.n_nodes), with_level=True),
            "support": self._support,
            "transfer_support": self._transfers.transfer_support,
        }
        return pd.DataFrame(columns).rename_axis("node")

    @lazy
    def _instability(self) -> Floats:
        ranking = np.argsort(self.eccentricity.round(9), kind="stable")
        return instability(self._forest, self._transfers, ranking, self._workers)

    @lazy
    def _information(self) -> pd.DataFrame:
        scale = per_nat(self.unit)
        return node_information(self._forest, self.center_index, self.align, scale, self._workers)

    def _entries(self) -> dict[str, Any]:
        is_small = len(self.hierarchies) <= MAX_HIERARCHIES_IN_JSON
        return {
            "center_index": self.center_index,
            "tied_indices": list(self.tied_indices),
            "center": self.center.to_newick(),
            "consensus": self.consensus().to_newick(),
            "eccentricity": self.eccentricity.tolist(),
            "distances": self.distances.tolist() if is_small else None,
            "instability": self.instability().rename(str).to_dict(),
            "align": self.align,
            "n_elements": len(self._forest.elements),
        }

    def _guide(self) -> list[str]:
        return wording.GUIDE

    def _caption(self) -> str:
        return f"{self.describe()}. Distances are HVIs, in {self.unit}"

    def _text(self) -> str:
        return self.to_frame().to_string(float_format="{:z.4f}".format, max_rows=20)
