"""`Comparison`, the result of `compare`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from infolevels._core.options import choose, per_nat
from infolevels.data.trees.hierarchy import Alignment, Hierarchy
from infolevels.hierarchies.compare import wording
from infolevels.hierarchies.measures.pair import Pair
from infolevels.report.result import Result
from infolevels.report.summary import Section, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SIDES = {"a": 0, "b": 1}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Comparison(Result):
    """How far two hierarchies agree, and where. `compare` returns it.

    Attributes
    ----------
    ahmi
        The number to quote: 1 for identical hierarchies, and 0 on average for unrelated ones.
    nhmi
        The HMI over the mean of the two entropies, with no correction for chance.
    hmi
        The hierarchical mutual information. Like all information here, it is in `unit`.
    ehmi
        The chance level: the mean HMI over all relabellings of the elements.
    hvi
        The hierarchical variation of information: what only one of the two has.
    entropy_a
        The entropy of the leaves of `a`.
    entropy_b
        The entropy of the leaves of `b`.
    p_value
        The share of relabellings with an HMI at least as large, or None if none were drawn.
    align
        The alignment that was used: "depth" or "size".
    a
        The first hierarchy, on the elements that were compared.
    b
        The second hierarchy, on the same elements.
    """

    title = "Two hierarchies compared"

    a: Hierarchy
    b: Hierarchy
    align: Alignment
    hmi: float
    ehmi: float
    nhmi: float
    ahmi: float
    hvi: float
    entropy_a: float
    entropy_b: float
    p_value: float | None
    _pair: Pair

    @property
    def headline(self) -> str:
        """How far they agree and at which levels they differ, in a sentence or two."""
        return wording.headline(
            self._levels(),
            n_elements=len(self.a),
            ahmi=self.ahmi,
            hvi=self.hvi,
            p_value=self.p_value,
        )

    def by_level(self) -> pd.Series:
        """The HMI of each level's splits.

        Returns
        -------
        pandas.Series
            Indexed by level, from 1 for the root's split. It sums to `hmi`.
        """
        return self._levels()["hmi"]

    def by_node(self, side: str = "a") -> pd.Series:
        """The HMI of each node's own split.

        Parameters
        ----------
        side
            Whose nodes: "a" or "b".

        Returns
        -------
        pandas.Series
            Indexed as `Hierarchy.nodes` is. It sums to `hmi`.
        """
        shared = per_nat(self.unit) * self._pair.parts.by_node[choose("side", side, _SIDES)]
        return pd.Series(shared, name="hmi").rename_axis("node")

    def by_element(self) -> pd.Series:
        """Each element's part of the HMI.

        Returns
        -------
        pandas.Series
            Indexed by element. It sums to `hmi`. A part is negative if the element's place in one
            hierarchy makes its place in the other less likely.
        """
        shared = per_nat(self.unit) * self._pair.parts.by_element
        return pd.Series(shared, self.a.elements, name="hmi")

    def to_frame(self, by: str = "level", *, side: str = "a") -> pd.DataFrame:
        """The parts of the HMI, beside the entropy that could have been shared there.

        Parameters
        ----------
        by
            What a row is: a "level", a "node" or an "element".
        side
            For nodes, whose: "a" or "b".

        Returns
        -------
        pandas.DataFrame
            Levels have `hmi`, its chance level `ehmi`, `entropy_a` and `entropy_b`. Nodes have the
            columns of `Hierarchy.nodes`, `hmi` and `entropy`. Elements have `hmi`, `entropy_a`,
            `entropy_b` and `hvi`: sort by the last to find those that are placed most differently.
        """
        tables = {
            "level": self._levels,
            "node": lambda: self._nodes(side),
            "element": self._elements,
        }
        return choose("table", by, tables)()

    def scores(self) -> dict[str, float | None]:
        """The measures of the whole comparison.

        Returns
        -------
        dict
            `ahmi`, `nhmi`, `hmi`, `ehmi`, `hvi`, `entropy_a`, `entropy_b` and `p_value`.
        """
        names = ("ahmi", "nhmi", "hmi", "ehmi", "hvi", "entropy_a", "entropy_b", "p_value")
        return {name: getattr(self, name) for name in names}

    def describe(self) -> str:
        """What was compared.

        Returns
        -------
        str
            One line, with the number of elements and the alignment.
        """
        return f"Two hierarchies of {len(self.a):,} elements, aligned by {self.align}"

    def plot(self) -> "Figure":
        """Draw the agreement by level, and both trees coloured by where they disagree.

        Returns
        -------
        matplotlib.figure.Figure
            The levels against chance, above the two trees with each element's places linked.
        """
        from infolevels.hierarchies.compare.figure import plot_comparison

        return plot_comparison(
            (self.a, self.b),
            levels=self._levels(),
            nodes=(self._nodes("a"), self._nodes("b")),
            elements=self._elements(),
            align=self.align,
            unit=self.unit,
            title=f"AHMI {self.ahmi:z.3f} over {len(self.a):,} elements, aligned by {self.align}",
        )

    def summary(self, *, beside: Sequence["Comparison"] = ()) -> Summary:
        """The headline and the main tables, as the terminal and a notebook show them.

        Parameters
        ----------
        beside
            The same two hierarchies under other alignments, whose scores are listed too.

        Returns
        -------
        Summary
            The scores, the levels, and the elements that are placed most differently.
        """
        alignments = [(comparison.align, comparison.scores()) for comparison in (self, *beside)]
        automatic = self.settings["align"] == "auto"
        sections = [
            *wording.score_sections(alignments, self.unit),
            wording.level_section(self._levels(), self.align, automatic=automatic),
            *wording.misplaced_names(self._elements(), self.hvi),
        ]
        return Summary(self.headline, sections)

    def _levels(self) -> pd.DataFrame:
        pair = self._pair
        columns = {"hmi": pair.parts.by_level, "ehmi": pair.ehmi_by_level}
        n_levels = len(pair.ehmi_by_level)
        for name, aligned in (("entropy_a", pair.a), ("entropy_b", pair.b)):
            by_node = aligned.tree.split_entropies()
            by_assignment = [
                np.bincount(assignment.levels, by_node, n_levels)[:n_levels]
                for assignment in aligned.assignments
            ]
            columns[name] = np.mean(by_assignment, axis=0)
        index = pd.RangeIndex(1, n_levels + 1, name="level")
        return per_nat(self.unit) * pd.DataFrame(columns, index)

    def _nodes(self, side: str) -> pd.DataFrame:
        hierarchy = (self.a, self.b)[choose("side", side, _SIDES)]
        entropy = per_nat(self.unit) * hierarchy.tree.split_entropies()
        return hierarchy.nodes().assign(hmi=self.by_node(side), entropy=entropy)

    def _elements(self) -> pd.DataFrame:
        table, n = self.by_element().to_frame(), len(self.a)
        for name, aligned in (("entropy_a", self._pair.a), ("entropy_b", self._pair.b)):
            leaf_sizes, surprisal = aligned.tree.size[aligned.tree.is_leaf], np.empty(n)
            surprisal[aligned.order] = np.repeat(np.log(n / leaf_sizes), leaf_sizes)
            table[name] = per_nat(self.unit) * surprisal / n
        return table.assign(hvi=table["entropy_a"] + table["entropy_b"] - 2 * table["hmi"])

    def _entries(self) -> dict[str, Any]:
        return {
            **self.scores(),
            "align": self.align,
            "n_elements": len(self.a),
            "levels": self._levels().reset_index().to_dict("records"),
        }

    def _guide(self) -> list[str]:
        return wording.GUIDE

    def _details(self) -> list[Section]:
        return wording.misplaced_table(self._elements(), self.hvi)

    def _text(self) -> str:
        scores = self.scores().items()
        return "\n".join(f"{name:<10}{value:z.4f}" for name, value in scores if value is not None)
