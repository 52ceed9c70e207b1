"""`Hierarchy`: a tree over named elements."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from infolevels._core.arrays import Flags, Ints
from infolevels._core.errors import InputError, unknown_name
from infolevels._core.options import whole_number
from infolevels._core.phrases import counted
from infolevels.data.table import as_table
from infolevels.data.trees import edits, levels, merges
from infolevels.data.trees.elements import as_elements, as_index, locate
from infolevels.data.trees.nested import parse_nested, write_nested
from infolevels.data.trees.newick import write_newick
from infolevels.data.trees.tree import Tree, build

Alignment: TypeAlias = Literal["depth", "size"]
Names: TypeAlias = Iterable[Hashable] | None

MAX_LABEL_CELLS = 2 * 10**8


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """An immutable nested partition. Make one with a `from_` method or `read_hierarchy`.

    A node holds nodes or elements: `[1, 2]` is one unsplit leaf, and `[[1], [2]]` splits it.
    Elements that are not given names are numbered from 0. Two hierarchies are equal if they make
    the same partition at every depth.

    >>> Hierarchy.from_labels([["a", "x"], ["a", "y"], ["b", "x"], ["b", "x"]]).to_nested()
    [[[0], [1]], [[2, 3]]]
    """

    tree: Tree
    elements: pd.Index
    alignment: Alignment = "depth"  # "size" if its depths mean nothing
    unrooted: bool = False

    @classmethod
    def from_nested(cls, nested: Any, *, tuples_are_elements: bool | None = None) -> "Hierarchy":
        """From nested lists, tuples, sets or arrays.

        By default tuples are nodes, unless they stand in inner lists and their parts repeat or mix
        text with numbers, as with coordinates or ("cell", 7).
        """
        tree, names = parse_nested(nested, tuples_are_elements)
        return cls(tree, as_elements(names, len(names)))

    @classmethod
    def from_labels(
        cls, elements_by_levels: Any, labels: Names = None, *, finest_first: bool | None = None
    ) -> "Hierarchy":
        """From a table with a row per element and a column per level; a vector is one level.

        A label is local to its parent, and an element stops at its last named level. Columns run
        coarsest first, unless each all but determines the next. `labels` names the elements, and
        defaults to a DataFrame's index.
        """
        table = as_table(elements_by_levels, "table of labels")
        coded = [levels.code_level(table.column(i)) for i in range(len(table.names))]
        if levels.runs_finest_first(coded) if finest_first is None else finest_first:
            coded.reverse()
        names = as_elements(table.index if labels is None else labels, table.n_rows)
        return cls(levels.tree_from_levels(coded, table.n_rows), names)

    @classmethod
    def from_paths(cls, paths: Any, labels: Names = None, *, separator: str = ";") -> "Hierarchy":
        """From each element's path down from the root: a sequence of labels, or a lineage string.

        `paths` is a list, or a mapping or Series from elements to paths.
        """
        if isinstance(paths, str | pd.DataFrame) or not isinstance(paths, Iterable):
            raise InputError(
                "Give one path per element, in a list or a mapping. For a table, use from_labels."
            )
        if not separator:
            raise InputError("The separator is empty. Give the text that stands between ranks.")
        if isinstance(paths, Mapping | pd.Series):
            labels = list(paths.keys()) if labels is None else labels
            paths = [path for _, path in paths.items()]
        paths = list(paths)
        names = as_elements(labels, len(paths))
        return cls(levels.tree_from_paths(paths, separator), names)

    @classmethod
    def from_parents(cls, parents: Any, labels: Names = None) -> "Hierarchy":
        """From each node's parent, which for the root is -1 or itself.

        Nodes with no children are the elements, named by their numbers or, in order, by `labels`.
        """
        parent = pd.Series(parents).to_numpy()
        if parent.dtype.kind not in "iu":
            raise InputError("The parents must be a list of node numbers, one per node.")
        parent = np.where(parent == np.arange(len(parent)), -1, parent.astype(np.int64))
        if (parent == -1).sum() != 1 or parent.min() < -1 or parent.max() >= len(parent):
            raise InputError(
                f"Each parent must be a node from 0 to {len(parent) - 1}, and exactly one node, "
                "the root, must have -1."
            )
        tips = np.setdiff1d(np.arange(len(parent)), parent)
        names = as_elements(tips.tolist() if labels is None else labels, len(tips))
        return cls(build(parent, tips), names)

    @classmethod
    def from_linkage(cls, Z: Any, labels: Names = None) -> "Hierarchy":
        """From a SciPy linkage matrix. A merge at the height of the next one joins its node."""
        matrix = merges.as_matrix(Z, 4, "A linkage matrix")
        return cls.from_children(matrix[:, :2], labels, heights=matrix[:, 2])

    @classmethod
    def from_hclust(cls, merge: Any, labels: Names = None, *, heights: Any = None) -> "Hierarchy":
        """From the `merge`, `labels` and `height` of an R `hclust` object."""
        children = merges.from_r_numbering(merges.as_matrix(merge, 2, "A merge matrix"))
        return cls.from_children(children, labels, heights=heights)

    @classmethod
    def from_children(
        cls, children: Any, labels: Names = None, *, heights: Any = None
    ) -> "Hierarchy":
        """From the `children_` and `distances_` of scikit-learn's `AgglomerativeClustering`."""
        tree = merges.tree_from_merges(merges.as_matrix(children, 2, "A merge matrix"), heights)
        return cls(tree, as_elements(labels, len(tree.order)), "size")

    @classmethod
    def from_blocks(cls, blocks: Iterable[Any], labels: Names = None) -> "Hierarchy":
        """From graph-tool's nested blocks, `state.get_bs()`, finest level first."""
        blocks = list(blocks) if isinstance(blocks, Iterable) else [blocks]
        coded = levels.levels_from_blocks(blocks)
        names = as_elements(labels, len(blocks[0]) if blocks else 0)
        return cls(levels.tree_from_levels(coded, len(names)), names)

    @property
    def n_nodes(self) -> int:
        return len(self.tree.parent)

    @property
    def depth(self) -> int:
        return int(self.tree.depth.max())

    @property
    def is_dendrogram(self) -> bool:
        """Whether it knows the order of its merges, and so can be `cut`."""
        return "step" in self.tree.marks

    def describe(self) -> str:
        size = f"{counted(len(self), 'element')} in {counted(self.n_nodes, 'node')}"
        return f"{size}, of depth {self.depth:,}"

    def nodes(self) -> pd.DataFrame:
        """One row per node, in preorder. Results by node use these numbers."""
        tree = self.tree
        columns = {
            "parent": tree.parent,
            "depth": tree.depth,
            "size": tree.size,
            "is_leaf": tree.is_leaf,
            "label": pd.Series(tree.marks.get("label", [None] * self.n_nodes), dtype=object),
            "first_element": self.elements[tree.order[tree.start]],
        }
        return pd.DataFrame(columns).rename_axis("node")

    def members(self, node: int) -> list[Hashable]:
        """The elements under a node."""
        if whole_number("node", node, minimum=0) >= self.n_nodes:
            raise InputError(f"There is no node {node}. Choose from 0 to {self.n_nodes - 1}.")
        start, size = self.tree.start[node], self.tree.size[node]
        return self.elements[self.tree.order[start : start + size]].tolist()

    def to_nested(self) -> list[Any]:
        return write_nested(self.tree, self.elements.tolist())

    def to_labels(self) -> pd.DataFrame:
        """Elements × depths: the number of each element's node. A leaf stays itself below."""
        tree, depths = self.tree, range(1, max(self.depth, 1) + 1)
        if len(self) * len(depths) > MAX_LABEL_CELLS:
            raise InputError(
                f"{len(self):,} elements at {len(depths):,} depths are too many labels. Cut the "
                "hierarchy first, or use to_newick."
            )
        blocks = ((tree.depth == d) | (tree.is_leaf & (tree.depth < d)) for d in depths)
        columns = np.column_stack([tree.spread(np.flatnonzero(flags)) for flags in blocks])
        return pd.DataFrame(columns, self.elements, pd.Index(depths, name="level"))

    def to_newick(self) -> str:
        """Newick text that `read_hierarchy` reads back as an equal hierarchy."""
        return write_newick(
            self.tree,
            self.elements.tolist(),
            levels=self.alignment == "depth",
            unrooted=self.unrooted,
        )

    def cut(self, *, heights: Any = None, n_clusters: Any = None) -> "Hierarchy":
        """A dendrogram's clusterings at these heights or sizes, as the levels of a hierarchy.

        A multiway node is never split in part, so ties can leave fewer clusters than asked for.
        """
        return Hierarchy(merges.cut_tree(self.tree, heights, n_clusters), self.elements)

    def restrict(self, elements: Iterable[Hashable]) -> "Hierarchy":
        """The hierarchy of some of the elements. Where depths mean something, they are kept."""
        kept = self._flags(elements)
        tree = edits.restricted(self.tree, kept)
        if self.alignment == "size":
            tree = edits.without_single_children(tree)
        return replace(self, tree=tree, elements=self.elements[kept])

    def reroot(self, outgroup: Any) -> "Hierarchy":
        """Rooted on the branch that leads to an element, or to a list of them."""
        flags = self._flags([outgroup] if pd.api.types.is_hashable(outgroup) else outgroup)
        return replace(self, tree=edits.rerooted(self.tree, flags), unrooted=False)

    def _flags(self, elements: Iterable[Hashable]) -> Flags:
        names = as_index(elements).unique()
        if names.empty:
            raise InputError("No element was named. Name at least one.")
        positions = locate(names, self.elements)
        if (positions < 0).any():
            raise unknown_name("element", names[positions < 0].tolist()[0], self.elements.tolist())
        flags = np.zeros(len(self), bool)
        flags[positions] = True
        return flags

    def __len__(self) -> int:
        return len(self.elements)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Hierarchy):
            return NotImplemented
        positions = locate(other.elements, self.elements)
        if len(self) != len(other) or (positions < 0).any():
            return False
        ours, theirs = (
            _canonical(self.tree, np.arange(len(self))),
            _canonical(other.tree, positions),
        )
        return all(map(np.array_equal, ours, theirs))

    def __hash__(self) -> int:
        return hash(np.sort(self.tree.size[self.tree.is_leaf]).tobytes())

    def __repr__(self) -> str:
        return f"<Hierarchy: {self.describe()}>"


def _canonical(tree: Tree, numbers: Ints) -> tuple[np.ndarray, np.ndarray]:
    """Each element's leaf and all the splits, with a node known by its highest element."""
    highest = np.zeros(len(tree.parent))
    np.maximum.at(highest, tree.homes(), numbers)
    highest = tree.subtree_maxima(highest)
    leaves = np.empty(len(numbers))
    leaves[numbers] = highest[tree.homes()]
    children = 1 + np.flatnonzero(tree.n_children[tree.parent[1:]] > 1)
    splits = np.array([tree.depth[children], highest[children], highest[tree.parent[children]]])
    return leaves, splits[:, np.lexsort(splits)]


def as_hierarchy(value: object) -> Hierarchy:
    return value if isinstance(value, Hierarchy) else Hierarchy.from_nested(value)
