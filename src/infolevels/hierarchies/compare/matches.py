"""For each group of one hierarchy, its counterpart in the other, and what became of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels._kernels.overlaps import best_counterparts
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.names import node_names
from infolevels.data.trees.tree import Tree

# Among clusters, a smaller piece than this is taken for strays, and not for a split or a merger.
SMALLEST_PIECE = 0.05
# A group is the same as its match if no more than this share of either strays.
MOST_STRAYS = 0.2
# A summary names no groups if finding them would visit more nodes than this, for some seconds.
MAX_SUMMARY_VISITS = 5e8


@dataclass(frozen=True)
class Matcher:
    a: Hierarchy
    b: Hierarchy
    leaves: list[Ints]  # as `Matched.leaves` gives them

    def matches(self, blocks: Sequence[Ints] | None = None) -> pd.DataFrame:
        """Among all nodes, or among the `blocks` of one level of each. They have no names yet."""
        a, b, (of_a, of_b) = self.a.tree, self.b.tree, blocks or (None, None)
        nodes = np.arange(len(a.parent)) if of_a is None else of_a
        others, shared, in_pieces = _counterparts(a, nodes, b, of_b, self.leaves).T
        in_other_pieces = _counterparts(b, others, a, of_a, self.leaves[::-1])[:, 2]
        own, other = a.size[nodes], b.size[others]
        # What other groups of b hold of this one, and what other groups of a hold of its match.
        split = np.where(2 * shared > other, (in_pieces - shared) / own, 0)
        merged = np.where(2 * shared > own, (in_other_pieces - shared) / other, 0)
        are_clusters = self.a.alignment == self.b.alignment == "depth"
        cases = {
            "same": (shared == own) & (shared == other),
            "lost": (shared == 1) & (own > 1 + are_clusters),
            "split": (split >= merged) & (split > SMALLEST_PIECE * are_clusters),
            "merged": merged > SMALLEST_PIECE * are_clusters,
        }
        # Otherwise its elements went to groups, or came from groups, that lie mostly elsewhere.
        is_near = shared >= (1 - MOST_STRAYS) * np.maximum(own, other)
        otherwise = np.select(
            [is_near, 2 * shared <= np.minimum(own, other), own >= other],
            ["same", "lost", "split"],
            "merged",
        )
        overlap = shared / (own + other - shared)
        columns = {
            "size_a": own,
            "size_b": other,
            "overlap": overlap,
            "relation": np.select(list(cases.values()), list(cases), otherwise),
            "depth_a": a.depth[nodes],
            "depth_b": b.depth[others],
            "node_b": others,
        }
        return pd.DataFrame(columns, pd.Index(nodes, name="node"))

    def named(self, matches: pd.DataFrame, *, with_level: bool = False) -> pd.DataFrame:
        names = {
            "name_a": node_names(self.a, matches.index, with_level=with_level),
            "name_b": node_names(self.b, matches["node_b"], with_level=with_level),
        }
        return pd.DataFrame(names, matches.index).join(matches)

    def largest_disagreements(self, limit: int, levels: list[list[Ints]] | None) -> pd.DataFrame:
        """By how many elements a group has that its match does not account for.

        Without the blocks of some `levels`, none is inside another, since in a phylogeny one stray
        tip changes every clade above it. Likeness then counts twice, or the largest would hide all.
        """
        found = pd.concat(map(self.matches, levels)) if levels else self.matches()
        found = found[(found["overlap"] < 1) & ~found.index.duplicated()]
        n_apart = found["size_a"] * (1 - found["overlap"]) ** (1 if levels else 2)
        nodes = n_apart.round(9).sort_values(ascending=False, kind="stable").index.to_numpy()
        listed = nodes[:limit] if levels else self.a.tree.disjoint(nodes, limit)
        return self.named(found.loc[listed], with_level=True)

    @property
    def is_quick(self) -> bool:
        def n_visits(one: Tree, other: Tree) -> float:
            mean_depth = other.size.sum(dtype=np.int64) / len(other.order)
            return float(np.minimum(one.size * mean_depth, one.size + len(other.parent)).sum())

        a, b = self.a.tree, self.b.tree
        return n_visits(a, b) + n_visits(b, a) <= MAX_SUMMARY_VISITS


def _counterparts(
    one: Tree, nodes: Ints, other: Tree, blocks: Ints | None, leaves: list[Ints]
) -> Ints:
    is_candidate, is_piece = np.ones(len(other.parent), bool), other.is_leaf
    if blocks is not None:
        is_candidate = is_piece = np.bincount(blocks, minlength=len(other.parent)) > 0
    wanted, places = np.unique(nodes, return_inverse=True)
    groups, members = np.column_stack([one.start, one.size])[wanted], np.argsort(leaves[0])
    shape = leaves[1], other.parent, other.size
    return best_counterparts(groups, members, *shape, is_candidate, is_piece)[places]
