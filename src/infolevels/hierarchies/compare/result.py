"""`Comparison`, the result of `compare`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from infolevels._core.errors import InputError
from infolevels._core.lazy import lazy
from infolevels._core.options import choose, per_nat, whole_number
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.hierarchies.compare import wording
from infolevels.hierarchies.compare.matches import Matcher
from infolevels.hierarchies.measures.matching import Align, can_pair_levels
from infolevels.hierarchies.measures.pair import Pair
from infolevels.hierarchies.measures.paired import PairedTrees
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
        The chance level: the mean HMI over all relabellings of the elements, and any choice of
        levels.
    hvi
        The hierarchical variation of information: what only one of the two has.
    entropy_a
        The entropy of the leaves of `a`, or of its finest paired level.
    entropy_b
        Likewise of `b`.
    p_value
        The share of relabellings with an HMI at least as large, or None if none were drawn.
    align
        The alignment that was used: "levels", "size" or, also if pairing changed nothing, "depth".
    a
        The first hierarchy as it was compared: on the shared elements, and if unrooted, at its
        centroid.
    b
        The second hierarchy, on the same elements.
    """

    title = "Two hierarchies compared"

    a: Hierarchy
    b: Hierarchy
    align: Align
    hmi: float
    ehmi: float
    nhmi: float
    ahmi: float
    hvi: float
    entropy_a: float
    entropy_b: float
    p_value: float | None
    _pair: Pair
    _paired: PairedTrees
    _unshared: pd.DataFrame

    @property
    def level_pairs(self) -> list[tuple[int, int]]:
        """The level of `a` and the level of `b` that make each level that was scored, from 1."""
        return self._paired.level_pairs

    @property
    def levels_left_over(self) -> tuple[list[int], list[int]]:
        """Those of `a`, and those of `b`, that split something and have no partner."""
        return self._paired.left_over

    @property
    def headline(self) -> str:
        """How far they agree and at which levels they differ, in a sentence or two."""
        return wording.headline(
            self._levels(),
            self._paired,
            n_elements=len(self.a),
            ahmi=self.ahmi,
            hvi=self.hvi,
            p_value=self.p_value,
        )

    def matches(self, level: int | None = None) -> pd.DataFrame:
        """For each group of `a`, its best counterpart in `b`, and what became of it.

        Parameters
        ----------
        level
            One of the `level_pairs`, from 1, to match only the groups of those two levels. By
            default every node is matched with the best at any depth.

        Returns
        -------
        pandas.DataFrame
            A row for each node of `a`: `name_a`, `name_b`, `size_a`, `size_b`, their Jaccard
            `overlap`, and the `relation`. That is "split" if `b` divides it, "merged" if its
            counterpart takes in much else, "same" if only strays differ, and otherwise
            "lost". Then `depth_a`, `depth_b` and `node_b` say where the two are.
        """
        blocks = None if level is None else self._paired.blocks_at(self._checked(level))
        return self._matcher.named(self._matcher.matches(blocks))

    def level_agreement(self) -> pd.DataFrame:
        """The adjusted mutual information of each level of `a` with each level of `b`.

        Returns
        -------
        pandas.DataFrame
            Indexed both ways by level, from 1, without those that split nothing. By size, level l
            has the largest nodes of at most n / 4^l elements.
        """
        return self._paired.level_agreement()

    def unshared(self) -> pd.DataFrame:
        """With `common`, the groups that hold elements which the other hierarchy lacks.

        Returns
        -------
        pandas.DataFrame
            Each one's `side` ("a" if it lost elements, "b" if it gained them), `name`, `size`, and
            how many are `unshared`. The most affected of each side come first.
        """
        return self._unshared.drop(columns="is_named")

    def by_level(self) -> pd.Series:
        """The HMI of each level's splits.

        Returns
        -------
        pandas.Series
            Indexed by level, from 1 for the first of the `level_pairs`. It sums to `hmi`.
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
        at = choose("side", side, _SIDES)
        shared = self._paired.trees[at].by_whole_tree(self._pair.parts.by_node[at])
        return pd.Series(per_nat(self.unit) * shared, name="hmi").rename_axis("node")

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
            What a row is: a "level", a "node" or an "element". "match" gives `matches`.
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
            "match": self.matches,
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
        names = self.a.name, self.b.name
        kind = (
            "unrooted trees"
            if self.a.unrooted and self.settings["rooted"] is not True
            else "hierarchies"
        )
        subject = f"{names[0]} (A) and {names[1]} (B): two" if all(names) else "Two"
        return f"{subject} {kind} of {len(self.a):,} elements, aligned by {self.align}"

    def plot(self) -> "Figure":
        """Draw where they differ: an alluvial diagram for levels, and a tanglegram for trees.

        Returns
        -------
        matplotlib.figure.Figure
            For levels, the top pair and the one that differs most, under `plot_level_agreement`.
        """
        from infolevels.hierarchies.compare.figure import plot_alluvial

        if not self._has_levels:
            return self.plot_tanglegram()
        hvi = wording.hvi_by_level(self._levels())
        levels = [1, *([hvi.iloc[1:].idxmax()] if len(hvi) > 1 else [])]
        return plot_alluvial(self, self._paired, levels, with_matrix=True)

    def plot_alluvial(self, level: int = 1) -> "Figure":
        """Draw one pair of levels as named groups, with ribbons for those that split and merged.

        Parameters
        ----------
        level
            Which of the `level_pairs`, from 1.

        Returns
        -------
        matplotlib.figure.Figure
            Among many groups, it has the largest and those that changed most.
        """
        from infolevels.hierarchies.compare.figure import plot_alluvial

        return plot_alluvial(self, self._paired, [self._checked(level)], with_matrix=False)

    def plot_tanglegram(self) -> "Figure":
        """Draw both trees face to face, coloured by where they disagree.

        Returns
        -------
        matplotlib.figure.Figure
            The levels against chance, above the two trees with each element's places linked.
        """
        from infolevels.hierarchies.compare.tanglegram import plot_tanglegram

        return plot_tanglegram(self, [wording.side_name(self._paired, side) for side in (0, 1)])

    def plot_level_agreement(self) -> "Figure":
        """Draw `level_agreement`.

        Returns
        -------
        matplotlib.figure.Figure
            A cell for each two levels, with the paired ones outlined.
        """
        from infolevels.hierarchies.compare.figure import plot_level_agreement

        return plot_level_agreement(self, self._paired)

    def summary(self, *, beside: Sequence["Comparison"] = ()) -> Summary:
        """The headline and the main tables, as the terminal and a notebook show them.

        Parameters
        ----------
        beside
            The same two hierarchies under other alignments, whose scores are listed too.

        Returns
        -------
        Summary
            The scores, the levels, and the groups and elements that are placed most differently.
        """
        alignments = [(comparison.align, comparison.scores()) for comparison in (self, *beside)]
        automatic = self.settings["align"] == "auto"
        sections = [
            *wording.score_sections(alignments, self.unit),
            wording.level_section(self._levels(), self._paired, self.align, automatic=automatic),
            *wording.disagreement_sections(self._disagreements),
            *wording.misplaced_names(self._elements(), self.hvi),
        ]
        return Summary(self.headline, sections)

    @property
    def _has_levels(self) -> bool:
        are_ranks = self.a.alignment == self.b.alignment == "depth" and self.align != "size"
        return are_ranks and can_pair_levels([self.a, self.b])

    @lazy
    def _matcher(self) -> Matcher:
        matched = replace(self._paired.matched, hierarchies=[self.a, self.b])
        return Matcher(self.a, self.b, matched.leaves())

    @lazy
    def _disagreements(self) -> pd.DataFrame | None:
        if (self.hvi == 0 and self.align != "size") or not self._matcher.is_quick:
            return None
        levels = range(1, len(self.level_pairs) + 1)
        blocks = list(map(self._paired.blocks_at, levels)) if self._has_levels else None
        return self._matcher.largest_disagreements(wording.N_GROUPS_IN_REPORT, blocks)

    def _checked(self, level: int) -> int:
        if whole_number("level", level, minimum=1) > len(self.level_pairs):
            raise InputError(
                f"There is no level {level}. Choose from 1 to {len(self.level_pairs)}."
            )
        return level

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
        table = per_nat(self.unit) * pd.DataFrame(
            columns, pd.RangeIndex(1, n_levels + 1, name="level")
        )
        # What choosing the levels adds to chance is shared by the agreement that each could reach.
        if (allowance := self.ehmi - per_nat(self.unit) * pair.ehmi) > 0:
            possible = (table["entropy_a"] + table["entropy_b"]) / 2 - table["ehmi"]
            table["ehmi"] += allowance * possible / possible.sum()
        return table

    def _nodes(self, side: str) -> pd.DataFrame:
        at = choose("side", side, _SIDES)
        hierarchy, aligned = (self.a, self.b)[at], self._paired.trees[at]
        entropy = per_nat(self.unit) * aligned.by_whole_tree(aligned.tree.split_entropies())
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
            "level_pairs": [list(pair) for pair in self.level_pairs],
            "levels_left_over": list(self.levels_left_over),
            "disagreements": []
            if (found := self._disagreements) is None
            else found.to_dict("records"),
            "levels": self._levels().reset_index().to_dict("records"),
        }

    def _guide(self) -> list[str]:
        return wording.GUIDE

    def _figures(self) -> list["Figure"]:
        return [self.plot(), *([self.plot_tanglegram()] if self._has_levels else [])]

    def _details(self) -> list[Section]:
        return wording.misplaced_table(self._elements(), self.hvi)

    def _text(self) -> str:
        scores = self.scores().items()
        lines = [f"{name:<10}{value:z.4f}" for name, value in scores if value is not None]
        return "\n".join([*lines, *wording.disagreement_lines(self._disagreements)])
