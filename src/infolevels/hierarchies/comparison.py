"""The result of comparing two hierarchies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from infolevels._core.options import choose, per_nat
from infolevels.data.trees.elements import locate
from infolevels.data.trees.hierarchy import Alignment, Hierarchy
from infolevels.hierarchies import summaries
from infolevels.hierarchies.pair import Pair
from infolevels.report.result import Result
from infolevels.report.summary import Section, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SIDES = {"a": 0, "b": 1}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Comparison(Result):
    """How far two hierarchies agree, and where.

    `ahmi` is the number to quote: 1 for identical hierarchies, and 0 on average for unrelated ones.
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
        return summaries.comparison_headline(self)

    def by_level(self) -> pd.Series:
        """The HMI of each level's splits. Level 1 is the root's."""
        return self.to_frame("level")["hmi"]

    def by_node(self, side: str = "a") -> pd.Series:
        """The HMI of each node's own split, for the nodes of "a" or "b": see `Hierarchy.nodes`."""
        shared = per_nat(self.unit) * self._pair.agreement.by_node[choose("side", side, _SIDES)]
        return pd.Series(shared, name="hmi").rename_axis("node")

    def by_element(self) -> pd.Series:
        """Each element's part of the HMI, which is negative if it misleads."""
        shared = per_nat(self.unit) * self._pair.agreement.by_element
        return pd.Series(shared, self.a.elements, name="hmi")

    def to_frame(self, by: str = "level", *, side: str = "a") -> pd.DataFrame:
        """The HMI by "level", "node" or "element", beside the entropy that could be shared there.

        Levels also have `ehmi`, the chance level. Elements also have `hvi`, their part of the
        disagreement: sort by it to find those that the hierarchies place most differently.
        """
        tables = {
            "level": self._levels,
            "node": lambda: self._nodes(side),
            "element": self._elements,
        }
        return choose("table", by, tables)()

    def _levels(self) -> pd.DataFrame:
        pair = self._pair
        columns = {"hmi": pair.agreement.by_level, "ehmi": pair.expected_by_level}
        n_levels = len(pair.expected_by_level)
        for name, side in (("entropy_a", pair.a), ("entropy_b", pair.b)):
            added = side.tree.split_entropies()
            sums = [np.bincount(v.levels, added, n_levels)[:n_levels] for v in side.variants]
            columns[name] = np.mean(sums, axis=0)
        index = pd.RangeIndex(1, n_levels + 1, name="level")
        return per_nat(self.unit) * pd.DataFrame(columns, index)

    def _nodes(self, side: str) -> pd.DataFrame:
        hierarchy = (self.a, self.b)[choose("side", side, _SIDES)]
        entropy = per_nat(self.unit) * hierarchy.tree.split_entropies()
        return hierarchy.nodes().assign(hmi=self.by_node(side), entropy=entropy)

    def _elements(self) -> pd.DataFrame:
        table, n = self.by_element().to_frame(), len(self.a)
        for name, side in (("entropy_a", self._pair.a), ("entropy_b", self._pair.b)):
            leaf_sizes, surprisal = side.tree.size[side.tree.is_leaf], np.empty(n)
            surprisal[side.order] = np.repeat(np.log(n / leaf_sizes), leaf_sizes)
            table[name] = per_nat(self.unit) * surprisal / n
        return table.assign(hvi=table["entropy_a"] + table["entropy_b"] - 2 * table["hmi"])

    def describe(self) -> str:
        return f"Two hierarchies of {len(self.a):,} elements, aligned by {self.align}"

    def plot(self) -> "Figure":
        """Agreement by level against chance, and both trees coloured by where they disagree."""
        from infolevels.hierarchies.comparison_figure import plot_comparison

        return plot_comparison(
            (self.a, self.b),
            locate(self.a.elements, self.b.elements),
            levels=self._levels(),
            nodes=(self._nodes("a"), self._nodes("b")),
            elements=self._elements(),
            align=self.align,
            unit=self.unit,
            title=f"AHMI {self.ahmi:z.3f} over {len(self.a):,} elements, aligned by {self.align}",
        )

    def scores(self) -> dict[str, float | None]:
        names = ("ahmi", "nhmi", "hmi", "ehmi", "hvi", "entropy_a", "entropy_b", "p_value")
        return {name: getattr(self, name) for name in names}

    def _entries(self) -> dict[str, Any]:
        return {
            **self.scores(),
            "align": self.align,
            "n_elements": len(self.a),
            "levels": self._levels().reset_index().to_dict("records"),
        }

    def summary(self, *, beside: Sequence["Comparison"] = ()) -> Summary:
        return summaries.comparison_summary(self, beside)

    def _guide(self) -> list[str]:
        return summaries.COMPARISON_GUIDE

    def _details(self) -> list[Section]:
        return summaries.comparison_details(self)

    def _text(self) -> str:
        scores = self.scores().items()
        return "\n".join(f"{name:<10}{value:z.4f}" for name, value in scores if value is not None)
