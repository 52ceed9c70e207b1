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
from infolevels.data.trees.names import ranks_of
from infolevels.data.trees.nested import parse_nested, write_nested
from infolevels.data.trees.newick import write_newick
from infolevels.data.trees.tree import Tree, build

Alignment: TypeAlias = Literal["depth", "size"]
Names: TypeAlias = Iterable[Hashable] | None

MAX_LABEL_CELLS = 2 * 10**8


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """An immutable nested partition of named elements.

    Make one with a `from_` method or `read_hierarchy`, rather than by calling the class. A node
    holds either nodes or elements: `[1, 2]` is one unsplit leaf, and `[[1], [2]]` splits it. Two
    hierarchies are equal if they make the same partition at every depth, and `len` counts elements.

    Attributes
    ----------
    elements
        The names of the elements.
    alignment
        "depth" if its depths are levels that mean something, and "size" if they are not, as in a
        dendrogram. `align="auto"` goes by this.
    unrooted
        Whether it was read from a tree that has no root of its own.
    level_names
        What its levels are called, coarsest first, such as a table's headings.
    name
        What it is called, such as its file, with its place among several: `run.t [25]`.
    tree
        Its shape, as arrays. `nodes` gives them as a table.

    Examples
    --------
    >>> import infolevels as il
    >>> hierarchy = il.Hierarchy.from_nested([[["ant"], ["bee"]], ["cat", "dog"]])
    >>> hierarchy
    <Hierarchy: 4 elements in 5 nodes, of depth 2>
    >>> hierarchy == il.Hierarchy.from_nested([["dog", "cat"], [["bee"], ["ant"]]])
    True

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for
    hierarchical partitions", for the definition of a hierarchical partition.
    """

    tree: Tree
    elements: pd.Index
    alignment: Alignment = "depth"
    unrooted: bool = False
    level_names: tuple[str | None, ...] = ()
    name: str | None = None

    @classmethod
    def from_nested(cls, nested: Any, *, tuples_are_elements: bool | None = None) -> "Hierarchy":
        """From nested lists, tuples, sets or arrays.

        Parameters
        ----------
        nested
            The root. Each node holds either nodes or elements, and each element occurs once.
        tuples_are_elements
            By default tuples are nodes, unless they stand in inner lists and their parts repeat or
            mix text with numbers, as with coordinates or ("cell", 7).

        Returns
        -------
        Hierarchy
            With the innermost lists as its leaves.

        Examples
        --------
        >>> import infolevels as il
        >>> il.Hierarchy.from_nested([[[1], [2]], [3, 4]])
        <Hierarchy: 4 elements in 5 nodes, of depth 2>

        References
        ----------
        Perotti, Almeira and Saracco, "Towards a generalization of information theory for
        hierarchical partitions", for the definition of a hierarchical partition.
        """
        tree, names = parse_nested(nested, tuples_are_elements)
        return cls(tree, as_elements(names, len(names)))

    @classmethod
    def from_labels(
        cls, elements_by_levels: Any, labels: Names = None, *, finest_first: bool | None = None
    ) -> "Hierarchy":
        """From a table with a row per element and a column per level.

        A label is local to its parent: one label under two parents makes two nodes. An element
        stops at its last named level.

        Parameters
        ----------
        elements_by_levels
            A DataFrame or array of labels. A vector is one level.
        labels
            The elements' names, in order. By default, a DataFrame's index, or numbers from 0.
        finest_first
            Whether the columns run from the finest level to the coarsest. By default they are taken
            to if each almost determines the next.

        Returns
        -------
        Hierarchy
            With the finest groups as its leaves.

        Examples
        --------
        >>> import infolevels as il
        >>> table = [["a", "x"], ["a", "y"], ["b", "x"], ["b", "x"]]
        >>> il.Hierarchy.from_labels(table).to_nested()
        [[[0], [1]], [[2, 3]]]

        References
        ----------
        Perotti, Almeira and Saracco, "Towards a generalization of information theory for
        hierarchical partitions", for the definition of a hierarchical partition.
        """
        table = as_table(elements_by_levels, role := "table of labels")
        coded = [levels.code_level(table.column(i)) for i in range(len(table.names))]
        headings = [
            name if isinstance(name, str) and name != role else None for name in table.names
        ]
        if levels.runs_finest_first(coded) if finest_first is None else finest_first:
            coded, headings = coded[::-1], headings[::-1]
        names = as_elements(table.index if labels is None else labels, table.n_rows)
        return cls(levels.tree_from_levels(coded, table.n_rows), names, level_names=tuple(headings))

    @classmethod
    def from_paths(cls, paths: Any, labels: Names = None, *, separator: str = ";") -> "Hierarchy":
        """From each element's path down from the root.

        Parameters
        ----------
        paths
            A list of paths, or a mapping or Series from elements to paths. A path is a sequence of
            labels, or a lineage string.
        labels
            The elements' names, in order. By default, the keys of `paths`, or numbers from 0.
        separator
            The text between the ranks of a lineage string.

        Returns
        -------
        Hierarchy
            With the finest groups as its leaves.

        Examples
        --------
        >>> import infolevels as il
        >>> lineages = {"cat": "mammal;feline", "dog": "mammal;canine", "owl": "bird"}
        >>> il.Hierarchy.from_paths(lineages).to_nested()
        [[['cat'], ['dog']], ['owl']]

        References
        ----------
        Perotti, Almeira and Saracco, "Towards a generalization of information theory for
        hierarchical partitions", for the definition of a hierarchical partition.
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
        tree = levels.tree_from_paths(paths, separator)
        return cls(tree, names, level_names=ranks_of(tree))

    @classmethod
    def from_parents(cls, parents: Any, labels: Names = None) -> "Hierarchy":
        """From each node's parent.

        Parameters
        ----------
        parents
            For each node, the number of its parent. The root has -1, or its own number.
        labels
            Names for the nodes that have no children, in order. By default, their numbers.

        Returns
        -------
        Hierarchy
            Whose elements are the nodes that have no children, each a leaf.

        Examples
        --------
        >>> import infolevels as il
        >>> il.Hierarchy.from_parents([-1, 0, 0, 1, 1], ["owl", "cat", "dog"]).to_nested()
        [[['cat'], ['dog']], ['owl']]

        References
        ----------
        Perotti, Almeira and Saracco, "Towards a generalization of information theory for
        hierarchical partitions", for the definition of a hierarchical partition.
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
        """From a SciPy linkage matrix.

        A merge at the same height as the merge above it joins that node.

        Parameters
        ----------
        Z
            A row per merge: its two clusters, its height and its size.
        labels
            The elements' names, in order. By default they are numbered from 0.

        Returns
        -------
        Hierarchy
            A dendrogram, with each element a leaf. It is aligned by size, and can be `cut`.

        Examples
        --------
        >>> import infolevels as il
        >>> Z = [[0, 1, 0.5, 2], [2, 3, 2.0, 3]]
        >>> il.Hierarchy.from_linkage(Z, ["cat", "dog", "owl"]).to_nested()
        [['owl'], [['cat'], ['dog']]]

        References
        ----------
        SciPy's documentation of `scipy.cluster.hierarchy.linkage`, for the format.
        """
        matrix = merges.as_matrix(Z, 4, "A linkage matrix")
        return cls.from_children(matrix[:, :2], labels, heights=matrix[:, 2])

    @classmethod
    def from_hclust(cls, merge: Any, labels: Names = None, *, heights: Any = None) -> "Hierarchy":
        """From the `merge`, `labels` and `height` of an R `hclust` object.

        Parameters
        ----------
        merge
            A row per merge, with its two clusters: -i is element i, and i is merge i, from 1.
        labels
            The elements' names, in order. By default they are numbered from 0.
        heights
            The height of each merge. Given these, merges at one height become one node.

        Returns
        -------
        Hierarchy
            A dendrogram, with each element a leaf. It is aligned by size, and can be `cut`.

        Examples
        --------
        >>> import infolevels as il
        >>> il.Hierarchy.from_hclust([[-1, -2], [-3, 1]], ["cat", "dog", "owl"]).to_nested()
        [['owl'], [['cat'], ['dog']]]

        References
        ----------
        R's documentation of `stats::hclust`, for the format.
        """
        children = merges.from_r_numbering(merges.as_matrix(merge, 2, "A merge matrix"))
        return cls.from_children(children, labels, heights=heights)

    @classmethod
    def from_children(
        cls, children: Any, labels: Names = None, *, heights: Any = None
    ) -> "Hierarchy":
        """From the `children_` and `distances_` of scikit-learn's `AgglomerativeClustering`.

        Parameters
        ----------
        children
            A row per merge, with its two clusters. The n elements are 0 to n - 1, and row i makes
            cluster n + i.
        labels
            The elements' names, in order. By default they are numbered from 0.
        heights
            The height of each merge. Given these, merges at one height become one node.

        Returns
        -------
        Hierarchy
            A dendrogram, with each element a leaf. It is aligned by size, and can be `cut`.

        Examples
        --------
        >>> import infolevels as il
        >>> il.Hierarchy.from_children([[0, 1], [2, 3]], heights=[1.0, 1.0]).to_nested()
        [[2], [0], [1]]

        References
        ----------
        scikit-learn's documentation of `sklearn.cluster.AgglomerativeClustering`, for the format.
        """
        tree = merges.tree_from_merges(merges.as_matrix(children, 2, "A merge matrix"), heights)
        return cls(tree, as_elements(labels, len(tree.order)), "size")

    @classmethod
    def from_blocks(cls, blocks: Iterable[Any], labels: Names = None) -> "Hierarchy":
        """From graph-tool's nested blocks, `state.get_bs()`.

        Parameters
        ----------
        blocks
            An array per level, finest first. The first gives the block of each element, and each
            later one the block of each block before it.
        labels
            The elements' names, in order. By default they are numbered from 0.

        Returns
        -------
        Hierarchy
            With the finest blocks as its leaves. Levels of one block are dropped.

        Examples
        --------
        >>> import infolevels as il
        >>> il.Hierarchy.from_blocks([[0, 0, 1, 2], [0, 0, 1], [0, 0]]).to_nested()
        [[[0, 1], [2]], [[3]]]

        References
        ----------
        graph-tool's documentation of `NestedBlockState`, for the format.
        """
        blocks = list(blocks) if isinstance(blocks, Iterable) else [blocks]
        coded = levels.levels_from_blocks(blocks)
        names = as_elements(labels, len(blocks[0]) if blocks else 0)
        return cls(levels.tree_from_levels(coded, len(names)), names)

    @property
    def n_nodes(self) -> int:
        """The number of nodes, the root and the leaves included."""
        return len(self.tree.parent)

    @property
    def depth(self) -> int:
        """The number of steps from the root to the deepest leaf."""
        return int(self.tree.depth.max())

    @property
    def is_dendrogram(self) -> bool:
        """Whether it knows the order of its merges, and so can be `cut`."""
        return "step" in self.tree.marks

    def describe(self) -> str:
        """Its size and depth.

        Returns
        -------
        str
            Such as "4 elements in 5 nodes, of depth 2".
        """
        size = f"{counted(len(self), 'element')} in {counted(self.n_nodes, 'node')}"
        return f"{size}, of depth {self.depth:,}"

    def nodes(self) -> pd.DataFrame:
        """One row per node, in preorder. Results by node use these numbers.

        Returns
        -------
        pandas.DataFrame
            Each node's `parent` (-1 for the root), `depth`, `size` in elements, `is_leaf`, `label`
            and `first_element`. A tree with branch lengths also has the `length` above each node,
            and a consensus has its `support`.
        """
        tree = self.tree
        columns = {
            "parent": tree.parent,
            "depth": tree.depth,
            "size": tree.size,
            "is_leaf": tree.is_leaf,
            "label": pd.Series(tree.marks.get("label", [None] * self.n_nodes), dtype=object),
            "first_element": self.elements[tree.order[tree.start]],
        }
        columns |= {name: tree.marks[name] for name in ("length", "support") if name in tree.marks}
        return pd.DataFrame(columns).rename_axis("node")

    def members(self, node: int) -> list[Hashable]:
        """The elements under a node.

        Parameters
        ----------
        node
            Its number in `nodes`.

        Returns
        -------
        list
            Their names.
        """
        if whole_number("node", node, minimum=0) >= self.n_nodes:
            raise InputError(f"There is no node {node}. Choose from 0 to {self.n_nodes - 1}.")
        start, size = self.tree.start[node], self.tree.size[node]
        return self.elements[self.tree.order[start : start + size]].tolist()

    def to_nested(self) -> list[Any]:
        """As nested lists.

        Returns
        -------
        list
            The root. A leaf is a list of elements, and any other node a list of its children.
        """
        return write_nested(self.tree, self.elements.tolist())

    def to_labels(self) -> pd.DataFrame:
        """As a table with a row per element and a column per depth.

        Returns
        -------
        pandas.DataFrame
            The number of the element's node at each depth. A leaf is repeated at the depths below.
        """
        tree, depths = self.tree, range(1, max(self.depth, 1) + 1)
        if len(self) * len(depths) > MAX_LABEL_CELLS:
            raise InputError(
                f"{len(self):,} elements at {len(depths):,} depths are too many labels. Cut the "
                "hierarchy first, or use to_newick."
            )
        columns = [tree.node_of_element(tree.blocks_at_depth(depth)) for depth in depths]
        return pd.DataFrame(np.column_stack(columns), self.elements, pd.Index(depths, name="level"))

    def to_newick(self) -> str:
        """As Newick text.

        Returns
        -------
        str
            Text that `read_hierarchy` reads back as an equal hierarchy, with any branch lengths.
        """
        return write_newick(
            self.tree,
            self.elements.tolist(),
            levels=self.alignment == "depth",
            unrooted=self.unrooted,
        )

    def cut(self, *, heights: Any = None, n_clusters: Any = None) -> "Hierarchy":
        """A dendrogram's clusterings, as the levels of a hierarchy.

        Parameters
        ----------
        heights
            One or more heights to cut at. Give either this or `n_clusters`.
        n_clusters
            One or more numbers of clusters. A node with many children is never split in part, so
            tied heights can leave fewer clusters than asked for.

        Returns
        -------
        Hierarchy
            With a level for each cut, coarsest first.
        """
        tree, names = merges.cut_tree(self.tree, heights, n_clusters)
        return Hierarchy(tree, self.elements, level_names=names, name=self.name)

    def restrict(self, elements: Iterable[Hashable]) -> "Hierarchy":
        """The hierarchy of some of the elements.

        Parameters
        ----------
        elements
            The names of those to keep.

        Returns
        -------
        Hierarchy
            Nodes left with one child stay if depths mean something, and otherwise go.
        """
        kept = self._element_mask(elements)
        tree = edits.restricted(self.tree, kept)
        if self.alignment == "size":
            tree = edits.without_single_children(tree)
        return replace(self, tree=tree, elements=self.elements[kept])

    def reroot(self, outgroup: Any) -> "Hierarchy":
        """The same tree, rooted on the branch that leads to an outgroup.

        Parameters
        ----------
        outgroup
            An element, or a list of all the elements on one side of a branch.

        Returns
        -------
        Hierarchy
            Whose root splits the outgroup from the rest, midway along that branch.
        """
        flags = self._element_mask([outgroup] if pd.api.types.is_hashable(outgroup) else outgroup)
        return replace(self, tree=edits.rerooted(self.tree, flags), unrooted=False, level_names=())

    def _element_mask(self, elements: Iterable[Hashable]) -> Flags:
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
    """Each element's leaf and all the splits, in a form that equal hierarchies share.

    `numbers` renumbers the elements. A node is identified by its depth and its highest element.
    """
    highest = np.zeros(len(tree.parent))
    np.maximum.at(highest, tree.leaf_of_element(), numbers)
    highest = tree.subtree_maxima(highest)
    leaves = np.empty(len(numbers))
    leaves[numbers] = highest[tree.leaf_of_element()]
    children = 1 + np.flatnonzero(tree.n_children[tree.parent[1:]] > 1)
    splits = np.array([tree.depth[children], highest[children], highest[tree.parent[children]]])
    return leaves, splits[:, np.lexsort(splits)]
