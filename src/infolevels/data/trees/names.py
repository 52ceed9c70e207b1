"""What to call a hierarchy's nodes and levels."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from infolevels.data.trees.tree import Tree

if TYPE_CHECKING:
    from infolevels.data.trees.hierarchy import Hierarchy

# Such as a support of 95/100, or the module 1:2.
_ONLY_NUMBERS = re.compile(r"[\d.:/+-]*(e-?\d+)?")
_RANKS = ["domain", "kingdom", "phylum", "class", "order", "family", "genus", "species"]


def is_name(label: object) -> bool:
    return label is not None and not _ONLY_NUMBERS.fullmatch(str(label))


def ranks_of(tree: Tree) -> tuple[str | None, ...]:
    """By level, the rank that its labels' common prefix stands for, as p__ does for phylum."""
    prefixes: list[set[str]] = [set() for _ in range(tree.depth.max())]
    for label, depth in zip(tree.marks["label"], tree.depth.tolist(), strict=True):
        if label is not None:
            prefixes[depth - 1].add(str(label)[:3].lower())
    return tuple(next((r for r in _RANKS if own == {f"{r[0]}__"}), None) for own in prefixes)


def level_name(hierarchy: "Hierarchy", depth: int) -> str | None:
    return hierarchy.level_names[depth - 1] if 0 < depth <= len(hierarchy.level_names) else None


def node_names(
    hierarchy: "Hierarchy", nodes: Iterable[int], *, with_level: bool = False
) -> list[str]:
    """A node with no label goes by its first and last elements, which no smaller node holds.

    A numbered cluster gets its level's name if `with_level`. If its level has none, it gets its
    first element, which for Infomap is the one with most flow.
    """
    tree, names = hierarchy.tree, []
    labels, elements = tree.marks.get("label"), hierarchy.elements.to_numpy()
    # In a phylogeny or a consensus, a number is a support.
    has_levels = hierarchy.alignment == "depth" and "support" not in tree.marks
    for node in nodes:
        label, start, size = (
            None if labels is None else labels[node],
            tree.start[node],
            tree.size[node],
        )
        first, last = elements[tree.order[start]], elements[tree.order[start + size - 1]]
        if is_name(label):
            name = str(label)
        elif label is not None and (level := level_name(hierarchy, tree.depth[node])):
            name = f"{level} {label}" if with_level else str(label)
        elif label is not None and has_levels:
            name = f"{label} ({first})" if is_name(first) else str(label)
        elif size == 1:
            name = str(first)
        else:
            name = f"{first} {'+' if size == 2 else 'to'} {last}" if node else "all"
        names.append(name)
    return names
