"""Bring hierarchies onto the same elements, and decide how to align their levels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.options import choose
from infolevels._core.phrases import counted, listing
from infolevels.data.trees.arguments import as_hierarchy
from infolevels.data.trees.elements import locate
from infolevels.data.trees.hierarchy import Alignment, Hierarchy
from infolevels.hierarchies.measures.alignment import AlignedTree, assign_levels


@dataclass(frozen=True)
class Matched:
    """Hierarchies of the same elements, the alignment chosen, and what to tell the user."""

    hierarchies: list[Hierarchy]
    orders: list[Ints]  # each `Tree.order`, with the elements numbered as in the first hierarchy
    align: Alignment
    notes: tuple[str, ...]

    def aligned_trees(self) -> list[AlignedTree]:
        return [
            AlignedTree(hierarchy.tree, order, assign_levels(hierarchy.tree, self.align))
            for hierarchy, order in zip(self.hierarchies, self.orders, strict=True)
        ]


def match(values: Iterable[object], align: str, *, common: bool = False) -> Matched:
    """Check what the user passed as hierarchies. Elements are matched by name."""
    hierarchies = [as_hierarchy(value) for value in values]
    automatic: Alignment = "size" if any(h.alignment == "size" for h in hierarchies) else "depth"
    alignments: dict[str, Alignment] = {"auto": automatic, "depth": "depth", "size": "size"}
    chosen = choose("alignment", align, alignments)
    notes = []
    if common:
        shared = reduce(_shared_elements, (h.elements for h in hierarchies))
        if shared.empty:
            raise InputError("The hierarchies have no element in common. Check how they are named.")
        if any(len(h) > len(shared) for h in hierarchies):
            notes.append(
                f"Compared only the {counted(len(shared), 'element')} in common, of up to "
                f"{max(map(len, hierarchies)):,}."
            )
            hierarchies = [h.restrict(shared) for h in hierarchies]
    if n_unrooted := sum(h.unrooted for h in hierarchies):
        notes.append(
            f"Trees that look unrooted: {n_unrooted:,} of {len(hierarchies):,}. The root matters: "
            "one tree rooted in two places does not agree with itself. Root them alike with "
            "--outgroup NAME (Hierarchy.reroot)."
        )
    orders = [_renumbered_order(hierarchies, position) for position in range(len(hierarchies))]
    return Matched(hierarchies, orders, chosen, tuple(notes))


def _shared_elements(names: pd.Index, others: pd.Index) -> pd.Index:
    return names[locate(names, others) >= 0]


def _renumbered_order(hierarchies: Sequence[Hierarchy], position: int) -> Ints:
    first, other = hierarchies[0].elements, hierarchies[position]
    if other.elements.equals(first):
        return other.tree.order.copy()
    numbers = locate(other.elements, first)
    if len(other) == len(first) and (numbers >= 0).all():
        return numbers[other.tree.order].astype(np.int32)

    other_name = "the second" if len(hierarchies) == 2 else f"hierarchy {position} (from 0)"
    unmatched = {
        "the first": first.delete(numbers[numbers >= 0]),
        other_name: other.elements[numbers < 0],
    }
    differences = "; ".join(
        f"{len(names):,} only in {name}: {listing(names.tolist(), 10)}"
        for name, names in unmatched.items()
        if len(names)
    )
    raise InputError(
        f"The hierarchies hold different elements ({differences}). Rename them to match, or pass "
        "--common (common=True) to use the shared ones."
    )
