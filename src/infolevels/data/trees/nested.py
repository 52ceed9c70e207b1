"""Nested lists, in both directions."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from infolevels._core.errors import InputError
from infolevels.data.trees.tree import Tree, build

CONTAINERS = (list, set, frozenset, range, np.ndarray)


def parse_nested(root: Any, tuples_are_elements: bool | None) -> tuple[Tree, list[Hashable]]:
    """The tree, and its elements' names."""
    if not isinstance(root, (tuple, *CONTAINERS)):
        raise InputError(
            f"Expected a Hierarchy or nested lists, not {type(root).__name__}. To open a file, use "
            "infolevels.read_hierarchy; for labels or a linkage, one of Hierarchy's from_ methods."
        )
    if tuples_are_elements is None:
        tuples_are_elements = _holds_tuple_elements(root)
    containers = CONTAINERS if tuples_are_elements else (tuple, *CONTAINERS)
    nodes, parent = [root], [-1]
    elements: list[Hashable] = []
    node_of_element: list[int] = []
    seen: set[int] = set()
    for number, node in enumerate(nodes):  # The list grows as it is read.
        members = node.tolist() if isinstance(node, np.ndarray) else node
        children = [member for member in members if isinstance(member, containers)]
        if not children:
            elements += members
            node_of_element += [number] * len(members)
            continue
        if len(children) < len(members):
            element = next(member for member in members if not isinstance(member, containers))
            raise InputError(
                f"The element {element!r} sits beside lists, but a node holds either nodes or "
                f"elements. Write [{element!r}] to make it a leaf."
            )
        if id(node) in seen:
            raise InputError("One list occurs twice, or inside itself. Give each element once.")
        seen.add(id(node))
        nodes += children
        parent += [number] * len(children)
    if not elements:
        raise InputError("The hierarchy has no elements. Give at least one.")
    return build(np.array(parent), np.array(node_of_element)), elements


def _holds_tuple_elements(root: Any) -> bool:
    """Tuples inside inner lists are elements if their parts repeat or mix text with numbers."""
    if isinstance(root, tuple):
        return False
    nodes = [node for node in root if isinstance(node, list | set | frozenset)]
    seen: set[int] = set()
    parts: list[Any] = []
    for node in nodes:
        if id(node) not in seen:
            seen.add(id(node))
            nodes += [member for member in node if isinstance(member, list | set | frozenset)]
            parts += [part for member in node if isinstance(member, tuple) for part in member]
    parts = [part for part in parts if not isinstance(part, (tuple, *CONTAINERS))]
    return len(set(parts)) < len(parts) or len({isinstance(part, str) for part in parts}) > 1


def write_nested(tree: Tree, elements: list[Hashable]) -> list[Any]:
    arranged = [elements[position] for position in tree.order.tolist()]
    lists: list[list[Any]] = []
    for parent, start, size, is_leaf in np.column_stack(
        [tree.parent, tree.start, tree.size, tree.is_leaf]
    ).tolist():
        lists.append(arranged[start : start + size] if is_leaf else [])
        if parent >= 0:
            lists[parent].append(lists[-1])
    return lists[0]
